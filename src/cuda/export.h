// Hands device arrays to other libraries, without a copy. What is exported shares the buffers, and
// may be released on any thread. It needs no waiting for, so it carries no event.
#pragma once

#include "cuda/device_array.h"

struct ArrowDeviceArray;
struct ArrowDeviceArrayStream;
struct DLManagedTensor;
struct DLManagedTensorVersioned;

namespace wimble::cuda {

void ExportDeviceArray(const DeviceArray& array, ArrowDeviceArray* out);
// A stream of that one array.
void ExportDeviceStream(const Field& field, const DeviceArray& array, ArrowDeviceArrayStream* out);

// Integers or floats without nulls are a tensor of one dimension, and each fixed-size list around
// them adds another. Anything else throws UnsupportedError.
DLManagedTensorVersioned* ExportTensor(const DeviceArray& array);
DLManagedTensor* ExportUnversionedTensor(const DeviceArray& array);

}  // namespace wimble::cuda
