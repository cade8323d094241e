// The first few rows of an ordering. Only the keys are scanned, and the winners are then fetched.
#pragma once

#include "table/read/table_scanner.h"

namespace wimble::table {

class TopRows {
 public:
  // Whether that beats sorting whole rows.
  static bool Suits(const Table& table, const TableScanOptions& options);
  TopRows(const TablePtr& table, const TableScanOptions& options);

  // In batches of any size.
  std::unique_ptr<BatchReader> Read(const RunOptions& run) const;
  // Finds the winners' addresses.
  const TableScanner& ranking() const { return ranking_; }

 private:
  TableScanner ranking_;
  TableScanner fetching_;
};

}  // namespace wimble::table
