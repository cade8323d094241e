// One launch runs any number of jobs of one kernel. A chunk decodes in less time than a launch
// takes to start, so the jobs of many chunks go together.
#pragma once

#include <type_traits>

#include "cuda/kernels/numbers.h"
#include "cuda/kernels/repeats.h"
#include "cuda/kernels/structure.h"
#include "cuda/kernels/text.h"

namespace wimble::cuda {

template <class... Kernels>
struct KernelList {
  static constexpr uint32_t kCount = sizeof...(Kernels);

  template <class Kernel>
  static constexpr uint32_t IndexOf() {
    uint32_t index = 0;
    const bool found = ((std::is_same_v<Kernel, Kernels> || (++index, false)) || ...);
    return found ? index : kCount;
  }

  // Calls `visit(Kernel*)` with a null pointer to the kernel at `index`.
  template <class Visitor>
  static void Visit(uint32_t index, const Visitor& visit) {
    ((index == IndexOf<Kernels>() ? visit(static_cast<Kernels*>(nullptr)) : void()), ...);
  }

  // Changes with the order or the sizes of the jobs.
  static constexpr uint64_t Fingerprint() {
    uint64_t hash = 0;
    ((hash = hash * 1021 + sizeof(Kernels)), ...);
    return hash;
  }
};

using AllKernels = KernelList<Unpack, Convert, Sequence, Patch, DateTime, Copy, Gather, Runs,
                              SpreadFlags, ClearBits, CountClearBits, ListEnds, ViewsFromOffsets,
                              ViewsFromViews, Fsst, SumSizes, JoinText>;

template <class Kernel>
concept HasPhases = requires { Kernel::kPhases; };

// What one block does.
struct alignas(8) Assignment {
  uint32_t job;
  uint32_t tile;
};

struct Launch {
  uint32_t kernel;  // Its index in AllKernels.
  uint32_t block_count;
  const Assignment* assignments;  // These two are in device memory.
  const void* jobs;
};

}  // namespace wimble::cuda
