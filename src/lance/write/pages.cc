#include "lance/write/pages.h"

#include <algorithm>
#include <cmath>

#include "lance/write/array_encodings.h"
#include "lance/write/codec_choice.h"
#include "lance/write/layouts.h"

namespace wimble::lance {
namespace {

// From these sizes on, values are zipped, so that a point read fetches one alone.
constexpr uint64_t kMinZippedWidth = 256;
constexpr uint64_t kMinZippedMeanText = 512;
// Two values, doubled by FSST's escapes, must fit the 32 KiB of a chunk in version 2.1.
constexpr uint64_t kMaxChunkedValue = 7 << 10;
// Each value is compressed alone, which pays only for long ones.
constexpr uint64_t kMinZstdMeanText = 16 << 10;
constexpr uint64_t kMinCompactZstdMeanText = 1 << 10;

constexpr size_t kMaxInlineConstant = 32;

// A dictionary costs a point read one more fetch.
constexpr double kDictionaryHandicap = 1.12;
// With so few, one is better than anything else could be for text and wide numbers.
constexpr double kFewDistinct = 256;

uint32_t LongestOf(JoinedStrings strings) {
  uint32_t longest = 0;
  for (size_t i = 0; i < strings.count(); ++i) {
    longest = std::max(longest, strings.offsets[i + 1] - strings.offsets[i]);
  }
  return longest;
}

// Chooses the layout of one page, and whether it has a dictionary.
class PageEncoder {
 public:
  PageEncoder(const Entries& entries, const Settings& settings, Memory& memory)
      : entries_(entries),
        values_(entries.values),
        declared_(*entries.field->arrow.type),
        type_(declared_.id == TypeId::kDictionary ? *declared_.children[1].type : declared_),
        settings_(settings),
        memory_(memory),
        absent_(values_.length - entries.CountValues()) {}

  // Returns nothing if the rows cannot be one page.
  std::optional<EncodedPage> Encode() {
    if (type_.id == TypeId::kStruct && type_.children.empty()) return EncodeEmptyStructs();
    if (absent_ == values_.length) {
      return EncodeConstant(entries_, std::nullopt, settings_.version, memory_);
    }
    if (declared_.id == TypeId::kDictionary) return EncodeDeclaredDictionary();
    if (IsConstant()) {
      const Buffer value = StoredBytes(Slice(values_, 0, 1, memory_), type_, memory_);
      return EncodeConstant(entries_, value.bytes(), settings_.version, memory_);
    }
    std::optional<EncodedPage> page = TryDictionary();
    if (page) return page;
    if (IsZipped()) return Zip();
    page = EncodeMiniBlock(entries_, *Plain().codec, std::nullopt, settings_.version, memory_);
    return page || entries_.row_count > 1 || !CanZip() ? page : Zip();
  }

 private:
  EncodedPage EncodeEmptyStructs() const {
    if (entries_.repetition || entries_.definition) {
      throw UnsupportedError("a Lance file cannot hold struct<> that is null, or within a list");
    }
    Entries nulls = entries_;
    nulls.layers = {static_cast<uint64_t>(Layer::kNullableItem)};
    return EncodeConstant(nulls, std::nullopt, settings_.version, memory_);
  }

  bool IsConstant() const {
    if (settings_.version < Version::k2_2 || entries_.layers.size() != 1 || entries_.definition ||
        type_.shape() != Shape::kFixed || type_.width() > kMaxInlineConstant ||
        settings_.full_zip.has_value()) {
      return false;
    }
    const size_t width = values_.type->width();
    const uint8_t* bytes = values_.values.data();
    return std::memcmp(bytes, bytes + width, (values_.length - 1) * width) == 0;
  }

  const FlatValues& Fixed() {
    if (!fixed_) fixed_ = Flatten(values_, type_, absent_, memory_);
    return *fixed_;
  }

