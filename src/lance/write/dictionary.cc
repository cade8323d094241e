#include "lance/write/dictionary.h"

#include <algorithm>

#include "array/builder.h"
#include "array/convert.h"
#include "array/distinct_values.h"
#include "codecs/dictionary.h"
#include "lance/write/blocks.h"
#include "lance/write/plain_values.h"
#include "write/canonical.h"

namespace wimble::lance {
namespace {

// Every reader of the page decompresses its dictionary, even for one row.
constexpr double kItemsHandicap = 1.25;
constexpr size_t kMinCompressedSize = 512;

bool IsWord(size_t width) { return width <= sizeof(uint64_t) && std::has_single_bit(width); }

// Unsigned numbers, or else padded binaries, that are equal where the values are.
Array ToKeys(const Array& values, const std::optional<Vec<uint32_t>>& slots, Memory& memory) {
  Array keys = values;
  keys.validity = {};
  const size_t width = values.type->width();
  if (values.type->is_text()) {
    if (values.data[0].size() > kMaxCodedText) keys.data = {memory.Copy(values.data[0].bytes())};
    if (!slots) return keys;
    // The other slots are empty, so the text can stay where it is.
    Vec<uint32_t> offsets(memory, slots->size() + 1);
    for (size_t i = 0; i < slots->size(); ++i) offsets[i] = values.OffsetAt((*slots)[i]);
    offsets.back() = values.OffsetAt(values.length);
    keys.length = slots->size();
    keys.values = offsets.Finish();
    return keys;
  }
  if (slots) keys = Take(keys, *slots, memory);
  if (IsWord(width)) {
    keys.type = MakeNumberType({NumberKind::kUnsigned, static_cast<uint8_t>(width)});
    return keys;
  }
  Vec<uint32_t> offsets(memory, keys.length + 1);
  for (uint64_t i = 0; i <= keys.length; ++i) offsets[i] = i * width;
  return {MakeType(TypeId::kBinary),
          keys.length,
          {},
          offsets.Finish(),
          {memory.Copy(keys.values.bytes())}};
}

Block EncodeBareItems(const Array& items, const Type& stored, bool may_pack, Memory& memory) {
  const size_t width = stored.width();
  Vec<uint8_t> out(memory);
  if (stored.is_text()) {
    AppendNumber(8 * width, width, out);
    AppendNumber((items.length + 3) * width, width, out);  // Where the text starts.
    AppendStrings(StringsOf(items), width, 0, out);
    return {VariableCodec(width), out.Finish()};
  }
  Buffer flat = StoredBytes(items, stored, memory);
  if (may_pack && IsWord(width)) {
    const Words words{width, flat.data(), items.length};
    const unsigned bit_width = std::max(words.BitWidth(), 1U);
    if (OutOfLineSize(words.count, width, bit_width) * kItemsHandicap < flat.size()) {
      AppendOutOfLine(words, bit_width, out);
      return {OutOfLineCodec(width, bit_width), out.Finish()};
    }
  }
  return {FlatCodec(8 * width), std::move(flat)};
}

}  // namespace

void LeadWithCategories(const Settings& settings, uint64_t max_distinct, Dictionary& dictionary,
                        Memory& memory) {
  if (!settings.categories || dictionary.items.length == 0) return;
  DistinctValues all(dictionary.items.type, memory);
  all.Add(Convert(*settings.categories, dictionary.items.type, memory));
  const Vec<uint32_t> numbers = all.Add(dictionary.items);
  if (all.size() > max_distinct) return;
  dictionary.items = all.ToArray();
  for (uint32_t& index : dictionary.indices) index = numbers[index];
}

bool DictionaryBuilder::Takes(const Array& values) {
  constexpr size_t kMaxFixedWidth = 32;
  return values.type->is_text() ||
         (values.type->shape() == Shape::kFixed && values.type->width() <= kMaxFixedWidth);
}

DictionaryBuilder::DictionaryBuilder(const Array& values, std::optional<Vec<uint32_t>> valid_slots,
                                     Memory& memory)
    : values_(values),
      valid_slots_(std::move(valid_slots)),
      keys_(ToKeys(values, valid_slots_, memory), memory) {}

// Each doubling of the rows multiplies their distinct values by a factor that falls from 2 to 1.
// Its distance from 2 doubles each time if all values are alike in frequency, and barely grows if
// they have a long tail. That trend, over the first eighth, is carried on.
double DictionaryBuilder::ForecastDistinct() const {
  constexpr size_t kMinRows = 4096;
  const size_t rows = keys_.count() / 8;
  if (!keys_.type().is_text() || rows < kMinRows) return 0;
  const JoinedStrings all = keys_.strings();
  const std::optional<DictionaryCodes> start =
      BuildDictionary({all.text, all.offsets.first(rows + 1)}, rows, keys_.memory());
  if (!start) return 0;
  const auto distinct_in = [&](size_t count) -> double {
    return std::ranges::lower_bound(start->first_rows, count) - start->first_rows.begin();
  };
  double distinct = distinct_in(rows);
  double shortfall = std::max(2 - distinct / distinct_in(rows / 2), 0.0);
  const double earlier = std::max(2 - distinct_in(rows / 2) / distinct_in(rows / 4), 0.01);
  const double trend = std::clamp(shortfall / earlier, 1.0, 2.0);
  for (size_t count = rows; count <= keys_.count() / 2; count *= 2) {
    shortfall = std::min(shortfall * trend, 1.0);
    distinct *= 2 - shortfall;
  }
  return distinct;
}

std::optional<Dictionary> DictionaryBuilder::Build(uint64_t max_distinct) const {
  Memory& memory = keys_.memory();
  std::optional<DictionaryCodes> built =
      keys_.type().is_text()
          ? BuildDictionary(keys_.strings(), max_distinct, memory)
          : BuildDictionary(keys_.width(), keys_.data(), keys_.count(), max_distinct, memory);
  if (!built) return std::nullopt;
  if (valid_slots_) {
    const Vec<uint32_t>& slots = *valid_slots_;
    for (uint32_t& row : built->first_rows) row = slots[row];
    // Each slot first gets the rank of the last value at or before it.
    Vec<uint32_t> spread(memory, values_.length, 0);
    for (size_t rank = 0; rank < slots.size(); ++rank) spread[slots[rank]] = rank;
    uint32_t rank = 0;
    for (uint32_t& code : spread) {
      rank = std::max(rank, code);
      code = built->codes[rank];
    }
    built->codes = std::move(spread);
  }
  Array all_valid = values_;
  all_valid.validity = {};
  return Dictionary{Take(all_valid, built->first_rows, memory), std::move(built->codes)};
}

Block EncodeItems(const Array& items, const Type& stored, const Settings& settings,
                  Memory& memory) {
  const General own{settings.compact ? Compression::kZstd : Compression::kLz4};
  const General general = settings.dictionary_compression.value_or(own);
  const bool forced = settings.dictionary_compression.has_value();
  const bool modern = settings.version >= Version::k2_2;
  Block bare = EncodeBareItems(items, stored, modern && !forced, memory);
  if (general.scheme == Compression::kNone || !modern ||
      (!forced && bare.bytes.size() < kMinCompressedSize)) {
    return bare;
  }
  const Block raw = stored.is_text() ? bare : EncodeBareItems(items, stored, false, memory);
  Vec<uint8_t> out(memory);
  AppendCompressed(raw.bytes.bytes(), general, out);
  const double handicap = settings.compact ? 1 : kItemsHandicap;
  if (!forced && out.size() * handicap >= bare.bytes.size()) return bare;
  return {GeneralCodec(general, raw.codec), out.Finish()};
}

}  // namespace wimble::lance
