#include "nodes/packed.h"

#include <numeric>

#include "kernels/values.h"
#include "nodes/node.h"

namespace wimble::nodes {

void UnpackRows(const Packing& packing, const uint8_t* blocks, const Rows& rows, uint8_t* out) {
  const auto [width, bit_width, frame] = packing;
  const BitpackKernels& kernels = Kernels<BitpackKernels>();
  const bool in_one_block = rows.bounds().end <= kBlockRows;
  if (in_one_block && rows.size() == kBlockRows)
    return kernels.unpack(width, bit_width, blocks, frame, out);

  std::array<uint32_t, kBlockRows> picks;
  const auto base = static_cast<uint32_t>(rows.base());
  if (!in_one_block || rows.size() < kBlockRows / kScatteredRatio) {
    if (rows.is_range()) std::iota(picks.begin(), picks.begin() + rows.size(), 0);
    const uint32_t* positions = rows.is_range() ? picks.data() : rows.offsets().data();
    return kernels.unpack_at(width, bit_width, blocks, frame, positions, base, rows.size(), out);
  }
  Block all;
  kernels.unpack(width, bit_width, blocks, frame, all.As());
  if (rows.is_range()) return CopyBytes(out, all.As() + rows[0] * width, rows.size() * width);
  const std::span offsets = rows.offsets();
  for (size_t i = 0; i < offsets.size(); ++i) picks[i] = base + offsets[i];
  Kernels<ValueKernels>().pick(width, all.As(), picks.data(), offsets.size(), out);
}

void UnpackRow(const Packing& packing, uint64_t row, FunctionRef<Buffer(ByteRange)> fetch,
               uint8_t* out) {
  VisitUnsigned(packing.width, [&]<class T>(T value) {
    if (const unsigned bit_width = packing.bit_width; bit_width != 0) {
      const PackedPlace place = PlaceOf(row % kBlockRows, sizeof(T), bit_width);
      const size_t last = place.shift + bit_width > 8 * sizeof(T) ? kPackedWordSize : 0;
      const Buffer words =
          fetch({row / kBlockRows * PackedBlockSize(bit_width) + place.byte, last + sizeof(T)});
      value = PackedValue(LoadAt<T>(words.data()), LoadAt<T>(words.data() + last), place.shift,
                          bit_width);
    }
    StoreAt<T>(out, value + packing.base);
  });
}

std::optional<PackedTest> PackedTest::For(const Predicate& predicate, NumberType number,
                                          const Packing& packing) {
  const auto* range = std::get_if<IntegerRange>(&predicate.test);
  if (range == nullptr) return std::nullopt;
  const Int128 least = LoadInteger(number, &packing.base);
  const Int128 greatest = least + (Int128{1} << packing.bit_width) - 1;
  if (greatest > number.max()) return std::nullopt;  // The values may wrap.

  const Int128 min = std::max(range->min, least);
  const Int128 max = std::min(range->max, greatest);
  PackedTest test;
  test.packing_ = packing;
  test.negated_ = predicate.negated;
  if (min > max || (min == least && max == greatest)) {
    test.same_for_all_ = (min <= max) != predicate.negated;
  } else {
    test.min_ = min - least;
    test.max_ = max - least;
  }
  return test;
}

void PackedTest::Append(const uint8_t* block, RowRange rows, Bitmap& out) const {
  if (same_for_all_) return out.AppendSame(*same_for_all_, rows.size());
  std::array<uint64_t, kBlockRows / 64 + 1> bits{};
  Kernels<BitpackKernels>().in_range(packing_.width, packing_.bit_width, block, min_, max_,
                                     bits.data());
  out.Append(bits.data(), rows.begin, rows.size());
  if (negated_) out.Invert(out.size() - rows.size());
}

}  // namespace wimble::nodes
