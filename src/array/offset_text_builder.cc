#include <array>
#include <limits>

#include "array/text_builder.h"

namespace wimble {
namespace {

template <class Offset>
class OffsetTextBuilder final : public TextBuilder {
 public:
  OffsetTextBuilder(TypePtr type, Memory& memory)
      : TextBuilder(std::move(type), memory), offsets_(memory), text_(memory) {}

  uint64_t length() const override { return offsets_.empty() ? 0 : offsets_.size() - 1; }
  void Reserve(uint64_t count) override { offsets_.Reserve(CheckedAdd(length(), count) + 1); }

  void AppendBlanks(uint64_t count) override {
    std::fill_n(ExtendOffsets(count), count, text_size());
  }

  void AppendString(std::string_view value) override {
    CopyBytes(ExtendText(value.size(), 1), value.data(), value.size());
    *ExtendOffsets(1) = text_size();
  }

  void AppendJoined(Buffer text, std::span<const uint32_t> offsets) override {
    const size_t count = offsets.size() - 1;
    const Offset base = text_size();
    if (base == 0 && offsets_.capacity() <= length() + offsets.size()) {
      adopted_ = std::move(text);  // No more rows were announced, so this is likely all the text.
    } else {
      CopyBytes(ExtendText(text.size(), count), text.data(), text.size());
    }
    Offset* ends = ExtendOffsets(count);
    for (size_t i = 0; i < count; ++i) ends[i] = base + offsets[i + 1];
  }

 private:
  // Copies of at most this size are made whole, into the padding: one move and no branch.
  static constexpr size_t kShortCopy = 32;
  static constexpr size_t kBatch = 1024;

  // Strings that have been found, and not yet copied.
  struct Batch {
    size_t count;
    size_t longest;
    std::array<const char*, kBatch> texts;
    std::array<uint64_t, kBatch + 1> offsets;
  };

  void AppendValues(const Array& source, RowRange range) override {
    if (source.type->shape() != Shape::kText) {
      return AppendEach(source, range.size(), [&](size_t i) { return range.begin + i; });
    }
    const uint64_t first = source.OffsetAt(range.begin);
    const uint64_t size = source.OffsetAt(range.end) - first;
    const uint64_t shift = text_size() - first;
    CopyBytes(ExtendText(size, range.size()), source.data[0].data() + first, size);
    Offset* ends = ExtendOffsets(range.size());
    VisitUnsigned(source.type->width(), [&]<class Theirs>(Theirs) {
      const Theirs* theirs = source.values.As<Theirs>() + range.begin + 1;
      for (uint64_t i = 0; i < range.size(); ++i) ends[i] = theirs[i] + shift;
    });
  }

  void AppendPickedValues(const Array& source, std::span<const uint32_t> picks) override {
    AppendEach(source, picks.size(), [rows = picks.data()](size_t i) { return rows[i]; });
  }

  template <class RowAt>
  void AppendEach(const Array& source, size_t count, const RowAt row_at) {
    const bool padded =
        source.values.padded() && std::all_of(source.data.begin(), source.data.end(),
                                              [](const Buffer& buffer) { return buffer.padded(); });
    Reserve(count);
    for (size_t done = 0; done < count; done += kBatch) {
      Batch batch;
      batch.count = std::min(kBatch, count - done);
      VisitBytes(source, [&](const auto at) {
        uint64_t end = batch.offsets[0] = 0;
        size_t longest = 0;
        for (size_t i = 0; i < batch.count; ++i) {
          const std::string_view value = at(row_at(done + i));
          batch.texts[i] = value.data();
          batch.offsets[i + 1] = end += value.size();
          longest = std::max(longest, value.size());
        }
        batch.longest = longest;
      });
      AppendBatch(batch, padded);
    }
  }

  void AppendBatch(const Batch& batch, bool padded) {
    const size_t count = batch.count;
    const Offset base = text_size();
    uint8_t* const text = ExtendText(batch.offsets[count], count);
    Offset* const ends = ExtendOffsets(count);
    for (size_t i = 0; i < count; ++i) ends[i] = base + batch.offsets[i + 1];

    size_t i = 0;
    if (padded && batch.longest <= kShortCopy) {
      i = batch.longest <= kShortCopy / 2 ? CopyShort<kShortCopy / 2>(batch, text)
                                          : CopyShort<kShortCopy>(batch, text);
    }
    for (; i < count; ++i) {
      const size_t size = batch.offsets[i + 1] - batch.offsets[i];
      if (padded && size <= kShortCopy) {
        std::memcpy(text + batch.offsets[i], batch.texts[i], kShortCopy);
      } else {
        CopyBytes(text + batch.offsets[i], batch.texts[i], size);
      }
    }
  }

  // Returns how many it copied. Loads that follow stores to addresses not yet known are slow, so
  // the addresses of a group come first.
  template <size_t kSize>
  static size_t CopyShort(const Batch& batch, uint8_t* text) {
    constexpr size_t kGroup = 8;
    const size_t count = batch.count / kGroup * kGroup;
    for (size_t first = 0; first < count; first += kGroup) {
      std::array<uint64_t, kGroup> offsets;
#pragma GCC unroll 8
      for (size_t i = 0; i < kGroup; ++i) offsets[i] = batch.offsets[first + i];
#pragma GCC unroll 8
      for (size_t i = 0; i < kGroup; ++i)
        std::memcpy(text + offsets[i], batch.texts[first + i], kSize);
    }
    return count;
  }

  void FinishValues(Array& array) override {
    ExtendOffsets(0);
    array.values = offsets_.Finish();
    array.data = {adopted_.empty() ? text_.Finish() : std::move(adopted_)};
  }

  uint64_t text_size() const { return adopted_.size() + text_.size(); }

  Offset* ExtendOffsets(uint64_t count) {
    if (!offsets_.empty()) return offsets_.Extend(count);
    Offset* first = offsets_.Extend(CheckedAdd(count, 1));
    *first = 0;
    return first + 1;
  }

  // Makes room for the text of `count` more rows, and if it must grow, for that of all the rows
  // announced, at the mean size so far.
  uint8_t* ExtendText(uint64_t size, uint64_t count) {
    constexpr uint64_t kMaxSize = std::numeric_limits<std::make_signed_t<Offset>>::max();
    const uint64_t needed = text_size() + size;
    if (needed > kMaxSize) {
      throw CapacityError("{} bytes do not fit one array of type {}", needed, ToString(*type()));
    }
    const uint64_t rows = length() + count;
    if (needed > text_.capacity() && count >= 256 && offsets_.capacity() > rows + 1) {
      const uint64_t expected = CeilDiv(needed * 17, rows) * offsets_.capacity() / 16;
      text_.Reserve(std::min({expected, needed * 128, kMaxSize}));
    }
    if (!adopted_.empty()) {
      text_.Reserve(needed);
      text_.Append(std::exchange(adopted_, {}).bytes());
    }
    return text_.Extend(size);
  }

  Vec<Offset> offsets_;  // Empty until the first row, so that Reserve allocates just once.
  Vec<uint8_t> text_;
  Buffer adopted_;  // All the text so far, while text_ is empty.
};

}  // namespace

std::unique_ptr<TextBuilder> MakeOffsetTextBuilder(TypePtr type, Memory& memory) {
  if (type->width() == sizeof(uint32_t)) {
    return std::make_unique<OffsetTextBuilder<uint32_t>>(std::move(type), memory);
  }
  return std::make_unique<OffsetTextBuilder<uint64_t>>(std::move(type), memory);
}

}  // namespace wimble
