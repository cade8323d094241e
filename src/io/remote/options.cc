#include "io/remote/options.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/error.h"
#include "base/parse_number.h"

namespace wimble::remote {
namespace {

using namespace std::string_view_literals;

// They tune the originals' client, and change no result.
constexpr std::array kTuningHints{"download_retry_count"sv,        "http1_only"sv,
                                  "http2_keep_alive_interval"sv,   "http2_keep_alive_timeout"sv,
                                  "http2_keep_alive_while_idle"sv, "pool_idle_timeout"sv,
                                  "pool_max_idle_per_host"sv,      "unsigned_payload"sv};
constexpr std::array kUnsupportedOptions{
    "checksum_algorithm"sv,     "copy_if_not_exists"sv,   "http2_only"sv,
    "imdsv1_fallback"sv,        "proxy_ca_certificate"sv, "s3_express"sv,
    "sse_customer_key_base64"sv};

}  // namespace

std::optional<std::string> Variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing here sets one.
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

void CheckOneLine(std::string_view name, std::string_view value) {
  if (std::ranges::any_of(value, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; })) {
    throw InvalidArgumentError("{} holds a line end or another control character", name);
  }
}

OptionReader::OptionReader(const StorageOptions& options) {
  for (const auto& [key, value] : options) {
    std::string name = LowerCase(key);
    if (name.starts_with("aws_")) name.erase(0, 4);
    if (const auto [place, is_new] = options_.emplace(name, value); place->second != value) {
      throw InvalidArgumentError("storage_options give {} twice", name);
    }
  }
}

std::optional<std::string> OptionReader::Given(Names names) {
  std::optional<std::string> value;
  for (const std::string_view name : names) {
    read_.emplace(name);
    const auto found = options_.find(std::string(name));
    if (value || found == options_.end() || found->second.empty()) continue;
    CheckOneLine(name, found->second);
    value = found->second;
  }
  return value;
}

std::optional<std::string> OptionReader::Text(Names names) {
  if (std::optional<std::string> value = Given(names)) return value;
  for (const std::string_view name : names) {
    std::string variable = "AWS_";
    for (const char letter : name) variable += static_cast<char>(std::toupper(letter));
    if (std::optional<std::string> value = Variable(variable.c_str())) {
      CheckOneLine(variable, *value);
      return value;
    }
  }
  return std::nullopt;
}

bool OptionReader::Flag(Names names) {
  const std::string value = LowerCase(Text(names).value_or("false"));
  if (value == "true" || value == "1" || value == "yes" || value == "on") return true;
  if (value == "false" || value == "0" || value == "no" || value == "off") return false;
  throw InvalidArgumentError("the storage option {} must be true or false", *names.begin());
}

std::optional<uint64_t> OptionReader::Count(Names names) {
  const std::optional<std::string> value = Text(names);
  if (!value) return std::nullopt;
  if (const std::optional<uint64_t> count = ParseWholeText<uint64_t>(*value)) return count;
  throw InvalidArgumentError("the storage option {} must be a whole number", *names.begin());
}

std::optional<Milliseconds> OptionReader::Duration(Names names) {
  const std::optional<std::string> value = Text(names);
  if (!value) return std::nullopt;
  const size_t digits = std::min(value->size(), value->find_first_not_of("0123456789"));
  const uint64_t count = ParseWholeText<uint64_t>(value->substr(0, digits)).value_or(UINT64_MAX);
  constexpr std::array<std::pair<std::string_view, int64_t>, 6> kUnits{
      {{"ms", 1}, {"", 1'000}, {"s", 1'000}, {"m", 60'000}, {"min", 60'000}, {"h", 3'600'000}}};
  for (const auto& [unit, milliseconds] : kUnits) {
    // The bound keeps a deadline within the clock's range.
    if (unit == TrimSpaces(std::string_view(*value).substr(digits)) &&
        count <= static_cast<uint64_t>(INT32_MAX / milliseconds)) {
      return Milliseconds(count * milliseconds);
    }
  }
  throw InvalidArgumentError("the storage option {} must be a time such as 30s or 500ms",
                             *names.begin());
}

void OptionReader::CheckAllRead() const {
  for (const auto& [name, value] : options_) {
    if (read_.contains(name) || std::ranges::count(kTuningHints, name) != 0) continue;
    if (std::ranges::count(kUnsupportedOptions, name) != 0) {
      throw UnsupportedError("the storage option {} is not supported", name);
    }
    throw InvalidArgumentError("there is no storage option named {} for this kind of URL", name);
  }
}

HttpSettings ReadHttpSettings(OptionReader& options) {
  HttpSettings settings;
  settings.connect_timeout =
      options.Duration({"connect_timeout"}).value_or(settings.connect_timeout);
  settings.timeout = options.Duration({"timeout", "request_timeout"});
  settings.retries = options.Count({"client_max_retries"}).value_or(settings.retries);
  settings.retry_timeout =
      options.Duration({"client_retry_timeout"}).value_or(settings.retry_timeout);
  settings.check_certificates = !options.Flag({"allow_invalid_certificates"});
  settings.ca_file = options.Text({"ca_bundle"}).value_or(Variable("SSL_CERT_FILE").value_or(""));
  settings.user_agent = options.Text({"user_agent"}).value_or(settings.user_agent);
  settings.proxy = options.Text({"proxy_url"});
  settings.proxy_excludes = options.Text({"proxy_excludes"}).value_or("");
  return settings;
}

}  // namespace wimble::remote
