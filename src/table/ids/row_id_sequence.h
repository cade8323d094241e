// The stable IDs of a fragment's physical rows, in order.
#pragma once

#include <span>
#include <string>

#include "codecs/roaring.h"

namespace wimble::table {

class RowIdSequence {
 public:
  // The result may share `message`. Throws CorruptError.
  static RowIdSequence Parse(const Buffer& message);
  static RowIdSequence OfRange(RowRange ids);
  // Chooses the smallest segments.
  static RowIdSequence Of(std::span<const uint64_t> ids);
  std::string Serialize() const;

  uint64_t size() const;
  uint64_t size_bytes() const;
  // Writes the ID of each of the rows.
  void Read(const Rows& rows, uint64_t* ids) const;

  void Append(const RowIdSequence& other);
  RowIdSequence Slice(RowRange rows) const;
  RowIdSequence Without(const Roaring& rows) const;
};

}  // namespace wimble::table
