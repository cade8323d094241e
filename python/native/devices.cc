// Arrays in GPU memory, and the capsules that hand them to other libraries.

#include "native/devices.h"

#include <wimble/arrow.h>

#include "array/arrow_c.h"
#include "cuda/decode.h"
#include "cuda/dlpack_abi.h"
#include "cuda/export.h"
#include "native/scans.h"

namespace wimble::python {
namespace {

// What Python knows as a DeviceArray: a batch, or one of its columns.
// Freeing a GPU's memory waits for its work, so it is done without the GIL.
struct DeviceHandle {
  DeviceHandle(Field own, cuda::DeviceArray rows) : field(std::move(own)), array(std::move(rows)) {}
  DeviceHandle(DeviceHandle&&) = default;
  ~DeviceHandle() {
    WithoutGil([&] { array = {}; });
  }

  Field field;
  cuda::DeviceArray array;
};

nb::tuple ToDevice(const SourceHandle& source, const std::optional<Columns>& columns,
                   const std::optional<Bounds>& row_range, nb::handle schema, int device,
                   std::optional<uint64_t> memory_limit) {
  const ScanOptions scan = ScanOptionsFromPython(columns, {}, row_range, 0, {}, {}, schema);
  const cuda::DecodeOptions options{scan.columns, scan.row_range, scan.schema,
                                    memory_limit.value_or(Memory::kUnlimited)};
  const auto stop = Interruptible(std::nullopt).stop;
  cuda::DeviceBatch batch = WithoutGil([&] {
    return cuda::DecodeToDevice(Context::Default(), cuda::Device::Open(device), source.source,
                                options, stop);
  });
  nb::list plan;
  for (const auto& [fallback, uploaded_bytes] : batch.plan) {
    plan.append(nb::make_tuple(fallback ? TextToPython(*fallback) : nb::none(), uploaded_bytes));
  }
  return nb::make_tuple(DeviceHandle{std::move(batch.schema), std::move(batch.rows)}, plan);
}

template <class Struct>
Struct& Releasable(Struct& exported) {
  return exported;
}
ArrowArray& Releasable(ArrowDeviceArray& exported) { return exported.array; }

// Holds one of Arrow's structs, and releases it unless a consumer has taken its contents.
template <class Struct, class Fill>
nb::capsule ArrowCapsule(const char* name, const Fill& fill) {
  auto* exported = new Struct{};
  nb::capsule capsule(exported, name, [](void* contents) noexcept {
    const std::unique_ptr<Struct> owned(static_cast<Struct*>(contents));
    const GilRelease release;
    if (auto& held = Releasable(*owned); held.release != nullptr) held.release(&held);
  });
  WithoutGil([&] { fill(exported); });
  return capsule;
}

// A consumer renames the capsule when it takes the tensor over.
template <class Managed>
nb::object TensorCapsule(Managed* tensor) {
  static constexpr const char* kName =
      std::is_same_v<Managed, DLManagedTensor> ? "dltensor" : "dltensor_versioned";
  PyObject* capsule = PyCapsule_New(tensor, kName, [](PyObject* own) {
    if (PyCapsule_IsValid(own, kName) == 0) return;
    auto* unused = static_cast<Managed*>(PyCapsule_GetPointer(own, kName));
    WithoutGil([&] { unused->deleter(unused); });
  });
  if (capsule != nullptr) return nb::steal(capsule);
  tensor->deleter(tensor);
  throw nb::python_error();
}

nb::object DownloadToPython(const DeviceHandle& self) {
  Array batch =
      WithoutGil([&] { return cuda::DownloadArray(self.array, Context::Default()->memory()); });
  return BatchConverter(self.field).ToBatch(std::move(batch));
}

}  // namespace

void BindDevices(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<DeviceHandle>(module, "DeviceArray")
      .def("length", [](const DeviceHandle& self) { return self.array.length; })
      .def("null_count", [](const DeviceHandle& self) { return self.array.null_count; })
      .def("device",
           [](const DeviceHandle& self) {
             return std::pair(static_cast<int>(self.array.device->type()),
                              self.array.device->index());
           })
      .def("child",
           [](const DeviceHandle& self, size_t index) {
             return DeviceHandle{self.field.type->children.at(index),
                                 self.array.children.at(index)};
           })
      .def("schema", [](const DeviceHandle& self) { return SchemaToPython(self.field); })
      .def("download", DownloadToPython)
      .def("export_schema",
           [](const DeviceHandle& self) {
             return ArrowCapsule<ArrowSchema>(
                 "arrow_schema", [&](ArrowSchema* out) { ExportField(self.field, out); });
           })
      .def("export_array",
           [](const DeviceHandle& self) {
             return ArrowCapsule<ArrowDeviceArray>("arrow_device_array", [&](auto* out) {
               cuda::ExportDeviceArray(self.array, out);
             });
           })
      .def("export_stream",
           [](const DeviceHandle& self) {
             return ArrowCapsule<ArrowDeviceArrayStream>(
                 "arrow_device_array_stream",
                 [&](auto* out) { cuda::ExportDeviceStream(self.field, self.array, out); });
           })
      .def("export_tensor", [](const DeviceHandle& self, bool versioned) {
        return versioned ? TensorCapsule(cuda::ExportTensor(self.array))
                         : TensorCapsule(cuda::ExportUnversionedTensor(self.array));
      });
  module.def("to_device", ToDevice, "source"_a, "columns"_a.none(), "row_range"_a.none(),
             "schema"_a.none(), "device"_a, "memory_limit"_a.none());
}

}  // namespace wimble::python
