#include "cuda/device.h"

#include <algorithm>

namespace wimble::cuda {
namespace {

constexpr size_t kMostIdleLanes = 32;

}  // namespace

class Device::Allocation final : public BufferOwner {
 public:
  Allocation(std::shared_ptr<Device> device, Place place, uint64_t size)
      : device_(std::move(device)), place_(place) {
    // Arrow recommends the padding, and a consumer may read bitmaps a word at a time.
    const uint64_t padded = RoundUp(std::max<uint64_t>(size, 1), kBufferPadding);
    device_->Check(device_->driver().Allocate(place, padded, bytes_),
                   Format("allocate {} bytes{}", size, place == Place::kPinned ? ", pinned" : ""));
  }
  ~Allocation() override {
    if (!device_->is_inherited()) device_->driver_->Free(place_, bytes_);
  }

  void* bytes() const { return bytes_; }

 private:
  std::shared_ptr<Device> device_;
  Place place_;
  void* bytes_ = nullptr;
};

Device::~Device() {
  for (const LaneParts& parts : idle_lanes_) Destroy(parts);
}

void Device::Check(const Status& status, std::string_view action) const {
  if (status.ok()) return;
  const std::string message = Format("GPU {} cannot {}: {}", index_, action, status.message);
  if (status.code == Status::Code::kNoMemory) throw LimitError("{}", message);
  throw StorageError("{}", message);
}

Driver& Device::driver() const {
  if (is_inherited()) {
    throw UnsupportedError("a GPU that was used before a fork cannot be used in the child");
  }
  return *driver_;
}

uint64_t Device::Available() const {
  uint64_t size = 0;
  Check(driver().Available(size), "report its free memory");
  return size;
}

Buffer Device::Allocate(Place place, uint64_t size) {
  auto allocation = std::make_shared<Allocation>(shared_from_this(), place, size);
  const void* bytes = allocation->bytes();
  return {std::move(allocation), bytes, size};
}

void Device::Download(void* to, const Buffer& from) const {
  if (!from.empty()) Check(driver().Download(to, from.data(), from.size()), "copy to the host");
}

void Device::Destroy(const LaneParts& parts) noexcept {
  if (is_inherited()) return;
  if (parts.pinned != nullptr) driver_->Free(Place::kPinned, parts.pinned);
  driver_->DestroyStream(parts.stream);
}

Device::Lane::Lane(Device& device, uint64_t pinned_size) : device_(device) {
  Driver& driver = device.driver();
  if (pinned_size <= kKeptPinnedSize) {
    const std::lock_guard lock(device.mutex_);
    device.idle_lanes_.reserve(kMostIdleLanes);  // So that giving it back cannot fail.
    if (!device.idle_lanes_.empty()) {
      parts_ = device.idle_lanes_.back();
      device.idle_lanes_.pop_back();
      return;
    }
  }
  device.Check(driver.CreateStream(parts_.stream), "create a stream");
  parts_.pinned_size = std::max(pinned_size, kKeptPinnedSize);
  const Status status = driver.Allocate(Place::kPinned, parts_.pinned_size, parts_.pinned);
  if (!status.ok()) driver.DestroyStream(parts_.stream);
  device.Check(status, Format("allocate {} bytes, pinned", parts_.pinned_size));
}

Device::Lane::~Lane() {
  if (device_.is_inherited()) return;
  if (device_.driver_->Wait(parts_.stream).ok() && parts_.pinned_size == kKeptPinnedSize) {
    const std::lock_guard lock(device_.mutex_);
    if (device_.idle_lanes_.size() < kMostIdleLanes) {
      device_.idle_lanes_.push_back(parts_);
      return;
    }
  }
  device_.Destroy(parts_);
}

void Device::Lane::Transfer(const void* from, Span to) {
  device_.Check(device_.driver().Transfer(parts_.stream, to.data, from, to.size), "copy");
}

void Device::Lane::Run(const Launch& launch) {
  device_.Check(device_.driver().Run(parts_.stream, launch), "launch a kernel");
}

void Device::Lane::Wait() { device_.Check(device_.driver().Wait(parts_.stream), "decode"); }

class DeviceMemory::Charge final : public BufferOwner {
 public:
  Charge(Buffer bytes, std::shared_ptr<std::atomic<uint64_t>> used)
      : bytes_(std::move(bytes)), used_(std::move(used)) {
    *used_ += bytes_.size();
  }
  ~Charge() override { *used_ -= bytes_.size(); }

 private:
  Buffer bytes_;
  std::shared_ptr<std::atomic<uint64_t>> used_;
};

uint64_t DeviceMemory::Room() const { return std::min(limit_ - *used_, device_->Available()); }

void DeviceMemory::RequireWithinLimit(uint64_t size) const {
  if (size <= limit_ - *used_) return;
  throw LimitError(
      "the GPU memory limit of {} bytes is too low: {} are in use and {} more needed; "
      "read fewer rows or columns at a time",
      limit_, used_->load(), size);
}

void DeviceMemory::RequireRoom(uint64_t size) const {
  RequireWithinLimit(size);
  if (const uint64_t available = device_->Available(); size > available) {
    throw LimitError("GPU {} is out of memory: {} bytes are free and at least {} needed",
                     device_->index(), available, size);
  }
}

Buffer DeviceMemory::Allocate(uint64_t size) {
  RequireWithinLimit(size);
  const Buffer bytes = device_->Allocate(Place::kDevice, size);
  return {std::make_shared<Charge>(bytes, used_), bytes.data(), size};
}

}  // namespace wimble::cuda
