// Chooses among the builds of a kernel at run time.
//
// A header in this folder declares a table of function pointers. Its namesake in isa/ fills the
// table, and is compiled once for each instruction set, with WIMBLE_ISA naming which. All else in
// that file must have internal linkage or be inlined, or the linker could keep the AVX-512 copy of
// a function for every processor.
#pragma once

#include <cstdint>
#include <string_view>

namespace wimble {

enum class Isa : uint8_t { kBaseline, kAvx2, kAvx512 };

// The best instruction set that this processor has.
Isa BestIsa();

// BestIsa(), unless the environment variable WIMBLE_ISA names another: baseline, avx2 or avx512.
// Throws InvalidArgumentError if that one is unknown, or beyond this processor.
Isa ActiveIsa();

std::string_view IsaName(Isa isa);

template <class Table, Isa kIsa>
const Table& KernelsFor();

template <class Table>
const Table& Kernels([[maybe_unused]] Isa isa) {
#if defined(__x86_64__)
  if (isa == Isa::kAvx512) return KernelsFor<Table, Isa::kAvx512>();
  if (isa == Isa::kAvx2) return KernelsFor<Table, Isa::kAvx2>();
#endif
  return KernelsFor<Table, Isa::kBaseline>();
}

template <class Table>
const Table& Kernels() {
  static const Table& table = Kernels<Table>(ActiveIsa());
  return table;
}

}  // namespace wimble
