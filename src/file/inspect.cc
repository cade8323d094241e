#include "file/inspect.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace wimble {
namespace {

using Json = nlohmann::ordered_json;

// Sums siblings of one role and ID, at every depth, so that a column of many chunks has a short
// tree.
void MergeInto(std::vector<Outline>& siblings, const Outline& node) {
  auto twin = std::find_if(siblings.begin(), siblings.end(), [&](const Outline& other) {
    return other.id == node.id && other.role == node.role;
  });
  if (twin == siblings.end()) twin = siblings.insert(twin, {node.id, node.role});
  twin->count += node.count;
  twin->own_bytes += node.own_bytes;
  for (const Outline& child : node.children) MergeInto(twin->children, child);
}

Json ToJson(const std::vector<Outline>& siblings, std::vector<std::string_view>& ids) {
  Json nodes = Json::array();
  for (const Outline& node : siblings) {
    if (std::find(ids.begin(), ids.end(), node.id) == ids.end()) ids.push_back(node.id);
    nodes.push_back({{"id", node.id},
                     {"role", node.role},
                     {"count", node.count},
                     {"bytes", node.TotalBytes()},
                     {"children", ToJson(node.children, ids)}});
  }
  return nodes;
}

// The size of a column's values as Arrow, if its type alone tells it.
std::optional<uint64_t> FixedPlainSize(const Type& type, uint64_t rows) {
  if (type.shape() == Shape::kBits) return CeilDiv(rows, 8);
  if (type.shape() == Shape::kFixed || type.shape() == Shape::kNull) return rows * type.width();
  return std::nullopt;
}

// Other sizes, and whether there is a bitmap of nulls, are judged from a few stretches of rows.
uint64_t PlainSize(const Source& source, size_t index, ReadSet& reads) {
  constexpr uint64_t kStretches = 16;
  constexpr uint64_t kStretchRows = 512;
  const Field& field = source.schema.type->children[index];
  const TypePtr type = PlainType(field.type);
  const uint64_t rows = source.row_count();
  const std::optional<uint64_t> fixed = FixedPlainSize(*type, rows);
  if (fixed && (!field.nullable || type->id == TypeId::kNull)) return *fixed;
  if (rows == 0) return 0;
  const auto column = source.fragments[0]->OpenColumn(index);
  const auto cursor = column->Open(reads);
  const auto builder = MakeBuilder(type, reads.memory());
  const uint64_t step = std::max(rows / kStretches, kStretchRows);
  for (uint64_t row = 0; row < rows; row += step) {
    cursor->Read(RowRange{row, std::min(rows, row + kStretchRows)}, *builder);
  }
  const Array sample = builder->Finish();
  if (fixed) return *fixed + (sample.CountNulls() == 0 ? 0 : CeilDiv(rows, 8));
  return static_cast<uint64_t>(UInt128{sample.size_bytes()} * rows / sample.length);
}

Json InspectColumn(const Source& source, const FileFacts& facts, size_t index, Memory& memory) {
  const Field& field = source.schema.type->children[index];
  Json column{{"type", ToString(*field.type)},
              {"nullable", field.nullable},
              {"bytes", 0},
              {"plain_bytes", 0},
              {"encodings", Json::array()},
              {"tree", Json::array()}};
  try {
    ReadSet reads(memory, Reuse::kSoon);
    std::vector<Outline> merged;
    MergeInto(merged, facts.describe(index, reads));
    std::vector<std::string_view> ids;
    column["tree"] = ToJson(merged, ids);
    column["encodings"] = ids;
    column["bytes"] = merged[0].TotalBytes();
    column["plain_bytes"] = PlainSize(source, index, reads);
  } catch (const UnsupportedError& error) {
    column["error"] = error.what();
  }
  return column;
}

}  // namespace

std::string InspectFile(const File& file, const FileFacts& facts, Memory& memory,
                        const StopToken& stop) {
  const Source& source = *file.source();
  // An ordered object searches its keys on each insertion; building it from pairs does not.
  std::vector<std::pair<std::string, Json>> columns;
  for (const Field& field : source.schema.type->children) {
    stop.Poll();
    columns.emplace_back(
        field.name,
        WithErrorContext([&] { return Format("column '{}'", field.name); },
                         [&] { return InspectColumn(source, facts, columns.size(), memory); }));
  }
  Json report{{"format", FormatName(file.format())},
              {"rows", source.row_count()},
              {"bytes", facts.size_bytes},
              {"checksums", facts.has_checksums},
              {"columns", Json::object_t(columns.begin(), columns.end())}};
  if (!facts.version.empty()) report["version"] = facts.version;
  return report.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace wimble
