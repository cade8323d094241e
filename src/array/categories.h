#pragma once

#include <memory>

#include "array/array.h"

namespace wimble {

// Gathers Type::categories for every dictionary of a schema, at any depth, over a stream of
// batches: the distinct non-null values of its dictionaries, used or not, in order of first
// appearance. A field gets none if they outgrow its index type, or 1 MiB (64 MiB if it is ordered).
// Those of an ordered field are rearranged so that the order of each dictionary holds.
class CategoryCollector {
 public:
  CategoryCollector(Schema schema, Memory& memory);
  ~CategoryCollector();

  // `batch` is of the schema's type. Its dictionaries are held until the next call.
  void Observe(const Array& batch);

  // The schema with its categories. Throws InvalidArgumentError if one holds bad UTF-8, or if no
  // order agrees with all the dictionaries of an ordered field.
  Schema Finish();

 private:
  class Node;

  Schema schema_;
  std::unique_ptr<Node> root_;  // Null if the schema has no dictionary.
};

}  // namespace wimble
