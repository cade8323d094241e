#include "vortex/layouts/layout.h"

#include <array>

#include "vortex/flatbuffer.h"

namespace wimble::vortex {
namespace {

struct Entry {
  std::string_view id;
  LayoutPtr (*parse)(const LayoutParser&);
};

constexpr std::array<Entry, 7> kLayouts{{
    {"vortex.flat", ParseFlat},
    {"vortex.chunked", ParseChunked},
    {"vortex.struct", ParseStruct},
    {"vortex.dict", ParseDictionary},
    {"vortex.list", ParseList},
    {"vortex.zoned", ParseZoned},
    {"vortex.stats", ParseLegacyZoned},
}};

}  // namespace

Outline Layout::DescribeChildren(
    ReadSet& reads, std::string_view id,
    std::span<const std::pair<std::string_view, const Layout*>> children) const {
  Outline outline{.id = id, .count = row_count()};
  for (const auto& [role, child] : children) {
    if (child != nullptr) outline.children.emplace_back(child->Describe(reads)).role = role;
  }
  return outline;
}

LayoutPtr LayoutParser::Parse() const {
  const std::string_view own = id();
  for (const Entry& entry : kLayouts) {
    if (entry.id != own) continue;
    LayoutPtr layout = entry.parse(*this);
    Require(layout->row_count() == row_count(), "has children whose rows do not add up");
    return layout;
  }
  throw UnsupportedError("the layout {} is not supported", own);
}

std::string_view LayoutParser::id() const {
  if (layout_.id() >= footer_.layout_ids.size()) throw CorruptError("a layout has no ID");
  return footer_.layout_ids[layout_.id()];
}

uint64_t LayoutParser::row_count() const {
  Require(layout_.row_count() <= kMaxLength, "is impossibly long");
  return layout_.row_count();
}

Bytes LayoutParser::metadata() const { return BytesOf(layout_.metadata()); }

size_t LayoutParser::child_count() const { return SizeOf(layout_.children()); }

const Region& LayoutParser::only_segment() const {
  Require(SizeOf(layout_.segments()) == 1 && layout_.segments()->Get(0) < footer_.segments.size(),
          "does not name one segment");
  return footer_.segments[layout_.segments()->Get(0)];
}

void LayoutParser::Require(bool condition, std::string_view what) const {
  if (!condition) throw CorruptError("a {} layout {}", id(), what);
}

LayoutPtr LayoutParser::Child(size_t index, Field field) const {
  Require(index < child_count(), "has too few children");
  return LayoutParser(file_, footer_, *layout_.children()->Get(index), std::move(field)).Parse();
}

LayoutPtr LayoutParser::Child(size_t index, Field field, uint64_t row_count) const {
  LayoutPtr child = Child(index, std::move(field));
  Require(child->row_count() == row_count, "has a child of the wrong length");
  return child;
}

}  // namespace wimble::vortex
