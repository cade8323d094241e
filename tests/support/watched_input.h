// A file in memory that counts what is read from it, and can pass for a remote one.
#pragma once

#include <atomic>
#include <stdexcept>
#include <string>
#include <thread>

#include "io/store.h"

namespace wimble {

class WatchedInput final : public InputFile {
 public:
  explicit WatchedInput(std::string contents, AccessTraits traits = {})
      : contents_(std::move(contents)), traits_(traits) {}

  const std::string& name() const override { return name_; }
  uint64_t size() const override { return contents_.size(); }
  AccessTraits traits() const override { return traits_; }

  void Read(uint64_t offset, std::span<uint8_t> into) const override {
    if (failing) throw StorageError("{}: the disk failed", name_);
    ++requests;
    bytes_read += into.size();
    if (!ByteRange{offset, into.size()}.FitsIn(size()))
      throw std::out_of_range("read past the end");
    CopyBytes(into.data(), contents_.data() + offset, into.size());
  }

  // From afar, a batch completes on another thread.
  void ReadBatch(std::span<const ReadRequest> batch,
                 const std::function<void(std::exception_ptr)>& done) const override {
    ++batches;
    if (!traits_.remote) return InputFile::ReadBatch(batch, done);
    std::thread([&] { InputFile::ReadBatch(batch, done); }).join();
  }

  void ResetCounts() { requests = batches = bytes_read = 0; }

  mutable std::atomic<uint64_t> requests{0};
  mutable std::atomic<uint64_t> batches{0};
  mutable std::atomic<uint64_t> bytes_read{0};
  std::atomic<bool> failing{false};

 private:
  std::string name_ = "watched";
  std::string contents_;
  AccessTraits traits_;
};

}  // namespace wimble
