// The primary keys that an upsert inserted, as its transaction records them, so that two concurrent
// upserts of one new key cannot both land.
//
// It is Parquet's split-block Bloom filter, always of 1,024 blocks, over the XXH64 of a key's
// bytes:
//
//   32- and 64-bit integers    widened to 8 bytes
//   strings and binaries       as they are
//   several columns            each in turn, followed by a zero byte
//
// pylance leaves most keys of other types out of its filter. Wimble hashes those as row_bytes.h
// writes them and declares another capacity, which makes both libraries assume an overlap with a
// filter of the usual kind.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "array/array.h"

namespace wimble::table {

class KeyFilter {
 public:
  KeyFilter(std::vector<int32_t> field_ids, Memory& memory);

  // `keys` has a column for each field, in the plain form of its type.
  void Add(std::span<const Array> keys);
  std::string Serialize() const;

 private:
  void Insert(Bytes key);

  std::vector<int32_t> field_ids_;
  Vec<uint32_t> words_;
  bool has_own_hashes_ = false;
};

// False only if the two filters certainly hold no key in common. Neither is empty.
bool MayShareKeys(Bytes ours, Bytes theirs);

}  // namespace wimble::table
