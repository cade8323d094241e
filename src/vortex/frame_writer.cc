#include "vortex/frame_writer.h"

#include <algorithm>
#include <limits>

#include "array/schema_codec.h"
#include "io/checksums.h"
#include "vortex/dtype.h"
#include "vortex/flatbuffer.h"
#include "write/user_metadata.h"

namespace wimble::vortex {
namespace {

using flatbuffers::FlatBufferBuilder;
using flatbuffers::Offset;

constexpr size_t kMaxUserKeys = kMaxMetadataKeys - 2;

void CheckKeys(const Metadata& metadata) {
  if (metadata.size() > kMaxUserKeys) {
    throw InvalidArgumentError("metadata: a Vortex file holds at most {} keys", kMaxUserKeys);
  }
  for (const auto& [key, value] : metadata) {
    if (key.empty() || key.size() > kMaxMetadataKeySize) {
      throw InvalidArgumentError("metadata: a key must be 1 to {} bytes of UTF-8",
                                 kMaxMetadataKeySize);
    }
  }
  CheckUserMetadata(metadata);
}

// Adds the IDs that it meets to `ids`.
Offset<fb::Layout> AddLayout(FlatBufferBuilder& out, const LayoutSpec& layout,
                             std::vector<std::string_view>& ids) {
  const size_t id = std::find(ids.begin(), ids.end(), layout.id) - ids.begin();
  if (id == ids.size()) ids.push_back(layout.id);
  std::vector<Offset<fb::Layout>> children;
  children.reserve(layout.children.size());
  for (const LayoutSpec& child : layout.children) children.push_back(AddLayout(out, child, ids));
  const std::vector<uint8_t> metadata(layout.metadata.begin(), layout.metadata.end());
  const std::vector<uint32_t> segments{layout.segment.value_or(0)};
  return fb::CreateLayoutDirect(out, id, layout.row_count, metadata.empty() ? nullptr : &metadata,
                                layout.segment ? nullptr : &children,
                                layout.segment ? &segments : nullptr);
}

std::string SerializeStatistics(std::span<const FieldStatistics> fields) {
  FlatBufferBuilder out;
  std::vector<Offset<fb::Statistics>> tables;
  for (const FieldStatistics& field : fields) {
    const auto min = field.min ? AddBytes(out, *field.min) : 0;
    const auto max = field.max ? AddBytes(out, *field.max) : 0;
    fb::StatisticsBuilder table(out);
    if (field.null_count) table.add_null_count(*field.null_count);
    if (field.nan_count) table.add_nan_count(*field.nan_count);
    if (field.plain_size) table.add_plain_size(*field.plain_size);
    table.add_min(min);
    table.add_max(max);
    table.add_min_is_exact(field.min && field.exact);
    table.add_max_is_exact(field.max && field.exact);
    tables.push_back(table.Finish());
  }
  return FinishFlatBuffer(out, fb::CreateFileStatisticsDirect(out, &tables));
}

// Gathers all that the seal covers, and builds the postscript that locates it.
class Tail {
 public:
  explicit Tail(uint64_t offset) : offset_(offset) {}

  Offset<fb::Locator> Add(std::string_view part, size_t alignment) {
    if (part.size() > std::numeric_limits<int32_t>::max()) {
      throw LimitError("{} bytes of metadata are beyond the format's limit", part.size());
    }
    bytes_.resize(RoundUp(offset_ + bytes_.size(), alignment) - offset_);
    const auto locator = fb::CreateLocator(postscript_, offset_ + bytes_.size(), part.size(),
                                           std::countr_zero(alignment));
    bytes_ += part;
    return locator;
  }

  void AddValue(std::string_view key, std::string_view value) {
    const auto locator = Add(value, 1);
    const auto name = postscript_.CreateString(key.data(), key.size());
    values_.push_back(fb::CreateMetadataEntry(postscript_, name, locator));
  }

