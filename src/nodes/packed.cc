#include "nodes/packed.h"

#include "kernels/values.h"
#include "nodes/node.h"

namespace wimble::nodes {
namespace {

// Below this many rows of a block, extracting each is faster than unpacking them all.
constexpr size_t kFewRows = 24;

template <class T>
T ExtractOne(const uint8_t* block, unsigned bit_width, unsigned position) {
  constexpr unsigned kBits = 8 * sizeof(T);
  if (bit_width == 0) return 0;
  const PackedPlace place = PlaceOf(position, sizeof(T), bit_width);
  const bool straddles = place.shift + bit_width > kBits;
  const uint64_t low = LoadAt<T>(block + place.byte);
  const uint64_t high = LoadAt<T>(block + place.byte + (straddles ? kPackedWordSize : 0));
  return (low >> place.shift | high << 1 << (kBits - 1 - place.shift)) & ~0ULL >> (64 - bit_width);
}

}  // namespace

void UnpackRows(const Packing& packing, const uint8_t* block, const Rows& rows, uint8_t* out) {
  const auto [width, bit_width, frame] = packing;
  const auto unpack = Kernels<BitpackKernels>().unpack;
  if (rows.size() == kBlockRows) return unpack(width, bit_width, block, frame, out);
  if (rows.size() < kFewRows) {
    return VisitUnsigned(width, [&]<class T>(T) {
      for (size_t i = 0; i < rows.size(); ++i) {
        StoreAt<T>(out + i * sizeof(T),
                   ExtractOne<T>(block, packing.bit_width, rows[i]) + packing.base);
      }
    });
  }
  Block all;
  unpack(width, bit_width, block, frame, all.As());
  if (rows.is_range()) return CopyBytes(out, all.As() + rows[0] * width, rows.size() * width);
  std::array<uint32_t, kBlockRows> picks;
  const auto base = static_cast<uint32_t>(rows.base());
  const std::span offsets = rows.offsets();
  for (size_t i = 0; i < offsets.size(); ++i) picks[i] = base + offsets[i];
  Kernels<ValueKernels>().pick(width, all.As(), picks.data(), offsets.size(), out);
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
