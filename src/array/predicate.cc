#include "array/predicate.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>

#include "array/text_search.h"
#include "kernels/masks.h"

namespace wimble {
namespace {

constexpr size_t kStep = 1024;
using StepBits = std::array<uint64_t, kStep / 64 + 1>;

template <class Passes>
void AppendEach(uint64_t count, Bitmap& out, const Passes& passes) {
  for (uint64_t base = 0; base < count; base += 64) {
    const uint64_t size = std::min<uint64_t>(64, count - base);
    std::array<uint64_t, 2> word{};
    for (uint64_t i = 0; i < size; ++i) word[0] |= uint64_t{passes(base + i)} << i;
    out.Append(word.data(), 0, size);
  }
}

// Calls `fill(values, count, bits)` on one step of the values at a time.
template <class Fill>
void AppendSteps(const uint8_t* values, size_t width, size_t count, Bitmap& out, const Fill& fill) {
  StepBits bits{};
  for (size_t done = 0; done < count; done += kStep) {
    const size_t size = std::min(kStep, count - done);
    fill(values + done * width, size, bits.data());
    out.Append(bits.data(), 0, size);
  }
}

// A 32-byte integer beyond 16 bytes is clamped, which keeps it outside any decimal128 bound.
Int128 LoadClamped(NumberType type, const uint8_t* from) {
  if (type.width <= sizeof(Int128)) return LoadInteger(type, from);
  const auto value = std::clamp<Int256>(LoadAt<Int256>(from), kMinInt128, kMaxInt128);
  return static_cast<Int128>(value.low);
}

void TestNumbers(const IntegerRange& range, NumberType type, const uint8_t* values, size_t count,
                 Bitmap& out) {
  const Int128 min = std::max(range.min, type.min());
  const Int128 max = std::min(range.max, type.max());
  if (min > max) return out.AppendSame(false, count);
  if (type.width > sizeof(uint64_t)) {
    return AppendEach(count, out, [&](size_t i) {
      const Int128 value = LoadClamped(type, values + i * type.width);
      return min <= value && value <= max;
    });
  }
  AppendSteps(values, type.width, count, out, [&](const void* step, size_t size, uint64_t* bits) {
    Kernels<MaskKernels>().in_range(type.width, step, size, static_cast<uint64_t>(min),
                                    static_cast<uint64_t>(max - min), bits);
  });
}

void TestNumbers(const IntegerSet& set, NumberType type, const uint8_t* values, size_t count,
                 Bitmap& out) {
  constexpr size_t kFewValues = 16;  // A vector pass for each beats a search.
  if (set.values.size() <= kFewValues && type.width <= sizeof(uint64_t)) {
    return AppendSteps(
        values, type.width, count, out, [&](const void* step, size_t size, uint64_t* bits) {
          std::fill_n(bits, kStep / 64, 0);
          StepBits equal{};
          for (const Int128 value : set.values) {
            if (value < type.min() || value > type.max()) continue;
            Kernels<MaskKernels>().in_range(type.width, step, size, static_cast<uint64_t>(value), 0,
                                            equal.data());
            for (size_t i = 0; i < kStep / 64; ++i) bits[i] |= equal[i];
          }
        });
  }
  AppendEach(count, out, [&](size_t i) {
    return std::binary_search(set.values.begin(), set.values.end(),
                              LoadClamped(type, values + i * type.width));
  });
}

void TestNumbers(const FloatRange& range, NumberType type, const uint8_t* values, size_t count,
                 Bitmap& out) {
  if (type.width == sizeof(uint16_t)) {
    return AppendEach(count, out, [&](size_t i) {
      const double value = HalfToFloat(LoadAt<uint16_t>(values + 2 * i));
      return std::isnan(value) ? range.nan : range.min <= value && value <= range.max;
    });
  }
  AppendSteps(values, type.width, count, out, [&](const void* step, size_t size, uint64_t* bits) {
    Kernels<MaskKernels>().in_float_range(type.width, step, size, range.min, range.max, range.nan,
                                          bits);
  });
}

void TestBooleans(const Predicate& predicate, const Array& array, Bitmap& out) {
  constexpr std::array<uint8_t, 2> kBoth{0, 1};
  Bitmap matches(out.memory());
  EvaluateNumbers(predicate, kNumberTypeOf<uint8_t>, kBoth.data(), kBoth.size(), matches);
  if (matches[0] == matches[1]) return out.AppendSame(matches[0], array.length);
  out.Append(array.values.data(), 0, array.length);
  if (matches[0]) out.Invert(out.size() - array.length);
}

template <class Passes>
void TestBytes(const Array& array, Bitmap& out, const Passes& passes) {
  VisitBytes(array, [&](const auto& at) {
    AppendEach(array.length, out, [&](uint64_t row) { return passes(at(row)); });
  });
}

// Appends whether each row passes the test, whatever the predicate's flags.
void TestValues(const Predicate& predicate, const Array& array, Bitmap& out, Memory& memory) {
  if (const auto* opaque = std::get_if<Opaque>(&predicate.test)) {
    out.Append(opaque->passes(array, memory));
  } else if (const auto* range = std::get_if<BytesRange>(&predicate.test)) {
    TestBytes(array, out, [&](std::string_view value) {
      return value >= range->min && (!range->end || value < *range->end);
    });
  } else if (const auto* set = std::get_if<BytesSet>(&predicate.test)) {
    TestBytes(array, out, [&](std::string_view value) {
      if (set->values.size() == 1) return value == set->values[0];
      return std::binary_search(set->values.begin(), set->values.end(), value);
    });
  } else if (const auto* prefix = std::get_if<Prefix>(&predicate.test)) {
    TestBytes(array, out, [&](std::string_view value) { return value.starts_with(prefix->bytes); });
  } else if (const auto* contains = std::get_if<Contains>(&predicate.test)) {
    AppendContains(array, contains->bytes, out);
  } else {
    out.AppendSame(false, array.length);
  }
}

}  // namespace

uint64_t Predicate::NewId() {
  static std::atomic<uint64_t> last{0};
  return ++last;
}

void Evaluate(const Predicate& predicate, const Array& array, Bitmap& out, Memory& memory) {
  if (array.type->id == TypeId::kNull) return out.AppendSame(predicate.matches_null, array.length);
  out.Reserve(out.size() + array.length);
  const bool on_numbers = std::holds_alternative<IntegerRange>(predicate.test) ||
                          std::holds_alternative<IntegerSet>(predicate.test) ||
                          std::holds_alternative<FloatRange>(predicate.test);
  if (!on_numbers) {
    TestValues(predicate, array, out, memory);
    if (predicate.negated) out.Invert(out.size() - array.length);
  } else if (const auto number = array.type->number()) {
    EvaluateNumbers(predicate, *number, array.values.data(), array.length, out);
  } else {
    TestBooleans(predicate, array, out);
  }
  ApplyNulls(predicate, array.CopyValidity(memory), out);
}

void EvaluateNumbers(const Predicate& predicate, NumberType type, const void* values, size_t count,
                     Bitmap& out) {
  const auto* bytes = static_cast<const uint8_t*>(values);
  if (const auto* range = std::get_if<IntegerRange>(&predicate.test)) {
    TestNumbers(*range, type, bytes, count, out);
  } else if (const auto* set = std::get_if<IntegerSet>(&predicate.test)) {
    TestNumbers(*set, type, bytes, count, out);
  } else if (const auto* floats = std::get_if<FloatRange>(&predicate.test)) {
    TestNumbers(*floats, type, bytes, count, out);
  } else {
    out.AppendSame(false, count);
  }
  if (predicate.negated) out.Invert(out.size() - count);
}

void ApplyNulls(const Predicate& predicate, const Validity& valid, Bitmap& out) {
  if (!valid) return;
  if (predicate.matches_null) {
    out.OrNot(*valid);
  } else {
    out.And(*valid);
  }
}

}  // namespace wimble
