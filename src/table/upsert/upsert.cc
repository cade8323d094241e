#include "table/upsert/upsert.h"

#include <array>
#include <numeric>

#include "array/builder.h"
#include "table/commit/key_filter.h"
#include "table/fields.h"
#include "table/upsert/matcher.h"
#include "table/upsert/row_writer.h"
#include "table/write/row_remover.h"

namespace wimble::table {
namespace {

// Source rows, and the addresses of the rows that they replace.
struct Replacements {
  Vec<uint32_t> rows;
  Vec<uint64_t> addresses;

  // A stable counting sort.
  void SortByRow(uint64_t row_count) {
    Memory& memory = rows.memory();
    Vec<uint64_t> starts(memory, row_count + 1, 0);
    for (const uint32_t row : rows) ++starts[row + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    Replacements sorted{{memory, rows.size()}, {memory, rows.size()}};
    for (size_t i = 0; i < rows.size(); ++i) {
      const uint64_t place = starts[rows[i]]++;
      sorted.rows[place] = rows[i];
      sorted.addresses[place] = addresses[i];
    }
    *this = std::move(sorted);
  }
};

void CheckHasClause(const UpsertOptions& options) {
  if (options.when_matched == WhenMatched::kKeep && !options.insert_unmatched &&
      !options.delete_unmatched) {
    throw InvalidArgumentError(
        "the upsert has no clause: say what becomes of rows that match, or of those that do not");
  }
}

// Of the addresses of the rows that are deleted unless a source row matches them.
std::optional<TableScanner> ScanDeletable(const Table& table, const UpsertOptions& options) {
  if (!options.delete_unmatched) return std::nullopt;
  TableScanOptions scan;
  scan.columns = std::vector<OutputColumn>{{std::string(kRowAddressColumn)}};
  scan.filter = options.delete_if;
  scan.use_scalar_index = options.use_index;
  return TableScanner(table.shared_from_this(), std::move(scan));
}

class UpsertAttempt {
 public:
  UpsertAttempt(Draft& draft, const Spool& source, const UpsertOptions& options,
                const StopToken& stop)
      : draft_(draft),
        table_(draft.table()),
        source_(source),
        options_(options),
        stop_(stop),
        matcher_(table_, source.schema(), options),
        deletable_(ScanDeletable(table_, options)),
        unmatched_(table_.memory(), source.row_count(), true) {
    if (options.when_matched == WhenMatched::kUpdate || options.insert_unmatched) {
      writer_.emplace(draft, source.schema(), options, stop);
    }
    if (const auto ids = FieldIdsOf(matcher_.keys()); ids == PrimaryKeyOf(table_.fields())) {
      inserted_keys_.emplace(ids, table_.memory());
    }
  }

  op::Update Run(UpsertCounts& counts) {
    MatchSource();
    if (options_.insert_unmatched) InsertUnmatched();
    if (deletable_) DeleteUnmatched();

    op::Update update;
    if (writer_) update.added = writer_->Finish();
    RowRemover::Outcome removal = removed_.Finish(draft_, stop_);
    update.updated = std::move(removal.updated);
    update.removed = std::move(removal.removed);
    update.changed_fields = FieldIds(table_.fields().fields);
    if (inserted_keys_) update.inserted_keys = inserted_keys_->Serialize();
    counts = counts_;
    return update;
  }

 private:
  // One reader runs a part ahead for the keys, and the other follows with whole rows.
  void MatchSource() {
    const std::unique_ptr<BatchReader> ahead = source_.Read();
    const std::unique_ptr<BatchReader> behind = source_.Read();
    Memory& memory = table_.memory();
    uint64_t first_row = 0;
    while (std::optional<SourcePart> part = matcher_.ReadPart(*ahead, stop_)) {
      const uint64_t row_count = part->row_count();
      Replacements replacements{Vec<uint32_t>(memory), Vec<uint64_t>(memory)};
      matcher_.Match(*part, stop_, [&](const Matches& matches) {
        ApplyClauses(*part, first_row, matches, replacements);
      });
      part.reset();
      if (options_.when_matched == WhenMatched::kUpdate) {
        WriteUpdates(*behind, row_count, std::move(replacements));
      }
      first_row += row_count;
    }
  }

