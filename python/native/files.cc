// Opening files, and writing them.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "file/file.h"
#include "io/checksums.h"
#include "io/file_ends.h"
#include "native/arrow.h"
#include "native/bindings.h"
#include "native/storage.h"

namespace wimble::python {
namespace {

using namespace nb::literals;

template <class OpenInput>
FileHandle Open(const OpenInput& open_input, bool verify) {
  const GilRelease release;
  const std::shared_ptr<InputFile> input = open_input();
  return {OpenFile(*Context::Default(), input, {.verify = verify}), input};
}

FileHandle FromPath(const nb::bytes& path, bool verify) {
  return Open([name = CopyOf(path)] { return LocalStore().Open(name); }, verify);
}

FileHandle FromBuffer(nb::handle view, const nb::bytes& name, bool verify) {
  return Open([input = OpenMemoryView(view, CopyOf(name))] { return input; }, verify);
}

FileHandle FromCallback(nb::handle read, uint64_t size, const nb::bytes& name, bool verify) {
  return Open([input = OpenCallback(read, size, CopyOf(name))] { return input; }, verify);
}

nb::dict ReadMetadata(const FileHandle& self) {
  nb::dict entries;
  for (const auto& [key, value] :
       WithoutGil([&] { return self.file->ReadMetadata(Context::Default()->memory()); })) {
    entries[TextToPython(key)] = nb::bytes(value.data(), value.size());
  }
  return entries;
}

// Tells one file from another that has taken its name.
uint64_t Fingerprint(const FileHandle& self) {
  const GilRelease release;
  return Hash(ReadEnds(*self.input, Context::Default()->memory()).tail.bytes()) ^
         self.input->size();
}

nb::object Inspect(const FileHandle& self) {
  const StopToken stop(MakeSignalPoll());
  return TextToPython(WithoutGil([&] { return self.file->Inspect(*Context::Default(), stop); }));
}

SourceHandle Join(const std::vector<FileHandle>& handles) {
  std::vector<std::shared_ptr<const File>> files;
  files.reserve(handles.size());
  for (const FileHandle& handle : handles) files.push_back(handle.file);
  return {WithoutGil([&] { return JoinFiles(files); })};
}

WriteOptions MakeWriteOptions(const std::optional<nb::bytes>& format, const nb::bytes& path,
                              bool compact, const std::optional<std::vector<nb::bytes>>& editions,
                              bool for_cuda, const nb::bytes& version,
                              const std::vector<std::pair<nb::bytes, nb::bytes>>& metadata,
                              nb::handle progress) {
  WriteOptions options{
      .format = ChooseFormat(format ? std::optional(CopyOf(*format)) : std::nullopt, ViewOf(path)),
      .compact = compact,
      .editions = std::nullopt,
      .for_cuda = for_cuda,
      .version = CopyOf(version)};
  if (editions) {
    std::vector<std::string>& names = options.editions.emplace();
    for (const nb::bytes& name : *editions) names.push_back(CopyOf(name));
  }
  for (const auto& [key, value] : metadata) {
    options.metadata.emplace_back(CopyOf(key), CopyOf(value));
  }
  if (!progress.is_none()) {
    options.progress = [callback = SharedObject(progress)](uint64_t rows, uint64_t bytes) {
      WithGil([&] { callback.get()(rows, bytes); });
    };
  }
  return options;
}

template <class CreateOutput>
void Write(nb::handle schema, nb::handle batches, const WriteOptions& options,
           const CreateOutput& create_output) {
  const std::unique_ptr<BatchReader> reader = BatchesFromPython(schema, batches);
  const StopToken stop(MakeSignalPoll());
  const GilRelease release;
  WriteFile(*Context::Default(), *reader, *create_output(), options, stop);
}

void WriteToPath(nb::handle schema, const nb::iterator& batches, const WriteOptions& options,
                 const nb::bytes& uri, nb::handle storage_options, bool durable) {
  Write(schema, batches, options,
        [&, name = CopyOf(uri), own = OptionsFromPython(storage_options)] {
          return CreateAt(name, own, durable);
        });
}

void WriteToCallback(nb::handle schema, const nb::iterator& batches, const WriteOptions& options,
                     nb::handle write) {
  const std::unique_ptr<OutputFile> output = CreateCallback(write);
  Write(schema, batches, options, [&] { return output.get(); });
}

}  // namespace

void BindFiles(nb::module_& module) {
  nb::class_<FileHandle>(module, "File")
      .def_static("from_path", FromPath)
      .def_static("from_buffer", FromBuffer)
      .def_static("from_callback", FromCallback)
      .def("format",
           [](const FileHandle& self) { return TextToPython(FormatName(self.file->format())); })
      .def("source", [](const FileHandle& self) { return SourceHandle{self.file->source()}; })
      .def("metadata", ReadMetadata)
      .def("fingerprint", Fingerprint)
      .def("inspect", Inspect);
  module.def("join_files", Join);

  nb::class_<WriteOptions>(module, "WriteOptions")
      .def_static("make", MakeWriteOptions, "format"_a.none(), "path"_a, "compact"_a,
                  "editions"_a.none(), "for_cuda"_a, "version"_a, "metadata"_a,
                  "progress"_a.none());
  module.def("write_to_path", WriteToPath);
  module.def("write_to_callback", WriteToCallback);
}

}  // namespace wimble::python
