#include "index/block_bounds.h"

#include "expr/value_sets.h"
#include "expr/values/int256.h"
#include "write/values.h"

namespace wimble::index {
namespace {

// Zones are all of one length and blocks are not, so each block poses as a zone of three rows: room
// for a null, a NaN and another value.
constexpr uint64_t kPosedRows = 3;

// A range that holds whatever passes the test.
std::optional<decltype(Predicate::test)> HullOf(const Opaque& test) {
  const auto saturated = [](const Int256& min, const Int256& max) {
    return IntegerRange{Saturate<Int128>(min), Saturate<Int128>(max)};
  };
  if (const auto* range = test.passes.target<WideRange>()) return saturated(range->min, range->max);
  if (const auto* set = test.passes.target<WideSet>()) {
    return saturated(set->values.front(), set->values.back());
  }
  if (const auto* set = test.passes.target<FloatSet>()) {
    return FloatRange{set->values.front(), set->values.back()};
  }
  return std::nullopt;
}

}  // namespace

BlockBounds::BlockBounds(Array min, Array max, FunctionRef<Contents(uint64_t)> contents,
                         Memory& memory) {
  const uint64_t count = min.length;
  Vec<uint64_t> nulls(memory, count);
  Vec<uint64_t> nans(memory, count);
  for (uint64_t block = 0; block < count; ++block) {
    const Contents held = contents(block);
    nulls[block] = held.nulls >= held.rows ? kPosedRows : std::min<uint64_t>(held.nulls, 1);
    nans[block] = held.may_have_nan ? 1 : 0;
  }
  zones_ = {.row_count = count * kPosedRows,
            .zone_rows = kPosedRows,
            .min = std::move(min),
            .max = std::move(max),
            .null_count = NumberArray(std::move(nulls)),
            .nan_count = NumberArray(std::move(nans))};
}

std::optional<ZoneVerdicts> BlockBounds::Judge(const Predicate& predicate, Memory& memory) const {
  if (std::holds_alternative<Contains>(predicate.test)) return std::nullopt;
  const auto* opaque = std::get_if<Opaque>(&predicate.test);
  if (opaque == nullptr) return wimble::Judge(predicate, zones_, memory);

  const auto hull = HullOf(*opaque);
  if (!hull) return std::nullopt;
  Predicate wider{.type = predicate.type, .test = *hull, .matches_null = predicate.matches_null};
  if (predicate.negated) std::tie(wider.test, wider.negated) = std::pair(NoValue{}, true);
  return ZoneVerdicts{wimble::Judge(wider, zones_, memory).some, {memory, count(), false}};
}

}  // namespace wimble::index
