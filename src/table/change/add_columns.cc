#include "table/change/add_columns.h"

#include <algorithm>
#include <deque>

#include "array/builder.h"
#include "array/convert.h"
#include "array/converter.h"
#include "array/weight.h"
#include "base/task_queue.h"
#include "expr/values/vectors.h"
#include "table/deletions.h"
#include "table/fields.h"
#include "table/write/column_writer.h"
#include "table/write/conform.h"
#include "table/write/new_fields.h"
#include "write/chunker.h"

namespace wimble::table {
namespace {

// A fragment's values up to this size are gathered, and written by a task of their own.
constexpr uint64_t kGatheredWeight = uint64_t{2} << 20;

[[noreturn]] void ThrowRowCount(std::string_view comparison) {
  throw InvalidArgumentError("the new columns have {} rows than the table", comparison);
}

void Renumber(SchemaField& field, int32_t& next_id) {
  field.id = next_id++;
  for (SchemaField& child : field.children) Renumber(child, next_id);
}

// Puts `added` among `fields`, or its children among those of the field with its name.
void GraftField(std::vector<SchemaField>& fields, SchemaField added, bool is_item,
                const std::string& parent, int32_t& next_id, bool& has_required) {
  const auto same_name = [&](const SchemaField& old) { return old.arrow.name == added.arrow.name; };
  const auto old = is_item ? fields.begin() : std::ranges::find_if(fields, same_name);
  const std::string path = parent + added.arrow.name;
  if (old == fields.end()) {
    Renumber(added, next_id);
    has_required |= !added.arrow.nullable;
    return fields.push_back(std::move(added));
  }
  const Type& type = *old->arrow.type;
  const bool is_open = !old->is_blob() && !old->is_packed_struct() && type.id != TypeId::kMap;
  if (!is_open || added.children.empty() || added.is_blob() || type.id != added.arrow.type->id ||
      type.size != added.arrow.type->size || (old->children.empty() && !type.children.empty())) {
    throw InvalidArgumentError("the table already has the column '{}'", path);
  }
  for (SchemaField& child : added.children) {
    GraftField(old->children, std::move(child), type.id != TypeId::kStruct, path + ".", next_id,
               has_required);
  }
  FollowChildren(*old);
}

op::Merge GraftFields(const Table& table, const FieldList& added, FragmentEntries fragments) {
  if (added.fields.empty()) throw InvalidArgumentError("there are no columns to add");
  op::Merge merge{std::move(fragments), table.fields()};
  int32_t next_id = table.manifest().NextFieldId();
  for (const FragmentEntry& fragment : merge.fragments) {
    for (const DataFileEntry& file : fragment.files) {
      for (const int32_t id : file.fields) next_id = std::max(next_id, id + 1);
    }
  }
  bool has_required = false;
  for (const SchemaField& column : added.fields) {
    GraftField(merge.fields.fields, column, false, "", next_id, has_required);
  }
  CheckFields(merge.fields);
  merge.preserves_nullability = !has_required;
  return merge;
}

// The same for values. A struct is null only where both are, and lists must be of one length.
Array GraftValues(const Array& old_values, const Array& new_values, Memory& memory) {
  const auto tidy = [&](const Array& values) {
    const Array plain = Convert(values, PlainType(values.type), memory);
    return plain.type->shape() == Shape::kList ? Select(plain, RowRange{0, plain.length}, memory)
                                               : plain;
  };
  Array old = tidy(old_values);
  const Array added = tidy(new_values);
  Type type = *old.type;
  if (type.id == TypeId::kStruct) {
    for (size_t i = 0; i < type.children.size(); ++i) old.children[i] = StructField(old, i, memory);
    for (size_t i = 0; i < added.children.size(); ++i) {
      const Field& field = added.type->children[i];
      Array child = StructField(added, i, memory);
      if (const std::optional<size_t> same = old.type->FindChild(field.name)) {
        old.children[*same] = GraftValues(old.children[*same], child, memory);
        type.children[*same].type = old.children[*same].type;
      } else {
        old.children.push_back(std::move(child));
        type.children.push_back(field);
      }
    }
    Bitmap valid = ValidRows(old, memory);
    valid.Or(ValidRows(added, memory));
    old.validity = valid.Count() == old.length ? Buffer() : valid.Finish();
  } else {
    const auto items = MakeBuilder(added.children[0].type, memory);
    for (uint64_t row = 0; row < old.length; ++row) {
      const uint64_t size = ElementsOf(old, row).size();
      if (!old.IsValid(row) || !added.IsValid(row)) {
        items->AppendNulls(size);
      } else if (ElementsOf(added, row).size() == size) {
        items->Append(added.children[0], ElementsOf(added, row));
      }
      if (added.IsValid(row) && ElementsOf(added, row).size() != (old.IsValid(row) ? size : 0)) {
        throw InvalidArgumentError("a list with new fields must be as long as the table's own");
      }
    }
    old.children[0] = GraftValues(old.children[0], items->Finish(), memory);
    type.children[0].type = old.children[0].type;
  }
  old.type = MakeType(std::move(type));
  return old;
}

// The caller's values in the table's types, each joined to the old column that it extends, if any.
class NewColumnValues final : public BatchReader {
 public:
  NewColumnValues(const Table& table, const FragmentEntries& fragments, const FieldList& added,
                  BatchReader& values, const StopToken& stop)
      : memory_(table.memory()),
        conformer_(values.schema(), added, MissingColumns::kOmit),
        schema_(added.ToArrow()),
        values_(values, memory_) {
    std::vector<OutputColumn> extended;
    for (size_t i = 0; i < added.fields.size(); ++i) {
      if (!table.schema().type->FindChild(added.fields[i].arrow.name)) continue;
      extended.push_back({added.fields[i].arrow.name});
      extended_.push_back(i);
    }
    if (extended.empty()) return;
    old_rows_ = ScanStored(table, {{.columns = std::move(extended)}, fragments}, stop);
    old_.emplace(*old_rows_, memory_);
  }

