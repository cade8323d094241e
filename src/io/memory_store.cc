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

struct Files {
  ForkSafeMutex mutex;
  std::map<std::string, Buffer> by_path;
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
    files_->by_path[path_] = Buffer::Own(std::move(contents_));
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
    return OpenBuffer(found->second, path);
  }

  std::unique_ptr<OutputFile> Create(const std::string& path, CreateOptions options) override {
    return std::make_unique<MemoryOutput>(files_, path, options.replace);
  }

  std::vector<std::string> List(const std::string& folder) override {
    const std::string prefix = folder.empty() || folder.ends_with('/') ? folder : folder + '/';
    std::vector<std::string> names;
    const std::lock_guard guard(files_->mutex);
    for (auto file = files_->by_path.lower_bound(prefix);
         file != files_->by_path.end() && file->first.starts_with(prefix); ++file) {
      std::string name = file->first.substr(prefix.size());
      if (name.find('/') == std::string::npos) names.push_back(std::move(name));
    }
    return names;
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
