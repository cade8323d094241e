// Storage and memory that fail at a chosen step, and a store that can lose power.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "io/store.h"

namespace wimble {

// Counts steps, and says which of them fail. Thread-safe.
class Faults {
 public:
  struct Plan {
    uint64_t step = UINT64_MAX;
    bool lasting = false;  // Every later step fails too.
    bool late = false;     // The step takes effect, though unsynced, before it fails.
  };

  // Call it while nothing else runs.
  void Arm(Plan plan) {
    plan_ = plan;
    steps_ = 0;
  }
  bool fired() const { return steps_ > plan_.step; }

  enum class Fate : uint8_t { kSucceed, kFail, kFailLate };
  Fate Next() {
    const uint64_t step = steps_++;
    if (step == plan_.step) return plan_.late ? Fate::kFailLate : Fate::kFail;
    return step > plan_.step && plan_.lasting ? Fate::kFail : Fate::kSucceed;
  }

 private:
  Plan plan_;
  std::atomic<uint64_t> steps_{0};
};

class FaultyAllocator final : public Allocator {
 public:
  void* Allocate(size_t size) override {
    if (faults.Next() != Faults::Fate::kSucceed) return nullptr;
    ++outstanding;
    return real_->Allocate(size);
  }
  void Free(void* bytes, size_t size) noexcept override {
    --outstanding;
    real_->Free(bytes, size);
  }

  Faults faults;
  std::atomic<int64_t> outstanding{0};

 private:
  std::shared_ptr<Allocator> real_ = MakeBufferPool();
};

// Each call, and each call of its files, is a step. It must outlive its files.
class FaultyStore final : public Store {
 public:
  using Files = std::map<std::string, std::string>;

  explicit FaultyStore(const Files& files = {}) : synced_(files) {
    for (const auto& [path, contents] : files) Put(path, contents, true);
  }

  Faults faults;

  // What another process sees.
  Files Visible() {
    Files files;
    for (const FileInfo& file : visible_->ListTree("")) {
      std::string& contents = files[file.name] = std::string(file.size, '\0');
      visible_->Open(file.name)->Read(0, {reinterpret_cast<uint8_t*>(contents.data()), file.size});
    }
    return files;
  }
  // What a loss of power leaves, if the unsynced deletions that it undoes are those of the paths
  // that end in `undone`.
  Files Synced(std::string_view undone = "") const {
    Files files = synced_;
    for (const std::string& path : gone_) {
      if (!path.ends_with(undone)) files.erase(path);
    }
    return files;
  }

  std::shared_ptr<InputFile> Open(const std::string& path) override {
    Step(path);
    return std::make_shared<Input>(*this, visible_->Open(path));
  }
  std::unique_ptr<OutputFile> Create(const std::string& path, CreateOptions options) override {
    Step(path);
    return std::make_unique<Output>(*this, path, options);
  }
  std::vector<std::string> ListFirst(const std::string& folder, size_t most) override {
    Step(folder);
    return visible_->ListFirst(folder, most);
  }
  std::vector<FileInfo> ListTree(const std::string& folder) override {
    Step(folder);
    return visible_->ListTree(folder);
  }
  void Delete(const std::string& path) override {
    const Faults::Fate fate = faults.Next();
    if (fate != Faults::Fate::kFail) {
      const std::lock_guard guard(mutex_);
      visible_->Delete(path);
      gone_.insert(path);
    }
    if (fate != Faults::Fate::kSucceed) Fail(path);
  }
  void SyncDeletions(const std::string& folder) override {
    Step(folder);
    const std::lock_guard guard(mutex_);
    for (const std::string& path : gone_) {
      if (path.substr(0, path.rfind('/')) == folder) synced_.erase(path);
    }
  }

 private:
  class Input final : public InputFile {
   public:
    Input(FaultyStore& store, std::shared_ptr<InputFile> real)
        : store_(store), real_(std::move(real)) {}

    const std::string& name() const override { return real_->name(); }
    uint64_t size() const override { return real_->size(); }
    void Read(uint64_t offset, std::span<uint8_t> into) const override {
      store_.Step(name());
      real_->Read(offset, into);
    }

   private:
    FaultyStore& store_;
    std::shared_ptr<InputFile> real_;
  };

  class Output final : public OutputFile {
   public:
    Output(FaultyStore& store, std::string path, CreateOptions options)
        : store_(store), path_(std::move(path)), options_(options) {}

    void Append(Bytes bytes) override {
      store_.Step(path_);
      contents_ += AsText(bytes);
    }
    void Commit() override {
      const Faults::Fate fate = store_.faults.Next();
      if (fate == Faults::Fate::kFail) Fail(path_);
      const std::lock_guard guard(store_.mutex_);
      store_.Put(path_, contents_, options_.replace);
      if (fate == Faults::Fate::kFailLate) Fail(path_);
      if (!options_.durable) return;
      store_.synced_[path_] = contents_;
      store_.gone_.erase(path_);
    }

   private:
    FaultyStore& store_;
    std::string path_;
    CreateOptions options_;
    std::string contents_;
  };

  [[noreturn]] static void Fail(const std::string& path) {
    throw StorageError("{}: the disk failed", path);
  }
  void Step(const std::string& path) {
    if (faults.Next() != Faults::Fate::kSucceed) Fail(path);
  }
  void Put(const std::string& path, const std::string& contents, bool replace) {
    const auto output = visible_->Create(path, {.replace = replace});
    output->Append(AsBytes(contents));
    output->Commit();
  }

  std::unique_ptr<Store> visible_ = MakeMemoryStore();
  std::mutex mutex_;
  Files synced_;
  std::set<std::string> gone_;
};

}  // namespace wimble
