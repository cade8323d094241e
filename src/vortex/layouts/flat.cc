// vortex.flat: one segment, which holds all the rows as one array.

#include "vortex/layouts/layout.h"
#include "vortex/layouts/wire.h"

namespace wimble::vortex {
namespace {

// Stands for the segment's array, which it parses when it is first read.
class SegmentNode final : public Node {
 public:
  explicit SegmentNode(const LayoutParser& in)
      : Node(in.dtype(), in.row_count()),
        file_(in.file()),
        array_ids_(in.footer().array_ids),
        region_(in.only_segment()),
        memo_(in.file()) {}

  void Plan(ReadSet& reads) const { reads.Add(file_, region_, {0, region_.size}); }

  Outline Describe(ReadSet& reads) const {
    Outline flat{.id = "vortex.flat", .count = length(), .own_bytes = region_.size};
    Outline& array = flat.children.emplace_back(Outline{.role = "array"});
    ParseSegment(reads, file_, region_, array_ids_, dtype(), length(), &array);
    flat.own_bytes -= std::min(flat.own_bytes, array.TotalBytes());
    return flat;
  }

 private:
  std::shared_ptr<const ParsedSegment> Load(ReadSet& reads) const {
    return memo_.Get(reads, 0, [&] {
      return ParseSegment(reads, file_, region_, array_ids_, dtype(), length());
    });
  }

  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    Load(reads)->root->Read(reads, rows, out);
  }
  Validity DecodeBlocks(ReadSet& reads, const Rows& rows, BlockVisitor visit) const override {
    return Load(reads)->root->Visit(reads, rows, visit);
  }
  bool TestEncoded(ReadSet& reads, const Predicate& predicate, const Rows& rows,
                   Bitmap& out) const override {
    Load(reads)->root->Test(reads, predicate, rows, out);
    return true;
  }

  const DataFile& file_;
  std::span<const std::string_view> array_ids_;
  Region region_;
  Memo memo_;
};

class FlatLayout final : public Layout {
 public:
  explicit FlatLayout(const LayoutParser& in) : Layout(std::make_shared<SegmentNode>(in)) {}

  void AddBoundaries(uint64_t first_row, std::vector<uint64_t>& rows) const override {
    rows.push_back(first_row);
  }
  void Plan(const Rows& /*rows*/, ReadSet& reads) const override { segment().Plan(reads); }
  Outline Describe(ReadSet& reads) const override { return segment().Describe(reads); }

 private:
  const SegmentNode& segment() const { return static_cast<const SegmentNode&>(*node()); }
};

}  // namespace

LayoutPtr ParseFlat(const LayoutParser& in) { return std::make_shared<FlatLayout>(in); }

LayoutSpec wire::FlatLayout(uint64_t row_count, uint32_t segment) {
  return {.id = "vortex.flat", .row_count = row_count, .segment = segment};
}

}  // namespace wimble::vortex
