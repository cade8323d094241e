#include "table/upkeep/statistics.h"

#include <algorithm>

#include "base/task_queue.h"
#include "io/file_ends.h"
#include "lance/container.h"
#include "table/deletions.h"
#include "table/fields.h"
#include "vortex/reader.h"

namespace wimble::table {
namespace {

std::shared_ptr<InputFile> OpenForMeasuring(const Table& table, const DataFileEntry& file) {
  const Location location = table.LocateData(file);
  return location.store->Open(location.path);
}

// By what a DataFileEntry calls a column.
using ColumnSizes = std::map<int32_t, uint64_t>;

ColumnSizes MeasureLanceColumns(const lance::Container& container) {
  ColumnSizes sizes;
  for (size_t column = 0; column < container.column_count(); ++column) {
    const lance::ColumnPages pages = container.ParsePages(column);
    uint64_t& size = sizes[static_cast<int32_t>(column)];
    for (const Region& buffer : pages.buffers) size += buffer.size;
    for (const lance::Page& page : pages.pages) {
      for (const Region& buffer : page.buffers) size += buffer.size;
      if (container.additions()) size += page.payloads.size;
    }
  }
  return sizes;
}

ColumnSizes MeasureVortexColumns(const vortex::Reader& reader, Memory& memory) {
  ColumnSizes sizes;
  const FieldList numbered = lance::NumberFields(reader.schema());
  for (size_t i = 0; i < numbered.fields.size(); ++i) {
    ReadSet reads(memory, Reuse::kSoon);
    sizes[numbered.fields[i].id] = reader.ColumnLayout(i)->Describe(reads).TotalBytes();
  }
  return sizes;
}

ColumnSizes MeasureColumns(const Table& table, const DataFileEntry& file) {
  const std::shared_ptr<InputFile> input = OpenForMeasuring(table, file);
  const bool verify = table.home().verify;
  return WithErrorContext(
      [&] { return input->name(); },
      [&] {
        const FileEnds ends = ReadEnds(*input, table.memory());
        if (DataFormat::Of(file) == DataFormat::Vortex()) {
          const auto reader =
              std::make_shared<vortex::Reader>(table.context(), input, ends, verify);
          return MeasureVortexColumns(*reader, table.memory());
        }
        if (!lance::LooksLikeLance(ends)) throw CorruptError("not a Lance file");
        return MeasureLanceColumns(*lance::Container::Open(table.context(), input, ends, verify));
      });
}

}  // namespace

uint64_t CountDataBytes(const Table& table, const FragmentEntry& fragment) {
  uint64_t size = 0;
  for (const DataFileEntry& file : fragment.files) {
    size += file.size_bytes != 0 ? file.size_bytes : OpenForMeasuring(table, file)->size();
  }
  return size;
}

std::vector<FragmentStatistics> MeasureFragments(const Table& table, const StopToken& stop) {
  std::vector<FragmentStatistics> all;
  for (size_t i = 0; i < table.fragments().size(); ++i) {
    stop.Poll();
    const FragmentEntry fragment = table.fragments().Entry(i);
    all.push_back({fragment.id, fragment.physical_rows,
                   fragment.physical_rows - CountLiveRows(table, i), fragment.files.size(),
                   CountDataBytes(table, fragment)});
  }
  return all;
}

std::vector<FieldStatistics> MeasureFields(const Table& table, const StopToken& stop) {
  std::map<int32_t, std::atomic<uint64_t>> totals;
  for (const int32_t id : FieldIds(table.fields().fields)) totals.try_emplace(id, 0);
  const auto measure = [&](size_t position) {
    for (const DataFileEntry& file : table.fragments().Entry(position).files) {
      ColumnSizes sizes = MeasureColumns(table, file);
      for (size_t i = 0; i < std::min(file.fields.size(), file.columns.size()); ++i) {
        const auto total = totals.find(file.fields[i]);
        if (total != totals.end()) total->second += sizes[file.columns[i]];
      }
    }
  };
  ParallelFor(table.context(), stop, table.context().threads(), table.fragments().size(), measure);
  std::vector<FieldStatistics> all;
  for (size_t column = 0; column < table.fields().fields.size(); ++column) {
    VisitFields({&table.fields().fields[column], 1}, [&](const SchemaField& field) {
      all.push_back({field.id, column, totals[field.id]});
    });
  }
  return all;
}

}  // namespace wimble::table
