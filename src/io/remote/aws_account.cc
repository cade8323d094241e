#include "io/remote/aws_account.h"

#include <fstream>

#include "base/error.h"
#include "io/url_escapes.h"

namespace wimble::remote {
namespace {

using Settings = std::map<std::string, std::string>;

// Adds the settings of a section of one of AWS's INI files. Returns whether it has that section.
bool ReadSection(const std::string& path, std::string_view section, Settings& settings) {
  std::ifstream file(path);
  bool found = false;
  bool inside = false;
  bool nested = false;  // Beneath a key without a value, such as "s3 =".
  for (std::string line; std::getline(file, line);) {
    const std::string_view text = TrimSpaces(line);
    if (text.empty() || text[0] == '#' || text[0] == ';') continue;
    if (nested && (line[0] == ' ' || line[0] == '\t')) continue;
    nested = text.ends_with('=') && text.find('=') + 1 == text.size();
    if (text[0] == '[') {
      inside = TrimSpaces(text.substr(1, text.find(']') - 1)) == section;
      found |= inside;
    } else if (const size_t equals = text.find('='); inside && equals != std::string_view::npos) {
      settings[LowerCase(TrimSpaces(text.substr(0, equals)))] = TrimSpaces(text.substr(equals + 1));
    }
  }
  return found;
}

using MaybeText = std::optional<std::string>;

std::optional<AwsCredentials> Gather(std::string_view source, const MaybeText& key_id,
                                     const MaybeText& secret, const MaybeText& token) {
  if (!key_id && !secret) return std::nullopt;
  if (!key_id || !secret) {
    throw InvalidArgumentError("{} must give both an access key ID and a secret access key",
                               source);
  }
  CheckOneLine(Format("a credential in {}", source), *key_id + *secret + token.value_or(""));
  return AwsCredentials{*key_id, *secret, token.value_or("")};
}

}  // namespace

AwsAccount::AwsAccount(OptionReader& options, const HttpSettings& settings) {
  const bool profile_given = options.Given({"profile"}).has_value();
  LoadProfile(options.Text({"profile", "default_profile"}));
  region_ = options.Text({"region", "default_region"})
                .value_or(FromProfile("region").value_or("us-east-1"));
  if (EncodeUrlPart(region_) != region_) {
    throw InvalidArgumentError("the AWS region is not a region's name");
  }
  credentials_ =
      Gather("storage_options", options.Given({"access_key_id"}),
             options.Given({"secret_access_key"}), options.Given({"session_token", "token"}));
  if (!credentials_ && !profile_given) {
    credentials_ = Gather("the environment", Variable("AWS_ACCESS_KEY_ID"),
                          Variable("AWS_SECRET_ACCESS_KEY"), Variable("AWS_SESSION_TOKEN"));
  }
  // Such a profile's own keys are not those of the role that it stands for.
  if (!credentials_ && !FromProfile("role_arn")) {
    credentials_ = Gather("the AWS profile", FromProfile("aws_access_key_id"),
                          FromProfile("aws_secret_access_key"), FromProfile("aws_session_token"));
  }
  std::optional<AwsRole> role = FindRole(options, settings, region_);
  if (options.Flag({"skip_signature"})) {
    credentials_.reset();
  } else if (!credentials_) {
    RefuseUnsupportedProfile();
    role_ = std::move(role);
    if (role_) return;
    throw InvalidArgumentError(
        "found no AWS credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
        "AWS_PROFILE, or the storage option skip_signature for a public bucket, or "
        "instance_metadata on EC2, ECS or EKS");
  }
}

void AwsAccount::LoadProfile(const std::optional<std::string>& name) {
  const std::string home = Variable("HOME").value_or("");
  const std::string config = Variable("AWS_CONFIG_FILE").value_or(home + "/.aws/config");
  const std::string secrets =
      Variable("AWS_SHARED_CREDENTIALS_FILE").value_or(home + "/.aws/credentials");
  const std::string section = name.value_or("default");
  bool found = section == "default" && ReadSection(config, section, profile_);
  found |= ReadSection(config, "profile " + section, profile_);
  found |= ReadSection(secrets, section, profile_);
  if (!found && section != "default") {
    throw InvalidArgumentError("there is no AWS profile named {} in {} or {}", section, config,
                               secrets);
  }
}

void AwsAccount::RefuseUnsupportedProfile() const {
  for (const char* key : {"role_arn", "sso_session", "sso_start_url", "credential_process"}) {
    if (!FromProfile(key)) continue;
    throw UnsupportedError(
        "an AWS profile with {} is not supported; set its credentials with "
        "`aws configure export-credentials --format env`",
        key);
  }
}

std::optional<std::string> AwsAccount::FromProfile(const std::string& key) const {
  const auto found = profile_.find(key);
  if (found == profile_.end() || found->second.empty()) return std::nullopt;
  return found->second;
}

std::optional<AwsCredentials> AwsAccount::Credentials() const {
  return role_ ? CredentialsOf(*role_) : credentials_;
}

}  // namespace wimble::remote
