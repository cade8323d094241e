#include "nodes/varbin.h"

#include "array/text_builder.h"
#include "array/utf8.h"
#include "nodes/text.h"

namespace wimble::nodes {

VarBinNode::VarBinNode(const DType& dtype, StoredBuffer text, NodePtr offsets, NodePtr validity)
    : Node({dtype.type, validity != nullptr}, offsets->length() - 1),
      text_(std::move(text)),
      offsets_(std::move(offsets)),
      validity_(std::move(validity)) {}

void VarBinNode::Decode(ReadSet& reads, const Rows& rows, Builder& out) const {
  TextOffsets offsets(reads.memory(), rows.size());
  Buffer text;
  if (rows.is_range()) {
    const Vec<uint64_t> stored = ReadOffsets(reads, *offsets_, rows.bounds(), text_.size());
    const ByteRange all{stored[0], stored.back() - stored[0]};
    uint32_t* ends = offsets.Extend(rows.size(), all.size);
    for (size_t i = 1; i < stored.size(); ++i) ends[i - 1] = stored[i] - all.offset;
    text = text_.Get(reads, all);
  } else {
    const Vec<RowRange> extents = ReadExtents(reads, *offsets_, rows, text_.size());
    offsets.Add(rows.size(), [&](size_t i) { return extents[i].size(); });
    text = JoinExtents(reads, text_, extents);
  }
  if (!validity_) return AppendText(text, offsets, out);

  const Bitmap valid = ReadBits(reads, *validity_, rows);
  auto& strings = out.As<TextBuilder>();
  if (!HasBadUtf8(text, offsets, out)) {
    strings.AppendJoined(text, offsets.offsets());
  } else {
    for (size_t i = 0; i < rows.size(); ++i) {
      const uint32_t* edges = &offsets.offsets()[i];
      const Bytes value = text.bytes().subspan(edges[0], valid[i] ? edges[1] - edges[0] : 0);
      if (!IsUtf8(value)) throw CorruptError("a string is not UTF-8");
      strings.AppendString(AsText(value));
    }
  }
  out.ApplyValidity(valid);
}

bool VarBinNode::AddReads(ReadSet& reads, const Rows& rows) const {
  const bool missing = validity_ && validity_->Plan(reads, rows);
  const auto plan = [&](RowRange bytes) { return text_.Plan(reads, {bytes.begin, bytes.size()}); };
  return PlanExtents(reads, *offsets_, rows, text_.size(), plan) || missing;
}

}  // namespace wimble::nodes
