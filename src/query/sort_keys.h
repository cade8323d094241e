// The keys of a batch's rows, each as a number or a string of bytes that orders as it does.
#pragma once

#include <vector>

#include "array/rows.h"
#include "query/sort.h"

namespace wimble {

class SortKeys {
 public:
  // `batch` is of a plain type, and has fewer than 2^32 rows.
  SortKeys(const Array& batch, std::span<const SortKey> keys, Memory& memory);

  // Throws InvalidArgumentError unless its values have an order.
  static void CheckOrdered(const Field& field);

  // Negative if the row comes before the other's, and 0 if they tie.
  int Compare(uint64_t row, const SortKeys& other, uint64_t other_row) const;

  // The rows in order, ties staying as they are.
  Vec<uint32_t> Order(Context& context, const StopToken& stop) const;

 private:
  friend class RadixSorter;

  struct Key {
    SortKey how;
    Array values;  // Of uint64, or of some text type.

    bool is_number() const { return values.type->id == TypeId::kUInt64; }
  };

  uint64_t length_;
  std::vector<Key> keys_;
};

}  // namespace wimble
