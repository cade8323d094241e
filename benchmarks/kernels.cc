// The kernels' rates on data in the first-level cache, for each instruction set that this processor
// has. Bit-packing rates are over 64 blocks of each bit width, from 1 to that of the type.
//
//   cmake --preset release -DWIMBLE_BENCHMARKS=ON
//   cmake --build --preset release --target kernel_benchmarks
//   build/release/benchmarks/kernel_benchmarks --benchmark_filter=unpack

#include <benchmark/benchmark.h>

#include <algorithm>
#include <random>
#include <string>

#include "base/buffer.h"
#include "kernels/bitpack.h"
#include "kernels/hash.h"
#include "kernels/masks.h"
#include "kernels/text.h"
#include "kernels/values.h"

namespace wimble {
namespace {

constexpr size_t kDataSize = 16 << 10;
// A column keeps one bit width for many blocks, so the code for that width is warm.
constexpr size_t kBlocksPerWidth = 64;

struct Data {
  Data() { std::generate_n(in, kDataSize, std::ref(random)); }

  std::mt19937_64 random{1};
  alignas(64) uint8_t in[kDataSize + kBufferPadding] = {};
  alignas(64) uint64_t out[kDataSize / sizeof(uint64_t)] = {};
  alignas(64) uint32_t numbers[kBlockRows + 1] = {};
};

// Times `run(data)`, which handles `count` of `unit`, after one call of `prepare(data)`.
template <class Run, class Prepare = void (*)(Data&)>
void Add(
    Isa isa, const std::string& name, const std::string& unit, size_t count, Run run,
    Prepare prepare = [](Data&) {}) {
  const std::string full_name = Format("{}/{}", name, IsaName(isa));
  benchmark::RegisterBenchmark(full_name.c_str(), [=](benchmark::State& state) {
    Data data;
    prepare(data);
    for ([[maybe_unused]] auto _ : state) {
      run(data);
      benchmark::DoNotOptimize(data);
    }
    // The library counts by the second, and appends "/s".
    state.counters[unit + "/ns"] = {1e-9 * static_cast<double>(count),
                                    benchmark::Counter::kIsIterationInvariantRate};
  });
}

void AddBitpacking(Isa isa, size_t width) {
  const BitpackKernels& kernels = Kernels<BitpackKernels>(isa);
  const unsigned type_bits = 8 * width;
  const auto add = [&](std::string_view name, auto run) {
    const size_t count = type_bits * kBlocksPerWidth * kBlockRows;
    Add(isa, Format("{}/u{}", name, type_bits), "values", count, [=](Data& data) {
      for (unsigned bit_width = 1; bit_width <= type_bits; ++bit_width) {
        for (size_t i = 0; i < kBlocksPerWidth; ++i) run(data, bit_width);
      }
    });
  };
  add("unpack", [=](Data& data, unsigned bit_width) {
    kernels.unpack(width, bit_width, data.in, 7, data.out);
  });
  add("pack", [=](Data& data, unsigned bit_width) {
    kernels.pack(width, bit_width, data.in, 7, data.out);
  });
  add("packed_in_range", [=](Data& data, unsigned bit_width) {
    kernels.in_range(width, bit_width, data.in, 1, uint64_t{1} << (bit_width - 1), data.out);
  });
}

void AddPicks(Isa isa) {
  const auto picks_below = [](uint32_t limit) {
    return [=](Data& data) {
      for (uint32_t& pick : data.numbers) pick = data.random() % limit;
    };
  };
  for (const size_t width : {1, 4, 8, 16}) {
    const auto run = [=, pick = Kernels<ValueKernels>(isa).pick](Data& data) {
      pick(width, data.in, data.numbers, kBlockRows, data.out);
    };
    Add(isa, Format("pick/{}_bytes", width), "values", kBlockRows, run, picks_below(256));
  }
  for (const uint32_t table_size : {50, 5000}) {
    const auto run = [pick = Kernels<MaskKernels>(isa).pick](Data& data) {
      pick(data.in, data.numbers, kBlockRows, data.out);
    };
    Add(isa, Format("pick/bits_of_{}", table_size), "values", kBlockRows, run,
        picks_below(table_size));
  }
}

void AddText(Isa isa) {
  const TextKernels& kernels = Kernels<TextKernels>(isa);
  const auto make_views = [=](Data& data) {
    kernels.make_views(data.in, data.numbers, kBlockRows, 0, 0,
                       reinterpret_cast<StringView*>(data.out));
  };
  Add(isa, "make_views", "values", kBlockRows, make_views, [](Data& data) {
    for (size_t i = 0; i < kBlockRows; ++i) data.numbers[i + 1] = data.numbers[i] + data.in[i] % 24;
  });

  const auto is_utf8 = [=](Data& data) { data.out[0] = kernels.is_utf8(data.in, kDataSize); };
  Add(isa, "is_utf8", "bytes", kDataSize, is_utf8, [](Data& data) {
    constexpr std::string_view kSixteenBytes = "café: 5€ 😀";
    static_assert(kSixteenBytes.size() == 16);
    for (size_t i = 0; i < kDataSize; ++i) data.in[i] = kSixteenBytes[i % 16];
  });

  Add(isa, "xxh3", "bytes", kDataSize, [xxh3 = Kernels<HashKernels>(isa).xxh3](Data& data) {
    data.out[0] = xxh3(data.in, kDataSize, 0);
  });
}

void AddAll() {
  for (const Isa isa : {Isa::kBaseline, Isa::kAvx2, Isa::kAvx512}) {
    if (isa > BestIsa()) break;
    for (const size_t width : {1, 2, 4, 8}) AddBitpacking(isa, width);
    AddPicks(isa);
    AddText(isa);
  }
}

}  // namespace
}  // namespace wimble

int main(int argc, char** argv) {
  wimble::AddAll();
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  benchmark::RunSpecifiedBenchmarks();
}
