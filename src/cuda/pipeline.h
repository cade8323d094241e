// Runs work on the device, a wave at a time on each of several lanes. While one lane's bytes are
// crossing the bus, another's are being decoded, and the host's threads are filling others.
#pragma once

#include <functional>
#include <vector>

#include "base/context.h"
#include "base/function_ref.h"
#include "base/stop_token.h"
#include "cuda/wave.h"

namespace wimble::cuda {

class Pipeline {
 public:
  // It must stage, reserve and add the same each time that it is called, on any thread.
  using Emit = std::function<void(Wave&)>;
  // Names the bytes of a file that it will stage, to be fetched together.
  using PlanReads = std::function<void(ReadSet&)>;

  Pipeline(Context& context, const StopToken& stop, size_t threads, DeviceMemory& memory)
      : context_(context), stop_(stop), threads_(threads), memory_(memory) {}

  // Pieces of work that are run together must not depend on one another.
  void Add(Emit emit);
  // For work that has been measured already.
  void Add(Emit emit, const Needs& needs, PlanReads plan_reads);
  // A copy from the host, which is borrowed until Run. `to` is aligned to 16 bytes.
  void AddUpload(Bytes bytes, Span to);

  // Does all that was added, in as much device memory as is left. Even if it throws, nothing is
  // still running afterwards.
  void Run();

 private:
  struct Work {
    Emit emit;
    Needs needs;
    PlanReads plan_reads;
  };
  struct Batch {
    std::span<const Work> work;
    Needs needs;
  };

  static std::vector<Batch> Divide(std::span<const Work> all, uint64_t most_size);
  void Submit(const Batch& batch, Device::Lane& lane, Span memory) const;

  Context& context_;
  const StopToken& stop_;
  size_t threads_;
  DeviceMemory& memory_;
  std::vector<Work> pending_;
};

}  // namespace wimble::cuda
