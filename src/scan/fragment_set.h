// The fragments of one scan, which it opens only as it comes to them.
#pragma once

#include <map>
#include <memory>
#include <span>

#include "codecs/roaring.h"
#include "expr/condition.h"
#include "scan/inputs.h"
#include "scan/selection.h"

namespace wimble {

// The rows of a fragment that a scan looks at: all but the deleted ones, say, or an index's hits.
struct StartingRows {
  std::shared_ptr<const Roaring> rows;  // If null, it looks at all.
  bool are_excluded = true;

  uint64_t CountWithin(RowRange range) const;
  Selection Select(RowRange range, Memory& memory) const;
};

struct OpenedFragment {
  std::shared_ptr<const Fragment> fragment;
  StartingRows starting_rows;  // Takes ignore them.
  // By column, for those with dictionaries: the type with this fragment's own categories.
  std::map<size_t, TypePtr> categories;
};

// Thread-safe, once Project has returned.
class FragmentSet {
 public:
  struct Traits {
    AccessTraits access;
    bool has_starting_rows = false;
    // Opening is work, which is then done in parallel, and what it holds is soon let go.
    bool opens_files = false;
  };

  virtual ~FragmentSet() = default;

  virtual const Schema& schema() const = 0;
  virtual Traits traits() const = 0;
  // The number of rows ahead of each fragment, and then that of all.
  virtual std::span<const uint64_t> starts() const = 0;

  // Called once, before Open. No column is asked for but those of `inputs`.
  virtual void Project(std::span<const Input> /*inputs*/) {}

  // Called once, before Open, if the scan has a filter.
  virtual void NoteFilter(const Condition& /*filter*/) {}

  // Whether it is known, without opening the fragment, to have no starting rows.
  virtual bool RulesOut(size_t /*index*/) const { return false; }
  // `reuse` applies to the files that it opens.
  virtual OpenedFragment Open(size_t index, Reuse reuse) const = 0;
};

std::unique_ptr<FragmentSet> FragmentsOf(std::shared_ptr<const Source> source);

}  // namespace wimble
