#include <algorithm>
#include <array>

#include "support/arrays.h"

namespace wimble {
namespace {

using enum TypeId;

int64_t Below(Random& random, uint64_t limit) { return static_cast<int64_t>(random() % limit); }

template <class T>
T OneOf(Random& random, std::initializer_list<T> choices) {
  return choices.begin()[Below(random, choices.size())];
}

TypeId Between(Random& random, TypeId first, TypeId last) {
  const int count = static_cast<int>(last) - static_cast<int>(first) + 1;
  return static_cast<TypeId>(static_cast<int>(first) + Below(random, count));
}

TypePtr RandomLeafType(Random& random) {
  Type type{.id = Between(random, kNull, kBinaryView)};
  if (type.is_decimal()) {
    constexpr std::array<int32_t, 4> kMaxPrecision{9, 18, 38, 76};
    type.precision = 1 + Below(random, kMaxPrecision[std::countr_zero(type.width() / 4)]);
    type.scale = Below(random, type.precision + 1);
  } else if (type.id == kTime32 || type.id == kTime64) {
    type.unit = static_cast<TimeUnit>((type.id == kTime64 ? 2 : 0) + Below(random, 2));
  } else if (type.id == kTimestamp || type.id == kDuration) {
    type.unit = static_cast<TimeUnit>(Below(random, 4));
    if (type.id == kTimestamp) type.zone = OneOf(random, {"", "UTC", "Europe/Paris"});
  } else if (type.id == kFixedSizeBinary) {
    type.size = OneOf(random, {0, 1, 3, 8, 16, 21});
  }
  return MakeType(type);
}

// Brings any 64 bits within what the type allows.
int64_t Confine(const Type& type, int64_t bits) {
  if (type.is_decimal()) {
    int64_t limit = 1;
    for (int i = 0; i < std::min(type.precision, 18); ++i) limit *= 10;
    return bits % limit;
  }
  constexpr int64_t kSecondsPerDay = 86'400;
  if (type.id == kDate64) return bits - bits % (1000 * kSecondsPerDay);
  if (type.id != kTime32 && type.id != kTime64) return bits;
  return (bits & INT64_MAX) % (kSecondsPerDay * TicksPerSecond(type.unit));
}

Buffer RandomValues(Random& random, const Type& type, uint64_t length) {
  const size_t width = type.width();
  const uint64_t sign = uint64_t{1} << (8 * std::clamp<size_t>(width, 1, 8) - 1);
  const uint64_t spread = OneOf<uint64_t>(random, {2, 100, 100'000, ~uint64_t{0}});
  std::vector<uint8_t> bytes;
  for (uint64_t row = 0; row < length; ++row) {
    // As floats, the extremes are the two zeros and two NaNs.
    const uint64_t bits = Below(random, 16) == 0
                              ? OneOf<uint64_t>(random, {0, sign, sign - 1, ~uint64_t{0}})
                              : random() % spread;
    Int256 value(Confine(type, static_cast<int64_t>(bits)));
    if (type.precision >= 38 && spread > 100'000)
      value = static_cast<Int128>(value.low) * INT64_MAX;
    if (type.precision == 76 && spread > 100'000) value.high = static_cast<int64_t>(bits);
    const auto* first = reinterpret_cast<const uint8_t*>(&value);
    for (size_t i = 0; i < width; ++i) bytes.push_back(first[type.number() ? i : i % 7]);
  }
  return BufferOf(bytes);
}

Array RandomText(Random& random, const TypePtr& type, uint64_t length) {
  const int64_t longest = OneOf(random, {2, 8, 30});
  const bool has_offsets = type->shape() == Shape::kText;
  std::vector<std::optional<std::string>> rows(length + (has_offsets ? 1 : 0), "");
  for (auto& row : rows) {
    for (int64_t left = Below(random, longest + 1); left != 0; --left) {
      *row += type->is_utf8() ? OneOf<std::string>(random, {"a", "b", "c", " ", "é", "€", "😀"})
                              : std::string(1, OneOf(random, {'\0', 'a', '\x80', '\xff'}));
    }
  }
  Array array = TextArray(rows, type->id);
  if (has_offsets) array.values = array.values.Slice(type->width(), (length + 1) * type->width());
  array.length = length;
  return array;
}

void FillRuns(Random& random, Array& array, bool nullable) {
  const std::vector<Field>& fields = array.type->children;
  std::vector<int64_t> ends;
  for (uint64_t row = 0; row < array.length; ends.push_back(static_cast<int64_t>(row))) {
    row = std::min(array.length, row + 1 + Below(random, 6));
  }
  array.children = {{fields[0].type, ends.size(), {}, IntegersOf(ends, fields[0].type->width())},
                    RandomArray(random, fields[1].type, ends.size(), nullable)};
}

}  // namespace

TypePtr RandomType(Random& random, TypeChoices choices) {
  if (choices.max_depth == 0 || Below(random, 3) == 0) return RandomLeafType(random);
  --choices.max_depth;
  const auto field = [&](std::string name) {
    Field made{std::move(name), RandomType(random, choices), Below(random, 4) != 0};
    made.nullable |= PlainType(made.type)->id == kNull;
    return made;
  };
  const TypeId id = choices.plain
                        ? OneOf(random, {kList, kLargeList, kFixedSizeList, kMap, kStruct})
                        : Between(random, kList, kRunEnd);
  if (id == kStruct) {
    std::vector<Field> fields;
    for (int64_t i = Below(random, 4); i != 0; --i) fields.push_back(field(Format("f{}", i)));
    return MakeStructType(fields);
  }
  if (id == kMap) {
    const Field key{"key", MakeType(OneOf(random, {kInt32, kString})), false};
    return MakeListType(id, {"entries", MakeStructType({key, field("value")}), false});
  }
  if (id != kDictionary && id != kRunEnd) {
    const uint32_t size = id == kFixedSizeList ? Below(random, 4) : 0;
    return MakeListType(id, field("item"), size);
  }
  TypePtr values = RandomType(random, choices);
  while (values->id == kDictionary || values->id == kRunEnd) values = values->children[1].type;
  if (id == kDictionary) {
    const TypePtr& indices = MakeType(OneOf(random, {kInt32, kUInt32, kInt64, kUInt64}));
    return MakeDictionaryType(indices, values, Below(random, 2) == 0);
  }
  const Field ends{"run_ends", MakeType(OneOf(random, {kInt32, kInt64})), false};
  return MakeType({.id = id, .children = {ends, {"values", values}}});
}

Array RandomArray(Random& random, const TypePtr& type, uint64_t length, bool nullable) {
  const int64_t null_percent = nullable ? OneOf(random, {0, 0, 10, 10, 50, 100}) : 0;
  std::vector<bool> valid;
  for (uint64_t row = 0; row < length; ++row) valid.push_back(Below(random, 100) >= null_percent);
  const auto numbers_below = [&](uint64_t limit) {
    std::vector<int64_t> numbers(length);
    for (int64_t& number : numbers) number = Below(random, limit);
    return numbers;
  };

  Array array{type, length};
  const auto add_child = [&](const Field& field, uint64_t count) {
    array.children.push_back(RandomArray(random, field.type, count, field.nullable));
  };
  switch (type->shape()) {
    case Shape::kNull:
      return array;
    case Shape::kBits: {
      const std::vector<int64_t> bits = numbers_below(2);
      array.values = BitsOf({bits.begin(), bits.end()});
      break;
    }
    case Shape::kFixed:
      array.values = RandomValues(random, *type, length);
      break;
    case Shape::kText:
    case Shape::kTextView:
      array = RandomText(random, type, length);
      array.type = type;
      break;
    case Shape::kList: {
      std::vector<int64_t> offsets{Below(random, 3)};
      for (const int64_t size : numbers_below(4)) offsets.push_back(offsets.back() + size);
      array.values = IntegersOf(offsets, type->width());
      add_child(type->children[0], offsets.back() + Below(random, 3));
      break;
    }
    case Shape::kListView:
      array.values = IntegersOf(numbers_below(length + 1), type->width());
      array.data = {IntegersOf(numbers_below(4), type->width())};
      add_child(type->children[0], length + 3);
      break;
    case Shape::kFixedList:
      add_child(type->children[0], length * type->size);
      break;
    case Shape::kStruct:
      for (const Field& field : type->children) add_child(field, length);
      break;
    case Shape::kDictionary: {
      const uint64_t size = Below(random, 20) + (null_percent == 100 ? 0 : 1);
      std::vector<int64_t> indices = numbers_below(std::max<uint64_t>(size, 1));
      for (uint64_t row = 0; row < length; ++row)
        indices[row] -= valid[row] ? 0 : Below(random, 30);
      array.values = IntegersOf(indices, type->width());
      array.children = {RandomArray(random, type->children[1].type, size, nullable)};
      break;
    }
    case Shape::kRunEnd:
      FillRuns(random, array, nullable);
      return array;
  }
  return WithValidity(array, valid);
}

}  // namespace wimble
