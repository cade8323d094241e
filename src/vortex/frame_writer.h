// Lays segments and metadata into a file, as framing.h describes.
#pragma once

#include <string>
#include <vector>

#include "array/type.h"
#include "vortex/encoded.h"
#include "vortex/framing.h"
#include "write/appender.h"

namespace wimble::vortex {

// A tree of layouts. layouts/wire.h has a constructor for each.
struct LayoutSpec {
  std::string_view id;
  uint64_t row_count = 0;
  std::string metadata;
  std::vector<LayoutSpec> children;
  std::optional<uint32_t> segment;
};

struct FileDescription {
  Schema stored_schema;  // See dtype.h.
  Schema exact_schema;   // What Wimble gives back. Each stored field must convert to its own.
  LayoutSpec root;
  std::vector<FieldStatistics> statistics;  // For each top-level field, or none.
  std::span<const std::string_view> array_ids;
};

class FrameWriter {
 public:
  // Throws InvalidArgumentError if the format cannot hold `user_metadata`.
  FrameWriter(OutputFile& output, Metadata user_metadata, Memory& memory);

  uint64_t size_bytes() const { return out_.size(); }

  // Returns the segment's number.
  uint32_t Append(const SerializedSegment& segment);
  // Writes the rest of the file. It does not commit.
  void Finish(const FileDescription& description);

 private:
  struct Placed {
    ByteRange range;
    uint32_t alignment;
  };

  std::string SerializeFooter(std::span<const std::string_view> array_ids,
                              std::span<const std::string_view> layout_ids) const;

  Appender out_;
  Metadata user_metadata_;
  Memory& memory_;
  std::vector<Placed> segments_;
  std::vector<uint32_t> checksums_;
};

}  // namespace wimble::vortex
