#include "expr/functions/function.h"

#include <array>

#include "expr/cast.h"
#include "expr/coercion.h"
#include "expr/suggestion.h"

namespace wimble {
namespace {

constexpr std::array kFamilies{LogicFunctions,   ConditionalFunctions, CastFunctions,
                               PatternFunctions, ArithmeticFunctions,  BitFunctions,
                               MathFunctions,    StringFunctions,      TemporalFunctions,
                               NestedFunctions,  JsonFunctions};

void CheckArgumentCount(const Function& function, size_t count) {
  const size_t min = function.min_arguments;
  const size_t max = function.max_arguments;
  if (count >= min && count <= max) return;
  const std::string expected = min == max          ? std::to_string(min)
                               : max == kAnyNumber ? Format("at least {}", min)
                                                   : Format("{} to {}", min, max);
  throw InvalidArgumentError("{} takes {} argument{}, not {}", function.name, expected,
                             expected == "1" || expected == "at least 1" ? "" : "s", count);
}

}  // namespace

const Function& FindFunction(const Expression& call) {
  for (const auto& family : kFamilies) {
    for (const Function& function : family()) {
      if (function.dialect != call.dialect || function.name != call.name) continue;
      CheckArgumentCount(function, call.arguments.size());
      return function;
    }
  }
  if (call.dialect == Dialect::kArrow) {
    throw UnsupportedError("the pyarrow function '{}' is not supported", call.name);
  }
  Suggestion suggestion(call.name);
  for (const auto& family : kFamilies) {
    for (const Function& function : family()) {
      const bool is_operator = function.name[0] < 'a' || function.name[0] > 'z';
      if (function.dialect == Dialect::kSql && !is_operator) suggestion.Consider(function.name);
    }
  }
  throw InvalidArgumentError("no function named '{}'{}", call.name, suggestion.ToString());
}

NodePtr CallSite::Boolean(size_t index) const { return AsCondition(arguments[index], name()); }

NodePtr CallSite::Int64(size_t index) const {
  if (!type(index).is_integer() && type(index).id != TypeId::kNull) Reject(index, "an integer");
  return Cast(arguments[index], MakeType(TypeId::kInt64), CastMode::kSql, memory());
}

NodePtr CallSite::Double(size_t index) const {
  const CastMode mode = is_sql() ? CastMode::kSql : CastMode::kArrowSafe;
  return Cast(Number(index), MakeType(TypeId::kFloat64), mode, memory());
}

NodePtr CallSite::Number(size_t index) const {
  if (type(index).id == TypeId::kNull) return Constant({MakeType(TypeId::kInt64)}, true);
  if (FamilyOf(type(index)) != Family::kNumber) Reject(index, "a number");
  return arguments[index];
}

NodePtr CallSite::String(size_t index) const {
  if (type(index).id == TypeId::kNull) return Constant({MakeType(TypeId::kString)});
  if (!type(index).is_utf8()) Reject(index, "a string");
  return arguments[index];
}

NodePtr CallSite::StringOrBinary(size_t index) const {
  return FamilyOf(type(index)) == Family::kBinary ? arguments[index] : String(index);
}

NodePtr CallSite::List(size_t index) const {
  if (type(index).id == TypeId::kNull) {
    return Constant({MakeListType(TypeId::kList, {"item", MakeType(TypeId::kNull)})});
  }
  if (FamilyOf(type(index)) != Family::kList) Reject(index, "a list");
  return arguments[index];
}

const std::string& CallSite::ConstantString(size_t index) const {
  const Node& node = *arguments[index];
  if (!node.is_constant() || node.is_null() || !node.type->is_utf8()) {
    Reject(index, "a constant string");
  }
  return node.constant().bytes();
}

void CallSite::Reject(size_t index, std::string_view expected) const {
  throw InvalidArgumentError("{} needs {}, but {} is of type {}", name(), expected,
                             ToString(*arguments[index]), ToString(type(index)));
}

const Scalar* CallSite::FindOption(std::string_view option) const {
  const Scalar& options = expression.literal;
  if (options.is_null() || options.type->id != TypeId::kStruct) return nullptr;
  const auto index = options.type->FindChild(option);
  return index ? &options.items()[*index] : nullptr;
}

int64_t CallSite::IntegerOption(std::string_view option, int64_t otherwise) const {
  const Scalar* value = FindOption(option);
  if (value == nullptr) return otherwise;
  if (value->is_null() || !IsExact(*value->type)) RejectOption(option);
  return Saturate<int64_t>(value->exact());
}

bool CallSite::BoolOption(std::string_view option, bool otherwise) const {
  return IntegerOption(option, otherwise ? 1 : 0) != 0;
}

const Scalar& CallSite::Option(std::string_view option) const {
  if (const Scalar* value = FindOption(option)) return *value;
  throw InvalidArgumentError("{} needs the option '{}'", name(), option);
}

const std::string& CallSite::TextOption(std::string_view option) const {
  const Scalar& value = Option(option);
  if (value.is_null() || !value.type->is_text()) RejectOption(option);
  return value.bytes();
}

void CallSite::RejectOption(std::string_view option) const {
  throw UnsupportedError("the pyarrow function '{}' is not supported with {}={}", name(), option,
                         ToString(Option(option)));
}

NodePtr CallSite::Make(TypePtr result, Nodes inputs, Kernel kernel, Traits traits) const {
  return Call(name(), std::move(result), std::move(inputs), traits, std::move(kernel), memory());
}

}  // namespace wimble
