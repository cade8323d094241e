#include "table/index/describe.h"

#include <map>

#include "table/deletions.h"
#include "table/index/segments.h"

namespace wimble::table {
namespace {

std::string KindTitle(const IndexEntry& entry) {
  if (const index::IndexKind* kind = index::FindKind(entry.Kind())) return std::string(kind->name);
  const std::string title = entry.type_url.substr(entry.type_url.find_last_of("./") + 1);
  return entry.Kind().empty() ? "Unknown" : title.substr(0, entry.Kind().size());
}

}  // namespace

std::vector<IndexDescription> DescribeIndexes(const Table& table) {
  std::map<std::string_view, IndexDescription> by_name;
  for (const IndexEntry& entry : table.manifest().indexes) {
    if (entry.is_system()) continue;
    IndexDescription& described = by_name[entry.name];
    if (described.segments.empty()) {
      described = {entry.name, KindTitle(entry)};
      for (const int32_t id : entry.fields) {
        described.columns.push_back(FieldPathText(FindField(table.fields(), id)));
      }
    }
    IndexDescription::Segment segment{&entry, CoveredFragments(table, entry).ToVector()};
    for (const uint32_t id : segment.fragments) {
      segment.row_count += CountLiveRows(table, table.fragments().Find(id).value());
    }
    described.segments.push_back(std::move(segment));
  }
  std::vector<IndexDescription> all;
  all.reserve(by_name.size());
  for (auto& [name, described] : by_name) all.push_back(std::move(described));
  return all;
}

index::Statistics SegmentStatistics(const Table& table, const IndexEntry& entry) {
  const std::optional<IndexSegment> segment = IndexSegment::Of(table, entry);
  const auto opened = segment ? segment->Open() : nullptr;
  return opened ? opened->Describe() : index::Statistics();
}

}  // namespace wimble::table
