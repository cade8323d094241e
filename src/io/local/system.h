// What the parts of the local store share.
#pragma once

#include <cerrno>
#include <string>
#include <utility>

#include "io/store.h"

namespace wimble::local {

// NotFoundError or StorageError.
[[noreturn]] void ThrowErrno(const std::string& path, std::string_view action, int code = errno);

template <class Call>
auto RetryIfInterrupted(const Call& call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

// If it fails to open, errno says why.
class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(const std::string& path, int flags);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  bool is_open() const { return number_ >= 0; }
  int number() const { return number_; }

 private:
  int number_ = -1;
};

// Makes a folder's list of names survive a crash. Returns 0 or an errno.
int TrySyncFolder(const std::string& folder);

std::shared_ptr<InputFile> OpenInput(std::string path);
std::unique_ptr<OutputFile> CreateOutput(std::string path, CreateOptions options);

}  // namespace wimble::local
