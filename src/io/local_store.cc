// Files are read with pread, never mapped: a mapped file that is truncated raises a signal.

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "base/function_ref.h"
#include "base/interleave.h"
#include "base/random.h"
#include "io/store.h"

namespace wimble {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void ThrowErrno(const std::string& path, std::string_view action, int code = errno) {
  const std::string reason = std::generic_category().message(code);
  if (code == ENOENT || code == ENOTDIR) {
    throw NotFoundError("{}: cannot {}: {}", path, action, reason);
  }
  throw StorageError("{}: cannot {}: {}", path, action, reason);
}

void CheckPath(const std::string& path) {
  if (path.find('\0') != std::string::npos) throw InvalidArgumentError("a path has a zero byte");
}

template <class Call>
auto RetryIfInterrupted(const Call& call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(const std::string& path, int flags)
      : number_(RetryIfInterrupted([&] { return open(path.c_str(), flags | O_CLOEXEC, 0666); })) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (is_open()) close(number_);
  }

  bool is_open() const { return number_ >= 0; }
  int number() const { return number_; }

 private:
  int number_ = -1;
};

void SyncFolder(const fs::path& folder, const std::string& for_file) {
  const Descriptor opened(folder, O_RDONLY | O_DIRECTORY);
  if (!opened.is_open() || fsync(opened.number()) != 0) ThrowErrno(for_file, "sync its folder");
}

void MakeFolders(const fs::path& folder, bool durable, const std::string& for_file) {
  if (access(folder.c_str(), F_OK) == 0 || folder == folder.parent_path()) return;
  MakeFolders(folder.parent_path(), durable, for_file);
  if (mkdir(folder.c_str(), 0777) != 0 && errno != EEXIST) ThrowErrno(for_file, "make its folder");
  if (durable) SyncFolder(folder.parent_path(), for_file);
}

// Calls `visit(descriptor of the folder, entry)` for all but "." and "..".
void VisitFolder(const std::string& folder, FunctionRef<void(int, const dirent&)> visit) {
  CheckPath(folder);
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(folder.c_str()), closedir);
  if (!stream && errno == ENOENT) return;
  if (!stream) ThrowErrno(folder, "list it");
  while (true) {
    errno = 0;
    const dirent* entry =
        readdir(stream.get());  // NOLINT(concurrency-mt-unsafe): the stream's own.
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") visit(dirfd(stream.get()), *entry);
  }
  if (errno != 0) ThrowErrno(folder, "list it");
}

