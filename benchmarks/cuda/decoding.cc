// Each kernel's rate beside that of a copy within the device, and the time from a file to the GPU
// beside that of decoding on the CPU and uploading.
//
//   make cuda
//   build/release/benchmarks/cuda_benchmark [--chunks COUNT] [FILE.vortex]
//
// A kernel's launch has a job for each chunk, and each job has inputs of its own, so that by
// default they are far more than the device's cache holds, apart from the kernels on bitmaps. A
// rate counts the bytes written.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>

#include "base/function_ref.h"
#include "cuda/decode.h"
#include "file/file.h"

namespace wimble::cuda {
namespace {

constexpr uint32_t kRows = 65'536;  // In a chunk, as the writer cuts them.

void Print(const std::string& line) { std::puts(line.c_str()); }

// The median of a few runs, after one that warms up.
double Seconds(FunctionRef<void()> run) {
  std::array<double, 6> times{};
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    run();
    time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(times.begin() + 1, times.end());
  return times[3];
}

// `make(i)` for each i below `count`, as integers of `width` bytes.
std::string Numbers(size_t count, size_t width, FunctionRef<uint64_t(uint64_t)> make) {
  std::string bytes(count * width, '\0');
  for (size_t i = 0; i < count; ++i) {
    const uint64_t value = make(i);
    std::memcpy(&bytes[i * width], &value, width);
  }
  return bytes;
}

class KernelTimer {
 public:
  KernelTimer(Device& device, uint64_t chunks) : device_(device), chunks_(chunks) {
    const uint64_t size = chunks * kRows * 8;
    const Buffer from = device.Allocate(Place::kDevice, size);
    const Buffer to = device.Allocate(Place::kDevice, size);
    Device::Lane lane(device, 0);
    copy_rate_ = Rate(size, lane, [&] { lane.Transfer(from.data(), SpanOf(to)); });
    Report("device-to-device copy", copy_rate_);
  }

  // `add_job` adds that of one chunk, which writes `size` bytes.
  void Time(const std::string& name, uint64_t size,
            FunctionRef<void(Wave&, Faults)> add_job) const {
    const auto add_all = [&](Wave& wave) {
      const Faults faults{wave.Stage(AsBytes(std::string(8, '\0')))};
      for (uint64_t chunk = 0; chunk < chunks_; ++chunk) {
        wave.StartPiece();
        add_job(wave, faults);
      }
    };
    ReadSet reads(Context::Default()->memory(), Reuse::kSoon);
    Wave measure(reads);
    add_all(measure);
    const Buffer memory = device_.Allocate(Place::kDevice, measure.used().total());
    Device::Lane lane(device_, measure.used().uploaded());
    Wave wave(reads, lane, SpanOf(memory), measure.used());
    add_all(wave);
    const Launch launch = wave.Upload().at(0);
    const double rate = Rate(chunks_ * size, lane, [&] { lane.Run(launch); });
    uint64_t faults = 0;
    device_.Download(&faults, memory.Slice(0, sizeof faults));
    if (faults != 0) throw CorruptError("{} refused its input", name);
    Report(name, rate);
  }

 private:
  static double Rate(uint64_t size, Device::Lane& lane, FunctionRef<void()> queue) {
    constexpr int kRepeats = 10;  // For each wait, whose own time then hardly counts.
    const double seconds = Seconds([&] {
      for (int i = 0; i < kRepeats; ++i) queue();
      lane.Wait();
    });
    return kRepeats * static_cast<double>(size) / seconds / 1e9;
  }

  void Report(const std::string& name, double rate) const {
    Print(Format("{:<44}{:>9.1f} GB/s{:>6.0f}% of the copy", name, rate, 100 * rate / copy_rate_));
  }

