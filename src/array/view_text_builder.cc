#include <limits>
#include <optional>

#include "array/text_builder.h"
#include "kernels/text.h"
#include "kernels/values.h"

namespace wimble {
namespace {

constexpr uint64_t kMaxBufferSize = std::numeric_limits<int32_t>::max();
// Text below this size is copied, so that a result of many small pieces has few buffers.
constexpr size_t kSmallText = 4096;
// A source's buffers are shared only if that pins at most this much for each row of the result.
constexpr size_t kPinnedPerRow = 128;

class ViewTextBuilder final : public TextBuilder {
 public:
  ViewTextBuilder(TypePtr type, Memory& memory)
      : TextBuilder(std::move(type), memory), views_(memory), heap_(memory) {}

  uint64_t length() const override { return views_.size(); }
  void Reserve(uint64_t count) override { views_.Reserve(CheckedAdd(length(), count)); }
  void AppendBlanks(uint64_t count) override {
    std::fill_n(views_.Extend(count), count, StringView{});
  }

  void AppendString(std::string_view value) override {
    StringView view{.size = static_cast<uint32_t>(value.size())};
    if (value.size() <= StringView::kMaxInline) {
      CopyBytes(view.inline_text(), value.data(), value.size());
    } else {
      view.offset = CopyToHeap(AsBytes(value));
      view.buffer = *heap_index_;
      view.prefix = LoadAt<uint32_t>(value.data());
    }
    views_.Push(view);
  }

  void AppendJoined(Buffer text, std::span<const uint32_t> offsets) override {
    const size_t count = offsets.size() - 1;
    const bool adopt = text.size() >= kSmallText || views_.capacity() <= count;
    const uint32_t base = adopt ? 0 : CopyToHeap(text.bytes());
    const uint32_t index = adopt ? buffers_.size() : *heap_index_;
    Kernels<TextKernels>().make_views(text.data(), offsets.data(), count, index, base,
                                      views_.Extend(count));
    if (adopt) buffers_.push_back(std::move(text));
  }

 private:
  void AppendValues(const Array& source, RowRange range) override {
    if (const auto first_buffer = ShareBuffers(source, range.size())) {
      views_.Append({source.values.As<StringView>() + range.begin, range.size()});
      return Renumber(range.size(), *first_buffer);
    }
    Reserve(range.size());
    VisitBytes(source, [&](const auto& at) {
      for (uint64_t row = range.begin; row < range.end; ++row) AppendString(at(row));
    });
  }

  void AppendPickedValues(const Array& source, std::span<const uint32_t> picks) override {
    if (const auto first_buffer = ShareBuffers(source, picks.size())) {
      Kernels<ValueKernels>().pick(sizeof(StringView), source.values.data(), picks.data(),
                                   picks.size(), views_.Extend(picks.size()));
      return Renumber(picks.size(), *first_buffer);
    }
    VisitBytes(source, [&](const auto& at) {
      for (const uint32_t row : picks) AppendString(at(row));
    });
  }

  void FinishValues(Array& array) override {
    SealHeap();
    array.values = views_.Finish();
    array.data = std::move(buffers_);
  }

  // Returns where the source's buffers begin among ours, or nothing if its text should be copied.
  std::optional<uint32_t> ShareBuffers(const Array& source, uint64_t count) {
    if (source.type->shape() != Shape::kTextView) return std::nullopt;
    const auto same = [](const Buffer& a, const Buffer& b) {
      return a.data() == b.data() && a.size() == b.size();
    };
    const std::vector<Buffer>& theirs = source.data;
    if (theirs.size() <= buffers_.size() - last_shared_ &&
        std::equal(theirs.begin(), theirs.end(), buffers_.begin() + last_shared_, same)) {
      return last_shared_;
    }
    uint64_t pinned = 0;
    for (const Buffer& buffer : theirs) pinned += buffer.size();
    const uint64_t rows = std::max<uint64_t>(count, views_.capacity() - length());
    if (count < source.length && pinned > std::max(kSmallText, rows * kPinnedPerRow)) {
      return std::nullopt;
    }
    last_shared_ = buffers_.size();
    buffers_.insert(buffers_.end(), theirs.begin(), theirs.end());
    return last_shared_;
  }

  void Renumber(uint64_t count, uint32_t first_buffer) {
    if (first_buffer == 0) return;
    for (StringView& view : std::span(views_).last(count)) {
      view.buffer += view.is_inline() ? 0 : first_buffer;
    }
  }

  // Returns the offset of the copy, in the buffer numbered heap_index_.
  uint32_t CopyToHeap(Bytes text) {
    if (text.size() > kMaxBufferSize) {
      throw LimitError("a value of {} bytes is too large for a view", text.size());
    }
    if (heap_.size() + text.size() > kMaxBufferSize) SealHeap();
    if (!heap_index_) {
      heap_index_ = buffers_.size();
      buffers_.emplace_back();
    }
    heap_.Append(text);
    return heap_.size() - text.size();
  }

  void SealHeap() {
    if (heap_index_) buffers_[*heap_index_] = heap_.Finish();
    heap_index_.reset();
  }

  Vec<StringView> views_;
  std::vector<Buffer> buffers_;
  uint32_t last_shared_ = 0;
  Vec<uint8_t> heap_;                   // Copied text.
  std::optional<uint32_t> heap_index_;  // The place that buffers_ holds for it.
};

}  // namespace

std::unique_ptr<TextBuilder> MakeViewTextBuilder(TypePtr type, Memory& memory) {
  return std::make_unique<ViewTextBuilder>(std::move(type), memory);
}

}  // namespace wimble
