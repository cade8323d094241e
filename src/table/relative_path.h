#pragma once

#include <string_view>

namespace wimble::table {

// Whether `path` stays beneath whatever folder or URL it is joined to. A web server decodes escapes
// before it resolves dots, so "%2e%2e/a" does not.
bool StaysBeneath(std::string_view path);

}  // namespace wimble::table
