// OnPair: a string is a sequence of codes, each standing for a token of 1 to 16 bytes.
//
//   metadata   1 ptype of the lengths   3 count of tokens   4 count of codes
//              5, 6, 7 ptypes of the token offsets, the codes and the code offsets
//   buffer     the tokens, end to end
//   children   token offsets (one more), codes, code offsets (a row more), decoded lengths,
//              [validity]

#include "kernels/text.h"
#include "kernels/values.h"
#include "nodes/composites.h"
#include "nodes/text.h"
#include "vortex/encodings/wire.h"
#include "vortex/registry.h"

namespace wimble::vortex {
namespace {

constexpr uint64_t kMaxTokens = 65536;

// Each token in a slot of its own, so that a code leads to its bytes by one aligned load.
struct TokenTable {
  using Slot [[gnu::vector_size(16)]] = uint8_t;

  uint64_t size_bytes() const { return sizes.size() * (sizeof(Slot) + 1); }

  Vec<Slot> slots;
  Vec<uint8_t> sizes;
  uint64_t ascii_count = 0;  // The tokens before this one are ASCII. Sorting makes that most.
};

size_t CountAscii(Bytes text) {
  constexpr size_t kStep = 512;
  size_t count = 0;
  while (count + kStep <= text.size() && Kernels<TextKernels>().is_ascii(&text[count], kStep))
    count += kStep;
  while (count < text.size() && text[count] < 0x80) ++count;
  return count;
}

TokenTable LoadTokens(ReadSet& reads, const StoredBuffer& bytes, const Node& offsets_node) {
  const Vec<uint64_t> offsets = ReadIndices(reads, offsets_node, offsets_node.all_rows());
  const Buffer text = bytes.GetAll(reads);
  const size_t count = offsets.size() - 1;
  TokenTable table{{reads.memory(), count}, {reads.memory(), count}};
  TokenTable::Slot* const slots = table.slots.data();
  uint8_t* const sizes = table.sizes.data();
  if (offsets[0] > text.size()) throw CorruptError("an OnPair token is malformed");
  const uint8_t* const tokens = text.data();
  const uint64_t* const ends = offsets.data() + 1;
  for (uint64_t i = 0, begin = offsets[0], limit = text.size(); i < count; begin = ends[i++]) {
    if (ends[i] - begin > sizeof(TokenTable::Slot) || ends[i] > limit) {
      throw CorruptError("an OnPair token is malformed");
    }
    sizes[i] = ends[i] - begin;
    slots[i] = LoadAt<TokenTable::Slot>(tokens + begin);
  }
  const uint64_t ascii_end = offsets[0] + CountAscii(text.bytes().subspan(offsets[0]));
  table.ascii_count = std::upper_bound(ends, ends + count, ascii_end) - ends;
  return table;
}

// Every token is stored whole, and the next overwrites its excess. Where a store goes depends on
// the loads before it, and on hosts that forbid speculation a load waits to learn where earlier
// stores go. So a group's loads, and that of the next group's codes, all come before its stores.
uint8_t* EmitTokens(const TokenTable& table, const uint16_t* codes, size_t count, uint8_t* to) {
  constexpr size_t kGroup = 8;
  using Group = std::array<uint64_t, 2>;
  const TokenTable::Slot* const slots = table.slots.data();
  const uint8_t* const sizes = table.sizes.data();
  size_t done = 0;
  for (Group next = count < kGroup ? Group{} : LoadAt<Group>(codes); done + kGroup <= count;) {
    TokenTable::Slot tokens[kGroup];
    size_t token_sizes[kGroup];
#pragma GCC unroll 8
    for (size_t i = 0; i < kGroup; ++i) {
      const size_t code = next[i / 4] >> (16 * (i % 4)) & 0xFFFF;
      tokens[i] = slots[code];
      token_sizes[i] = sizes[code];
    }
    done += kGroup;
    const uint16_t* ahead = codes + std::min(done, count - kGroup);
    next = {LoadAt<uint64_t>(ahead), LoadAt<uint64_t>(ahead + 4)};
#pragma GCC unroll 8
    for (size_t i = 0; i < kGroup; to += token_sizes[i++]) StoreAt(to, tokens[i]);
  }
  for (; done < count; to += sizes[codes[done++]]) StoreAt(to, slots[codes[done]]);
  return to;
}

class OnPairNode final : public CodedTextNode {
 public:
  OnPairNode(const ArrayParser& in, StoredBuffer tokens, NodePtr token_offsets, NodePtr codes,
             NodePtr code_offsets, NodePtr lengths)
      : CodedTextNode(in.dtype(), std::move(lengths), std::move(code_offsets), codes->length()),
        tokens_(std::move(tokens)),
        token_offsets_(std::move(token_offsets)),
        codes_(std::move(codes)),
        memo_(in.file()) {}

