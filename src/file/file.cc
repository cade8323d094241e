#include "file/file.h"

#include "file/lance_file.h"
#include "file/vortex_file.h"
#include "io/file_ends.h"
#include "lance/container.h"
#include "lance/writer.h"
#include "vortex/writer.h"

namespace wimble {
namespace {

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

std::unique_ptr<FileWriter> MakeWriter(Context& context, const Schema& schema, OutputFile& output,
                                       const WriteOptions& options, const StopToken& stop) {
  if (options.format == FileFormat::kLance) {
    lance::WriterOptions own{lance::ParseVersion(options.version), options.compact,
                             options.metadata, options.progress};
    return std::make_unique<lance::Writer>(context, schema, output, std::move(own), stop);
  }
  vortex::WriterOptions own{.compact = options.compact,
                            .editions = options.editions,
                            .for_cuda = options.for_cuda,
                            .metadata = options.metadata,
                            .progress = options.progress};
  return std::make_unique<vortex::Writer>(context, schema, output, std::move(own), stop);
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
        return MakeVortexFile(
            std::make_shared<vortex::Reader>(context, input, ends, options.verify));
      });
}

void WriteFile(Context& context, BatchReader& batches, OutputFile& output,
               const WriteOptions& options, const StopToken& stop) {
  CheckOptionsApply(options);
  const std::unique_ptr<FileWriter> writer =
      MakeWriter(context, batches.schema(), output, options, stop);
  while (std::optional<Array> batch = batches.Next()) writer->Add(std::move(*batch));
  writer->Finish();
  stop.Poll();
  output.Commit();
}

}  // namespace wimble
