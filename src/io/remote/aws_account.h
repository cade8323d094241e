// Who signs requests to S3, and what their profile says.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/fork.h"
#include "io/remote/options.h"

namespace wimble::remote {

struct AwsCredentials {
  std::string key_id;
  std::string secret;
  std::string token;  // Empty unless they are temporary.
};

// Credentials come from the first of these to have them: the options, a profile that the options
// name, the environment, the environment's profile, and, on request, the instance's metadata.
class AwsAccount {
 public:
  // Reads files, but sends nothing.
  explicit AwsAccount(OptionReader& options);

  std::optional<std::string> FromProfile(const std::string& key) const;

  // Nothing for unsigned requests. Thread-safe.
  std::optional<AwsCredentials> Credentials();

 private:
  void LoadProfile(const std::optional<std::string>& name);
  [[noreturn]] void ThrowNoCredentials() const;

  std::map<std::string, std::string> profile_;
  bool anonymous_;
  std::optional<std::string> metadata_endpoint_;  // Set if that is where credentials come from.

  ForkSafeMutex mutex_;
  std::optional<AwsCredentials> credentials_;
  Clock::time_point renewal_ = Clock::time_point::max();
};

// "2024-01-02T03:04:05.678Z", in nanoseconds since 1970.
std::optional<int64_t> ParseAwsTime(std::string_view text);

}  // namespace wimble::remote