void AddTree(const std::string& folder, const std::string& prefix, std::vector<FileInfo>& found) {
  VisitFolder(folder, [&](int descriptor, const dirent& entry) {
    struct stat status{};
    if (fstatat(descriptor, entry.d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
      if (errno != ENOENT) ThrowErrno(folder, "list it");
    } else if (S_ISDIR(status.st_mode)) {
      AddTree(folder + '/' + entry.d_name, prefix + entry.d_name + '/', found);
    } else if (S_ISREG(status.st_mode)) {
      found.push_back({prefix + entry.d_name, static_cast<uint64_t>(status.st_size),
                       status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec});
    }
  });
}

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
  // other tasks ask for theirs meanwhile, so that a disk has many requests at once.
  size_t ReadCached(uint64_t offset, std::span<uint8_t> into) const {
    if (!can_ask_cache_.load(std::memory_order_relaxed)) return 0;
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

// Writes to a file without a name where the system has those, so that even a killed process leaves
// nothing behind, and otherwise to a hidden one beside the target.
class LocalOutput final : public OutputFile {
 public:
  LocalOutput(std::string path, CreateOptions options) : path_(std::move(path)), options_(options) {
    std::error_code error;
    target_ = fs::absolute(path_, error);
    // Replace what a symbolic link leads to, not the link.
    if (options.replace && !error) target_ = fs::weakly_canonical(target_, error);
    if (error) ThrowErrno(path_, "create it", error.value());
    if (options.make_folders) MakeFolders(target_.parent_path(), options.durable, path_);
    struct stat old{};
    const bool exists = options.replace && stat(target_.c_str(), &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
      throw InvalidArgumentError("{}: not a regular file", path_);
#ifdef O_TMPFILE
    static const bool can_name_later = access("/proc/self/fd", X_OK) == 0;
    if (can_name_later) file_ = {target_.parent_path(), O_WRONLY | O_TMPFILE};
#endif
    if (!file_.is_open()) {
      std::string name = HiddenName();
      file_ = {name, O_WRONLY | O_CREAT | O_EXCL};
      if (!file_.is_open()) ThrowErrno(path_, "create it");
      staged_ = std::move(name);
    }
    if (exists) fchmod(file_.number(), old.st_mode & 0777);
  }

  ~LocalOutput() override { Unstage(); }

  void Append(Bytes bytes) override {
    while (!bytes.empty()) {
      const ssize_t count =
          RetryIfInterrupted([&] { return write(file_.number(), bytes.data(), bytes.size()); });
      if (count < 0) ThrowErrno(path_, "write it");
      bytes = bytes.subspan(count);
      size_ += count;
    }
    if (options_.durable) StartWriteback();
  }

  void Commit() override {
    if (options_.durable && fsync(file_.number()) != 0) ThrowErrno(path_, "sync it");
    if (!options_.replace) {
      LinkAs(target_);
    } else {
      if (staged_.empty()) staged_ = LinkAs(HiddenName());
      if (rename(staged_.c_str(), target_.c_str()) != 0) ThrowErrno(path_, "name it");
      staged_.clear();
    }
    Unstage();
    if (options_.durable) SyncFolder(target_.parent_path(), path_);
  }

 private:
  // Gives the file a name that must be free, and returns it.
  std::string LinkAs(std::string name) const {
    const std::string from = staged_.empty() ? Format("/proc/self/fd/{}", file_.number()) : staged_;
    if (linkat(AT_FDCWD, from.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      if (errno == EEXIST) throw ConflictError("{}: it already exists", path_);
      ThrowErrno(path_, "name it");
    }
    return name;
  }

  std::string HiddenName() const {
    return target_.parent_path() / Format(".wimble-{:016x}.tmp", RandomBits());
  }

  void Unstage() {
    if (!staged_.empty()) unlink(std::exchange(staged_, {}).c_str());
  }

  // Lets the disk work while the writer does, which leaves the final sync little to wait for.
  void StartWriteback() {
#ifdef SYNC_FILE_RANGE_WRITE
    constexpr off_t kStep = off_t{8} << 20;
    const off_t whole_steps = size_ / kStep * kStep;
    if (whole_steps == written_back_) return;
    sync_file_range(file_.number(), written_back_, whole_steps - written_back_,
                    SYNC_FILE_RANGE_WRITE);
    written_back_ = whole_steps;
#endif
  }

  std::string path_;
  CreateOptions options_;
  fs::path target_;
  Descriptor file_;
  std::string staged_;  // The file's hidden name, while it has one.
  off_t size_ = 0;
  off_t written_back_ = 0;
};

class Local final : public Store {
 public:
  std::shared_ptr<InputFile> Open(const std::string& path) override {
    CheckPath(path);
    return std::make_shared<LocalInput>(path);
  }

  std::unique_ptr<OutputFile> Create(const std::string& path, CreateOptions options) override {
    CheckPath(path);
    return std::make_unique<LocalOutput>(path, options);
  }

  std::vector<std::string> ListFirst(const std::string& folder, size_t most) override {
    std::vector<std::string> names;  // A heap, whose greatest leaves when there are too many.
    VisitFolder(folder, [&](int descriptor, const dirent& entry) {
      if (!names.empty() && names.size() == most && names[0] < entry.d_name) return;
      struct stat status{};
      if (entry.d_type != DT_REG &&
          (fstatat(descriptor, entry.d_name, &status, 0) != 0 || !S_ISREG(status.st_mode))) {
        return;
      }
      names.emplace_back(entry.d_name);
      std::ranges::push_heap(names);
      if (names.size() <= most) return;
      std::ranges::pop_heap(names);
      names.pop_back();
    });
    std::ranges::sort_heap(names);
    return names;
  }

  std::vector<FileInfo> ListTree(const std::string& folder) override {
    std::vector<FileInfo> found;
    AddTree(folder, "", found);
    std::ranges::sort(found, {}, &FileInfo::name);
    return found;
  }

  void Delete(const std::string& path) override {
    CheckPath(path);
    if (unlink(path.c_str()) != 0 && errno != ENOENT) ThrowErrno(path, "delete it");
  }

  void DeleteEmptyFolder(const std::string& folder) override {
    VisitFolder(folder, [&](int /*descriptor*/, const dirent& entry) {
      if (entry.d_type == DT_DIR) DeleteEmptyFolder(folder + '/' + entry.d_name);
    });
    rmdir(folder.c_str());
  }

  void SyncDeletions(const std::string& folder) override {
    CheckPath(folder);
    const Descriptor opened(folder, O_RDONLY | O_DIRECTORY);
    if (!opened.is_open() && errno == ENOENT) return;
    if (!opened.is_open() || fsync(opened.number()) != 0) ThrowErrno(folder, "sync it");
  }
};

}  // namespace

Store& LocalStore() {
  static Local store;
  return store;
}

}  // namespace wimble
