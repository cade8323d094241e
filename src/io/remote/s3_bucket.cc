#include "io/remote/s3_bucket.h"

#include <algorithm>

#include "io/remote/curl.h"
#include "io/url_escapes.h"

namespace wimble::remote {
namespace {

constexpr size_t kLongestServerMessage = 200;

bool IsPlainName(std::string_view name) { return !name.empty() && EncodeUrlPart(name) == name; }

// Beyond what any server means by its status.
bool IsPassingInS3(const Request& request, const Reply& reply) {
  if (reply.ok() && request.method != "POST") return false;
  const std::string code = S3ErrorCode(reply);
  // After a conflict, S3 wants a single upload sent again, but one in parts begun again.
  if (code == "ConditionalRequestConflict") return request.method == "PUT";
  return code == "RequestTimeout" || code == "InternalError" || code == "SlowDown" ||
         code == "OperationAborted";
}

void Redact(std::string& text, const std::string& secret) {
  if (secret.empty()) return;
  for (size_t at = 0; (at = text.find(secret, at)) != std::string::npos; at += 3) {
    text.replace(at, secret.size(), "***");
  }
}

}  // namespace

std::string S3ErrorCode(const Reply& reply) {
  const std::optional<XmlElement> root = ParseXml(reply.body);
  return root && root->name == "Error" ? std::string(root->TextOf("Code")) : "";
}

S3Bucket::S3Bucket(std::string name, OptionReader& options)
    : name_(std::move(name)),
      settings_(ReadHttpSettings(options)),
      account_(options, settings_),
      requester_pays_(options.Flag({"request_payer"})),
      region_(account_.region()) {
  if (LowerCase(options.Text({"conditional_put"}).value_or("etag")) != "etag") {
    throw UnsupportedError("commits are always conditional, so conditional_put must be etag");
  }
  ReadEndpoint(options);
  ReadEncryption(options);
}

void S3Bucket::ReadEndpoint(OptionReader& options) {
  const bool allow_http = options.Flag({"allow_http"});
  const bool names_bucket = options.Flag({"virtual_hosted_style_request"});
  endpoint_ = options.Text({"endpoint_url_s3", "endpoint_url", "endpoint"})
                  .value_or(account_.FromProfile("endpoint_url").value_or(""));
  if (endpoint_.empty()) return;
  const bool is_plain = endpoint_.starts_with("http://");
  if ((!is_plain && !endpoint_.starts_with("https://")) ||
      endpoint_.find_first_of("@?# ") != std::string::npos) {
    throw InvalidArgumentError("the S3 endpoint must be a URL such as https://host:port");
  }
  if (is_plain && !allow_http) {
    throw InvalidArgumentError("the S3 endpoint is not encrypted; set allow_http to use it");
  }
  while (endpoint_.ends_with('/')) endpoint_.pop_back();
  if (!names_bucket) endpoint_ += '/' + name_;
}

void S3Bucket::ReadEncryption(OptionReader& options) {
  constexpr std::string_view kHeader = "x-amz-server-side-encryption";
  const std::optional<std::string> kind = options.Text({"server_side_encryption"});
  if (kind == "sse-c") throw UnsupportedError("encryption with the client's key is not supported");
  if (kind) object_headers_.push_back(Format("{}: {}", kHeader, *kind));
  if (const std::optional<std::string> key = options.Text({"sse_kms_key_id"})) {
    object_headers_.push_back(Format("{}-aws-kms-key-id: {}", kHeader, *key));
  }
  if (options.Flag({"sse_bucket_key_enabled"})) {
    object_headers_.push_back(Format("{}-bucket-key-enabled: true", kHeader));
  }
  // Earlier ones sign a header out of order if another's name begins with its own.
  if (object_headers_.size() > 1 && LoadCurl().version < 0x080A00) {
    throw UnsupportedError("sse_kms_key_id and sse_bucket_key_enabled need libcurl 8.10 or later");
  }
}

// The path and the query are as Signature Version 4 spells them, since libcurl before 8.3 signs
// them as they stand.
std::string S3Bucket::UrlOf(const S3Request& request, const std::string& region) const {
  std::string url = endpoint_;
  if (url.empty()) {
    const std::string host = AwsHost("s3", region);
    // AWS's certificate covers only a name that is one label.
    const bool fits_host =
        name_.find_first_of("._") == std::string::npos && LowerCase(name_) == name_;
    url = fits_host ? Format("https://{}.{}", name_, host) : Format("https://{}/{}", host, name_);
  }
  url += '/' + EncodeUrlPart(request.key, "/");
  char separator = '?';
  for (const auto& [name, value] : request.query) {
    url += Format("{}{}={}", std::exchange(separator, '&'), name, EncodeUrlPart(value));
  }
  return url;
}

std::vector<Reply> S3Bucket::SendTo(const std::string& region, std::span<const S3Request> requests,
                                    Patience patience) {
  const std::optional<AwsCredentials> credentials = account_.Credentials();
  std::vector<Request> plain;
  plain.reserve(requests.size());
  for (const S3Request& request : requests) {
    Request& each = plain.emplace_back(request.method, UrlOf(request, region), request.headers,
                                       request.body, request.into);
    if (requester_pays_) each.headers.emplace_back("x-amz-request-payer: requester");
    if (!credentials) continue;
    each.signer = {region, credentials->key_id, credentials->secret};
    if (!credentials->token.empty()) {
      each.headers.push_back("x-amz-security-token: " + credentials->token);
    }
  }
  return Exchange(settings_, plain, patience, IsPassingInS3);
}

std::vector<Reply> S3Bucket::SendAll(std::span<const S3Request> requests, Patience patience) {
  std::string region = [&] {
    const std::lock_guard guard(mutex_);
    return region_;
  }();
  std::vector<Reply> replies = SendTo(region, requests, patience);
  const std::string_view named = replies[0].header("x-amz-bucket-region");
  const bool misdirected = replies[0].status / 100 == 3 || replies[0].status == 400;
  if (!misdirected || replies[0].in_doubt || named == region || !IsPlainName(named)) return replies;
  {
    const std::lock_guard guard(mutex_);
    region_ = region = named;
  }
  return SendTo(region, requests, patience);
}

Reply S3Bucket::Send(const S3Request& request, Patience patience) {
  return std::move(SendAll({&request, 1}, patience)[0]);
}

XmlElement S3Bucket::Expect(const Reply& reply, std::string_view root, const std::string& key,
                            std::string_view action) {
  std::optional<XmlElement> document = ParseXml(reply.body);
  if (!reply.ok() || (document && document->name == "Error")) Fail(key, action, reply);
  if (!document || document->name != root) {
    throw StorageError("{}: cannot {}: the reply is not S3's", NameOf(key), action);
  }
  return *std::move(document);
}

std::string S3Bucket::NameOf(const std::string& key) const {
  return Format("s3://{}/{}", name_, key);
}

std::vector<Reply> S3Bucket::Get(const std::string& key, std::vector<Request> requests) {
  std::vector<S3Request> reads;
  reads.reserve(requests.size());
  for (Request& request : requests) {
    reads.push_back({.key = key, .headers = std::move(request.headers), .into = request.into});
  }
  return SendAll(reads);
}

std::string S3Bucket::Describe(const Reply& reply) const {
  const std::optional<XmlElement> root = ParseXml(reply.body);
  if (reply.status == 0 || !root || root->name != "Error") return reply.Describe();
  std::string text = Format("{}: {}", root->TextOf("Code"), root->TextOf("Message"));
  if (const std::optional<AwsCredentials> credentials = account_.Credentials()) {
    Redact(text, credentials->token);
    Redact(text, credentials->secret);
    Redact(text, credentials->key_id);
  }
  text.resize(std::min(text.size(), kLongestServerMessage));
  std::ranges::replace_if(text, [](unsigned char byte) { return byte < ' ' || byte > '~'; }, ' ');
  return Format("{} ({})", text, reply.Describe());
}

void S3Bucket::Fail(const std::string& key, std::string_view action, const Reply& reply) {
  const std::string code = S3ErrorCode(reply);
  if (reply.status == 404 && code != "NoSuchUpload") {
    throw NotFoundError("{}: cannot {}: there is no such {}", NameOf(key), action,
                        code == "NoSuchBucket" ? "bucket" : "file");
  }
  throw StorageError("{}: cannot {}: {}", NameOf(key), action, Describe(reply));
}

}  // namespace wimble::remote
