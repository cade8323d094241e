// The C API through its C++ header, on the examples' storage.

#include <gtest/gtest.h>

#include <array>
#include <new>
#include <numeric>
#include <wimble/wimble.hpp>

#include "../../examples/memory_storage.h"
#include "cuda/dlpack_abi.h"

namespace {

using Numbers = std::vector<int64_t>;

// A stream of one batch with one column, "n", made without Wimble.
class NumberStream {
 public:
  NumberStream(int64_t begin, int64_t end) : numbers_(end - begin) {
    std::iota(numbers_.begin(), numbers_.end(), begin);
  }

  bool released() const { return stream_.release == nullptr; }

  ArrowArrayStream* get() {
    const auto forget = [](auto* own) { own->release = nullptr; };
    const auto size = static_cast<int64_t>(numbers_.size());
    buffers_ = {nullptr, numbers_.data()};
    field_ = {.format = "l", .name = "n", .release = forget};
    column_ = {.length = size, .n_buffers = 2, .buffers = buffers_.data(), .release = forget};
    schema_ = {.format = "+s", .n_children = 1, .children = &fields_, .release = forget};
    batch_ = {size, 0, 0, 1, 1, buffers_.data(), &columns_, nullptr, forget};
    stream_ = {[](ArrowArrayStream* own, ArrowSchema* out) { return *out = Of(own).schema_, 0; },
               [](ArrowArrayStream* own, ArrowArray* out) {
                 return *out = std::exchange(Of(own).batch_, {}), 0;
               },
               nullptr, forget, this};
    return &stream_;
  }

 private:
  static NumberStream& Of(ArrowArrayStream* stream) {
    return *static_cast<NumberStream*>(stream->private_data);
  }

