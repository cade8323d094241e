#include "file/vortex_file.h"

#include "file/inspect.h"

namespace wimble {
namespace {

class VortexFile final : public File {
 public:
  explicit VortexFile(std::shared_ptr<const vortex::Reader> reader)
      : reader_(std::move(reader)),
        source_(std::make_shared<Source>(Source{reader_->schema(), {reader_}})) {}

  FileFormat format() const override { return FileFormat::kVortex; }
  std::shared_ptr<const Source> source() const override { return source_; }

  Metadata ReadMetadata(Memory& memory) const override {
    Metadata metadata;
    for (const auto& [key, range] : reader_->footer().user_metadata) {
      const Buffer value = memory.Allocate(range.size);
      reader_->input().Read(range.offset, {value.Mutable(), value.size()});
      metadata.emplace_back(key, AsText(value.bytes()));
    }
    return metadata;
  }

  std::optional<CheckedRegions> ListCheckedRegions() const override {
    if (!reader_->footer().checksum_table) return std::nullopt;
    return CheckedRegions{&reader_->file(), reader_->footer().segments};
  }

  std::string Inspect(Context& context, const StopToken& stop) const override {
    const auto describe = [&](size_t column, ReadSet& reads) {
      return reader_->ColumnLayout(column)->Describe(reads);
    };
    const FileFacts facts{reader_->input().size(), reader_->footer().checksum_table.has_value(), "",
                          describe};
    return WithErrorContext([&] { return reader_->name(); },
                            [&] { return InspectFile(*this, facts, context.memory(), stop); });
  }

 private:
  std::shared_ptr<const vortex::Reader> reader_;
  std::shared_ptr<const Source> source_;
};

}  // namespace

std::shared_ptr<const File> MakeVortexFile(std::shared_ptr<const vortex::Reader> reader) {
  return std::make_shared<VortexFile>(std::move(reader));
}

}  // namespace wimble
