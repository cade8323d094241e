// Each test of OnDevice runs on the emulator, and again on a GPU if there is one.
#pragma once

#include "cuda/decode.h"
#include "emulator/emulator.h"
#include "vortex/cases.h"

namespace wimble::cuda {

using SourcePtr = std::shared_ptr<const Source>;
using vortex::Encoded;

SourcePtr OpenSource(std::string file);
// A file whose only column, "v", is that array.
SourcePtr OneColumn(const TypePtr& type, bool nullable, const Encoded& array);
// The bytes of a file with that sample as its column.
std::string FileOf(const vortex::Case& of, uint64_t rows, vortex::Nulls nulls);
// What the writer makes of the rows for a GPU.
std::string WriteForCuda(const Array& rows);

// What the CPU decodes.
Array ScanOnHost(const SourcePtr& source, const DecodeOptions& options = {});

// As SameRows, which is slow, but also for types, for soundness and for floats' bits.
testing::AssertionResult SameArrays(const Array& actual, const Array& expected);

class OnEmulator : public testing::Test {
 protected:
  OnEmulator();

  DeviceBatch Decode(const SourcePtr& source, const DecodeOptions& options = {}) const;
  // Expects the CPU's rows, and that the kernels decoded every column.
  testing::AssertionResult KernelsAgree(const SourcePtr& source,
                                        const DecodeOptions& options = {}) const;

  Emulator* emulator;  // Null on a GPU.
  std::shared_ptr<Device> device;
};

enum class Hardware : uint8_t { kEmulated, kGpu };

inline void PrintTo(Hardware hardware, std::ostream* out) {
  *out << (hardware == Hardware::kGpu ? "Gpu" : "Emulated");
}

class OnDevice : public OnEmulator, public testing::WithParamInterface<Hardware> {
 protected:
  void SetUp() override;
};

}  // namespace wimble::cuda
