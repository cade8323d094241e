// A leaf is a column, or a field within structs, that is cut into chunks of its own.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "array/array.h"
#include "array/rows.h"

namespace wimble {

// Rows of an input batch.
struct BatchPart {
  std::shared_ptr<const Array> batch;
  RowRange rows;
};

struct Leaf {
  struct Step {
    uint32_t field;
    bool nullable;
  };

  std::string name;        // With those of its parents: "address.city".
  std::vector<Step> path;  // From a batch to its array.
  Field stored;
  bool is_validity = false;  // It holds which rows of the struct at `path` are valid.
  bool beneath_nullable = false;

  // A weight is about the bytes that rows take once decoded. It follows from the rows alone, never
  // from their layout nor from what lies beneath nulls.
  uint64_t row_weight = 0;  // What every row has.
  bool varies = false;      // Whether some may have more.
  uint64_t Weigh(std::span<const BatchPart> parts) const;

  // Its rows as a canonical array; see canonical.h.
  Array Gather(std::span<const BatchPart> parts, Memory& memory) const;
};

// The integer, or struct of them, that stands in for an interval.
TypePtr IntervalParts(TypeId interval);

// Throws UnsupportedError, naming the format, if two of the fields have one name.
void RefuseDuplicates(const std::vector<Field>& fields, std::string_view format);

}  // namespace wimble
