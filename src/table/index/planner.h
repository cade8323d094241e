// Narrows a filter's rows by the table's indexes.
//
// Each node of a Condition stands for the rows where it is TRUE, with every NOT pushed down to the
// leaves, so SQL's null logic is settled before an index is asked. An index only has to name all
// the rows that may match, since the scan still applies the filter to them: neither an inexact
// index nor a stale entry can add a row.
#pragma once

#include <atomic>
#include <map>
#include <optional>

#include "expr/condition.h"
#include "table/read/table_scanner.h"

namespace wimble::table {

// The rows that are worth looking at. The filter still applies to them.
struct Preselection {
  // The IDs of the fragments that it speaks for. Any other is scanned whole.
  Roaring fragments;
  // Offsets by fragment ID, deleted ones or not. A fragment that is in the set above and has no
  // rows here is never opened.
  std::map<uint32_t, Roaring> rows;
  std::string explanation;  // Lines for Explain.
};

// The indexes' part in one prepared scan. They are searched by its first run. Thread-safe.
class IndexedRows {
 public:
  // Null if the scan cannot use an index.
  static std::shared_ptr<IndexedRows> For(const TablePtr& table, const TableScanOptions& options);
  IndexedRows(TablePtr table, Roaring among) : table_(std::move(table)), among_(std::move(among)) {}

  // Called once, ahead of the others. The filter's schema starts with the table's columns.
  void Bind(const Condition& filter) { filter_ = filter; }
  void Search(const StopToken& stop);
  // Null if no index narrows the scan, or until Search has returned.
  const Preselection* found() const {
    return searched_.load(std::memory_order_acquire) && found_ ? &*found_ : nullptr;
  }

 private:
  TablePtr table_;
  Roaring among_;  // The IDs of the fragments that the scan reads as they were indexed.
  Condition filter_;
  ForkSafeMutex mutex_;
  std::atomic<bool> searched_{false};
  std::optional<Preselection> found_;
};

}  // namespace wimble::table
