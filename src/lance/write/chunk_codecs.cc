#include "lance/write/chunk_codecs.h"

#include <algorithm>

#include "kernels/bitpack.h"

namespace wimble::lance {
namespace {

// The most that older readers take.
constexpr uint64_t kMaxChunkLength = 4096;

// Calls `append`, and pads what it appended.
template <class Append>
uint32_t AppendBuffer(Vec<uint8_t>& out, const Append& append) {
  const size_t start = out.size();
  append();
  const size_t size = out.size() - start;
  PadTo(8, start, out);
  return size;
}

class Flat final : public ChunkCodec {
 public:
  Flat(FlatValues values, uint64_t chunk_size)
      : ChunkCodec(values.count, chunk_size), values_(std::move(values)) {}

  std::string Describe() const override { return values_.codec; }
  size_t buffer_count() const override { return values_.planes.size(); }

  void Append(RowRange values, Vec<uint8_t>& out, std::span<uint32_t> sizes) override {
    for (size_t i = 0; i < sizes.size(); ++i) {
      sizes[i] = AppendBuffer(out, [&] { values_.planes[i].Append(values, out); });
    }
  }

 private:
  uint64_t SizeOf(RowRange values) override {
    uint64_t size = 0;
    for (const Plane& plane : values_.planes) size += plane.SizeOf(values.size());
    return size;
  }

  FlatValues values_;
};

// A chunk is its bit width, as a value, and one FastLanes block.
class Packed final : public ChunkCodec {
 public:
  explicit Packed(Words words) : ChunkCodec(words.count, 0), words_(words) {}

  std::string Describe() const override {
    return OneOf(CodecArm::kInlinePacking, MessageWriter().Number(1, 8 * words_.width));
  }
  uint64_t ChunkLength(uint64_t /*begin*/) override { return kBlockRows; }

  void Append(RowRange values, Vec<uint8_t>& out, std::span<uint32_t> sizes) override {
    const Words block = words_.Slice(values.begin, values.size());
    const unsigned bit_width = block.BitWidth();
    sizes[0] = AppendBuffer(out, [&] {
      AppendNumber(bit_width, block.width, out);
      AppendPackedBlock(block, bit_width, out);
    });
  }

 private:
  uint64_t SizeOf(RowRange values) override {
    constexpr uint64_t kFraming = 20;  // Beside the others, these chunks are many.
    uint64_t size = 0;
    for (uint64_t at = values.begin; at < values.end; at += kBlockRows) {
      const Words block = words_.Slice(at, std::min<uint64_t>(kBlockRows, values.end - at));
      size += kFraming + PackedBlockSize(block.BitWidth());
    }
    return size;
  }

  Words words_;
};

class Runs final : public ChunkCodec {
 public:
  Runs(Words words, uint64_t chunk_size) : ChunkCodec(words.count, chunk_size), words_(words) {}

  std::string Describe() const override { return RunsCodec(words_.width); }
  size_t buffer_count() const override { return 2; }

  // From a few stretches, since most values have no runs to speak of.
  double EstimateSize() override {
    constexpr uint64_t kStretch = 256;
    const uint64_t step = std::max(kStretch, count() / 32);
    double size = 0;
    for (uint64_t at = 0; at < count(); at += step) {
      const RowRange stretch{at, std::min(at + kStretch, count())};
      size += static_cast<double>(SizeOf(stretch) * std::min(step, count() - at)) / stretch.size();
    }
    return size;
  }

  void Append(RowRange values, Vec<uint8_t>& out, std::span<uint32_t> sizes) override {
    Vec<uint8_t> lengths(out.memory());
    sizes[0] = AppendBuffer(
        out, [&] { AppendRuns(words_.Slice(values.begin, values.size()), out, lengths); });
    sizes[1] = AppendBuffer(out, [&] { out.Append(lengths); });
  }

 private:
  uint64_t SizeOf(RowRange values) override {
    return words_.Slice(values.begin, values.size()).CountRuns() * (words_.width + 1);
  }

  Words words_;
};

// Byte 0 of every value, then byte 1, and so on.
class ByteSplit final : public ChunkCodec {
 public:
  ByteSplit(Words words, uint64_t chunk_size)
      : ChunkCodec(words.count, chunk_size), words_(words) {}

  std::string Describe() const override {
    return OneOf(CodecArm::kByteSplit, MessageWriter().Blob(1, FlatCodec(8 * words_.width)));
  }

  void Append(RowRange values, Vec<uint8_t>& out, std::span<uint32_t> sizes) override {
    const Words words = words_.Slice(values.begin, values.size());
    sizes[0] = AppendBuffer(out, [&] {
      uint8_t* to = out.Extend(words.bytes().size());
      words.width == 4 ? Split<uint32_t>(words, to) : Split<uint64_t>(words, to);
    });
  }

 private:
  template <class T>
  static void Split(const Words words, uint8_t* __restrict to) {
    for (size_t byte = 0; byte < sizeof(T); ++byte, to += words.count) {
      for (uint64_t i = 0; i < words.count; ++i) {
        to[i] = LoadAt<T>(words.data + i * sizeof(T)) >> 8 * byte;
      }
    }
  }

  uint64_t SizeOf(RowRange values) override { return values.size() * words_.width; }

