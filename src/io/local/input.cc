// Files are read with pread, never mapped: a mapped file that is truncated raises a signal.

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "base/interleave.h"
#include "io/local/system.h"

namespace wimble::local {
namespace {

// A read that has yielded keeps its file open, so only a share of the descriptors may.
void YieldToOtherReads() {
  static std::atomic<rlim_t> yielded{0};
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  struct Counted {
    ~Counted() { --yielded; }
    rlim_t count = ++yielded;
  } const counted;
  if (counted.count <= limit.rlim_cur / 16) YieldTurn();
}

class LocalInput final : public InputFile {
 public:
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  explicit LocalInput(std::string path)
      : path_(std::move(path)), file_(path_, O_RDONLY | O_NONBLOCK) {
    struct stat status{};
    if (!file_.is_open() || fstat(file_.number(), &status) != 0) ThrowErrno(path_, "open it");
    if (!S_ISREG(status.st_mode)) throw InvalidArgumentError("{}: not a regular file", path_);
    size_ = status.st_size;
  }

  const std::string& name() const override { return path_; }
  uint64_t size() const override { return size_; }

  void Read(uint64_t offset, std::span<uint8_t> into) const override {
    const size_t cached = ReadCached(offset, into);
    offset += cached;
    into = into.subspan(cached);
    while (!into.empty()) {
      const ssize_t count = RetryIfInterrupted([&] {
        return pread(file_.number(), into.data(), into.size(), static_cast<off_t>(offset));
      });
      if (count < 0) ThrowErrno(path_, "read it");
      if (count == 0) throw StorageError("{}: the file shrank while it was open", path_);
      offset += count;
      into = into.subspan(count);
    }
  }

 private:
  // Takes what the page cache has. The system then starts to fetch the rest, and this thread's
  // other tasks ask for theirs meanwhile, so that a disk has many requests at once. Without
  // such tasks, a plain read is quicker.
  size_t ReadCached(uint64_t offset, std::span<uint8_t> into) const {
    if (!MayHaveOtherTasks() || !can_ask_cache_.load(std::memory_order_relaxed)) return 0;
    const iovec whole{into.data(), into.size()};
    const ssize_t count =
        preadv2(file_.number(), &whole, 1, static_cast<off_t>(offset), RWF_NOWAIT);
    if (count < 0 && errno != EAGAIN) {
      can_ask_cache_.store(false, std::memory_order_relaxed);
    } else if (count != std::ssize(into)) {
      YieldToOtherReads();
    }
    return std::max<ssize_t>(count, 0);
  }

  std::string path_;
  Descriptor file_;
  uint64_t size_ = 0;
  mutable std::atomic<bool> can_ask_cache_{true};  // Not every file system allows it.
};

}  // namespace

std::shared_ptr<InputFile> OpenInput(std::string path) {
  return std::make_shared<LocalInput>(std::move(path));
}

}  // namespace wimble::local
