#include "file/lance_file.h"

#include <nlohmann/json.hpp>

#include "file/inspect.h"
#include "lance/describe.h"

namespace wimble {
namespace {

using Json = nlohmann::ordered_json;

Json ToJson(const std::vector<Region>& buffers) {
  Json pairs = Json::array();
  for (const Region& buffer : buffers) pairs.push_back(Json::array({buffer.offset, buffer.size}));
  return pairs;
}

// "lance.mini_block(values: lance.flat)"
std::string Spell(const Outline& node) {
  std::string children;
  for (const Outline& child : node.children) {
    children += Format("{}{}: {}", children.empty() ? "" : ", ", child.role, Spell(child));
  }
  return children.empty() ? std::string(node.id) : Format("{}({})", node.id, children);
}

}  // namespace

LanceFile::LanceFile(Context& context, std::shared_ptr<const lance::Container> container)
    : reader_(std::make_shared<lance::Reader>(context, std::move(container))),
      source_(std::make_shared<Source>(Source{reader_->schema(), {reader_}})) {}

Metadata LanceFile::ReadMetadata(Memory& memory) const {
  const std::optional<lance::Additions>& additions = container().additions();
  if (!additions) return {};
  Metadata metadata;
  ReadSet reads(memory, Reuse::kSoon);
  for (const auto& [key, region] : additions->user_metadata) {
    metadata.emplace_back(key,
                          AsText(reads.Get(container().file(), region, {0, region.size}).bytes()));
  }
  return metadata;
}

std::optional<CheckedRegions> LanceFile::ListCheckedRegions() const {
  const std::optional<lance::Additions>& additions = container().additions();
  if (!additions) return std::nullopt;
  // The seal covers the first, which is the descriptor.
  std::vector regions(container().global_buffers().begin() + 1, container().global_buffers().end());
  for (const auto& [key, region] : additions->user_metadata) regions.push_back(region);
  for (const lance::ZoneMap& map : additions->zone_maps) regions.push_back(map.zones);
  for (size_t index = 0; index < container().column_count(); ++index) {
    const lance::ColumnPages column = container().ParsePages(index);
    regions.insert(regions.end(), column.buffers.begin(), column.buffers.end());
    for (const lance::Page& page : column.pages) {
      regions.insert(regions.end(), page.buffers.begin(), page.buffers.end());
      regions.push_back(page.payloads);
    }
  }
  return CheckedRegions{&container().file(), std::move(regions)};
}

std::string LanceFile::Inspect(Context& context, const StopToken& stop) const {
  const auto describe = [&](size_t index, ReadSet& /*reads*/) {
    return lance::DescribeField(container(), container().schema().fields[index]);
  };
  const FileFacts facts{container().file().input().size(), container().additions().has_value(),
                        lance::VersionName(container().version()), describe};
  return WithErrorContext([&] { return reader_->name(); },
                          [&] { return InspectFile(*this, facts, context.memory(), stop); });
}

std::string LanceFile::ListPages() const {
  Json columns = Json::array();
  uint64_t metadata_size = 0;
  for (size_t index = 0; index < container().column_count(); ++index) {
    const lance::ColumnPages column = container().ParsePages(index);
    Json pages = Json::array();
    for (const lance::Page& page : column.pages) {
      pages.push_back({{"encoding", Spell(lance::DescribePage(page, container().version()))},
                       {"buffers", ToJson(page.buffers)}});
    }
    columns.push_back({{"buffers", ToJson(column.buffers)}, {"pages", std::move(pages)}});
    metadata_size += container().ColumnMetadataSize(index);
  }
  return Json{{"version", lance::VersionName(container().version())},
              {"column_metadata_bytes", metadata_size},
              {"global_buffers", ToJson(container().global_buffers())},
              {"columns", std::move(columns)}}
      .dump();
}

}  // namespace wimble
