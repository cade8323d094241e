// What all kernels are made of. This folder compiles both with nvcc and for the host, and uses
// nothing of the engine.
//
// A kernel is a struct, and one instance of it is a job: some rows of one array. A job is cut into
// tiles, and a block of kThreads threads does each:
//
//   uint32_t tiles() const;
//   void Run(Thread thread) const;
//
// A kernel whose threads cooperate has kPhases and a struct Shared instead. All of a block's
// threads finish one phase before any starts the next, and only Shared carries over:
//
//   void Run(Thread thread, unsigned phase, Shared& shared) const;
//
// The host checks every size that metadata gives. What only decoding reveals, such as a code or an
// offset, the kernel checks before it follows it, and reports as a Fault.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#ifdef __CUDACC__
#define WIMBLE_ANYWHERE __host__ __device__ __forceinline__
#else
#define WIMBLE_ANYWHERE inline
#endif

#ifdef __CUDA_ARCH__
#define WIMBLE_UNROLL _Pragma("unroll")
#else
#define WIMBLE_UNROLL
#endif

namespace wimble::cuda {

inline constexpr uint32_t kThreads = 256;
// A job has at most this many rows, so that a row and a tile's rows add up within 32 bits.
inline constexpr uint64_t kMostJobRows = uint64_t{1} << 31;

struct Thread {
  uint32_t tile;
  uint32_t index;
};

template <class T>
WIMBLE_ANYWHERE constexpr T Least(T a, T b) {
  return a < b ? a : b;
}

WIMBLE_ANYWHERE constexpr uint32_t CountTiles(uint64_t items, uint32_t per_tile) {
  return static_cast<uint32_t>((items + per_tile - 1) / per_tile);
}

// The usual tile. Neighbouring threads take neighbouring rows, so that their accesses coalesce.
inline constexpr uint32_t kTileRows = 8 * kThreads;

template <class Visit>
WIMBLE_ANYWHERE void ForEachRow(Thread thread, uint32_t count, const Visit& visit) {
  const uint32_t end = Least(count, (thread.tile + 1) * kTileRows);
  for (uint32_t row = thread.tile * kTileRows + thread.index; row < end; row += kThreads) {
    visit(row);
  }
}

// The most that a thread moves at once.
template <class Word>
struct alignas(16) Vector {
  static constexpr unsigned kWords = 16 / sizeof(Word);
  Word words[kWords];
};

// Bytes of device memory, and the only way in which a kernel reaches any. On the host, an access
// that is out of bounds or that a GPU would refuse as misaligned ends the process.
struct Span {
  uint8_t* data = nullptr;  // Null while work is only being measured.
  uint64_t size = 0;

  WIMBLE_ANYWHERE Span Part(uint64_t offset, uint64_t part_size) const {
    if (data == nullptr) return {nullptr, part_size};
    Expect(offset <= size && part_size <= size - offset);
    return {data + offset, part_size};
  }

  // Whether a Vector may start `offset` bytes on.
  WIMBLE_ANYWHERE bool IsAligned(int64_t offset = 0) const {
    return (reinterpret_cast<uintptr_t>(data) + offset) % 16 == 0;
  }

  // These count in units of T, and those ending in At count in bytes.
  template <class T>
  WIMBLE_ANYWHERE T Load(uint64_t index) const {
    return LoadAt<T>(index * sizeof(T));
  }
  template <class T>
  WIMBLE_ANYWHERE void Store(uint64_t index, T value) const {
    StoreAt(index * sizeof(T), value);
  }

#ifdef __CUDA_ARCH__
  template <class T>
  WIMBLE_ANYWHERE T LoadAt(uint64_t offset) const {
    return *Address<T>(offset);
  }
  template <class T>
  WIMBLE_ANYWHERE void StoreAt(uint64_t offset, T value) const {
    *Address<T>(offset) = value;
  }
  WIMBLE_ANYWHERE void AtomicAnd(uint64_t index, uint32_t bits) const {
    atomicAnd(Address<uint32_t>(4 * index), bits);
  }
  WIMBLE_ANYWHERE void AtomicOr(uint64_t bits) const {
    atomicOr(Address<unsigned long long>(0), bits);
  }
  WIMBLE_ANYWHERE void AtomicAdd(uint64_t addend) const {
    atomicAdd(Address<unsigned long long>(0), addend);
  }

