#include "file/file.h"

#include "file/inspect.h"
#include "file/lance_file.h"
#include "io/file_ends.h"
#include "lance/container.h"
#include "lance/writer.h"
#include "vortex/reader.h"
#include "vortex/writer.h"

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

[[noreturn]] void ThrowForeign(const FileEnds& ends) {
  const std::string_view head = AsText(ends.head.bytes());
  const std::string_view hint = head.empty()                 ? ": it is empty"
                                : head.starts_with("PAR1")   ? ": it is Parquet"
                                : head.starts_with("ARROW1") ? ": it is Arrow IPC"
                                                             : "";
  throw CorruptError("not a Vortex file or a Lance file{}", hint);
}

void CheckOptionsApply(const WriteOptions& options) {
  const WriteOptions defaults;
  if (options.format == FileFormat::kVortex && options.version != defaults.version) {
    throw InvalidArgumentError("version applies only to Lance files; Vortex has edition");
  }
  if (options.format == FileFormat::kLance &&
      (options.editions != defaults.editions || options.for_cuda)) {
    throw InvalidArgumentError("edition and target apply only to Vortex files; Lance has version");
  }
}

}  // namespace

std::string_view FormatName(FileFormat format) {
  return format == FileFormat::kLance ? "lance" : "vortex";
}

FileFormat ChooseFormat(const std::optional<std::string>& name, std::string_view path) {
  const auto is = [&](std::string_view format) {
    return name ? *name == format : path.ends_with(Format(".{}", format));
  };
  if (is("vortex") || (!name && path.ends_with(".vx"))) return FileFormat::kVortex;
  if (is("lance")) return FileFormat::kLance;
  if (name) throw InvalidArgumentError("format must be 'vortex' or 'lance', not '{}'", *name);
  throw InvalidArgumentError(
      "{}: the suffix names no format; use .vortex or .lance, or give the format", path);
}

std::shared_ptr<const File> OpenFile(Context& context, std::shared_ptr<InputFile> input,
                                     const OpenOptions& options) {
  return WithErrorContext(
      [&] { return input->name(); },
      [&]() -> std::shared_ptr<const File> {
        const FileEnds ends = ReadEnds(*input, context.memory());
        if (lance::LooksLikeLance(ends)) {
          return std::make_shared<LanceFile>(
              context, lance::Container::Open(context, input, ends, options.verify));
        }
        if (!vortex::LooksLikeVortex(ends)) ThrowForeign(ends);
        return std::make_shared<VortexFile>(
            std::make_shared<vortex::Reader>(context, input, ends, options.verify));
      });
}

void WriteFile(Context& context, BatchReader& batches, OutputFile& output,
               const WriteOptions& options, const StopToken& stop) {
  CheckOptionsApply(options);
  const auto drain_into = [&](auto&& writer) {
    while (std::optional<Array> batch = batches.Next()) writer.Add(std::move(*batch));
    writer.Finish();
  };
  if (options.format == FileFormat::kLance) {
    drain_into(lance::Writer(
        context, batches.schema(), output,
        {lance::ParseVersion(options.version), options.compact, options.metadata, options.progress},
        stop));
  } else {
    drain_into(vortex::Writer(context, batches.schema(), output,
                              {.compact = options.compact,
                               .editions = options.editions,
                               .for_cuda = options.for_cuda,
                               .metadata = options.metadata,
                               .progress = options.progress},
                              stop));
  }
  stop.Poll();
  output.Commit();
}

}  // namespace wimble
