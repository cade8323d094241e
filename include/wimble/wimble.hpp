// wimble.h with ownership and exceptions, for C++20. The contracts are there, and so are the
// options, which take designated initializers: `file.Scan({.filter = "tip > 10"})`.
#pragma once

#include <cerrno>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "wimble.h"

namespace wimble {
inline namespace api {

class Error : public std::runtime_error {
 public:
  Error(wimble_status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}
  wimble_status status() const { return status_; }

 private:
  wimble_status status_;
};

namespace detail {

inline void Check(wimble_status status) {
  if (status != WIMBLE_OK) throw Error(status, wimble_last_error());
}

// Calls `make` with the arguments and a place for its handle, which copies then share.
template <class Handle, class Make, class... Args>
std::shared_ptr<Handle> Own(void (*free)(Handle*), Make make, Args... arguments) {
  Handle* handle = nullptr;
  Check(make(arguments..., &handle));
  return {handle, free};
}

inline wimble_status StatusOfErrno(int code) {
  switch (code) {
    case EINVAL:
      return WIMBLE_INVALID_ARGUMENT;
    case ENOENT:
      return WIMBLE_NOT_FOUND;
    case EBADMSG:
      return WIMBLE_CORRUPT;
    case ENOSYS:
      return WIMBLE_UNSUPPORTED;
    case ENOMEM:
      return WIMBLE_LIMIT;
    case EBUSY:
      return WIMBLE_CONFLICT;
    case ECANCELED:
      return WIMBLE_CANCELLED;
    default:
      return WIMBLE_STORAGE;
  }
}

}  // namespace detail

// Owns one of Arrow's structs, and releases it unless something has consumed it.
template <class Struct>
class Owned {
 public:
  Owned() = default;
  Owned(Owned&& other) noexcept : owned_(std::exchange(other.owned_, {})) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(owned_, other.owned_);
    return *this;
  }
  ~Owned() {
    if (owned_.release != nullptr) owned_.release(&owned_);
  }

  Struct* get() { return &owned_; }
  const Struct* operator->() const { return &owned_; }

 private:
  Struct owned_{};
};

using Schema = Owned<ArrowSchema>;
using Batch = Owned<ArrowArray>;

class Stream : public Owned<ArrowArrayStream> {
 public:
  // Nothing at the end.
  std::optional<Batch> Next() {
    Batch batch;
    if (const int code = get()->get_next(get(), batch.get()); code != 0) {
      const char* message = get()->get_last_error(get());
      throw Error(detail::StatusOfErrno(code), message != nullptr ? message : "the stream failed");
    }
    if (batch->release == nullptr) return std::nullopt;
    return batch;
  }
};

class Stop {
 public:
  void Request() const { wimble_stop_request(handle_.get()); }
  const wimble_stop* get() const { return handle_.get(); }

 private:
  std::shared_ptr<wimble_stop> handle_ = detail::Own(wimble_stop_free, wimble_stop_create);
};

class Scanner {
 public:
  explicit Scanner(std::shared_ptr<wimble_scanner> handle) : handle_(std::move(handle)) {}

  Schema schema() const {
    Schema result;
    detail::Check(wimble_scanner_schema(handle_.get(), result.get()));
    return result;
  }
  Stream Read(const wimble_run_options& options = {}) const {
    Stream rows;
    detail::Check(wimble_scanner_read(handle_.get(), &options, rows.get()));
    return rows;
  }
  uint64_t Count(const wimble_run_options& options = {}) const {
    uint64_t count = 0;
    detail::Check(wimble_scanner_count(handle_.get(), &options, &count));
    return count;
  }
  Stream Take(std::span<const uint64_t> positions, const wimble_run_options& options = {}) const {
    Stream rows;
    detail::Check(wimble_scanner_take(handle_.get(), positions.data(), positions.size(), &options,
                                      rows.get()));
    return rows;
  }
  std::vector<wimble_range> Splits(const wimble_run_options& options = {}) const {
    wimble_range* splits = nullptr;
    size_t count = 0;
    detail::Check(wimble_scanner_splits(handle_.get(), &options, &splits, &count));
    const std::unique_ptr<void, void (*)(void*)> owner(splits, wimble_free);
    return {splits, splits + count};
  }

 private:
  std::shared_ptr<wimble_scanner> handle_;
};

// Columns in GPU memory.
class DeviceBatch {
 public:
  explicit DeviceBatch(std::shared_ptr<wimble_device_batch> handle) : handle_(std::move(handle)) {}

