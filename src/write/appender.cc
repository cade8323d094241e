#include "write/appender.h"

#include <algorithm>

namespace wimble {
namespace {

// Whole, aligned writes of this size give the page cache large folios, which are quicker both to
// fill and to read.
constexpr size_t kWriteSize = size_t{1} << 20;

}  // namespace

void Appender::Write(Bytes bytes) {
  while (!bytes.empty()) {
    const size_t taken = std::min(bytes.size(), kWriteSize - size_ % kWriteSize);
    pending_ += AsText(bytes.first(taken));
    bytes = bytes.subspan(taken);
    size_ += taken;
    if (size_ % kWriteSize == 0) Flush();
  }
}

void Appender::Align(uint64_t alignment) {
  Write(AsBytes(std::string(RoundUp(size_, alignment) - size_, '\0')));
}

void Appender::Flush() {
  if (!pending_.empty()) output_.Append(AsBytes(pending_));
  pending_.clear();
}

}  // namespace wimble
