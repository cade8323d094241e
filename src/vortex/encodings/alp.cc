// ALP: floats that were decimal numbers, as integers of the same width. A value is
// float(integer) x 10^factor x 10^-exponent, in that order and in the float's own precision.
// Those that do not come back exactly are patches.
//
//   metadata   1 exponent   2 factor   3 patches
//   children   integers, [patches...]

#include <cmath>

#include "codecs/alp_powers.h"
#include "kernels/values.h"
#include "vortex/encodings/patches.h"
#include "vortex/registry.h"

namespace wimble::vortex {
namespace {

class AlpNode final : public NumberNode {
 public:
  AlpNode(DType dtype, NodePtr integers, double power, double inverse,
          std::optional<Patches> patches)
      : NumberNode(std::move(dtype), integers->length()),
        integers_(std::move(integers)),
        power_(power),
        inverse_(inverse),
        patches_(std::move(patches)) {}

 private:
  Validity DecodeBlocks(ReadSet& reads, const Rows& rows, BlockVisitor visit) const override {
    Patcher patcher(reads, patches_, rows);
    const size_t width = number().width;
    Block scratch;
    return integers_->Visit(reads, rows, [&](const void* integers, size_t count) {
      void* floats = visit.Place(count, scratch);
      Kernels<ValueKernels>().scale_to_float(width, integers, count, power_, inverse_, floats);
      patcher.Apply(floats, count);
      visit(floats, count);
    });
  }

  // Decoding never reverses an order, so a range of floats is exactly some range of the integers.
  bool TestEncoded(ReadSet& reads, const Predicate& predicate, const Rows& rows,
                   Bitmap& out) const override {
    const auto* range = std::get_if<FloatRange>(&predicate.test);
    if (range == nullptr) return false;
    const Predicate on_integers{
        integers_->dtype().type,
        IntegerRange{FirstInteger([&](double value) { return value >= range->min; }),
                     FirstInteger([&](double value) { return !(value <= range->max); }) - 1},
        predicate.negated, predicate.matches_null};
    integers_->Test(reads, on_integers, rows, out);
    if (!patches_) return true;

    patches_->Retest(reads, predicate, rows, out);
    if (integers_->dtype().nullable) {  // A patch may lie under a null.
      Bitmap valid(reads.memory());
      integers_->Test(reads, {.type = on_integers.type, .negated = true}, rows, valid);
      ApplyNulls(predicate, std::move(valid), out);
    }
    return true;
  }

  // The least integer whose value passes, or one past the greatest.
  template <class Passes>
  Int128 FirstInteger(const Passes& passes) const {
    const bool narrow = number().width == sizeof(float);
    Int128 low = integers_->number().min();
    for (Int128 high = integers_->number().max() + 1; low < high;) {
      const auto middle = static_cast<int64_t>((low + high) >> 1);
      const double value = narrow ? static_cast<float>(middle) * static_cast<float>(power_) *
                                        static_cast<float>(inverse_)
                                  : static_cast<double>(middle) * power_ * inverse_;
      if (passes(value)) {
        high = middle;
      } else {
        low = Int128{middle} + 1;
      }
    }
    return low;
  }

  NodePtr integers_;
  double power_;
  double inverse_;
  std::optional<Patches> patches_;
};

}  // namespace

template <>
NodePtr Parse<"vortex.alp">(ArrayParser& in) {
  const bool narrow = in.type().id == TypeId::kFloat32;
  in.RequireType(narrow || in.type().id == TypeId::kFloat64);
  const Message metadata = in.metadata();
  const uint64_t exponent = metadata.Number(1);
  const uint64_t factor = metadata.Number(2);
  in.Require(std::max(exponent, factor) < (narrow ? kAlpFloat32Powers : kAlpPowers.size()),
             "has too large an exponent");
  const NumberType number{NumberKind::kSigned, in.RequireNumbers().width};
  NodePtr integers = in.NextChild("integers", DType::Of(number, in.dtype().nullable), in.length());
  return std::make_shared<AlpNode>(in.dtype(), std::move(integers), kAlpPowers[factor],
                                   kAlpInversePowers[exponent],
                                   Patches::Parse(in, metadata, 3, in.dtype()));
}

Encoded wire::Alp(unsigned exponent, unsigned factor, Encoded integers,
                  std::optional<wire::Patches> patches) {
  Encoded array =
      Encoded{"vortex.alp", integers.length, {NumberKind::kFloat, integers.number.width}}.With(
          std::move(integers));
  MessageWriter metadata;
  AddPatches(std::move(patches), 3, metadata.Number(1, exponent).Number(2, factor), array);
  array.metadata = metadata.Finish();
  return array;
}

}  // namespace wimble::vortex
