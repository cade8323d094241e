#include "io/remote/aws_account.h"

#include <cctz/time_zone.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "base/error.h"

namespace wimble::remote {
namespace {

using Settings = std::map<std::string, std::string>;

// An instance has new credentials at least five minutes before the old ones expire.
constexpr std::chrono::minutes kRenewalMargin{4};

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

std::string AskInstance(const Request& request) {
  const HttpSettings settings{.connect_timeout = Milliseconds(1000),
                              .timeout = Milliseconds(2000),
                              .retries = 2,
                              .proxy = ""};
  Reply reply = std::move(Exchange(settings, {&request, 1})[0]);
  if (!reply.ok()) throw StorageError("cannot read the instance's metadata: {}", reply.Describe());
  return std::move(reply.body);
}

// By version 2 of the instance metadata service. Returns them with their time of renewal.
std::pair<AwsCredentials, Clock::time_point> FetchFromInstance(const std::string& endpoint) {
  const std::string token = AskInstance({.method = "PUT",
                                         .url = endpoint + "/latest/api/token",
                                         .headers = {"X-aws-ec2-metadata-token-ttl-seconds: 300"}});
  CheckOneLine("the instance's token", token);
  Request request{.url = endpoint + "/latest/meta-data/iam/security-credentials/",
                  .headers = {"X-aws-ec2-metadata-token: " + token}};
  request.url += EncodeUrlPart(TrimSpaces(AskInstance(request)), "+=,@");
  const auto reply = nlohmann::json::parse(AskInstance(request), nullptr, false);
  const auto field = [&](const char* name) -> MaybeText {
    if (!reply.contains(name) || !reply[name].is_string()) return std::nullopt;
    return reply[name].get<std::string>();
  };
  const auto credentials = Gather("the instance's metadata", field("AccessKeyId"),
                                  field("SecretAccessKey"), field("Token"));
  const std::optional<int64_t> expiry = ParseAwsTime(field("Expiration").value_or(""));
  if (!credentials || !expiry) throw StorageError("the instance's metadata holds no credentials");
  const auto left =
      std::chrono::nanoseconds(*expiry) - std::chrono::system_clock::now().time_since_epoch();
  return {*credentials, Clock::now() + left - kRenewalMargin};
}

}  // namespace

AwsAccount::AwsAccount(OptionReader& options) : anonymous_(options.Flag({"skip_signature"})) {
  const bool profile_given = options.Given({"profile"}).has_value();
  LoadProfile(options.Text({"profile", "default_profile"}));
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
  std::string endpoint = options.Text({"metadata_endpoint", "ec2_metadata_service_endpoint"})
                             .value_or("http://169.254.169.254");
  while (endpoint.ends_with('/')) endpoint.pop_back();
  const bool may_ask_instance = options.Flag({"instance_metadata"});
  if (credentials_ || anonymous_) return;
  if (!may_ask_instance) ThrowNoCredentials();
  if (endpoint.find("://") == std::string::npos) {
    throw InvalidArgumentError("the storage option metadata_endpoint must be a URL");
  }
  metadata_endpoint_ = endpoint;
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

void AwsAccount::ThrowNoCredentials() const {
  for (const char* key : {"role_arn", "sso_session", "sso_start_url", "credential_process"}) {
    if (!FromProfile(key)) continue;
    throw UnsupportedError(
        "an AWS profile with {} is not supported; set its credentials with "
        "`aws configure export-credentials --format env`",
        key);
  }
  throw InvalidArgumentError(
      "found no AWS credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or AWS_PROFILE, "
      "or "
      "the storage option skip_signature for a public bucket, or instance_metadata on EC2");
}

std::optional<std::string> AwsAccount::FromProfile(const std::string& key) const {
  const auto found = profile_.find(key);
  if (found == profile_.end() || found->second.empty()) return std::nullopt;
  return found->second;
}

std::optional<AwsCredentials> AwsAccount::Credentials() {
  if (anonymous_) return std::nullopt;
  {
    const std::lock_guard guard(mutex_);
    if (credentials_ && Clock::now() < renewal_) return credentials_;
  }
  const auto [fresh, renewal] = FetchFromInstance(metadata_endpoint_.value());
  const std::lock_guard guard(mutex_);
  renewal_ = renewal;
  return credentials_ = fresh;
}

std::optional<int64_t> ParseAwsTime(std::string_view text) {
  std::chrono::time_point<std::chrono::system_clock, std::chrono::microseconds> time;
  if (!cctz::parse("%Y-%m-%dT%H:%M:%E*S%Ez", std::string(text), cctz::utc_time_zone(), &time)) {
    return std::nullopt;
  }
  const int64_t micros = time.time_since_epoch().count();
  return std::clamp<int64_t>(micros, 0, INT64_MAX / 2000) * 1000;
}

}  // namespace wimble::remote
