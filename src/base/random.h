// Names that no other process will choose. Nothing is seeded, so a forked child needs no care.
#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace wimble {

uint64_t RandomBits();

struct Uuid {
  std::array<uint8_t, 16> bytes{};

  static Uuid Random();  // Of version 4.
  // With or without hyphens. Throws InvalidArgumentError.
  static Uuid Parse(std::string_view text);

  std::string ToString() const;  // With hyphens.
  std::string ToHex() const;

  auto operator<=>(const Uuid&) const = default;
};

}  // namespace wimble
