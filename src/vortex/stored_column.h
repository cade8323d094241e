// Fits a layout to the scan's seam.
#pragma once

#include "scan/column.h"
#include "vortex/layouts/layout.h"

namespace wimble::vortex {

// `owner` keeps alive what `layout` and `statistics` borrow. The statistics may be null.
std::shared_ptr<const Column> MakeColumn(std::shared_ptr<const void> owner, AccessTraits traits,
                                         LayoutPtr layout, const FieldStatistics* statistics);

}  // namespace wimble::vortex
