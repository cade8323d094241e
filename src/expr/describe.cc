// Nodes and predicates as text, for plans and messages.

#include <cmath>

#include "expr/node.h"
#include "expr/value_sets.h"
#include "expr/values/exact.h"
#include "expr/values/unicode.h"

namespace wimble {
namespace {

constexpr size_t kMaxCharacters = 240;

class PredicateText {
 public:
  PredicateText(const TypePtr& type, std::string_view operand) : type_(type), operand_(operand) {}

  std::string operator()(const NoValue& /*test*/) const { return "false"; }

  std::string operator()(const IntegerRange& range) const {
    const auto [min, max] = LimitsOf(*type_);
    return Range(Int256(range.min), Int256(range.max), range.min <= min, range.max >= max);
  }
  std::string operator()(const FloatRange& range) const {
    std::string text = Range(range.min, range.max, range.min == -INFINITY, range.max == INFINITY);
    if (!range.nan) return text;
    return range.min > range.max ? Format("isnan({})", operand_) : text + " or NaN";
  }
  std::string operator()(const BytesRange& range) const {
    const auto bound = [&](const std::string& bytes, std::string_view at, std::string_view after) {
      if (!bytes.ends_with('\0')) return Compared(at, bytes);
      return Compared(after, bytes.substr(0, bytes.size() - 1));
    };
    std::string from = bound(range.min, ">=", ">");
    if (!range.end) return from;
    return (range.min.empty() ? "" : from + " AND ") + bound(*range.end, "<", "<=");
  }

  std::string operator()(const IntegerSet& set) const { return Set(set.values); }
  std::string operator()(const BytesSet& set) const { return Set(set.values); }
  std::string operator()(const Prefix& test) const { return Applied("starts_with", test.bytes); }
  std::string operator()(const Contains& test) const { return Applied("contains", test.bytes); }

  std::string operator()(const Opaque& test) const {
    if (const auto* set = test.passes.target<WideSet>()) return Set(set->values);
    if (const auto* set = test.passes.target<FloatSet>()) return Set(set->values);
    if (const auto* range = test.passes.target<WideRange>()) {
      const auto [min, max] = LimitsOf(*type_);
      return Range(range->min, range->max, range->min <= min, range->max >= max);
    }
    return Format("test({})", operand_);
  }

 private:
  using Value = decltype(Scalar::value);

  std::string Literal(Value value) const {
    const bool real = std::holds_alternative<double>(value);
    return ToString(Scalar{real ? MakeType(TypeId::kFloat64) : type_, std::move(value)});
  }
  std::string Compared(std::string_view op, Value value) const {
    return Format("{} {} {}", operand_, op, Literal(std::move(value)));
  }
  std::string Applied(std::string_view function, const std::string& bytes) const {
    return Format("{}({}, {})", function, operand_, Literal(bytes));
  }

  template <class T>
  std::string Range(T min, T max, bool open_below, bool open_above) const {
    if (min > max) return "false";
    if (min == max) return Compared("=", min);
    if (open_below) return Compared("<=", max);
    if (open_above) return Compared(">=", min);
    return Format("{} AND {}", Compared("BETWEEN", min), Literal(max));
  }

  template <class T>
  std::string Set(const std::vector<T>& values) const {
    constexpr size_t kMaxShown = 8;
    const auto at = [&](size_t i) {
      return std::conditional_t<std::is_same_v<T, Int128>, Int256, T>(values[i]);
    };
    if (values.size() == 1) return Compared("=", at(0));
    std::string text;
    for (size_t i = 0; i < std::min(values.size(), kMaxShown); ++i) {
      text += (i == 0 ? "" : ", ") + Literal(at(i));
    }
    if (values.size() > kMaxShown) text += Format(" and {} more", values.size() - kMaxShown);
    return Format("{} IN ({})", operand_, text);
  }

  const TypePtr& type_;
  std::string_view operand_;
};

// Functions are named in lower case, and operators in capitals or symbols.
bool IsFunction(const Node& node) {
  return !node.name.empty() && node.name[0] >= 'a' && node.name[0] <= 'z';
}

void Write(const Node& node, bool enclose, std::string& out);

void WriteJoined(const Node& node, std::string_view separator, bool enclose, std::string& out) {
  for (size_t i = 0; i < node.arguments.size() && out.size() <= 4 * kMaxCharacters; ++i) {
    if (i != 0) out += separator;
    Write(*node.arguments[i], enclose, out);
  }
}

void WriteOperator(const Node& node, std::string& out) {
  const Nodes& arguments = node.arguments;
  if (node.kind == Node::Kind::kTest) {
    std::string operand;
    Write(*arguments[0], true, operand);
    out += ToString(node.test(), operand);
  } else if (node.kind == Node::Kind::kCase) {
    out += "CASE";
    for (size_t i = 0; i < arguments.size() && out.size() <= 4 * kMaxCharacters; ++i) {
      out += i + 1 == arguments.size() ? " ELSE " : i % 2 == 0 ? " WHEN " : " THEN ";
      Write(*arguments[i], false, out);
    }
    out += " END";
  } else if (arguments.size() > 1) {
    WriteJoined(node, Format(" {} ", node.name), true, out);
  } else if (node.kind == Node::Kind::kIsNull) {
    Write(*arguments[0], true, out);
    out += " IS NULL";
  } else {
    out += node.kind == Node::Kind::kNot ? "NOT " : node.name;
    Write(*arguments[0], true, out);
  }
}

void Write(const Node& node, bool enclose, std::string& out) {
  if (node.kind == Node::Kind::kInput || node.kind == Node::Kind::kLocal) {
    out += node.name;
  } else if (node.is_constant()) {
    out += ToString(node.constant());
  } else if (node.kind == Node::Kind::kWith) {
    Write(*node.arguments[2], enclose, out);
  } else if (node.name == "CAST" || node.name == "TRY_CAST") {
    out += node.name + "(";
    Write(*node.arguments[0], false, out);
    out += Format(" AS {})", ToString(*node.type));
  } else if (IsFunction(node)) {
    out += node.name + "(";
    WriteJoined(node, ", ", false, out);
    out += ")";
  } else {
    if (enclose) out += "(";
    WriteOperator(node, out);
    if (enclose) out += ")";
  }
}

}  // namespace

std::string ToString(const Node& node) {
  std::string text;
  Write(node, false, text);
  const size_t shown = SkipCharacters(text, kMaxCharacters);
  return shown < text.size() ? text.substr(0, shown) + "..." : text;
}

std::string ToString(const Predicate& predicate, std::string_view operand) {
  if (std::holds_alternative<NoValue>(predicate.test)) {
    if (predicate.negated == predicate.matches_null) return predicate.negated ? "true" : "false";
    return Format("{} IS {}NULL", operand, predicate.negated ? "NOT " : "");
  }
  std::string text = std::visit(PredicateText(predicate.type, operand), predicate.test);
  if (predicate.negated) text = Format("NOT ({})", text);
  return predicate.matches_null ? Format("{} OR {} IS NULL", text, operand) : text;
}

}  // namespace wimble