  Numbers numbers_;
  std::array<const void*, 2> buffers_{};
  ArrowSchema field_{}, schema_{};
  ArrowSchema* fields_ = &field_;
  ArrowArray column_{}, batch_{};
  ArrowArray* columns_ = &column_;
  ArrowArrayStream stream_{};
};

Numbers Drain(wimble::Stream rows) {
  Numbers all;
  while (const auto batch = rows.Next()) {
    const ArrowArray& column = *(*batch)->children[0];
    const auto* first = static_cast<const int64_t*>(column.buffers[1]) + column.offset;
    all.insert(all.end(), first, first + column.length);
  }
  return all;
}

template <class Action>
wimble_status StatusOf(const Action& action) {
  try {
    action();
    return WIMBLE_OK;
  } catch (const wimble::Error& error) {
    return error.status();
  }
}

class Api : public testing::Test {
 protected:
  MemoryStorage files;
  wimble_storage storage = files.callbacks();
  wimble::Context context{{.threads = 1, .storage = &storage}};
};

TEST_F(Api, ScansTakesAndSplitsFiles) {
  for (const char* name : {"a.vortex", "a.lance"}) {
    context.WriteFile(name, NumberStream(0, 1000).get());
    const wimble::File file = context.OpenFile(name);
    EXPECT_EQ(Drain(file.Scan({.filter = "n > 5", .offset = 1, .limit = 2}).Read()),
              Numbers({7, 8}));
    EXPECT_EQ(Drain(file.Scan().Take(std::vector<uint64_t>{9, 2, 9})), Numbers({9, 2, 9}));
    const wimble::Scanner scanner = file.Scan({.filter = "n % 400 = 0", .split_rows = 400});
    const std::vector<wimble_range> splits = scanner.Splits();
    ASSERT_EQ(splits.size(), 3);
    EXPECT_EQ(Drain(scanner.Read({.rows = &splits[1]})), Numbers({400}));
  }
}

// The emulator's device memory is the host's.
TEST_F(Api, ReadsOntoADevice) {
  context.WriteFile("a.vortex", NumberStream(0, 1000).get(), {.for_cuda = true});
  context.WriteFile("a.lance", NumberStream(0, 1000).get());
  setenv("WIMBLE_CUDA_LIBRARY", "/absent/libwimble_cuda.so", 1);
  EXPECT_EQ(StatusOf([&] { context.OpenFile("a.vortex").ToDevice(); }), WIMBLE_UNSUPPORTED);
  setenv("WIMBLE_CUDA_LIBRARY", WIMBLE_EMULATOR, 1);
  for (const std::string name : {"a.vortex", "a.lance"}) {
    const wimble::File file = context.OpenFile(name);
    const wimble_range rows{7, 10};
    wimble::Schema schema;
    ArrowDeviceArray exported{};
    {
      const wimble::DeviceBatch batch = file.ToDevice({.rows = &rows});
      EXPECT_EQ(batch.Fallback(0).has_value(), name == "a.lance");
      EXPECT_EQ(StatusOf([&] { batch.Tensor(1); }), WIMBLE_INVALID_ARGUMENT);
      DLManagedTensorVersioned* tensor = batch.Tensor(0);
      EXPECT_EQ(static_cast<int64_t*>(tensor->dl_tensor.data)[2], 9);
      tensor->deleter(tensor);
      batch.Export(schema.get(), &exported);
    }
    EXPECT_STREQ(schema->children[0]->name, "n");
    const auto* first = static_cast<const int64_t*>(exported.array.children[0]->buffers[1]);
    EXPECT_EQ(Numbers(first, first + exported.array.length), Numbers({7, 8, 9}));
    exported.array.release(&exported.array);
    EXPECT_EQ(StatusOf([&] { file.ToDevice({.memory_limit = 100}); }), WIMBLE_LIMIT);
    EXPECT_EQ(StatusOf([&] { file.ToDevice({.device = 1}); }), WIMBLE_UNSUPPORTED);
  }
  unsetenv("WIMBLE_CUDA_LIBRARY");
}

TEST_F(Api, ChangesTables) {
  const wimble::Table first =
      context.WriteTable("t", NumberStream(0, 4).get(), {.max_rows_per_file = 2});
  const wimble::Table last =
      first.Delete("n = 1").Upsert({"n"}, NumberStream(3, 5).get()).Compact();
  EXPECT_EQ(Drain(last.Scan().Read()), Numbers({0, 2, 3, 4}));
  EXPECT_EQ(context.OpenTable("t").version(), last.version());
  EXPECT_EQ(Drain(context.OpenTable("t", {.version = 1}).Scan().Read()), Numbers({0, 1, 2, 3}));
  EXPECT_EQ(StatusOf([&] { context.OpenTable("t", {.tag = "absent"}); }), WIMBLE_NOT_FOUND);
}

TEST_F(Api, CommitsStagedRowsOnce) {
  const wimble_write_options append{.format = "vortex", .mode = WIMBLE_APPEND};
  const std::vector too_early{context.Stage("t", NumberStream(7, 8).get(), append)};
  context.WriteTable("t", NumberStream(0, 1).get(), append);
  EXPECT_EQ(StatusOf([&] { context.Commit("t", too_early, append); }), WIMBLE_CONFLICT);

  std::vector staged{context.Stage("t", NumberStream(2, 3).get(), append)};
  EXPECT_EQ(StatusOf([&] { context.Commit("t", std::vector{staged[0], staged[0]}, append); }),
            WIMBLE_INVALID_ARGUMENT);
  context.WriteTable("t", NumberStream(1, 2).get(), append);
  staged.push_back(context.Stage("t", NumberStream(3, 4).get(), append));
  EXPECT_EQ(Drain(context.Commit("t", staged, append).Scan().Read()), Numbers({0, 1, 2, 3}));
  std::swap(staged[0], staged[1]);
  context.Commit("t", staged, append);
  EXPECT_EQ(context.OpenTable("t").Scan().Count(), 4);

  context.WriteTable("other", NumberStream(0, 1).get(), append);
  EXPECT_EQ(StatusOf([&] { context.Commit("other", staged, append); }), WIMBLE_NOT_FOUND);
  EXPECT_EQ(context.OpenTable("other").version(), 1);
}

TEST_F(Api, StopsAndLimits) {
  context.WriteFile("a.vortex", NumberStream(0, 1000).get());
  const wimble::Stop stop;
  wimble::Stream rows =
      context.OpenFile("a.vortex").Scan({.batch_size = 1}).Read({.stop = stop.get()});
  EXPECT_TRUE(rows.Next());
  stop.Request();
  EXPECT_EQ(StatusOf([&] { rows.Next(); }), WIMBLE_CANCELLED);
  NumberStream unread(0, 1);
  EXPECT_EQ(StatusOf([&] { context.WriteTable("t", unread.get(), {.stop = stop.get()}); }),
            WIMBLE_CANCELLED);
  EXPECT_TRUE(unread.released());
  const wimble::Context cramped({.memory_limit = 1, .storage = &storage});
  EXPECT_EQ(StatusOf([&] { cramped.OpenFile("a.vortex"); }), WIMBLE_LIMIT);
}

TEST_F(Api, NeverWaitsForItsExecutor) {
  using Tasks = std::vector<std::pair<void (*)(void*), void*>>;
  Tasks held;
  const wimble_executor idle{.user = &held,
                             .submit = [](void* user, void (*run)(void*), void* task) {
                               static_cast<Tasks*>(user)->emplace_back(run, task);
                             }};
  context.WriteFile("a.lance", NumberStream(0, 1000).get());
  const wimble_context_options options{.threads = 4, .executor = &idle, .storage = &storage};
  const wimble_scan_options scan{.filter = "n % 2 = 0", .split_rows = 100};
  EXPECT_EQ(wimble::Context(options).OpenFile("a.lance").Scan(scan).Count(), 500);
  EXPECT_FALSE(held.empty());
  for (const auto& [run, task] : held) run(task);
}

// Opens, changes and reads a table of each format, with everything supplied by the host.
void LiveThrough(const wimble::Context& context, const std::string& name) {
  for (const char* format : {"lance", "vortex"}) {
    const wimble_write_options options{.format = format, .max_rows_per_file = 500};
    context.WriteTable(name + format, NumberStream(0, 1500).get(), options).Delete("n % 2 = 1");
    const wimble::Table table =
        context.OpenTable(name + format).Upsert({"n"}, NumberStream(1498, 1500).get()).Compact();
    EXPECT_EQ(Drain(table.Scan({.filter = "n > 1495"}).Read()), Numbers({1496, 1498, 1499}));
    EXPECT_EQ(Drain(table.Scan().Take(std::vector<uint64_t>{300, 1})), Numbers({600, 2}));
  }
}

TEST_F(Api, RunsOnAnInlineExecutorAndRemoteStorage) {
  const wimble_executor at_once{.submit = [](void*, void (*run)(void*), void* task) { run(task); }};
  storage.remote = true;
  LiveThrough(wimble::Context({.threads = 4, .executor = &at_once, .storage = &storage}), "t");
}

TEST_F(Api, SurvivesAnAllocatorThatFailsAndReturnsAllItsMemory) {
  struct Heap {
    int64_t allowed;
    size_t in_use = 0;
  };
  wimble_allocator allocator{.allocate = [](void* user, size_t size, size_t alignment) -> void* {
    Heap& heap = *static_cast<Heap*>(user);
    if (heap.allowed-- <= 0) return nullptr;
    heap.in_use += size;
    return ::operator new(size, std::align_val_t{alignment});
  }};
  allocator.free = [](void* user, void* bytes, size_t size) {
    static_cast<Heap*>(user)->in_use -= size;
    ::operator delete(bytes, std::align_val_t{64});
  };
  wimble_status status = WIMBLE_LIMIT;
  for (int64_t allowed = 0; status == WIMBLE_LIMIT; allowed += 1 + allowed / 8) {
    Heap heap{allowed};
    allocator.user = &heap;
    status = StatusOf([&] {
      LiveThrough(wimble::Context({.threads = 1, .allocator = &allocator, .storage = &storage}),
                  std::to_string(allowed));
    });
    EXPECT_EQ(heap.in_use, 0) << allowed;
  }
  EXPECT_EQ(status, WIMBLE_OK) << wimble_last_error();
}

TEST_F(Api, RefusesBadArguments) {
  wimble_file* file = nullptr;
  EXPECT_EQ(wimble_file_open(nullptr, "a", nullptr, &file), WIMBLE_INVALID_ARGUMENT);
  EXPECT_EQ(wimble_file_open(context.get(), nullptr, nullptr, &file), WIMBLE_INVALID_ARGUMENT);
  EXPECT_EQ(wimble_file_open(context.get(), "a", nullptr, &file), WIMBLE_NOT_FOUND);
  EXPECT_STREQ(wimble_last_error(), "a: cannot open it: it is not in the map");

  struct {
    wimble_open_options known{.size = sizeof(wimble_open_options) + 8};
    uint64_t later = 0;
  } longer;
  EXPECT_EQ(wimble_file_open(context.get(), "a", &longer.known, &file), WIMBLE_NOT_FOUND);
  longer.later = 1;
  EXPECT_EQ(wimble_file_open(context.get(), "a", &longer.known, &file), WIMBLE_UNSUPPORTED);
  EXPECT_EQ(file, nullptr);

  int releases = 0;
  const wimble_allocator lacking{.user = &releases,
                                 .release = [](void* user) { ++*static_cast<int*>(user); }};
  EXPECT_EQ(StatusOf([&] { wimble::Context({.allocator = &lacking}); }), WIMBLE_INVALID_ARGUMENT);
  EXPECT_EQ(releases, 1);
}

}  // namespace
