#include "io/remote/addresses.h"

#include <netdb.h>

#include <algorithm>
#include <array>

#include "base/format.h"
#include "io/remote/options.h"

namespace wimble::remote {
namespace {

constexpr std::chrono::seconds kAddressLifetime{60};

bool MayUseProxy(const HttpSettings& settings) {
  if (settings.proxy) return !settings.proxy->empty();
  constexpr std::array kNames{"http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"};
  return std::ranges::any_of(kNames, [](const char* name) { return Variable(name).has_value(); });
}

Addresses Resolve(const std::string& host, std::string_view port) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int code = getaddrinfo(host.c_str(), nullptr, &hints, &first); code != 0) {
    return {"", Format("cannot find the host {}: {}", host, gai_strerror(code)), code == EAI_AGAIN};
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
  std::string entry = Format("+{}:{}:", host, port);
  for (const addrinfo* each = first; each != nullptr; each = each->ai_next) {
    std::array<char, NI_MAXHOST> number{};
    getnameinfo(each->ai_addr, each->ai_addrlen, number.data(), number.size(), nullptr, 0,
                NI_NUMERICHOST);
    if (each != first) entry += ',';
    entry += each->ai_family == AF_INET6 ? Format("[{}]", number.data()) : number.data();
  }
  return {entry};
}

}  // namespace

Addresses LookUpHost(const HttpSettings& settings, std::string_view url) {
  const std::string_view rest = url.substr(url.find("://") + 3);
  std::string_view authority = rest.substr(0, rest.find_first_of("/?"));
  authority.remove_prefix(authority.rfind('@') + 1);
  const size_t colon = authority.find(':');
  const std::string host(authority.substr(0, colon));
  const bool is_number =
      host.starts_with('[') || host.find_first_not_of("0123456789.") == std::string::npos;
  if (is_number || MayUseProxy(settings)) return {};
  std::string_view port = url.starts_with("https") ? "443" : "80";
  if (colon != std::string_view::npos) port = authority.substr(colon + 1);

  thread_local std::map<std::string, std::pair<Addresses, Clock::time_point>> known;
  const Clock::time_point now = Clock::now();
  std::erase_if(known, [&](const auto& entry) { return entry.second.second < now; });
  const auto [place, is_new] = known.try_emplace(Format("{}:{}", host, port));
  auto& [addresses, expiry] = place->second;
  if (is_new) {
    addresses = Resolve(host, port);
    // A failure is kept only for the requests that start together.
    expiry = Clock::now() + (addresses.failure.empty() ? kAddressLifetime : Milliseconds(40));
  }
  return addresses;
}

}  // namespace wimble::remote
