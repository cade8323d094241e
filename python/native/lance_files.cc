// What only Lance files have: a writer that is handed its batches, pages, and global buffers.

#include "file/lance_file.h"
#include "lance/writer.h"
#include "native/arrow.h"
#include "native/bindings.h"
#include "native/storage.h"

namespace wimble::python {
namespace {

const LanceFile& AsLance(const FileHandle& handle) {
  if (handle.file->format() != FileFormat::kLance) throw InvalidArgumentError("not a Lance file");
  return static_cast<const LanceFile&>(*handle.file);
}

nb::object ListPages(const FileHandle& handle) {
  return TextToPython(WithoutGil([&] { return AsLance(handle).ListPages(); }));
}

nb::bytes ReadGlobalBuffer(const FileHandle& handle, uint64_t index) {
  const Buffer buffer = WithoutGil([&] {
    return AsLance(handle).container().ReadGlobalBuffer(index, Context::Default()->memory());
  });
  return nb::bytes(buffer.data(), buffer.size());
}

// Python calls one method at a time, and none after one has failed.
class FileWriter {
 public:
  FileWriter(nb::handle schema, const nb::bytes& uri, nb::handle storage_options,
             const nb::bytes& version, bool durable)
      : stop_(MakeSignalPoll()),
        output_(CreateAt(CopyOf(uri), OptionsFromPython(storage_options), durable)),
        writer_(std::in_place, *Context::Default(), SchemaFromPython(schema), *output_,
                lance::WriterOptions{lance::ParseVersion(ViewOf(version))}, stop_) {}

  // Its tasks may need the GIL to let go of their batches.
  ~FileWriter() {
    const GilRelease release;
    writer_.reset();
    output_.reset();
  }

  void Write(nb::handle schema, const nb::iterator& batches) {
    const std::unique_ptr<BatchReader> reader = BatchesFromPython(schema, batches);
    const GilRelease release;
    while (std::optional<Array> batch = reader->Next()) writer_->Add(std::move(*batch));
  }

  void SetSchemaMetadata(const nb::bytes& key, const nb::bytes& value) {
    writer_->SetSchemaMetadata(CopyOf(key), CopyOf(value));
  }

  uint32_t AddGlobalBuffer(const nb::bytes& bytes) {
    return WithoutGil(
        [&, view = ViewOf(bytes)] { return writer_->AddGlobalBuffer(AsBytes(view)); });
  }

  uint64_t Finish() {
    const GilRelease release;
    const uint64_t row_count = writer_->Finish();
    output_->Commit();
    return row_count;
  }

 private:
  StopToken stop_;
  std::unique_ptr<OutputFile> output_;
  std::optional<lance::Writer> writer_;
};

}  // namespace

void BindLanceFiles(nb::module_& module) {
  module.def("list_pages", ListPages);
  module.def("read_global_buffer", ReadGlobalBuffer);
  module.def("lance_version", [](const nb::bytes& name) {
    return TextToPython(lance::VersionName(lance::ParseVersion(ViewOf(name))));
  });
  nb::class_<FileWriter>(module, "LanceWriter")
      .def(nb::init<nb::handle, const nb::bytes&, nb::handle, const nb::bytes&, bool>())
      .def("write", &FileWriter::Write)
      .def("set_schema_metadata", &FileWriter::SetSchemaMetadata)
      .def("add_global_buffer", &FileWriter::AddGlobalBuffer)
      .def("finish", &FileWriter::Finish);
}

}  // namespace wimble::python
