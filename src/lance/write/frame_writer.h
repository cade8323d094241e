// Lays pages and metadata into a file, as framing.h describes.
#pragma once

#include <vector>

#include "lance/additions.h"
#include "lance/schema.h"
#include "lance/write/page.h"
#include "write/appender.h"

namespace wimble::lance {

// Fills in a page's checksums, on any thread.
void AddChecksums(EncodedPage& page);

class FrameWriter {
 public:
  FrameWriter(OutputFile& output, Version version, size_t column_count)
      : out_(output), version_(version), columns_(column_count) {}

  uint64_t size_bytes() const { return out_.size(); }

  // `payloads` is for a blob page.
  void AppendPage(const EncodedPage& page, std::optional<Region> payloads = std::nullopt);
  Region AppendRegion(Bytes bytes);
  // Returns the buffer's number.
  uint32_t AppendGlobalBuffer(Bytes bytes);

  // Writes the rest of the file, completing `additions`. It does not commit.
  void Finish(const FieldList& schema, uint64_t row_count, Additions additions);

 private:
  struct ColumnRecord {
    std::vector<std::string> pages;
    std::vector<uint32_t> checksums;
    uint64_t row_count = 0;
    bool holds_blobs = false;
  };

  std::string DescribeColumn(const ColumnRecord& column, uint64_t first_block) const;

  Appender out_;
  Version version_;
  std::vector<ColumnRecord> columns_;
  std::vector<Region> global_buffers_;
  std::vector<uint32_t> checksums_;  // Of the regions. The columns' follow them in the table.
};

}  // namespace wimble::lance
