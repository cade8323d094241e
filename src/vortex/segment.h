// A segment holds one tree of arrays.
//
//   each buffer, after its own padding | padding to 8 | FlatBuffer of the tree | u32: its size
//
// A node of the tree has an encoding, metadata, buffers and children, but neither a dtype nor a
// length: its parent works those out.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/protobuf.h"
#include "nodes/outline.h"
#include "nodes/stored_buffer.h"
#include "vortex/node.h"

namespace wimble::vortex {

namespace fb {
struct ArrayNode;
}

// Keeps sums and products of lengths, offsets and widths from overflowing.
inline constexpr uint64_t kMaxLength = uint64_t{1} << 56;

// What an encoding gets to build its node from. Everything here throws CorruptError rather than
// give what the bytes do not allow. Buffers and children are taken in order, and all must be.
class ArrayParser {
 public:
  struct Segment;
  ArrayParser(const Segment& segment, const fb::ArrayNode& node, DType dtype, uint64_t length,
              Outline* outline);

  const DType& dtype() const { return dtype_; }
  const Type& type() const { return *dtype_.type; }
  uint64_t length() const { return length_; }
  const DataFile& file() const;
  ReadSet& reads() const;

  void Require(bool condition, std::string_view what) const;
  void RequireType(bool fits) const;
  // The dtype's storage, which must be of integers; or of integers or floats.
  NumberType RequireIntegers() const;
  NumberType RequireNumbers() const;

  Bytes raw_metadata() const;
  Message metadata() const { return Message(raw_metadata()); }

  size_t buffers_left() const;
  StoredBuffer NextBuffer();
  StoredBuffer NextBuffer(uint64_t exact_size);

  size_t children_left() const;
  NodePtr NextChild(std::string_view role, DType dtype, uint64_t length);
  // A child of integers of the given ptype.
  NodePtr NextIntegers(std::string_view role, uint64_t ptype, uint64_t length,
                       bool nullable = false);
  // Null unless there are more children left than `others`.
  NodePtr NextValidity(size_t others = 0);

  // Gives the children to the encoding `id`, with metadata and buffers in place of the node's own.
  NodePtr ParseAs(std::string_view id, Bytes metadata, std::span<const Buffer> buffers);

 private:
  friend struct Segment;

  const Segment& segment_;
  const fb::ArrayNode& node_;
  DType dtype_;
  uint64_t length_;
  Outline* outline_;
  uint32_t buffers_taken_ = 0;
  uint32_t children_taken_ = 0;
  std::optional<Bytes> other_metadata_;  // These two are ParseAs's.
  std::span<const Buffer> other_buffers_;
};

struct ParsedSegment {
  NodePtr root;
  uint64_t footprint;  // About what the tree takes in memory.

  uint64_t size_bytes() const { return footprint; }
};

// Reads the segment's tail alone. Fills in `outline` if there is one.
ParsedSegment ParseSegment(ReadSet& reads, const DataFile& file, const Region& region,
                           std::span<const std::string_view> array_ids, const DType& dtype,
                           uint64_t length, Outline* outline = nullptr);

}  // namespace wimble::vortex
