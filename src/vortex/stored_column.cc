#include "vortex/stored_column.h"

#include <algorithm>

#include "nodes/cursor.h"
#include "vortex/layouts/zone_bounds.h"
#include "vortex/scalar.h"

namespace wimble::vortex {
namespace {

// The whole file as one zone.
Zones ToZones(const FieldStatistics& statistics, const Node& node, Memory& memory) {
  const auto bound = [&](const std::optional<std::string>& scalar) -> std::optional<Array> {
    if (!scalar || !IsOrdered(*node.dtype().type)) return std::nullopt;
    return ParseScalar(AsBytes(*scalar), node.dtype().type, memory);
  };
  const auto count = [&](std::optional<uint64_t> value) -> std::optional<Array> {
    if (!value) return std::nullopt;
    return Array{MakeType(TypeId::kUInt64), 1, {}, Vec<uint64_t>(memory, 1, *value).Finish()};
  };
  Zones zones{
      node.length(),         std::max<uint64_t>(node.length(), 1), bound(statistics.min),
      bound(statistics.max), count(statistics.null_count),         count(statistics.nan_count)};
  KeepSoundBounds(zones, memory);
  return zones;
}

class StoredColumn final : public Column {
 public:
  StoredColumn(std::shared_ptr<const void> owner, AccessTraits traits, LayoutPtr layout,
               const FieldStatistics* statistics)
      : owner_(std::move(owner)),
        traits_(traits),
        layout_(std::move(layout)),
        statistics_(statistics) {}

  void AddBoundaries(std::vector<uint64_t>& rows) const override {
    layout_->AddBoundaries(0, rows);
  }

  size_t zone_levels() const override { return layout_->has_zones() ? 2 : 1; }

  std::shared_ptr<const Zones> LoadZones(size_t level, ReadSet& reads) const override {
    if (level == 1) return layout_->LoadZones(reads);
    if (statistics_ == nullptr) return nullptr;
    return std::make_shared<Zones>(ToZones(*statistics_, *layout_->node(), reads.memory()));
  }

  // Finding a row's bytes within a segment takes several reads in turn. From afar, the whole
  // segment in one request is quicker; nearby, the decoders read just what they need.
  void Plan(const Rows& rows, ReadSet& reads) const override {
    if (traits_.remote) layout_->Plan(rows, reads);
  }

  std::unique_ptr<Cursor> Open(ReadSet& reads) const override {
    return OpenCursor(*layout_->node(), reads, DecimalWidths::kAny);
  }

  std::shared_ptr<const Column> Child(size_t index) const override {
    LayoutPtr field = layout_->Child(index);
    return field ? MakeColumn(owner_, traits_, std::move(field), nullptr) : nullptr;
  }

 private:
  std::shared_ptr<const void> owner_;
  AccessTraits traits_;
  LayoutPtr layout_;
  const FieldStatistics* statistics_;
};

}  // namespace

std::shared_ptr<const Column> MakeColumn(std::shared_ptr<const void> owner, AccessTraits traits,
                                         LayoutPtr layout, const FieldStatistics* statistics) {
  return std::make_shared<StoredColumn>(std::move(owner), traits, std::move(layout), statistics);
}

}  // namespace wimble::vortex