  const Schema& schema() const override { return schema_; }

  std::optional<Array> Next() override {
    while (ready_.empty()) {
      const std::optional<Array> batch = values_.Next(kStripeRows);
      if (!batch) return std::nullopt;
      conformer_.ApplyInPieces(*batch, memory_, [&](const Array& piece) { Add(piece); });
    }
    Array next = std::move(ready_.front());
    ready_.pop_front();
    return next;
  }

 private:
  void Add(const Array& piece) {
    if (!old_) return ready_.push_back(piece);
    for (uint64_t first = 0; first < piece.length; first += ready_.back().length) {
      const std::optional<Array> old = old_->Next(piece.length - first);
      if (!old) ThrowRowCount("more");
      Array rows = Slice(piece, first, old->length, memory_);
      for (size_t i = 0; i < extended_.size(); ++i) {
        Array& column = rows.children[extended_[i]];
        column = GraftValues(old->children[i], column, memory_);
      }
      ready_.push_back(BatchOf(std::move(rows.children), rows.length));
    }
  }

  Memory& memory_;
  Conformer conformer_;
  Schema schema_;
  BatchCutter values_;
  std::vector<size_t> extended_;  // Among the new columns.
  BatchReaderPtr old_rows_;
  std::optional<BatchCutter> old_;
  std::deque<Array> ready_;
};

}  // namespace

void WriteColumnFiles(Draft& draft, FragmentEntries& fragments, const FieldList& fields,
                      BatchReader& values, const StopToken& stop) {
  const Table& table = draft.table();
  BatchCutter cutter(values, table.memory());
  const auto take = [&](uint64_t most) {
    std::optional<Array> batch = cutter.Next(std::min(most, kStripeRows));
    if (!batch) ThrowRowCount("fewer");
    return *std::move(batch);
  };
  const StopToken unpolled;
  TaskQueue small(table.context(), stop, table.context().threads());
  for (FragmentEntry& fragment : fragments) {
    uint64_t wanted = fragment.physical_rows - DeletedRows(table, fragment)->size();
    std::vector<Array> gathered;
    uint64_t weight = 0;
    while (wanted != 0 && weight <= kGatheredWeight) {
      const Array& batch = gathered.emplace_back(take(wanted));
      wanted -= batch.length;
      weight += batch.length * RowWeight(*batch.type) + ExtraWeight(batch, {0, batch.length});
    }
    if (wanted == 0 && weight <= kGatheredWeight && !HasBlobs(fields)) {
      if (small.size() > 2 * table.context().threads()) small.AwaitOldest();
      small.Push([&, &own = fragment, batches = std::move(gathered)] {
        ColumnWriter writer(draft, own, fields, unpolled);
        for (const Array& batch : batches) writer.Add(batch);
        own = writer.Finish();
      });
      continue;
    }
    ColumnWriter writer(draft, fragment, fields, stop);
    for (const Array& batch : std::exchange(gathered, {})) writer.Add(batch);
    while (writer.rows_wanted() != 0) writer.Add(take(writer.rows_wanted()));
    fragment = writer.Finish();
  }
  while (small.size() != 0) small.AwaitOldest();
  if (cutter.Next(1)) ThrowRowCount("more");
}

op::Merge StageColumns(Draft& draft, FragmentEntries fragments, BatchReader& values,
                       const StopToken& stop) {
  const Table& table = draft.table();
  const FieldList added = NewFields(values.schema(), table.manifest().format);
  op::Merge merge = GraftFields(table, added, std::move(fragments));
  FieldList written;
  for (const SchemaField& column : added.fields) {
    const auto name = [](const SchemaField& field) { return field.arrow.name; };
    written.fields.push_back(*std::ranges::find(merge.fields.fields, column.arrow.name, name));
  }
  NewColumnValues ready(table, merge.fragments, added, values, stop);
  WriteColumnFiles(draft, merge.fragments, written, ready, stop);
  return merge;
}

BatchReaderPtr ComputeColumns(const Table& table, FragmentEntries fragments,
                              std::vector<OutputColumn> columns, const StopToken& stop) {
  BatchReaderPtr values =
      ScanStored(table, {{.columns = std::move(columns)}, std::move(fragments)}, stop);
  // A copy of a column is no part of the table's keys.
  std::vector<Field> fields = values->schema().type->children;
  for (Field& field : fields) {
    std::erase_if(field.metadata,
                  [](const auto& entry) { return entry.first.starts_with("lance-schema:"); });
  }
  return MapBatches(std::move(values), MakeSchema(std::move(fields)), std::identity());
}

TablePtr AddColumns(const Table& table, BatchReader& values, const StopToken& stop) {
  Draft draft(table);
  return Commit(draft, StageColumns(draft, table.fragments().Entries(), values, stop), {}, stop);
}

TablePtr AddNullColumns(const Table& table, const Schema& columns, const StopToken& stop) {
  Draft draft(table);
  op::Merge merge =
      GraftFields(table, NewFields(columns, table.manifest().format), table.fragments().Entries());
  if (!merge.preserves_nullability) {
    throw InvalidArgumentError("a column that is added without values must be nullable");
  }
  return Commit(draft, std::move(merge), {}, stop);
}

}  // namespace wimble::table
