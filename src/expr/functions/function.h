// Operators and functions. Each family's file holds a table of them, for both dialects.
#pragma once

#include <span>

#include "expr/binder.h"
#include "expr/values/exact.h"

namespace wimble {

// One call, as it is being bound. Its accessors throw InvalidArgumentError, naming the function,
// on an argument that does not fit. One of the null type fits anything.
struct CallSite {
  Binder& binder;
  const Expression& expression;
  Nodes arguments;

  const std::string& name() const { return expression.name; }
  Dialect dialect() const { return expression.dialect; }
  bool is_sql() const { return dialect() == Dialect::kSql; }
  Memory& memory() const { return binder.memory(); }
  size_t size() const { return arguments.size(); }
  const Type& type(size_t index) const { return *arguments[index]->type; }

  NodePtr Boolean(size_t index) const;
  NodePtr Int64(size_t index) const;   // From any integer.
  NodePtr Double(size_t index) const;  // From any number.
  NodePtr Number(size_t index) const;
  NodePtr String(size_t index) const;
  NodePtr StringOrBinary(size_t index) const;
  NodePtr List(size_t index) const;
  const std::string& ConstantString(size_t index) const;

  [[noreturn]] void Reject(size_t index, std::string_view expected) const;

  // A field of a pyarrow function's options. Null if they, or it, are absent.
  const Scalar* FindOption(std::string_view option) const;
  int64_t IntegerOption(std::string_view option, int64_t otherwise) const;
  bool BoolOption(std::string_view option, bool otherwise) const;
  const Scalar& Option(std::string_view option) const;
  const std::string& TextOption(std::string_view option) const;
  // Throws UnsupportedError.
  [[noreturn]] void RejectOption(std::string_view option) const;

  // A node that runs `kernel`, under this function's name.
  NodePtr Make(TypePtr result, Nodes inputs, Kernel kernel, Traits traits = {}) const;
};

inline constexpr size_t kAnyNumber = SIZE_MAX;

struct Function {
  Dialect dialect;
  std::string_view name;
  size_t min_arguments;
  size_t max_arguments;
  NodePtr (*bind)(CallSite&);
};

// Checks the number of arguments. An unknown name throws InvalidArgumentError in SQL, and
// UnsupportedError if it is pyarrow's.
const Function& FindFunction(const Expression& call);

std::span<const Function> LogicFunctions();
std::span<const Function> ConditionalFunctions();
std::span<const Function> CastFunctions();
std::span<const Function> PatternFunctions();
std::span<const Function> ArithmeticFunctions();
std::span<const Function> BitFunctions();
std::span<const Function> MathFunctions();
std::span<const Function> StringFunctions();
std::span<const Function> TemporalFunctions();
std::span<const Function> NestedFunctions();
std::span<const Function> JsonFunctions();

}  // namespace wimble
