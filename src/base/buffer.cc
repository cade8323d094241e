#include "base/buffer.h"

namespace wimble {

Buffer Buffer::Own(std::string bytes) {
  struct StringOwner final : BufferOwner {
    std::string bytes;
  };
  const auto owner = std::make_shared<StringOwner>();
  owner->bytes = std::move(bytes);
  return {owner, owner->bytes.data(), owner->bytes.size()};
}

}  // namespace wimble
