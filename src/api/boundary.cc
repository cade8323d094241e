#include "api/boundary.h"

#include <array>
#include <cstdlib>
#include <new>

#include "base/interleave.h"
#include "io/distance.h"

namespace wimble::boundary {
namespace {

// Of a fixed size, so that reporting a failure cannot fail.
thread_local std::array<char, 2048> last_error{};

// The statuses follow the codes.
static_assert(WIMBLE_INVALID_ARGUMENT == 1 + static_cast<int>(ErrorCode::kInvalidArgument) &&
              WIMBLE_CANCELLED == 1 + static_cast<int>(ErrorCode::kCancelled));

wimble_status Report(wimble_status status, const char* message) {
  wimble_set_error(message);
  return status;
}

StorageOptions OptionsOf(const char* const* options) {
  const std::vector<std::string> items = ListOf(options);
  if (items.size() % 2 != 0) throw InvalidArgumentError("a storage option has no value");
  StorageOptions pairs;
  for (size_t i = 0; i < items.size(); i += 2) pairs[items[i]] = items[i + 1];
  return pairs;
}

}  // namespace

wimble_status Guard(FunctionRef<void()> action) noexcept {
  try {
    action();
    return WIMBLE_OK;
  } catch (const Error& error) {
    return Report(static_cast<wimble_status>(1 + static_cast<int>(error.code())), error.what());
  } catch (const std::bad_alloc&) {
    return Report(WIMBLE_LIMIT, "out of memory");
  } catch (const std::exception& error) {
    return Report(WIMBLE_INTERNAL, error.what());
  } catch (...) {
    return Report(WIMBLE_INTERNAL, "an exception of unknown type");
  }
}

void CallHost(std::string_view path, std::string_view action,
              FunctionRef<wimble_status()> callback) {
  last_error[0] = '\0';
  const wimble_status status = callback();
  if (status == WIMBLE_OK) return;
  const std::string message = Format("{}: cannot {}: {}", path, action,
                                     last_error[0] != '\0' ? last_error.data() : "the host failed");
  switch (status) {
    case WIMBLE_NOT_FOUND:
      throw NotFoundError("{}", message);
    case WIMBLE_CONFLICT:
      throw ConflictError("{}", message);
    case WIMBLE_UNSUPPORTED:
      throw UnsupportedError("{}", message);
    case WIMBLE_CANCELLED:
      throw CancelledError("{}", message);
    case WIMBLE_COMMIT_UNKNOWN:
      throw Error(ErrorCode::kCommitUnknown, message);
    default:
      throw StorageError("{}", message);
  }
}

void Stoppably(const wimble_stop* stop, FunctionRef<void(const StopToken&)> action) {
  const StopToken never;
  const StopToken& token = stop != nullptr ? *stop->token : never;
  token.ThrowIfStopped();
  WithStop(token, [&] { action(token); });
}

std::optional<std::string> OptionalText(const char* text) {
  return text == nullptr ? std::nullopt : std::optional<std::string>(text);
}

std::vector<std::string> ListOf(const char* const* strings) {
  std::vector<std::string> list;
  for (; strings != nullptr && *strings != nullptr; ++strings) list.emplace_back(*strings);
  return list;
}

void* CopyOut(const void* bytes, size_t size) {
  void* copy = ::operator new(size);
  CopyBytes(copy, bytes, size);
  return copy;
}

Location LocateFor(const wimble_context& context, const char* uri, const char* const* options) {
  std::string path = &Required(uri, "uri");
  if (!context.host_store) return Locate(path, OptionsOf(options));
  if (!OptionsOf(options).empty()) {
    throw InvalidArgumentError("storage_options do not apply to the host's storage");
  }
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  // With no origin, a table's bases would be looked for on the local disk.
  return {context.host_store, std::move(path),
          std::string(context.is_host_remote ? kFarHostOrigin : kNearHostOrigin)};
}

table::Line LineFor(const wimble_context& context, const char* uri, const char* const* options) {
  return {std::make_shared<table::Home>(context.engine, LocateFor(context, uri, options),
                                        OptionsOf(options), context.durable, context.verify)};
}

}  // namespace wimble::boundary

const char* wimble_last_error() { return wimble::boundary::last_error.data(); }

void wimble_set_error(const char* message) {
  auto& kept = wimble::boundary::last_error;
  const size_t size = message == nullptr ? 0 : strnlen(message, kept.size() - 1);
  if (size != 0) std::memmove(kept.data(), message, size);
  kept[size] = '\0';
}

const char* wimble_version() { return WIMBLE_VERSION; }

void wimble_free(void* memory) { ::operator delete(memory); }