  Choice& Plain() {
    if (!plain_.codec) {
      plain_ = type_.is_text() ? ChooseCodec(StringsOf(values_), type_, settings_, memory_)
                               : ChooseCodec(Fixed(), type_, settings_, memory_);
    }
    return plain_;
  }

  uint64_t RawSize() const {
    return values_.length * type_.width() + (type_.is_text() ? StringsOf(values_).size_bytes() : 0);
  }

  bool CanZip() {
    const Type* item = &type_;
    while (item->id == TypeId::kFixedSizeList) item = item->children[0].type.get();
    return item == &type_ || item->id != TypeId::kBool;
  }

  bool IsZipped() {
    if (!IsVariable(type_)) {
      const uint64_t size = type_.shape() == Shape::kFixed ? type_.width() : Fixed().value_size();
      const bool wanted = type_.id != TypeId::kStruct && size >= kMinZippedWidth;
      return CanZip() && (size > kMaxChunkedValue || settings_.full_zip.value_or(wanted));
    }
    if (!type_.is_text()) return true;
    const JoinedStrings strings = StringsOf(values_);
    return LongestOf(strings) > kMaxChunkedValue ||
           settings_.full_zip.value_or(strings.size_bytes() >= kMinZippedMeanText * values_.length);
  }

  EncodedPage Zip() {
    if (type_.is_text()) return ZipText();
    if (IsVariable(type_)) {
      const auto rows = PackVariableStruct(values_, type_, absent_, memory_);
      return EncodeFullZip(entries_, StringsOf(rows), 4, VariableStructCodec(type_), memory_);
    }
    if (type_.id != TypeId::kBool) return EncodeFullZip(entries_, Fixed(), memory_);
    Vec<uint8_t> bytes(memory_, values_.length);
    for (uint64_t i = 0; i < bytes.size(); ++i) bytes[i] = GetBit(values_.values.data(), i) ? 1 : 0;
    return EncodeFullZip(entries_, {FlatCodec(8), {{bytes.Finish(), 8}}, values_.length}, memory_);
  }

  EncodedPage ZipText() const {
    const JoinedStrings strings = StringsOf(values_);
    const size_t width = type_.width();
    const auto zip = [&](JoinedStrings values, std::string_view codec) {
      return EncodeFullZip(entries_, values, width, codec, memory_);
    };
    if (const std::optional<General> general = ChooseValueCompression(strings)) {
      EncodedStrings<uint8_t> each{Vec<uint8_t>(memory_), Vec<uint32_t>(memory_, 1, 0)};
      for (size_t i = 0; i < strings.count(); ++i) {
        AppendCompressed(strings[i], *general, each.codes);
        each.offsets.Push(each.codes.size());
      }
      return zip(StringsOf(each), GeneralCodec(*general, VariableCodec(width)));
    }
    if (const std::optional<FsstEncoder> encoder = TrainIfUseful(strings, settings_, memory_)) {
      return zip(StringsOf(encoder->Encode(strings, memory_)), FsstCodec(*encoder, width));
    }
    return zip(strings, VariableCodec(width));
  }

  std::optional<General> ChooseValueCompression(JoinedStrings strings) const {
    if (settings_.is_uncompressed() || settings_.force_fsst) return std::nullopt;
    if (settings_.compression) return settings_.compression;
    // Weighted by size, the mean is that of the value that a byte is likely to be in.
    double squares = 0;
    for (size_t i = 0; i < strings.count(); ++i) squares += std::pow(strings[i].size(), 2);
    const uint64_t least = settings_.compact ? kMinCompactZstdMeanText : kMinZstdMeanText;
    if (squares <= static_cast<double>(least) * strings.size_bytes() ||
        strings.size_bytes() < kMinZippedWidth * strings.count()) {
      return std::nullopt;
    }
    // Images and the like are compressed already.
    constexpr size_t kProbeSize = 32 << 10;
    const General general{Compression::kZstd, settings_.compact ? 3 : 1};
    const size_t size = std::min(kProbeSize, strings.size_bytes());
    Vec<uint8_t> probe(memory_);
    AppendCompressed({strings[0].data() + (strings.size_bytes() - size) / 2, size}, general, probe);
    return probe.size() < size * 9 / 10 ? std::optional(general) : std::nullopt;
  }

