// Who signs requests to S3, and what their profile says.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "io/remote/aws_roles.h"

namespace wimble::remote {

// Credentials come from the first of these to have them: the options, a profile that the options
// name, the environment, the environment's profile, and a role. Thread-safe.
class AwsAccount {
 public:
  // Reads files, but sends nothing.
  AwsAccount(OptionReader& options, const HttpSettings& settings);

  std::optional<std::string> FromProfile(const std::string& key) const;
  const std::string& region() const { return region_; }

  // Nothing for unsigned requests.
  std::optional<AwsCredentials> Credentials() const;

 private:
  void LoadProfile(const std::optional<std::string>& name);
  void RefuseUnsupportedProfile() const;

  std::map<std::string, std::string> profile_;
  std::string region_;
  std::optional<AwsCredentials> credentials_;
  std::optional<AwsRole> role_;
};

}  // namespace wimble::remote
