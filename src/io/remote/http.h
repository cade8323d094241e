// HTTP requests, many at once and with retries, on the calling thread alone.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace wimble::remote {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::milliseconds;

struct HttpSettings {
  Milliseconds connect_timeout{5'000};
  // For a whole request. Without it, one fails only after it has stood still for 30 seconds.
  std::optional<Milliseconds> timeout;
  uint64_t retries = 8;
  Milliseconds retry_timeout{180'000};  // No retry starts after it.
  bool check_certificates = true;
  bool follow_redirects = false;
  std::string ca_file;
  std::string user_agent = "wimble";
  std::optional<std::string> proxy;  // By default from the environment. Empty for none.
  std::string proxy_excludes;
};

// What signs a request with AWS Signature Version 4.
struct Signer {
  std::string region;
  std::string key_id;
  std::string secret;
};

struct Request {
  std::string_view method = "GET";
  std::string url;  // If it is signed, in canonical form: see EncodeUrlPart.
  std::vector<std::string> headers;
  Bytes body;
  std::span<uint8_t> into;  // If not empty, takes the body of a 206 reply.
  std::optional<Signer> signer;
};

struct Reply {
  int status = 0;                                           // 0 if no whole reply came.
  std::string failure;                                      // Why none did.
  std::map<std::string, std::string, std::less<>> headers;  // By lower-case name.
  std::string body;
  uint64_t received = 0;  // The bytes that went to Request::into.
  // An attempt may have taken effect without saying so, this last one or an earlier one.
  bool in_doubt = false;

  bool ok() const { return status / 100 == 2; }
  std::string_view header(std::string_view name) const;  // Empty if absent.
  std::string Describe() const;                          // "HTTP status 403", or the failure.
};

enum class Patience : uint8_t {
  kStoppable,
  kToTheEnd,  // For a commit, whose outcome must be learnt.
  kBrief,     // For tidying up after a failure: not stoppable, but soon given up.
};

// Returns the last reply to each request, after retrying those that failed in a way that may pass.
// `is_passing` names more such failures. It throws only if it is stopped or libcurl is missing.
std::vector<Reply> Exchange(const HttpSettings& settings, std::span<const Request> requests,
                            Patience patience = Patience::kStoppable,
                            bool (*is_passing)(const Request&, const Reply&) = nullptr);

std::string LowerCase(std::string_view text);
std::string_view TrimSpaces(std::string_view text);

}  // namespace wimble::remote