  Words words_;
};

// Offsets, which count from the buffer's start, and then the text.
class Variable : public ChunkCodec {
 public:
  Variable(JoinedStrings strings, size_t offset_width, uint64_t chunk_size)
      : ChunkCodec(strings.count(), chunk_size), strings_(strings), offset_width_(offset_width) {}

  std::string Describe() const override { return VariableCodec(offset_width_); }

  void Append(RowRange values, Vec<uint8_t>& out, std::span<uint32_t> sizes) override {
    sizes[0] = AppendBuffer(out, [&, start = out.size()] {
      AppendStrings(Part(values), offset_width_, (values.size() + 1) * offset_width_, out);
      PadTo(offset_width_, start, out);
    });
  }

 protected:
  virtual JoinedStrings strings() { return strings_; }
  size_t offset_width() const { return offset_width_; }

 private:
  JoinedStrings Part(RowRange values) {
    const JoinedStrings all = strings();
    return {all.text, all.offsets.subspan(values.begin, values.size() + 1)};
  }

  uint64_t SizeOf(RowRange values) override {
    return Part(values).size_bytes() + (values.size() + 1) * offset_width_;
  }

  JoinedStrings strings_;
  size_t offset_width_;
};

// Encodes nothing until it must.
class Fsst final : public Variable {
 public:
  Fsst(JoinedStrings strings, FsstEncoder encoder, size_t offset_width, uint64_t chunk_size,
       Memory& memory)
      : Variable(strings, offset_width, chunk_size),
        encoder_(std::move(encoder)),
        memory_(memory) {}

  std::string Describe() const override { return FsstCodec(encoder_, offset_width()); }

  double EstimateSize() override {
    return encoder_.code_bytes_per_text_byte() * Variable::strings().size_bytes() +
           count() * offset_width();
  }

 private:
  JoinedStrings strings() override {
    if (!encoded_) encoded_ = encoder_.Encode(Variable::strings(), memory_);
    return StringsOf(*encoded_);
  }

  FsstEncoder encoder_;
  Memory& memory_;
  std::optional<FsstEncoder::Encoded> encoded_;
};

class Compressed final : public ChunkCodec {
 public:
  Compressed(CodecPtr inner, General general, Memory& memory)
      : ChunkCodec(inner->count(), 0), inner_(std::move(inner)), general_(general), raw_(memory) {}

  std::string Describe() const override { return GeneralCodec(general_, inner_->Describe()); }
  size_t buffer_count() const override { return inner_->buffer_count(); }
  uint64_t ChunkLength(uint64_t begin) override { return inner_->ChunkLength(begin); }

  // From the first chunk and one in the middle.
  double EstimateSize() override {
    Vec<uint8_t> out(raw_.memory());
    std::vector<uint32_t> sizes(buffer_count());
    uint64_t sampled = 0;
    for (const uint64_t begin : {uint64_t{0}, count() / 2}) {
      if (begin < sampled) break;
      const RowRange chunk{begin, std::min(count(), begin + ChunkLength(begin))};
      Append(chunk, out, sizes);
      sampled += chunk.size();
    }
    return static_cast<double>(out.size()) * count() / sampled;
  }

  void Append(RowRange values, Vec<uint8_t>& out, std::span<uint32_t> sizes) override {
    raw_.Resize(0);
    inner_->Append(values, raw_, sizes);
    const Bytes raw(raw_);
    const Bytes others = raw.subspan(RoundUp(sizes[0], 8));
    sizes[0] = AppendBuffer(out, [&] { AppendCompressed(raw.first(sizes[0]), general_, out); });
    out.Append(others);
  }

 private:
  uint64_t SizeOf(RowRange /*values*/) override { return 0; }

  CodecPtr inner_;
  General general_;
  Vec<uint8_t> raw_;
};

}  // namespace

uint64_t ChunkCodec::ChunkLength(uint64_t begin) {
  uint64_t length = kMaxChunkLength;
  while (length > 2 && SizeOf({begin, std::min(count_, begin + length)}) > chunk_size_) length /= 2;
  return length;
}

CodecPtr MakeFlat(FlatValues values, uint64_t chunk_size) {
  return std::make_unique<Flat>(std::move(values), chunk_size);
}

CodecPtr MakePacked(Words words) { return std::make_unique<Packed>(words); }

CodecPtr MakeRuns(Words words, uint64_t chunk_size) {
  return std::make_unique<Runs>(words, chunk_size);
}

CodecPtr MakeByteSplit(Words words, uint64_t chunk_size) {
  return std::make_unique<ByteSplit>(words, chunk_size);
}

CodecPtr MakeVariable(JoinedStrings strings, size_t offset_width, uint64_t chunk_size) {
  return std::make_unique<Variable>(strings, offset_width, chunk_size);
}

CodecPtr MakeFsst(JoinedStrings strings, const FsstEncoder& encoder, size_t offset_width,
                  uint64_t chunk_size, Memory& memory) {
  return std::make_unique<Fsst>(strings, encoder, offset_width, chunk_size, memory);
}

CodecPtr MakeGeneral(CodecPtr inner, General general, Memory& memory) {
  return std::make_unique<Compressed>(std::move(inner), general, memory);
}

}  // namespace wimble::lance
