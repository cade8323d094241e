// The engine's only door to storage, so that a host can supply its own and a test can fail any
// step. Failures are StorageError unless noted, and name the file.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/memory.h"

namespace wimble {

struct ByteRange {
  uint64_t offset = 0;
  uint64_t size = 0;

  uint64_t end() const { return offset + size; }
  // Safe on untrusted numbers.
  bool FitsIn(uint64_t limit) const { return offset <= limit && size <= limit - offset; }
};

struct ReadRequest {
  uint64_t offset;
  std::span<uint8_t> into;
};

struct AccessTraits {
  // A request costs far more than its bytes, so reads are planned ahead, and few and large.
  bool remote = false;
  // Only the thread that called the engine may read, so operations use no other.
  bool caller_thread_only = false;
};

// An open file. It keeps its contents even if its name is given to another file.
class InputFile {
 public:
  virtual ~InputFile() = default;

  virtual const std::string& name() const = 0;
  virtual uint64_t size() const = 0;
  virtual AccessTraits traits() const { return {}; }

  // Fills `into`, which lies within size(). Callable from any thread, unless traits() says not.
  virtual void Read(uint64_t offset, std::span<uint8_t> into) const = 0;

  // Starts all the requests, and calls `done` once, on any thread, when none is in flight: with the
  // first error or with null. By default they complete, in turn, before this returns.
  virtual void ReadBatch(std::span<const ReadRequest> requests,
                         const std::function<void(std::exception_ptr)>& done) const;
  // ReadBatch, awaited.
  void ReadAll(std::span<const ReadRequest> requests) const;
};

// A file being written, which no reader sees before Commit. Destroying it first leaves no trace.
class OutputFile {
 public:
  virtual ~OutputFile() = default;

  virtual void Append(Bytes bytes) = 0;
  // Makes the whole file appear at once.
  virtual void Commit() = 0;
};

struct CreateOptions {
  bool durable = true;  // Commit returns only once the file and its name would survive a crash.
  bool replace = true;  // Otherwise Commit throws ConflictError if the name is taken.
  bool make_folders = false;  // Otherwise a missing one is NotFoundError, where folders exist.
};

struct FileInfo {
  std::string name;
  uint64_t size = 0;
  int64_t modified_nanos = 0;  // Since 1970, by the store's clock.
};

// Thread-safe.
class Store {
 public:
  virtual ~Store() = default;

  // Throws NotFoundError if there is no such file.
  virtual std::shared_ptr<InputFile> Open(const std::string& path) = 0;
  virtual std::unique_ptr<OutputFile> Create(const std::string& path, CreateOptions options) = 0;
  // The first `most` names of the files directly in a folder, sorted. A missing folder has none.
  virtual std::vector<std::string> ListFirst(const std::string& folder, size_t most) = 0;
  std::vector<std::string> List(const std::string& folder) { return ListFirst(folder, SIZE_MAX); }
  // The files beneath a folder at any depth, sorted, and named from there. No link is followed.
  virtual std::vector<FileInfo> ListTree(const std::string& folder) = 0;
  // Succeeds if the file is already gone. After a crash it may be back, until SyncDeletions.
  virtual void Delete(const std::string& path) = 0;
  // Removes a folder that has no file beneath it, where folders exist. Any other is left alone.
  virtual void DeleteEmptyFolder(const std::string& /*folder*/) {}
  // Returns once no file that was deleted directly from a folder would come back after a crash.
  // A missing folder has none. By default, Delete has seen to that.
  virtual void SyncDeletions(const std::string& /*folder*/) {}
};

Buffer ReadWhole(const InputFile& input, Memory& memory);

// The operating system's files.
Store& LocalStore();

std::unique_ptr<Store> MakeMemoryStore();
std::shared_ptr<InputFile> OpenBuffer(Buffer contents, std::string name);

}  // namespace wimble
