#include "write/summary.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "array/builder.h"
#include "kernels/encoding.h"

namespace wimble {
namespace {

constexpr size_t kKeptText = kZoneBoundSize + 1;

// Finds the least and greatest of strings by comparing them seven bytes at a time, as integers.
// Only those that tie for first go on to the next seven.
class TextExtremes {
 public:
  TextExtremes(const Array& array, Memory& memory)
      : text_(array.data[0].bytes()),
        offsets_(array.values.As<uint32_t>()),
        rows_(memory, array.length),
        first_keys_(memory),
        tied_rows_(memory),
        keys_(memory) {
    if (const Validity valid = array.CopyValidity(memory)) {
      rows_ = valid->ToIndices();
    } else {
      std::iota(rows_.begin(), rows_.end(), 0);
    }
    first_range_ = MakeKeys(rows_, 0, first_keys_);
    // What they all begin with, as URLs do, is passed over once for both ends.
    while (first_range_.min == first_range_.max && (first_range_.min & 0xFF) > kKeyBytes &&
           shared_.size() + kKeyBytes < kKeptText) {
      shared_ += AsText(text_.subspan(offsets_[rows_[0]] + shared_.size(), kKeyBytes));
      first_range_ = MakeKeys(rows_, shared_.size(), first_keys_);
    }
  }

  std::string Find(Int128 IntegerExtremes::* end) {
    std::string found = shared_;
    uint64_t best = first_range_.*end;
    for (size_t depth = shared_.size();; depth += kKeyBytes) {
      const uint64_t bytes = __builtin_bswap64(best);
      const size_t rest = best & 0xFF;
      found.append(reinterpret_cast<const char*>(&bytes), std::min(rest, kKeyBytes));
      if (rest <= kKeyBytes || found.size() >= kKeptText) return found.substr(0, kKeptText);
      depth == shared_.size() ? KeepTied(rows_, first_keys_, best)
                              : KeepTied(tied_rows_, keys_, best);
      best = MakeKeys(tied_rows_, depth + kKeyBytes, keys_).*end;
    }
  }

 private:
  static constexpr size_t kKeyBytes = 7;

  // A key holds seven bytes, big-endian, and then how many bytes were left, up to 8.
  IntegerExtremes MakeKeys(std::span<const uint32_t> rows, size_t depth,
                           Vec<uint64_t>& keys) const {
    keys.Resize(rows.size());
    uint64_t* const out = keys.data();
    const uint32_t* const offsets = offsets_;
    const Bytes text = text_;
    for (size_t i = 0; i < rows.size(); ++i) {
      const size_t at = offsets[rows[i]] + depth;
      const size_t rest = std::min<size_t>(offsets[rows[i] + 1] - at, 8);
      const uint64_t bytes =
          at + 8 <= text.size() ? LoadAt<uint64_t>(&text[at]) : LoadShort(text.subspan(at));
      out[i] = (__builtin_bswap64(bytes) & kKeyMasks[rest]) | rest;
    }
    return Kernels<EncodingKernels>().integer_range(kNumberTypeOf<uint64_t>, out, rows.size());
  }

  [[gnu::noinline]] static uint64_t LoadShort(Bytes bytes) {
    uint64_t word = 0;
    CopyBytes(&word, bytes.data(), bytes.size());
    return word;
  }

  void KeepTied(std::span<const uint32_t> rows, const Vec<uint64_t>& keys, uint64_t best) {
    tied_rows_.Reserve(rows.size());
    size_t count = 0;
    for (size_t i = 0; i < rows.size(); ++i) {
      tied_rows_[count] = rows[i];
      count += keys[i] == best;
    }
    tied_rows_.Resize(count);
  }

  static constexpr auto kKeyMasks = [] {
    std::array<uint64_t, 9> masks{};
    for (size_t rest = 0; rest <= 8; ++rest) {
      masks[rest] = ~(~uint64_t{0} >> 8 * std::min(rest, kKeyBytes));
    }
    return masks;
  }();

  Bytes text_;
  const uint32_t* offsets_;
  Vec<uint32_t> rows_;
  std::string shared_;
  Vec<uint64_t> first_keys_;  // Of what follows it.
  IntegerExtremes first_range_;
  Vec<uint32_t> tied_rows_;
  Vec<uint64_t> keys_;
};

template <class Wide>
void FindWideExtremes(const Array& array, Summary& summary) {
  auto min = LoadAt<Wide>(array.values.data());
  Wide max = min;
  for (uint64_t row = 1; row < array.length; ++row) {
    const auto value = LoadAt<Wide>(array.values.data() + row * sizeof(Wide));
    min = std::min(min, value);
    max = std::max(max, value);
  }
  summary.min.number = min;
  summary.max.number = max;
}

void FindNumberExtremes(Array array, Summary& summary, Memory& memory) {
  // What fills the nulls may come from another zone, or be a NaN.
  if (summary.null_count != 0) {
    const Vec<uint32_t> valid = array.CopyValidity(memory)->ToIndices();
    array.validity = {};
    array = Take(array, valid, memory);
  }
  const NumberType number = *array.type->number();
  const auto& kernels = Kernels<EncodingKernels>();
  if (number.width == sizeof(Int256)) return FindWideExtremes<Int256>(array, summary);
  if (number.width == sizeof(Int128)) return FindWideExtremes<Int128>(array, summary);
  if (number.is_integer()) {
    const IntegerExtremes range = kernels.integer_range(number, array.values.data(), array.length);
    summary.min.number = range.min;
    summary.max.number = range.max;
    return;
  }
  const FloatExtremes range = kernels.float_range(number.width, array.values.data(), array.length);
  summary.min.number = range.min;
  summary.max.number = range.max;
  summary.nan_count = range.nan_count;
  summary.has_extremes = range.nan_count != array.length;
}

Summary Summarize(const Array& array, Memory& memory) {
  Summary summary{.row_count = array.length, .null_count = array.CountNulls()};
  const Type& type = *array.type;
  const uint64_t valid_count = array.length - summary.null_count;
  summary.has_extremes = valid_count != 0 && HasBounds(type);
  if (!summary.has_extremes) return summary;
  if (type.id == TypeId::kBool) {
    const uint64_t true_count = CountSetBits(array.values.data(), array.length);
    summary.min.number = true_count == valid_count ? 1 : 0;
    summary.max.number = true_count != 0 ? 1 : 0;
  } else if (type.is_text()) {
    TextExtremes extremes(array, memory);
    summary.min.text = extremes.Find(&IntegerExtremes::min);
    summary.max.text = extremes.Find(&IntegerExtremes::max);
  } else {
    FindNumberExtremes(array, summary, memory);
  }
  return summary;
}

}  // namespace

void Summary::Merge(const Summary& other) {
  row_count += other.row_count;
  null_count += other.null_count;
  nan_count += other.nan_count;
  if (!other.has_extremes) return;
  if (!has_extremes || other.min < min) min = other.min;
  if (!has_extremes || other.max > max) max = other.max;
  has_extremes = true;
}

std::vector<Summary> SummarizeZones(const Array& array, Memory& memory) {
  std::vector<Summary> zones;
  for (uint64_t row = 0; row < array.length; row += kZoneRows) {
    zones.push_back(
        Summarize(Slice(array, row, std::min(kZoneRows, array.length - row), memory), memory));
  }
  return zones;
}

}  // namespace wimble
