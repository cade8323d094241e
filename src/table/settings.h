// The settings that a table's config holds as text.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "table/format/manifest.h"

namespace wimble::table {

// Each getter gives nothing for a key that is absent, and throws InvalidArgumentError for a value
// that it cannot read.
class Settings {
 public:
  Settings(const StringMap& config, std::string prefix)
      : config_(config), prefix_(std::move(prefix)) {}

  const std::string* Text(std::string_view key) const;
  std::optional<uint64_t> Count(std::string_view key) const;
  std::optional<double> Real(std::string_view key) const;
  std::optional<bool> Flag(std::string_view key) const;
  // As in "14days" or "1m 40s".
  std::optional<std::chrono::microseconds> Duration(std::string_view key) const;

 private:
  template <class T>
  std::optional<T> Number(std::string_view key) const;
  [[noreturn]] void Reject(std::string_view key, std::string_view wanted) const;

  const StringMap& config_;
  std::string prefix_;
};

// Reads what Settings::Duration does.
std::optional<std::chrono::microseconds> ParseDuration(std::string_view text);

}  // namespace wimble::table
