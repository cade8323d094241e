// What lies behind the C API's handles, and how its calls cross into the engine.
#pragma once

#include <wimble/wimble.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/context.h"
#include "base/function_ref.h"
#include "base/stop_token.h"
#include "file/file.h"
#include "io/location.h"
#include "table/table.h"

struct wimble_context {
  std::shared_ptr<wimble::Context> engine;
  std::shared_ptr<wimble::Store> host_store;  // May be null.
  bool is_host_remote;
  bool verify;
  bool durable;
};

struct wimble_stop {
  std::shared_ptr<wimble::StopToken> token = std::make_shared<wimble::StopToken>();
};

struct wimble_file {
  std::shared_ptr<wimble::Context> engine;
  std::shared_ptr<const wimble::File> file;
};

struct wimble_table {
  wimble::table::TablePtr table;
};

namespace wimble::boundary {

// Runs `action`, and turns whatever it throws into a status and this thread's message.
wimble_status Guard(FunctionRef<void()> action) noexcept;

// Calls a host's callback, and throws if it fails.
void CallHost(std::string_view path, std::string_view action,
              FunctionRef<wimble_status()> callback);

// Calls `action` with the stop's token, which also ends its waits for the network.
void Stoppably(const wimble_stop* stop, FunctionRef<void(const StopToken&)> action);

template <class T>
T& Required(T* argument, std::string_view name) {
  if (argument == nullptr) throw InvalidArgumentError("{} is null", name);
  return *argument;
}

// A struct as this release knows it, from a caller who may know a shorter or a longer one.
template <class Struct>
Struct ReadSized(const Struct* given) {
  Struct known{};
  if (given == nullptr) return known;
  if (given->size < sizeof(size_t)) throw InvalidArgumentError("a struct's size is not set");
  const auto* bytes = reinterpret_cast<const uint8_t*>(given);
  const size_t shared = std::min(given->size, sizeof known);
  if (std::any_of(bytes + shared, bytes + given->size, [](uint8_t byte) { return byte != 0; })) {
    throw UnsupportedError("an option is set that only a later release has");
  }
  std::memcpy(static_cast<void*>(&known), bytes, shared);
  return known;
}

std::optional<std::string> OptionalText(const char* text);
std::vector<std::string> ListOf(const char* const* strings);

// For wimble_free.
void* CopyOut(const void* bytes, size_t size);

Location LocateFor(const wimble_context& context, const char* uri, const char* const* options);
table::Line LineFor(const wimble_context& context, const char* uri, const char* const* options);

// `user` releases the host's own when it goes.
std::shared_ptr<Store> AdoptStorage(const wimble_storage& storage, std::shared_ptr<void> user);

}  // namespace wimble::boundary
