// Reading onto a GPU.

#include "api/boundary.h"
#include "array/arrow_abi.h"
#include "array/arrow_c.h"
#include "cuda/decode.h"
#include "cuda/export.h"

struct wimble_device_batch {
  wimble::cuda::DeviceBatch decoded;
};

namespace wimble::boundary {
namespace {

const cuda::DeviceBatch& BatchWithColumn(const wimble_device_batch* batch, size_t column) {
  const cuda::DeviceBatch& decoded = Required(batch, "batch").decoded;
  if (column >= decoded.plan.size()) {
    throw InvalidArgumentError("there is no column {} among {}", column, decoded.plan.size());
  }
  return decoded;
}

}  // namespace

extern "C" {

WIMBLE_API wimble_status wimble_file_to_device(const wimble_file* file,
                                               const wimble_device_options* options,
                                               wimble_device_batch** out) {
  return Guard([&] {
    wimble_device_batch*& result = Required(out, "out");
    const wimble_file& opened = Required(file, "file");
    const wimble_device_options own = ReadSized(options);
    cuda::DecodeOptions how;
    if (own.columns != nullptr) {
      std::vector<OutputColumn>& columns = how.columns.emplace();
      for (std::string& name : ListOf(own.columns)) columns.push_back({std::move(name)});
    }
    if (own.rows != nullptr) how.row_range = {own.rows->begin, own.rows->end};
    if (own.memory_limit != 0) how.memory_limit = own.memory_limit;
    Stoppably(own.stop, [&](const StopToken& /*stop*/) {
      result = new wimble_device_batch{
          cuda::DecodeToDevice(opened.engine, cuda::Device::Open(own.device), opened.file->source(),
                               how, own.stop != nullptr ? own.stop->token : nullptr)};
    });
  });
}

WIMBLE_API void wimble_device_batch_free(wimble_device_batch* batch) { delete batch; }

WIMBLE_API wimble_status wimble_device_batch_export(const wimble_device_batch* batch,
                                                    ArrowSchema* schema, ArrowDeviceArray* out) {
  return Guard([&] {
    const cuda::DeviceBatch& decoded = Required(batch, "batch").decoded;
    ArrowSchema& schema_result = Required(schema, "schema");
    ArrowOwner<ArrowSchema> exported;
    ExportField(decoded.schema, exported.get());
    cuda::ExportDeviceArray(decoded.rows, &Required(out, "out"));
    schema_result = std::exchange(*exported, {});
  });
}

WIMBLE_API wimble_status wimble_device_batch_tensor(const wimble_device_batch* batch, size_t column,
                                                    DLManagedTensorVersioned** out) {
  return Guard([&] {
    DLManagedTensorVersioned*& result = Required(out, "out");
    result = cuda::ExportTensor(BatchWithColumn(batch, column).rows.children[column]);
  });
}

WIMBLE_API wimble_status wimble_device_batch_fallback(const wimble_device_batch* batch,
                                                      size_t column, const char** out) {
  return Guard([&] {
    const std::optional<std::string>& reason = BatchWithColumn(batch, column).plan[column].fallback;
    Required(out, "out") = reason ? reason->c_str() : nullptr;
  });
}

}  // extern "C"

}  // namespace wimble::boundary
