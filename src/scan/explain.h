#pragma once

#include <string>

#include "scan/scan_stream.h"

namespace wimble {

// Describes a plan over `range`, and with `counts`, what a run of it did.
std::string ExplainScan(const ScanPlan& plan, RowRange range, const ScanCounts* counts);

}  // namespace wimble
