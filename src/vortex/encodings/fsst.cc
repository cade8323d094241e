// FSST: each byte of the codes stands for one of up to 255 symbols of 1 to 8 bytes, except that 255
// says that the next byte stands for itself.
//
//   metadata   1 ptype of the lengths   2 ptype of the code offsets
//   buffers    symbols (8 bytes each), their sizes (a byte each), codes
//   children   decoded lengths, code offsets (a row more), [validity]
//
// Up to release 0.58 there were two buffers, and the children were the codes, as a varbin array
// that carried the validity, and then the lengths.

#include "codecs/fsst_decoder.h"
#include "nodes/composites.h"
#include "nodes/text.h"
#include "nodes/varbin.h"
#include "vortex/encodings/wire.h"
#include "vortex/registry.h"

namespace wimble::vortex {
namespace {

struct FsstParts {
  StoredBuffer symbols;
  StoredBuffer symbol_sizes;
  StoredBuffer codes;
};

class FsstNode final : public CodedTextNode {
 public:
  FsstNode(const ArrayParser& in, FsstParts parts, NodePtr lengths, NodePtr code_offsets)
      : CodedTextNode(in.dtype(), std::move(lengths), std::move(code_offsets), parts.codes.size()),
        parts_(std::move(parts)),
        memo_(in.file()) {}

 private:
  DecodedText Expand(ReadSet& reads, std::span<const RowRange> codes,
                     std::span<uint8_t> text) const override {
    static_assert(FsstDecoder::kSlack <= kTextSlack);
    const auto decoder = memo_.Get(reads, 0, [&] {
      return FsstDecoder(parts_.symbols.GetAll(reads).bytes(),
                         parts_.symbol_sizes.GetAll(reads).bytes());
    });
    return decoder->Decode(JoinExtents(reads, parts_.codes, codes).bytes(), text);
  }

  FsstParts parts_;
  Memo memo_;
};

}  // namespace

template <>
NodePtr Parse<"vortex.fsst">(ArrayParser& in) {
  in.RequireType(in.type().is_text());
  const Message metadata = in.metadata();
  const StoredBuffer symbols = in.NextBuffer();
  const StoredBuffer sizes = in.NextBuffer();
  if (in.buffers_left() == 0) {
    const auto codes = std::dynamic_pointer_cast<const VarBinNode>(
        in.NextChild("codes", {MakeType(TypeId::kBinary), in.dtype().nullable}, in.length()));
    in.Require(codes != nullptr, "has codes that are not a varbin array");
    NodePtr lengths = in.NextIntegers("lengths", metadata.Number(1), in.length());
    return WithValidity(std::make_shared<FsstNode>(in, FsstParts{symbols, sizes, codes->text()},
                                                   std::move(lengths), codes->offsets()),
                        codes->validity());
  }
  NodePtr lengths = in.NextIntegers("lengths", metadata.Number(1), in.length());
  NodePtr offsets = in.NextIntegers("code offsets", metadata.Number(2), in.length() + 1);
  auto node = std::make_shared<FsstNode>(in, FsstParts{symbols, sizes, in.NextBuffer()},
                                         std::move(lengths), std::move(offsets));
  return WithValidity(std::move(node), in.NextValidity());
}

Encoded wire::Fsst(Buffer symbols, Buffer symbol_lengths, Buffer codes, Encoded lengths,
                   Encoded code_offsets, ValidityChild validity) {
  return Encoded{
      "vortex.fsst",
      lengths.length,
      {},
      MessageWriter()
          .Number(1, ToPType(lengths.number))
          .Number(2, ToPType(code_offsets.number))
          .Finish(),
      {{std::move(symbols), sizeof(uint64_t)}, {std::move(symbol_lengths)}, {std::move(codes)}}}
      .With(std::move(lengths), std::move(code_offsets), std::move(validity));
}

Encoded wire::LegacyFsst(Buffer symbols, Buffer symbol_lengths, Buffer codes, Encoded lengths,
                         Encoded code_offsets, ValidityChild validity) {
  return Encoded{"vortex.fsst",
                 lengths.length,
                 {},
                 MessageWriter().Number(1, ToPType(lengths.number)).Finish(),
                 {{std::move(symbols), sizeof(uint64_t)}, {std::move(symbol_lengths)}}}
      .With(VarBin(std::move(codes), std::move(code_offsets), std::move(validity)),
            std::move(lengths));
}

}  // namespace wimble::vortex
