#include "io/location.h"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "io/remote/stores.h"

namespace wimble {
namespace {

// Empty if `uri` is a plain path.
std::string SchemeOf(std::string_view uri) {
  const size_t end = uri.find("://");
  if (end == std::string_view::npos) return {};
  std::string scheme(uri.substr(0, end));
  for (char& letter : scheme) {
    const auto byte = static_cast<unsigned char>(letter);
    if (std::isalnum(byte) == 0 && letter != '+' && letter != '-') return {};
    letter = static_cast<char>(std::tolower(byte));
  }
  return scheme;
}

std::string WithoutFinalSlashes(std::string path) {
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

Location LocateLocally(std::string_view path) {
  std::error_code error;
  const std::filesystem::path absolute = std::filesystem::absolute(path, error);
  if (error) throw InvalidArgumentError("'{}' is not a path", path);
  return {{std::shared_ptr<Store>(), &LocalStore()}, WithoutFinalSlashes(absolute)};
}

}  // namespace

std::string Location::Join(std::string_view relative) const {
  std::string joined = path;
  if (!joined.empty() && !joined.ends_with('/')) joined += '/';
  return joined.append(relative);
}

Location Locate(std::string_view uri, const StorageOptions& options) {
  const std::string scheme = SchemeOf(uri);
  const std::string_view rest = scheme.empty() ? uri : uri.substr(scheme.size() + 3);
  if (scheme == "s3" || scheme == "s3a") return remote::LocateInS3(rest, options);
  if (scheme == "http" || scheme == "https") return remote::LocateOnWeb(scheme, rest, options);
  if (!scheme.empty() && scheme != "file" && scheme != "memory") {
    // The rest of the URL is left out, as it may hold a password.
    throw UnsupportedError("{}:// URLs are not supported", scheme);
  }
  if (!options.empty()) {
    throw InvalidArgumentError("storage_options apply only to object stores; got {}",
                               options.begin()->first);
  }
  if (scheme != "memory") return LocateLocally(rest);
  return {MakeMemoryStore(), WithoutFinalSlashes(std::string(rest)), "memory://"};
}

}  // namespace wimble
