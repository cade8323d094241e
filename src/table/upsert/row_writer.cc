#include "table/upsert/row_writer.h"

#include <algorithm>

#include "array/builder.h"

namespace wimble::table {
namespace {

// How wide the kept columns are is learnt from the first takes, so those are small.
constexpr uint64_t kFirstTakeRows = 64;
constexpr uint64_t kLargestTakeBytes = uint64_t{32} << 20;

// An append would fill a missing struct field with nulls, which here would erase its values.
void CheckStructsAreWhole(const Type& given, const Type& stored, const std::string& path) {
  if (given.id != TypeId::kStruct || stored.id != TypeId::kStruct) return;
  for (const Field& field : stored.children) {
    const auto position = given.FindChild(field.name);
    const std::string name = Format("{}.{}", path, field.name);
    if (!position) {
      throw InvalidArgumentError(
          "the source lacks '{}': an update may leave out a column, but not part of one", name);
    }
    CheckStructsAreWhole(*given.children[*position].type, *field.type, name);
  }
}

Array PickRows(const Array& batch, std::span<const uint32_t> rows, Memory& memory) {
  const bool is_run = std::ranges::adjacent_find(rows, [](uint32_t row, uint32_t next) {
                        return next != row + 1;
                      }) == rows.end();
  return is_run ? Slice(batch, rows.front(), rows.size(), memory) : Take(batch, rows, memory);
}

}  // namespace

UpsertWriter::UpsertWriter(Draft& draft, const Schema& source, const UpsertOptions& options,
                           const StopToken& stop)
    : table_(draft.table()),
      source_(source),
      stop_(stop),
      partial_(source, table_.fields(), MissingColumns::kPartial),
      rows_per_take_(kFirstTakeRows),
      fragments_(draft, table_.fields(), options.format.value_or(table_.manifest().format),
                 {.lineage = Lineage::kUpdated}, stop) {
  if (options.when_matched != WhenMatched::kUpdate) return;
  std::map<std::string_view, const Type*> given;
  for (const Field& field : source.type->children) given[field.name] = field.type.get();
  TableScanOptions kept;
  kept.columns.emplace();
  kept.keep_jsonb = true;
  for (const SchemaField& field : table_.fields().fields) {
    const auto found = given.find(field.arrow.name);
    if (found == given.end()) {
      kept.columns->push_back({field.arrow.name});
    } else if (!field.is_blob()) {
      CheckStructsAreWhole(*found->second, *field.arrow.type, field.arrow.name);
    }
  }
  if (!kept.columns->empty()) kept_.emplace(table_.shared_from_this(), std::move(kept));
}

void UpsertWriter::Update(const Array& batch, std::span<const uint32_t> rows,
                          std::span<const uint64_t> addresses) {
  Memory& memory = table_.memory();
  const auto given = [&](uint64_t first, uint64_t count) {
    return partial_.Apply(PickRows(batch, rows.subspan(first, count), memory), memory);
  };
  // One source row may match many, so no step takes more rows than the batch has.
  const uint64_t most_rows = std::max(batch.length, kFirstTakeRows);
  for (uint64_t done = 0; done < rows.size();) {
    stop_.Poll();
    const uint64_t count =
        std::min({rows.size() - done, most_rows, kept_ ? rows_per_take_ : most_rows});
    if (!kept_) {
      fragments_.Move(given(done, count), addresses.subspan(done, count));
      done += count;
      continue;
    }
    const uint64_t end = done + count;
    uint64_t size = 1;
    for (const Array& kept :
         kept_->TakeAddresses(addresses.subspan(done, count), RunUntil(stop_))) {
      size += kept.size_bytes();
      fragments_.Move(Interleave(given(done, kept.length), kept),
                      addresses.subspan(done, kept.length));
      done += kept.length;
    }
    if (done != end) throw CorruptError("rows that a scan found cannot be read by address");
    const uint64_t budget = std::min(memory.limit() / 16, kLargestTakeBytes);
    rows_per_take_ = std::clamp<uint64_t>(count * budget / size, 1,
                                          std::max(rows_per_take_, kFirstTakeRows * count));
  }
}

void UpsertWriter::Insert(const Array& batch) {
  if (!filled_) filled_.emplace(source_, table_.fields(), MissingColumns::kFill);
  fragments_.Add(filled_->Apply(batch, table_.memory()));
}

Array UpsertWriter::Interleave(const Array& given, const Array& kept) const {
  Array rows{.length = given.length};
  std::vector<Field> fields;
  size_t next_given = 0;
  size_t next_kept = 0;
  for (const SchemaField& field : table_.fields().fields) {
    const bool is_given =
        next_given < given.children.size() && partial_.fields().fields[next_given].id == field.id;
    rows.children.push_back(is_given ? given.children[next_given++] : kept.children[next_kept++]);
    fields.push_back({field.arrow.name, rows.children.back().type});
  }
  rows.type = MakeStructType(std::move(fields));
  return rows;
}

}  // namespace wimble::table
