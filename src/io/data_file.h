#pragma once

#include <memory>
#include <optional>

#include "base/cache.h"
#include "base/memory.h"
#include "io/checksums.h"
#include "io/store.h"

namespace wimble {

// An open file as its decoders see it: bytes that are checked if they can be, and a place in the
// cache. Thread-safe. Decoders read it through a ReadSet.
class DataFile {
 public:
  // `checksum_table` must lie within the file and cover every region that is read.
  DataFile(std::shared_ptr<InputFile> input, std::optional<ByteRange> checksum_table,
           std::shared_ptr<Cache> cache)
      : input_(std::move(input)),
        traits_(input_->traits()),
        checksum_table_(checksum_table),
        cache_(std::move(cache)) {}

  const InputFile& input() const { return *input_; }
  const AccessTraits& traits() const { return traits_; }

  const CacheScope& cache() const { return cache_; }

  // The bytes to fetch, by their place in the file, to read and check `part` of the region.
  ByteRange Cover(const Region& region, ByteRange part) const;

  // Throws CorruptError unless `bytes`, fetched from a result of Cover, are what was written.
  void Check(const Region& region, uint64_t offset, Bytes bytes, Reuse reuse, Memory& memory) const;

 private:
  std::shared_ptr<InputFile> input_;
  AccessTraits traits_;
  std::optional<ByteRange> checksum_table_;
  CacheScope cache_;
};

}  // namespace wimble
