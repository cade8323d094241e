#include "lance/container.h"

#include <algorithm>
#include <cstddef>

#include "io/read_set.h"
#include "lance/framing.h"

namespace wimble::lance {
namespace {

// The message within an Encoding, or nothing if it holds none.
Bytes UnwrapEncoding(Bytes bytes) {
  const Message encoding(bytes);
  if (encoding.Has(EncodingFields::kIndirect)) {
    throw UnsupportedError("an encoding that is stored apart from its page is not supported");
  }
  const Message any(Message(encoding.Blob(EncodingFields::kDirect)).Blob(1));
  return any.Blob(AnyFields::kValue);
}

}  // namespace

class Container::Opener {
 public:
  Opener(Container& container, const InputFile& input, const FileEnds& ends, Memory& memory)
      : container_(container), input_(input), memory_(memory), tail_(container.tail_) {
    tail_ = ends.tail;
  }

  void Open() {
    const bool sealed = CheckSeal();
    const Footer footer = ReadFooter();
    for (const ByteRange range : ReadTable(footer.global_table_offset, footer.global_buffer_count,
                                           "the global buffer table")) {
      container_.global_buffers_.push_back({range.offset, range.size});
    }
    if (container_.global_buffers_.empty()) throw CorruptError("the file has no descriptor");
    const ByteRange descriptor{container_.global_buffers_[0].offset,
                               container_.global_buffers_[0].size};
    uint64_t start = std::min(descriptor.offset, footer.column_metadata_offset);
    Reach(start);
    const std::vector<ByteRange> columns =
        ReadTable(footer.column_table_offset, footer.column_count, "the column table");
    for (const ByteRange range : columns) start = std::min(start, range.offset);
    Reach(start);

    // The tail stays where it is from here on.
    for (const ByteRange range : columns) container_.columns_.push_back(View(range));
    container_.descriptor_ = View(descriptor);
    ParseDescriptor(sealed);
  }

 private:
  bool CheckSeal() {
    if (input_.size() < sizeof(Seal) + sizeof(Footer)) return false;
    const uint64_t seal_offset = input_.size() - sizeof(Seal) - sizeof(Footer);
    const auto seal = LoadAt<Seal>(View({seal_offset, sizeof(Seal)}).data());
    if (std::string_view(seal.mark, sizeof seal.mark) != kSealMark) return false;
    if (seal.offset > seal_offset) throw CorruptError("the file's seal is damaged");
    const Buffer sealed = memory_.Copy(View({seal.offset, input_.size() - seal.offset}));
    StoreAt<uint64_t>(sealed.Mutable() + (seal_offset - seal.offset) + offsetof(Seal, hash), 0);
    if (Hash(sealed.bytes()) != seal.hash) throw CorruptError("the metadata fails its checksum");
    return true;
  }

  Footer ReadFooter() {
    Footer footer{};
    // The footer of version 0.1 is shorter, but ends alike.
    const size_t size = std::min(sizeof footer, tail_.size());
    CopyBytes(reinterpret_cast<uint8_t*>(&footer) + (sizeof footer - size),
              tail_.bytes().last(size).data(), size);
    if (size < sizeof footer - offsetof(Footer, global_buffer_count)) {
      throw CorruptError("the file is too short to be a Lance file");
    }
    container_.version_ = VersionFromNumbers(footer.major, footer.minor);
    return footer;
  }

  std::vector<ByteRange> ReadTable(uint64_t offset, uint32_t count, std::string_view what) {
    const ByteRange table{offset, count * uint64_t{sizeof(ByteRange)}};
    if (!table.FitsIn(input_.size())) throw CorruptError("{} lies outside the file", what);
    std::vector<ByteRange> ranges(count);
    CopyBytes(ranges.data(), View(table).data(), table.size);
    for (const ByteRange range : ranges) {
      if (!range.FitsIn(input_.size())) throw CorruptError("{} points outside the file", what);
    }
    return ranges;
  }

  void ParseDescriptor(bool sealed) {
    const Message descriptor(container_.descriptor_);
    if (descriptor.Has(kWimbleField) != sealed) {
      throw CorruptError("the record of the file's checksums is damaged");
    }
    if (sealed) container_.additions_ = ParseAdditions(descriptor.Blob(kWimbleField));
    container_.row_count_ = descriptor.Number(DescriptorFields::kRowCount);
    if (container_.row_count_ > INT64_MAX) throw CorruptError("the row count is damaged");
    container_.schema_ = ParseFieldList(Message(descriptor.Blob(DescriptorFields::kSchema)));
    const uint32_t needed = AssignColumns(container_.schema_.fields, container_.version_);
    // A writer that was given no batch may have made no columns.
    if (needed > container_.columns_.size() && container_.row_count_ != 0) {
      throw CorruptError("the schema needs {} columns, but the file has {}", needed,
                         container_.columns_.size());
    }
  }

