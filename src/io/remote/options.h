// Reads storage_options. Errors name an option, and never quote its value.
#pragma once

#include <initializer_list>
#include <optional>
#include <set>
#include <string>

#include "io/location.h"
#include "io/remote/http.h"

namespace wimble::remote {

// Nothing if the environment variable is unset or empty.
std::optional<std::string> Variable(const char* name);

// An option goes by any of its names, in either case, and with or without "aws_" before it.
class OptionReader {
 public:
  using Names = std::initializer_list<std::string_view>;

  explicit OptionReader(const StorageOptions& options);

  // The option, or else the variable AWS_NAME.
  std::optional<std::string> Text(Names names);
  // The option alone.
  std::optional<std::string> Given(Names names);
  bool Flag(Names names);
  std::optional<uint64_t> Count(Names names);
  // "30s", "500ms", "2m" or a number of seconds.
  std::optional<Milliseconds> Duration(Names names);

  // Throws for any option that nobody has asked for.
  void CheckAllRead() const;

 private:
  StorageOptions options_;
  std::set<std::string, std::less<>> read_;
};

HttpSettings ReadHttpSettings(OptionReader& options);

// Throws InvalidArgumentError if `value` could break out of a header.
void CheckOneLine(std::string_view name, std::string_view value);

}  // namespace wimble::remote
