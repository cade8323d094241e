#include "table/change/alter_columns.h"

#include <algorithm>
#include <map>
#include <set>

#include "array/convert.h"
#include "expr/values/vectors.h"
#include "table/change/add_columns.h"
#include "table/fields.h"
#include "table/write/fitting.h"
#include "table/write/new_fields.h"

namespace wimble::table {
namespace {

// Blobs, packed structs and maps have the parts that they must.
FieldChain RequireAlterable(const Table& table, const std::string& path) {
  FieldChain chain = RequireField(table.fields(), path);
  for (size_t i = 0; i + 1 < chain.size(); ++i) {
    const bool is_map_part = chain[i]->arrow.type->id == TypeId::kMap && chain.size() <= i + 3;
    if (chain[i]->is_blob() || chain[i]->is_packed_struct() || is_map_part) {
      throw InvalidArgumentError("'{}' cannot be changed apart from '{}'", path,
                                 FieldPathText({chain.data(), i + 1}));
    }
  }
  return chain;
}

bool HasNulls(const Table& table, const FieldChain& chain, bool among_deleted,
              const StopToken& stop) {
  Memory& memory = table.memory();
  TableScanOptions options{{.columns = ColumnsNamed({chain[0], 1})}};
  options.include_deleted_rows = among_deleted;
  const BatchReaderPtr rows = ScanStored(table, std::move(options), stop);
  while (const std::optional<Array> batch = rows->Next()) {
    Array values = Convert(batch->children[0], PlainType(batch->children[0].type), memory);
    Bitmap shown(memory, values.length, true);
    for (size_t i = 1; i < chain.size(); ++i) {
      shown = ShownChildren(values, shown);
      values = Array(values.children[chain[i] - chain[i - 1]->children.data()]);
    }
    shown.AndNot(ValidRows(values, memory));
    if (shown.Count() != 0) return true;
  }
  return false;
}

// pylance decodes deleted rows too, and fails on a null that their field forbids.
void RequireNoNulls(const Table& table, const FieldChain& chain, const StopToken& stop) {
  if (!HasNulls(table, chain, /*among_deleted=*/true, stop)) return;
  throw InvalidArgumentError("'{}' holds nulls, so it must stay nullable{}", FieldPathText(chain),
                             HasNulls(table, chain, /*among_deleted=*/false, stop)
                                 ? ""
                                 : " until compaction with materialize_deletions_threshold=0 "
                                   "removes the deleted rows that have them");
}

SchemaField Retyped(const Table& table, const SchemaField& old, const Field& type,
                    int32_t& next_id) {
  if (old.is_blob() || old.in_primary_key) {
    throw InvalidArgumentError("'{}' cannot be cast, as it is a {}", old.arrow.name,
                               old.is_blob() ? "blob" : "primary key");
  }
  Field wanted{"value", type.type, old.arrow.nullable, old.arrow.metadata};
  std::erase_if(wanted.metadata,
                [](const auto& entry) { return entry.first.starts_with("ARROW:extension:"); });
  wanted.metadata.insert(wanted.metadata.end(), type.metadata.begin(), type.metadata.end());
  FieldList list = NewFields(MakeSchema({wanted}), table.manifest().format, next_id);
  if (old.arrow.extension() == "lance.json" && list.fields[0].arrow.extension() != "lance.json") {
    throw InvalidArgumentError("'{}' cannot be cast, as it is JSON", old.arrow.name);
  }
  next_id = FieldIds(list.fields).back() + 1;
  list.fields[0].arrow.name = old.arrow.name;
  return std::move(list.fields[0]);
}

// Writes again the columns at `positions`, in the types that `cast` gives them.
FragmentEntries WriteCastColumns(Draft& draft, const FieldList& cast,
                                 const std::set<size_t>& positions, const StopToken& stop) {
  const Table& table = draft.table();
  FieldList written;
  for (const size_t position : positions) written.fields.push_back(cast.fields[position]);
  BatchReaderPtr old = ScanStored(table, {{.columns = ColumnsNamed(written.fields)}}, stop);
  const auto name_column = [&](size_t i) {
    return [&, i] { return Format("column '{}'", written.fields[i].arrow.name); };
  };
  std::vector<Fitting> fittings;
  for (size_t i = 0; i < written.fields.size(); ++i) {
    fittings.push_back(WithErrorContext(name_column(i), [&] {
      return PlanFitting(old->schema().type->children[i], written.fields[i].arrow, Leeway::kAlike);
    }));
  }
  const BatchReaderPtr values = MapBatches(std::move(old), written.ToArrow(), [&](Array batch) {
    std::vector<Array> columns;
    for (size_t i = 0; i < fittings.size(); ++i) {
      columns.push_back(WithErrorContext(
          name_column(i), [&] { return Fit(fittings[i], batch.children[i], table.memory()); }));
    }
    return BatchOf(std::move(columns), batch.length);
  });
  FragmentEntries fragments = table.fragments().Entries();
  WriteColumnFiles(draft, fragments, written, *values, stop);
  return fragments;
}

}  // namespace

TablePtr AlterColumns(const Table& table, std::span<const Alteration> alterations,
                      const StopToken& stop) {
  Draft draft(table);
  std::map<int32_t, Alteration> by_id;
  std::set<size_t> cast_columns;
  std::vector<FieldChain> tightened;
  for (const Alteration& alteration : alterations) {
    const FieldChain chain = RequireAlterable(table, alteration.path);
    const SchemaField& field = *chain.back();
    Alteration& all = by_id[field.id];
    if (alteration.name) all.name = alteration.name;
    if (alteration.nullable) all.nullable = alteration.nullable;
    if (alteration.nullable == false && field.arrow.nullable) tightened.push_back(chain);
    if (!alteration.type) continue;
    all.type = alteration.type;
    cast_columns.insert(chain[0] - table.fields().fields.data());
  }

  // Values are matched to their new types by name, so the names change last.
  int32_t next_id = table.manifest().NextFieldId();
  std::map<int32_t, std::string> names;
  const FieldList cast = EditFields(table.fields(), [&](SchemaField& field) {
    const auto found = by_id.find(field.id);
    if (found == by_id.end()) return true;
    const Alteration& alteration = found->second;
    if (alteration.type) {
      const auto is_altered = [&](int32_t id) { return by_id.contains(id) || names.contains(id); };
      if (std::ranges::any_of(FieldIds(field.children), is_altered)) {
        throw InvalidArgumentError("'{}' cannot be cast while its fields change", field.arrow.name);
      }
      field = Retyped(table, field, *alteration.type, next_id);
    }
    if (alteration.nullable) field.arrow.nullable = *alteration.nullable;
    names[field.id] = alteration.name.value_or(field.arrow.name);
    return true;
  });
  FieldList fields = EditFields(cast, [&](SchemaField& field) {
    if (names.contains(field.id)) field.arrow.name = names[field.id];
    return true;
  });
  CheckFields(fields);
  for (const FieldChain& chain : tightened) RequireNoNulls(table, chain, stop);

  if (cast_columns.empty()) {
    return Commit(draft, op::Project{std::move(fields), tightened.empty()}, {}, stop);
  }
  // Rows that are appended meanwhile would lack the new fields.
  return Commit(
      draft, op::Merge{WriteCastColumns(draft, cast, cast_columns, stop), std::move(fields), false},
      {}, stop);
}

TablePtr DropColumns(const Table& table, std::span<const std::string> paths,
                     const StopToken& stop) {
  Draft draft(table);
  std::set<int32_t> dropped;
  for (const std::string& path : paths) dropped.insert(RequireAlterable(table, path).back()->id);
  std::set<int32_t> parents;
  VisitFields(table.fields().fields, [&](const SchemaField& field) {
    if (!field.children.empty()) parents.insert(field.id);
  });
  FieldList fields = EditFields(table.fields(), [&](SchemaField& field) {
    if (dropped.contains(field.id)) return false;
    if (field.arrow.type->id == TypeId::kMap && field.children[0].children.size() != 2)
      return false;
    return !field.children.empty() || !parents.contains(field.id);
  });
  if (fields.fields.empty()) throw InvalidArgumentError("a table must keep at least one column");
  return Commit(draft, op::Project{std::move(fields)}, {}, stop);
}

}  // namespace wimble::table
