#include "kernels/dispatch.h"

#include <cstdlib>

#include "base/error.h"

namespace wimble {
namespace {

Isa ChooseIsa() {
  const char* forced = std::getenv("WIMBLE_ISA");
  if (forced == nullptr || *forced == '\0') return BestIsa();
  for (const Isa isa : {Isa::kBaseline, Isa::kAvx2, Isa::kAvx512}) {
    if (IsaName(isa) != forced) continue;
    if (isa > BestIsa()) throw InvalidArgumentError("WIMBLE_ISA: this processor lacks {}", forced);
    return isa;
  }
  throw InvalidArgumentError("WIMBLE_ISA must be baseline, avx2 or avx512, not '{}'", forced);
}

}  // namespace

Isa BestIsa() {
#if defined(__x86_64__)
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") ||
      !__builtin_cpu_supports("fma")) {
    return Isa::kBaseline;
  }
  const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  return has_avx512 ? Isa::kAvx512 : Isa::kAvx2;
#else
  return Isa::kBaseline;
#endif
}

Isa ActiveIsa() {
  static const Isa isa = ChooseIsa();
  return isa;
}

std::string_view IsaName(Isa isa) {
  if (isa == Isa::kAvx512) return "avx512";
  return isa == Isa::kAvx2 ? "avx2" : "baseline";
}

}  // namespace wimble
