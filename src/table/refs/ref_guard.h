#pragma once

#include <functional>

#include "base/function_ref.h"
#include "io/location.h"

namespace wimble::table {

// Calls `read` for the file of one tag or branch. If it keeps the error, the listing goes on
// without that one.
using RefGuard = std::function<void(const Location& file, FunctionRef<void()> read)>;

}  // namespace wimble::table
