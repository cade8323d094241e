// Filter::Judge: what the statistics of a fragment's columns prove about each term.

#include "scan/filter.h"

namespace wimble {
namespace {

using Kind = Condition::Kind;

class Pruner {
 public:
  Pruner(const OpenInputs& inputs, bool use_zones, ReadSet& reads, std::vector<Verdict>& verdicts)
      : inputs_(inputs),
        every_row_{0, inputs.fragment().row_count()},
        use_zones_(use_zones),
        reads_(reads),
        verdicts_(verdicts) {}

  // Tightens the term's verdict with one level of statistics. Returns whether there is another.
  bool Refine(const Term& term, size_t level) {
    Verdict& verdict = verdicts_[term.number];
    if (level == 0) verdict.some = RowSet(every_row_);
    if (verdict.some.empty() || verdict.all.Contains(every_row_)) return false;
    if (term.condition->kind == Kind::kProgram) return false;
    if (term.condition->kind == Kind::kPredicate)
      return use_zones_ && RefineLeaf(term, level, verdict);

    const bool is_and = term.condition->kind == Kind::kAnd;
    verdict.some = verdict.all = is_and ? RowSet(every_row_) : RowSet();
    bool more = false;
    for (const Term& child : term.terms) {
      more |= Refine(child, level);
      const Verdict& own = verdicts_[child.number];
      verdict.some = is_and ? verdict.some.Intersect(own.some) : verdict.some.Unite(own.some);
      verdict.all = is_and ? verdict.all.Intersect(own.all) : verdict.all.Unite(own.all);
      // The terms after one that settles the matter are never asked, here or by the scan.
      if (is_and ? verdict.some.empty() : verdict.all.Contains(every_row_)) return false;
    }
    return more;
  }

 private:
  bool RefineLeaf(const Term& term, size_t level, Verdict& verdict) {
    const size_t levels = inputs_.column(term.inputs[0]).zone_levels();
    if (level >= levels) return false;
    if (const auto zones = inputs_.LoadZones(term.inputs[0], level, reads_)) {
      const ZoneVerdicts own = Judge(term.condition->predicate, *zones, reads_.memory());
      verdict.some =
          verdict.some.Intersect(RowSet::OfZones(own.some, zones->zone_rows, every_row_.end));
      verdict.all = verdict.all.Unite(RowSet::OfZones(own.all, zones->zone_rows, every_row_.end));
      verdict.zones = own.some.size();
      verdict.zones_pruned = own.some.size() - own.some.Count();
    }
    return level + 1 < levels;
  }

  const OpenInputs& inputs_;
  RowRange every_row_;
  bool use_zones_;
  ReadSet& reads_;
  std::vector<Verdict>& verdicts_;
};

}  // namespace

std::vector<Verdict> Filter::Judge(const OpenInputs& inputs, bool use_zones, ReadSet& reads) const {
  std::vector<Verdict> verdicts(term_count_);
  Pruner pruner(inputs, use_zones, reads, verdicts);
  for (size_t level = 0; pruner.Refine(root_, level);) ++level;
  return verdicts;
}

}  // namespace wimble
