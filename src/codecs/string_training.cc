#include "codecs/string_training.h"

#include <algorithm>
#include <bit>

namespace wimble {
namespace {

constexpr uint32_t kWindowBytes = 512;

uint32_t NextRandom(uint64_t& state) {
  state = state * 6364136223846793005 + 1442695040888963407;
  return static_cast<uint32_t>(state >> 32);
}

struct Cut {
  uint32_t position;
  const uint32_t* row_end;
};

// Cuts at the start of the row that holds `position` if that is near, or else at `position`.
Cut CutNear(std::span<const uint32_t> offsets, uint32_t position) {
  const uint32_t* row_end = std::upper_bound(&offsets.front(), &offsets.back(), position);
  return {position - row_end[-1] <= kWindowBytes / 2 ? row_end[-1] : position, row_end};
}

}  // namespace

StringSample::StringSample(JoinedStrings strings, size_t size_bytes, uint64_t seed, Memory& memory)
    : text_(memory), offsets_(memory, 1, 0) {
  const size_t windows = CeilDiv(size_bytes, kWindowBytes);
  const uint32_t base = strings.offsets.front();
  text_.Reserve(std::min(strings.size_bytes(), size_bytes + size_bytes / 8));
  if (strings.size_bytes() <= windows * kWindowBytes) {
    Add(strings.text, base, strings.offsets.back(), strings.offsets.data() + 1);
    return;
  }
  const size_t stride = strings.size_bytes() / windows;
  for (size_t window = 0; window < windows; ++window) {
    const auto position = static_cast<uint32_t>(base + window * stride +
                                                NextRandom(seed) % (stride - kWindowBytes + 1));
    const Cut begin = CutNear(strings.offsets, position);
    const Cut end = CutNear(strings.offsets, position + kWindowBytes);
    Add(strings.text, begin.position, end.position, begin.row_end);
  }
}

void StringSample::Add(const uint8_t* text, uint32_t begin, uint32_t end, const uint32_t* row_end) {
  const auto shift = static_cast<uint32_t>(text_.size() - begin);
  text_.Append({text + begin, text + end});
  for (uint32_t at = begin; at < end; ++row_end) {
    if (*row_end == at) continue;
    at = std::min(*row_end, end);
    offsets_.Push(at + shift);
  }
}

bool IsRagged(Bytes text) {
  if (text.back() != ' ' && std::find(text.begin(), text.end(), ' ') != text.end()) return true;
  for (size_t tail = 1; tail < std::min<size_t>(4, text.size()); ++tail) {
    const size_t ones = std::countl_one(text[text.size() - tail]);  // 1 continues a character.
    if (ones != 1) return ones > tail && ones <= 4;
  }
  return false;
}

CodeCounts CountCodes(const EncodedStrings<uint16_t>& encoded, uint16_t code_limit,
                      Memory& memory) {
  const size_t size = encoded.codes.size();
  CodeCounts counts{Vec<uint32_t>(memory, code_limit, 0), Vec<CodePair>(memory, size / 2 + 1)};
  for (const uint16_t code : encoded.codes) ++counts.uses[code];

  // What follows each code, with `code_limit` for the end of a row.
  Vec<uint16_t> next(memory, size);
  if (size != 0) std::copy_n(&encoded.codes[1], size - 1, next.data());
  for (const uint32_t end : std::span(encoded.offsets).subspan(1)) next[end - 1] = code_limit;

  // A counting sort groups those by the code before, so that each group is tallied in cache.
  Vec<uint16_t> grouped(memory, size);
  Vec<uint32_t> places(memory, code_limit);
  for (uint32_t code = 0, place = 0; code < code_limit; place += counts.uses[code++]) {
    places[code] = place;
  }
  for (size_t i = 0; i < size; ++i) grouped[places[encoded.codes[i]]++] = next[i];

  Vec<uint32_t> tally(memory, code_limit + 1, 0);
  size_t pair_count = 0;
  for (uint16_t first = 0; first < code_limit; ++first) {
    const std::span group(grouped.data() + places[first] - counts.uses[first], counts.uses[first]);
    for (const uint16_t second : group) ++tally[second];
    tally[code_limit] = 0;
    for (const uint16_t second : group) {
      const uint32_t count = std::exchange(tally[second], 0);
      counts.pairs[pair_count] = {first, second, count};
      pair_count += count >= 2;
    }
  }
  counts.pairs.Resize(pair_count);
  return counts;
}

}  // namespace wimble
