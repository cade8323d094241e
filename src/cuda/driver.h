// All that is asked of a GPU. A plug-in library implements it, so that nothing else needs CUDA.
#pragma once

#include <cstdint>

#include "cuda/kernels/launch.h"

namespace wimble::cuda {

// No exception crosses from a plug-in.
struct [[nodiscard]] Status {
  enum class Code : uint8_t { kOk, kUnavailable, kNoMemory, kFailed };

  Code code = Code::kOk;
  const char* message = "";  // Static.

  bool ok() const { return code == Code::kOk; }
};

// As Arrow and DLPack both number them.
enum class DeviceType : uint8_t { kHost = 1, kCuda = 2 };

enum class Place : uint8_t { kDevice, kPinned };

using Stream = struct OpaqueStream*;

// One device. Thread-safe, and it leaves the calling thread's own CUDA state as it was.
class Driver {
 public:
  virtual ~Driver() = default;

  virtual DeviceType type() const = 0;
  virtual Status Available(uint64_t& size_bytes) = 0;

  // Aligned to 256 bytes.
  virtual Status Allocate(Place place, uint64_t size, void*& bytes) = 0;
  // First waits for whatever the device is running, a consumer's kernels included.
  virtual void Free(Place place, void* bytes) = 0;

  virtual Status CreateStream(Stream& stream) = 0;
  virtual void DestroyStream(Stream stream) = 0;
  // These two only queue their work. Each stream keeps its own order, and none with the others.
  // A copy is to the device, from pinned memory or from the device.
  virtual Status Transfer(Stream stream, void* to, const void* from, uint64_t size) = 0;
  virtual Status Run(Stream stream, const Launch& launch) = 0;
  virtual Status Wait(Stream stream) = 0;

  // Waits for no stream.
  virtual Status Download(void* to, const void* from, uint64_t size) = 0;
};

// Raise the first term when this file or the meaning of a job changes.
inline constexpr uint64_t kDriverVersion = 1 + 1021 * AllKernels::Fingerprint();

}  // namespace wimble::cuda

// What a plug-in exports.
extern "C" {
[[gnu::visibility("default")]] uint64_t WimbleDriverVersion();
[[gnu::visibility("default")]] void WimbleOpenDriver(int index, wimble::cuda::Driver** driver,
                                                     wimble::cuda::Status* status);
}
