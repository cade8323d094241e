// Arrow's string views (kernels/string_view.h). The view of a null row may point anywhere.
//
//   buffers    any number of buffers of text, and last the views
//   children   [validity]

#include "nodes/text.h"
#include "vortex/encodings/wire.h"
#include "vortex/registry.h"

namespace wimble::vortex {
namespace {

class VarBinViewNode final : public Node {
 public:
  VarBinViewNode(const DType& dtype, uint64_t length, std::vector<StoredBuffer> text,
                 StoredBuffer views, NodePtr validity)
      : Node({dtype.type, validity != nullptr}, length),
        text_(std::move(text)),
        views_(std::move(views)),
        validity_(std::move(validity)) {}

 private:
  // The strings are joined, so that they are checked in bulk and nothing unread is pinned.
  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    Vec<StringView> views = ReadViews(reads, rows);
    Validity valid;
    if (validity_) {
      valid = ReadBits(reads, *validity_, rows);
      valid->ForEach(false, [&](uint64_t i) { views[i] = {}; });
    }
    for (const StringView& view : views) {
      if (!view.is_inline() &&
          (view.buffer >= text_.size() ||
           !ByteRange{view.offset, view.size}.FitsIn(text_[view.buffer].size()))) {
        throw CorruptError("a string view points outside its buffer");
      }
    }
    TextOffsets offsets(reads.memory(), rows.size());
    offsets.Add(rows.size(), [&](size_t i) { return views[i].size; });
    const Buffer text = reads.memory().Allocate(offsets.text_size());
    uint8_t* to = text.Mutable();
    for (std::span<const StringView> rest = views; !rest.empty();) rest = CopySome(reads, rest, to);
    AppendText(text, offsets, out);
    out.ApplyValidity(valid);
  }

  Vec<StringView> ReadViews(ReadSet& reads, const Rows& rows) const {
    constexpr size_t kWidth = sizeof(StringView);
    Vec<StringView> views(reads.memory());
    views.Reserve(rows.size());
    ForEachCluster(rows, kGapWorthReading / kWidth, [&](const Rows& cluster) {
      const Buffer bytes =
          views_.Get(reads, {cluster[0] * kWidth, cluster.bounds().size() * kWidth});
      for (uint64_t i = 0; i < cluster.size(); ++i) {
        views.Push(LoadAt<StringView>(bytes.data() + (cluster[i] - cluster[0]) * kWidth));
      }
    });
    return views;
  }

  // Copies as many of the strings as one read serves, and returns the rest.
  std::span<const StringView> CopySome(ReadSet& reads, std::span<const StringView> views,
                                       uint8_t*& to) const {
    const StringView* first_long = nullptr;
    RowRange bytes;
    size_t count = 0;
    for (; count < views.size(); ++count) {
      const StringView& view = views[count];
      if (view.is_inline()) continue;
      const RowRange own{view.offset, uint64_t{view.offset} + view.size};
      if (first_long == nullptr) {
        first_long = &view;
        bytes = own;
      }
      if (view.buffer != first_long->buffer || own.begin > bytes.end + kGapWorthReading ||
          own.end + kGapWorthReading < bytes.begin) {
        break;
      }
      bytes = {std::min(bytes.begin, own.begin), std::max(bytes.end, own.end)};
    }
    Buffer text;
    if (first_long != nullptr)
      text = text_[first_long->buffer].Get(reads, {bytes.begin, bytes.size()});
    for (const StringView& view : views.first(count)) {
      if (view.is_inline()) {
        std::memcpy(to, view.inline_text(), StringView::kMaxInline);
      } else {
        std::memcpy(to, text.data() + (view.offset - bytes.begin), view.size);
      }
      to += view.size;
    }
    return views.subspan(count);
  }

  std::vector<StoredBuffer> text_;
  StoredBuffer views_;
  NodePtr validity_;
};

}  // namespace

template <>
NodePtr Parse<"vortex.varbinview">(ArrayParser& in) {
  in.RequireType(in.type().is_text());
  std::vector<StoredBuffer> text;
  while (in.buffers_left() > 1) text.push_back(in.NextBuffer());
  StoredBuffer views = in.NextBuffer(in.length() * sizeof(StringView));
  return std::make_shared<VarBinViewNode>(in.dtype(), in.length(), std::move(text),
                                          std::move(views), in.NextValidity());
}

Encoded wire::VarBinView(Buffer views, std::vector<Buffer> data, ValidityChild validity) {
  Encoded array{"vortex.varbinview", views.size() / sizeof(StringView)};
  for (Buffer& text : data) array.buffers.push_back({std::move(text)});
  array.buffers.push_back({std::move(views), sizeof(StringView)});
  return std::move(array).With(std::move(validity));
}

}  // namespace wimble::vortex
