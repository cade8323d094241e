#include <chrono>
#include <map>

#include "base/fork.h"
#include "io/store.h"

namespace wimble {
namespace {

class BufferInput final : public InputFile {
 public:
  BufferInput(Buffer contents, std::string name)
      : contents_(std::move(contents)), name_(std::move(name)) {}

  const std::string& name() const override { return name_; }
  uint64_t size() const override { return contents_.size(); }
  void Read(uint64_t offset, std::span<uint8_t> into) const override {
    CopyBytes(into.data(), contents_.Slice(offset, into.size()).data(), into.size());
  }

 private:
  Buffer contents_;
  std::string name_;
};

struct StoredFile {
  Buffer contents;
  int64_t modified_nanos = 0;
};

struct Files {
  ForkSafeMutex mutex;
  std::map<std::string, StoredFile> by_path;
};

class MemoryOutput final : public OutputFile {
 public:
  MemoryOutput(std::shared_ptr<Files> files, std::string path, bool replace)
      : files_(std::move(files)), path_(std::move(path)), replace_(replace) {}

  void Append(Bytes bytes) override { contents_ += AsText(bytes); }

  void Commit() override {
    const std::lock_guard guard(files_->mutex);
    if (!replace_ && files_->by_path.contains(path_)) {
      throw ConflictError("{}: it already exists", path_);
    }
    const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
    files_->by_path[path_] = {Buffer::Own(std::move(contents_)), now.count()};
  }

 private:
  std::shared_ptr<Files> files_;
  std::string path_;
  bool replace_;
  std::string contents_;  // Stored files are not working memory, so no budget counts them.
};

class MemoryStore final : public Store {
 public:
  std::shared_ptr<InputFile> Open(const std::string& path) override {
    const std::lock_guard guard(files_->mutex);
    const auto found = files_->by_path.find(path);
    if (found == files_->by_path.end()) throw NotFoundError("{}: no such file", path);
    return OpenBuffer(found->second.contents, path);
  }

  std::unique_ptr<OutputFile> Create(const std::string& path, CreateOptions options) override {
    return std::make_unique<MemoryOutput>(files_, path, options.replace);
  }

  std::vector<std::string> ListFirst(const std::string& folder, size_t most) override {
    std::vector<std::string> names;
    for (FileInfo& file : ListTree(folder)) {
      if (names.size() == most) break;
      if (file.name.find('/') == std::string::npos) names.push_back(std::move(file.name));
    }
    return names;
  }

  std::vector<FileInfo> ListTree(const std::string& folder) override {
    const std::string prefix = folder.empty() || folder.ends_with('/') ? folder : folder + '/';
    std::vector<FileInfo> found;
    const std::lock_guard guard(files_->mutex);
    for (auto file = files_->by_path.lower_bound(prefix);
         file != files_->by_path.end() && file->first.starts_with(prefix); ++file) {
      found.push_back({file->first.substr(prefix.size()), file->second.contents.size(),
                       file->second.modified_nanos});
    }
    return found;
  }

  void Delete(const std::string& path) override {
    const std::lock_guard guard(files_->mutex);
    files_->by_path.erase(path);
  }

 private:
  std::shared_ptr<Files> files_ = std::make_shared<Files>();
};

}  // namespace

std::unique_ptr<Store> MakeMemoryStore() { return std::make_unique<MemoryStore>(); }

std::shared_ptr<InputFile> OpenBuffer(Buffer contents, std::string name) {
  return std::make_shared<BufferInput>(std::move(contents), std::move(name));
}

}  // namespace wimble
