// Columns that are made of others, or of nothing: what a schema that has changed needs.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "scan/column.h"
#include "table/format/manifest.h"

namespace wimble::table {

using ColumnPtr = std::shared_ptr<const Column>;

// Reads the rows as an array of a plain type.
Array ReadColumn(const Column& column, const TypePtr& type, const Rows& rows, ReadSet& reads);

// Null in every row.
ColumnPtr NullColumn();

struct Derivation {
  ColumnPtr source;
  TypePtr source_type;
  // Makes the values from the source's, in a type that converts to the one wanted.
  std::function<Array(const Array& values, Memory&)> apply;
  std::function<ColumnPtr(size_t index)> child;  // As Column::Child. Optional.
};
ColumnPtr DerivedColumn(Derivation derivation);

// `column` holds `stored`, and the result `wanted`. Their descendants are matched by ID, and one
// that is not stored is null.
ColumnPtr ReshapedColumn(ColumnPtr column, const SchemaField& stored, const SchemaField& wanted);

// One file's share of a field: the whole of its type, null wherever `field` has no column.
struct ColumnShare {
  ColumnPtr column;
  const SchemaField* field;
};
// The field put together from its shares. A struct is null where it is in all of them. Throws
// CorruptError if two hold the same leaf.
ColumnPtr MergedColumn(std::span<const ColumnShare> shares);

}  // namespace wimble::table