 private:
  WIMBLE_ANYWHERE static void Expect(bool /*holds*/) {}
  template <class T>
  WIMBLE_ANYWHERE T* Address(uint64_t offset) const {
    __builtin_assume(__isGlobal(data));  // Or else every access asks which memory it is in.
    return reinterpret_cast<T*>(data + offset);
  }
#else
  template <class T>
  T LoadAt(uint64_t offset) const {
    T value;
    std::memcpy(&value, Address(offset, sizeof value), sizeof value);
    return value;
  }
  template <class T>
  void StoreAt(uint64_t offset, T value) const {
    std::memcpy(Address(offset, sizeof value), &value, sizeof value);
  }
  // The host runs one thread at a time.
  void AtomicAnd(uint64_t index, uint32_t bits) const {
    Store(index, Load<uint32_t>(index) & bits);
  }
  void AtomicOr(uint64_t bits) const { Store(0, Load<uint64_t>(0) | bits); }
  void AtomicAdd(uint64_t addend) const { Store(0, Load<uint64_t>(0) + addend); }

 private:
  static void Expect(bool holds) {
    if (holds) return;
    std::fputs("a kernel's access is out of bounds or misaligned\n", stderr);
    std::abort();
  }
  uint8_t* Address(uint64_t offset, size_t width) const {
    Expect(offset < size && width <= size - offset &&
           (reinterpret_cast<uintptr_t>(data) + offset) % width == 0);
    return data + offset;
  }
#endif
};

enum class Fault : uint8_t {
  kCode,
  kOrder,
  kShortRuns,
  kOffsets,
  kView,
  kFsstLength,
  kUtf8,
};

// A word with a bit for each Fault. Once one is set, what the column holds is arbitrary.
struct Faults {
  Span word;

  WIMBLE_ANYWHERE void Report(Fault fault) const {
    word.AtomicOr(uint64_t{1} << static_cast<unsigned>(fault));
  }
};

// Calls `visit(T{})` with the unsigned type of `width` bytes, at most 8.
template <class Visit>
WIMBLE_ANYWHERE void WithUnsigned(unsigned width, const Visit& visit) {
  if (width == 8) return visit(uint64_t{});
  if (width == 4) return visit(uint32_t{});
  if (width == 2) return visit(uint16_t{});
  visit(uint8_t{});
}

template <class T>
WIMBLE_ANYWHERE uint64_t SignExtended(T value) {
  constexpr unsigned kSpare = 64 - 8 * sizeof(T);
  return static_cast<uint64_t>(static_cast<int64_t>(uint64_t{value} << kSpare) >> kSpare);
}

// Decoded integers of any type. A negative one reads as too large for any check of bounds to pass.
struct Integers {
  Span values;
  uint8_t width;
  bool is_signed;

  WIMBLE_ANYWHERE uint64_t operator[](uint64_t index) const {
    uint64_t result = 0;
    WithUnsigned(width, [&](auto type) {
      const auto value = values.Load<decltype(type)>(index);
      result = is_signed ? SignExtended(value) : value;
    });
    return result;
  }
};

// Values of 1, 2, 4, 8, 16 or 32 bytes.
struct Values {
  Span bytes;
  uint8_t width;

  WIMBLE_ANYWHERE uint32_t count() const { return static_cast<uint32_t>(bytes.size / width); }

  // Stores a signed integer, cut or extended to the width.
  WIMBLE_ANYWHERE void Store(uint64_t index, uint64_t value) const {
    if (width <= 8) {
      return WithUnsigned(
          width, [&](auto type) { bytes.Store(index, static_cast<decltype(type)>(value)); });
    }
    const uint64_t sign = 0 - (value >> 63);
    bytes.StoreAt(index * width, Vector<uint64_t>{{value, sign}});
    if (width == 32) bytes.StoreAt(index * width + 16, Vector<uint64_t>{{sign, sign}});
  }

  // `source` holds values of the same width.
  WIMBLE_ANYWHERE void Copy(uint64_t index, Span source, uint64_t source_index) const {
    if (width <= 8) {
      return WithUnsigned(
          width, [&](auto type) { bytes.Store(index, source.Load<decltype(type)>(source_index)); });
    }
    for (unsigned at = 0; at < width; at += 16) {
      bytes.StoreAt(index * width + at, source.LoadAt<Vector<uint64_t>>(source_index * width + at));
    }
  }
};

// A boolean for each row, in whichever form it came.
struct Flags {
  enum class Form : uint8_t { kAllSet, kNoneSet, kBits, kBytes };

  Span bytes;
  Form form = Form::kAllSet;
  uint8_t skipped_bits = 0;

  WIMBLE_ANYWHERE bool all_set() const { return form == Form::kAllSet; }

  WIMBLE_ANYWHERE bool operator[](uint32_t row) const {
    if (form == Form::kBytes) return bytes.Load<uint8_t>(row) != 0;
    if (form != Form::kBits) return all_set();
    const uint32_t bit = row + skipped_bits;
    return (bytes.Load<uint8_t>(bit / 8) >> bit % 8 & 1) != 0;
  }
};

}  // namespace wimble::cuda
