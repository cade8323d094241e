// ALP for "real doubles": a float's bits are cut in two. The left part, of at most 16 bits, comes
// from a dictionary of up to eight, or from a patch; the right part is stored as it is.
//
//   metadata   1 bits in the right part   2 size of the dictionary   3 the dictionary
//              4 ptype of the left codes   5 patches, which replace the looked-up left part
//   children   left codes, right parts, [patches...]

#include "kernels/values.h"
#include "vortex/encodings/patches.h"
#include "vortex/registry.h"

namespace wimble::vortex {
namespace {

using LeftDictionary = std::array<uint16_t, 8>;

class AlpRdNode final : public NumberNode {
 public:
  AlpRdNode(DType dtype, unsigned right_bits, const LeftDictionary& dictionary, NodePtr left_codes,
            NodePtr right_parts, std::optional<Patches> patches)
      : NumberNode(std::move(dtype), left_codes->length()),
        right_bits_(right_bits),
        dictionary_(dictionary),
        left_codes_(std::move(left_codes)),
        right_parts_(std::move(right_parts)),
        patches_(std::move(patches)) {}

 private:
  Validity DecodeBlocks(ReadSet& reads, const Rows& rows, BlockVisitor visit) const override {
    const ValueKernels& kernels = Kernels<ValueKernels>();
    const size_t code_width = left_codes_->number().width;
    Vec<uint16_t> left(reads.memory());
    left.Reserve(rows.size());
    Validity valid = left_codes_->Visit(reads, rows, [&](const void* codes, size_t count) {
      // A code under a patch or a null may be anything.
      kernels.pick_of_eight(dictionary_.data(), code_width, codes, count, left.Extend(count));
    });
    if (patches_) {
      const Patches::Hits hits = patches_->Find(reads, rows);
      const Vec<uint64_t> parts = ReadIndices(reads, patches_->values(), hits.patches.rows());
      for (size_t i = 0; i < parts.size(); ++i) left[hits.positions[i]] = parts[i];
    }
    const size_t width = number().width;
    const uint16_t* next_left = left.data();
    Block scratch;
    right_parts_->Visit(reads, rows, [&](const void* right, size_t count) {
      void* floats = visit.Place(count, scratch);
      kernels.join_bits(width, next_left, right_bits_, right, count, floats);
      visit(floats, count);
      next_left += count;
    });
    return valid;
  }

  unsigned right_bits_;
  LeftDictionary dictionary_;
  NodePtr left_codes_;
  NodePtr right_parts_;
  std::optional<Patches> patches_;
};

}  // namespace

template <>
NodePtr Parse<"vortex.alprd">(ArrayParser& in) {
  in.RequireType(in.type().id == TypeId::kFloat32 || in.type().id == TypeId::kFloat64);
  const NumberType bits{NumberKind::kUnsigned, in.RequireNumbers().width};
  const Message metadata = in.metadata();
  const std::vector<uint64_t> entries = metadata.Numbers(3);
  LeftDictionary dictionary{};
  const uint64_t size = metadata.Number(2);
  in.Require(size <= std::min(entries.size(), dictionary.size()), "has a bad dictionary");
  in.Require(metadata.Number(1) < bits.bits(), "has too wide a right part");
  std::copy_n(entries.begin(), size, dictionary.begin());

  NodePtr left =
      in.NextIntegers("left codes", metadata.Number(4), in.length(), in.dtype().nullable);
  NodePtr right = in.NextChild("right parts", DType::Of(bits), in.length());
  auto patches = Patches::Parse(in, metadata, 5, left->dtype().NonNullable());
  return std::make_shared<AlpRdNode>(in.dtype(), metadata.Number(1), dictionary, std::move(left),
                                     std::move(right), std::move(patches));
}

Encoded wire::AlpRd(unsigned right_bit_width, std::span<const uint16_t> dictionary,
                    Encoded left_codes, Encoded right_parts, std::optional<wire::Patches> patches) {
  MessageWriter metadata;
  metadata.Number(1, right_bit_width)
      .Number(2, dictionary.size())
      .Packed(3, std::vector<uint64_t>(dictionary.begin(), dictionary.end()))
      .Number(4, ToPType(left_codes.number));
  Encoded array =
      Encoded{"vortex.alprd", left_codes.length, {NumberKind::kFloat, right_parts.number.width}}
          .With(std::move(left_codes), std::move(right_parts));
  AddPatches(std::move(patches), 5, metadata, array);
  array.metadata = metadata.Finish();
  return array;
}

}  // namespace wimble::vortex
