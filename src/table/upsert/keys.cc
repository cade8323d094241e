#include "table/upsert/keys.h"

#include <algorithm>

#include "array/convert.h"
#include "table/fields.h"

namespace wimble::table {
namespace {

JoinKey CheckedKey(const FieldChain& chain) {
  JoinKey key(chain);
  for (const SchemaField* parent : std::span(chain).first(chain.size() - 1)) {
    if (parent->arrow.type->id != TypeId::kStruct) {
      throw InvalidArgumentError("the key '{}' lies within a list or a map", key.name());
    }
  }
  VisitFields({&key.column(), 1}, [&](const SchemaField& field) {
    if (field.is_blob() || field.arrow.extension().ends_with(".json")) {
      throw UnsupportedError("the key '{}' holds blobs or JSON, which cannot be joined on",
                             key.name());
    }
  });
  return key;
}

}  // namespace

std::string JoinKey::name() const { return FieldPathText(chain_); }

Array JoinKey::Extract(const Array& values, Memory& memory) const {
  Array part = Convert(values, PlainType(column().arrow.type), memory);
  for (size_t i = 1; i < chain_.size(); ++i) {
    part = StructField(part, chain_[i] - chain_[i - 1]->children.data(), memory);
  }
  return part;
}

std::vector<JoinKey> FindJoinKeys(const FieldList& fields, std::span<const std::string> names) {
  std::vector<JoinKey> keys;
  for (const std::string& name : names) {
    JoinKey key = CheckedKey(RequireFieldInAnyCase(fields, name));
    const auto is_same = [&](const JoinKey& other) { return &other.field() == &key.field(); };
    if (std::ranges::none_of(keys, is_same)) keys.push_back(std::move(key));
  }
  const std::vector<int32_t> primary = PrimaryKeyOf(fields);
  if (keys.empty() || std::ranges::is_permutation(FieldIdsOf(keys), primary)) {
    keys.clear();
    for (const int32_t id : primary) keys.push_back(CheckedKey(FindField(fields, id)));
  }
  if (keys.empty()) {
    throw InvalidArgumentError(
        "an upsert needs columns to join on, and the table has no primary key");
  }
  return keys;
}

std::vector<int32_t> FieldIdsOf(std::span<const JoinKey> keys) {
  std::vector<int32_t> ids;
  for (const JoinKey& key : keys) ids.push_back(key.field().id);
  return ids;
}

}  // namespace wimble::table
