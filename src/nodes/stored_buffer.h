#pragma once

#include "io/read_set.h"

namespace wimble::nodes {

// The place of one buffer: `range` of a region. Its bytes are read from the file, unless `loaded`
// holds them.
class StoredBuffer {
 public:
  StoredBuffer(const DataFile& file, Region region, ByteRange range, Buffer loaded)
      : file_(&file), region_(region), range_(range), loaded_(std::move(loaded)) {}
  StoredBuffer(const DataFile& file, Region region)
      : StoredBuffer(file, region, {0, region.size}, {}) {}
  // `loaded` must be padded.
  StoredBuffer(const DataFile& file, const Buffer& loaded)
      : StoredBuffer(file, {}, {0, loaded.size()}, loaded) {}

  uint64_t size() const { return range_.size; }

  // These throw CorruptError if `part` does not lie within the buffer.

  // Returns padded bytes.
  Buffer Get(ReadSet& reads, ByteRange part, size_t alignment = 1) const;
  Buffer GetAll(ReadSet& reads, size_t alignment = 1) const {
    return Get(reads, {0, size()}, alignment);
  }
  // As ReadSet::Add.
  bool Plan(ReadSet& reads, ByteRange part) const;

 private:
  void CheckFits(ByteRange part) const;

  const DataFile* file_;
  Region region_;
  ByteRange range_;
  Buffer loaded_;
};

}  // namespace wimble::nodes