  Device& device_;
  uint64_t chunks_;
  double copy_rate_ = 0;
};

Values Room(Wave& wave, uint8_t width) { return {wave.Scratch(uint64_t{kRows} * width), width}; }

Integers Staged(Wave& wave, const std::string& bytes, uint8_t width) {
  return {wave.Stage(AsBytes(bytes)), width, false};
}

void TimeNumbers(const KernelTimer& timer, std::mt19937_64& random) {
  const std::string noise = Numbers(kRows, 8, [&](uint64_t) { return random(); });
  const auto some = [&](Wave& wave, size_t size) { return wave.Stage(AsBytes(noise).first(size)); };
  const auto unpack = [&](const char* name, uint8_t width, uint8_t bits, uint8_t out_width,
                          const Transform& transform) {
    timer.Time(Format("Unpack {} bits to {}", +bits, name), kRows * out_width,
               [&](Wave& wave, Faults) {
                 wave.Add(Unpack{some(wave, kRows * bits / 8),
                                 {Room(wave, out_width), transform},
                                 0,
                                 kRows,
                                 width,
                                 bits});
               });
  };
  const Transform reference{.reference = 7};
  const Transform alp{.reference = 7, .power = 1e12, .inverse = 1e-14, .alp = true};
  unpack("u8, with a reference", 1, 3, 1, reference);
  unpack("u16, with a reference", 2, 11, 2, reference);
  unpack("u32, with a reference", 4, 17, 4, reference);
  unpack("u64, with a reference", 8, 23, 8, reference);
  unpack("i64, with zigzag", 8, 23, 8, {.zigzag = true});
  unpack("f32, with ALP", 4, 17, 4, {.reference = 7, .power = 1e3, .inverse = 1e-5, .alp = true});
  unpack("f64, with ALP", 8, 23, 8, alp);
  unpack("decimal128", 8, 23, 16, reference);

  timer.Time("Convert f64", kRows * 8, [&](Wave& wave, Faults) {
    wave.Add(Convert{{some(wave, kRows * 8), 8}, {Room(wave, 8)}, kRows, false});
  });
  timer.Time("Copy", kRows * 8, [&](Wave& wave, Faults) {
    wave.Add(Copy{some(wave, kRows * 8), Room(wave, 8).bytes});
  });
  timer.Time("Sequence of i64", kRows * 8,
             [&](Wave& wave, Faults) { wave.Add(Sequence{{Room(wave, 8)}, 1, 3, kRows, 8}); });
  timer.Time("DateTime", kRows * 8, [&](Wave& wave, Faults) {
    const auto part = [&](uint8_t width) {
      return Integers{some(wave, kRows * width), width, true};
    };
    wave.Add(DateTime{part(2), part(4), part(2), {Room(wave, 8)}, 1000, kRows});
  });
  constexpr uint32_t kEighth = kRows / 8;
  const std::string eighths = Numbers(kEighth, 4, [](uint64_t i) { return 8 * i + 8; });
  timer.Time("Patch every eighth i64", kEighth * 8, [&](Wave& wave, Faults faults) {
    wave.Add(Patch{Staged(wave, eighths, 4), some(wave, kEighth * 8), Room(wave, 8), faults, 8,
                   kEighth});
  });
  timer.Time("Runs of eight i64", kRows * 8, [&](Wave& wave, Faults faults) {
    const Picker picker{some(wave, kEighth * 8), {}, Room(wave, 8)};
    wave.Add(Runs{Staged(wave, eighths, 4), picker, faults, 0, kEighth, kRows});
  });
  for (const uint8_t width : {8, 16}) {
    timer.Time(Format("Gather from 256 values of {} bytes", +width), kRows * width,
               [&](Wave& wave, Faults faults) {
                 const Picker picker{some(wave, 256 * width), {}, Room(wave, width)};
                 wave.Add(Gather{{some(wave, kRows), 1, false}, {}, picker, faults, 256, kRows});
               });
  }
  const auto bits = [&](Wave& wave) { return Flags{some(wave, kRows / 8), Flags::Form::kBits}; };
  timer.Time("SpreadFlags", kRows,
             [&](Wave& wave, Faults) { wave.Add(SpreadFlags{bits(wave), Room(wave, 1).bytes}); });
  timer.Time("ClearBits", kRows / 8, [&](Wave& wave, Faults) {
    wave.Add(ClearBits{bits(wave), wave.Scratch(kRows / 8), 0, kRows});
  });
  timer.Time("CountClearBits (bytes read)", kRows / 8, [&](Wave& wave, Faults) {
    wave.Add(CountClearBits{bits(wave).bytes, wave.Scratch(8)});
  });
}

// Every string has 24 bytes, which FSST stores as six codes.
void TimeText(const KernelTimer& timer, std::mt19937_64& random) {
  constexpr uint32_t kCount = kRows / 4;
  constexpr uint64_t kSize = 24;
  const auto multiples = [](size_t count, size_t width, uint64_t step) {
    return Numbers(count, width, [&](uint64_t i) { return i * step; });
  };
  const std::string text =
      Numbers(kCount * kSize, 1, [&](uint64_t) { return 'a' + random() % 26; });
  const std::string offsets = multiples(kCount + 1, 4, kSize);
  const std::string tile_starts = multiples(kCount / kThreads, 8, kThreads * kSize);
  const std::string views =
      Numbers(2 * kCount, 8, [](uint64_t i) { return i % 2 == 0 ? kSize : i / 2 * kSize << 32; });
  const auto stage = [](Wave& wave, const std::string& bytes) {
    return wave.Stage(AsBytes(bytes));
  };
  const auto sink = [&](Wave& wave, Span own_text, Faults faults) {
    return TextSink{own_text, wave.Scratch(kCount * sizeof(View)), {}, faults, 0, 0, true};
  };

  Fsst::Table table{};
  for (size_t code = 0; code < Fsst::kEscape; ++code) {
    table.symbols[code] = LoadAt<uint32_t>(&text[4 * code]);
    table.sizes[code] = 4;
  }
  const std::string codes = Numbers(6 * kCount, 1, [&](uint64_t) { return random() % 255; });
  const std::string code_offsets = multiples(kCount + 1, 4, 6);
  const std::string lengths(kCount, kSize);
  timer.Time("Fsst, text and views", kCount * (kSize + 16), [&](Wave& wave, Faults faults) {
    wave.Add(Fsst{wave.Stage({reinterpret_cast<const uint8_t*>(&table), sizeof table}),
                  stage(wave, codes),
                  {Staged(wave, code_offsets, 4), 0, codes.size()},
                  Staged(wave, lengths, 1),
                  stage(wave, tile_starts),
                  sink(wave, wave.Scratch(text.size()), faults)});
  });
  timer.Time("ViewsFromOffsets", kCount * 16, [&](Wave& wave, Faults faults) {
    wave.Add(ViewsFromOffsets{{Staged(wave, offsets, 4), 0, text.size()},
                              sink(wave, stage(wave, text), faults)});
  });
  timer.Time("ViewsFromViews", kCount * 16, [&](Wave& wave, Faults faults) {
    wave.Add(ViewsFromViews{stage(wave, views), stage(wave, multiples(2, 8, text.size())),
                            sink(wave, stage(wave, text), faults)});
  });
  timer.Time("SumSizes (bytes read)", kCount * 16, [&](Wave& wave, Faults) {
    wave.Add(SumSizes{stage(wave, views), wave.Scratch(tile_starts.size())});
  });
  timer.Time("JoinText", kCount * (kSize + 4), [&](Wave& wave, Faults) {
    wave.Add(JoinText{stage(wave, views),
                      stage(wave, text),
                      text.size(),
                      stage(wave, tile_starts),
                      {wave.Scratch(4 * kCount), 4},
                      wave.Scratch(text.size())});
  });
  timer.Time("ListEnds", kCount * 4, [&](Wave& wave, Faults faults) {
    wave.Add(ListEnds{{Staged(wave, offsets, 4), 0, text.size()},
                      {wave.Scratch(4 * kCount), 4},
                      faults,
                      0,
                      kCount});
  });
}

void ListBuffers(const Array& array, std::vector<Bytes>& buffers) {
  buffers.push_back(array.validity.bytes());
  buffers.push_back(array.values.bytes());
  for (const Buffer& data : array.data) buffers.push_back(data.bytes());
  for (const Array& child : array.children) ListBuffers(child, buffers);
}

// The CPU's side uploads its batches as they are, into one allocation, through the same lanes.
void TimeFile(const std::shared_ptr<Device>& device, const std::string& path) {
  const auto& context = Context::Default();
  const auto open = [&] { return OpenFile(*context, LocalStore().Open(path))->source(); };
  const auto decode = [&] { return DecodeToDevice(context, device, open(), {}, nullptr); };
  const double on_device = Seconds([&] { decode(); });
  const double on_host = Seconds([&] { Scanner(context, open(), {}).ReadAll(); });

  const std::vector<Array> batches = Scanner(context, open(), {}).ReadAll();
  std::vector<Bytes> buffers;
  for (const Array& batch : batches) ListBuffers(batch, buffers);
  uint64_t size = 0;
  for (const Bytes bytes : buffers) size += RoundUp(bytes.size(), 16);
  const double upload = Seconds([&] {
    const StopToken stop;
    DeviceMemory memory(device, Memory::kUnlimited);
    Pipeline pipeline(*context, stop, context->threads(), memory);
    const Buffer room = memory.Allocate(size);
    uint64_t used = 0;
    for (const Bytes bytes : buffers) {
      pipeline.AddUpload(bytes, SpanOf(room).Part(used, bytes.size()));
      used += RoundUp(bytes.size(), 16);
    }
    pipeline.Run();
  });

  const DeviceBatch batch = decode();
  uint64_t uploaded = 0;
  Print(Format("\n{}, on {} threads", path, context->threads()));
  for (size_t i = 0; i < batch.plan.size(); ++i) {
    uploaded += batch.plan[i].uploaded_bytes;
    if (!batch.plan[i].fallback) continue;
    Print(Format("the CPU decodes {}: {}", batch.schema.type->children[i].name,
                 *batch.plan[i].fallback));
  }
  Print(Format("file to GPU:            {:.1f} ms, {:.1f} MB uploaded", 1e3 * on_device,
               uploaded / 1e6));
  Print(Format("CPU decoding + upload:  {:.1f} + {:.1f} ms, {:.1f} MB uploaded", 1e3 * on_host,
               1e3 * upload, size / 1e6));
  Print(Format("speed-up:               {:.2f}x, or {:.2f}x if those two overlapped perfectly",
               (on_host + upload) / on_device, std::max(on_host, upload) / on_device));
}

void RunBenchmark(std::span<char*> arguments) {
  uint64_t chunks = 1024;
  if (arguments.size() >= 2 && std::string_view(arguments[0]) == "--chunks") {
    chunks = std::strtoull(arguments[1], nullptr, 10);
    arguments = arguments.subspan(2);
  }
  if (chunks == 0 || chunks > 16'384 || arguments.size() > 1 ||
      (!arguments.empty() && arguments[0][0] == '-')) {
    throw InvalidArgumentError("usage: cuda_benchmark [--chunks 1..16384] [FILE.vortex]");
  }
  const std::shared_ptr<Device> device = Device::Open(0);
  if (device->type() != DeviceType::kCuda) Print("This is an emulator: its times mean nothing.");
  std::mt19937_64 random(1);
  const KernelTimer timer(*device, chunks);
  TimeNumbers(timer, random);
  TimeText(timer, random);
  if (!arguments.empty()) TimeFile(device, arguments[0]);
}

}  // namespace
}  // namespace wimble::cuda

int main(int count, char** arguments) {
  try {
    wimble::cuda::RunBenchmark({arguments + 1, arguments + count});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cuda_benchmark: %s\n", error.what());
    return 1;
  }
}
