// A driver as the engine uses it: with typed errors, and owners for what it hands out.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "base/buffer.h"
#include "base/fork.h"
#include "cuda/driver.h"

namespace wimble::cuda {

// Thread-safe. It must be owned by a shared_ptr, which its buffers share.
//
// Running out of memory throws LimitError, and any other failure StorageError.
class Device : public std::enable_shared_from_this<Device> {
 public:
  // Loads the plug-in on first use: WIMBLE_CUDA_LIBRARY, or else libwimble_cuda.so beside the
  // engine or on the loader's path. Throws UnsupportedError without it, a driver or the device.
  static std::shared_ptr<Device> Open(int index);

  Device(std::unique_ptr<Driver> driver, int index) : driver_(std::move(driver)), index_(index) {}
  ~Device();

  DeviceType type() const { return driver_->type(); }
  int index() const { return index_; }
  uint64_t Available() const;

  // The host must not touch the bytes of one that is on the device.
  Buffer Allocate(Place place, uint64_t size);
  void Download(void* to, const Buffer& from) const;

  // A stream, and pinned memory to upload from. Both are slow to make, so the device keeps them.
  class Lane;
  // Room for the writer's heaviest chunk and its jobs. A larger lane is not kept.
  static constexpr uint64_t kKeptPinnedSize = uint64_t{5} << 20;

 private:
  class Allocation;
  struct LaneParts {
    Stream stream = nullptr;
    void* pinned = nullptr;
    uint64_t pinned_size = 0;
  };

  void Check(const Status& status, std::string_view action) const;
  Driver& driver() const;
  bool is_inherited() const { return generation_ != ForkGeneration(); }
  void Destroy(const LaneParts& parts) noexcept;

  std::unique_ptr<Driver> driver_;
  int index_;
  uint64_t generation_ = ForkGeneration();
  ForkSafeMutex mutex_;
  std::vector<LaneParts> idle_lanes_;
};

// Belongs to one thread at a time. Destroying it waits for its work.
class Device::Lane {
 public:
  Lane(Device& device, uint64_t pinned_size);
  ~Lane();
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;

  // Not to be written between a Transfer from it and Wait.
  uint8_t* pinned() const { return static_cast<uint8_t*>(parts_.pinned); }

  // Queues a copy from pinned memory, or from the device.
  void Transfer(const void* from, Span to);
  void Run(const Launch& launch);
  void Wait();

 private:
  Device& device_;
  LaneParts parts_;
};

// The device memory of one operation, within a limit. One thread allocates, and any may free.
class DeviceMemory {
 public:
  DeviceMemory(std::shared_ptr<Device> device, uint64_t limit)
      : device_(std::move(device)), limit_(limit) {}

  Device& device() const { return *device_; }
  // What both the limit and the device have left.
  uint64_t Room() const;
  // Throws LimitError unless that is `size` at least.
  void RequireRoom(uint64_t size) const;

  // Unwritten, and never at address 0.
  Buffer Allocate(uint64_t size);

 private:
  class Charge;

  void RequireWithinLimit(uint64_t size) const;

  std::shared_ptr<Device> device_;
  uint64_t limit_;
  std::shared_ptr<std::atomic<uint64_t>> used_ = std::make_shared<std::atomic<uint64_t>>();
};

inline Span SpanOf(const Buffer& buffer) { return {buffer.Mutable(), buffer.size()}; }

}  // namespace wimble::cuda
