// Waves, limits, failures of the device, and what is exported.

#include <wimble/arrow.h>

#include "array/arrow_abi.h"
#include "array/arrow_c.h"
#include "cuda/dlpack_abi.h"
#include "cuda/export.h"
#include "cuda/harness.h"
#include "support/errors.h"

namespace wimble::cuda {
namespace {

// A column of u32, whose chunks are patched and packed to 20 bits.
SourcePtr ManyChunks(size_t count, uint64_t rows_each) {
  namespace wire = vortex::wire;
  Random random(11);
  vortex::FileBuilder file;
  std::vector<vortex::LayoutSpec> chunks;
  while (chunks.size() < count) {
    const Buffer packed = TestMemory().Allocate(rows_each * 20 / 8);
    std::generate_n(packed.Mutable<uint64_t>(), packed.size() / 8, std::ref(random));
    const wire::Patches patches{vortex::Indices({3}), vortex::Plain(vortex::kU32, {1 << 30})};
    chunks.push_back(file.Flat(wire::BitPacked(vortex::kU32, rows_each, 20, packed, patches, {})));
  }
  return OpenSource(
      file.FinishTable({{"v", MakeType(TypeId::kUInt32), false}}, {wire::ChunkedLayout(chunks)}));
}

// With a column for each way to the device.
SourcePtr MixedColumns() {
  const Array text = TextArray({"a", std::nullopt, "more than twelve bytes"});
  const Array pairs = NumberArray<float>({1, 2, 3, 4, 5, 6});
  return OpenSource(WriteForCuda(StructArray({
      {"n", NumberArray<int16_t>({5, 6, -7})},
      {"gaps", NumberArray<double>({0.5, std::nullopt, 2})},
      {"text", text},
      {"views", TextArray({"b", "also more than twelve", ""}, TypeId::kStringView)},
      {"lists", ListArray({0, 2, 2, 3}, text)},
      {"pairs",
       {MakeListType(TypeId::kFixedSizeList, {"item", pairs.type}, 2), 3, {}, {}, {}, {pairs}}},
      {"category", DictionaryArray(NumberArray<int8_t>({2, 0, 0}), text)},
  })));
}

TEST_F(OnEmulator, ChunksShareACopyAndTheirLaunches) {
  const SourcePtr source = ManyChunks(100, 1024);
  const DeviceBatch batch = Decode(source);
  // One of each clears the report. Then come the blocks, the patches' values, indices and places.
  EXPECT_EQ(emulator->uploads, 2);
  EXPECT_EQ(emulator->launches, 5);
  EXPECT_LT(batch.plan[0].uploaded_bytes, batch.rows.children[0].values.size() * 0.85);
}

TEST_P(OnDevice, WavesKeepWithinTheLimit) {
  const SourcePtr source = ManyChunks(64, 8192);
  const uint64_t result_size = 4 * source->row_count();
  for (const uint64_t spare : {25'000, 400'000}) {
    const uint64_t limit = result_size + spare;
    EXPECT_TRUE(KernelsAgree(source, {.memory_limit = limit}));
    if (emulator == nullptr) continue;
    EXPECT_LE(std::exchange(emulator->peak, 0), limit);
  }
  for (const uint64_t limit : {result_size - 1, result_size + 1000}) {
    EXPECT_TRUE(Throws<LimitError>([&] { Decode(source, {.memory_limit = limit}); },
                                   "the GPU memory limit"));
  }
}

TEST_F(OnEmulator, WavesKeepWithinWhatTheDeviceHasLeft) {
  const SourcePtr source = ManyChunks(64, 8192);
  emulator->capacity = 4 * source->row_count() + 100'000;
  EXPECT_TRUE(KernelsAgree(source));
  const DeviceBatch held = Decode(source);
  EXPECT_TRUE(Throws<LimitError>([&] { Decode(source); }, "GPU 0 is out of memory"));
}

TEST_P(OnDevice, AFalseRowCountIsRefusedBeforeItIsPlanned) {
  const SourcePtr source = OneColumn(MakeType(TypeId::kInt64), false,
                                     vortex::wire::Sequence(vortex::kI64, 1ULL << 55, 0, 1));
  EXPECT_TRUE(Throws<LimitError>([&] { Decode(source); }, "out of memory"));
  EXPECT_TRUE(KernelsAgree(source, {.row_range = RowRange{1ULL << 54, (1ULL << 54) + 5}}));
}

TEST_F(OnEmulator, AnyCallOfTheDriverMayFail) {
  const SourcePtr source = MixedColumns();
  const Array expected = ScanOnHost(source);
  for (int64_t call = 0;; ++call) {
    // A new device has no lanes yet, and checks as it goes that all were freed.
    auto own = std::make_unique<Emulator>(false);
    emulator = own.get();
    device = std::make_shared<Device>(std::move(own), 0);
    emulator->calls_until_failure = call;
    try {
      const DeviceBatch batch = Decode(source);
      ArrowDeviceArray exported;
      ExportDeviceArray(batch.rows, &exported);
      exported.array.release(&exported.array);
      ASSERT_TRUE(SameArrays(DownloadArray(batch.rows, TestMemory()), expected));
    } catch (const Error& error) {
      ASSERT_TRUE(error.code() == ErrorCode::kLimit || error.code() == ErrorCode::kStorage);
      ASSERT_NE(std::string_view(error.what()).find("GPU 0 cannot"), std::string_view::npos);
    }
    ASSERT_EQ(emulator->used, 0);
    if (std::exchange(emulator->calls_until_failure, -1) >= 0) break;
    ASSERT_TRUE(SameArrays(DownloadArray(Decode(source).rows, TestMemory()), expected));
  }
}

TEST_F(OnEmulator, WavesOverlapAndAStopEndsThem) {
  const SourcePtr source = ManyChunks(64, 8192);
  const auto context = std::make_shared<Context>();
  context->set_threads(1);
  const auto stop = std::make_shared<StopToken>([&] {
    if (emulator->uploads >= 3) throw CancelledError("enough");
  });
  const DecodeOptions options{.memory_limit = 4 * source->row_count() + 400'000};
  EXPECT_THROW(DecodeToDevice(context, device, source, options, stop), CancelledError);
  EXPECT_EQ(emulator->uploads, 3);
  EXPECT_EQ(emulator->most_busy_streams, 2);
  EXPECT_EQ(emulator->used, 0);
}

// Each buffer is the array's own, and in Arrow's order.
void ExpectExported(const ArrowArray& exported, const DeviceArray& array) {
  const Array copy = DownloadArray(array, TestMemory());
  ArrowOwner<ArrowArray> on_host;
  ExportArray(copy, on_host.get());
  ASSERT_EQ(
      std::tuple(exported.length, exported.null_count, exported.offset, exported.n_buffers,
                 exported.n_children),
      std::tuple(on_host->length, on_host->null_count, 0, on_host->n_buffers, on_host->n_children));
  EXPECT_EQ(exported.buffers[0], array.validity.data());
  if (exported.n_buffers > 1) {
    EXPECT_EQ(exported.buffers[1], array.values.data());
  }
  for (size_t i = 0; i < array.data.size(); ++i) {
    EXPECT_EQ(exported.buffers[2 + i], array.data[i].data());
    if (array.type->shape() != Shape::kTextView) continue;
    EXPECT_EQ(static_cast<const int64_t*>(exported.buffers[exported.n_buffers - 1])[i],
              array.data[i].size());
  }
  for (size_t i = 0; i < array.children.size(); ++i) {
    ExpectExported(exported.dictionary != nullptr ? *exported.dictionary : *exported.children[i],
                   array.children[i]);
  }
}

TEST_P(OnDevice, AStreamGivesTheArrayOnceAndAColumnMayOutliveTheRest) {
  ArrowDeviceArray exported;
  {
    const DeviceBatch batch = Decode(MixedColumns());
    ArrowDeviceArrayStream stream;
    ExportDeviceStream(batch.schema, batch.rows, &stream);
    ArrowSchema schema;
    ASSERT_EQ(stream.get_schema(&stream, &schema), 0);
    EXPECT_TRUE(SameType(*ImportField(&schema).type, *batch.schema.type));
    ASSERT_EQ(stream.get_next(&stream, &exported), 0);
    ArrowDeviceArray end;
    ASSERT_EQ(stream.get_next(&stream, &end), 0);
    EXPECT_EQ(end.array.release, nullptr);
    const bool is_gpu = device->type() == DeviceType::kCuda;
    EXPECT_EQ(stream.device_type, is_gpu ? ARROW_DEVICE_CUDA : ARROW_DEVICE_CPU);
    EXPECT_EQ(std::tuple(exported.device_type, exported.device_id, exported.sync_event),
              std::tuple(stream.device_type, is_gpu ? 0 : -1, nullptr));
    stream.release(&stream);
    ExpectExported(exported.array, batch.rows);
  }
  ArrowOwner<ArrowArray> column(exported.array.children[0]);
  exported.array.release(&exported.array);
  std::array<int16_t, 3> values{};
  device->Download(values.data(), {nullptr, column->buffers[1], sizeof values});
  EXPECT_EQ(values, (std::array<int16_t, 3>{5, 6, -7}));
  if (emulator != nullptr) {
    EXPECT_EQ(emulator->used, kBufferPadding);
  }
}

TEST_P(OnDevice, NumbersWithoutNullsAreTensors) {
  const std::vector<DeviceArray> columns = Decode(MixedColumns()).rows.children;
  DLManagedTensor* numbers = ExportUnversionedTensor(columns[0]);
  const DLTensor& line = numbers->dl_tensor;
  EXPECT_EQ(line.data, columns[0].values.data());
  EXPECT_EQ(std::tuple(line.ndim, line.shape[0], line.type_code, line.type_bits, line.device_type),
            std::tuple(1, 3, 0, 16, static_cast<int>(device->type())));
  numbers->deleter(numbers);

  DLManagedTensorVersioned* pairs = ExportTensor(columns[5]);
  const DLTensor& grid = pairs->dl_tensor;
  EXPECT_EQ(grid.data, columns[5].children[0].values.data());
  EXPECT_EQ(
      std::tuple(pairs->major_version, grid.ndim, grid.shape[1], grid.strides[0], grid.type_code),
      std::tuple(1, 2, 2, 2, 2));
  pairs->deleter(pairs);

  EXPECT_TRUE(Throws<UnsupportedError>([&] { ExportTensor(columns[1]); }, "cannot hold nulls"));
  EXPECT_TRUE(Throws<UnsupportedError>([&] { ExportTensor(columns[2]); }, "cannot hold string"));
}

}  // namespace
}  // namespace wimble::cuda
