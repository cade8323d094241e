#include "table/write/column_writer.h"

#include <algorithm>
#include <numeric>

#include "array/builder.h"
#include "array/convert.h"
#include "table/deletions.h"
#include "write/chunker.h"

namespace wimble::table {

FragmentEntry WithColumnFile(FragmentEntry fragment, DataFileEntry file) {
  std::vector<int32_t> replaced = file.fields;
  std::ranges::sort(replaced);
  for (DataFileEntry& old : fragment.files) {
    std::ranges::replace_if(
        old.fields, [&](int32_t id) { return std::ranges::binary_search(replaced, id); },
        kTombstone);
  }
  std::erase_if(fragment.files, [](const DataFileEntry& old) {
    return std::ranges::all_of(old.fields, [](int32_t id) { return id == kTombstone; });
  });
  fragment.files.push_back(std::move(file));
  return fragment;
}

ColumnWriter::ColumnWriter(Draft& draft, FragmentEntry fragment, const FieldList& fields,
                           const StopToken& stop)
    : memory_(draft.table().memory()),
      fields_(fields.fields),
      type_(fields.ToArrow().type),
      has_blobs_(HasBlobs(fields)),
      fragment_(std::move(fragment)),
      deleted_(DeletedRows(draft.table(), fragment_)),
      rows_wanted_(fragment_.physical_rows - deleted_->size()),
      file_(draft, fields, draft.table().manifest().format, stop) {}

void ColumnWriter::Add(const Array& batch) {
  assert(batch.length <= rows_wanted_);
  rows_wanted_ -= batch.length;
  if (deleted_->empty()) return AddPhysical(batch, batch.length);
  TakeInPieces(batch, memory_, [&](const Array& piece, uint64_t /*first*/) {
    AddAmongDeleted(InPlainTypes(piece));
  });
}

// A blank of another type, such as an empty list, might not convert to the field's.
Array ColumnWriter::InPlainTypes(Array batch) {
  Type type = *batch.type;
  for (size_t i = 0; i < fields_.size(); ++i) {
    Array& column = batch.children[i];
    type.children[i].type = PlainType(HasBlobs(fields_[i]) ? column.type : fields_[i].arrow.type);
    column = WithErrorContext([&] { return Format("column '{}'", fields_[i].arrow.name); },
                              [&] { return Convert(column, type.children[i].type, memory_); });
  }
  batch.type = type_ = MakeType(std::move(type));
  return batch;
}

void ColumnWriter::AddAmongDeleted(const Array& batch) {
  for (uint64_t first = 0; first < batch.length;) {
    const uint64_t begin = file_.row_count();
    const uint64_t left = batch.length - first;
    const uint64_t limit = begin + (deleted_->end() > begin ? kStripeRows : left);
    uint64_t end = begin;
    uint64_t live = 0;
    while (live < left && end < limit) {
      end = std::min(limit, end + left - live);
      live = end - begin - (deleted_->CountBelow(end) - deleted_->CountBelow(begin));
    }
    AddPhysical(Slice(batch, first, live, memory_), end - begin);
    first += live;
  }
}

FragmentEntry ColumnWriter::Finish() {
  assert(rows_wanted_ == 0);
  while (const uint64_t left = fragment_.physical_rows - file_.row_count()) {
    AddPhysical(MakeBuilder(PlainType(type_), memory_)->Finish(), std::min(left, kStripeRows));
  }
  return WithColumnFile(std::move(fragment_), file_.Finish());
}

void ColumnWriter::AddPhysical(const Array& live, uint64_t count) {
  const uint64_t begin = file_.row_count();
  Vec<uint64_t> origins(memory_, has_blobs_ ? count : 0);
  std::iota(origins.begin(), origins.end(), MakeAddress(fragment_.id, begin));
  if (live.length == count) return file_.Add(live, origins);

  // Blanks, unlike nulls, suit every field and every version of the file.
  const auto rows = MakeBuilder(live.type, memory_);
  uint64_t taken = 0;
  const auto fill_to = [&](uint64_t row) {
    const uint64_t more = row - rows->length();
    rows->Append(live, RowRange{taken, taken + more});
    taken += more;
  };
  deleted_->ToBitmap({begin, begin + count}, memory_).ForEach(true, [&](uint64_t row) {
    if (row != rows->length()) fill_to(row);
    rows->AppendBlanks(1);
  });
  fill_to(count);
  file_.Add(rows->Finish(), origins);
}

}  // namespace wimble::table
