#include <limits>

#include "kernels/masks.h"
#include "kernels/values.h"
#include "nodes/composites.h"
#include "nodes/selection.h"

namespace wimble::nodes {
namespace {

constexpr uint64_t kFewValues = 256;

// Which values match a predicate.
struct Matches {
  explicit Matches(Bitmap matching) : bits(std::move(matching)) {
    if (bits.size() == 0) return;
    // Codes that match, or that do not, often form one stretch: a single value always does.
    const bool first = bits[0];
    const uint64_t others = first ? bits.size() - bits.Count() : bits.Count();
    uint64_t last = 0;
    uint64_t begin = bits.size();
    bits.ForEach(!first, [&](uint64_t code) {
      begin = std::min(begin, code);
      last = code;
    });
    if (others == 0 || last - begin + 1 == others) stretch = RowRange{begin, begin + others};
  }

  uint64_t size_bytes() const { return bits.size() / 8; }

  Bitmap bits;
  std::optional<RowRange> stretch;  // The codes whose result differs from that of code 0.
};

class DictionaryNode final : public IndirectNode {
 public:
  DictionaryNode(DType dtype, NodePtr codes, NodePtr values, const DataFile& file)
      : IndirectNode(std::move(dtype), codes->length(), std::move(values)),
        codes_(std::move(codes)),
        values_memo_(file),
        matches_memo_(file) {}

 private:
  // The whole dictionary is decoded, and kept, unless it is far larger than the read. Then the
  // rows' values alone are, as for any IndirectNode.
  bool WorthKeeping(const Rows& rows) const {
    constexpr uint64_t kSmallDictionary = 4096;
    const uint64_t size = values().length();
    return size != 0 && size <= std::numeric_limits<uint32_t>::max() &&
           size <= std::max(kSmallDictionary, 32 * rows.size());
  }

  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    const Type& wanted = *out.type();
    if (!WorthKeeping(rows) || wanted.shape() >= Shape::kList) {
      return IndirectNode::Decode(reads, rows, out);
    }
    // Narrow offsets might not reach all of the text.
    const TypePtr& type =
        wanted.shape() == Shape::kText
            ? MakeType(wanted.is_utf8() ? TypeId::kLargeString : TypeId::kLargeBinary)
            : out.type();
    const auto dictionary = values_memo_.Get(reads, static_cast<uint64_t>(type->id), [&] {
      return ReadArray(reads, values(), values().all_rows(), type);
    });
    out.ApplyValidity(VisitPicks(reads, rows, [&](std::span<const uint32_t> picks) {
      out.AppendPicked(*dictionary, picks);
    }));
  }

  bool TestEncoded(ReadSet& reads, const Predicate& predicate, const Rows& rows,
                   Bitmap& out) const override {
    if (!WorthKeeping(rows)) return IndirectNode::TestEncoded(reads, predicate, rows, out);
    const auto matches = matches_memo_.Get(reads, predicate.id, [&] {
      Bitmap bits(reads.memory());
      values().Test(reads, predicate, values().all_rows(), bits);
      return Matches(std::move(bits));
    });
    if (const auto& stretch = matches->stretch) {
      Predicate on_codes{codes_->dtype().type, NoValue{}, matches->bits[0], predicate.matches_null};
      if (!stretch->empty()) on_codes.test = IntegerRange{stretch->begin, stretch->end - 1};
      codes_->Test(reads, on_codes, rows, out);
      return true;
    }
    const auto pick = [&](std::span<const uint32_t> picks) {
      out.AppendPicked(matches->bits.data(), picks);
    };
    ApplyNulls(predicate,
               values().length() <= kFewValues ? PickFew(reads, rows, matches->bits, out)
                                               : VisitPicks(reads, rows, pick),
               out);
    return true;
  }

  bool AddReads(ReadSet& reads, const Rows& rows) const override {
    const bool missing = codes_->Plan(reads, rows);
    return values().Plan(reads, values().all_rows()) || missing;
  }

  Validity PickFew(ReadSet& reads, const Rows& rows, const Bitmap& table, Bitmap& out) const {
    const size_t width = codes_->number().width;
    std::array<uint64_t, kBlockRows / 64 + 1> bits{};
    bool in_range = true;
    Validity valid = codes_->Visit(reads, rows, [&](const void* codes, size_t count) {
      in_range &= Kernels<ValueKernels>().greatest(width, codes, count) < table.size();
      Kernels<MaskKernels>().pick_few(table.data(), width, codes, count, bits.data());
      out.Append(bits.data(), 0, count);
    });
    if (!in_range) Resolve(reads, rows, valid);  // Throws, unless all such codes are null.
    return valid;
  }

  // Visits the codes, each made safe to index with.
  Validity VisitPicks(ReadSet& reads, const Rows& rows,
                      FunctionRef<void(std::span<const uint32_t>)> visit) const {
    const size_t width = codes_->number().width;
    alignas(kBufferAlignment) std::array<uint32_t, kBlockRows> picks;
    bool in_range = true;
    Validity valid = codes_->Visit(reads, rows, [&](const void* codes, size_t count) {
      in_range &=
          Kernels<ValueKernels>().to_picks(width, codes, count, values().length(), picks.data());
      visit({picks.data(), count});
    });
    if (!in_range) Resolve(reads, rows, valid);  // Throws, unless all such codes are null.
    return valid;
  }

  Indirection Resolve(ReadSet& reads, const Rows& rows, Validity& valid) const override {
    Vec<uint64_t> codes(reads.memory());
    codes.Reserve(rows.size());
    valid = codes_->Visit(reads, rows, [&](const void* block, size_t count) {
      Kernels<ValueKernels>().resize(codes_->number(), block, count, sizeof(uint64_t),
                                     codes.Extend(count));
    });
    return Deduplicate(codes, valid, values().length(), reads.memory());
  }

  NodePtr codes_;
  Memo values_memo_;   // By type.
  Memo matches_memo_;  // By predicate.
};

}  // namespace

NodePtr MakeDictionary(DType dtype, NodePtr codes, NodePtr values, const DataFile& file) {
  return std::make_shared<DictionaryNode>(std::move(dtype), std::move(codes), std::move(values),
                                          file);
}

}  // namespace wimble::nodes
