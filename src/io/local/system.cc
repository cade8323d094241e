#include "io/local/system.h"

#include <fcntl.h>
#include <unistd.h>

#include <system_error>

namespace wimble::local {

void ThrowErrno(const std::string& path, std::string_view action, int code) {
  const std::string reason = std::generic_category().message(code);
  if (code == ENOENT || code == ENOTDIR) {
    throw NotFoundError("{}: cannot {}: {}", path, action, reason);
  }
  throw StorageError("{}: cannot {}: {}", path, action, reason);
}

Descriptor::Descriptor(const std::string& path, int flags)
    : number_(RetryIfInterrupted([&] { return open(path.c_str(), flags | O_CLOEXEC, 0666); })) {}

Descriptor::~Descriptor() {
  if (is_open()) close(number_);
}

int TrySyncFolder(const std::string& folder) {
  const Descriptor opened(folder, O_RDONLY | O_DIRECTORY);
  return opened.is_open() && fsync(opened.number()) == 0 ? 0 : errno;
}

}  // namespace wimble::local
