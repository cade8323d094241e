#include "array/arrow_format.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/error.h"

namespace wimble {
namespace {

using enum TypeId;

struct Spelling {
  TypeId id;
  std::string_view format;
};

// The types whose formats have no parameters.
// clang-format off
constexpr Spelling kSpellings[] = {
    {kNull, "n"}, {kBool, "b"},
    {kInt8, "c"}, {kInt16, "s"}, {kInt32, "i"}, {kInt64, "l"},
    {kUInt8, "C"}, {kUInt16, "S"}, {kUInt32, "I"}, {kUInt64, "L"},
    {kFloat16, "e"}, {kFloat32, "f"}, {kFloat64, "g"},
    {kDate32, "tdD"}, {kDate64, "tdm"},
    {kMonthInterval, "tiM"}, {kDayTimeInterval, "tiD"}, {kMonthDayNanoInterval, "tin"},
    {kString, "u"}, {kLargeString, "U"}, {kStringView, "vu"},
    {kBinary, "z"}, {kLargeBinary, "Z"}, {kBinaryView, "vz"},
    {kList, "+l"}, {kLargeList, "+L"}, {kListView, "+vl"}, {kLargeListView, "+vL"},
    {kMap, "+m"}, {kStruct, "+s"}, {kRunEnd, "+r"},
};
// clang-format on

constexpr std::string_view kUnitLetters = "smun";  // In the order of TimeUnit.

struct DecimalKind {
  TypeId id;
  int32_t bits;
  int32_t max_precision;
};
constexpr std::array<DecimalKind, 4> kDecimalKinds{
    {{kDecimal32, 32, 9}, {kDecimal64, 64, 18}, {kDecimal128, 128, 38}, {kDecimal256, 256, 76}}};

// The integers of a list such as "15,2", or none if it is malformed.
std::vector<int32_t> ParseIntegers(std::string_view text) {
  std::vector<int32_t> integers;
  const char* const end = text.data() + text.size();
  for (const char* at = text.data();;) {
    const auto [stop, failure] = std::from_chars(at, end, integers.emplace_back());
    if (failure != std::errc()) return {};
    if (stop == end) return integers;
    if (*stop != ',') return {};
    at = stop + 1;
  }
}

std::optional<Type> ParseDecimal(std::string_view parameters) {
  const std::vector<int32_t> numbers = ParseIntegers(parameters);
  if (numbers.size() != 2 && numbers.size() != 3) return std::nullopt;
  const int32_t bits = numbers.size() == 3 ? numbers[2] : 128;
  for (const DecimalKind& kind : kDecimalKinds) {
    if (kind.bits == bits && numbers[0] >= 1 && numbers[0] <= kind.max_precision) {
      return Type{.id = kind.id, .precision = numbers[0], .scale = numbers[1]};
    }
  }
  return std::nullopt;
}

std::optional<Type> ParseFixedSize(TypeId id, std::string_view parameters) {
  const std::vector<int32_t> numbers = ParseIntegers(parameters);
  if (numbers.size() != 1 || numbers[0] < 0) return std::nullopt;
  return Type{.id = id, .size = static_cast<uint32_t>(numbers[0])};
}

std::optional<Type> ParseTemporal(std::string_view format) {
  if (format.size() < 3 || kUnitLetters.find(format[2]) == std::string_view::npos) {
    return std::nullopt;
  }
  const auto unit = static_cast<TimeUnit>(kUnitLetters.find(format[2]));
  const std::string_view rest = format.substr(3);
  if (format[1] == 's' && rest.starts_with(':')) {
    return Type{.id = kTimestamp, .unit = unit, .zone = std::string(rest.substr(1))};
  }
  if (!rest.empty()) return std::nullopt;
  if (format[1] == 'D') return Type{.id = kDuration, .unit = unit};
  if (format[1] != 't') return std::nullopt;
  return Type{.id = unit <= TimeUnit::kMilli ? kTime32 : kTime64, .unit = unit};
}

std::optional<Type> ParseParameters(std::string_view format) {
  if (format.starts_with("d:")) return ParseDecimal(format.substr(2));
  if (format.starts_with("w:")) return ParseFixedSize(kFixedSizeBinary, format.substr(2));
  if (format.starts_with("+w:")) return ParseFixedSize(kFixedSizeList, format.substr(3));
  if (format.starts_with('t')) return ParseTemporal(format);
  return std::nullopt;
}

bool HasSoundChildren(const Type& type) {
  const std::vector<Field>& children = type.children;
  switch (type.id) {
    case kStruct:
      return true;
    case kMap:
      return children.size() == 1 && children[0].type->id == kStruct &&
             children[0].type->children.size() == 2;
    case kRunEnd:
      return children.size() == 2 && children[0].type->id >= kInt16 &&
             children[0].type->id <= kInt64;
    default:
      return children.size() == (type.id >= kList ? 1 : 0);
  }
}

// A format may come from a damaged file, and a message must be text.
std::string Printable(std::string_view format) {
  std::string text(format.substr(0, 40));
  std::replace_if(text.begin(), text.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  return text;
}

}  // namespace

std::string ArrowFormat(const Type& type) {
  for (const auto& [id, format] : kSpellings) {
    if (id == type.id) return std::string(format);
  }
  const char unit = kUnitLetters[static_cast<size_t>(type.unit)];
  switch (type.id) {
    case kDictionary:
      return ArrowFormat(*type.children[0].type);
    case kFixedSizeBinary:
      return Format("w:{}", type.size);
    case kFixedSizeList:
      return Format("+w:{}", type.size);
    case kTime32:
    case kTime64:
      return {'t', 't', unit};
    case kDuration:
      return {'t', 'D', unit};
    case kTimestamp:
      return std::string{'t', 's', unit, ':'} + type.zone;
    case kDecimal128:
      return Format("d:{},{}", type.precision, type.scale);
    default:
      return Format("d:{},{},{}", type.precision, type.scale, 8 * type.width());
  }
}

TypePtr ParseArrowFormat(std::string_view format, std::vector<Field> children, bool sorted) {
  if (format.starts_with("+u")) throw UnsupportedError("union types are not supported");
  const Spelling* spelling = std::find_if(std::begin(kSpellings), std::end(kSpellings),
                                          [&](const Spelling& s) { return s.format == format; });
  const bool is_bare = spelling != std::end(kSpellings);
  if (is_bare && spelling->id < kList && children.empty()) return MakeType(spelling->id);

  std::optional<Type> type = is_bare ? Type{.id = spelling->id} : ParseParameters(format);
  if (!type) throw InvalidArgumentError("'{}' is not a valid Arrow format", Printable(format));
  type->ordered = sorted && type->id == kMap;
  type->children = std::move(children);
  if (!HasSoundChildren(*type)) {
    throw InvalidArgumentError("the Arrow format '{}' has the wrong children", Printable(format));
  }
  return MakeType(*std::move(type));
}

Type CheckedDictionaryType(Field indices, Field values, bool ordered) {
  if (!indices.type->is_integer()) {
    throw InvalidArgumentError("a dictionary's indices must be integers");
  }
  return {
      .id = kDictionary, .ordered = ordered, .children = {std::move(indices), std::move(values)}};
}

TypePtr MakeDictionaryType(TypePtr indices, TypePtr values, bool ordered) {
  return MakeType(CheckedDictionaryType({"indices", std::move(indices)},
                                        {"values", std::move(values)}, ordered));
}

}  // namespace wimble
