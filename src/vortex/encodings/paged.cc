#include "vortex/encodings/paged.h"

#include "nodes/composites.h"
#include "nodes/selection.h"

namespace wimble::vortex {
namespace {

// Validity that can say how many valid rows come before any row.
struct RankedBits {
  explicit RankedBits(Bitmap all) : bits(std::move(all)), before_word(bits.memory(), 1, 0) {
    for (const uint64_t word : bits.words())
      before_word.Push(before_word.back() + std::popcount(word));
  }

  uint64_t Rank(uint64_t row) const {
    if (row % 64 == 0) return before_word[row / 64];
    return before_word[row / 64] + std::popcount(bits.words()[row / 64] << (64 - row % 64));
  }
  uint64_t size_bytes() const { return bits.size() / 4; }

  Bitmap bits;
  Vec<uint64_t> before_word;
};

class SpreadNode final : public IndirectNode {
 public:
  SpreadNode(const ArrayParser& in, NodePtr values, NodePtr validity)
      : IndirectNode(in.dtype(), in.length(), std::move(values)),
        validity_(std::move(validity)),
        memo_(in.file()) {}

 private:
  Indirection Resolve(ReadSet& reads, const Rows& rows, Validity& valid) const override {
    const auto ranked = memo_.Get(reads, 0, [&] {
      RankedBits all(ReadBits(reads, *validity_, all_rows()));
      if (all.Rank(length()) != values().length()) {
        throw CorruptError("{} rows are valid, but {} values stored", all.Rank(length()),
                           values().length());
      }
      return all;
    });
    Indirection result{RowList(reads.memory()), Vec<uint32_t>(reads.memory(), rows.size(), 0)};
    valid.emplace(reads.memory());
    if (rows.is_range()) {
      valid->Append(ranked->bits.data(), rows[0], rows.size());
      result.distinct =
          RowList(reads.memory(), {ranked->Rank(rows[0]), ranked->Rank(rows.bounds().end)});
    } else {
      for (uint64_t i = 0; i < rows.size(); ++i) valid->Push(ranked->bits[rows[i]]);
      valid->ForEach(true, [&](uint64_t i) { result.distinct.Push(ranked->Rank(rows[i])); });
    }
    uint32_t next = 0;
    valid->ForEach(true, [&](uint64_t i) { result.picks[i] = next++; });
    return result;
  }

  NodePtr validity_;
  Memo memo_;
};

}  // namespace

void PageNode::Decode(ReadSet& reads, const Rows& rows, Builder& out) const {
  if (rows.size() == length()) return DecodePage(reads, out);
  const auto page = memo_.Get(reads, static_cast<uint64_t>(out.type()->id),
                              [&] { return ReadArray(reads, *this, all_rows(), out.type()); });
  out.Append(*page, rows);
}

NodePtr SpreadPages(ArrayParser& in, std::vector<NodePtr> pages) {
  NodePtr values = MakeChunked(in.dtype().NonNullable(), std::move(pages));
  NodePtr validity = in.NextValidity();
  in.Require(validity ? values->length() <= in.length() : values->length() == in.length(),
             "has the wrong number of values");
  if (!validity) return values;
  return std::make_shared<SpreadNode>(in, std::move(values), std::move(validity));
}

}  // namespace wimble::vortex
