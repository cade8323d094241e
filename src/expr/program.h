// Expressions bound to a schema, ready to run on decoded values.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "array/array.h"
#include "expr/expression.h"

namespace wimble {

// A column's position in the schema, then that of a field in each struct below it.
using FieldPath = std::vector<size_t>;

// Immutable, and callable from any thread.
class Program {
 public:
  virtual ~Program() = default;

  // The plain type of its result.
  virtual const TypePtr& type() const = 0;
  // The distinct fields that it reads.
  virtual std::span<const FieldPath> inputs() const = 0;
  // Whether it only returns its one input.
  virtual bool is_reference() const = 0;

  // `inputs` hold `length` rows of each of inputs(), in the plain form of its type, null wherever a
  // struct above it is. Throws InvalidArgumentError on a value that it cannot compute.
  virtual Array Run(std::span<const Array> inputs, uint64_t length, Memory& memory) const = 0;

  virtual std::string ToString() const = 0;
};
using ProgramPtr = std::shared_ptr<const Program>;

// Throws InvalidArgumentError on an unknown name or function, or on types that do not fit.
ProgramPtr Bind(const Expression& expression, const Schema& schema, Memory& memory);

}  // namespace wimble
