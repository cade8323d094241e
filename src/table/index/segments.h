// The index segments of a version that Wimble can search or build again.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "index/scalar_index.h"
#include "table/fields.h"
#include "table/table.h"

namespace wimble::table {

// The plain type of the field as an index holds it. Null if it is not reached through structs
// alone, or if a scan gives something other than what is stored.
TypePtr IndexedType(const FieldChain& field);

// The IDs of the table's fragments.
Roaring FragmentIds(const Table& table);
// Those of them that the entry says it covers.
Roaring CoveredFragments(const Table& table, const IndexEntry& entry);

bool HasReuseIndex(const Table& table);

// It borrows the table.
class IndexSegment {
 public:
  // Nothing if it is of a kind, a version or a column that Wimble cannot search.
  static std::optional<IndexSegment> Of(const Table& table, const IndexEntry& entry);

  const IndexEntry& entry() const { return *entry_; }
  const index::IndexKind& kind() const { return *kind_; }
  const FieldChain& field() const { return field_; }
  const TypePtr& type() const { return type_; }
  // Otherwise it holds addresses.
  bool holds_stable_ids() const;

  // These are cached. Null, and no fragments, if its files are in a form that Wimble does not read.
  std::shared_ptr<const index::ScalarIndex> Open() const;
  // The covered fragments in which it is known to name every live row rightly.
  std::shared_ptr<const Roaring> TrustedFragments() const;

  // The addresses that it finds in any fragment, or nothing if it declines.
  std::optional<index::Postings> Search(const index::Query& query) const;

 private:
  IndexSegment() = default;

  Roaring FindTrustedFragments() const;
  template <class Action>
  decltype(auto) Explained(const Action& action) const;

  const Table* table_ = nullptr;
  const IndexEntry* entry_ = nullptr;
  const index::IndexKind* kind_ = nullptr;
  FieldChain field_;
  TypePtr type_;
};

}  // namespace wimble::table
