// The columns that an upsert joins on.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "array/array.h"
#include "table/fields.h"
#include "table/format/manifest.h"

namespace wimble::table {

// Borrows from the table's fields.
class JoinKey {
 public:
  // A column, and then each struct field down to the key.
  explicit JoinKey(FieldChain chain) : chain_(std::move(chain)) {}

  const SchemaField& column() const { return *chain_.front(); }
  const SchemaField& field() const { return *chain_.back(); }
  std::string name() const;

  // The key's values, of a plain type, from those of its column.
  Array Extract(const Array& values, Memory& memory) const;

 private:
  FieldChain chain_;
};

// No names stand for the primary key, and its columns in any order come back in its own.
// Throws InvalidArgumentError for a name that is not a key that rows can be joined on.
std::vector<JoinKey> FindJoinKeys(const FieldList& fields, std::span<const std::string> names);

std::vector<int32_t> FieldIdsOf(std::span<const JoinKey> keys);

}  // namespace wimble::table
