#include "base/random.h"

#include <unistd.h>

#include <charconv>

#include "base/error.h"

namespace wimble {
namespace {

void FillRandom(void* into, size_t size) {
  if (getentropy(into, size) != 0) throw StorageError("the system gives no random numbers");
}

}  // namespace

uint64_t RandomBits() {
  uint64_t bits = 0;
  FillRandom(&bits, sizeof bits);
  return bits;
}

Uuid Uuid::Random() {
  Uuid uuid;
  FillRandom(uuid.bytes.data(), uuid.bytes.size());
  uuid.bytes[6] = (uuid.bytes[6] & 0x0F) | 0x40;
  uuid.bytes[8] = (uuid.bytes[8] & 0x3F) | 0x80;
  return uuid;
}

Uuid Uuid::Parse(std::string_view text) {
  std::string digits(text);
  std::erase(digits, '-');
  Uuid uuid;
  bool valid = digits.size() == 2 * uuid.bytes.size();
  for (size_t i = 0; valid && i < uuid.bytes.size(); ++i) {
    const char* pair = digits.data() + 2 * i;
    valid = std::from_chars(pair, pair + 2, uuid.bytes[i], 16).ptr == pair + 2;
  }
  if (!valid) throw InvalidArgumentError("'{}' is not a UUID", text);
  return uuid;
}

std::string Uuid::ToHex() const {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const uint8_t byte : bytes) text += {kDigits[byte >> 4], kDigits[byte & 15]};
  return text;
}

std::string Uuid::ToString() const {
  std::string text = ToHex();
  for (const size_t position : {20, 16, 12, 8}) text.insert(position, 1, '-');
  return text;
}

}  // namespace wimble
