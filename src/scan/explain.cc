#include "scan/explain.h"

#include <algorithm>

namespace wimble {
namespace {

class Explainer {
 public:
  Explainer(const ScanPlan& plan, RowRange range, const ScanCounts* counts)
      : plan_(plan), range_(range), counts_(counts) {
    for (size_t i = plan.FragmentAt(range.begin);
         i < plan.fragment_count() && plan.fragment_rows(i).begin < range.end; ++i) {
      const RowRange rows = plan.fragment_rows(i);
      const FragmentPlan& fragment = *fragments_.emplace_back(&plan.fragment(i));
      candidate_rows_ += fragment.candidates.CountWithin(
          {std::max(range.begin, rows.begin) - rows.begin, range.end - rows.begin});
      statistics_bytes_ += fragment.statistics_bytes;
    }
  }

  std::string Explain() {
    Line(0, Format("Scan: rows={}..{} fragments={}", range_.begin, range_.end, fragments_.size()));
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
  void ExplainTerm(const Term& term, size_t depth) {
    const Condition& condition = *term.condition;
    std::string line = condition.text;
    if (condition.kind == Condition::Kind::kAnd) line = term.terms.empty() ? "TRUE" : "AND";
    if (condition.kind == Condition::Kind::kOr) line = term.terms.empty() ? "FALSE" : "OR";
    std::string facts;
    if (condition.kind == Condition::Kind::kPredicate) {
      uint64_t zones = 0;
      uint64_t pruned = 0;
      for (const FragmentPlan* fragment : fragments_) {
        zones += fragment->verdicts[term.number].zones;
        pruned += fragment->verdicts[term.number].zones_pruned;
      }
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
  std::vector<const FragmentPlan*> fragments_;
  uint64_t candidate_rows_ = 0;
  uint64_t statistics_bytes_ = 0;
  std::string text_;
};

}  // namespace

std::string ExplainScan(const ScanPlan& plan, RowRange range, const ScanCounts* counts) {
  return Explainer(plan, range, counts).Explain();
}

}  // namespace wimble
