// A set of rows, by their addresses or their IDs.
//
//   u32 count, and for each high half that occurs, in rising order:
//   u32 high half, u32 size, a Roaring set of the low halves; a size of 0 stands for all of them
#pragma once

#include <map>
#include <span>
#include <string>

#include "codecs/roaring.h"

namespace wimble::index {

struct Postings {
  std::map<uint32_t, Roaring> lows;  // By high half. None is empty.

  // Throws CorruptError.
  static Postings Parse(Bytes bytes);
  std::string Serialize() const;

  // Quickest in rising order.
  void Add(std::span<const uint64_t> rows);
  void Add(Postings other);
  // Drops the rows that `other` lacks.
  void Keep(const Postings& other);
};

}  // namespace wimble::index
