// Files are read with pread, never mapped: a mapped file that is truncated raises a signal.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <random>
#include <system_error>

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
  std::string path_;
  Descriptor file_;
  uint64_t size_ = 0;
};

// Writes to a file without a name where the system has those, so that even a killed process leaves
// nothing behind, and otherwise to a hidden one beside the target.
class LocalOutput final : public OutputFile {
 public:
  LocalOutput(std::string path, CreateOptions options) : path_(std::move(path)), options_(options) {
    // Replace what a symbolic link leads to, not the link.
    std::error_code error;
    target_ = fs::weakly_canonical(fs::absolute(path_, error), error);
    if (error) ThrowErrno(path_, "create it", error.value());
    struct stat old{};
    const bool exists = stat(target_.c_str(), &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
      throw InvalidArgumentError("{}: not a regular file", path_);
#ifdef O_TMPFILE
    if (access("/proc/self/fd", X_OK) == 0) file_ = {target_.parent_path(), O_WRONLY | O_TMPFILE};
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
    if (staged_.empty()) {
      std::string name = HiddenName();
      const std::string self = Format("/proc/self/fd/{}", file_.number());
      if (linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0) {
        ThrowErrno(path_, "name it");
      }
      staged_ = std::move(name);
    }
    if (options_.replace) {
      if (rename(staged_.c_str(), target_.c_str()) != 0) ThrowErrno(path_, "name it");
      staged_.clear();
    } else if (link(staged_.c_str(), target_.c_str()) != 0) {
      if (errno == EEXIST) throw ConflictError("{}: it already exists", path_);
      ThrowErrno(path_, "name it");
    }
    Unstage();
    if (!options_.durable) return;
    const Descriptor folder(target_.parent_path(), O_RDONLY | O_DIRECTORY);
    if (!folder.is_open() || fsync(folder.number()) != 0) ThrowErrno(path_, "sync its folder");
  }

 private:
  std::string HiddenName() const {
    std::random_device random;
    return target_.parent_path() / Format(".wimble-{:08x}{:08x}.tmp", random(), random());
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

  std::vector<std::string> List(const std::string& folder) override {
    CheckPath(folder);
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      std::error_code vanished;
      if (entry->is_regular_file(vanished)) names.push_back(entry->path().filename());
    }
    if (error && error.value() != ENOENT) ThrowErrno(folder, "list it", error.value());
    std::sort(names.begin(), names.end());
    return names;
  }

  void Delete(const std::string& path) override {
    CheckPath(path);
    if (unlink(path.c_str()) != 0 && errno != ENOENT) ThrowErrno(path, "delete it");
  }
};

}  // namespace

Store& LocalStore() {
  static Local store;
  return store;
}

}  // namespace wimble
