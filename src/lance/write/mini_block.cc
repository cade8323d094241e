// A mini-block page is a table of chunks, the chunks, a dictionary if any, and with lists an index
// of the rows that end in each chunk.
//
//   chunk         u16 entries, u16 size of each kind of level, size of each buffer of values;
//                 then those levels and buffers. Each of the parts is padded to 8 bytes
//   table word    (size / 8 - 1) << 4 | log2 of the chunk's values, or 0 for the last
//
// Table words and the sizes of values are u16 in version 2.1, and then u32.

#include <algorithm>

#include "lance/write/layouts.h"

namespace wimble::lance {
namespace {

// A point read decodes all the levels of its chunk.
constexpr uint64_t kWantedEntries = 8192;
constexpr uint64_t kMaxSmallChunk = 32 << 10;
constexpr uint64_t kMaxLargeChunk = uint64_t{1} << 31;

class MiniBlockWriter {
 public:
  MiniBlockWriter(const Entries& entries, ChunkCodec& values, Version version, Memory& memory)
      : entries_(entries),
        values_(values),
        word_size_(version == Version::k2_1 ? 2 : 4),
        slot_ends_(memory),
        table_(memory),
        chunks_(memory),
        index_(memory),
        sizes_(values.buffer_count()) {
    if (entries.count != values.count()) FindSlotEnds();
    const uint64_t chunk_count = CeilDiv(values.count(), values.ChunkLength(0));
    if (entries.repetition) levels_.emplace_back(entries.repetition, chunk_count, version);
    if (entries.definition) levels_.emplace_back(entries.definition, chunk_count, version);
  }

  bool WriteChunks() {
    for (uint64_t slot = 0; slot < values_.count();) {
      uint64_t length = values_.ChunkLength(slot);
      while (length > 2 && EntryAfter(slot + length) - EntryAfter(slot) > kWantedEntries) {
        length /= 2;
      }
      const RowRange slots{slot, std::min(slot + length, values_.count())};
      if (!WriteChunk(slots)) return false;
      // Room for all the rest, if they are like the first.
      if (slot == 0) chunks_.Reserve(chunks_.size() * (values_.count() / length + 1) * 9 / 8);
      slot = slots.end;
    }
    return true;
  }

  EncodedPage Finish(const std::optional<DictionaryBlock>& dictionary) {
    MessageWriter layout;
    if (entries_.repetition) layout.Blob(1, levels_.front().Describe());
    if (entries_.definition) layout.Blob(2, levels_.back().Describe());
    layout.Blob(3, values_.Describe());
    if (dictionary) layout.Blob(4, dictionary->items.codec).Number(5, dictionary->count);
    layout.Packed(6, entries_.layers)
        .Number(7, sizes_.size())
        .Number(8, entries_.repetition ? 1 : 0)
        .Number(9, values_.count())
        .Number(10, word_size_ == 4 ? 1 : 0);
    EncodedPage page{OneOf(LayoutArm::kMiniBlock, layout), {table_.Finish(), chunks_.Finish()}};
    if (dictionary) page.buffers.push_back(dictionary->items.bytes);
    if (entries_.repetition) page.buffers.push_back(index_.Finish());
    return page;
  }

 private:
  void FindSlotEnds() {
    slot_ends_.Resize(values_.count() + 2);
    slot_ends_[0] = 0;
    for (uint64_t entry = 0, slots = 0; entry < entries_.count; ++entry) {
      slot_ends_[slots + 1] = entry + 1;
      slots += entries_.HasSlot(entry);
    }
  }

  // Where a chunk that ends after so many slots ends. Empty lists go with the values after them.
  uint64_t EntryAfter(uint64_t slots) const {
    if (slots >= values_.count()) return entries_.count;
    return slot_ends_.empty() ? slots : slot_ends_[slots];
  }

