#include "io/remote/aws_roles.h"

#include <cctz/time_zone.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/fork.h"
#include "io/remote/xml.h"
#include "io/url_escapes.h"

namespace wimble::remote {
namespace {

using WallClock = std::chrono::system_clock;

// An instance has new credentials at least five minutes before the old ones expire.
constexpr std::chrono::minutes kRenewalMargin{4};

RoleLease MakeLease(std::string_view source, AwsCredentials credentials, std::string_view expiry) {
  const std::optional<int64_t> nanos = ParseAwsTime(expiry);
  if (credentials.key_id.empty() || credentials.secret.empty() || !nanos) {
    throw StorageError("the reply of {} holds no credentials", source);
  }
  CheckOneLine(Format("a credential from {}", source),
               credentials.key_id + credentials.secret + credentials.token);
  const std::chrono::nanoseconds since_1970(*nanos);
  return {std::move(credentials),
          WallClock::time_point(std::chrono::duration_cast<WallClock::duration>(since_1970))};
}

// The platform replaces the file as the token ages, so it is read for each request.
std::string ReadToken(const std::string& path) {
  std::string token;
  if (std::ifstream file(path); !std::getline(file, token)) {
    throw InvalidArgumentError("cannot read a token from {}", path);
  }
  return std::string(TrimSpaces(token));
}

std::string CheckedUrl(std::string_view option, std::string url) {
  if (!url.starts_with("http://") && !url.starts_with("https://")) {
    throw InvalidArgumentError("the storage option {} must be a URL", option);
  }
  while (url.ends_with('/')) url.pop_back();
  return url;
}

// These services are on the machine's own link, so they answer at once or not at all.
std::string AskMetadata(const Request& request) {
  const HttpSettings settings{.connect_timeout = Milliseconds(1000),
                              .timeout = Milliseconds(2000),
                              .retries = 2,
                              .proxy = ""};
  for (const std::string& header : request.headers) CheckOneLine("a metadata token", header);
  Reply reply = std::move(Exchange(settings, {&request, 1})[0]);
  if (!reply.ok()) throw StorageError("cannot read the instance's metadata: {}", reply.Describe());
  return std::move(reply.body);
}

RoleLease LeaseFromMetadata(const Request& request) {
  const auto reply = nlohmann::json::parse(AskMetadata(request), nullptr, false);
  const auto field = [&](const char* name) {
    return reply.contains(name) && reply[name].is_string() ? reply[name].get<std::string>() : "";
  };
  return MakeLease("the instance's metadata",
                   {field("AccessKeyId"), field("SecretAccessKey"), field("Token")},
                   field("Expiration"));
}

// By version 2 of the instance metadata service.
RoleLease LeaseFromInstance(const std::string& endpoint) {
  const std::string token = AskMetadata({.method = "PUT",
                                         .url = endpoint + "/latest/api/token",
                                         .headers = {"X-aws-ec2-metadata-token-ttl-seconds: 300"}});
  Request request{.url = endpoint + "/latest/meta-data/iam/security-credentials/",
                  .headers = {"X-aws-ec2-metadata-token: " + token}};
  request.url += EncodeUrlPart(TrimSpaces(AskMetadata(request)), "+=,@");
  return LeaseFromMetadata(request);
}

// Empty if the path leads nowhere.
XmlElement Descend(XmlElement element, std::initializer_list<std::string_view> path) {
  for (const std::string_view name : path) {
    const auto found = std::ranges::find(element.children, name, &XmlElement::name);
    if (found == element.children.end()) return {};
    element = XmlElement(std::move(*found));
  }
  return element;
}

RoleLease LeaseFromSts(const HttpSettings& settings, const std::string& url,
                       const std::string& form) {
  const Request request{
      "POST", url + '/', {"Content-Type: application/x-www-form-urlencoded"}, AsBytes(form)};
  const Reply reply = std::move(Exchange(settings, {&request, 1})[0]);
  XmlElement root = ParseXml(reply.body).value_or(XmlElement());
  if (!reply.ok()) {
    // Its message may quote the token.
    const std::string code = EncodeUrlPart(Descend(std::move(root), {"Error", "Code"}).text);
    throw StorageError("cannot assume the web identity's role: {}{}", reply.Describe(),
                       code.empty() ? "" : ", " + code);
  }
  const XmlElement keys =
      Descend(std::move(root), {"AssumeRoleWithWebIdentityResult", "Credentials"});
  const auto field = [&](const char* name) { return std::string(TrimSpaces(keys.TextOf(name))); };
  return MakeLease("STS", {field("AccessKeyId"), field("SecretAccessKey"), field("SessionToken")},
                   field("Expiration"));
}

std::optional<AwsRole> FindWebIdentity(OptionReader& options, const HttpSettings& settings,
                                       const std::string& region) {
  const auto token_file = options.Text({"web_identity_token_file"});
  const auto arn = options.Text({"role_arn"});
  const std::string session = options.Text({"role_session_name"}).value_or("wimble");
  const auto endpoint = options.Text({"endpoint_url_sts", "sts_endpoint"});
  if (!token_file && options.Given({"role_arn"})) {
    throw UnsupportedError("role_arn is supported only with web_identity_token_file");
  }
  if (!token_file || !arn) return std::nullopt;
  const std::string url =
      CheckedUrl("endpoint_url_sts", endpoint.value_or("https://" + AwsHost("sts", region)));
  if (url.starts_with("http://") && !options.Flag({"allow_http"})) {
    throw InvalidArgumentError("the STS endpoint is not encrypted; set allow_http to use it");
  }
  const std::string form =
      Format("Action=AssumeRoleWithWebIdentity&Version=2011-06-15&RoleArn={}&RoleSessionName={}",
             EncodeUrlPart(*arn), EncodeUrlPart(session));
  return AwsRole{Format("{} {} {}", url, form, *token_file), [=] {
                   const std::string token = EncodeUrlPart(ReadToken(*token_file));
                   return LeaseFromSts(settings, url, form + "&WebIdentityToken=" + token);
                 }};
}

std::optional<AwsRole> FindOnMachine(OptionReader& options) {
  const auto instance = options.Text({"metadata_endpoint", "ec2_metadata_service_endpoint"});
  const auto relative = options.Text({"container_credentials_relative_uri"});
  const auto full = options.Text({"container_credentials_full_uri"});
  const auto token_file = options.Text({"container_authorization_token_file"});
  const auto token = options.Text({"container_authorization_token"});
  if (!options.Flag({"instance_metadata"})) return std::nullopt;
  if (!relative && !full) {
    const auto url = CheckedUrl("metadata_endpoint", instance.value_or("http://169.254.169.254"));
    return AwsRole{url, [=] { return LeaseFromInstance(url); }};
  }
  const std::string url =
      relative ? "http://169.254.170.2/" + relative->substr(relative->starts_with('/') ? 1 : 0)
               : CheckedUrl("container_credentials_full_uri", *full);
  return AwsRole{
      Format("{} {} {}", url, token_file.value_or(""), token.value_or("")), [=] {
        Request request{.url = url};
        if (token_file || token) {
          request.headers = {"Authorization: " + (token_file ? ReadToken(*token_file) : *token)};
        }
        return LeaseFromMetadata(request);
      }};
}

}  // namespace

std::optional<AwsRole> FindRole(OptionReader& options, const HttpSettings& settings,
                                const std::string& region) {
  const std::optional<AwsRole> web = FindWebIdentity(options, settings, region);
  const std::optional<AwsRole> machine = FindOnMachine(options);
  return web ? web : machine;
}

AwsCredentials CredentialsOf(const AwsRole& role) {
  struct Leases {
    ForkSafeMutex mutex;
    std::map<std::string, RoleLease> by_role;
  };
  static Leases& leases = *new Leases;  // A host's thread may still be reading at exit.
  RoleLease lease = [&] {
    const std::lock_guard guard(leases.mutex);
    return leases.by_role[role.name];
  }();
  if (WallClock::now() + kRenewalMargin < lease.expiry) return lease.credentials;
  try {
    lease = role.fetch();
  } catch (const StorageError&) {
    if (WallClock::now() >= lease.expiry) throw;
    return lease.credentials;
  }
  const std::lock_guard guard(leases.mutex);
  return (leases.by_role[role.name] = lease).credentials;
}

std::string AwsHost(std::string_view service, std::string_view region) {
  return Format("{}.{}.amazonaws.com{}", service, region, region.starts_with("cn-") ? ".cn" : "");
}

std::optional<int64_t> ParseAwsTime(std::string_view text) {
  std::chrono::time_point<WallClock, std::chrono::microseconds> time;
  if (!cctz::parse("%Y-%m-%dT%H:%M:%E*S%Ez", std::string(text), cctz::utc_time_zone(), &time)) {
    return std::nullopt;
  }
  const int64_t micros = time.time_since_epoch().count();
  return std::clamp<int64_t>(micros, 0, INT64_MAX / 2000) * 1000;
}

}  // namespace wimble::remote
