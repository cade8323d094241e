#pragma once

#include <string>

#include "scan/scan_stream.h"

namespace wimble {

// Describes a plan for a run, and with `counts`, what it did.
std::string ExplainScan(const ScanPlan& plan, const RunOptions& run, const ScanCounts* counts);

}  // namespace wimble