  bool WriteChunk(RowRange slots) {
    const RowRange entries{EntryAfter(slots.begin), EntryAfter(slots.end)};
    if (entries.size() > UINT16_MAX) return false;
    const size_t start = chunks_.size();
    const size_t header_size = RoundUp(2 + 2 * levels_.size() + word_size_ * sizes_.size(), 8);
    std::memset(chunks_.Extend(header_size), 0, header_size);
    size_t field = start;
    const auto note = [&](uint32_t value, size_t width) {
      std::memcpy(&chunks_[std::exchange(field, field + width)], &value, width);
    };

    note(levels_.empty() ? 0 : entries.size(), 2);
    for (const LevelCodec& levels : levels_) {
      const size_t before = chunks_.size();
      levels.Append(entries, chunks_);
      if (chunks_.size() - before > UINT16_MAX) return false;
      note(chunks_.size() - before, 2);
      PadTo(8, start, chunks_);
    }
    values_.Append(slots, chunks_, sizes_);
    for (const uint32_t size : sizes_) note(size, word_size_);

    const uint64_t size = chunks_.size() - start;
    if (size > (word_size_ == 2 ? kMaxSmallChunk : kMaxLargeChunk)) return false;
    const bool is_last = slots.end == values_.count();
    AppendNumber((size / 8 - 1) << 4 | (is_last ? 0 : std::countr_zero(slots.size())), word_size_,
                 table_);
    if (entries_.repetition) IndexRows(entries);
    return true;
  }

  // The rows that end in the chunk, and its entries that belong to one that does not.
  void IndexRows(RowRange entries) {
    const auto levels = entries_.repetition.all().subspan(entries.begin, entries.size());
    const uint16_t opener = entries_.repetition.max;
    const bool ends_row = entries.end == entries_.count || entries_.OpensRow(entries.end);
    const uint64_t since_opened =
        std::find(levels.rbegin(), levels.rend(), opener) - levels.rbegin();
    index_.Push(std::count(levels.begin() + 1, levels.end(), opener) + (ends_row ? 1 : 0));
    index_.Push(ends_row ? 0 : std::min(since_opened + 1, entries.size()));
  }

  const Entries& entries_;
  ChunkCodec& values_;
  size_t word_size_;
  std::vector<LevelCodec> levels_;
  Vec<uint64_t> slot_ends_;  // The entry after each number of slots. Empty if all have one.
  Vec<uint8_t> table_;
  Vec<uint8_t> chunks_;
  Vec<uint64_t> index_;
  std::vector<uint32_t> sizes_;
};

}  // namespace

LevelCodec::LevelCodec(const LevelStream& levels, uint64_t block_count, Version version)
    : words_{sizeof(uint16_t), levels.values.data(), levels.all().size()},
      bit_width_(std::bit_width(levels.max)) {
  constexpr uint64_t kRunSize = 3;
  constexpr uint64_t kBlockFraming = sizeof(uint64_t) + kRunSize;
  const uint64_t packed_size =
      block_count * OutOfLineSize(CeilDiv(words_.count, block_count), words_.width, bit_width_);
  as_runs_ = version >= Version::k2_2 &&
             words_.CountRuns() * kRunSize + block_count * kBlockFraming < packed_size;
}

std::string LevelCodec::Describe() const {
  return as_runs_ ? RunsCodec(words_.width) : OutOfLineCodec(words_.width, bit_width_);
}

void LevelCodec::Append(RowRange entries, Vec<uint8_t>& out) const {
  const Words words = words_.Slice(entries.begin, entries.size());
  if (!as_runs_) return AppendOutOfLine(words, bit_width_, out);
  // The size of the values, the values, and the lengths.
  const size_t start = out.size();
  out.Extend(sizeof(uint64_t));
  Vec<uint8_t> lengths(out.memory());
  AppendRuns(words, out, lengths);
  StoreAt<uint64_t>(&out[start], lengths.size() * words.width);
  out.Append(lengths);
}

std::optional<EncodedPage> EncodeMiniBlock(const Entries& entries, ChunkCodec& values,
                                           const std::optional<DictionaryBlock>& dictionary,
                                           Version version, Memory& memory) {
  MiniBlockWriter writer(entries, values, version, memory);
  if (!writer.WriteChunks()) return std::nullopt;
  return writer.Finish(dictionary);
}

}  // namespace wimble::lance
