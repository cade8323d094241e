#include "write/appender.h"

namespace wimble {
namespace {

constexpr size_t kSmallWrite = size_t{64} << 10;

}  // namespace

void Appender::Write(Bytes bytes) {
  size_ += bytes.size();
  if (bytes.size() >= kSmallWrite) {
    Flush();
    return output_.Append(bytes);
  }
  pending_ += AsText(bytes);
  if (pending_.size() >= 4 * kSmallWrite) Flush();
}

void Appender::Align(uint64_t alignment) {
  const uint64_t padding = RoundUp(size_, alignment) - size_;
  pending_.append(padding, '\0');
  size_ += padding;
}

void Appender::Flush() {
  if (!pending_.empty()) output_.Append(AsBytes(pending_));
  pending_.clear();
}

}  // namespace wimble
