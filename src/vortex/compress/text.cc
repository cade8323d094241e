// Schemes that replace common substrings with codes.

#include "codecs/fsst_encoder.h"
#include "codecs/onpair_encoder.h"
#include "vortex/compress/scheme.h"
#include "write/canonical.h"

namespace wimble::vortex {
namespace {

// Only training tells how well text compresses. These guesses are about the best that happens.
constexpr double kOnPairRatio = 0.2;
constexpr double kFsstRatio = 0.35;
// A length and an offset, bit-packed or entropy-coded.
constexpr double kRowSize = 1.5;
constexpr double kCompactRowSize = 0.1;

std::optional<double> GuessSize(const Values& values, const Cascade& cascade, double ratio,
                                double table_size) {
  const size_t size = values.strings().size_bytes();
  if (size == 0 || size > kMaxCodedText) return std::nullopt;
  return size * ratio + values.count() * (cascade.compact() ? kCompactRowSize : kRowSize) +
         table_size;
}

Encoded CompressLengths(const Values& values, const Cascade& cascade) {
  const uint32_t* offsets = values.strings().offsets.data();
  Vec<uint32_t> lengths(values.memory(), values.count());
  for (size_t row = 0; row < lengths.size(); ++row) lengths[row] = offsets[row + 1] - offsets[row];
  return cascade.CompressIndices(std::move(lengths));
}

template <class T>
Buffer CopyOf(std::span<const T> values, Memory& memory) {
  return memory.Copy({reinterpret_cast<const uint8_t*>(values.data()), values.size_bytes()});
}

std::optional<Encoded> EncodeFsst(const Values& values, const Cascade& cascade, double limit) {
  Memory& memory = values.memory();
  const FsstEncoder encoder = FsstEncoder::Train(values.strings(), memory);
  if (GuessSize(values, cascade, encoder.code_bytes_per_text_byte(), 0) > limit)
    return std::nullopt;
  auto [codes, offsets] = encoder.Encode(values.strings(), memory);
  const auto form =
      cascade.permissions().Has(Form::kThreeBufferFsst) ? wire::Fsst : wire::LegacyFsst;
  return form(CopyOf(encoder.symbols(), memory), CopyOf(encoder.symbol_lengths(), memory),
              codes.Finish(), CompressLengths(values, cascade),
              cascade.CompressIndices(std::move(offsets)),
              cascade.CompressValidity(values.array()));
}

std::optional<Proposal> ProposeFsst(Values& values, const Cascade& cascade, double) {
  const auto size = GuessSize(values, cascade, kFsstRatio, 8 * kNodeSize);
  if (!size) return std::nullopt;
  return Proposal{*size,
                  [&values, &cascade](double limit) { return EncodeFsst(values, cascade, limit); }};
}

std::optional<Encoded> EncodeOnPair(const Values& values, const Cascade& cascade, double limit) {
  Memory& memory = values.memory();
  const OnPairEncoder encoder = OnPairEncoder::Train(values.strings(), memory);
  if (GuessSize(values, cascade, encoder.code_bytes_per_text_byte(), encoder.token_bytes().size()) >
      limit) {
    return std::nullopt;
  }
  auto [codes, offsets] = encoder.Encode(values.strings(), memory);
  Vec<uint32_t> token_offsets(memory);
  token_offsets.Append(encoder.token_offsets());
  const Cascade shallow = cascade.Shallow();
  return wire::OnPair(encoder.token_bytes(), shallow.CompressIndices(std::move(token_offsets)),
                      shallow.Compress(NumberArray(std::move(codes))),
                      cascade.CompressIndices(std::move(offsets)), CompressLengths(values, cascade),
                      cascade.CompressValidity(values.array()));
}

std::optional<Proposal> ProposeOnPair(Values& values, const Cascade& cascade, double) {
  const auto size = GuessSize(values, cascade, kOnPairRatio, 4096);
  if (!size || !values.type().is_utf8()) return std::nullopt;
  return Proposal{
      *size, [&values, &cascade](double limit) { return EncodeOnPair(values, cascade, limit); }};
}

}  // namespace

const Scheme kFsst{
    .ids = {"vortex.fsst"}, .kinds = Scheme::kText, .handicap = 1.04, .propose = ProposeFsst};

const Scheme kOnPair{
    .ids = {"vortex.onpair"}, .kinds = Scheme::kText, .handicap = 1.04, .propose = ProposeOnPair};

}  // namespace wimble::vortex
