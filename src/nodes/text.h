// What the encodings of strings share.
#pragma once

#include <span>

#include "codecs/decoded_text.h"
#include "nodes/extents.h"

namespace wimble::nodes {

// The offsets of strings being joined into one text.
class TextOffsets {
 public:
  TextOffsets(Memory& memory, uint64_t count) : offsets_(memory) {
    offsets_.Reserve(count + 1);
    offsets_.Push(0);
  }

  // Adds a string for each of `count` values of `size_at(i)`.
  template <class SizeAt>
  void Add(size_t count, const SizeAt& size_at) {
    uint64_t total = offsets_.back();
    uint64_t all_bits = 0;
    uint32_t* to = offsets_.Extend(count);
    for (size_t i = 0; i < count; ++i) {
      const uint64_t size = size_at(i);
      all_bits |= size;
      total += size;
      to[i] = total;
    }
    CheckSizes(all_bits, total);
  }

  // The same for unsigned sizes of `width` bytes.
  void Add(size_t width, const void* sizes, size_t count);

  // Adds `count` strings of `size` bytes in all. The caller writes where each ends.
  uint32_t* Extend(size_t count, uint64_t size) {
    CheckSizes(0, text_size() + size);
    return offsets_.Extend(count);
  }

  uint32_t text_size() const { return offsets_.back(); }
  std::span<const uint32_t> offsets() const { return offsets_; }

 private:
  static void CheckSizes(uint64_t all_bits, uint64_t total);

  Vec<uint32_t> offsets_;
};

// Whether `out` is of strings, and some of these are not UTF-8.
bool HasBadUtf8(const Buffer& text, const TextOffsets& offsets, const Builder& out);

// Appends the strings. Throws CorruptError if HasBadUtf8, which `known_ascii` spares checking.
void AppendText(Buffer text, const TextOffsets& offsets, Builder& out, bool known_ascii = false);

// Strings as codes that each stand for a few bytes: FSST and OnPair. Each row has its own stretch
// of the codes, and its decoded length is stored too.
class CodedTextNode : public Node {
 public:
  CodedTextNode(const DType& dtype, NodePtr lengths, NodePtr code_offsets, uint64_t code_count);

 protected:
  // No code stands for more bytes than this.
  static constexpr uint64_t kMaxCodeBytes = 16;
  // Expanding checks its room only every so many codes; this much follows the text for that.
  static constexpr size_t kCodesPerCheck = 256;
  static constexpr size_t kTextSlack = kCodesPerCheck * kMaxCodeBytes;

  // Decodes ordered extents of the codes into `text`. It stops early once it has made too much.
  virtual DecodedText Expand(ReadSet& reads, std::span<const RowRange> codes,
                             std::span<uint8_t> text) const = 0;

 private:
  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override;
  bool TestEncoded(ReadSet& reads, const Predicate& predicate, const Rows& rows,
                   Bitmap& out) const override;

  NodePtr lengths_;
  NodePtr code_offsets_;
  uint64_t code_count_;
};

}  // namespace wimble::nodes
