// A GPU made of the host, which runs the kernels' own code. It takes the liberties that a GPU may:
//
//   - Queued work waits until its stream is waited for, so a missing wait gives wrong rows.
//   - Blocks, and the threads within each phase, run in a shuffled order.
//   - New memory, shared memory included, is full of junk.
//   - If it is sealed, the host faults when it touches device memory.
//
// Misuse of the driver ends the process.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <random>
#include <vector>

#include "cuda/driver.h"

namespace wimble::cuda {

class Emulator final : public Driver {
 public:
  // One that is not sealed calls itself the host, so that any consumer can read what it holds.
  explicit Emulator(bool sealed) : sealed_(sealed) {}
  ~Emulator() override;

  // For a test to set and read while nothing runs.
  uint64_t capacity = uint64_t{1} << 30;
  int64_t calls_until_failure = -1;  // That one call fails.
  uint64_t used = 0;                 // These two are of device memory.
  uint64_t peak = 0;
  uint64_t uploads = 0;
  uint64_t launches = 0;
  size_t most_busy_streams = 0;

  DeviceType type() const override { return sealed_ ? DeviceType::kCuda : DeviceType::kHost; }
  Status Available(uint64_t& size_bytes) override;
  Status Allocate(Place place, uint64_t size, void*& bytes) override;
  void Free(Place place, void* bytes) override;
  Status CreateStream(Stream& stream) override;
  void DestroyStream(Stream stream) override;
  Status Transfer(Stream stream, void* to, const void* from, uint64_t size) override;
  Status Run(Stream stream, const Launch& launch) override;
  Status Wait(Stream stream) override;
  Status Download(void* to, const void* from, uint64_t size) override;

 private:
  using Queue = std::vector<std::function<void()>>;
  struct Block {
    Place place;
    uint64_t size;
  };

  bool Fails() { return calls_until_failure-- == 0; }
  void RequireWithin(std::optional<Place> place, const void* bytes, uint64_t size) const;
  void Enqueue(Stream stream, std::function<void()> work);
  void Drain(Queue& queue);
  void Protect(int protection) const;
  template <class Kernel>
  void RunBlocks(const Launch& launch);

  const bool sealed_;
  std::mutex mutex_;
  std::map<uint8_t*, Block, std::less<>> blocks_;
  std::map<Stream, Queue> streams_;
  std::minstd_rand random_;
};

}  // namespace wimble::cuda
