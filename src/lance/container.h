// What the end of a Lance data file says: its schema, and where each column's pages lie.
// See framing.h for the layout.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/context.h"
#include "io/data_file.h"
#include "io/file_ends.h"
#include "lance/additions.h"
#include "lance/schema.h"

namespace wimble::lance {

// Its regions lie within the file, and its bytes live as long as the container.
struct Page {
  uint64_t length = 0;  // In rows of its column, unchecked.
  std::vector<Region> buffers;
  Bytes encoding;  // An ArrayEncoding message in version 2.0, and otherwise a PageLayout.
  // Where the payloads of a blob page must lie, though it gives their positions in the file.
  Region payloads;
};

struct ColumnPages {
  Bytes encoding;  // A ColumnEncoding message.
  std::vector<Region> buffers;
  std::vector<Page> pages;
};

bool LooksLikeLance(const FileEnds& ends);

// Immutable and thread-safe.
class Container {
 public:
  // Reads once more, as a rule, if `ends` does not hold all the metadata.
  static std::shared_ptr<const Container> Open(Context& context, std::shared_ptr<InputFile> input,
                                               const FileEnds& ends, bool verify);

  Version version() const { return version_; }
  uint64_t row_count() const { return row_count_; }
  // With columns assigned.
  const FieldList& schema() const { return schema_; }
  // Only in a file that Wimble wrote.
  const std::optional<Additions>& additions() const { return additions_; }

  // Its cache is wholly the decoders'.
  const DataFile& file() const { return *file_; }

  // The first is the file's descriptor.
  const std::vector<Region>& global_buffers() const { return global_buffers_; }
  // Throws InvalidArgumentError if there is no such buffer.
  Buffer ReadGlobalBuffer(size_t index, Memory& memory) const;

  size_t column_count() const { return columns_.size(); }
  uint64_t ColumnMetadataSize(size_t column) const {
    return column < columns_.size() ? columns_[column].size() : 0;
  }
  // Parses them anew on each call. Throws CorruptError if there is no such column.
  ColumnPages ParsePages(size_t column) const;

 private:
  class Opener;

  Bytes ColumnMetadata(size_t column) const;
  // Throws CorruptError unless it lies within the file, and within the checksum table if any.
  Region Checked(const Region& region) const;
  // Gives them the blocks from `next_block` on.
  std::vector<Region> ParseBuffers(const Message& message, uint32_t offsets_field,
                                   uint32_t sizes_field, uint64_t& next_block) const;

  Version version_ = Version::k2_2;
  uint64_t row_count_ = 0;
  FieldList schema_;
  std::optional<Additions> additions_;
  std::optional<DataFile> file_;
  std::vector<Region> global_buffers_;
  Buffer tail_;
  Bytes descriptor_;  // Within the tail, as are the columns' messages.
  std::vector<Bytes> columns_;
};

}  // namespace wimble::lance
