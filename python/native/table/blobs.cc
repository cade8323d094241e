// Finding a table's blobs, and reading them.

#include "table/blob/blobs.h"

#include "native/table/handles.h"
#include "native/table/module.h"

namespace wimble::python {
namespace {

std::vector<table::Blob> TakeTableBlobs(const TableHandle& source, const nb::bytes& path,
                                        uint8_t key, const std::vector<uint64_t>& rows) {
  return Interruptibly([&, field = CopyOf(path)](const StopToken& stop) {
    return table::TakeBlobs(*source.table, field, static_cast<table::RowKey>(key), rows, stop);
  });
}

using OffsetAndSize = std::pair<uint64_t, uint64_t>;

nb::list ReadBlobParts(
    const std::vector<std::pair<table::Blob, std::optional<OffsetAndSize>>>& requests) {
  std::vector<table::BlobPart> parts;
  for (const auto& [blob, range] : requests) {
    parts.push_back({blob});
    if (range && blob.descriptor) parts.back().range = {range->first, range->second};
  }
  std::vector<Buffer> buffers = Interruptibly(
      [&](const StopToken& stop) { return table::ReadBlobs(*Context::Default(), parts, stop); });
  nb::list results;
  for (size_t i = 0; i < parts.size(); ++i) {
    const Buffer bytes = std::move(buffers[i]);
    results.append(parts[i].blob.descriptor ? nb::object(BytesToPython(AsText(bytes.bytes())))
                                            : nb::none());
  }
  return results;
}

}  // namespace

void BindBlobs(nb::module_& module) {
  nb::class_<table::Blob>(module, "Blob")
      .def("address", [](const table::Blob& self) { return self.address; })
      .def("is_null", [](const table::Blob& self) { return !self.descriptor; })
      .def("size", [](const table::Blob& self) { return WithoutGil([&] { return self.size(); }); });
  module.def("take_blobs", TakeTableBlobs);
  module.def("read_blobs", ReadBlobParts);
}

}  // namespace wimble::python
