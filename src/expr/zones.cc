#include "expr/zones.h"

#include <algorithm>
#include <cmath>

#include "expr/closed_form.h"
#include "expr/values/int256.h"

namespace wimble {
namespace {

using Test = decltype(Predicate::test);

// For each zone, what a test may say of its values other than nulls and NaNs.
struct Outcomes {
  Bitmap may_pass;
  Bitmap may_fail;
};

class BoundsJudge {
 public:
  BoundsJudge(const Zones& zones, Memory& memory) : zones_(zones), memory_(memory) {}

  Outcomes operator()(const NoValue& /*test*/) const { return {Same(false), Same(true)}; }
  Outcomes operator()(const Contains& /*test*/) const { return {Same(true), Same(true)}; }
  Outcomes operator()(const Opaque& /*test*/) const { return {Same(true), Same(true)}; }

  Outcomes operator()(const IntegerRange& range) const {
    if (range.min > range.max) return (*this)(NoValue{});
    return Between(IntegerRange{range.min, kMaxInt128}, IntegerRange{kMinInt128, range.max},
                   range.min == kMinInt128, range.max == kMaxInt128);
  }

  Outcomes operator()(const FloatRange& range) const {
    if (!(range.min <= range.max)) return (*this)(NoValue{});
    return Between(FloatRange{range.min, INFINITY}, FloatRange{-INFINITY, range.max},
                   range.min == -INFINITY, range.max == INFINITY);
  }

  Outcomes operator()(const BytesRange& range) const {
    if (range.end && range.min >= *range.end) return (*this)(NoValue{});
    return Between(BytesRange{range.min}, BytesRange{"", range.end}, range.min.empty(), !range.end);
  }

  Outcomes operator()(const Prefix& prefix) const { return (*this)(RangeOfPrefix(prefix.bytes)); }

  Outcomes operator()(const IntegerSet& set) const {
    return Among(set.values, [](const Array& bounds, uint64_t zone) -> Int128 {
      const auto number = bounds.type->number();
      if (!number) return GetBit(bounds.values.data(), zone) ? 1 : 0;
      const uint8_t* bytes = bounds.values.data() + zone * number->width;
      return number->width > sizeof(Int128) ? Saturate<Int128>(LoadAt<Int256>(bytes))
                                            : LoadInteger(*number, bytes);
    });
  }

  Outcomes operator()(const BytesSet& set) const {
    return Among(set.values,
                 [](const Array& bounds, uint64_t zone) { return bounds.BytesAt(zone); });
  }

 private:
  Bitmap Same(bool value) const { return {memory_, zones_.count(), value}; }

  // Whether each bound passes `test`. One that is unknown, or NaN, gives `unknown`.
  Bitmap Passes(const std::optional<Array>& bounds, Test test, bool unknown) const {
    if (!bounds) return Same(unknown);
    if (auto* range = std::get_if<FloatRange>(&test)) range->nan = unknown;
    Bitmap passes(memory_);
    Evaluate({.type = bounds->type, .test = std::move(test), .matches_null = unknown}, *bounds,
             passes, memory_);
    return passes;
  }

  // For a range, given as its two halves. An open half admits every value.
  Outcomes Between(const Test& from, const Test& to, bool from_is_open, bool to_is_open) const {
    Bitmap overlaps = Same(true);
    Bitmap inside = Same(true);
    if (!from_is_open) {
      overlaps.And(Passes(zones_.max, from, true));
      inside.And(Passes(zones_.min, from, false));
    }
    if (!to_is_open) {
      overlaps.And(Passes(zones_.min, to, true));
      inside.And(Passes(zones_.max, to, false));
    }
    inside.Invert();
    return {std::move(overlaps), std::move(inside)};
  }

  template <class Values, class Load>
  Outcomes Among(const Values& values, const Load& load) const {
    Outcomes outcomes{Same(true), Same(true)};
    for (uint64_t zone = 0; zone < outcomes.may_pass.size(); ++zone) {
      const auto bound = [&](const std::optional<Array>& bounds) {
        return bounds && bounds->IsValid(zone) ? std::optional(load(*bounds, zone)) : std::nullopt;
      };
      const auto min = bound(zones_.min);
      const auto max = bound(zones_.max);
      const auto first =
          min ? std::lower_bound(values.begin(), values.end(), *min) : values.begin();
      if (first == values.end() || (max && *first > *max)) {
        outcomes.may_pass.Set(zone, false);
      } else if (min && min == max) {
        outcomes.may_fail.Set(zone, false);
      }
    }
    return outcomes;
  }

  const Zones& zones_;
  Memory& memory_;
};

// For each zone, the kinds of row that it may hold.
struct Contents {
  Bitmap nulls;
  Bitmap nans;
  Bitmap others;
};

// Whether each count may be above zero.
Bitmap MayBePositive(const std::optional<Array>& counts, uint64_t zone_count, Memory& memory) {
  if (!counts) return {memory, zone_count, true};
  Bitmap positive(memory);
  Evaluate({.type = counts->type, .test = IntegerRange{1, kMaxInt128}, .matches_null = true},
           *counts, positive, memory);
  return positive;
}

Contents Survey(const Type& type, const Zones& zones, Memory& memory) {
  const uint64_t count = zones.count();
  if (type.id == TypeId::kNull) {
    return {{memory, count, true}, {memory, count, false}, {memory, count, false}};
  }
  Contents contents{MayBePositive(zones.null_count, count, memory),
                    type.is_float() ? MayBePositive(zones.nan_count, count, memory)
                                    : Bitmap(memory, count, false),
                    {memory, count, true}};
  Bitmap suspect(memory, contents.nulls.data(), count);
  suspect.Or(contents.nans);
  suspect.ForEach(true, [&](uint64_t zone) {
    const auto known = [&](const std::optional<Array>& counts) {
      return counts && counts->IsValid(zone) ? counts->values.As<uint64_t>()[zone] : 0;
    };
    const uint64_t rows = std::min(zones.zone_rows, zones.row_count - zone * zones.zone_rows);
    const uint64_t nulls = known(zones.null_count);
    const uint64_t nans = type.is_float() ? known(zones.nan_count) : 0;
    if (nulls == rows) contents.nans.Set(zone, false);
    if (nulls <= rows && nans == rows - nulls) contents.others.Set(zone, false);
  });
  return contents;
}

}  // namespace

uint64_t Zones::size_bytes() const {
  uint64_t size = sizeof(Zones);
  for (const auto* array : {&min, &max, &null_count, &nan_count}) {
    if (*array) size += (*array)->size_bytes();
  }
  return size;
}

ZoneVerdicts Judge(const Predicate& predicate, const Zones& zones, Memory& memory) {
  const Contents contents = Survey(*predicate.type, zones, memory);
  auto [may_match, may_miss] = std::visit(BoundsJudge(zones, memory), predicate.test);
  may_match.And(contents.others);
  may_miss.And(contents.others);

  const auto* range = std::get_if<FloatRange>(&predicate.test);
  const bool nan_passes = range != nullptr && range->nan;
  if (nan_passes || std::holds_alternative<Opaque>(predicate.test)) may_match.Or(contents.nans);
  if (!nan_passes) may_miss.Or(contents.nans);

  if (predicate.negated) std::swap(may_match, may_miss);
  (predicate.matches_null ? may_match : may_miss).Or(contents.nulls);
  may_miss.Invert();
  return {.some = std::move(may_match), .all = std::move(may_miss)};
}

}  // namespace wimble
