#include "lance/write/blocks.h"

#include <algorithm>
#include <array>

#include "codecs/lz4.h"
#include "codecs/zstd.h"
#include "kernels/bitpack.h"
#include "kernels/values.h"

namespace wimble::lance {
namespace {

constexpr uint32_t kMaxRun = 255;

}  // namespace

unsigned Words::BitWidth() const {
  return std::bit_width(Kernels<ValueKernels>().greatest(width, data, count));
}

uint64_t Words::CountRuns() const {
  return VisitUnsigned(width, [bytes = data, size = count]<class T>(T) -> uint64_t {
    uint32_t changes = 0;
    for (uint64_t i = 1; i < size; ++i) {
      const T difference =
          LoadAt<T>(bytes + i * sizeof(T)) ^ LoadAt<T>(bytes + (i - 1) * sizeof(T));
      // Folded, since the baseline instruction set cannot compare 64-bit lanes.
      changes += static_cast<uint32_t>(difference | uint64_t{difference} >> 32) != 0;
    }
    return size == 0 ? 0 : changes + uint64_t{1};
  });
}

void AppendPackedBlock(Words words, unsigned bit_width, Vec<uint8_t>& out) {
  std::array<uint64_t, kBlockRows> filled;
  if (words.count < kBlockRows) {
    filled.fill(0);
    CopyBytes(filled.data(), words.data, words.bytes().size());
    words.data = reinterpret_cast<const uint8_t*>(filled.data());
  }
  Kernels<BitpackKernels>().pack(words.width, bit_width, words.data, 0,
                                 out.Extend(PackedBlockSize(bit_width)));
}

uint64_t OutOfLineSize(uint64_t count, size_t width, unsigned bit_width) {
  const uint64_t block_size = PackedBlockSize(bit_width);
  return count / kBlockRows * block_size + std::min(count % kBlockRows * width, block_size);
}

void AppendOutOfLine(Words words, unsigned bit_width, Vec<uint8_t>& out) {
  for (uint64_t at = 0; at < words.count; at += kBlockRows) {
    const Words block = words.Slice(at, std::min<uint64_t>(kBlockRows, words.count - at));
    if (block.count < kBlockRows && block.bytes().size() <= PackedBlockSize(bit_width)) {
      out.Append(block.bytes());
    } else {
      AppendPackedBlock(block, bit_width, out);
    }
  }
}

std::string OutOfLineCodec(size_t width, unsigned bit_width) {
  return OneOf(CodecArm::kOutOfLinePacking,
               MessageWriter().Number(1, 8 * width).Blob(3, FlatCodec(bit_width)));
}

void AppendRuns(Words words, Vec<uint8_t>& values, Vec<uint8_t>& lengths) {
  Vec<uint32_t> starts(values.memory(), words.count + 1);
  VisitUnsigned(words.width, [&, data = words.data, count = words.count]<class T>(T) {
    const auto at = [data](uint64_t i) { return LoadAt<T>(data + i * sizeof(T)); };
    uint32_t* const start = starts.data();
    uint64_t runs = 1;
    start[0] = 0;
    for (uint64_t i = 1; i < count; ++i) {
      start[runs] = i;
      runs += at(i) != at(i - 1);
    }
    start[runs] = count;

    const uint64_t most = runs + count / kMaxRun;
    uint8_t* value = values.Extend(most * sizeof(T));
    uint8_t* length = lengths.Extend(most);
    for (uint64_t run = 0; run < runs; ++run) {
      for (uint32_t row = start[run]; row < start[run + 1]; row += kMaxRun, value += sizeof(T)) {
        StoreAt(value, at(row));
        *length++ = std::min(start[run + 1] - row, kMaxRun);
      }
    }
    values.Resize(value - values.data());
    lengths.Resize(length - lengths.data());
  });
}

void AppendStrings(JoinedStrings strings, size_t offset_width, uint64_t first, Vec<uint8_t>& out) {
  const std::span<const uint32_t> offsets = strings.offsets;
  uint8_t* const to = out.Extend(offsets.size() * offset_width);
  const auto append = [&]<class T>(const T shift) {
    for (size_t i = 0; i < offsets.size(); ++i) StoreAt<T>(to + i * sizeof(T), offsets[i] + shift);
  };
  const uint64_t shift = first - offsets[0];
  offset_width == sizeof(uint32_t) ? append(static_cast<uint32_t>(shift)) : append(shift);
  out.Append({strings.text + offsets[0], strings.size_bytes()});
}

void AppendCompressed(Bytes input, General general, Vec<uint8_t>& out) {
  const bool lz4 = general.scheme == Compression::kLz4;
  AppendNumber(input.size(), lz4 ? sizeof(uint32_t) : sizeof(uint64_t), out);
  out.Append(
      (lz4 ? Lz4Compress(input, out.memory()) : ZstdCompress(input, general.level, out.memory()))
          .bytes());
}

std::string GeneralCodec(General general, std::string_view inner) {
  MessageWriter compression;
  compression.Number(1, static_cast<uint64_t>(general.scheme));
  if (general.scheme == Compression::kZstd) compression.Present(2, int64_t{general.level});
  return OneOf(CodecArm::kGeneral, MessageWriter().Blob(1, compression.Finish()).Blob(3, inner));
}

}  // namespace wimble::lance
