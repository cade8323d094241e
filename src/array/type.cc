#include "array/type.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/format.h"

namespace wimble {
namespace {

struct Traits {
  std::string_view name;
  Shape shape;
  uint8_t width;
  std::optional<NumberKind> number;
};

using enum NumberKind;

// In the order of TypeId.
constexpr std::array<Traits, static_cast<size_t>(TypeId::kRunEnd) + 1> kTraits{{
    {"null", Shape::kNull, 0},
    {"bool", Shape::kBits, 0},
    {"int8", Shape::kFixed, 1, kSigned},
    {"int16", Shape::kFixed, 2, kSigned},
    {"int32", Shape::kFixed, 4, kSigned},
    {"int64", Shape::kFixed, 8, kSigned},
    {"uint8", Shape::kFixed, 1, kUnsigned},
    {"uint16", Shape::kFixed, 2, kUnsigned},
    {"uint32", Shape::kFixed, 4, kUnsigned},
    {"uint64", Shape::kFixed, 8, kUnsigned},
    {"halffloat", Shape::kFixed, 2, kFloat},
    {"float", Shape::kFixed, 4, kFloat},
    {"double", Shape::kFixed, 8, kFloat},
    {"decimal32", Shape::kFixed, 4, kSigned},
    {"decimal64", Shape::kFixed, 8, kSigned},
    {"decimal128", Shape::kFixed, 16, kSigned},
    {"decimal256", Shape::kFixed, 32, kSigned},
    {"date32[day]", Shape::kFixed, 4, kSigned},
    {"date64[ms]", Shape::kFixed, 8, kSigned},
    {"time32", Shape::kFixed, 4, kSigned},
    {"time64", Shape::kFixed, 8, kSigned},
    {"timestamp", Shape::kFixed, 8, kSigned},
    {"duration", Shape::kFixed, 8, kSigned},
    {"month_interval", Shape::kFixed, 4, kSigned},
    {"day_time_interval", Shape::kFixed, 8},
    {"month_day_nano_interval", Shape::kFixed, 16},
    {"fixed_size_binary", Shape::kFixed, 0},
    {"string", Shape::kText, 4},
    {"large_string", Shape::kText, 8},
    {"string_view", Shape::kTextView, 16},
    {"binary", Shape::kText, 4},
    {"large_binary", Shape::kText, 8},
    {"binary_view", Shape::kTextView, 16},
    {"list", Shape::kList, 4},
    {"large_list", Shape::kList, 8},
    {"list_view", Shape::kListView, 4},
    {"large_list_view", Shape::kListView, 8},
    {"fixed_size_list", Shape::kFixedList, 0},
    {"map", Shape::kList, 4},
    {"struct", Shape::kStruct, 0},
    {"dictionary", Shape::kDictionary, 0},
    {"run_end_encoded", Shape::kRunEnd, 0},
}};

const Traits& TraitsOf(TypeId id) { return kTraits[static_cast<size_t>(id)]; }

std::string ChildrenToString(const Type& type) {
  std::string text;
  for (const Field& child : type.children) {
    text += Format("{}{}: {}{}", text.empty() ? "" : ", ", child.name, ToString(*child.type),
                   child.nullable ? "" : " not null");
  }
  return text;
}

}  // namespace

int64_t TicksPerSecond(TimeUnit unit) {
  constexpr std::array<int64_t, 4> kTicks{1, 1'000, 1'000'000, 1'000'000'000};
  return kTicks[static_cast<size_t>(unit)];
}

std::string_view Field::extension() const {
  for (const auto& [key, value] : metadata) {
    if (key == "ARROW:extension:name") return value;
  }
  return {};
}

Shape Type::shape() const { return TraitsOf(id).shape; }

size_t Type::width() const {
  if (id == TypeId::kFixedSizeBinary) return size;
  if (id == TypeId::kDictionary) return children[0].type->width();
  return TraitsOf(id).width;
}

std::optional<NumberType> Type::number() const {
  const Traits& traits = TraitsOf(id);
  if (!traits.number) return std::nullopt;
  return NumberType{*traits.number, traits.width};
}

std::optional<size_t> Type::FindChild(std::string_view name) const {
  for (size_t i = 0; i < children.size(); ++i) {
    if (children[i].name == name) return i;
  }
  return std::nullopt;
}

void CheckTypeDepth(size_t depth) {
  if (depth > kMaxTypeDepth) throw LimitError("a type nests over {} levels deep", kMaxTypeDepth);
}

const TypePtr& MakeType(TypeId id) {
  // Never destroyed, and not counted: threads copy these pointers without contending.
  static const auto* const types = [] {
    auto* made = new std::array<TypePtr, kTraits.size()>;
    for (size_t i = 0; i < made->size(); ++i) {
      (*made)[i] = TypePtr(TypePtr(), new Type{.id = static_cast<TypeId>(i)});
    }
    return made;
  }();
  return (*types)[static_cast<size_t>(id)];
}

TypePtr MakeType(Type type) { return std::make_shared<const Type>(std::move(type)); }

const TypePtr& MakeNumberType(NumberType number) {
  const int step = std::countr_zero(number.width);
  const auto after = [&](TypeId first, int steps) -> const TypePtr& {
    return MakeType(static_cast<TypeId>(static_cast<int>(first) + steps));
  };
  if (number.kind == kFloat) return after(TypeId::kFloat16, step - 1);
  return after(number.is_signed() ? TypeId::kInt8 : TypeId::kUInt8, step);
}

TypePtr MakeDecimalType(TypeId id, int32_t precision, int32_t scale) {
  return MakeType({.id = id, .precision = precision, .scale = scale});
}

TypePtr MakeTemporalType(TypeId id, TimeUnit unit, std::string zone) {
  return MakeType({.id = id, .unit = unit, .zone = std::move(zone)});
}

TypePtr MakeListType(TypeId id, Field element, uint32_t size) {
  return MakeType({.id = id, .size = size, .children = {std::move(element)}});
}

TypePtr MakeStructType(std::vector<Field> fields) {
  return MakeType({.id = TypeId::kStruct, .children = std::move(fields)});
}

Schema MakeSchema(std::vector<Field> columns, Metadata metadata) {
  return {"", MakeStructType(std::move(columns)), false, std::move(metadata)};
}

TypePtr PlainType(const TypePtr& type) {
  if (type->id == TypeId::kDictionary || type->id == TypeId::kRunEnd) {
    return PlainType(type->children[1].type);
  }
  std::optional<Type> changed;
  const auto change = [&]() -> Type& { return changed ? *changed : changed.emplace(*type); };
  if (type->id == TypeId::kListView) change().id = TypeId::kList;
  if (type->id == TypeId::kLargeListView) change().id = TypeId::kLargeList;
  for (size_t i = 0; i < type->children.size(); ++i) {
    TypePtr plain = PlainType(type->children[i].type);
    if (plain != type->children[i].type) change().children[i].type = std::move(plain);
  }
  return changed ? MakeType(*std::move(changed)) : type;
}

bool SameType(const Type& a, const Type& b) {
  if (&a == &b) return true;
  return a.id == b.id && a.unit == b.unit && a.zone == b.zone && a.precision == b.precision &&
         a.scale == b.scale && a.size == b.size && a.ordered == b.ordered &&
         std::equal(a.children.begin(), a.children.end(), b.children.begin(), b.children.end(),
                    [](const Field& x, const Field& y) {
                      return x.name == y.name && x.nullable == y.nullable &&
                             SameType(*x.type, *y.type);
                    });
}

std::string ToString(const Type& type) {
  constexpr std::array<std::string_view, 4> kUnits{"s", "ms", "us", "ns"};
  const std::string_view name = TraitsOf(type.id).name;
  if (type.is_decimal()) return Format("{}({}, {})", name, type.precision, type.scale);
  if (type.id >= TypeId::kTime32 && type.id <= TypeId::kDuration) {
    return Format("{}[{}{}{}]", name, kUnits[static_cast<size_t>(type.unit)],
                  type.zone.empty() ? "" : ", tz=", type.zone);
  }
  switch (type.id) {
    case TypeId::kFixedSizeBinary:
      return Format("{}[{}]", name, type.size);
    case TypeId::kFixedSizeList:
      return Format("{}<{}>[{}]", name, ChildrenToString(type), type.size);
    case TypeId::kDictionary:
      return Format("{}<values={}, indices={}, ordered={:d}>", name,
                    ToString(*type.children[1].type), ToString(*type.children[0].type),
                    type.ordered);
    default:
      return type.id < TypeId::kList ? std::string(name)
                                     : Format("{}<{}>", name, ChildrenToString(type));
  }
}

}  // namespace wimble
