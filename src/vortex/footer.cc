#include "vortex/footer.h"

#include <algorithm>

#include "array/schema_codec.h"
#include "vortex/dtype.h"
#include "vortex/flatbuffer.h"
#include "write/user_metadata.h"

namespace wimble::vortex {
namespace {

std::vector<std::string_view> IdsOf(const flatbuffers::Vector<flatbuffers::Offset<fb::Id>>* ids) {
  std::vector<std::string_view> names;
  for (uint32_t i = 0; i < SizeOf(ids); ++i) names.push_back(TextOf(ids->Get(i)->name()));
  return names;
}

std::vector<FieldStatistics> ParseStatistics(Bytes bytes) {
  const auto* fields = VerifiedRoot<fb::FileStatistics>(bytes, "the table of statistics").fields();
  std::vector<FieldStatistics> parsed(SizeOf(fields));
  for (uint32_t i = 0; i < parsed.size(); ++i) {
    const fb::Statistics& field = *fields->Get(i);
    if (SizeOf(field.min()) != 0) parsed[i].min = AsText(BytesOf(field.min()));
    if (SizeOf(field.max()) != 0) parsed[i].max = AsText(BytesOf(field.max()));
    parsed[i].exact = field.min_is_exact() && field.max_is_exact();
    parsed[i].null_count = field.null_count();
    parsed[i].nan_count = field.nan_count();
    parsed[i].plain_size = field.plain_size();
  }
  return parsed;
}

class FooterReader {
 public:
  FooterReader(const InputFile& input, const FileEnds& ends, Memory& memory)
      : input_(input), memory_(memory), tail_(ends.tail), head_(AsText(ends.head.bytes())) {}

  Footer Read() {
    const fb::Postscript& postscript = ReadPostscript();
    std::optional<ByteRange> seal;
    std::optional<ByteRange> schema;
    for (uint32_t i = 0; i < SizeOf(postscript.metadata()); ++i) {
      const fb::MetadataEntry& entry = *postscript.metadata()->Get(i);
      const std::string_view key = TextOf(entry.key());
      const ByteRange range = Locate(entry.value(), "a metadata value");
      if (key == kSealKey) seal = range;
      if (key == kSchemaKey) schema = range;
      if (!key.starts_with(kReservedKeyPrefix)) footer_.user_metadata.emplace_back(key, range);
    }
    if (seal.has_value() != head_.ends_with(kWimbleMark) ||
        seal.has_value() != schema.has_value()) {
      throw CorruptError("the record of the file's checksums is damaged");
    }
    if (seal) CheckSeal(*seal);

    if (postscript.dtype() == nullptr) throw UnsupportedError("the file does not hold its schema");
    const ByteRange dtype = Locate(postscript.dtype(), "the schema");
    const ByteRange layout = Locate(postscript.layout(), "the layout");
    const ByteRange footer = Locate(postscript.footer(), "the footer");
    const ByteRange statistics =
        postscript.statistics() == nullptr ? footer : Locate(postscript.statistics(), "statistics");
    Reach(std::min({dtype.offset, layout.offset, footer.offset, statistics.offset}));
    footer_.dtype = ParseDType(Copy(dtype).bytes());
    footer_.layout = &VerifiedRoot<fb::Layout>(Keep(layout), "the layout");
    ParseSegmentsAndIds(VerifiedRoot<fb::Footer>(Keep(footer), "the footer"));
    if (postscript.statistics() != nullptr) {
      footer_.statistics = ParseStatistics(Copy(statistics).bytes());
    }
    if (schema) footer_.exact_schema = DecodeSchema(Copy(*schema).bytes(), memory_);
    return std::move(footer_);
  }

