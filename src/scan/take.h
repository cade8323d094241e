#pragma once

#include <span>
#include <vector>

#include "scan/scan_plan.h"

namespace wimble {

// See Scanner::Take.
std::vector<Array> TakeRows(const ScanPlan& plan, std::span<const uint64_t> positions,
                            const RunOptions& run);

}  // namespace wimble
