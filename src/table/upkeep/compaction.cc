#include "table/upkeep/compaction.h"

#include "base/protobuf.h"
#include "table/deletions.h"
#include "table/fields.h"
#include "table/read/table_scanner.h"
#include "table/write/fragment_writer.h"

namespace wimble::table {
namespace {

enum TaskField : uint8_t {
  kTaskVersion = 1,
  kTaskFragments,
  kTaskMaxRows,
  kTaskMaxBytes,
  kTaskFormatName,
  kTaskFormatVersion,
  kTaskKeepsOrder,
  kTaskWritten,
  kTaskWrittenTypes,
};

uint64_t CountTaskRows(const Table& table, std::span<const CompactionTask> tasks) {
  uint64_t rows = 0;
  for (const CompactionTask& task : tasks) {
    for (const FragmentEntry& fragment : task.fragments) {
      rows += CountLiveRows(table, table.fragments().Find(fragment.id).value());
    }
  }
  return rows;
}

}  // namespace

CompactionTask CompactionTask::Parse(const Buffer& message) {
  const Message fields(message.bytes());
  const auto fragments = [&](TaskField field) {
    FragmentEntries entries;
    for (const Bytes entry : fields.Blobs(field)) {
      entries.push_back(FragmentEntry::Parse(Buffer::Own(std::string(AsText(entry)))));
    }
    return entries;
  };
  return {.read_version = fields.Number(kTaskVersion),
          .fragments = fragments(kTaskFragments),
          .max_rows = fields.Number(kTaskMaxRows),
          .max_bytes = fields.Number(kTaskMaxBytes),
          .format = {fields.Text(kTaskFormatName), fields.Text(kTaskFormatVersion)},
          .keep_row_order = fields.Number(kTaskKeepsOrder) != 0,
          .written = fragments(kTaskWritten),
          .written_types = fields.Text(kTaskWrittenTypes)};
}

std::string CompactionTask::Serialize() const {
  MessageWriter out;
  for (const FragmentEntry& fragment : fragments) out.Blob(kTaskFragments, fragment.Serialize());
  for (const FragmentEntry& fragment : written) out.Blob(kTaskWritten, fragment.Serialize());
  return out.Number(kTaskVersion, read_version)
      .Number(kTaskMaxRows, max_rows)
      .Number(kTaskMaxBytes, max_bytes)
      .Text(kTaskFormatName, format.name)
      .Text(kTaskFormatVersion, format.version)
      .Number(kTaskKeepsOrder, keep_row_order ? 1 : 0)
      .Text(kTaskWrittenTypes, written_types)
      .Finish();
}

CompactionMetrics CompactionMetrics::Of(std::span<const CompactionTask> executed) {
  const auto count_files = [](const FragmentEntries& fragments) {
    uint64_t count = 0;
    for (const FragmentEntry& fragment : fragments) {
      count += fragment.files.size() + (fragment.deletions ? 1 : 0);
    }
    return count;
  };
  CompactionMetrics metrics;
  for (const CompactionTask& task : executed) {
    metrics.fragments_removed += task.fragments.size();
    metrics.fragments_added += task.written.size();
    metrics.files_removed += count_files(task.fragments);
    metrics.files_added += count_files(task.written);
  }
  return metrics;
}

std::string LeafTypes(const FieldList& fields) {
  std::string text = "types";
  VisitFields(fields.fields, [&](const SchemaField& field) {
    if (field.children.empty()) text += Format(" {}:{}", field.id, ToString(*field.arrow.type));
  });
  return text;
}

void ExecuteCompaction(Draft& draft, CompactionTask& task, const StopToken& stop,
                       const std::function<void(uint64_t rows)>& progress) {
  const Table& table = draft.table();
  for (const FragmentEntry& fragment : task.fragments) {
    const auto position = table.fragments().Find(fragment.id);
    if (!position || table.fragments().Entry(*position).files != fragment.files) {
      throw InvalidArgumentError("the task is for another table: version {} lacks its fragment {}",
                                 table.version(), fragment.id);
    }
  }
  TableScanOptions options;
  options.fragments = task.fragments;
  options.with_row_address = true;
  options.keep_jsonb = true;
  const TableScanner scanner(table.shared_from_this(), std::move(options));
  const std::vector<Field>& scanned = scanner.schema().type->children;
  const TypePtr row_type = MakeStructType({scanned.begin(), scanned.end() - 1});

  FragmentWriter writer(
      draft, table.fields(), task.format,
      {.max_rows = task.max_rows, .max_bytes = task.max_bytes, .lineage = Lineage::kKept}, stop);
  const auto batches = scanner.Read(RunUntil(stop));
  while (std::optional<Array> batch = batches->Next()) {
    const Array addresses = std::move(batch->children.back());
    batch->children.pop_back();
    batch->type = row_type;
    writer.Move(*batch, {addresses.values.As<uint64_t>(), addresses.length});
    if (progress) progress(addresses.length);
  }
  task.written = writer.Finish();
  task.written_types = LeafTypes(table.fields());
}

TablePtr Compact(const Table& table, const CompactionOptions& options, const StopToken& stop,
                 CompactionMetrics& metrics,
                 const std::function<void(uint64_t rows, uint64_t total)>& progress) {
  return RetryOnConflict(table, {}, stop, [&](const Table& version) {
    std::vector<CompactionTask> tasks = PlanCompaction(version, options);
    const uint64_t total = CountTaskRows(version, tasks);
    uint64_t done = 0;
    Draft draft(version);
    for (CompactionTask& task : tasks) {
      ExecuteCompaction(draft, task, stop, [&](uint64_t rows) {
        if (progress) progress(done += rows, total);
      });
    }
    metrics = CompactionMetrics::Of(tasks);
    try {
      TablePtr committed = CommitCompaction(version, tasks, stop);
      draft.Keep();
      return committed;
    } catch (const StaleCompaction& stale) {
      throw RetryableConflict("{}", stale.what());
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCommitUnknown) draft.Keep();
      throw;
    }
  });
}

}  // namespace wimble::table
