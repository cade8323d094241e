#include "vortex/segment.h"

#include "vortex/flatbuffer.h"
#include "vortex/registry.h"
#include "vortex/stored_tree.h"

namespace wimble::vortex {
namespace {

// The first read of a segment: enough for most trees, and for small buffers with them.
constexpr uint64_t kTailSize = 2048;
constexpr uint64_t kNodeFootprint = 256;

}  // namespace

struct ArrayParser::Segment {
  ReadSet& reads;
  const DataFile& file;
  std::span<const std::string_view> array_ids;
  mutable StoredTree* record;  // Of the array being parsed, if one is wanted.
  std::vector<StoredBuffer> buffers;
  mutable uint64_t node_count = 0;
  mutable uint64_t bytes_held = 0;

  NodePtr Parse(const fb::ArrayNode& node, DType dtype, uint64_t length, Outline* outline) const {
    if (node.id() >= array_ids.size()) throw CorruptError("an array has no encoding");
    const std::string_view id = array_ids[node.id()];
    const ParseFunction parse = FindEncoding(id);
    if (parse == nullptr) throw UnsupportedError("the encoding {} is not supported", id);
    if (outline != nullptr) outline->id = id;
    ++node_count;
    ArrayParser parser(*this, node, std::move(dtype), length, outline);
    parser.Require(length <= kMaxLength, "is impossibly long");
    NodePtr parsed = parse(parser);
    parser.Require(parser.children_left() == 0, "has too many children");
    parser.Require(parser.buffers_left() == 0, "has too many buffers");
    if (record != nullptr) {
      record->id = id;
      record->dtype = parser.dtype();
      record->length = length;
      record->metadata = AsText(parser.raw_metadata());
      record->node = parsed;
    }
    return parsed;
  }
};

ArrayParser::ArrayParser(const Segment& segment, const fb::ArrayNode& node, DType dtype,
                         uint64_t length, Outline* outline)
    : segment_(segment), node_(node), dtype_(std::move(dtype)), length_(length), outline_(outline) {
  if (outline != nullptr) outline->count = length;
}

const DataFile& ArrayParser::file() const { return segment_.file; }
ReadSet& ArrayParser::reads() const { return segment_.reads; }

void ArrayParser::Require(bool condition, std::string_view what) const {
  if (!condition) throw CorruptError("a {} array {}", segment_.array_ids[node_.id()], what);
}

void ArrayParser::RequireType(bool fits) const {
  if (!fits) Require(false, Format("cannot hold {}", ToString(type())));
}

NumberType ArrayParser::RequireNumbers() const {
  RequireType(type().number() && !type().is_decimal());
  return type().number().value();
}

NumberType ArrayParser::RequireIntegers() const {
  RequireType(!type().is_float());
  return RequireNumbers();
}

Bytes ArrayParser::raw_metadata() const {
  return other_metadata_.value_or(BytesOf(node_.metadata()));
}

size_t ArrayParser::buffers_left() const {
  return SizeOf(node_.buffers()) - buffers_taken_ + other_buffers_.size();
}

StoredBuffer ArrayParser::NextBuffer() {
  Require(buffers_left() != 0, "has too few buffers");
  if (!other_buffers_.empty()) {
    const Buffer& bytes = std::exchange(other_buffers_, other_buffers_.subspan(1))[0];
    segment_.bytes_held += bytes.size();
    return {file(), {}, {0, bytes.size()}, bytes};
  }
  const uint16_t index = node_.buffers()->Get(buffers_taken_++);
  Require(index < segment_.buffers.size(), "refers to a buffer that does not exist");
  if (outline_ != nullptr) outline_->own_bytes += segment_.buffers[index].size();
  if (segment_.record != nullptr) segment_.record->buffers.push_back(segment_.buffers[index]);
  return segment_.buffers[index];
}

StoredBuffer ArrayParser::NextBuffer(uint64_t exact_size) {
  StoredBuffer buffer = NextBuffer();
  Require(buffer.size() == exact_size, "has a buffer of the wrong size");
  return buffer;
}

size_t ArrayParser::children_left() const { return SizeOf(node_.children()) - children_taken_; }

NodePtr ArrayParser::NextChild(std::string_view role, DType dtype, uint64_t length) {
  Require(children_left() != 0, "has too few children");
  Outline* outline = nullptr;
  if (outline_ != nullptr) {
    outline = &outline_->children.emplace_back(Outline{.role = std::string(role)});
  }
  StoredTree* const own = segment_.record;
  if (own != nullptr) {
    segment_.record = &own->children.emplace_back(StoredTree{.role = std::string(role)});
  }
  NodePtr child =
      segment_.Parse(*node_.children()->Get(children_taken_++), std::move(dtype), length, outline);
  segment_.record = own;
  return child;
}

NodePtr ArrayParser::NextIntegers(std::string_view role, uint64_t ptype, uint64_t length,
                                  bool nullable) {
  const NumberType number = FromPType(ptype);
  Require(number.is_integer(), "has floats where integers belong");
  return NextChild(role, DType::Of(number, nullable), length);
}

NodePtr ArrayParser::NextValidity(size_t others) {
  if (children_left() <= others) return nullptr;
  Require(dtype_.nullable, "has too many children");
  return NextChild("validity", {MakeType(TypeId::kBool)}, length_);
}

NodePtr ArrayParser::ParseAs(std::string_view id, Bytes metadata, std::span<const Buffer> buffers) {
  const ParseFunction parse = FindEncoding(id);
  if (parse == nullptr) throw UnsupportedError("the encoding {} is not supported", id);
  Require(buffers_left() == 0, "has too many buffers");
  other_metadata_ = metadata;
  other_buffers_ = buffers;
  return parse(*this);
}

namespace {

ParsedSegment ParseAndRecord(ReadSet& reads, const DataFile& file, const Region& region,
                             std::span<const std::string_view> array_ids, const DType& dtype,
                             uint64_t length, Outline* outline, StoredTree* record) {
  if (region.size < sizeof(uint32_t)) throw CorruptError("a segment is too short");
  const uint64_t tail_start = region.size - std::min(region.size, kTailSize);
  // The copy lets go of whatever larger read the tail was part of.
  const Buffer tail =
      reads.memory().Copy(reads.Get(file, region, {tail_start, region.size - tail_start}).bytes());
  const uint64_t tree_end = region.size - sizeof(uint32_t);
  const uint64_t tree_size = LoadAt<uint32_t>(tail.data() + (tree_end - tail_start));
  if (tree_size > tree_end) throw CorruptError("a segment is shorter than its description");
  const auto in_tail = [&](ByteRange range) {
    return range.offset < tail_start ? Buffer() : tail.Slice(range.offset - tail_start, range.size);
  };
  const ByteRange tree_range{tree_end - tree_size, tree_size};
  const Buffer tree = StoredBuffer(file, region, tree_range, in_tail(tree_range))
                          .Get(reads, {0, tree_size}, sizeof(uint64_t));
  const auto& array = VerifiedRoot<fb::SerializedArray>(tree.bytes(), "a segment's description");
  if (array.root() == nullptr) throw CorruptError("a segment holds no array");

  ArrayParser::Segment segment{reads, file, array_ids, record};
  segment.buffers.reserve(SizeOf(array.buffers()));
  ByteRange range;
  for (uint32_t i = 0; i < SizeOf(array.buffers()); ++i) {
    const fb::BufferSpan span = StructAt(array.buffers(), i);
    if (span.compression() != 0) throw UnsupportedError("compressed buffers are not supported");
    range = {range.end() + span.padding(), span.size()};
    if (!range.FitsIn(tree_range.offset)) throw CorruptError("a buffer lies outside its segment");
    segment.buffers.emplace_back(file, region, range, in_tail(range));
  }
  NodePtr root = segment.Parse(*array.root(), dtype, length, outline);
  return {std::move(root), tail.size() + segment.bytes_held + segment.node_count * kNodeFootprint};
}

}  // namespace

ParsedSegment ParseSegment(ReadSet& reads, const DataFile& file, const Region& region,
                           std::span<const std::string_view> array_ids, const DType& dtype,
                           uint64_t length, Outline* outline) {
  return ParseAndRecord(reads, file, region, array_ids, dtype, length, outline, nullptr);
}

StoredTree SegmentTree(ReadSet& reads, const Reader& reader, const StoredTree& flat) {
  StoredTree tree;
  ParseAndRecord(reads, reader.file(), flat.segment, reader.footer().array_ids, flat.dtype,
                 flat.length, nullptr, &tree);
  return tree;
}

}  // namespace wimble::vortex
