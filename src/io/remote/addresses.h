// Looks up a host on the calling thread, where libcurl would start a thread for each connection.
#pragma once

#include <string>

#include "io/remote/http.h"

namespace wimble::remote {

struct Addresses {
  std::string entry;  // For CURLOPT_RESOLVE. Empty if the host is a number, or a proxy's business.
  std::string failure;
  bool failure_may_pass = false;
};

// Each thread remembers its answers for a minute.
Addresses LookUpHost(const HttpSettings& settings, std::string_view url);

}  // namespace wimble::remote
