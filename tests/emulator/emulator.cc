#include "emulator/emulator.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

namespace wimble::cuda {
namespace {

constexpr int kJunk = 0xCD;
constexpr Status kInjected{Status::Code::kFailed, "the test made it fail"};

void Require(bool holds, const char* rule) {
  if (holds) return;
  std::fprintf(stderr, "the emulated GPU was misused: %s\n", rule);
  std::abort();
}

}  // namespace

Emulator::~Emulator() { Require(blocks_.empty() && streams_.empty(), "something was not freed"); }

Status Emulator::Available(uint64_t& size_bytes) {
  const std::lock_guard lock(mutex_);
  size_bytes = capacity - used;
  return Fails() ? kInjected : Status();
}

Status Emulator::Allocate(Place place, uint64_t size, void*& bytes) {
  const std::lock_guard lock(mutex_);
  Require(size != 0, "an allocation is empty");
  const bool on_device = place == Place::kDevice;
  const uint64_t page = getpagesize();
  const bool paged = sealed_ && on_device;
  if (Fails() || (on_device && size > capacity - used) ||
      posix_memalign(&bytes, paged ? page : 256, paged ? (size + page - 1) / page * page : size) !=
          0) {
    return {Status::Code::kNoMemory, "out of memory"};
  }
  if (on_device) {
    std::memset(bytes, kJunk, size);
    peak = std::max(peak, used += size);
  }
  if (paged) mprotect(bytes, size, PROT_NONE);
  blocks_[static_cast<uint8_t*>(bytes)] = {place, size};
  return {};
}

void Emulator::Free(Place place, void* bytes) {
  const std::lock_guard lock(mutex_);
  for (auto& [stream, queue] : streams_) Drain(queue);
  const auto block = blocks_.extract(static_cast<uint8_t*>(bytes));
  Require(block && block.mapped().place == place, "what is freed was not allocated");
  if (place == Place::kDevice) {
    used -= block.mapped().size;
    if (sealed_) mprotect(bytes, block.mapped().size, PROT_READ | PROT_WRITE);
  }
  std::free(bytes);
}

Status Emulator::CreateStream(Stream& stream) {
  const std::lock_guard lock(mutex_);
  if (Fails()) return kInjected;
  stream = reinterpret_cast<Stream>(new char);
  streams_[stream];
  return {};
}

void Emulator::DestroyStream(Stream stream) {
  const std::lock_guard lock(mutex_);
  Drain(streams_.at(stream));
  streams_.erase(stream);
  delete reinterpret_cast<char*>(stream);
}

Status Emulator::Transfer(Stream stream, void* to, const void* from, uint64_t size) {
  const std::lock_guard lock(mutex_);
  if (Fails()) return kInjected;
  ++uploads;
  Enqueue(stream, [=, this] {
    RequireWithin(Place::kDevice, to, size);
    RequireWithin(std::nullopt, from, size);
    std::memcpy(to, from, size);
  });
  return {};
}

Status Emulator::Run(Stream stream, const Launch& launch) {
  const std::lock_guard lock(mutex_);
  if (Fails()) return kInjected;
  Require(launch.block_count != 0 && launch.kernel < AllKernels::kCount, "a launch is empty");
  ++launches;
  Enqueue(stream, [launch, this] {
    AllKernels::Visit(launch.kernel, [&]<class Kernel>(Kernel*) { RunBlocks<Kernel>(launch); });
  });
  return {};
}

Status Emulator::Wait(Stream stream) {
  const std::lock_guard lock(mutex_);
  Drain(streams_.at(stream));
  return Fails() ? kInjected : Status();
}

Status Emulator::Download(void* to, const void* from, uint64_t size) {
  const std::lock_guard lock(mutex_);
  if (Fails()) return kInjected;
  RequireWithin(Place::kDevice, from, size);
  Protect(PROT_READ);
  std::memcpy(to, from, size);
  Protect(PROT_NONE);
  return {};
}

void Emulator::RequireWithin(std::optional<Place> place, const void* bytes, uint64_t size) const {
  const auto* first = static_cast<const uint8_t*>(bytes);
  auto block = blocks_.upper_bound(first);
  Require(block != blocks_.begin(), "an address is not the driver's");
  --block;
  Require(
      (!place || block->second.place == place) && first + size <= block->first + block->second.size,
      "bytes lie outside their allocation");
}

void Emulator::Enqueue(Stream stream, std::function<void()> work) {
  streams_.at(stream).push_back(std::move(work));
  const auto is_busy = [](const auto& entry) { return !entry.second.empty(); };
  most_busy_streams = std::max<size_t>(most_busy_streams, std::ranges::count_if(streams_, is_busy));
}

void Emulator::Drain(Queue& queue) {
  if (queue.empty()) return;
  Protect(PROT_READ | PROT_WRITE);
  for (const auto& work : queue) work();
  queue.clear();
  Protect(PROT_NONE);
}

void Emulator::Protect(int protection) const {
  for (const auto& [bytes, block] : blocks_) {
    if (sealed_ && block.place == Place::kDevice) mprotect(bytes, block.size, protection);
  }
}

template <class Kernel>
void Emulator::RunBlocks(const Launch& launch) {
  RequireWithin(Place::kDevice, launch.assignments, launch.block_count * sizeof(Assignment));
  Require(reinterpret_cast<uintptr_t>(launch.assignments) % alignof(Assignment) == 0 &&
              reinterpret_cast<uintptr_t>(launch.jobs) % alignof(Kernel) == 0,
          "a table is misaligned");
  std::vector blocks(launch.assignments, launch.assignments + launch.block_count);
  std::shuffle(blocks.begin(), blocks.end(), random_);
  // An odd stride reaches every thread once.
  const auto for_each_thread = [&](uint32_t tile, const auto& run) {
    const uint32_t first = random_() >> 8;
    const uint32_t stride = random_() >> 8 | 1;
    for (uint32_t i = 0; i < kThreads; ++i) run(Thread{tile, (first + i * stride) % kThreads});
  };
  for (const Assignment block : blocks) {
    const Kernel& job = static_cast<const Kernel*>(launch.jobs)[block.job];
    RequireWithin(Place::kDevice, &job, sizeof job);
    if constexpr (HasPhases<Kernel>) {
      typename Kernel::Shared shared;
      std::memset(&shared, kJunk, sizeof shared);
      for (unsigned phase = 0; phase < Kernel::kPhases; ++phase) {
        for_each_thread(block.tile, [&](Thread thread) { job.Run(thread, phase, shared); });
      }
    } else {
      for_each_thread(block.tile, [&](Thread thread) { job.Run(thread); });
    }
  }
}

}  // namespace wimble::cuda

uint64_t WimbleDriverVersion() { return wimble::cuda::kDriverVersion; }

void WimbleOpenDriver(int index, wimble::cuda::Driver** driver, wimble::cuda::Status* status) {
  if (index == 0) {
    *driver = new wimble::cuda::Emulator(false);
  } else {
    *status = {wimble::cuda::Status::Code::kUnavailable, "there is no such device"};
  }
}
