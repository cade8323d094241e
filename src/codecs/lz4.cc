#include "codecs/lz4.h"

#include <lz4.h>

#include <limits>

namespace wimble {
namespace {

// Each further byte of a match's length adds this many to it.
constexpr uint64_t kMaxRatio = 255;

}  // namespace

Buffer Lz4Compress(Bytes input, Memory& memory) {
  if (input.size() > LZ4_MAX_INPUT_SIZE) {
    throw LimitError("LZ4 cannot compress {} bytes at once", input.size());
  }
  const int input_size = static_cast<int>(input.size());
  const int bound = LZ4_compressBound(input_size);
  const Buffer block = memory.Allocate(bound);
  const int size =
      LZ4_compress_default(AsText(input).data(), block.Mutable<char>(), input_size, bound);
  assert(size > 0);
  // A slice would hold on to the whole worst case.
  return memory.Copy(block.bytes().first(size));
}

void CheckLz4Size(Bytes block, uint64_t claimed_size) {
  if (claimed_size > LZ4_MAX_INPUT_SIZE || claimed_size / kMaxRatio > block.size() ||
      block.size() > std::numeric_limits<int>::max()) {
    throw CorruptError("an LZ4 block of {} bytes cannot hold {}", block.size(), claimed_size);
  }
}

void Lz4Decompress(Bytes block, std::span<uint8_t> out) {
  CheckLz4Size(block, out.size());
  const int size =
      LZ4_decompress_safe(AsText(block).data(), reinterpret_cast<char*>(out.data()),
                          static_cast<int>(block.size()), static_cast<int>(out.size()));
  if (size < 0) throw CorruptError("an LZ4 block is damaged");
  if (static_cast<size_t>(size) != out.size()) {
    throw CorruptError("an LZ4 block holds {} bytes, not {}", size, out.size());
  }
}

}  // namespace wimble