  DictionaryBuilder MakeDictionaryBuilder() const {
    return {values_, absent_ == 0 ? std::nullopt : std::optional(entries_.ValidSlots(memory_)),
            memory_};
  }

  std::optional<EncodedPage> EncodeDeclaredDictionary() const {
    const NumberType index = *declared_.children[0].type->number();
    const auto most = static_cast<uint64_t>(std::min<Int128>(index.max() + 1, values_.length));
    std::optional<Dictionary> dictionary = MakeDictionaryBuilder().Build(most);
    if (!dictionary) return std::nullopt;
    LeadWithCategories(settings_, std::min<Int128>(index.max(), UINT32_MAX) + 1, *dictionary,
                       memory_);
    return EncodeWith(std::move(*dictionary), index.width, HUGE_VAL);
  }

  std::optional<EncodedPage> TryDictionary() {
    if (!DictionaryBuilder::Takes(values_) || settings_.full_zip == true || values_.length < 2 ||
        type_.width() < 2 || (settings_.force_fsst && type_.is_text())) {
      return std::nullopt;
    }
    DictionaryBuilder builder = MakeDictionaryBuilder();
    const auto present = static_cast<double>(values_.length - absent_);
    const double distinct = builder.EstimateDistinct();
    double most = present / settings_.dictionary_divisor.value_or(1.5);
    // The estimate is rough, and low if anything.
    if (distinct > most) return std::nullopt;

    double limit = RawSize() * settings_.dictionary_size_ratio.value_or(1);
    const bool is_wide = type_.is_text() || type_.width() > sizeof(uint64_t);
    if (!is_wide || distinct > std::min(kFewDistinct, present / 8)) {
      limit = std::min(limit, (IsZipped() ? RawSize() / 2.0 : Plain().size) / kDictionaryHandicap);
      // Items shrink to about half, and indices with runs by more than their bits tell.
      const double item_size = RawSize() / present / 2;
      const double index_size =
          std::log2(distinct) / 8 * std::min(1.0, 2 * builder.EstimateChangeShare());
      const double hoped = distinct * item_size + values_.length * index_size;
      if (hoped > limit * (settings_.compact ? 1.5 : 1)) return std::nullopt;
      most = std::min(most, limit / item_size);
      // A sample sees little of a long tail, and hashing most of the text only to give up is dear.
      if (!settings_.compact && 8 * distinct > most && builder.ForecastDistinct() > most) {
        return std::nullopt;
      }
    }
    std::optional<Dictionary> dictionary = builder.Build(static_cast<uint64_t>(most));
    if (!dictionary ||
        dictionary->items.size_bytes() > settings_.dictionary_max_size.value_or(UINT64_MAX)) {
      return std::nullopt;
    }
    const NumberType index =
        NarrowestType(NumberKind::kUnsigned, {0, dictionary->items.length - 1});
    return EncodeWith(std::move(*dictionary), index.width, limit);
  }

  // Returns nothing if the page would be larger than `limit`.
  std::optional<EncodedPage> EncodeWith(Dictionary dictionary, uint8_t index_width,
                                        double limit) const {
    const Array indices = ResizeIntegers(NumberArray(std::move(dictionary.indices)),
                                         {NumberKind::kUnsigned, index_width}, memory_);
    const FlatValues flat = Flatten(indices, *indices.type, 0, memory_);
    const Choice choice = ChooseCodec(flat, *indices.type, settings_, memory_);
    if (choice.size > limit) return std::nullopt;
    const DictionaryBlock block{EncodeItems(dictionary.items, type_, settings_, memory_),
                                dictionary.items.length};
    if (choice.size + block.items.bytes.size() > limit) return std::nullopt;
    return EncodeMiniBlock(entries_, *choice.codec, block, settings_.version, memory_);
  }

