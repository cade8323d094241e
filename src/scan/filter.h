// A scan's filter: what statistics prove about it, and how the rest is tested.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "base/function_ref.h"
#include "expr/condition.h"
#include "scan/inputs.h"
#include "scan/row_set.h"
#include "scan/selection.h"

namespace wimble {

// A node of the filter's Condition, and the inputs that it reads.
struct Term {
  const Condition* condition;
  size_t number;  // Its place in pre-order.
  std::vector<size_t> inputs;
  std::vector<Term> terms;
};

// What a fragment's statistics prove about one term.
struct Verdict {
  RowSet some;  // No other row passes.
  RowSet all;   // Every one of these does.
  uint64_t zones = 0;
  uint64_t zones_pruned = 0;
};

// What one run did with one term.
struct TermCounts {
  std::atomic<uint64_t> rows_tested{0};
  std::atomic<uint64_t> rows_passed{0};
  std::atomic<uint64_t> rows_decoded{0};
};

// Thread-safe. It learns from every split what its terms cost and how much they keep, and orders
// them by that; the rows that pass never depend on the order.
class Filter {
 public:
  Filter(Condition condition, InputList& inputs, bool use_shortcuts, AccessTraits traits);
  Filter(const Filter&) = delete;
  Filter& operator=(const Filter&) = delete;

  const Term& root() const { return root_; }
  size_t term_count() const { return term_count_; }

  // A verdict for each term, by number.
  std::vector<Verdict> Judge(const OpenInputs& inputs, bool use_zones, ReadSet& reads) const;

  // One split's view of its fragment.
  struct Split {
    const OpenInputs& inputs;
    std::span<const Verdict> verdicts;
    ReadSet& reads;
    FunctionRef<void()> check_stop;
    std::span<TermCounts> counts;  // Empty unless they are wanted.
    // Inputs that the caller will read of the rows that pass.
    std::span<const size_t> projected;
  };
  // Keeps the selected rows that pass.
  void Apply(const Split& split, Selection& selection) const;

  // The terms of an AND or an OR, in the order in which they would run now.
  std::vector<const Term*> Order(const Term& term) const;

 private:
  // Updated without ordering: a lost update only makes an estimate a little worse.
  struct Experience {
    std::atomic<float> nanos_per_row{0};  // The least seen on a whole range, or else a guess.
    std::atomic<uint32_t> timings{0};
    std::atomic<uint64_t> rows_in{2};
    std::atomic<uint64_t> rows_out{1};
  };

  Term Bind(const Condition& condition, InputList& inputs);
  void GuessCosts(const Term& term);
  float Cost(const Term& term) const;
  float PassedShare(const Term& term) const;

  void FetchFromAfar(const Split& split, Selection& selection) const;
  void Apply(const Term& term, const Split& split, Selection& selection) const;
  void ApplyAny(const Term& term, const Split& split, Selection& selection) const;
  void ApplyLeaf(const Term& term, const Split& split, Selection& selection) const;
  bool WholeRangeIsCheaper(const Term& term, const Selection& selection) const;
  Bitmap Test(const Term& term, const Split& split, const Rows& rows) const;

  Condition condition_;
  bool use_shortcuts_;
  bool is_remote_;
  size_t term_count_ = 0;
  Term root_;
  mutable std::vector<Experience> experience_;
};

}  // namespace wimble
