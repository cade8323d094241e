// Frames of zstd. Only valid values are stored: numbers as they are, and each string as a u32 size
// and then its bytes.
//
//   metadata   1 size of the dictionary   2 for each frame: {1 plain size, 2 count of values}
//   buffers    [the dictionary], the frames
//   children   [validity]

#include "codecs/zstd.h"

#include "array/flat_builders.h"
#include "nodes/text.h"
#include "vortex/encodings/paged.h"
#include "vortex/encodings/wire.h"
#include "vortex/registry.h"

namespace wimble::vortex {
namespace {

class ZstdFrame final : public PageNode {
 public:
  ZstdFrame(const ArrayParser& in, uint64_t length, uint64_t plain_size, StoredBuffer frame,
            std::optional<StoredBuffer> dictionary)
      : PageNode(in, length),
        plain_size_(plain_size),
        frame_(std::move(frame)),
        dictionary_(std::move(dictionary)) {}

 private:
  void DecodePage(ReadSet& reads, Builder& out) const override {
    const Buffer frame = frame_.GetAll(reads);
    const Buffer dictionary = dictionary_ ? dictionary_->GetAll(reads) : Buffer();
    CheckZstdSize(frame.bytes(), plain_size_);
    const auto decompress = [&](uint8_t* to) {
      ZstdDecompress(frame.bytes(), {to, plain_size_}, dictionary.bytes());
    };
    if (!dtype().type->is_text()) return decompress(out.As<FixedBuilder>().Extend(length()));

    const Buffer plain = reads.memory().Allocate(plain_size_);
    decompress(plain.Mutable());
    const Buffer text = reads.memory().Allocate(plain_size_);
    uint8_t* to = text.Mutable();
    ByteReader strings(plain.bytes(), "a zstd frame of strings");
    TextOffsets offsets(reads.memory(), length());
    offsets.Add(length(), [&](size_t) {
      const Bytes value = strings.Take(strings.Read<uint32_t>());
      std::memcpy(to, value.data(), kBufferPadding);
      if (value.size() > kBufferPadding) std::memcpy(to, value.data(), value.size());
      to += value.size();
      return value.size();
    });
    if (strings.remaining() != 0) throw CorruptError("a zstd frame has more strings than it says");
    AppendText(text.Slice(0, offsets.text_size()), offsets, out);
  }

  uint64_t plain_size_;
  StoredBuffer frame_;
  std::optional<StoredBuffer> dictionary_;
};

}  // namespace

template <>
NodePtr Parse<"vortex.zstd">(ArrayParser& in) {
  const bool is_text = in.type().is_text();
  const size_t least_width = is_text ? sizeof(uint32_t) : in.RequireNumbers().width;
  const Message metadata = in.metadata();
  std::optional<StoredBuffer> dictionary;
  if (metadata.Number(1) != 0) dictionary = in.NextBuffer();
  std::vector<NodePtr> frames;
  for (const Bytes bytes : metadata.Blobs(2)) {
    const Message frame(bytes);
    const uint64_t size = frame.Number(1);
    // Early releases stored no count, and only numbers.
    const uint64_t count = frame.Has(2) || is_text ? frame.Number(2) : size / least_width;
    in.Require(count <= size / least_width && (is_text || count * least_width == size),
               "has a frame of the wrong size");
    frames.push_back(std::make_shared<ZstdFrame>(in, count, size, in.NextBuffer(), dictionary));
  }
  return SpreadPages(in, std::move(frames));
}

Encoded wire::Zstd(NumberType number, uint64_t length, std::vector<wire::ZstdFrame> frames,
                   ValidityChild validity) {
  Encoded array{"vortex.zstd", length, number};
  MessageWriter metadata;
  for (wire::ZstdFrame& frame : frames) {
    metadata.Blob(
        2, MessageWriter().Number(1, frame.plain_size).Number(2, frame.value_count).Finish());
    array.buffers.push_back({std::move(frame.bytes)});
  }
  array.metadata = metadata.Finish();
  return std::move(array).With(std::move(validity));
}

}  // namespace wimble::vortex
