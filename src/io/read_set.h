// The bytes of one task.
//
// Bytes can be named ahead with Add, and fetched together; a remote file is read that way. From a
// local file a read completes inline, so decoders just Get each piece as they learn of it: it then
// arrives in the processor's cache, and offsets need not be decoded once to plan and again to read.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "io/data_file.h"

namespace wimble {

// Belongs to one thread. A `part` is relative to its region and must lie within it.
class ReadSet {
 public:
  // `reuse` applies to whatever the task's decoders put in the cache.
  ReadSet(Memory& memory, Reuse reuse) : memory_(memory), reuse_(reuse) {}

  Memory& memory() const { return memory_; }
  Reuse reuse() const { return reuse_; }
  uint64_t bytes_read() const { return bytes_read_; }
  // The values that the task decoded only to test them.
  uint64_t values_decoded_to_test() const { return values_decoded_to_test_; }
  void CountDecodedToTest(uint64_t count) { values_decoded_to_test_ += count; }

  // Asks the next Fetch for these bytes, unless they are held already. Returns whether it did.
  bool Add(const DataFile& file, const Region& region, ByteRange part);
  // Fetches, checks and holds what was added, merging neighbours. Returns whether there was any.
  bool Fetch();

  // Returns checked, padded bytes, reading them now unless they are held.
  Buffer Get(const DataFile& file, const Region& region, ByteRange part, size_t alignment = 1);

  // Whether to hold what Get reads from now on, because it will be wanted again.
  void set_holding(bool holding) { holding_ = holding; }

 private:
  using Place = std::pair<const DataFile*, uint64_t>;  // A file and an offset in it.
  struct Wanted {
    const DataFile* file;
    Region region;
    ByteRange cover;
  };

  std::optional<Buffer> FindHeld(const DataFile& file, uint64_t offset, uint64_t size) const;
  void Hold(const DataFile& file, uint64_t offset, Buffer bytes);
  void FetchFromOneFile(std::span<const Wanted> wanted);

  Memory& memory_;
  Reuse reuse_;
  bool holding_ = false;
  uint64_t bytes_read_ = 0;
  uint64_t values_decoded_to_test_ = 0;
  std::vector<Wanted> wanted_;
  std::map<Place, Buffer> held_;  // None lies within another.
};

}  // namespace wimble
