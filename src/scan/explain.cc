#include "scan/explain.h"

#include <algorithm>

namespace wimble {
namespace {

class Explainer {
 public:
  Explainer(const ScanPlan& plan, const RunOptions& run, const ScanCounts* counts)
      : plan_(plan),
        range_(plan.RangeOf(run)),
        counts_(counts),
        zones_(plan.filter() == nullptr ? 0 : plan.filter()->term_count()) {
    for (auto i = plan.NextFragment(plan.FragmentAt(range_.begin), range_); i;
         i = plan.NextFragment(*i + 1, range_)) {
      ++fragment_count_;
      if (plan.filter() == nullptr) continue;
      if (run.stop) run.stop->Poll();
      const FragmentPlanPtr fragment = plan.fragment(*i);
      candidate_rows_ += fragment->candidates.CountWithin(plan.RowsWithin(*i, range_));
      statistics_bytes_ += fragment->statistics_bytes;
      for (size_t term = 0; term < zones_.size(); ++term) {
        zones_[term].count += fragment->verdicts[term].zones;
        zones_[term].pruned += fragment->verdicts[term].zones_pruned;
      }
    }
  }

  std::string Explain() {
    Line(0, Format("Scan: rows={}..{} fragments={}", range_.begin, range_.end, fragment_count_));
    const Projection& projection = plan_.projection();
    std::string columns;
    for (size_t i = 0; const Field& field : projection.schema().type->children) {
      const ProgramPtr& program = projection.program(i);
      columns += Format("{}{}{}", i++ == 0 ? "" : ", ", field.name,
                        program ? " = " + program->ToString() : "");
    }
    Line(1, Format("Columns: [{}]", columns));
    if (const Filter* filter = plan_.filter()) {
      Line(1, Format("Filter: rows_pruned={} rows_left={}", range_.size() - candidate_rows_,
                     candidate_rows_));
      ExplainTerm(filter->root(), 2);
    }
    const ScanOptions& options = plan_.options();
    if (options.offset != 0) Line(1, Format("Offset: {}", options.offset));
    if (options.limit) Line(1, Format("Limit: {}", *options.limit));
    if (counts_ != nullptr) {
      Line(1, Format("Run: splits={} bytes_read={} rows_decoded={}", counts_->splits.load(),
                     counts_->bytes_read + statistics_bytes_, counts_->rows_decoded.load()));
    }
    return std::move(text_);
  }

 private:
  struct ZoneCounts {
    uint64_t count = 0;
    uint64_t pruned = 0;
  };

  void ExplainTerm(const Term& term, size_t depth) {
    const Condition& condition = *term.condition;
    std::string line = condition.text;
    if (condition.kind == Condition::Kind::kAnd) line = term.terms.empty() ? "TRUE" : "AND";
    if (condition.kind == Condition::Kind::kOr) line = term.terms.empty() ? "FALSE" : "OR";
    std::string facts;
    if (condition.kind == Condition::Kind::kPredicate) {
      const auto [zones, pruned] = zones_[term.number];
      facts = Format(" zones={} zones_pruned={}", zones, pruned);
    }
    if (counts_ != nullptr && !term.inputs.empty()) {
      const TermCounts& own = counts_->terms[term.number];
      facts +=
          Format(" rows_tested={} rows_passed={}", own.rows_tested.load(), own.rows_passed.load());
      if (own.rows_decoded != 0)
        facts += Format(" rows_decoded_to_test={}", own.rows_decoded.load());
    }
    Line(depth, facts.empty() ? line : Format("{}:{}", line, facts));
    std::vector<const Term*> children = plan_.filter()->Order(term);
    if (counts_ != nullptr) {  // The order may have changed during the run: show the usual one.
      std::stable_sort(children.begin(), children.end(), [&](const Term* a, const Term* b) {
        return counts_->terms[a->number].rows_tested > counts_->terms[b->number].rows_tested;
      });
    }
    for (const Term* child : children) ExplainTerm(*child, depth + 1);
  }

  void Line(size_t depth, std::string_view line) {
    text_ += Format("{:{}}{}\n", "", 2 * depth, line);
  }

  const ScanPlan& plan_;
  RowRange range_;
  const ScanCounts* counts_;
  std::vector<ZoneCounts> zones_;  // By term.
  size_t fragment_count_ = 0;
  uint64_t candidate_rows_ = 0;
  uint64_t statistics_bytes_ = 0;
  std::string text_;
};

}  // namespace

std::string ExplainScan(const ScanPlan& plan, const RunOptions& run, const ScanCounts* counts) {
  return Explainer(plan, run, counts).Explain();
}

}  // namespace wimble
