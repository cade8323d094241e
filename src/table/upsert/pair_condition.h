// A condition on a source row and the row of the table that it matches.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "expr/program.h"

namespace wimble::table {

// Columns are `source.x` and `target.x`, or bare if only one side has them. Thread-safe.
class PairCondition {
 public:
  enum class Side : uint8_t { kSource, kTarget };
  struct Input {
    Side side;
    std::string column;
    FieldPath within;  // Struct fields beneath the column.
  };

  // Throws InvalidArgumentError if the expression is not a condition on these columns.
  PairCondition(const Expression& expression, const Schema& source, const Schema& target,
                Memory& memory);

  const std::vector<Input>& inputs() const { return inputs_; }
  std::string ToString() const { return program_->ToString(); }

  // `columns` has the whole column of each input, of a plain type, with a row for each pair.
  Bitmap Test(std::vector<Array> columns, uint64_t pair_count, Memory& memory) const;

 private:
  ProgramPtr program_;
  std::vector<Input> inputs_;
};

}  // namespace wimble::table
