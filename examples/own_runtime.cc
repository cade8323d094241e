// An engine that keeps its storage, its threads and its memory to itself. It copies a file into a
// table, a split on each of its threads and all in one commit, and sums a column of int64.
//
//   ./own_runtime trips.vortex id "tip > 10"

#include <atomic>
#include <fstream>
#include <future>
#include <iostream>
#include <sstream>
#include <wimble/wimble.hpp>

#include "memory_storage.h"

namespace {

// A real engine has a pool.
class Threads {
 public:
  wimble_executor callbacks() {
    return {.user = this, .submit = [](void* user, void (*run)(void*), void* task) {
              Threads& self = *static_cast<Threads*>(user);
              const std::lock_guard guard(self.mutex_);
              self.tasks_.push_back(std::async(std::launch::async, run, task));
            }};
  }

 private:
  std::mutex mutex_;
  std::vector<std::future<void>> tasks_;  // Destroying one waits for it.
};

std::atomic<size_t> bytes_in_use = 0;

void* Allocate(void*, size_t size, size_t alignment) {
  void* bytes = std::aligned_alloc(alignment, (size + alignment - 1) / alignment * alignment);
  if (bytes != nullptr) bytes_in_use += size;
  return bytes;
}

void Free(void*, void* bytes, size_t size) {
  bytes_in_use -= size;
  std::free(bytes);
}

wimble::Table CopyBySplits(const wimble::Context& context, const wimble::Scanner& scanner) {
  std::vector<std::future<std::string>> workers;
  for (const wimble_range split : scanner.Splits()) {
    workers.push_back(std::async(std::launch::async, [&, split] {
      return context.Stage("copy", scanner.Read({.rows = &split, .on_caller_only = true}).get());
    }));
  }
  std::vector<std::string> staged;
  for (auto& worker : workers) staged.push_back(worker.get());
  return context.Commit("copy", staged);
}

int64_t Sum(const wimble::Table& table, const char* column, const std::string& filter) {
  const char* columns[] = {column, nullptr};
  const std::string where = "(" + filter + ") AND `" + column + "` IS NOT NULL";
  const wimble::Scanner scanner = table.Scan({.columns = columns, .filter = where.c_str()});
  if (std::string_view(scanner.schema()->children[0]->format) != "l") {
    throw std::invalid_argument("the column is not of int64");
  }
  int64_t sum = 0;
  wimble::Stream rows = scanner.Read();
  while (const std::optional<wimble::Batch> batch = rows.Next()) {
    const ArrowArray& values = *(*batch)->children[0];
    for (int64_t i = 0; i < values.length; ++i) {
      sum += static_cast<const int64_t*>(values.buffers[1])[values.offset + i];
    }
  }
  return sum;
}

void Run(const char* path, const char* column, const char* filter) {
  MemoryStorage files;
  files.Put("input", (std::ostringstream() << std::ifstream(path).rdbuf()).str());
  Threads threads;
  const wimble_storage storage = files.callbacks();
  const wimble_executor executor = threads.callbacks();
  const wimble_allocator allocator{.allocate = Allocate, .free = Free};
  const wimble::Context context({.threads = 4,
                                 .memory_limit = 1 << 30,
                                 .executor = &executor,
                                 .allocator = &allocator,
                                 .storage = &storage});

  const wimble::Table table = CopyBySplits(context, context.OpenFile("input").Scan());
  std::cout << "version " << table.version() << ", sum " << Sum(table, column, filter) << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: " << argv[0] << " FILE COLUMN FILTER\n";
    return 2;
  }
  try {
    Run(argv[1], argv[2], argv[3]);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
  std::cout << bytes_in_use << " bytes are still in use\n";
}
