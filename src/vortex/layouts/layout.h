// A layout says how a column's rows are spread over segments. Like an array, it has an ID, metadata
// and children, and gets its dtype from its parent; unlike one, it knows its row count.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "expr/zones.h"
#include "vortex/footer.h"
#include "vortex/segment.h"

namespace wimble::vortex {

class Layout;
using LayoutPtr = std::shared_ptr<const Layout>;

// Immutable. It borrows its file and footer.
class Layout {
 public:
  virtual ~Layout() = default;

  const NodePtr& node() const { return node_; }
  uint64_t row_count() const { return node_->length(); }

  // Adds the rows at which chunks begin, counting this layout's first as `first_row`.
  virtual void AddBoundaries(uint64_t first_row, std::vector<uint64_t>& rows) const = 0;

  // Adds each segment that may hold part of these rows.
  virtual void Plan(const Rows& rows, ReadSet& reads) const = 0;

  // One field of a struct, null wherever the struct is; or null if it is not stored apart.
  virtual LayoutPtr Child(size_t /*index*/) const { return nullptr; }

  virtual bool has_zones() const { return false; }
  virtual std::shared_ptr<const Zones> LoadZones(ReadSet& /*reads*/) const { return nullptr; }

  // Reads the tail of every segment.
  virtual Outline Describe(ReadSet& reads) const = 0;

 protected:
  explicit Layout(NodePtr node) : node_(std::move(node)) {}

  Outline DescribeChildren(
      ReadSet& reads, std::string_view id,
      std::span<const std::pair<std::string_view, const Layout*>> children) const;

 private:
  NodePtr node_;
};

// A layout that stands for the same rows as one of its children.
class WrappingLayout : public Layout {
 public:
  void AddBoundaries(uint64_t first_row, std::vector<uint64_t>& rows) const override {
    inner_->AddBoundaries(first_row, rows);
  }
  void Plan(const Rows& rows, ReadSet& reads) const override { inner_->Plan(rows, reads); }
  Outline Describe(ReadSet& reads) const override { return inner_->Describe(reads); }

 protected:
  WrappingLayout(NodePtr node, LayoutPtr inner)
      : Layout(std::move(node)), inner_(std::move(inner)) {}
  const Layout& inner() const { return *inner_; }

 private:
  LayoutPtr inner_;
};

// What a layout gets to build itself from. Faults throw CorruptError.
class LayoutParser {
 public:
  LayoutParser(const DataFile& file, const Footer& footer, const fb::Layout& layout, Field field)
      : file_(file), footer_(footer), layout_(layout), field_(std::move(field)) {}

  // Throws UnsupportedError if the layout's ID is unknown.
  LayoutPtr Parse() const;

  const DataFile& file() const { return file_; }
  const Footer& footer() const { return footer_; }
  const Field& field() const { return field_; }
  DType dtype() const { return DType::Of(field_); }
  std::string_view id() const;
  uint64_t row_count() const;
  Bytes metadata() const;
  size_t child_count() const;
  const Region& only_segment() const;

  void Require(bool condition, std::string_view what) const;
  LayoutPtr Child(size_t index, Field field) const;
  LayoutPtr Child(size_t index, Field field, uint64_t row_count) const;

 private:
  const DataFile& file_;
  const Footer& footer_;
  const fb::Layout& layout_;
  Field field_;
};

LayoutPtr ParseFlat(const LayoutParser& in);
LayoutPtr ParseChunked(const LayoutParser& in);
LayoutPtr ParseStruct(const LayoutParser& in);
LayoutPtr ParseDictionary(const LayoutParser& in);
LayoutPtr ParseList(const LayoutParser& in);
LayoutPtr ParseZoned(const LayoutParser& in);
LayoutPtr ParseLegacyZoned(const LayoutParser& in);

// Field `index` of a struct of any layout. Of a struct layout it parses that field alone.
LayoutPtr ParseField(const LayoutParser& in, size_t index);

}  // namespace wimble::vortex
