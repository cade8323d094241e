// A file is written without a name where the system has those, so that even a killed process leaves
// nothing behind, and otherwise under a hidden one beside the target.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#ifdef __linux__
#include <linux/magic.h>
#include <sys/vfs.h>
#endif

#include "base/random.h"
#include "io/local/system.h"

namespace wimble::local {
namespace {

// Of an absolute path.
std::string ParentOf(const std::string& path) {
  return path.substr(0, std::max<size_t>(path.rfind('/'), 1));
}

void SyncFolderOf(const std::string& path, const std::string& for_file) {
  const int error = TrySyncFolder(ParentOf(path));
  if (error != 0) ThrowErrno(for_file, "sync its folder", error);
}

void MakeFolders(const std::string& folder, bool durable, const std::string& for_file) {
  if (folder == "/" || access(folder.c_str(), F_OK) == 0) return;
  MakeFolders(ParentOf(folder), durable, for_file);
  if (mkdir(folder.c_str(), 0777) != 0 && errno != EEXIST) ThrowErrno(for_file, "make its folder");
  if (durable) SyncFolderOf(folder, for_file);
}

// An absolute path. A replacement follows symbolic links, so that the file changes and they stay.
std::string TargetOf(const std::string& path, bool replace) {
  if (!replace && path.starts_with('/')) return path;
  std::error_code error;
  std::filesystem::path target = std::filesystem::absolute(path, error);
  if (replace && !error) target = std::filesystem::weakly_canonical(target, error);
  if (error) ThrowErrno(path, "create it", error.value());
  return target;
}

class LocalOutput final : public OutputFile {
 public:
  LocalOutput(std::string path, CreateOptions options)
      : path_(std::move(path)), options_(options), target_(TargetOf(path_, options.replace)) {
    struct stat old{};
    is_replacement_ = options.replace && stat(target_.c_str(), &old) == 0;
    if (is_replacement_ && !S_ISREG(old.st_mode)) {
      throw InvalidArgumentError("{}: not a regular file", path_);
    }
    int error = TryOpen();
    if (error == ENOENT && options.make_folders) {
      MakeFolders(ParentOf(target_), options.durable, path_);
      error = TryOpen();
    }
    if (error != 0) ThrowErrno(path_, "create it", error);
    if (is_replacement_) fchmod(file_.number(), old.st_mode & 0777);
  }

  ~LocalOutput() override { Unstage(); }

  void Append(Bytes bytes) override {
    ReserveBlocks(std::ssize(bytes));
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
    if (options_.durable) SyncFolderOf(target_, path_);
  }

 private:
  // Returns 0 or an errno.
  int TryOpen() {
#ifdef O_TMPFILE
    static const bool can_name_later = access("/proc/self/fd", X_OK) == 0;
    if (can_name_later) {
      file_ = {ParentOf(target_), O_WRONLY | O_TMPFILE};
      if (file_.is_open()) return 0;
      if (errno == ENOENT) return ENOENT;  // The folder is missing, not the feature.
    }
#endif
    std::string name = HiddenName();
    file_ = {name, O_WRONLY | O_CREAT | O_EXCL};
    if (!file_.is_open()) return errno;
    staged_ = std::move(name);
    return 0;
  }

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
    return Format("{}/.wimble-{:016x}.tmp", ParentOf(target_), RandomBits());
  }

  void Unstage() {
    if (!staged_.empty()) unlink(std::exchange(staged_, {}).c_str());
  }

  // On ext4 this takes a quarter off the time in `write`, though files that are written side by
  // side get shorter extents. Other file systems may lose by it, as btrfs loses its compression. A
  // failure is left for the write to report.
  void ReserveBlocks([[maybe_unused]] off_t size) {
#ifdef __linux__
    constexpr off_t kLeastSize = off_t{256} << 10;
    if (size < kLeastSize) return;
    // ext4 flushes a file that is renamed over another only if its blocks are yet to be allocated.
    if (is_replacement_ && !options_.durable) return;
    if (!is_on_ext4_) {
      struct statfs system{};
      is_on_ext4_ = fstatfs(file_.number(), &system) == 0 && system.f_type == EXT4_SUPER_MAGIC;
    }
    if (*is_on_ext4_) fallocate(file_.number(), FALLOC_FL_KEEP_SIZE, size_, size);
#endif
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
  std::string target_;
  bool is_replacement_ = false;
  Descriptor file_;
  std::optional<bool> is_on_ext4_;  // Asked once, since a network file system asks its server.
  std::string staged_;              // The file's hidden name, while it has one.
  off_t size_ = 0;
  off_t written_back_ = 0;
};

}  // namespace

std::unique_ptr<OutputFile> CreateOutput(std::string path, CreateOptions options) {
  return std::make_unique<LocalOutput>(std::move(path), options);
}

}  // namespace wimble::local
