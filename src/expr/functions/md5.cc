#include "expr/functions/md5.h"

#include <cmath>

namespace wimble {
namespace {

using State = std::array<uint32_t, 4>;

constexpr size_t kBlockBytes = 64;

// The RFC defines step i's constant as the whole part of 2^32 x |sin(i + 1)|.
const std::array<uint32_t, 64>& Sines() {
  static const auto sines = [] {
    std::array<uint32_t, 64> table{};
    for (int i = 0; i < 64; ++i)
      table[i] = static_cast<uint32_t>(std::fabs(std::sin(i + 1)) * 0x1p32);
    return table;
  }();
  return sines;
}

void Absorb(State& state, const uint8_t* block) {
  struct Round {
    size_t first_word;
    size_t word_step;
    std::array<int, 4> rotations;
  };
  constexpr std::array<Round, 4> kRounds{{{0, 1, {7, 12, 17, 22}},
                                          {1, 5, {5, 9, 14, 20}},
                                          {5, 3, {4, 11, 16, 23}},
                                          {0, 7, {6, 10, 15, 21}}}};
  const auto& sines = Sines();
  auto [a, b, c, d] = state;
#pragma GCC unroll 64
  for (size_t step = 0; step < 64; ++step) {
    const Round& round = kRounds[step / 16];
    const State mixes{(b & c) | (~b & d), (b & d) | (c & ~d), b ^ c ^ d, c ^ (b | ~d)};
    const size_t word = (round.first_word + round.word_step * step) % 16;
    const uint32_t sum = a + mixes[step / 16] + LoadAt<uint32_t>(block + 4 * word) + sines[step];
    a = d;
    d = c;
    c = b;
    b += std::rotl(sum, round.rotations[step % 4]);
  }
  state = {state[0] + a, state[1] + b, state[2] + c, state[3] + d};
}

}  // namespace

std::array<uint8_t, 16> Md5(Bytes message) {
  const uint64_t bit_count = 8 * uint64_t{message.size()};
  State state{0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476};
  for (; message.size() >= kBlockBytes; message = message.subspan(kBlockBytes)) {
    Absorb(state, message.data());
  }
  // The rest, a one bit, zeros, and the length at the end of a block.
  std::array<uint8_t, 2 * kBlockBytes> tail{};
  CopyBytes(tail.data(), message.data(), message.size());
  tail[message.size()] = 0x80;
  const size_t size = RoundUp(message.size() + 1 + sizeof bit_count, kBlockBytes);
  StoreAt(&tail[size - sizeof bit_count], bit_count);
  for (size_t offset = 0; offset < size; offset += kBlockBytes) Absorb(state, &tail[offset]);
  return std::bit_cast<std::array<uint8_t, 16>>(state);
}

}  // namespace wimble
