// Schemes that turn floats into integers.

#include "array/builder.h"
#include "codecs/alp_encoder.h"
#include "vortex/compress/scheme.h"

namespace wimble::vortex {
namespace {

std::optional<Encoded> EncodeWithAlp(const Values& values, const AlpPlan& plan,
                                     const Cascade& cascade) {
  Memory& memory = values.memory();
  AlpIntegers alp = EncodeAlp(plan, values.width(), values.data(), values.count(), memory);
  const auto is_null = [&](uint32_t row) { return !values.array().IsValid(row); };
  alp.exceptions.Resize(std::remove_if(alp.exceptions.begin(), alp.exceptions.end(), is_null) -
                        alp.exceptions.begin());
  if (alp.exceptions.size() == values.count() - values.null_count()) return std::nullopt;
  std::optional<wire::Patches> patches;
  if (!alp.exceptions.empty()) {
    Encoded floats = cascade.Without(kAlp).Compress(Take(values.array(), alp.exceptions, memory));
    patches = {cascade.Shallow().CompressIndices(std::move(alp.exceptions)), std::move(floats)};
  }
  // Repeats are better found among the floats, which leaves fewer of them to convert.
  const Cascade below = cascade.Without(kDictionary).Without(kSparse).Without(kRunEnd);
  const NumberType number{NumberKind::kSigned, values.number().width};
  return wire::Alp(plan.exponent, plan.factor,
                   below.Compress(values.WithValues(number, std::move(alp.integers))),
                   std::move(patches));
}

std::optional<Proposal> ProposeAlp(Values& values, const Cascade& cascade, double) {
  if (values.type().id == TypeId::kFloat16) return std::nullopt;
  const AlpPlan plan = PlanAlp(values.width(), values.sample().keys, values.memory());
  // The integers may do better than plain bit-packing.
  return Proposal{
      0.85 * plan.bits_per_value * values.count() / 8 + 2 * kNodeSize,
      [&values, &cascade, plan](double) { return EncodeWithAlp(values, plan, cascade); }};
}

Encoded EncodeWithAlpRd(const Values& values, const AlpRdPlan& plan, const Cascade& cascade) {
  AlpRdParts parts =
      EncodeAlpRd(plan, values.width(), values.data(), values.count(), values.memory());
  const Cascade shallow = cascade.Shallow();
  std::optional<wire::Patches> patches;
  if (!parts.exceptions.empty()) {
    patches = {shallow.CompressIndices(std::move(parts.exceptions)),
               shallow.Compress(NumberArray(std::move(parts.exception_parts)))};
  }
  Array right{.type = MakeNumberType({NumberKind::kUnsigned, values.number().width}),
              .length = values.count(),
              .values = std::move(parts.right_parts)};
  return wire::AlpRd(
      plan.right_bit_width, plan.dictionary,
      shallow.Compress(values.WithValues(kNumberTypeOf<uint16_t>, parts.codes.Finish())),
      shallow.Compress(std::move(right)), std::move(patches));
}

std::optional<Proposal> ProposeAlpRd(Values& values, const Cascade& cascade, double rival_size) {
  if (values.type().id == TypeId::kFloat16) return std::nullopt;
  const auto make_plan = [&values] { return PlanAlpRd(values.width(), values.sample().keys); };
  const double least_size = values.count() * (values.width() - 2.0) + 3 * kNodeSize;
  const double size = rival_size < least_size
                          ? least_size
                          : make_plan().bits_per_value * values.count() / 8 + 3 * kNodeSize;
  return Proposal{size, [&values, &cascade, make_plan](double) {
                    return EncodeWithAlpRd(values, make_plan(), cascade);
                  }};
}

}  // namespace

const Scheme kAlp{.ids = {"vortex.alp"}, .kinds = Scheme::kFloats, .propose = ProposeAlp};

const Scheme kAlpRd{
    .ids = {"vortex.alprd"}, .kinds = Scheme::kFloats, .handicap = 1.04, .propose = ProposeAlpRd};

}  // namespace wimble::vortex
