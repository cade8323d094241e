#pragma once

#include <vector>

#include "array/array.h"
#include "cuda/pipeline.h"

namespace wimble::cuda {

// An Array whose buffers are in device memory. Nothing is still writing to them. Each that the type
// has, but for the validity, has an address even if it is empty.
struct DeviceArray {
  std::shared_ptr<Device> device;
  TypePtr type;
  uint64_t length = 0;
  uint64_t null_count = 0;
  Buffer validity;
  Buffer values;
  std::vector<Buffer> data;
  std::vector<DeviceArray> children;
};

// The result is filled once the pipeline has run, until when `array` is borrowed.
DeviceArray UploadArray(const Array& array, DeviceMemory& memory, Pipeline& pipeline);

Array DownloadArray(const DeviceArray& array, Memory& memory);

}  // namespace wimble::cuda
