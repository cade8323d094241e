#include "lance/write/frame_writer.h"

#include <cstddef>

#include "lance/framing.h"

namespace wimble::lance {
namespace {

std::string WrapEncoding(std::string_view type_url, std::string_view message) {
  const std::string any =
      MessageWriter().Blob(AnyFields::kTypeUrl, type_url).Blob(AnyFields::kValue, message).Finish();
  return MessageWriter()
      .Blob(EncodingFields::kDirect, MessageWriter().Blob(1, any).Finish())
      .Finish();
}

template <class T>
std::string_view ArrayBytes(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

void AppendChecksums(Bytes region, std::vector<uint32_t>& checksums) {
  const std::vector<uint32_t> own = ChecksumBlocks(region);
  checksums.insert(checksums.end(), own.begin(), own.end());
}

}  // namespace

void AddChecksums(EncodedPage& page) {
  for (const Buffer& buffer : page.buffers) AppendChecksums(buffer.bytes(), page.checksums);
}

void FrameWriter::AppendPage(const EncodedPage& page, std::optional<Region> payloads) {
  std::vector<uint64_t> offsets;
  std::vector<uint64_t> sizes;
  for (const Buffer& buffer : page.buffers) {
    out_.Align(kBufferAlignment);
    offsets.push_back(out_.size());
    sizes.push_back(buffer.size());
    out_.Write(buffer.bytes());
  }
  ColumnRecord& column = columns_[page.column];
  const bool is_array = version_ == Version::k2_0;
  MessageWriter message;
  message.Packed(PageFields::kBufferOffsets, offsets)
      .Packed(PageFields::kBufferSizes, sizes)
      .Number(PageFields::kLength, page.length)
      .Blob(PageFields::kEncoding, WrapEncoding(is_array ? "/lance.encodings.ArrayEncoding"
                                                         : "/lance.encodings21.PageLayout",
                                                page.encoding))
      .Number(PageFields::kFirstRow, is_array ? 0 : column.row_count);
  if (payloads) message.Blob(kWimbleField, EncodeRegion(*payloads));
  column.pages.push_back(message.Finish());
  column.checksums.insert(column.checksums.end(), page.checksums.begin(), page.checksums.end());
  column.row_count += page.row_count;
  column.holds_blobs |= payloads.has_value();
}

Region FrameWriter::AppendRegion(Bytes bytes) {
  out_.Align(kBufferAlignment);
  const Region region{out_.size(), bytes.size(), checksums_.size()};
  AppendChecksums(bytes, checksums_);
  out_.Write(bytes);
  return region;
}

uint32_t FrameWriter::AppendGlobalBuffer(Bytes bytes) {
  global_buffers_.push_back(AppendRegion(bytes));
  return global_buffers_.size();
}

void FrameWriter::Finish(const FieldList& schema, uint64_t row_count, Additions additions) {
  const uint64_t table_offset = out_.size();
  out_.Write(AsBytes(ArrayBytes(checksums_)));
  for (const ColumnRecord& column : columns_) out_.Write(AsBytes(ArrayBytes(column.checksums)));
  additions.checksum_table = {table_offset, out_.size() - table_offset};
  for (const Region& buffer : global_buffers_)
    additions.global_blocks.push_back(buffer.first_block);

  out_.Align(kBufferAlignment);
  std::string tail;
  const auto add = [&](std::string_view part) {
    tail += part;
    return ByteRange{out_.size() + tail.size() - part.size(), part.size()};
  };
  MessageWriter fields;
  WriteFieldList(schema, fields);
  std::vector<ByteRange> globals{add(MessageWriter()
                                         .Blob(DescriptorFields::kSchema, fields.Finish())
                                         .Number(DescriptorFields::kRowCount, row_count)
                                         .Blob(kWimbleField, EncodeAdditions(additions))
                                         .Finish())};
  for (const Region& buffer : global_buffers_) globals.push_back({buffer.offset, buffer.size});
  std::vector<ByteRange> columns;
  uint64_t first_block = checksums_.size();
  for (const ColumnRecord& column : columns_) {
    columns.push_back(add(DescribeColumn(column, first_block)));
    first_block += column.checksums.size();
  }

  const bool is_first = version_ == Version::k2_0;  // Whose footer says 0.3.
  Footer footer{.column_metadata_offset = globals[0].end(),
                .column_table_offset = add(ArrayBytes(columns)).offset,
                .global_table_offset = add(ArrayBytes(globals)).offset,
                .global_buffer_count = static_cast<uint32_t>(globals.size()),
                .column_count = static_cast<uint32_t>(columns.size()),
                .major = static_cast<uint16_t>(is_first ? 0 : 2),
                .minor = static_cast<uint16_t>(is_first ? 3 : static_cast<int>(version_))};
  kMagic.copy(footer.magic, kMagic.size());
  Seal seal{.offset = out_.size()};
  kSealMark.copy(seal.mark, kSealMark.size());
  const size_t hash_at = tail.size() + offsetof(Seal, hash);
  add(ObjectBytes(seal));
  add(ObjectBytes(footer));
  StoreAt(&tail[hash_at], Hash(AsBytes(tail)));
  out_.Write(AsBytes(tail));
  out_.Flush();
}

std::string FrameWriter::DescribeColumn(const ColumnRecord& column, uint64_t first_block) const {
  // Plain values are arm 1, which is empty. In version 2.0, arm 3 wraps that for blobs.
  std::string encoding = MessageWriter().Blob(1, "").Finish();
  if (column.holds_blobs && version_ == Version::k2_0) {
    encoding = MessageWriter().Blob(3, MessageWriter().Blob(1, encoding).Finish()).Finish();
  }
  MessageWriter message;
  message.Blob(ColumnFields::kEncoding, WrapEncoding("/lance.encodings.ColumnEncoding", encoding));
  for (const std::string& page : column.pages) message.Blob(ColumnFields::kPages, page);
  return message.Number(kWimbleField, first_block).Finish();
}

}  // namespace wimble::lance
