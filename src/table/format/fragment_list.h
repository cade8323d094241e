// The fragments of a version, left encoded: opening a table reads only their counts, and a commit
// copies the bytes of those that it does not change.
#pragma once

#include <optional>
#include <vector>

#include "table/format/fragment_entry.h"

namespace wimble::table {

struct FragmentSummary {
  uint64_t id = 0;
  uint64_t physical_rows = 0;
  uint64_t deleted_rows = 0;  // As DeletionEntry::row_count.
  bool has_deletions = false;
  bool has_inline_deletions = false;
  bool has_hidden_columns = false;
  bool has_row_ids = false;
  Bytes message;  // Lives as long as the list.
};

// In order of ID, which is the order of the table's rows.
class FragmentList {
 public:
  FragmentList() = default;
  // `messages` lie within `owner`. Throws CorruptError.
  FragmentList(Buffer owner, std::span<const Bytes> messages);

  size_t size() const { return summaries_.size(); }
  bool empty() const { return summaries_.empty(); }
  const FragmentSummary& operator[](size_t position) const { return summaries_[position]; }
  auto begin() const { return summaries_.begin(); }
  auto end() const { return summaries_.end(); }

  // The position of the fragment with this ID.
  std::optional<size_t> Find(uint64_t id) const;

  // These parse anew on each call.
  FragmentEntry Entry(size_t position) const;
  std::vector<FragmentEntry> Entries() const;

  // Adds the fragment, or replaces the one with its ID.
  void Put(const FragmentEntry& fragment);
  void Remove(std::vector<uint64_t> ids);

 private:
  Buffer owner_;
  std::vector<Buffer> added_;
  std::vector<FragmentSummary> summaries_;
};

}  // namespace wimble::table
