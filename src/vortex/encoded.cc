#include "vortex/encoded.h"

#include <algorithm>
#include <limits>

#include "io/checksums.h"
#include "vortex/flatbuffer.h"

namespace wimble::vortex {
namespace {

// Measured on small trees: a node's table and vectors, and a buffer's descriptor and padding.
constexpr uint64_t kNodeOverhead = 32;
constexpr uint64_t kBufferOverhead = 16;

class SegmentSerializer {
 public:
  explicit SegmentSerializer(std::span<const std::string_view> array_ids) : array_ids_(array_ids) {}

  SerializedSegment Serialize(const Encoded& array, Memory& memory) {
    const auto root = Add(array);
    const std::string tree = FinishFlatBuffer(
        out_, fb::CreateSerializedArray(out_, root, out_.CreateVectorOfStructs(spans_)));
    const uint64_t tree_start = RoundUp(size_, sizeof(uint64_t));
    const uint64_t total = tree_start + tree.size() + sizeof(uint32_t);
    if (total > std::numeric_limits<uint32_t>::max()) {
      throw LimitError("a segment of {} bytes is beyond the format's 4 GiB", total);
    }

    const Buffer bytes = memory.Allocate(total);
    uint8_t* at = bytes.Mutable();
    const auto write = [&](size_t padding, Bytes part) {
      std::memset(at, 0, padding);
      CopyBytes(at + padding, part.data(), part.size());
      at += padding + part.size();
    };
    for (size_t i = 0; i < spans_.size(); ++i) write(spans_[i].padding(), buffers_[i]);
    write(tree_start - size_, AsBytes(tree));
    StoreAt<uint32_t>(at, tree.size());
    return {bytes, alignment_, ChecksumBlocks(bytes.bytes())};
  }

 private:
  flatbuffers::Offset<fb::ArrayNode> Add(const Encoded& node) {
    const auto id = std::lower_bound(array_ids_.begin(), array_ids_.end(), node.id);
    if (id == array_ids_.end() || *id != node.id) {
      throw UnsupportedError("the edition does not permit {}", node.id);
    }
    std::vector<uint16_t> indices;
    indices.reserve(node.buffers.size());
    for (const EncodedBuffer& buffer : node.buffers) indices.push_back(Place(buffer));
    std::vector<flatbuffers::Offset<fb::ArrayNode>> children;
    children.reserve(node.children.size());
    for (const Encoded& child : node.children) children.push_back(Add(child));
    const std::vector<uint8_t> metadata(node.metadata.begin(), node.metadata.end());
    return fb::CreateArrayNodeDirect(
        out_, id - array_ids_.begin(), metadata.empty() ? nullptr : &metadata,
        children.empty() ? nullptr : &children, indices.empty() ? nullptr : &indices);
  }

  uint16_t Place(const EncodedBuffer& buffer) {
    if (spans_.size() > std::numeric_limits<uint16_t>::max()) {
      throw LimitError("a segment cannot hold more than {} buffers", spans_.size());
    }
    const uint64_t start = RoundUp(size_, buffer.alignment);
    spans_.emplace_back(start - size_, std::countr_zero(buffer.alignment), 0, buffer.bytes.size());
    buffers_.push_back(buffer.bytes.bytes());
    size_ = start + buffer.bytes.size();
    alignment_ = std::max(alignment_, buffer.alignment);
    return spans_.size() - 1;
  }

  std::span<const std::string_view> array_ids_;
  flatbuffers::FlatBufferBuilder out_;
  std::vector<fb::BufferSpan> spans_;
  std::vector<Bytes> buffers_;
  uint64_t size_ = 0;
  uint32_t alignment_ = sizeof(uint64_t);
};

}  // namespace

void Encoded::Add(std::optional<Encoded>&& child) {
  if (child) children.push_back(*std::move(child));
}

uint64_t Encoded::size_bytes() const {
  uint64_t size = kNodeOverhead + metadata.size();
  for (const EncodedBuffer& buffer : buffers) size += kBufferOverhead + buffer.bytes.size();
  for (const Encoded& child : children) size += child.size_bytes();
  return size;
}

SerializedSegment SerializeSegment(const Encoded& array,
                                   std::span<const std::string_view> array_ids, Memory& memory) {
  return SegmentSerializer(array_ids).Serialize(array, memory);
}

}  // namespace wimble::vortex
