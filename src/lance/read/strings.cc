#include "lance/read/strings.h"

#include <limits>

namespace wimble::lance {
namespace {

// With their places and their text, this many codes stay in the first-level cache.
constexpr uint64_t kGatheredCodes = 2048;
// The size of the whole text is guessed from this much of it.
constexpr uint64_t kSampleSize = uint64_t{64} << 10;
constexpr uint64_t kMaxText = std::numeric_limits<int32_t>::max();

[[noreturn]] void ThrowBadOffsets() { throw CorruptError("offsets are out of order or too large"); }

// Both sides are padded, and a copy of fixed size has no branch to mispredict.
void CopyPadded(uint8_t* to, Bytes from) {
  std::memcpy(to, from.data(), kBufferPadding);
  if (from.size() > kBufferPadding) std::memcpy(to, from.data(), from.size());
}

}  // namespace

TextJoiner::TextJoiner(const FsstDecoder* symbols, uint64_t count, Memory& memory)
    : symbols_(symbols),
      ascii_(symbols != nullptr),
      expected_count_(count),
      text_(memory),
      offsets_(memory, count),
      gathered_(memory),
      gathered_offsets_(memory),
      places_(memory) {}

uint8_t* TextJoiner::MakeRoom(uint64_t size) {
  const uint64_t needed = text_.size() + size;
  if (needed <= text_.capacity() && text_.data() != nullptr) return text_.end();
  const uint64_t count = offsets_.offsets().size() - 1;
  uint64_t guess = 0;
  if (count != 0 && count < expected_count_) {
    guess = static_cast<uint64_t>(std::min<UInt128>(
        UInt128{text_.size()} * expected_count_ * 9 / (UInt128{count} * 8), kMaxText));
    guess = std::min(guess, text_.size() < kSampleSize ? 2 * kSampleSize : 512 * text_.size());
  }
  text_.Reserve(std::max(guess, text_.size()) + size);
  return text_.end();
}

void TextJoiner::Add(Bytes stored) {
  if (symbols_ == nullptr) {
    const uint32_t begin = offsets_.text_size();
    if (stored.size() > kMaxText)
      throw LimitError("a value of {} bytes is too large", stored.size());
    if (!stored.empty()) CopyPadded(MakeRoom(stored.size()), stored);
    *offsets_.Extend(1, stored.size()) = begin + stored.size();
    text_.Extend(stored.size());
    return;
  }
  if (gathered_offsets_.empty()) gathered_offsets_.Push(0);
  if (stored.size() > kMaxText) throw LimitError("a value of {} bytes is too large", stored.size());
  if (!stored.empty()) CopyPadded(gathered_.Extend(stored.size()), stored);
  gathered_offsets_.Push(gathered_.size());
  if (gathered_.size() >= kGatheredCodes) DecodeGathered();
}

void TextJoiner::DecodeGathered() {
  if (gathered_offsets_.empty()) return;
  AddJoined<uint32_t>(gathered_.data(), gathered_offsets_);
  gathered_.Resize(0);
  gathered_offsets_.Resize(0);
}

template <class Offset>
void TextJoiner::AddJoined(const uint8_t* stored, std::span<const Offset> offsets) {
  const size_t count = offsets.size() - 1;
  const Offset first = offsets.front();
  const Bytes all(stored + first, offsets.back() - first);
  const Offset* __restrict from = offsets.data() + 1;
  const uint32_t begin = offsets_.text_size();
  if (symbols_ == nullptr) {
    CopyBytes(MakeRoom(all.size()), all.data(), all.size());
    uint32_t* __restrict ends = offsets_.Extend(count, all.size());
    for (size_t i = 0; i < count; ++i) ends[i] = begin + (from[i] - first);
    text_.Extend(all.size());
    return;
  }
  const uint64_t most = FsstDecoder::LargestText(all.size());
  if (most > std::numeric_limits<uint32_t>::max()) {
    throw LimitError("{} bytes of FSST codes are too many to decode at once", all.size());
  }
  places_.Resize(all.size() + 1);
  const uint32_t* places = places_.data();
  ascii_ &= symbols_->DecodeWithPlaces(all, MakeRoom(most), places_.data()).ascii;
  uint32_t* __restrict ends = offsets_.Extend(count, places[all.size()]);
  for (size_t i = 0; i < count; ++i) ends[i] = begin + places[from[i] - first];
  text_.Extend(places[all.size()]);
}

template <class Offset>
void TextJoiner::AddRows(Bytes buffer, const Offset* offsets, const Rows& rows) {
  if (!rows.is_range()) {
    for (uint64_t i = 0; i < rows.size(); ++i) {
      const Offset* edges = offsets + rows[i];
      if (edges[0] > edges[1] || edges[1] > buffer.size()) ThrowBadOffsets();
      Add(buffer.subspan(edges[0], edges[1] - edges[0]));
    }
    return;
  }
  const std::span own(offsets + rows[0], rows.size() + 1);
  Offset descents = 0;
  for (size_t i = 1; i < own.size(); ++i) descents |= own[i] < own[i - 1];
  if (descents != 0 || own.back() > buffer.size()) ThrowBadOffsets();
  DecodeGathered();
  AddJoined(buffer.data(), own);
}

void TextJoiner::AddFromChunk(Bytes buffer, size_t offset_width, uint64_t count, const Rows& rows) {
  if (count >= buffer.size() / offset_width) throw CorruptError("a chunk is short of offsets");
  if (offset_width == sizeof(uint32_t)) {
    return AddRows(buffer, reinterpret_cast<const uint32_t*>(buffer.data()), rows);
  }
  AddRows(buffer, reinterpret_cast<const uint64_t*>(buffer.data()), rows);
}

void TextJoiner::AppendTo(Builder& out) {
  DecodeGathered();
  nodes::AppendText(text_.Finish(), offsets_, out, ascii_);
}

}  // namespace wimble::lance
