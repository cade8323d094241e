// The temporary credentials of a role, from the services that hand them out.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "io/remote/options.h"

namespace wimble::remote {

struct AwsCredentials {
  std::string key_id;
  std::string secret;
  std::string token;  // Empty unless they are temporary.
};

struct RoleLease {
  AwsCredentials credentials;
  std::chrono::system_clock::time_point expiry;
};

struct AwsRole {
  std::string name;  // The same for all that give the same credentials.
  std::function<RoleLease()> fetch;
};

// The role of a web identity, or else, on request, that of the container or the instance. It reads
// all their options, and sends nothing.
std::optional<AwsRole> FindRole(OptionReader& options, const HttpSettings& settings,
                                const std::string& region);

// The process shares them, and fetches new ones shortly before they expire. Thread-safe.
AwsCredentials CredentialsOf(const AwsRole& role);

// "s3.eu-west-1.amazonaws.com"
std::string AwsHost(std::string_view service, std::string_view region);

// "2024-01-02T03:04:05.678Z", in nanoseconds since 1970.
std::optional<int64_t> ParseAwsTime(std::string_view text);

}  // namespace wimble::remote
