#include "write/user_metadata.h"

#include <unordered_set>

#include "array/utf8.h"

namespace wimble {

void CheckUserMetadata(const Metadata& metadata) {
  std::unordered_set<std::string_view> keys;
  for (const auto& [key, value] : metadata) {
    if (key.empty() || !IsUtf8(AsBytes(key))) {
      throw InvalidArgumentError("metadata: a key must be at least 1 byte of UTF-8");
    }
    if (key.starts_with(kReservedKeyPrefix)) {
      throw InvalidArgumentError("metadata: the key '{}' is reserved", key);
    }
    if (!keys.insert(key).second) {
      throw InvalidArgumentError("metadata: the key '{}' is given twice", key);
    }
  }
}

}  // namespace wimble
