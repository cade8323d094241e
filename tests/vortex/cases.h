// The conformance suite's cases. Each draws some rows, and stores them in one form of one encoding
// or layout. It works out both sides with plain loops, from the format and not from the decoder.
#pragma once

#include <span>
#include <variant>

#include "vortex/file_builder.h"

namespace wimble::vortex {

using Integers = std::vector<int64_t>;

inline constexpr NumberType kU16 = kNumberTypeOf<uint16_t>;
inline constexpr NumberType kU32 = kNumberTypeOf<uint32_t>;
inline constexpr NumberType kU64 = kNumberTypeOf<uint64_t>;
inline constexpr NumberType kI32 = kNumberTypeOf<int32_t>;
inline constexpr NumberType kI64 = kNumberTypeOf<int64_t>;

enum class Nulls : uint8_t { kForbidden, kSome, kAll };

// What a case draws from.
struct Draw {
  Draw(uint64_t row_count, Nulls nulls, uint64_t seed);

  int64_t Between(int64_t min, int64_t max);
  Integers Between(int64_t min, int64_t max, uint64_t count);
  // Of `bit_width` bits, for any width up to 64.
  Integers Bits(unsigned bit_width, uint64_t count);
  NumberType IntegerType();
  // A number for each row, but for some of the null ones, which hide `hidden`.
  Integers Hiding(Integers numbers, int64_t hidden);
  std::vector<std::string> Strings(uint64_t count);

  // These two give the rows the nulls of `valid`.
  wire::ValidityChild ValidityChild() const;
  Array Masked(Array array) const { return WithValidity(std::move(array), valid); }

  Random random;
  uint64_t rows;
  bool nullable;
  std::vector<bool> valid;
  FileBuilder file;  // For a layout's segments.
};

struct Sample {
  Array rows;
  std::variant<Encoded, LayoutSpec> stored;
  Metadata extension;
};

struct Case {
  std::string_view name;
  Sample (*make)(Draw&);

  friend void PrintTo(const Case& one, std::ostream* out) { *out << one.name; }
};

std::span<const Case> NumberCases();
std::span<const Case> OtherCases();

// What the cases share.

Array Numbers(NumberType type, const Integers& values);
Encoded Plain(NumberType type, const Integers& values, wire::ValidityChild validity = {});
// As unsigned integers of the narrowest type.
Encoded Indices(const Integers& values);
// Packs whole blocks, and more zeros than `values` has if it must.
Buffer Pack(NumberType type, unsigned bit_width, Integers values);
// Appends a field to a message. A later one overrides an earlier.
void SetField(std::string& message, uint32_t field, uint64_t value);

}  // namespace wimble::vortex
