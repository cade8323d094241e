#include "vortex/cases.h"

#include <algorithm>
#include <array>

namespace wimble::vortex {

Draw::Draw(uint64_t row_count, Nulls nulls, uint64_t seed)
    : random(seed), rows(row_count), nullable(nulls != Nulls::kForbidden) {
  for (uint64_t row = 0; row < rows; ++row) {
    valid.push_back(nulls == Nulls::kSome ? random() % 4 != 0 : !nullable);
  }
}

int64_t Draw::Between(int64_t min, int64_t max) {
  return min + static_cast<int64_t>(random() % (max - min + 1));
}

Integers Draw::Between(int64_t min, int64_t max, uint64_t count) {
  Integers values(count);
  for (int64_t& value : values) value = Between(min, max);
  return values;
}

Integers Draw::Bits(unsigned bit_width, uint64_t count) {
  Integers values(count);
  for (int64_t& value : values) {
    const uint64_t bits = random() % 16 == 0 ? ~uint64_t{0} : random();
    value = static_cast<int64_t>(bit_width == 0 ? 0 : bits >> (64 - bit_width));
  }
  return values;
}

NumberType Draw::IntegerType() { return FromPType(random() % 8); }

Integers Draw::Hiding(Integers numbers, int64_t hidden) {
  for (uint64_t row = 0; row < rows; ++row) {
    if (!valid[row] && random() % 2 == 0) numbers[row] = hidden;
  }
  return numbers;
}

std::vector<std::string> Draw::Strings(uint64_t count) {
  constexpr std::array kWords{"a", "the ", "é", "furious", "€", " deposits sleep", "😀", "z"};
  std::vector<std::string> strings(count);
  for (std::string& text : strings) {
    for (uint64_t left = random() % 5; left != 0; --left) text += kWords[random() % kWords.size()];
  }
  return strings;
}

wire::ValidityChild Draw::ValidityChild() const {
  if (!nullable) return std::nullopt;
  if (std::find(valid.begin(), valid.end(), true) == valid.end()) {
    return wire::Constant(BoolArray({false}), 0, rows);
  }
  std::vector<bool> sliced(5, false);
  sliced.insert(sliced.end(), valid.begin(), valid.end());
  Encoded bits = wire::Bool(BitsOf(sliced), rows, std::nullopt);
  SetField(bits.metadata, 1, 5);
  return bits;
}

Array Numbers(NumberType type, const Integers& values) {
  return {MakeNumberType(type), values.size(), {}, IntegersOf(values, type.width)};
}

Encoded Plain(NumberType type, const Integers& values, wire::ValidityChild validity) {
  return wire::Primitive(type, IntegersOf(values, type.width), std::move(validity));
}

Encoded Indices(const Integers& values) {
  const int64_t max = values.empty() ? 0 : *std::max_element(values.begin(), values.end());
  return Plain(FromPType(max < 256 ? 0 : max < 65536 ? 1 : 2), values);
}

Buffer Pack(NumberType type, unsigned bit_width, Integers values) {
  constexpr std::array kOrder{0U, 4U, 2U, 6U, 1U, 5U, 3U, 7U};
  const size_t bits = type.bits();
  const size_t lanes = 1024 / bits;
  values.resize(RoundUp(values.size(), 1024));
  const Buffer packed = TestMemory().AllocateZeroed(values.size() * bit_width / 8);
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t lane = i % lanes;
    const size_t row = i % 1024 / lanes;
    const uint64_t value = values[i / 1024 * 1024 + 128 * (row % 8) + 16 * kOrder[row / 8] + lane];
    uint8_t* block = packed.Mutable() + i / 1024 * 128 * bit_width;
    for (size_t bit = 0, in_lane = row * bit_width; bit < bit_width; ++bit, ++in_lane) {
      const size_t at = (in_lane / bits * lanes + lane) * bits + in_lane % bits;
      block[at / 8] |= (value >> bit & 1) << at % 8;
    }
  }
  return packed;
}

void SetField(std::string& message, uint32_t field, uint64_t value) {
  message += MessageWriter().Present(field, value).Finish();
}

}  // namespace wimble::vortex
