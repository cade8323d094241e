#include "write/values.h"

#include <algorithm>

#include "codecs/dictionary.h"
#include "kernels/hash.h"
#include "kernels/masks.h"
#include "kernels/values.h"

namespace wimble {
namespace {

constexpr size_t kMinSampleRows = 256;
constexpr size_t kMaxSampleRows = 1024;
constexpr size_t kMaxHashedBytes = 256;

// One row from each of equal strata, placed unevenly so that no period in the data can hide.
std::vector<uint32_t> SampleRows(size_t count) {
  const size_t size = std::min(count, std::clamp(count / 32, kMinSampleRows, kMaxSampleRows));
  const uint64_t step = (uint64_t{count} << 16) / size;
  std::vector<uint32_t> rows(size);
  uint64_t random = 1;
  for (size_t i = 0; i < size; ++i) {
    random = random * 6364136223846793005 + 1442695040888963407;
    rows[i] = (i * step >> 16) + ((random >> 32) * (step >> 16) >> 32);
  }
  return rows;
}

// Chao's estimator for a sample drawn without replacement: values seen once, against those seen
// twice, tell how many were not seen.
double EstimateDistinct(std::span<const uint32_t> counts, double sampled_share) {
  const double once = std::count(counts.begin(), counts.end(), 1);
  const double twice = std::count(counts.begin(), counts.end(), 2);
  if (once == 0 || sampled_share >= 1) return counts.size();
  return counts.size() + once * once / (2 * twice + once * sampled_share / (1 - sampled_share));
}

}  // namespace

Values::Values(Array array, Memory& memory)
    : array_(std::move(array)), null_count_(array_.CountNulls()), memory_(memory) {
  if (null_count_ == 0) array_.validity = {};
}

std::span<const IntegerExtremes> Values::ranges() {
  for (size_t row = ranges_.size() * kRangeRows; row < count(); row += kRangeRows) {
    ranges_.push_back(Kernels<EncodingKernels>().integer_range(
        number(), data() + row * width(), std::min(kRangeRows, count() - row)));
  }
  return ranges_;
}

IntegerExtremes Values::range() {
  IntegerExtremes all = ranges()[0];
  for (const auto& [min, max] : ranges_) all = {std::min(all.min, min), std::max(all.max, max)};
  return all;
}

uint64_t Values::KeyAt(size_t row) const {
  if (type().id == TypeId::kBool) return GetBit(data(), row) ? 1 : 0;
  if (!type().is_text()) {
    return VisitUnsigned(
        width(), [&]<class T>(T) -> uint64_t { return LoadAt<T>(data() + row * sizeof(T)); });
  }
  const Bytes text = strings()[row];
  return Kernels<HashKernels>().xxh3(text.data(), std::min(text.size(), kMaxHashedBytes),
                                     text.size());
}

const Sample& Values::sample() {
  if (sample_) return *sample_;
  Sample sample{.rows = SampleRows(count())};
  const size_t size = sample.rows.size();
  sample.keys.resize(size);
  size_t changes = 0;
  for (size_t i = 0; i < size; ++i) {
    const uint32_t row = sample.rows[i];
    sample.keys[i] = KeyAt(row);
    changes += row == 0 || (sample.keys[i] != KeyAt(row - 1)) |
                               (array_.IsValid(row) != array_.IsValid(row - 1));
  }
  sample.change_share = static_cast<double>(changes) / size;

  const auto dictionary =
      BuildDictionary(sizeof(uint64_t), sample.keys.data(), size, size, memory_);
  std::vector<uint32_t> counts(dictionary->first_rows.size() + 1);  // The last is for nulls.
  uint32_t most = 0;
  for (size_t i = 0; i < size; ++i) {
    const bool valid = array_.IsValid(sample.rows[i]);
    const uint32_t seen = ++counts[valid ? dictionary->codes[i] : counts.size() - 1];
    if (seen <= most) continue;
    most = seen;
    sample.commonest_row = sample.rows[i];
  }
  std::erase(counts, 0);
  sample.commonest_share = static_cast<double>(most) / size;
  sample.distinct_count = EstimateDistinct(counts, static_cast<double>(size) / count());
  return sample_.emplace(std::move(sample));
}

Bitmap Values::RowsUnlike(uint32_t row) const {
  Validity valid = array_.CopyValidity(memory_);
  if (!array_.IsValid(row)) return std::move(*valid);
  Bitmap unlike(memory_);
  if (type().id == TypeId::kBool) {
    unlike.Append(data(), 0, count());
    if (GetBit(data(), row)) unlike.Invert();
  } else if (type().is_text()) {
    const JoinedStrings text = strings();
    for (size_t i = 0; i < count(); ++i) unlike.Push(AsText(text[i]) != AsText(text[row]));
  } else {
    unlike = RowsOutside(width(), data(), count(), KeyAt(row), 0, memory_);
  }
  if (valid) unlike.OrNot(*valid);
  return unlike;
}

Array Values::WithValues(NumberType number, Buffer values) const {
  return {.type = MakeNumberType(number),
          .length = count(),
          .validity = array_.validity,
          .values = std::move(values)};
}

NumberType NarrowestType(NumberKind kind, IntegerExtremes range) {
  NumberType number{kind, 1};
  while (range.min < number.min() || range.max > number.max()) number.width *= 2;
  return number;
}

Array ResizeIntegers(const Array& integers, NumberType number, Memory& memory) {
  Array resized = integers;
  resized.type = MakeNumberType(number);
  if (number.width == integers.type->width()) return resized;
  resized.values = memory.Allocate(integers.length * number.width);
  Kernels<ValueKernels>().resize(*integers.type->number(), integers.values.data(), integers.length,
                                 number.width, resized.values.Mutable());
  return resized;
}

Bitmap RowsOutside(size_t width, const void* values, size_t count, uint64_t min, uint64_t span,
                   Memory& memory) {
  Vec<uint64_t> inside(memory, CeilDiv(count, 64));
  Kernels<MaskKernels>().in_range(width, values, count, min, span, inside.data());
  Bitmap outside(memory, reinterpret_cast<const uint8_t*>(inside.data()), count);
  outside.Invert();
  return outside;
}

}  // namespace wimble
