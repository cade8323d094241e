#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/function_ref.h"
#include "io/local/system.h"

namespace wimble::local {
namespace {

void CheckPath(const std::string& path) {
  if (path.find('\0') != std::string::npos) throw InvalidArgumentError("a path has a zero byte");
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

class Local final : public Store {
 public:
  std::shared_ptr<InputFile> Open(const std::string& path) override {
    CheckPath(path);
    return OpenInput(path);
  }

  std::unique_ptr<OutputFile> Create(const std::string& path, CreateOptions options) override {
    CheckPath(path);
    return CreateOutput(path, options);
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
    const int error = TrySyncFolder(folder);
    if (error != 0 && error != ENOENT) ThrowErrno(folder, "sync it", error);
  }
};

}  // namespace
}  // namespace wimble::local

wimble::Store& wimble::LocalStore() {
  static local::Local store;
  return store;
}
