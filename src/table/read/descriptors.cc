#include "table/read/descriptors.h"

#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <list>

#include "base/fork.h"

namespace wimble::table {
namespace {

// The rest are the host's.
size_t DescriptorShare() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::clamp<rlim_t>(limit.rlim_cur / 4, 4, 4096);
}

class ReopeningInput final : public InputFile {
 public:
  ReopeningInput(Location location, std::shared_ptr<InputFile> opened)
      : location_(std::move(location)),
        name_(opened->name()),
        size_(opened->size()),
        traits_(opened->traits()) {
    Hold(std::move(opened));
  }
  ~ReopeningInput() override {
    const std::lock_guard guard(TheHolders().mutex);
    if (held_) TheHolders().files.erase(place_);
  }

  const std::string& name() const override { return name_; }
  uint64_t size() const override { return size_; }
  AccessTraits traits() const override { return traits_; }
  void Read(uint64_t offset, std::span<uint8_t> into) const override { Get()->Read(offset, into); }

 private:
  // The process's files that are open, the most recently read first.
  struct Holders {
    ForkSafeMutex mutex;
    std::list<const ReopeningInput*> files;
  };

  static Holders& TheHolders() {
    // Never destroyed: a host's thread may still be reading while the process exits.
    static auto* const holders = new Holders;
    return *holders;
  }

  // A thread reads one file many times in a row, and takes the holders' lock only for the first.
  std::shared_ptr<InputFile> Get() const {
    thread_local std::pair<uint64_t, std::weak_ptr<InputFile>> last;
    std::shared_ptr<InputFile> file = last.first == serial_ ? last.second.lock() : nullptr;
    if (!file) last = {serial_, file = HeldOrReopened()};
    return file;
  }

  std::shared_ptr<InputFile> HeldOrReopened() const {
    Holders& holders = TheHolders();
    if (const std::lock_guard guard(holders.mutex); held_) {
      holders.files.splice(holders.files.begin(), holders.files, place_);
      return held_;
    }
    std::shared_ptr<InputFile> opened = location_.store->Open(location_.path);
    if (opened->size() != size_)
      throw StorageError("{}: the file changed while it was open", name_);
    Hold(opened);
    return opened;
  }

  void Hold(std::shared_ptr<InputFile> opened) const {
    const size_t share = DescriptorShare();
    std::vector<std::shared_ptr<InputFile>> closed;  // Once the lock is released.
    Holders& holders = TheHolders();
    const std::lock_guard guard(holders.mutex);
    if (held_) return;
    for (; holders.files.size() >= share; holders.files.pop_back()) {
      closed.push_back(std::move(holders.files.back()->held_));
    }
    place_ = holders.files.insert(holders.files.begin(), this);
    held_ = std::move(opened);
  }

  static inline std::atomic<uint64_t> count_{0};

  const uint64_t serial_ = ++count_;
  Location location_;
  std::string name_;
  uint64_t size_;
  AccessTraits traits_;
  // Guarded by the holders' mutex.
  mutable std::shared_ptr<InputFile> held_;
  mutable std::list<const ReopeningInput*>::iterator place_;
};

}  // namespace

std::shared_ptr<InputFile> ShareDescriptors(Location location, std::shared_ptr<InputFile> opened) {
  if (opened->traits().remote) return opened;
  return std::make_shared<ReopeningInput>(std::move(location), std::move(opened));
}

}  // namespace wimble::table
