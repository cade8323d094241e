// Reads columns into device memory. Their compressed bytes cross the bus and are decoded there if
// the kernels can do it; otherwise the CPU decodes the column, and it is uploaded.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cuda/device_array.h"
#include "scan/scanner.h"

namespace wimble::cuda {

struct DecodeOptions {
  // These three are as in a scan.
  std::optional<std::vector<OutputColumn>> columns;
  std::optional<RowRange> row_range;
  std::optional<Schema> schema;

  // On the device, for the result and the work together.
  uint64_t memory_limit = Memory::kUnlimited;
  // The most text in one buffer of string views. A multiple of 16, below 2 GiB.
  uint64_t text_buffer_size = (uint64_t{1} << 31) - 16;
};

struct ColumnPlan {
  std::optional<std::string> fallback;  // Why the CPU decoded it, if it did.
  uint64_t uploaded_bytes = 0;
};

struct DeviceBatch {
  Schema schema;
  DeviceArray rows;  // A struct, with each column as one array.
  std::vector<ColumnPlan> plan;
};

// The rows and types are those that a scan gives. It returns once the device has finished.
DeviceBatch DecodeToDevice(const std::shared_ptr<Context>& context, std::shared_ptr<Device> device,
                           const std::shared_ptr<const Source>& source,
                           const DecodeOptions& options, std::shared_ptr<const StopToken> stop);

}  // namespace wimble::cuda
