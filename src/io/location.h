// From a path or a URL to the store that holds it.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "io/store.h"

namespace wimble {

// Settings for object stores, by the names that pylance gives them. They may hold secrets.
using StorageOptions = std::map<std::string, std::string>;

struct Location {
  std::shared_ptr<Store> store;
  std::string path;    // Within the store, with no slash at its end.
  std::string origin;  // What precedes the path in a URL, such as "s3://bucket/"; empty if local.

  // Never holds a secret.
  std::string uri() const { return origin + path; }
  std::string Join(std::string_view relative) const;
  Location Child(std::string_view relative) const { return {store, Join(relative), origin}; }
};

// A local path becomes absolute. Each memory:// URL gets a new, empty store. Throws
// UnsupportedError for an unknown scheme, and InvalidArgumentError for options that do not apply.
Location Locate(std::string_view uri, const StorageOptions& options = {});

}  // namespace wimble
