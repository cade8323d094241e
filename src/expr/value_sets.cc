#include "expr/value_sets.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "expr/values/vectors.h"

namespace wimble {
namespace {

// Up to this many floats stay separate ranges, which can be tested on encoded data.
constexpr size_t kFewFloats = 8;

template <class T>
void AppendAll(const std::vector<T>& from, std::vector<T>& to) {
  to.insert(to.end(), from.begin(), from.end());
}

template <class T>
std::vector<T> Distinct(std::vector<T> values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

bool IsSet(const Predicate& predicate) {
  const auto& test = predicate.test;
  if (const auto* range = std::get_if<IntegerRange>(&test)) return range->min == range->max;
  if (const auto* range = std::get_if<FloatRange>(&test)) {
    return range->min == range->max && !range->nan;
  }
  if (const auto* opaque = std::get_if<Opaque>(&test)) {
    return opaque->passes.target<WideSet>() != nullptr ||
           opaque->passes.target<FloatSet>() != nullptr;
  }
  return std::holds_alternative<IntegerSet>(test) || std::holds_alternative<BytesSet>(test) ||
         std::holds_alternative<NoValue>(test);
}

// The union of sets of one type.
class Union {
 public:
  void Add(const Predicate& predicate) {
    std::visit([this](const auto& test) { Add(test); }, predicate.test);
  }

  size_t float_count() const { return floats_.size(); }

  Predicate Finish() {
    if (!integers_.empty()) return {.test = IntegerSet{Distinct(std::move(integers_))}};
    if (!bytes_.empty()) return {.test = BytesSet{Distinct(std::move(bytes_))}};
    if (!wide_.empty()) return {.test = Opaque{WideSet{Distinct(std::move(wide_))}}};
    if (!floats_.empty()) return {.test = Opaque{FloatSet{Distinct(std::move(floats_))}}};
    return {};
  }

 private:
  void Add(const IntegerRange& point) { integers_.push_back(point.min); }
  void Add(const FloatRange& point) { floats_.push_back(point.min); }
  void Add(const IntegerSet& set) { AppendAll(set.values, integers_); }
  void Add(const BytesSet& set) { AppendAll(set.values, bytes_); }
  void Add(const Opaque& test) {
    if (const auto* set = test.passes.target<WideSet>()) AppendAll(set->values, wide_);
    if (const auto* set = test.passes.target<FloatSet>()) AppendAll(set->values, floats_);
  }
  void Add(const auto& /*test*/) {}

  std::vector<Int128> integers_;
  std::vector<std::string> bytes_;
  std::vector<Int256> wide_;
  std::vector<double> floats_;
};

}  // namespace

Bitmap WideRange::operator()(const Array& array, Memory& memory) const {
  return MakeBits(array.length, memory, [&](uint64_t row) {
    const auto value = LoadAt<Int256>(array.values.data() + row * sizeof(Int256));
    return min <= value && value <= max;
  });
}

Bitmap WideSet::operator()(const Array& array, Memory& memory) const {
  return MakeBits(array.length, memory, [&](uint64_t row) {
    return std::binary_search(values.begin(), values.end(),
                              LoadAt<Int256>(array.values.data() + row * sizeof(Int256)));
  });
}

Bitmap FloatSet::operator()(const Array& array, Memory& memory) const {
  const Vec<double> floats = ReadFloats(array, memory);
  return MakeBits(array.length, memory, [&](uint64_t row) {
    return !std::isnan(floats[row]) &&
           std::binary_search(values.begin(), values.end(), floats[row]);
  });
}

void MergeEqualities(Nodes& terms, bool negated, Memory& memory) {
  std::unordered_map<const Node*, std::vector<size_t>> by_operand;
  for (size_t i = 0; i < terms.size(); ++i) {
    const Node& term = *terms[i];
    if (term.kind == Node::Kind::kTest && term.test().negated == negated && IsSet(term.test())) {
      by_operand[term.arguments[0].get()].push_back(i);
    }
  }
  // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): groups share no term.
  for (const auto& [operand, positions] : by_operand) {
    if (positions.size() == 1) continue;
    Union all;
    for (const size_t position : positions) all.Add(terms[position]->test());
    if (all.float_count() != 0 && all.float_count() <= kFewFloats) continue;
    Predicate merged = all.Finish();
    merged.negated = negated;
    terms[positions[0]] = Test(terms[positions[0]]->arguments[0], std::move(merged), memory);
    for (size_t i = 1; i < positions.size(); ++i) terms[positions[i]] = nullptr;
  }
  std::erase(terms, nullptr);
}

}  // namespace wimble