  void Reach(uint64_t offset) { tail_ = ExtendTail(input_, tail_, offset, memory_); }

  // Valid until the tail is next extended.
  Bytes View(ByteRange range) {
    Reach(range.offset);
    return tail_.bytes().subspan(range.offset - (input_.size() - tail_.size()), range.size);
  }

  Container& container_;
  const InputFile& input_;
  Memory& memory_;
  Buffer& tail_;
};

bool LooksLikeLance(const FileEnds& ends) { return AsText(ends.tail.bytes()).ends_with(kMagic); }

std::shared_ptr<const Container> Container::Open(Context& context, std::shared_ptr<InputFile> input,
                                                 const FileEnds& ends, bool verify) {
  if (!LooksLikeLance(ends)) throw CorruptError("the file does not end as a Lance file");
  auto container = std::make_shared<Container>();
  Opener(*container, *input, ends, context.memory()).Open();
  const std::optional<Additions>& additions = container->additions_;
  container->file_.emplace(
      std::move(input),
      additions && verify ? std::optional(additions->checksum_table) : std::nullopt,
      context.cache());
  if (!additions) return container;

  std::vector<Region>& globals = container->global_buffers_;
  if (!additions->checksum_table.FitsIn(container->file().input().size()) ||
      additions->global_blocks.size() + 1 != globals.size()) {
    throw CorruptError("the checksum table does not match the file");
  }
  for (size_t i = 1; i < globals.size(); ++i) {
    globals[i].first_block = additions->global_blocks[i - 1];
    container->Checked(globals[i]);
  }
  for (const auto& [key, value] : additions->user_metadata) container->Checked(value);
  for (const ZoneMap& map : additions->zone_maps) container->Checked(map.zones);
  return container;
}

Buffer Container::ReadGlobalBuffer(size_t index, Memory& memory) const {
  if (index >= global_buffers_.size()) {
    throw InvalidArgumentError("there is no global buffer {}; the file has {}", index,
                               global_buffers_.size());
  }
  if (index == 0) return memory.Copy(descriptor_);
  const Region& region = global_buffers_[index];
  return ReadSet(memory, Reuse::kSoon).Get(file(), region, {0, region.size});
}

ColumnPages Container::ParsePages(size_t column) const {
  if (row_count_ == 0 && column >= columns_.size()) return {};
  const Message metadata(ColumnMetadata(column));
  uint64_t next_block = additions_ ? metadata.Number(kWimbleField) : 0;
  ColumnPages parsed{.encoding = UnwrapEncoding(metadata.Blob(ColumnFields::kEncoding))};
  const std::vector<Bytes> pages = metadata.Blobs(ColumnFields::kPages);
  parsed.pages.reserve(pages.size());
  for (const Bytes bytes : pages) {
    const Message page(bytes);
    parsed.pages.push_back(
        {page.Number(PageFields::kLength),
         ParseBuffers(page, PageFields::kBufferOffsets, PageFields::kBufferSizes, next_block),
         UnwrapEncoding(page.Blob(PageFields::kEncoding)),
         additions_ ? Checked(ParseRegion(page.Blob(kWimbleField)))
                    : Region{0, file().input().size()}});
  }
  parsed.buffers =
      ParseBuffers(metadata, ColumnFields::kBufferOffsets, ColumnFields::kBufferSizes, next_block);
  return parsed;
}

Bytes Container::ColumnMetadata(size_t column) const {
  if (column >= columns_.size()) throw CorruptError("the file has no column {}", column);
  return columns_[column];
}

Region Container::Checked(const Region& region) const {
  if (!ByteRange{region.offset, region.size}.FitsIn(file().input().size())) {
    throw CorruptError("a buffer extends past the end of the file");
  }
  const ByteRange blocks{region.first_block, CountBlocks(region.size)};
  if (additions_ && !blocks.FitsIn(additions_->checksum_table.size / sizeof(uint32_t))) {
    throw CorruptError("the checksum table does not match the file");
  }
  return region;
}

std::vector<Region> Container::ParseBuffers(const Message& message, uint32_t offsets_field,
                                            uint32_t sizes_field, uint64_t& next_block) const {
  const std::vector<uint64_t> offsets = message.Numbers(offsets_field);
  const std::vector<uint64_t> sizes = message.Numbers(sizes_field);
  if (offsets.size() != sizes.size()) {
    throw CorruptError("{} buffers have {} sizes", offsets.size(), sizes.size());
  }
  std::vector<Region> buffers(offsets.size());
  for (size_t i = 0; i < buffers.size(); ++i) {
    buffers[i] = Checked({offsets[i], sizes[i], next_block});
    next_block += CountBlocks(sizes[i]);
  }
  return buffers;
}

}  // namespace wimble::lance
