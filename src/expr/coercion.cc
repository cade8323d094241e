#include "expr/coercion.h"

#include <cmath>

#include "expr/cast.h"
#include "expr/values/exact.h"

namespace wimble {
namespace {

using enum TypeId;

bool Holds(const Type& type, const Int256& value) {
  const auto [min, max] = LimitsOf(type);
  return min <= value && value <= max;
}

TypePtr SmallestType(const Scalar& value) {
  const Type& type = *value.type;
  if (type.id == kFloat64) {
    const double real = value.real();
    return MakeType(std::isnan(real) || static_cast<float>(real) == real ? kFloat32 : kFloat64);
  }
  if (!type.is_integer()) return value.type;
  NumberType number{type.number()->kind, 1};
  while (!Holds(*MakeNumberType(number), value.exact())) number.width *= 2;
  return MakeNumberType(number);
}

TypePtr CommonNumberType(const TypePtr& a, const TypePtr& b, Dialect dialect) {
  if (a->is_float() || b->is_float()) {
    const bool wide = a->id == kFloat64 || b->id == kFloat64 ||
                      (dialect == Dialect::kArrow && (a->is_decimal() || b->is_decimal()));
    return MakeType(wide ? kFloat64 : kFloat32);
  }
  if (a->is_integer() && b->is_integer()) {
    const NumberType x = *a->number();
    const NumberType y = *b->number();
    if (x.kind == y.kind) return x.width > y.width ? a : b;
    const auto signed_width = [](NumberType n) { return n.is_signed() ? n.width : 2 * n.width; };
    const int width = std::max(signed_width(x), signed_width(y));
    if (width <= 8 || dialect == Dialect::kArrow) {
      return MakeNumberType({NumberKind::kSigned, static_cast<uint8_t>(std::min(width, 8))});
    }
  }
  const Unit unit = FinerUnit(UnitOf(*a), UnitOf(*b));
  return DecimalType(std::max(DigitsIn(*a, unit), DigitsIn(*b, unit)), unit.scale);
}

TypePtr CommonInstantType(const TypePtr& a, const TypePtr& b) {
  if (a->id != kTimestamp && b->id != kTimestamp) return MakeType(kDate64);
  const auto unit = static_cast<TimeUnit>(FinerUnit(UnitOf(*a), UnitOf(*b)).scale / 3);
  return MakeTemporalType(kTimestamp, unit, a->zone.empty() ? b->zone : a->zone);
}

TypePtr CommonListType(const Type& a, const Type& b, Dialect dialect) {
  TypePtr element = CommonType(a.children[0].type, b.children[0].type, dialect);
  if (!element) return nullptr;
  return MakeListType(a.id == kLargeList || b.id == kLargeList ? kLargeList : kList,
                      {"item", std::move(element)});
}

bool HasDecimals(const Type& type) {
  return type.is_decimal() || (type.id == kList && HasDecimals(*type.children[0].type));
}

TypePtr WithDoubles(const Type& type) {
  if (type.is_decimal()) return MakeType(kFloat64);
  return MakeListType(kList, {"item", WithDoubles(*type.children[0].type)});
}

// Returns the first node that does not fit those before it, if any, and their type in `common`.
const Node* FindCommonType(const Nodes& nodes, Dialect dialect, TypePtr& common) {
  const auto yields = [&](const NodePtr& node) {
    return node->is_constant() && (dialect == Dialect::kArrow || node->traits.loose);
  };
  // The types of the nodes that do not yield come first, for the others to yield to.
  TypePtr firm = MakeType(kNull);
  for (const NodePtr& node : nodes) {
    if (yields(node)) continue;
    TypePtr wider = CommonType(firm, node->type, dialect);
    common = firm;
    if (!wider) return node.get();
    firm = std::move(wider);
  }
  common = firm;
  for (const NodePtr& node : nodes) {
    if (!yields(node)) continue;
    const Type& other = firm->id == kNull ? *nodes[0]->type : *firm;
    TypePtr wider = CommonType(
        common, firm->id == kNull ? node->type : OperandType(*node, other, dialect), dialect);
    if (!wider) return node.get();
    common = std::move(wider);
  }
  return nullptr;
}

}  // namespace

TypePtr OperandType(const Node& node, const Type& other, Dialect dialect) {
  if (!node.is_constant() || node.is_null() || node.type->id == other.id) return node.type;
  if (dialect == Dialect::kArrow) return SmallestType(node.constant());
  if (!node.traits.loose || !node.type->is_integer()) return node.type;
  const Int256& value = node.constant().exact();
  if (other.is_integer() && Holds(other, value)) return MakeType(other.id);
  return other.is_decimal() ? DecimalType(std::ssize(Digits(value)), 0) : node.type;
}

TypePtr CommonType(const TypePtr& a, const TypePtr& b, Dialect dialect) {
  if (b->id == kNull || SameType(*a, *b)) return a;
  if (a->id == kNull) return b;
  if (FamilyOf(*a) != FamilyOf(*b)) return nullptr;
  switch (FamilyOf(*a)) {
    case Family::kNumber:
      return CommonNumberType(a, b, dialect);
    case Family::kInstant:
      return CommonInstantType(a, b);
    case Family::kTime:
    case Family::kDuration:
      return a->unit > b->unit ? a : b;
    case Family::kString:
      return a->id > b->id ? a : b;
    case Family::kBinary:
      return MakeType(std::max({a->id, b->id, kBinary}));
    case Family::kList:
      return CommonListType(*a, *b, dialect);
    default:
      return nullptr;
  }
}

bool TryUnify(Nodes& nodes, Dialect dialect, Memory& memory) {
  TypePtr common;
  if (FindCommonType(nodes, dialect, common) != nullptr) return false;
  const CastMode mode = dialect == Dialect::kSql ? CastMode::kSql : CastMode::kArrowSafe;
  for (NodePtr& node : nodes) node = Cast(std::move(node), common, mode, memory);
  return true;
}

void Unify(Nodes& nodes, std::string_view what, Dialect dialect, Memory& memory) {
  if (TryUnify(nodes, dialect, memory)) return;
  TypePtr common;
  const Node* misfit = FindCommonType(nodes, dialect, common);
  throw InvalidArgumentError("{} cannot mix {} with {} ({})", what, ToString(*common),
                             ToString(*misfit), ToString(*misfit->type));
}

bool IsLoose(const Nodes& nodes) {
  const auto any = [&](const auto& holds) {
    return std::any_of(nodes.begin(), nodes.end(), holds);
  };
  if (any([](const NodePtr& n) { return HasDecimals(*n->type) && !n->traits.loose; })) return false;
  return any([](const NodePtr& n) { return HasDecimals(*n->type); }) ||
         !any([](const NodePtr& n) { return !n->traits.loose; });
}

void AlignZones(NodePtr& a, NodePtr& b, Dialect dialect, Memory& memory) {
  if (a->type->zone.empty() == b->type->zone.empty()) return;
  NodePtr& naive = a->type->zone.empty() ? a : b;
  const std::string& zone = (a->type->zone.empty() ? b : a)->type->zone;
  // To pyarrow, a date begins at midnight in UTC.
  if (zone == "UTC" || (dialect == Dialect::kArrow && naive->type->id != kTimestamp)) return;
  const auto unit = static_cast<TimeUnit>(UnitOf(*naive->type).scale / 3);
  naive = Cast(naive, MakeTemporalType(kTimestamp, unit, zone), CastMode::kSql, memory);
}

NodePtr Settle(NodePtr node, Memory& memory) {
  if (!node->traits.loose || !HasDecimals(*node->type)) return node;
  return Cast(node, WithDoubles(*node->type), CastMode::kSql, memory);
}

NodePtr AsCondition(NodePtr node, std::string_view what) {
  if (node->type->id == kNull) return Constant({MakeType(kBool)});
  if (node->type->id == kBool) return node;
  throw InvalidArgumentError("{} needs a bool, but {} is of type {}", what, ToString(*node),
                             ToString(*node->type));
}

}  // namespace wimble
