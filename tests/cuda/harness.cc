#include "cuda/harness.h"

#include "array/convert.h"
#include "file/file.h"
#include "support/batches.h"

namespace wimble::cuda {

SourcePtr OpenSource(std::string file) {
  const auto reader = vortex::OpenBytes(std::move(file));
  return std::make_shared<Source>(Source{reader->schema(), {reader}});
}

SourcePtr OneColumn(const TypePtr& type, bool nullable, const Encoded& array) {
  vortex::FileBuilder file;
  return OpenSource(file.FinishTable({{"v", type, nullable}}, {file.Flat(array)}));
}

std::string FileOf(const vortex::Case& of, uint64_t rows, vortex::Nulls nulls) {
  vortex::Draw draw(rows, nulls, Hash(AsBytes(of.name)) + rows);
  const vortex::Sample sample = of.make(draw);
  const auto* array = std::get_if<Encoded>(&sample.stored);
  return draw.file.FinishTable(
      {{"v", sample.rows.type, draw.nullable, sample.extension}},
      {array != nullptr ? draw.file.Flat(*array) : std::get<vortex::LayoutSpec>(sample.stored)});
}

std::string WriteForCuda(const Array& rows) {
  const auto store = MakeMemoryStore();
  OneBatch batch(rows);
  WriteFile(*Context::Default(), batch, *store->Create("f", {}), {.for_cuda = true}, StopToken());
  return std::string(AsText(ReadWhole(*store->Open("f"), TestMemory()).bytes()));
}

Array ScanOnHost(const SourcePtr& source, const DecodeOptions& options) {
  const Scanner scanner(
      Context::Default(), source,
      {.columns = options.columns, .row_range = options.row_range, .schema = options.schema});
  const TypePtr plain = PlainType(scanner.schema().type);
  std::vector<Array> batches = scanner.ReadAll();
  for (Array& batch : batches) batch = wimble::Convert(batch, plain, TestMemory());
  return wimble::Convert(Concatenate(plain, batches, TestMemory()), scanner.schema().type,
                         TestMemory());
}

testing::AssertionResult SameArrays(const Array& actual, const Array& expected) {
  if (!SameType(*actual.type, *expected.type) || actual.length != expected.length) {
    return testing::AssertionFailure() << actual.length << " rows of " << ToString(*actual.type);
  }
  if (auto sound = IsSound(actual); !sound) return sound;
  for (size_t i = 0; i < actual.children.size(); ++i) {
    const Array& found = actual.children[i];
    const Array& wanted = expected.children[i];
    const bool is_plain = found.type->number() && found.validity.empty() && !wanted.CountNulls();
    const size_t size = found.length * found.type->width();
    const bool same_bytes = is_plain && AsText(found.values.bytes().first(size)) ==
                                            AsText(wanted.values.bytes().first(size));
    if (same_bytes) continue;
    auto same = SameRows(found, wanted);
    if (same && is_plain) same = testing::AssertionFailure() << "the bits differ";
    if (!same) return same << " in column " << actual.type->children[i].name;
  }
  return testing::AssertionSuccess();
}

OnEmulator::OnEmulator() {
#ifdef WIMBLE_SANITIZED
  constexpr bool kSealed = false;  // ASan then knows where each allocation ends, to the byte.
#else
  constexpr bool kSealed = true;
#endif
  auto own = std::make_unique<Emulator>(kSealed);
  emulator = own.get();
  device = std::make_shared<Device>(std::move(own), 0);
}

DeviceBatch OnEmulator::Decode(const SourcePtr& source, const DecodeOptions& options) const {
  return DecodeToDevice(Context::Default(), device, source, options, nullptr);
}

testing::AssertionResult OnEmulator::KernelsAgree(const SourcePtr& source,
                                                  const DecodeOptions& options) const {
  const DeviceBatch batch = Decode(source, options);
  for (const ColumnPlan& plan : batch.plan) {
    if (plan.fallback) return testing::AssertionFailure() << "fell back: " << *plan.fallback;
  }
  return SameArrays(DownloadArray(batch.rows, TestMemory()), ScanOnHost(source, options));
}

void OnDevice::SetUp() {
  if (GetParam() == Hardware::kEmulated) return;
  try {
    device = Device::Open(0);
    emulator = nullptr;
  } catch (const UnsupportedError& error) {
    if (std::getenv("WIMBLE_NEED_GPU") != nullptr) throw;
    GTEST_SKIP() << error.what();
  }
}

INSTANTIATE_TEST_SUITE_P(, OnDevice, testing::Values(Hardware::kEmulated, Hardware::kGpu),
                         testing::PrintToStringParamName());

}  // namespace wimble::cuda
