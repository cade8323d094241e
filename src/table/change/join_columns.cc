#include "table/change/join_columns.h"

#include <algorithm>

#include "array/builder.h"
#include "array/convert.h"
#include "expr/values/scalar.h"
#include "query/key_table.h"
#include "table/blob/blob_fields.h"
#include "table/write/conform.h"
#include "table/write/fitting.h"

namespace wimble::table {
namespace {

// Columns that are joined from many batches may outgrow 32-bit offsets.
TypePtr RoomyType(const TypePtr& type) {
  TypePtr plain = PlainType(type);
  if (!plain->is_text()) return plain;
  return MakeType(plain->is_utf8() ? TypeId::kLargeString : TypeId::kLargeBinary);
}

class RightSide {
 public:
  // `left_key` is the table's, as a scan gives it.
  RightSide(BatchReader& rows, const std::string& key, const Field& left_key, Memory& memory,
            const StopToken& stop)
      : memory_(memory) {
    fields_ = rows.schema().type->children;
    const std::optional<size_t> position = rows.schema().type->FindChild(key);
    if (!position) throw InvalidArgumentError("the data has no column '{}' to join on", key);
    PlanKeys(left_key, fields_[*position]);

    std::vector<std::unique_ptr<Builder>> builders;
    for (const Field& field : fields_)
      builders.push_back(MakeBuilder(RoomyType(field.type), memory));
    while (const std::optional<Array> batch = rows.Next()) {
      stop.Poll();
      for (size_t i = 0; i < builders.size(); ++i) {
        const Array& column = batch->children[i];
        builders[i]->Append(Convert(column, PlainType(column.type), memory));
      }
    }
    for (const auto& builder : builders) {
      builder->AppendNulls(1);  // For the rows without a match.
      columns_.push_back(builder->Finish());
    }
    const Array keys = Convert(Fit(fit_right_, columns_[*position], memory), key_type_, memory);
    null_row_ = keys.length - 1;
    table_.emplace(std::vector{keys}, memory, stop);
    if (const std::optional<uint32_t> row = table_->first_repeat()) {
      throw InvalidArgumentError("the data has the key {} more than once",
                                 ToString(ScalarAt(keys, *row)));
    }
    fields_.erase(fields_.begin() + *position);
    columns_.erase(columns_.begin() + *position);
  }

  // All but the key.
  const std::vector<Field>& fields() const { return fields_; }

  // A row for each key, which is null throughout unless its bit of `matched` is set.
  Array Match(const Array& left_keys, Bitmap& matched) const {
    const Array keys = Convert(Fit(fit_left_, left_keys, memory_), key_type_, memory_);
    Vec<uint32_t> picks = table_->Find({&keys, 1});
    for (uint32_t& pick : picks) {
      matched.Push(pick != KeyTable::kNoRow);
      pick = std::min(pick, null_row_);
    }
    std::vector<Array> columns;
    for (const Array& column : columns_) columns.push_back(Take(column, picks, memory_));
    return BatchOf(std::move(columns), keys.length);
  }

 private:
  // The narrower key is widened.
  void PlanKeys(const Field& left, const Field& right) {
    try {
      fit_right_ = PlanFitting(right, left, Leeway::kLossless);
      key_type_ = RoomyType(left.type);
    } catch (const InvalidArgumentError&) {
      fit_left_ = WithErrorContext(
          [&] {
            return Format("a key of {} cannot be joined with one of {}", ToString(*left.type),
                          ToString(*right.type));
          },
          [&] { return PlanFitting(left, right, Leeway::kLossless); });
      key_type_ = RoomyType(right.type);
    }
  }

  Memory& memory_;
  std::vector<Field> fields_;
  std::vector<Array> columns_;
  uint32_t null_row_ = 0;
  TypePtr key_type_;
  Fitting fit_left_;
  Fitting fit_right_;
  std::optional<KeyTable> table_;
};

// Each row from `chosen` where its bit is set, and otherwise from `other`.
Array Choose(const Bitmap& bits, const Array& chosen, const Array& other, Memory& memory) {
  const auto rows = MakeBuilder(RoomyType(other.type), memory);
  const Array sides[] = {Convert(other, PlainType(other.type), memory),
                         Convert(chosen, PlainType(other.type), memory)};
  for (uint64_t begin = 0, end = 0; begin < bits.size(); begin = end) {
    while (end < bits.size() && bits[end] == bits[begin]) ++end;
    rows->Append(sides[bits[begin] ? 1 : 0], RowRange{begin, end});
  }
  return rows->Finish();
}

}  // namespace

BatchReaderPtr JoinColumns(const Table& table, FragmentEntries fragments, BatchReader& right,
                           const JoinKeys& keys, const StopToken& stop) {
  BatchReaderPtr left =
      ScanStored(table, {{.columns = {{{keys.left}}}}, std::move(fragments)}, stop);
  Memory& memory = table.memory();
  const auto side = std::make_shared<const RightSide>(
      right, keys.right, left->schema().type->children[0], memory, stop);
  std::vector<Field> fields = side->fields();
  for (Field& field : fields) {
    if (table.schema().type->FindChild(field.name)) {
      throw InvalidArgumentError("the table already has the column '{}'", field.name);
    }
    field.nullable = true;
  }
  return MapBatches(std::move(left), MakeSchema(std::move(fields)),
                    [side, &memory](const Array& batch) {
                      Bitmap matched(memory);
                      return side->Match(batch.children[0], matched);
                    });
}

UpdatedColumns StageColumnUpdate(Draft& draft, const FragmentEntry& fragment, BatchReader& right,
                                 const JoinKeys& keys, const StopToken& stop) {
  const Table& table = draft.table();
  Memory& memory = table.memory();
  std::vector<Field> given = right.schema().type->children;
  std::erase_if(given, [&](const Field& field) { return field.name == keys.right; });
  const Conformer conformer(MakeSchema(given), table.fields(), MissingColumns::kPartial);
  const FieldList& fields = conformer.fields();
  if (fields.fields.empty()) throw InvalidArgumentError("the data has no column but its key");
  if (HasBlobs(fields)) throw UnsupportedError("blobs cannot be updated in place");

  // The old values, then the key and the address, under names that no column can have.
  std::vector<OutputColumn> columns = ColumnsNamed(fields.fields);
  columns.push_back({".key", ColumnReference(keys.left)});
  columns.push_back({".address", ColumnReference(std::string(kRowAddressColumn))});
  BatchReaderPtr left =
      ScanStored(table, {{.columns = std::move(columns)}, FragmentEntries{fragment}}, stop);
  const size_t count = fields.fields.size();
  const RightSide side(right, keys.right, left->schema().type->children[count], memory, stop);

  UpdatedColumns updated;
  const BatchReaderPtr values =
      MapBatches(std::move(left), fields.ToArrow(), [&](const Array& old) {
        Bitmap matched(memory);
        Array rows = conformer.Apply(side.Match(old.children[count], matched), memory);
        for (size_t i = 0; i < count; ++i) {
          rows.children[i] = Choose(matched, rows.children[i], old.children[i], memory);
        }
        const std::span<const uint64_t> addresses = NumbersOf(old.children.back());
        matched.ForEach(true, [&](uint64_t row) { updated.rows.Add(OffsetOf(addresses[row])); });
        return BatchOf(std::move(rows.children), old.length);
      });
  FragmentEntries fragments{fragment};
  WriteColumnFiles(draft, fragments, fields, *values, stop);
  updated.fragment = std::move(fragments[0]);
  updated.fields = updated.fragment.files.back().fields;
  return updated;
}

}  // namespace wimble::table
