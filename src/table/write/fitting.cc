#include "table/write/fitting.h"

#include <algorithm>

#include "array/builder.h"
#include "array/convert.h"
#include "array/converter.h"
#include "codecs/jsonb.h"
#include "expr/cast.h"
#include "expr/evaluator.h"
#include "expr/values/vectors.h"
#include "table/blob/blob_fields.h"

namespace wimble::table {
namespace {

using enum TypeId;

[[noreturn]] void ThrowMisfit(const Type& from, const Type& to, Leeway leeway) {
  if (leeway == Leeway::kLossless) {
    throw InvalidArgumentError("the table has {}, but the data has {}", ToString(to),
                               ToString(from));
  }
  throw InvalidArgumentError("cannot cast {} to {}", ToString(from), ToString(to));
}

Array Plain(const Array& values, Memory& memory) {
  return Convert(values, PlainType(values.type), memory);
}

bool IsWider(const Type& from, const Type& to) {
  if (to.is_float()) {
    return from.is_float() ? from.width() <= to.width()
                           : from.is_integer() && from.width() < to.width();
  }
  if (FamilyOf(from) != FamilyOf(to) || from.is_float() || !IsExact(from)) return false;
  const Unit unit = UnitOf(to);
  if (FinerUnit(UnitOf(from), unit) != unit) return false;
  if (to.is_decimal()) return DigitsIn(from, unit) <= to.precision;
  if (to.is_integer()) {
    return from.is_integer() && from.number()->min() >= to.number()->min() &&
           from.number()->max() <= to.number()->max();
  }
  // A time that is too distant for the finer unit is refused when it is met.
  return (from.id == kTimestamp) == (to.id == kTimestamp) && from.zone == to.zone;
}

bool IsAlike(const Type& from, const Type& to) {
  if (FamilyOf(from) != FamilyOf(to)) return false;
  return from.is_integer() == to.is_integer() && from.is_float() == to.is_float();
}

Fitting PlanScalars(const TypePtr& from, const TypePtr& to, Leeway leeway) {
  // Convert would also take a date for the integer that stores it.
  if (FamilyOf(*from) == FamilyOf(*to) && CanConvert(*from, *to)) return {};
  const bool allowed = leeway == Leeway::kLossless ? IsWider(*from, *to)
                       : leeway == Leeway::kAlike  ? IsAlike(*from, *to)
                                                   : true;
  if (!allowed || !from->children.empty() || !to->children.empty()) ThrowMisfit(*from, *to, leeway);
  const CastMode mode = leeway == Leeway::kAsSqlCast ? CastMode::kSql : CastMode::kArrowSafe;
  return [from, to, mode](const Array& values, const Bitmap& shown) {
    const NodePtr operand = Local(from, "a value");
    Evaluator evaluator(shown.memory());
    evaluator.Set(*operand, Plain(values, shown.memory()));
    return evaluator.Run(*Cast(operand, to, mode, shown.memory()), shown);
  };
}

Fitting PlanJson(const Field& from, Leeway leeway) {
  const TypePtr type = PlainType(from.type);
  if (from.extension() == "lance.json") return {};
  if (!type->is_utf8()) {
    throw InvalidArgumentError("the table has JSON, but the {} has {}",
                               leeway == Leeway::kLossless ? "data" : "value", ToString(*type));
  }
  return [](const Array& values, const Bitmap& shown) {
    return TextToJsonb(Plain(values, shown.memory()), shown, shown.memory());
  };
}

Fitting PlanBinariesAsBlobs() {
  return [](const Array& values, const Bitmap& shown) {
    Memory& memory = shown.memory();
    Array blobs = MakeNulls(BlobValueType(), values.length, memory);
    for (size_t i = 1; i < blobs.children.size(); ++i) {
      blobs.children[i] = MakeNulls(blobs.children[i].type, values.length, memory);
    }
    blobs.children[0] = Convert(values, blobs.children[0].type, memory);
    blobs.validity = blobs.children[0].validity;
    return blobs;
  };
}

Fitting PlanChild(const Field& from, const Field& to, Leeway leeway) {
  return WithErrorContext([&] { return Format("field '{}'", to.name); },
                          [&] { return PlanFitting(from, to, leeway); });
}

Fitting PlanNulls(const Field& to) {
  const TypePtr type = to.extension() == kBlobExtension ? BlobValueType() : PlainType(to.type);
  return [type](const Array& values, const Bitmap& shown) {
    return MakeNulls(type, values.length, shown.memory());
  };
}

// The parent with other children, which `like` names.
Array WithChildren(Array parent, std::vector<Array> children, std::vector<Field> like) {
  for (size_t i = 0; i < like.size(); ++i) like[i].type = children[i].type;
  Type type = *parent.type;
  type.children = std::move(like);
  parent.type = MakeType(std::move(type));
  parent.children = std::move(children);
  return parent;
}

Fitting PlanStruct(const Type& from, const TypePtr& to, Leeway leeway, bool by_position) {
  struct Step {
    std::optional<size_t> source;
    Fitting fitting;
  };
  for (size_t i = 0; i < from.children.size() && !by_position; ++i) {
    const std::string& name = from.children[i].name;
    if (from.FindChild(name) != i) throw InvalidArgumentError("two fields are named '{}'", name);
    if (!to->FindChild(name)) throw InvalidArgumentError("the table has no field '{}'", name);
  }
  std::vector<Step> steps;
  bool same = true;
  for (const Field& field : to->children) {
    const std::optional<size_t> source = by_position ? steps.size() : from.FindChild(field.name);
    if (!source && !field.nullable) {
      throw InvalidArgumentError("the field '{}' is missing, and is not nullable", field.name);
    }
    steps.push_back(
        {source, source ? PlanChild(from.children[*source], field, leeway) : PlanNulls(field)});
    same &= source == steps.size() - 1 && !steps.back().fitting;
  }
  if (same) return {};
  return [to, steps = std::move(steps)](const Array& values, const Bitmap& shown) {
    const Array parent = Plain(values, shown.memory());
    const Bitmap inner = ShownChildren(parent, shown);
    std::vector<Array> children;
    for (const auto& [source, fitting] : steps) {
      const Array& child = source ? parent.children[*source] : parent;
      children.push_back(fitting ? fitting(child, inner) : child);
    }
    return WithChildren(parent, std::move(children), to->children);
  };
}

Fitting PlanList(const Type& from, const Type& to, Leeway leeway) {
  if (from.id == to.id && from.size != to.size) ThrowMisfit(from, to, leeway);
  const Field& item = from.children[0];
  const Field& wanted = to.children[0];
  // The names of a map's key and value mean nothing.
  const bool are_pairs = (from.id == kMap || to.id == kMap) && item.type->id == kStruct &&
                         wanted.type->id == kStruct &&
                         item.type->children.size() == wanted.type->children.size();
  if (are_pairs && from.id != kMap &&
      item.type->children[0].name != wanted.type->children[0].name) {
    ThrowMisfit(from, to, leeway);
  }
  Fitting items = are_pairs ? PlanStruct(*item.type, wanted.type, leeway, true)
                            : PlanChild(item, wanted, leeway);
  if (!items) return {};
  return [items = std::move(items), wanted](const Array& values, const Bitmap& shown) {
    Array lists = Plain(values, shown.memory());
    // A slice has all the elements of the whole.
    if (lists.type->shape() == Shape::kList &&
        lists.OffsetAt(lists.length) - lists.OffsetAt(0) != lists.children[0].length) {
      lists = Select(lists, RowRange{0, lists.length}, shown.memory());
    }
    Array elements = items(lists.children[0], ShownChildren(lists, shown));
    return WithChildren(std::move(lists), {std::move(elements)}, {wanted});
  };
}

}  // namespace

Fitting PlanFitting(const Field& from, const Field& to, Leeway leeway) {
  const TypePtr source = PlainType(from.type);
  const TypePtr target = PlainType(to.type);
  if (source->id == kNull) return target->id == kNull ? Fitting() : PlanNulls(to);
  if (IsDescriptorType(*source) && SchemaField{.arrow = to}.is_blob()) {
    if (leeway == Leeway::kAlike) return {};
    throw InvalidArgumentError(
        "it holds descriptors, not blobs; scan with blob_handling='all_binary' to copy them");
  }
  const std::string_view extension = to.extension();
  if (extension == "lance.json") return PlanJson(from, leeway);
  if (extension == kBlobExtension) {
    if (FamilyOf(*source) == Family::kBinary) return PlanBinariesAsBlobs();
    if (source->id == kStruct) return PlanStruct(*source, BlobValueType(), leeway, false);
  }
  if (!extension.empty() && !from.extension().empty() && extension != from.extension()) {
    throw InvalidArgumentError("the table has {}, but the data has {}", extension,
                               from.extension());
  }
  const auto is_list = [](const Type& type) { return type.id >= kList && type.id <= kMap; };
  if (source->id == kStruct && target->id == kStruct) {
    return PlanStruct(*source, target, leeway, false);
  }
  if (is_list(*source) && is_list(*target)) return PlanList(*source, *target, leeway);
  return PlanScalars(source, target, leeway);
}

Array Fit(const Fitting& fitting, const Array& values, Memory& memory) {
  return fitting ? fitting(values, Bitmap(memory, values.length, true)) : values;
}

Bitmap ShownChildren(const Array& parent, const Bitmap& shown) {
  Bitmap live = ValidRows(parent, shown.memory());
  live.And(shown);
  if (parent.type->id == kStruct) return live;
  Bitmap elements(shown.memory(), parent.children[0].length, false);
  live.ForEach(true, [&](uint64_t row) {
    const RowRange range = ElementsOf(parent, row);
    elements.Fill(range.begin, range.end, true);
  });
  return elements;
}

}  // namespace wimble::table
