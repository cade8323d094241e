#include "lance/logical_type.h"

#include <algorithm>
#include <array>

#include "array/arrow_format.h"
#include "base/error.h"

namespace wimble::lance {
namespace {

struct Spelling {
  std::string_view name;
  std::string_view arrow_format;
};

// The names without parameters. Where several stand for one format, the first is written.
// clang-format off
constexpr Spelling kSpellings[] = {
    {"null", "n"}, {"bool", "b"},
    {"int8", "c"}, {"int16", "s"}, {"int32", "i"}, {"int64", "l"},
    {"uint8", "C"}, {"uint16", "S"}, {"uint32", "I"}, {"uint64", "L"},
    {"halffloat", "e"}, {"float", "f"}, {"double", "g"},
    {"date32:day", "tdD"}, {"date64:ms", "tdm"},
    {"time32:s", "tts"}, {"time32:ms", "ttm"}, {"time64:us", "ttu"}, {"time64:ns", "ttn"},
    {"duration:s", "tDs"}, {"duration:ms", "tDm"}, {"duration:us", "tDu"}, {"duration:ns", "tDn"},
    {"string", "u"}, {"large_string", "U"}, {"binary", "z"}, {"large_binary", "Z"},
    {"json", "Z"}, {"blob", "Z"}, {"string", "vu"}, {"binary", "vz"},
    {"list", "+l"}, {"list.struct", "+l"}, {"large_list", "+L"}, {"large_list.struct", "+L"},
    {"map", "+m"}, {"struct", "+s"},
};
// clang-format on

constexpr std::array<std::string_view, 4> kUnits{"s", "ms", "us", "ns"};
constexpr std::string_view kBFloat16 = "lance.bfloat16";

std::string_view CutFirst(std::string_view& text) {
  const std::string_view first = text.substr(0, text.find(':'));
  text.remove_prefix(std::min(text.size(), first.size() + 1));
  return first;
}

std::string_view CutLast(std::string_view& text) {
  const std::string_view last = text.substr(text.rfind(':') + 1);
  text.remove_suffix(std::min(text.size(), last.size() + 1));
  return last;
}

TypePtr Parse(std::string_view name, std::vector<Field> children, size_t depth);

Field ParseItem(std::string_view name, size_t depth) {
  if (name != kBFloat16) return {"item", Parse(name, {}, depth + 1)};
  return {"item",
          MakeType({.id = TypeId::kFixedSizeBinary, .size = 2}),
          true,
          {{"ARROW:extension:name", std::string(kBFloat16)}, {"ARROW:extension:metadata", ""}}};
}

TypePtr Parse(std::string_view name, std::vector<Field> children, size_t depth) {
  CheckTypeDepth(depth);
  const auto as = [&](std::string_view format) {
    return ParseArrowFormat(format, std::move(children), false);
  };
  for (const Spelling& spelling : kSpellings) {
    if (spelling.name == name) return as(spelling.arrow_format);
  }
  std::string_view rest = name;
  const std::string_view kind = CutFirst(rest);
  if (kind == "fixed_size_binary") return as(Format("w:{}", rest));
  if (kind == "decimal") {
    const std::string_view bits = CutFirst(rest);
    const std::string_view precision = CutFirst(rest);
    return as(Format("d:{},{},{}", precision, rest, bits));
  }
  if (kind == "timestamp") {
    const std::string_view unit = CutFirst(rest);
    return as(Format("ts{}:{}", unit.substr(0, 1), rest == "-" ? "" : rest));
  }
  if (kind == "fixed_size_list") {
    const std::string_view size = CutLast(rest);
    if (children.empty()) children.push_back(ParseItem(rest, depth));
    return as(Format("+w:{}", size));
  }
  if (kind == "dict" && children.empty()) {
    CutLast(rest);  // Always "false".
    TypePtr indices = Parse(CutLast(rest), {}, depth + 1);
    if (rest != "struct" && !rest.starts_with("list") && !rest.starts_with("large_list")) {
      return MakeDictionaryType(std::move(indices), Parse(rest, {}, depth + 1));
    }
  }
  throw UnsupportedError("the type '{}' is not supported", name);
}

}  // namespace

std::string LogicalType(const Field& field) {
  const Type& type = *field.type;
  switch (type.id) {
    case TypeId::kFixedSizeBinary:
      return Format("fixed_size_binary:{}", type.size);
    case TypeId::kDecimal128:
    case TypeId::kDecimal256:
      return Format("decimal:{}:{}:{}", 8 * type.width(), type.precision, type.scale);
    case TypeId::kTimestamp:
      return Format("timestamp:{}:{}", kUnits[static_cast<size_t>(type.unit)],
                    type.zone.empty() ? "-" : type.zone);
    case TypeId::kFixedSizeList: {
      const Field& item = type.children[0];
      return Format("fixed_size_list:{}:{}",
                    item.extension() == kBFloat16 ? kBFloat16 : LogicalType(item), type.size);
    }
    case TypeId::kDictionary:
      return Format("dict:{}:{}:false", LogicalType(type.children[1]),
                    LogicalType(type.children[0]));
    default:
      break;
  }
  if (type.id == TypeId::kLargeBinary && field.extension() == "lance.json") return "json";
  const std::string format = ArrowFormat(type);
  for (const Spelling& spelling : kSpellings) {
    if (spelling.arrow_format != format) continue;
    const bool of_structs = (type.id == TypeId::kList || type.id == TypeId::kLargeList) &&
                            type.children[0].type->id == TypeId::kStruct;
    return Format("{}{}", spelling.name, of_structs ? ".struct" : "");
  }
  throw UnsupportedError("Lance has no type for {}", ToString(type));
}

bool HasChildFields(const Type& type) {
  if (type.id == TypeId::kFixedSizeList) return type.children[0].type->id == TypeId::kStruct;
  return type.shape() == Shape::kList || type.shape() == Shape::kStruct;
}

TypePtr ParseLogicalType(std::string_view name, std::vector<Field> children) {
  try {
    return Parse(name, std::move(children), 0);
  } catch (const InvalidArgumentError&) {
    throw CorruptError("the type '{}' is malformed, or has the wrong children", name);
  }
}

}  // namespace wimble::lance
