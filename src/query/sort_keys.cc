// Values that are neither numbers of up to 8 bytes nor text are spelt out in bytes:
//
//   null      2, and otherwise 1 ahead of the following
//   number    big-endian, with its sign bit flipped
//   text      its bytes, with 255 after each zero, then two zeros
//   list      each element, then a zero
//   struct    each field; likewise a fixed-size list

#include "query/sort_keys.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "array/text_builder.h"

namespace wimble {
namespace {

constexpr uint64_t kSignBit = uint64_t{1} << 63;

uint64_t FloatWord(double value) {
  if (std::isnan(value)) return UINT64_MAX;
  const auto bits = std::bit_cast<uint64_t>(value + 0.0);  // Adding turns -0.0 into 0.0.
  return (bits & kSignBit) != 0 ? ~bits : bits | kSignBit;
}

uint64_t HalfWord(uint16_t bits) {
  const uint64_t magnitude = bits & 0x7FFFU;
  if (magnitude > 0x7C00) return UINT64_MAX;
  return bits >> 15U != 0 ? kSignBit - magnitude : kSignBit + magnitude;
}

bool FitsWord(const Type& type) {
  return type.id == TypeId::kBool || type.id == TypeId::kNull ||
         (type.number() && type.width() <= 8);
}

// Writes a word for each of the rows, which orders as its value does.
void ToWords(const Array& array, RowRange rows, uint64_t* words) {
  const auto each = [&](const auto& word_at) {
    for (uint64_t row = rows.begin; row < rows.end; ++row) words[row - rows.begin] = word_at(row);
  };
  const Buffer& values = array.values;
  switch (array.type->id) {
    case TypeId::kNull:
      return each([](uint64_t /*row*/) { return 0; });
    case TypeId::kBool:
      return each([&](uint64_t row) { return GetBit(values.data(), row); });
    case TypeId::kFloat16:
      return each([&](uint64_t row) { return HalfWord(values.As<uint16_t>()[row]); });
    case TypeId::kFloat32:
      return each([&](uint64_t row) { return FloatWord(values.As<float>()[row]); });
    case TypeId::kFloat64:
      return each([&](uint64_t row) { return FloatWord(values.As<double>()[row]); });
    default:
      VisitInteger(array.type->number().value(), [&]<class T>(T) {
        each([numbers = values.As<T>()](uint64_t row) {
          return static_cast<uint64_t>(numbers[row]) ^ (std::is_signed_v<T> ? kSignBit : 0);
        });
      });
  }
}

void SpellOut(const Array& array, uint64_t row, std::string& out) {
  const Type& type = *array.type;
  out += array.IsValid(row) ? '\1' : '\2';
  if (!array.IsValid(row)) return;
  if (FitsWord(type)) {
    uint64_t word = 0;
    ToWords(array, {row, row + 1}, &word);
    for (int shift = 56; shift >= 0; shift -= 8) out += static_cast<char>(word >> shift);
  } else if (type.is_decimal()) {
    const std::string_view bytes = array.BytesAt(row);
    out += static_cast<char>(bytes.back() ^ 0x80);
    out.append(bytes.rbegin() + 1, bytes.rend());
  } else if (type.id == TypeId::kFixedSizeBinary) {
    out += array.BytesAt(row);
  } else if (type.is_text()) {
    for (const char byte : array.BytesAt(row)) {
      out += byte;
      if (byte == 0) out += '\xFF';
    }
    out.append(2, '\0');
  } else if (type.shape() == Shape::kList) {
    for (uint64_t i = array.OffsetAt(row); i < array.OffsetAt(row + 1); ++i) {
      SpellOut(array.children[0], i, out);
    }
    out += '\0';
  } else if (type.shape() == Shape::kFixedList) {
    for (uint64_t i = 0; i < type.size; ++i) SpellOut(array.children[0], row * type.size + i, out);
  } else {
    for (const Array& child : array.children) SpellOut(child, row, out);
  }
}

Array ToKey(const Array& array, Memory& memory) {
  const Type& type = *array.type;
  if (type.is_text() || type.id == TypeId::kFixedSizeBinary || type.id == TypeId::kUInt64) {
    return array;
  }
  if (FitsWord(type)) {
    Vec<uint64_t> words(memory, array.length);
    ToWords(array, {0, array.length}, words.data());
    return {MakeType(TypeId::kUInt64), array.length, array.validity, words.Finish()};
  }
  const auto builder = MakeOffsetTextBuilder(MakeType(TypeId::kLargeBinary), memory);
  builder->Reserve(array.length);
  std::string bytes;
  for (uint64_t row = 0; row < array.length; ++row) {
    bytes.clear();
    SpellOut(array, row, bytes);
    builder->AppendString(bytes);
  }
  Array spelt = builder->Finish();
  spelt.validity = array.validity;
  return spelt;
}

bool HasOrder(const Type& type) {
  return type.id != TypeId::kDayTimeInterval && type.id != TypeId::kMonthDayNanoInterval &&
         std::ranges::all_of(type.children,
                             [](const Field& child) { return HasOrder(*child.type); });
}

}  // namespace

SortKeys::SortKeys(const Array& batch, std::span<const SortKey> keys, Memory& memory)
    : length_(batch.length) {
  for (const SortKey& key : keys) keys_.push_back({key, ToKey(batch.children[key.column], memory)});
}

void SortKeys::CheckOrdered(const Field& field) {
  if (!HasOrder(*field.type)) {
    throw InvalidArgumentError("column '{}' is {}, which has no order", field.name,
                               ToString(*field.type));
  }
}

int SortKeys::Compare(uint64_t row, const SortKeys& other, uint64_t other_row) const {
  for (size_t i = 0; i < keys_.size(); ++i) {
    const auto& [how, ours] = keys_[i];
    const Array& theirs = other.keys_[i].values;
    const bool is_valid = ours.IsValid(row);
    if (is_valid != theirs.IsValid(other_row)) return is_valid == how.nulls_first ? 1 : -1;
    if (!is_valid) continue;
    const std::strong_ordering order =
        keys_[i].is_number()
            ? ours.values.As<uint64_t>()[row] <=> theirs.values.As<uint64_t>()[other_row]
            : ours.BytesAt(row) <=> theirs.BytesAt(other_row);
    if (std::is_neq(order)) return std::is_lt(order) == how.ascending ? -1 : 1;
  }
  return 0;
}

}  // namespace wimble