 private:
  DecodedText Expand(ReadSet& reads, std::span<const RowRange> extents,
                     std::span<uint8_t> text) const override {
    const auto table =
        memo_.Get(reads, 0, [&] { return LoadTokens(reads, tokens_, *token_offsets_); });
    const size_t width = codes_->number().width;
    uint8_t* to = text.data();
    bool ascii = true;
    Block resized;
    const auto expand = [&](const void* codes, size_t count) {
      const uint64_t greatest = Kernels<ValueKernels>().greatest(width, codes, count);
      if (greatest >= table->sizes.size()) throw CorruptError("an OnPair code has no token");
      const auto* narrow = static_cast<const uint16_t*>(codes);
      if (width != sizeof(uint16_t)) {
        Kernels<ValueKernels>().resize({NumberKind::kUnsigned, static_cast<uint8_t>(width)}, codes,
                                       count, sizeof(uint16_t), resized.As());
        narrow = resized.As<uint16_t>();
      }
      const uint8_t* const start = to;
      for (size_t done = 0; done < count; done += kCodesPerCheck) {
        if (to > text.data() + text.size()) throw CorruptError("strings outgrow their lengths");
        to = EmitTokens(*table, narrow + done, std::min(kCodesPerCheck, count - done), to);
      }
      ascii = ascii &&
              (greatest < table->ascii_count || Kernels<TextKernels>().is_ascii(start, to - start));
    };
    VisitExtentsOf(reads, *codes_, extents, expand);
    return {static_cast<uint64_t>(to - text.data()), ascii};
  }

  StoredBuffer tokens_;
  NodePtr token_offsets_;
  NodePtr codes_;
  Memo memo_;
};

}  // namespace

template <>
NodePtr Parse<"vortex.onpair">(ArrayParser& in) {
  in.RequireType(in.type().is_text());
  const Message metadata = in.metadata();
  in.Require(metadata.Number(3) <= kMaxTokens, "has too many tokens");
  NodePtr token_offsets =
      in.NextIntegers("token offsets", metadata.Number(5), metadata.Number(3) + 1);
  NodePtr codes = in.NextIntegers("codes", metadata.Number(6), metadata.Number(4));
  NodePtr code_offsets = in.NextIntegers("code offsets", metadata.Number(7), in.length() + 1);
  NodePtr lengths = in.NextIntegers("lengths", metadata.Number(1), in.length());
  auto node =
      std::make_shared<OnPairNode>(in, in.NextBuffer(), std::move(token_offsets), std::move(codes),
                                   std::move(code_offsets), std::move(lengths));
  return WithValidity(std::move(node), in.NextValidity());
}

Encoded wire::OnPair(Buffer token_bytes, Encoded token_offsets, Encoded codes, Encoded code_offsets,
                     Encoded lengths, ValidityChild validity) {
  return Encoded{"vortex.onpair",
                 lengths.length,
                 {},
                 MessageWriter()
                     .Number(1, ToPType(lengths.number))
                     .Number(3, token_offsets.length - 1)
                     .Number(4, codes.length)
                     .Number(5, ToPType(token_offsets.number))
                     .Number(6, ToPType(codes.number))
                     .Number(7, ToPType(code_offsets.number))
                     .Finish(),
                 {{std::move(token_bytes)}}}
      .With(std::move(token_offsets), std::move(codes), std::move(code_offsets), std::move(lengths),
            std::move(validity));
}

}  // namespace wimble::vortex
