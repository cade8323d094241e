#include "scan/filter.h"

#include <algorithm>
#include <chrono>
#include <limits>

#include "array/weight.h"

namespace wimble {
namespace {

using Kind = Condition::Kind;

// Nanoseconds a row, until a term has been timed.
constexpr float kNumberGuess = 0.3F;
constexpr float kEqualTextGuess = 1;
constexpr float kOtherGuess = 5;
// What it adds to pick a row out by its index, rather than test it with its neighbours.
constexpr float kPickNanos = 2;
constexpr float kVectorNanos = 1;

void AddDoubtfulInputs(const Term& term, std::span<const Verdict> verdicts, RowRange rows,
                       std::vector<size_t>& inputs) {
  const Verdict& verdict = verdicts[term.number];
  if (verdict.all.Contains(rows) || verdict.some.FirstWithin(rows).empty()) return;
  for (const size_t input : term.inputs) {
    if (std::ranges::count(inputs, input) == 0) inputs.push_back(input);
  }
  for (const Term& child : term.terms) AddDoubtfulInputs(child, verdicts, rows, inputs);
}

// Whether the inputs that `projected` adds to `tested` are no wider than those, once decoded.
bool AddsLittle(const OpenInputs& inputs, std::span<const size_t> tested,
                std::span<const size_t> projected) {
  uint64_t room = 0;
  for (const size_t index : tested) room += RowWeight(*inputs.input(index).type);
  for (const size_t index : projected) {
    if (std::ranges::count(tested, index) != 0) continue;
    const Type& type = *inputs.input(index).type;
    if (WeightVaries(type) || RowWeight(type) > room) return false;
    room -= RowWeight(type);
  }
  return true;
}

}  // namespace

Filter::Filter(Condition condition, InputList& inputs, bool use_shortcuts, AccessTraits traits)
    : condition_(std::move(condition)),
      use_shortcuts_(use_shortcuts),
      is_remote_(traits.remote),
      root_(Bind(condition_, inputs)),
      experience_(term_count_) {
  GuessCosts(root_);
}

Term Filter::Bind(const Condition& condition, InputList& inputs) {
  Term term{&condition, term_count_++};
  if (condition.kind == Kind::kPredicate) term.inputs = {inputs.Use(condition.field)};
  if (condition.kind == Kind::kProgram) term.inputs = inputs.UseAll(*condition.program);
  for (const Condition& child : condition.terms) term.terms.push_back(Bind(child, inputs));
  return term;
}

void Filter::GuessCosts(const Term& term) {
  const auto& test = term.condition->predicate.test;
  float guess = kOtherGuess;
  if (term.condition->kind == Kind::kPredicate && !std::holds_alternative<Opaque>(test)) {
    if (term.condition->predicate.type->shape() <= Shape::kFixed) guess = kNumberGuess;
    if (std::holds_alternative<BytesSet>(test)) guess = kEqualTextGuess;
  }
  experience_[term.number].nanos_per_row = guess;
  for (const Term& child : term.terms) GuessCosts(child);
}

float Filter::Cost(const Term& term) const {
  if (term.terms.empty())
    return experience_[term.number].nanos_per_row.load(std::memory_order_relaxed);
  float total = 0;
  for (const Term& child : term.terms) total += Cost(child);
  return total;
}

float Filter::PassedShare(const Term& term) const {
  const Experience& seen = experience_[term.number];
  return static_cast<float>(seen.rows_out.load(std::memory_order_relaxed)) /
         static_cast<float>(seen.rows_in.load(std::memory_order_relaxed));
}

// First goes the term that decides rows most cheaply: by failing them in an AND, by passing them in
// an OR. Terms that may throw go last, as they were written.
std::vector<const Term*> Filter::Order(const Term& term) const {
  std::vector<std::pair<float, const Term*>> ranked;
  for (const Term& child : term.terms) {
    const float passed = PassedShare(child);
    const float decided = term.condition->kind == Kind::kAnd ? 1 - passed : passed;
    ranked.emplace_back(child.condition->fallible ? std::numeric_limits<float>::infinity()
                                                  : Cost(child) / std::max(decided, 1e-3F),
                        &child);
  }
  std::sort(ranked.begin(), ranked.end());
  std::vector<const Term*> order;
  order.reserve(ranked.size());
  for (const auto& [rank, child] : ranked) order.push_back(child);
  return order;
}

void Filter::Apply(const Split& split, Selection& selection) const {
  if (is_remote_ && selection.count() != 0) FetchFromAfar(split, selection);
  Apply(root_, split, selection);
}

// A round of requests for each term would cost more than the bytes that it might save. So would
// rounds for a few narrow columns of the result, unless splits have kept under a row on average.
void Filter::FetchFromAfar(const Split& split, Selection& selection) const {
  std::vector<size_t> inputs;
  AddDoubtfulInputs(root_, split.verdicts, selection.range(), inputs);
  const bool expects_rows = PassedShare(root_) * static_cast<float>(selection.count()) >= 1;
  if (expects_rows && !inputs.empty() && AddsLittle(split.inputs, inputs, split.projected)) {
    inputs.insert(inputs.end(), split.projected.begin(), split.projected.end());
  }
  split.inputs.Fetch(inputs, selection.rows(), split.reads);
}

void Filter::Apply(const Term& term, const Split& split, Selection& selection) const {
  const uint64_t rows_in = selection.count();
  const Verdict& verdict = split.verdicts[term.number];
  if (rows_in == 0 || verdict.all.Contains(selection.range())) return;
  if (verdict.some.FirstWithin(selection.range()).empty()) return selection.Clear();

  const uint64_t decoded_before = split.reads.values_decoded_to_test();
  if (term.condition->kind == Kind::kAnd) {
    for (const Term* child : Order(term)) Apply(*child, split, selection);
  } else if (term.condition->kind == Kind::kOr) {
    ApplyAny(term, split, selection);
  } else {
    split.check_stop();
    ApplyLeaf(term, split, selection);
  }
  experience_[term.number].rows_in.fetch_add(rows_in, std::memory_order_relaxed);
  experience_[term.number].rows_out.fetch_add(selection.count(), std::memory_order_relaxed);
  if (!split.counts.empty()) {
    split.counts[term.number].rows_tested += rows_in;
    split.counts[term.number].rows_passed += selection.count();
    split.counts[term.number].rows_decoded += split.reads.values_decoded_to_test() - decoded_before;
  }
}

// Each term sees only the rows that those before it did not pass.
void Filter::ApplyAny(const Term& term, const Split& split, Selection& selection) const {
  Memory& memory = split.reads.memory();
  const RowRange range = selection.range();
  Bitmap passed(memory, range.size(), false);
  for (const Term* child : Order(term)) {
    Bitmap open(memory, selection.mask().data(), range.size());
    open.AndNot(passed);
    Selection undecided(range, std::move(open));
    if (undecided.count() == 0) break;
    Apply(*child, split, undecided);
    if (undecided.count() != 0) passed.Or(undecided.mask());
  }
  selection = Selection(range, std::move(passed));
}

void Filter::ApplyLeaf(const Term& term, const Split& split, Selection& selection) const {
  if (!WholeRangeIsCheaper(term, selection)) {
    return selection.KeepOfRows(Test(term, split, selection.rows()));
  }
  const auto start = std::chrono::steady_clock::now();
  Bitmap passed = Test(term, split, selection.range());
  const std::chrono::duration<float, std::nano> elapsed = std::chrono::steady_clock::now() - start;
  selection.KeepOfRange(std::move(passed));

  Experience& seen = experience_[term.number];
  const float nanos = elapsed.count() / static_cast<float>(selection.range().size());
  if (seen.timings++ == 0 || nanos < seen.nanos_per_row) seen.nanos_per_row = nanos;
}

bool Filter::WholeRangeIsCheaper(const Term& term, const Selection& selection) const {
  if (selection.is_whole()) return true;
  if (term.condition->fallible) return false;
  const float density =
      static_cast<float>(selection.count()) / static_cast<float>(selection.range().size());
  const float cost = Cost(term);
  if (density < 1.0F / 64) return false;
  // A test on vectors costs little beyond fetching and unpacking, which picking would do too.
  // The first timings include loading dictionaries and the like, so a few are taken.
  const uint32_t timings_wanted = cost < kOtherGuess ? 3 : 0;
  if (cost < kVectorNanos || experience_[term.number].timings < timings_wanted) return true;
  return cost < density * (cost + kPickNanos);
}

Bitmap Filter::Test(const Term& term, const Split& split, const Rows& rows) const {
  const Condition& condition = *term.condition;
  ReadSet& reads = split.reads;
  reads.set_holding(std::any_of(term.inputs.begin(), term.inputs.end(),
                                [&](size_t index) { return split.inputs.input(index).uses > 1; }));
  split.inputs.Fetch(term.inputs, rows, reads);
  Bitmap passed(reads.memory());
  passed.Reserve(rows.size());
  if (condition.kind == Kind::kPredicate && use_shortcuts_ &&
      split.inputs.Test(term.inputs[0], condition.predicate, rows, reads, passed)) {
    return passed;
  }

  std::vector<Array> values;
  for (const size_t index : term.inputs) values.push_back(split.inputs.Read(index, rows, reads));
  reads.CountDecodedToTest(rows.size());
  if (condition.kind == Kind::kPredicate) {
    Evaluate(condition.predicate, values[0], passed, reads.memory());
  } else {
    const Array result = condition.program->Run(values, rows.size(), reads.memory());
    Evaluate({result.type, IntegerRange{1, 1}}, result, passed, reads.memory());
  }
  return passed;
}

}  // namespace wimble