  // The caller, or whatever it hands them to, releases what these two give.
  void Export(ArrowSchema* schema, ArrowDeviceArray* out) const {
    detail::Check(wimble_device_batch_export(handle_.get(), schema, out));
  }
  DLManagedTensorVersioned* Tensor(size_t column) const {
    DLManagedTensorVersioned* tensor = nullptr;
    detail::Check(wimble_device_batch_tensor(handle_.get(), column, &tensor));
    return tensor;
  }
  // Why the CPU decoded the column, if it did.
  std::optional<std::string> Fallback(size_t column) const {
    const char* reason = nullptr;
    detail::Check(wimble_device_batch_fallback(handle_.get(), column, &reason));
    return reason != nullptr ? std::optional<std::string>(reason) : std::nullopt;
  }

 private:
  std::shared_ptr<wimble_device_batch> handle_;
};

class File {
 public:
  explicit File(std::shared_ptr<wimble_file> handle) : handle_(std::move(handle)) {}

  Scanner Scan(const wimble_scan_options& options = {}) const {
    return Scanner(detail::Own(wimble_scanner_free, wimble_file_scan, handle_.get(), &options));
  }
  DeviceBatch ToDevice(const wimble_device_options& options = {}) const {
    return DeviceBatch(
        detail::Own(wimble_device_batch_free, wimble_file_to_device, handle_.get(), &options));
  }

 private:
  std::shared_ptr<wimble_file> handle_;
};

// One version. A change returns the version that it made.
class Table {
 public:
  template <class Make, class... Args>
  static Table From(Make make, Args... arguments) {
    return Table(detail::Own(wimble_table_free, make, arguments...));
  }

  uint64_t version() const { return wimble_table_version(handle_.get()); }
  Scanner Scan(const wimble_scan_options& options = {}) const {
    return Scanner(detail::Own(wimble_scanner_free, wimble_table_scan, handle_.get(), &options));
  }
  Table Delete(const std::string& filter, const wimble_stop* stop = nullptr) const {
    return From(wimble_table_delete, handle_.get(), filter.c_str(), stop);
  }
  Table Upsert(std::vector<const char*> keys, ArrowArrayStream* rows,
               const wimble_stop* stop = nullptr) const {
    keys.push_back(nullptr);
    return From(wimble_table_upsert, handle_.get(), keys.data(), rows, stop);
  }
  Table Compact(const wimble_stop* stop = nullptr) const {
    return From(wimble_table_compact, handle_.get(), stop);
  }

 private:
  explicit Table(std::shared_ptr<wimble_table> handle) : handle_(std::move(handle)) {}

  std::shared_ptr<wimble_table> handle_;
};

class Context {
 public:
  explicit Context(const wimble_context_options& options = {})
      : handle_(detail::Own(wimble_context_free, wimble_context_create, &options)) {}

  File OpenFile(const std::string& uri, const wimble_open_options& options = {}) const {
    return File(detail::Own(wimble_file_free, wimble_file_open, get(), uri.c_str(), &options));
  }
  Table OpenTable(const std::string& uri, const wimble_open_options& options = {}) const {
    return Table::From(wimble_table_open, get(), uri.c_str(), &options);
  }
  void WriteFile(const std::string& uri, ArrowArrayStream* rows,
                 const wimble_write_options& options = {}) const {
    detail::Check(wimble_file_write(get(), uri.c_str(), rows, &options));
  }
  Table WriteTable(const std::string& uri, ArrowArrayStream* rows,
                   const wimble_write_options& options = {}) const {
    return Table::From(wimble_table_write, get(), uri.c_str(), rows, &options);
  }
  std::string Stage(const std::string& uri, ArrowArrayStream* rows,
                    const wimble_write_options& options = {}) const {
    wimble_bytes staged{};
    detail::Check(wimble_table_stage(get(), uri.c_str(), rows, &options, &staged));
    const std::unique_ptr<void, void (*)(void*)> owner(staged.data, wimble_free);
    return {static_cast<const char*>(staged.data), staged.size};
  }
  Table Commit(const std::string& uri, std::span<const std::string> staged,
               const wimble_write_options& options = {}) const {
    std::vector<wimble_bytes> views;
    for (const std::string& each : staged) {
      views.push_back({const_cast<char*>(each.data()), each.size()});
    }
    return Table::From(wimble_table_commit, get(), uri.c_str(), views.data(), views.size(),
                       &options);
  }

  const wimble_context* get() const { return handle_.get(); }

 private:
  std::shared_ptr<wimble_context> handle_;
};

}  // namespace api
}  // namespace wimble
