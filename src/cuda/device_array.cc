#include "cuda/device_array.h"

#include "array/arrow_abi.h"

namespace wimble::cuda {

DeviceArray UploadArray(const Array& array, DeviceMemory& memory, Pipeline& pipeline) {
  const auto upload = [&](const Buffer& bytes) {
    Buffer copy = memory.Allocate(bytes.size());
    pipeline.AddUpload(bytes.bytes(), SpanOf(copy));
    return copy;
  };
  DeviceArray result{memory.device().shared_from_this(), array.type, array.length,
                     array.CountNulls()};
  if (!array.validity.empty() && result.null_count != 0) result.validity = upload(array.validity);
  const Shape shape = array.type->shape();
  if (array.values.empty() && (shape == Shape::kText || shape == Shape::kList)) {
    result.values = upload({nullptr, kEmptyArrowBuffer, array.type->width()});
  } else if (array.type->width() != 0 || shape == Shape::kBits || shape == Shape::kFixed) {
    result.values = upload(array.values);
  }
  for (const Buffer& bytes : array.data) result.data.push_back(upload(bytes));
  for (const Array& child : array.children) {
    result.children.push_back(UploadArray(child, memory, pipeline));
  }
  return result;
}

Array DownloadArray(const DeviceArray& array, Memory& memory) {
  const auto download = [&](const Buffer& bytes) {
    if (bytes.data() == nullptr) return Buffer();
    Buffer copy = memory.Allocate(bytes.size());
    array.device->Download(copy.Mutable(), bytes);
    copy.LeaveBudget();
    return copy;
  };
  Array result{array.type, array.length, download(array.validity), download(array.values)};
  for (const Buffer& bytes : array.data) result.data.push_back(download(bytes));
  for (const DeviceArray& child : array.children) {
    result.children.push_back(DownloadArray(child, memory));
  }
  return result;
}

}  // namespace wimble::cuda
