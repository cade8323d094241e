// The schemes of compact files, which decode a page at a time and hold no nulls.

#include <algorithm>

#include "array/builder.h"
#include "codecs/pco/pco.h"
#include "codecs/zstd.h"
#include "vortex/compress/scheme.h"

namespace wimble::vortex {
namespace {

constexpr size_t kPageValues = 8192;
constexpr size_t kMinFrameSize = 256 << 10;  // Short strings need more than a page to compress.
constexpr int kZstdLevel = 3;
constexpr double kZstdRatio = 0.1;  // About the best that happens.
constexpr size_t kMaxZstdText = 1 << 30;

Array ValidRows(const Values& values) {
  const Validity valid = values.array().CopyValidity(values.memory());
  return valid ? Take(values.array(), valid->ToIndices(), values.memory()) : values.array();
}

Encoded EncodePco(const Values& values, const Array& valid, const Cascade& cascade) {
  std::vector<wire::PcoChunk> chunks;
  for (size_t row = 0; row < valid.length; row += pco::kDefaultChunkValues) {
    pco::EncodedChunk chunk = pco::EncodeChunk(
        values.number(), valid.values.data() + row * values.width(),
        std::min(pco::kDefaultChunkValues, valid.length - row), kPageValues, values.memory());
    chunks.push_back(
        {std::move(chunk.metadata), std::move(chunk.pages), std::move(chunk.page_counts)});
  }
  return wire::Pco(values.number(), values.count(), pco::Header(), std::move(chunks),
                   cascade.CompressValidity(values.array()));
}

std::optional<Proposal> ProposePco(Values& values, const Cascade& cascade, double) {
  if (values.width() == 1) return std::nullopt;
  Array valid = ValidRows(values);
  const size_t size =
      pco::EstimateSize(values.number(), valid.values.data(), valid.length, values.memory());
  return Proposal{0.9 * size + kNodeSize, [&values, &cascade, valid = std::move(valid)](double) {
                    return EncodePco(values, valid, cascade);
                  }};
}

Encoded EncodeZstd(const Values& values, const Cascade& cascade) {
  const JoinedStrings strings = values.strings();
  std::vector<wire::ZstdFrame> frames;
  Vec<uint8_t> plain(values.memory());
  size_t count = 0;
  const auto close_frame = [&] {
    frames.push_back({ZstdCompress(plain, kZstdLevel, values.memory()), plain.size(), count});
    plain.Resize(count = 0);
  };
  for (size_t row = 0; row < values.count(); ++row) {
    if (!values.array().IsValid(row)) continue;
    StoreAt<uint32_t>(plain.Extend(sizeof(uint32_t)), strings[row].size());
    plain.Append(strings[row]);
    if (++count >= kPageValues && plain.size() >= kMinFrameSize) close_frame();
  }
  if (count != 0) close_frame();
  return wire::Zstd({}, values.count(), std::move(frames),
                    cascade.CompressValidity(values.array()));
}

std::optional<Proposal> ProposeZstd(Values& values, const Cascade& cascade, double) {
  const size_t size = values.strings().size_bytes();
  if (size > kMaxZstdText) return std::nullopt;
  return Proposal{kZstdRatio * size + values.count() / 4.0 + kNodeSize,
                  [&values, &cascade](double) { return EncodeZstd(values, cascade); }};
}

}  // namespace

const Scheme kPco{.ids = {"vortex.pco"},
                  .kinds = Scheme::kNumbers,
                  .handicap = 1.03,
                  .compact_only = true,
                  .propose = ProposePco};

const Scheme kZstd{.ids = {"vortex.zstd"},
                   .kinds = Scheme::kText,
                   .handicap = 1.05,
                   .compact_only = true,
                   .propose = ProposeZstd};

}  // namespace wimble::vortex