 private:
  const fb::Postscript& ReadPostscript() {
    if (!head_.starts_with(kMagic)) throw CorruptError("the start of the file is damaged");
    if (input_.size() < kMagic.size() + sizeof(Trailer) ||
        !AsText(tail_.bytes()).ends_with(kMagic)) {
      throw CorruptError(
          "the file is truncated: it starts as a Vortex file but does not end as one");
    }
    const uint64_t trailer_start = input_.size() - sizeof(Trailer);
    const auto trailer = LoadAt<Trailer>(Copy({trailer_start, sizeof(Trailer)}).data());
    if (trailer.version != kFileVersion) {
      // Wimble has written no other version.
      if (head_.ends_with(kWimbleMark)) throw CorruptError("the file's version is damaged");
      throw UnsupportedError("version {} of the Vortex format is not supported", trailer.version);
    }
    if (trailer.postscript_size > trailer_start) throw CorruptError("the postscript is damaged");
    return VerifiedRoot<fb::Postscript>(
        Keep({trailer_start - trailer.postscript_size, trailer.postscript_size}), "the postscript");
  }

  void CheckSeal(ByteRange range) {
    if (range.size != sizeof(Seal)) throw CorruptError("the file's seal is damaged");
    const auto seal = LoadAt<Seal>(Copy(range).data());
    if (seal.checksums_offset > seal.metadata_offset || seal.metadata_offset > range.offset) {
      throw CorruptError("the file's seal is damaged");
    }
    const Buffer sealed = Copy({seal.metadata_offset, input_.size() - seal.metadata_offset});
    StoreAt<uint64_t>(sealed.Mutable() + (range.end() - sizeof seal.hash - seal.metadata_offset),
                      0);
    if (Hash(sealed.bytes()) != seal.hash) throw CorruptError("the metadata fails its checksum");
    if (seal.version != kSealVersion) {
      throw UnsupportedError("the file has version {} of Wimble's additions", seal.version);
    }
    footer_.checksum_table = {seal.checksums_offset, seal.metadata_offset - seal.checksums_offset};
  }

  void ParseSegmentsAndIds(const fb::Footer& footer) {
    footer_.array_ids = IdsOf(footer.array_ids());
    footer_.layout_ids = IdsOf(footer.layout_ids());
    footer_.segments.reserve(SizeOf(footer.segments()));
    uint64_t blocks = 0;
    for (uint32_t i = 0; i < SizeOf(footer.segments()); ++i) {
      const fb::Segment segment = StructAt(footer.segments(), i);
      if (segment.compression() != 0 || segment.encryption() != 0) {
        throw UnsupportedError("compressed or encrypted segments are not supported");
      }
      if (!ByteRange{segment.offset(), segment.size()}.FitsIn(input_.size())) {
        throw CorruptError("segment {} extends past the end of the file", i);
      }
      footer_.segments.push_back({segment.offset(), segment.size(), blocks});
      blocks += CountBlocks(segment.size());
    }
    if (footer_.checksum_table && footer_.checksum_table->size != blocks * sizeof(uint32_t)) {
      throw CorruptError("the checksum table does not match the segments");
    }
  }

  ByteRange Locate(const fb::Locator* locator, std::string_view what) const {
    if (locator == nullptr) throw CorruptError("the postscript does not locate {}", what);
    const ByteRange range{locator->offset(), locator->size()};
    if (!range.FitsIn(input_.size())) throw CorruptError("{} lies outside the file", what);
    return range;
  }

  void Reach(uint64_t offset) { tail_ = ExtendTail(input_, tail_, offset, memory_); }

  // A copy is aligned, which the FlatBuffers in a file are not.
  Buffer Copy(ByteRange range) {
    Reach(range.offset);
    const uint64_t tail_start = input_.size() - tail_.size();
    return memory_.Copy(tail_.bytes().subspan(range.offset - tail_start, range.size));
  }

  Bytes Keep(ByteRange range) { return footer_.flatbuffers.emplace_back(Copy(range)).bytes(); }

  const InputFile& input_;
  Memory& memory_;
  Buffer tail_;
  std::string_view head_;
  Footer footer_;
};

}  // namespace

bool LooksLikeVortex(const FileEnds& ends) {
  return AsText(ends.head.bytes()).starts_with(kMagic) ||
         AsText(ends.tail.bytes()).ends_with(kMagic);
}

Footer ReadFooter(const InputFile& input, const FileEnds& ends, Memory& memory) {
  return FooterReader(input, ends, memory).Read();
}

}  // namespace wimble::vortex