  std::string Finish(Offset<fb::Locator> dtype, Offset<fb::Locator> layout,
                     Offset<fb::Locator> statistics, Offset<fb::Locator> footer,
                     uint64_t checksums_offset) {
    AddValue(kSealKey, ObjectBytes(Seal{kSealVersion, 0, checksums_offset, offset_, 0}));
    const size_t hash_at = bytes_.size() - sizeof(Seal::hash);
    const std::string postscript = FinishFlatBuffer(
        postscript_,
        fb::CreatePostscriptDirect(postscript_, dtype, layout, statistics, footer, &values_));
    Trailer trailer{kFileVersion, static_cast<uint16_t>(postscript.size())};
    kMagic.copy(trailer.magic, kMagic.size());
    bytes_ += postscript;
    bytes_ += ObjectBytes(trailer);
    StoreAt(&bytes_[hash_at], Hash(AsBytes(bytes_)));
    return std::move(bytes_);
  }

 private:
  uint64_t offset_;
  std::string bytes_;
  FlatBufferBuilder postscript_;
  std::vector<Offset<fb::MetadataEntry>> values_;
};

}  // namespace

FrameWriter::FrameWriter(OutputFile& output, Metadata user_metadata, Memory& memory)
    : out_(output), user_metadata_(std::move(user_metadata)), memory_(memory) {
  CheckKeys(user_metadata_);
  out_.Write(AsBytes(kMagic));
  out_.Write(AsBytes(kWimbleMark));
}

uint32_t FrameWriter::Append(const SerializedSegment& segment) {
  out_.Align(segment.alignment);
  segments_.push_back({{out_.size(), segment.bytes.size()}, segment.alignment});
  checksums_.insert(checksums_.end(), segment.checksums.begin(), segment.checksums.end());
  out_.Write(segment.bytes.bytes());
  return segments_.size() - 1;
}

void FrameWriter::Finish(const FileDescription& description) {
  const uint64_t checksums_offset = out_.size();
  out_.Write(
      {reinterpret_cast<const uint8_t*>(checksums_.data()), checksums_.size() * sizeof(uint32_t)});

  Tail tail(out_.size());
  for (const auto& [key, value] : user_metadata_) tail.AddValue(key, value);
  tail.AddValue(kSchemaKey, EncodeSchema(description.exact_schema, memory_));
  const auto add_flatbuffer = [&](std::string_view part) { return tail.Add(part, 8); };
  const auto dtype = add_flatbuffer(SerializeDType(description.stored_schema));
  FlatBufferBuilder layouts;
  std::vector<std::string_view> layout_ids;
  const auto layout =
      add_flatbuffer(FinishFlatBuffer(layouts, AddLayout(layouts, description.root, layout_ids)));
  const auto statistics = description.statistics.empty()
                              ? 0
                              : add_flatbuffer(SerializeStatistics(description.statistics));
  const auto footer = add_flatbuffer(SerializeFooter(description.array_ids, layout_ids));
  out_.Write(AsBytes(tail.Finish(dtype, layout, statistics, footer, checksums_offset)));
  out_.Flush();
}

std::string FrameWriter::SerializeFooter(std::span<const std::string_view> array_ids,
                                         std::span<const std::string_view> layout_ids) const {
  FlatBufferBuilder out;
  const auto add_ids = [&](std::span<const std::string_view> ids) {
    std::vector<Offset<fb::Id>> tables;
    for (const std::string_view id : ids) {
      tables.push_back(fb::CreateId(out, out.CreateString(id.data(), id.size())));
    }
    return tables;
  };
  const auto arrays = add_ids(array_ids);
  const auto layouts = add_ids(layout_ids);
  std::vector<fb::Segment> segments;
  segments.reserve(segments_.size());
  for (const auto& [range, alignment] : segments_) {
    segments.emplace_back(range.offset, range.size, std::countr_zero(alignment), 0, 0);
  }
  return FinishFlatBuffer(out, fb::CreateFooterDirect(out, &arrays, &layouts, &segments));
}

}  // namespace wimble::vortex