  const Entries& entries_;
  const Array& values_;
  const Type& declared_;
  const Type& type_;  // Of the values.
  const Settings& settings_;
  Memory& memory_;
  uint64_t absent_;  // Slots without a value.
  std::optional<FlatValues> fixed_;
  Choice plain_;
};

EncodedPage Placed(EncodedPage page, const Entries& entries) {
  page.column = *entries.field->column;
  page.length = entries.row_count * entries.fan_out;
  page.row_count = entries.row_count;
  return page;
}

void AddPages(const Entries& entries, const Settings& settings, Memory& memory,
              std::vector<EncodedPage>& pages) {
  if (std::optional<EncodedPage> page = PageEncoder(entries, settings, memory).Encode()) {
    return pages.push_back(Placed(std::move(*page), entries));
  }
  if (entries.row_count == 1) {
    throw UnsupportedError(
        "a Lance page cannot hold a row of {} with so many empty lists, or so many distinct values",
        ToString(*entries.field->arrow.type));
  }
  for (const Entries& half : entries.Halve(memory)) AddPages(half, settings, memory, pages);
}

}  // namespace

Bytes Blobs::payloads() const {
  const JoinedStrings strings = StringsOf(entries.values);
  return {strings.text + strings.offsets[0], strings.size_bytes()};
}

// A position and a size for each. An empty blob is at 0, and a null has its level for a position.
EncodedPage Blobs::MakePage(uint64_t payloads_offset, Version version, Memory& memory) const {
  const JoinedStrings strings = StringsOf(entries.values);
  Vec<uint64_t> places(memory);
  for (uint64_t row = 0; row < entries.count; ++row) {
    const uint64_t size = strings[row].size();
    const uint64_t level = uint64_t{entries.definition[row]} << (version == Version::k2_0 ? 0 : 16);
    places.Push(size == 0 ? level : payloads_offset + strings.offsets[row] - strings.offsets[0]);
    places.Push(size);
  }
  constexpr std::array<uint64_t, 2> kFieldBits{64, 64};
  if (version == Version::k2_0) {
    return Placed({PackedArrayEncoding(kFieldBits), {places.Finish()}}, entries);
  }
  const CodecPtr codec = MakeFlat(
      {PackedStructCodec(kFieldBits), {{places.Finish(), 128}}, entries.count}, kMaxChunkedValue);
  const Entries valid{.layers = {static_cast<uint64_t>(Layer::kValidItem)}, .count = entries.count};
  EncodedPage page = EncodeMiniBlock(valid, *codec, std::nullopt, version, memory).value();
  page.encoding =
      OneOf(LayoutArm::kBlob, MessageWriter().Blob(1, page.encoding).Packed(2, entries.layers));
  return Placed(std::move(page), entries);
}

EncodedRows EncodeRows(const SchemaField& field, const Array& rows,
                       std::span<const Settings> settings, Memory& memory) {
  EncodedRows encoded;
  const auto add_blobs = [&](const Entries& entries) {
    if (entries.repetition) throw UnsupportedError("blobs cannot be written within lists");
    encoded.blobs.push_back({entries});
  };
  if (settings[0].version == Version::k2_0) {
    encoded.pages = EncodeArrays(
        field, rows, settings, memory,
        [&](const auto& blob, auto& values) { Shred(blob, values, memory, add_blobs); });
    return encoded;
  }
  Shred(field, rows, memory, [&](const Entries& entries) {
    if (entries.field->is_blob() && !entries.field->is_packed_struct()) return add_blobs(entries);
    AddPages(entries, settings[*entries.field->column], memory, encoded.pages);
  });
  return encoded;
}

}  // namespace wimble::lance
