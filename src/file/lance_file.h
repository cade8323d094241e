#pragma once

#include "file/file.h"
#include "lance/reader.h"

namespace wimble {

// What OpenFile returns for a Lance data file.
class LanceFile final : public File {
 public:
  LanceFile(Context& context, std::shared_ptr<const lance::Container> container);

  const lance::Container& container() const { return reader_->container(); }

  FileFormat format() const override { return FileFormat::kLance; }
  std::shared_ptr<const Source> source() const override { return source_; }
  Metadata ReadMetadata(Memory& memory) const override;
  std::optional<CheckedRegions> ListCheckedRegions() const override;
  std::string Inspect(Context& context, const StopToken& stop) const override;

  // JSON: {"version", "column_metadata_bytes", "global_buffers": [BUFFER...], "columns":
  // [{"buffers", "pages": [{"encoding", "buffers"}...]}...]}. A BUFFER is [position, size].
  std::string ListPages() const;

 private:
  std::shared_ptr<const lance::Reader> reader_;
  std::shared_ptr<const Source> source_;
};

}  // namespace wimble
