// Typed errors. Bad input of any kind throws one of these; `assert` is only for what the code
// itself has already established. A message is one lower-case line that names the cause.
#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>
#include <utility>

#include "base/format.h"

namespace wimble {

enum class ErrorCode : uint8_t {
  kInvalidArgument,  // The caller's mistake.
  kNotFound,         // No such file.
  kCorrupt,          // Damaged or inconsistent bytes.
  kUnsupported,      // Valid, but not implemented.
  kLimit,            // Past the memory limit, or a stated limit of size or nesting.
  kConflict,         // Another writer got there first.
  kStorage,          // The disk or the object store failed.
  kCommitUnknown,    // The store failed during a commit, whose outcome could not be learnt.
  kCancelled,        // The host stopped the operation.
};

class Error : public std::exception {
 public:
  Error(ErrorCode code, std::string message) : code_(code), message_(std::move(message)) {}

  ErrorCode code() const { return code_; }
  const char* what() const noexcept override { return message_.c_str(); }

  // Says where the error arose: "bad offsets" becomes "column 'a': bad offsets".
  // A message that already starts that way stays as it is.
  void AddContext(std::string_view where) {
    if (!message_.starts_with(Format("{}: ", where))) message_ = Format("{}: {}", where, message_);
  }

 private:
  ErrorCode code_;
  std::string message_;
};

template <ErrorCode kCode>
class TypedError : public Error {
 public:
  template <class... Args>
  [[gnu::cold, gnu::noinline]] explicit TypedError(fmt::format_string<Args...> pattern,
                                                   Args&&... args)
      : Error(kCode, FormatArguments(pattern, fmt::make_format_args(args...))) {}
};

using InvalidArgumentError = TypedError<ErrorCode::kInvalidArgument>;
using NotFoundError = TypedError<ErrorCode::kNotFound>;
using CorruptError = TypedError<ErrorCode::kCorrupt>;
using UnsupportedError = TypedError<ErrorCode::kUnsupported>;
using LimitError = TypedError<ErrorCode::kLimit>;
using ConflictError = TypedError<ErrorCode::kConflict>;
using StorageError = TypedError<ErrorCode::kStorage>;
using CancelledError = TypedError<ErrorCode::kCancelled>;

// Runs `action`. If it throws an Error, prefixes the message with `where()`.
template <class Where, class Action>
decltype(auto) WithErrorContext(const Where& where, const Action& action) {
  try {
    return action();
  } catch (Error& error) {
    error.AddContext(where());
    throw;
  }
}

}  // namespace wimble
