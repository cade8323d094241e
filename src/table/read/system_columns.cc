#include "table/read/system_columns.h"

#include <numeric>

#include "array/convert.h"
#include "array/flat_builders.h"
#include "table/deletions.h"
#include "table/ids/row_ids.h"
#include "table/read/scanned_rows.h"

namespace wimble::table {
namespace {

// Writes the number of each of the rows.
using Numbering = std::function<void(const Rows&, uint64_t*)>;

class NumberColumn final : public Column {
 public:
  NumberColumn(Numbering numbering, std::shared_ptr<const Roaring> nulls)
      : numbering_(std::move(numbering)), nulls_(std::move(nulls)) {}

  void AddBoundaries(std::vector<uint64_t>& /*rows*/) const override {}
  void Plan(const Rows& /*rows*/, ReadSet& /*reads*/) const override {}
  std::unique_ptr<Cursor> Open(ReadSet& /*reads*/) const override {
    return std::make_unique<NumberCursor>(*this);
  }

 private:
  class NumberCursor final : public Cursor {
   public:
    explicit NumberCursor(const NumberColumn& column) : column_(column) {}

    void Read(const Rows& rows, Builder& out) override {
      column_.numbering_(rows, out.As<FixedBuilder>().Extend<uint64_t>(rows.size()));
      if (!column_.nulls_) return;
      Bitmap valid(out.memory());
      for (uint64_t i = 0; i < rows.size(); ++i) valid.Push(!column_.nulls_->Contains(rows[i]));
      out.ApplyValidity(valid);
    }

   private:
    const NumberColumn& column_;
  };

  Numbering numbering_;
  std::shared_ptr<const Roaring> nulls_;
};

Numbering CountingFrom(uint64_t first) {
  return [first](const Rows& rows, uint64_t* numbers) {
    const Rows moved = rows.Plus(first);
    if (moved.is_range()) return std::iota(numbers, numbers + moved.size(), moved.base());
    for (uint64_t i = 0; i < moved.size(); ++i) numbers[i] = moved[i];
  };
}

template <class Sequence>
Numbering Reading(std::shared_ptr<const Sequence> sequence) {
  return [sequence](const Rows& rows, uint64_t* numbers) { sequence->Read(rows, numbers); };
}

Numbering Positions(const Table& table, const FragmentEntry& fragment) {
  const std::optional<size_t> index = table.fragments().Find(fragment.id);
  if (!index) {
    throw InvalidArgumentError("fragment {} is not in the table, so it has no {}", fragment.id,
                               kRowOffsetColumn);
  }
  const uint64_t first = ScannedRows::Of(table, false)->position_starts()[*index];
  if (!fragment.deletions) return CountingFrom(first);
  return [first, live = LiveRows::Of(table, fragment)](const Rows& rows, uint64_t* numbers) {
    for (uint64_t i = 0; i < rows.size(); ++i) numbers[i] = first + live->CountBelow(rows[i]);
  };
}

Numbering NumberingOf(const Table& table, const FragmentEntry& fragment, SystemColumn which) {
  if (which == SystemColumn::kRowOffset) return Positions(table, fragment);
  if (which == SystemColumn::kCreatedAt) return Reading(CreatedAtOf(table, fragment));
  if (which == SystemColumn::kUpdatedAt) return Reading(UpdatedAtOf(table, fragment));
  if (which == SystemColumn::kRowId && table.manifest().has_stable_row_ids()) {
    return Reading(RowIdsOf(table, fragment));
  }
  return CountingFrom(MakeAddress(fragment.id, 0));
}

}  // namespace

ColumnPtr OpenSystemColumn(const Table& table, const FragmentEntry& fragment, SystemColumn which,
                           bool marks_deleted) {
  const bool has_nulls = marks_deleted && fragment.deletions && which <= SystemColumn::kRowAddress;
  return std::make_shared<NumberColumn>(NumberingOf(table, fragment, which),
                                        has_nulls ? DeletedRows(table, fragment) : nullptr);
}

}  // namespace wimble::table
