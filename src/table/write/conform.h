// Fits a caller's rows to a table's fields, wherever that loses nothing.
#pragma once

#include <vector>

#include "array/array.h"
#include "base/function_ref.h"
#include "table/format/manifest.h"
#include "table/write/fitting.h"

namespace wimble::table {

// What becomes of a column of the table that the rows lack.
enum class MissingColumns : uint8_t {
  kOmit,     // It is left out of fields(), and must be nullable. It will read as null.
  kFill,     // It is filled with nulls, and must be nullable.
  kPartial,  // It is left out of fields(): the rows are only parts of the table's.
};

// Columns and struct fields are matched by name, in any order, and a missing nullable struct field
// is null. Numbers and units may widen, layouts may differ, and the null type fits any field.
class Conformer {
 public:
  // Throws InvalidArgumentError, naming the column, if `incoming` does not fit.
  Conformer(const Schema& incoming, const FieldList& table, MissingColumns missing);

  // Those of the table's that Apply returns, in the table's order.
  const FieldList& fields() const { return fields_; }

  // Returns what DataFileWriter takes for fields(), in their types: JSON is encoded, and a blob v2
  // is a struct of data, uri, position and size. Thread-safe.
  Array Apply(const Array& batch, Memory& memory) const;
  // The same for a batch of any size, which reaches `take` in pieces that fit their types.
  void ApplyInPieces(const Array& batch, Memory& memory,
                     FunctionRef<void(const Array&)> take) const;

 private:
  struct Step {
    std::optional<size_t> source;  // Nothing for a column of nulls.
    Fitting fitting;
  };

  FieldList fields_;
  std::vector<Step> steps_;
  TypePtr type_;  // Of what Apply returns.
};

}  // namespace wimble::table