  void ApplyClauses(const SourcePart& part, uint64_t first_row, const Matches& matches,
                    Replacements& replacements) {
    for (size_t i = 0; i < matches.addresses.size(); ++i) {
      const uint32_t row = matches.source_rows[i];
      const uint64_t address = matches.addresses[i];
      unmatched_.Set(first_row + row, false);
      if (deletable_) matched_[FragmentOf(address)].Add(OffsetOf(address));
      if (options_.when_matched == WhenMatched::kKeep || !matches.passes[i]) continue;
      if (options_.when_matched == WhenMatched::kFail) {
        throw InvalidArgumentError("the upsert must match no row, but the table has one with {}",
                                   matcher_.DescribeKey(part, row));
      }
      if (removed_.Contains(address)) {
        throw InvalidArgumentError(
            "the upsert is ambiguous: several source rows match the table's row with {}",
            matcher_.DescribeKey(part, row));
      }
      removed_.Add({&address, 1});
      if (options_.when_matched == WhenMatched::kDelete) {
        ++counts_.deleted;
      } else {
        replacements.rows.Push(row);
        replacements.addresses.Push(address);
      }
    }
  }

  void WriteUpdates(BatchReader& batches, uint64_t row_count, Replacements replacements) {
    replacements.SortByRow(row_count);
    Vec<uint32_t>& rows = replacements.rows;
    counts_.updated += rows.size();
    size_t next = 0;
    for (uint64_t first = 0; first < row_count;) {
      stop_.Poll();
      const Array batch = batches.Next().value();
      const size_t begin = next;
      for (; next < rows.size() && rows[next] < first + batch.length; ++next) rows[next] -= first;
      writer_->Update(batch, {rows.data() + begin, next - begin},
                      {replacements.addresses.data() + begin, next - begin});
      first += batch.length;
    }
  }

  void InsertUnmatched() {
    Memory& memory = table_.memory();
    const uint64_t wanted = unmatched_.Count();
    const std::unique_ptr<BatchReader> batches = source_.Read();
    for (uint64_t first = 0; counts_.inserted < wanted;) {
      stop_.Poll();
      Array batch = batches->Next().value();
      Bitmap chosen(memory);
      chosen.Append(unmatched_.data(), first, batch.length);
      first += batch.length;
      const Vec<uint32_t> rows = chosen.ToIndices();
      if (rows.empty()) continue;
      if (rows.size() < batch.length) batch = Take(batch, rows, memory);
      if (inserted_keys_) inserted_keys_->Add(matcher_.KeysOf(batch));
      writer_->Insert(batch);
      counts_.inserted += batch.length;
    }
  }

  void DeleteUnmatched() {
    const auto batches = deletable_->Read(RunUntil(stop_));
    while (const std::optional<Array> batch = batches->Next()) {
      Vec<uint64_t> unmatched(table_.memory());
      for (const uint64_t address :
           std::span(batch->children[0].values.As<uint64_t>(), batch->length)) {
        if (!matched_[FragmentOf(address)].Contains(OffsetOf(address))) unmatched.Push(address);
      }
      removed_.Add(unmatched);
      counts_.deleted += unmatched.size();
    }
  }

  Draft& draft_;
  const Table& table_;
  const Spool& source_;
  const UpsertOptions& options_;
  const StopToken& stop_;
  Matcher matcher_;
  std::optional<TableScanner> deletable_;
  std::optional<UpsertWriter> writer_;
  std::optional<KeyFilter> inserted_keys_;

  Bitmap unmatched_;  // For each row of the source.
  std::map<uint32_t, Roaring>
      matched_;         // By fragment, and kept only if the others are to be deleted.
  RowRemover removed_;  // Deleted, or moved by an update.
  UpsertCounts counts_;
};

}  // namespace

void CheckUpsert(const Table& table, const UpsertOptions& options) {
  FindJoinKeys(table.fields(), options.keys);
  ScanDeletable(table, options);
}

op::Update PrepareUpsert(Draft& draft, const Spool& source, const UpsertOptions& options,
                         const StopToken& stop, UpsertCounts& counts) {
  CheckHasClause(options);
  return UpsertAttempt(draft, source, options, stop).Run(counts);
}

TablePtr Upsert(const Table& table, const Spool& source, const UpsertOptions& options,
                const RetryOptions& retry, const StopToken& stop, UpsertCounts& counts) {
  return RetryOnConflict(table, retry, stop, [&](const Table& version) {
    Draft draft(version);
    return Commit(draft, PrepareUpsert(draft, source, options, stop, counts), {}, stop);
  });
}

std::string ExplainUpsert(const Table& table, const Schema& source, const UpsertOptions& options) {
  CheckHasClause(options);
  constexpr std::array<std::string_view, 4> kMatched{"DoNothing", "UpdateAll", "Delete", "Fail"};
  std::string text = Format(
      "MergeInsert: when_matched={}, when_not_matched={}, when_not_matched_by_source={}\n{}",
      kMatched[static_cast<size_t>(options.when_matched)],
      options.insert_unmatched ? "InsertAll" : "DoNothing",
      options.delete_unmatched ? "Delete" : "Keep", Matcher(table, source, options).Explain());
  if (const auto deletable = ScanDeletable(table, options)) {
    text += "Rows to delete unless matched:\n" + deletable->Explain();
  }
  return text;
}

}  // namespace wimble::table
