#include <array>
#include <limits>
#include <optional>

#include "array/short_strings.h"
#include "array/text_builder.h"

namespace wimble {
namespace {

// Copies `longest` bytes, rounded up to whole words, for each string. Returns how many it copied.
// Loads that follow stores to addresses not yet known are slow, so a group's addresses come first.
template <size_t kWord, class ValueAt>
size_t CopyShort(const ValueAt value_at, std::span<const uint64_t> starts, size_t longest,
                 uint8_t* text) {
  constexpr size_t kGroup = 4;
  const size_t count = starts.size() / kGroup * kGroup;
  for (size_t first = 0; first < count; first += kGroup) {
    std::array<uint8_t*, kGroup> to;
    std::array<const char*, kGroup> from;
#pragma GCC unroll 4
    for (size_t i = 0; i < kGroup; ++i) {
      to[i] = text + starts[first + i];
      from[i] = value_at(first + i).data();
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < kGroup; ++i) {
      std::memcpy(to[i], from[i], kWord);
      for (size_t at = kWord; at < longest; at += kWord)
        std::memcpy(to[i] + at, from[i] + at, kWord);
    }
  }
  return count;
}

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
  // Strings up to this size are copied in whole words, into the padding, and so with no branch.
  static constexpr size_t kShortCopy = kBufferPadding;
  static constexpr size_t kBatch = 1024;
  static constexpr size_t kMostTabled = 4096;  // Their slots stay in the cache.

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
    const ShortStrings* table = TableOf(source, picks.size());
    if (table == nullptr) {
      return AppendEach(source, picks.size(), [rows = picks.data()](size_t i) { return rows[i]; });
    }
    Reserve(picks.size());
    for (size_t done = 0; done < picks.size(); done += kBatch) {
      const std::span batch = picks.subspan(done, std::min(kBatch, picks.size() - done));
      std::array<uint32_t, kBatch + 1 + kBufferPadding / sizeof(uint32_t)> starts;
      starts[0] = 0;
      table->FindEnds(batch, &starts[1]);
      table->Join(batch, starts.data(), Extend(starts.data(), batch.size()));
    }
  }

  // A dictionary comes again for each block of its codes. Null if a table would not pay.
  const ShortStrings* TableOf(const Array& source, size_t pick_count) {
    if (source.values.data() != tabled_.values.data() || source.length != tabled_.length ||
        !std::ranges::equal(source.data, tabled_.data, {}, &Buffer::data, &Buffer::data) ||
        source.type != tabled_.type) {
      if (source.length > std::min(pick_count / 4, kMostTabled)) return nullptr;
      table_ = ShortStrings::From(source, memory());
      tabled_ = source;
    }
    return table_ ? &*table_ : nullptr;
  }

  // Adds `count` rows between neighbouring `starts`, from 0. Returns the place for their text.
  template <class Start>
  uint8_t* Extend(const Start* starts, size_t count) {
    const Offset base = text_size();
    uint8_t* const text = ExtendText(starts[count], count);
    Offset* const ends = ExtendOffsets(count);
    for (size_t i = 0; i < count; ++i) ends[i] = base + starts[i + 1];
    return text;
  }

  // A batch takes two passes, since stores that alternate between two places cost twice as much.
  template <class RowAt>
  void AppendEach(const Array& source, size_t count, const RowAt row_at) {
    const bool padded =
        source.values.padded() && std::all_of(source.data.begin(), source.data.end(),
                                              [](const Buffer& buffer) { return buffer.padded(); });
    Reserve(count);
    VisitBytes(source, [&](const auto at) {
      for (size_t done = 0; done < count; done += kBatch) {
        const size_t batch = std::min(kBatch, count - done);
        const auto value_at = [=](size_t i) { return at(row_at(done + i)); };
        std::array<uint64_t, kBatch + 1> starts;
        uint64_t end = starts[0] = 0;
        size_t longest = 0;
#pragma GCC unroll 4
        for (size_t i = 0; i < batch; ++i) {
          const size_t size = value_at(i).size();
          starts[i + 1] = end += size;
          longest = std::max(longest, size);
        }

        uint8_t* const text = Extend(starts.data(), batch);
        size_t i = 0;
        if (padded && longest <= kShortCopy) {
          i = longest <= 8 ? CopyShort<8>(value_at, {starts.data(), batch}, longest, text)
                           : CopyShort<16>(value_at, {starts.data(), batch}, longest, text);
        }
        for (; i < batch; ++i) {
          const std::string_view value = value_at(i);
          if (padded && value.size() <= kShortCopy / 2) {
            std::memcpy(text + starts[i], value.data(), kShortCopy / 2);
          } else {
            CopyBytes(text + starts[i], value.data(), value.size());
          }
        }
      }
    });
  }

  void FinishValues(Array& array) override {
    tabled_ = {};
    table_.reset();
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
  Array tabled_;    // The source of table_, held so that no other can take its addresses.
  std::optional<ShortStrings> table_;
};

}  // namespace

std::unique_ptr<TextBuilder> MakeOffsetTextBuilder(TypePtr type, Memory& memory) {
  if (type->width() == sizeof(uint32_t)) {
    return std::make_unique<OffsetTextBuilder<uint32_t>>(std::move(type), memory);
  }
  return std::make_unique<OffsetTextBuilder<uint64_t>>(std::move(type), memory);
}

}  // namespace wimble
