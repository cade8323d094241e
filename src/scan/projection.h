// The columns that a scan returns, and how they come from its inputs.
#pragma once

#include <map>
#include <vector>

#include "base/function_ref.h"
#include "scan/inputs.h"
#include "scan/scanner.h"

namespace wimble {

class Projection {
 public:
  // Throws InvalidArgumentError if the options' columns or schema do not fit `source`.
  Projection(const ScanOptions& options, const Schema& source, InputList& inputs, Memory& memory);

  const Schema& schema() const { return schema_; }
  // The distinct inputs that it reads, which are numbered from 0.
  std::span<const size_t> inputs() const { return inputs_; }
  // The expression behind an output column, or null if it is simply read.
  const ProgramPtr& program(size_t column) const { return outputs_[column].program; }

  // Makes a batch from `length` rows of each of inputs(). `categories` are as in OpenedFragment.
  Array Assemble(std::span<const Array> values, uint64_t length,
                 const std::map<size_t, TypePtr>& categories, Memory& memory,
                 FunctionRef<void()> check_stop) const;

 private:
  struct Output {
    std::vector<size_t> inputs;
    ProgramPtr program;
    FieldPath path;              // If there is no program.
    bool must_be_valid = false;  // The caller's schema forbids the nulls that the source allows.
  };

  static TypePtr WithCategories(const TypePtr& type, const FieldPath& path,
                                const std::map<size_t, TypePtr>& categories);

  Schema schema_;
  std::vector<Output> outputs_;
  std::vector<size_t> inputs_;
};

}  // namespace wimble
