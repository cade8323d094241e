// A Store made of the host's callbacks.

#include "api/boundary.h"

namespace wimble::boundary {
namespace {

struct HostCallbacks : wimble_storage {
  std::shared_ptr<void> owner;
};
using Host = std::shared_ptr<const HostCallbacks>;

class HostInput final : public InputFile {
 public:
  HostInput(Host host, std::string path) : host_(std::move(host)), path_(std::move(path)) {
    CallHost(path_, "open it",
             [&] { return host_->open(host_->user, path_.c_str(), &file_, &size_); });
  }
  HostInput(const HostInput&) = delete;
  HostInput& operator=(const HostInput&) = delete;
  ~HostInput() override { host_->close(host_->user, file_); }

  const std::string& name() const override { return path_; }
  uint64_t size() const override { return size_; }
  AccessTraits traits() const override { return {.remote = host_->remote}; }

  void Read(uint64_t offset, std::span<uint8_t> into) const override {
    const wimble_read range{offset, into.size(), into.data()};
    ReadRanges({&range, 1});
  }

  void ReadBatch(std::span<const ReadRequest> requests,
                 const std::function<void(std::exception_ptr)>& done) const override {
    std::exception_ptr error;
    try {
      std::vector<wimble_read> ranges;
      for (const auto& [offset, into] : requests)
        ranges.push_back({offset, into.size(), into.data()});
      ReadRanges(ranges);
    } catch (...) {
      error = std::current_exception();
    }
    done(error);
  }

 private:
  void ReadRanges(std::span<const wimble_read> ranges) const {
    for (const wimble_read& range : ranges) {
      if (!ByteRange{range.offset, range.size}.FitsIn(size_)) {
        throw CorruptError("{}: a read extends past the end of the file", path_);
      }
    }
    CallHost(path_, "read it",
             [&] { return host_->read(host_->user, file_, ranges.data(), ranges.size()); });
  }

  Host host_;
  std::string path_;
  void* file_ = nullptr;
  uint64_t size_ = 0;
};

class HostOutput final : public OutputFile {
 public:
  HostOutput(Host host, std::string path, bool replace)
      : host_(std::move(host)), path_(std::move(path)), replace_(replace) {
    CallHost(path_, "create it",
             [&] { return host_->create(host_->user, path_.c_str(), &output_); });
  }
  HostOutput(const HostOutput&) = delete;
  HostOutput& operator=(const HostOutput&) = delete;
  ~HostOutput() override { host_->finish(host_->user, output_); }

  void Append(Bytes bytes) override {
    CallHost(path_, "write it",
             [&] { return host_->append(host_->user, output_, bytes.data(), bytes.size()); });
  }
  void Commit() override {
    CallHost(path_, "commit it", [&] { return host_->commit(host_->user, output_, replace_); });
  }

 private:
  Host host_;
  std::string path_;
  bool replace_;
  void* output_ = nullptr;
};

class HostStore final : public Store {
 public:
  explicit HostStore(Host host) : host_(std::move(host)) {}

  std::shared_ptr<InputFile> Open(const std::string& path) override {
    Need(host_->open != nullptr && host_->read != nullptr && host_->close != nullptr, path, "read");
    return std::make_shared<HostInput>(host_, path);
  }

  std::unique_ptr<OutputFile> Create(const std::string& path, CreateOptions options) override {
    Need(host_->create != nullptr && host_->append != nullptr && host_->commit != nullptr &&
             host_->finish != nullptr,
         path, "write");
    return std::make_unique<HostOutput>(host_, path, options.replace);
  }

  std::vector<std::string> ListFirst(const std::string& folder, size_t most) override {
    std::vector<std::string> names;
    for (FileInfo& file : ListFiles(folder, /*any_depth=*/false)) {
      if (names.size() < most) names.push_back(std::move(file.name));
    }
    return names;
  }

  std::vector<FileInfo> ListTree(const std::string& folder) override {
    return ListFiles(folder, /*any_depth=*/true);
  }

  void Delete(const std::string& path) override {
    Need(host_->remove != nullptr, path, "remove");
    CallHost(path, "delete it", [&] {
      const wimble_status status = host_->remove(host_->user, path.c_str());
      return status == WIMBLE_NOT_FOUND ? WIMBLE_OK : status;
    });
  }

 private:
  struct Listing {
    std::vector<FileInfo> files;
    bool is_whole = true;
  };

  static void Need(bool has_callbacks, const std::string& path, std::string_view action) {
    if (!has_callbacks) throw UnsupportedError("{}: the host's storage cannot {}", path, action);
  }

  std::vector<FileInfo> ListFiles(const std::string& folder, bool any_depth) const {
    Need(host_->list != nullptr, folder, "list");
    const auto add = [](void* list, const char* name, uint64_t size, int64_t modified_nanos) {
      Listing& own = *static_cast<Listing*>(list);
      own.is_whole &=
          Guard([&] { own.files.push_back({name, size, modified_nanos}); }) == WIMBLE_OK;
    };
    Listing listing;
    CallHost(folder, "list it", [&] {
      const wimble_status status =
          host_->list(host_->user, folder.c_str(), any_depth, add, &listing);
      if (!listing.is_whole) return WIMBLE_STORAGE;
      return status == WIMBLE_NOT_FOUND ? WIMBLE_OK : status;
    });
    std::ranges::sort(listing.files, {}, &FileInfo::name);
    return std::move(listing.files);
  }

  Host host_;
};

}  // namespace

std::shared_ptr<Store> AdoptStorage(const wimble_storage& storage, std::shared_ptr<void> user) {
  return std::make_shared<HostStore>(
      std::make_shared<HostCallbacks>(HostCallbacks{storage, std::move(user)}));
}

}  // namespace wimble::boundary
