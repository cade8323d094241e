// Strings end to end, with offsets. Bytes under a null row are arbitrary.
//
//   metadata   1 ptype of the offsets
//   buffer     the text
//   children   offsets (a row more; the first may be above 0), [validity]

#include "vortex/encodings/varbin.h"

#include "array/text_builder.h"
#include "array/utf8.h"
#include "vortex/encodings/composites.h"
#include "vortex/encodings/registry.h"
#include "vortex/encodings/text.h"
#include "vortex/encodings/wire.h"

namespace wimble::vortex {

VarBinNode::VarBinNode(const DType& dtype, SegmentBuffer text, NodePtr offsets, NodePtr validity)
    : Node({dtype.type, validity != nullptr}, offsets->length() - 1),
      text_(std::move(text)),
      offsets_(std::move(offsets)),
      validity_(std::move(validity)) {}

void VarBinNode::Decode(ReadSet& reads, const Rows& rows, Builder& out) const {
  const Vec<RowRange> extents = ReadExtents(reads, *offsets_, rows, text_.size());
  TextOffsets offsets(reads.memory(), rows.size());
  offsets.Add(rows.size(), [&](size_t i) { return extents[i].size(); });
  const Buffer text = JoinExtents(reads, text_, extents);
  if (!validity_) return AppendText(text, offsets, out);

  const Bitmap valid = ReadBits(reads, *validity_, rows);
  auto& strings = out.As<TextBuilder>();
  if (!HasBadUtf8(text, offsets, out)) {
    strings.AppendJoined(text, offsets.offsets());
  } else {
    for (size_t i = 0; i < rows.size(); ++i) {
      const Bytes value =
          text.bytes().subspan(offsets.offsets()[i], valid[i] ? extents[i].size() : 0);
      if (!IsUtf8(value)) throw CorruptError("a string is not UTF-8");
      strings.AppendString(AsText(value));
    }
  }
  out.ApplyValidity(valid);
}

template <>
NodePtr Parse<"vortex.varbin">(ArrayParser& in) {
  in.RequireType(in.type().is_text());
  NodePtr offsets = in.NextIntegers("offsets", in.metadata().Number(1), in.length() + 1);
  return std::make_shared<VarBinNode>(in.dtype(), in.NextBuffer(), std::move(offsets),
                                      in.NextValidity());
}

Encoded wire::VarBin(Buffer text, Encoded offsets, ValidityChild validity) {
  return Encoded{"vortex.varbin",
                 offsets.length - 1,
                 {},
                 MessageWriter().Number(1, ToPType(offsets.number)).Finish(),
                 {{std::move(text)}}}
      .With(std::move(offsets), std::move(validity));
}

}  // namespace wimble::vortex
