// A wave is what goes to the device in one copy, with the launches that follow it:
//
//   pinned memory   staged bytes | jobs and assignments
//   device memory   staged bytes | jobs and assignments | scratch
//
// It gathers many pieces of work. Each piece's jobs run in the order added, and the k-th jobs of
// all the pieces that use one kernel share a launch.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "cuda/device.h"
#include "nodes/stored_buffer.h"

namespace wimble::cuda {

// In bytes.
struct Needs {
  uint64_t staged = 0;
  uint64_t tables = 0;
  uint64_t scratch = 0;

  uint64_t uploaded() const { return staged + tables; }
  uint64_t scratch_offset() const { return RoundUp(uploaded(), kAlignment); }
  uint64_t total() const { return scratch_offset() + scratch; }
  Needs operator+(const Needs& other) const {
    return {staged + other.staged, tables + other.tables, scratch + other.scratch};
  }

  static constexpr uint64_t kAlignment = 128;  // A line of a GPU's caches.
};

class Wave {
 public:
  // One that only measures: it reads nothing, and its spans have sizes but no addresses.
  explicit Wave(ReadSet& reads) : reads_(reads) {}
  // `needs` is what measuring the same work gave. The lane must be idle.
  Wave(ReadSet& reads, Device::Lane& lane, Span memory, const Needs& needs);

  ReadSet& reads() const { return reads_; }
  bool is_measuring() const { return lane_ == nullptr; }
  const Needs& used() const { return used_; }

  // These return where the bytes will be on the device, until the wave's last job has run.
  Span Stage(Bytes bytes);
  Span Stage(const nodes::StoredBuffer& buffer, ByteRange part);  // Checks its checksums.
  Span Scratch(uint64_t size);

  template <class Kernel>
  void Add(const Kernel& job) {
    static_assert(AllKernels::IndexOf<Kernel>() < AllKernels::kCount && sizeof job % 8 == 0);
    AddJob(AllKernels::IndexOf<Kernel>(), {reinterpret_cast<const uint8_t*>(&job), sizeof job},
           job.tiles());
  }
  // The jobs that follow do not depend on those so far.
  void StartPiece() { step_ = 0; }

  // Queues the copy, and returns the launches that are to follow it.
  std::vector<Launch> Upload();

 private:
  struct Group {
    std::string jobs;
    std::vector<Assignment> assignments;
  };

  void AddJob(uint32_t kernel, Bytes job, uint32_t tiles);
  uint8_t* PinnedFor(Span staged) const { return lane_->pinned() + (staged.data - staged_.data); }

  ReadSet& reads_;
  Device::Lane* lane_ = nullptr;
  Span staged_;
  Span tables_;
  Span scratch_;
  Needs used_;
  uint32_t step_ = 0;
  std::map<std::pair<uint32_t, uint32_t>, Group> groups_;  // By step and kernel.
};

}  // namespace wimble::cuda
