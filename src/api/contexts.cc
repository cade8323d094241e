// Contexts, with the host's executor and allocator, and stops.

#include "api/boundary.h"

namespace wimble::boundary {
namespace {

class HostExecutor final : public Executor {
 public:
  HostExecutor(const wimble_executor& host, std::shared_ptr<void> user)
      : submit_(&Required(host.submit, "the executor's submit")), user_(std::move(user)) {}

  void Submit(std::function<void()> task) override {
    using Task = std::function<void()>;
    const auto run = [](void* erased) { (*std::unique_ptr<Task>(static_cast<Task*>(erased)))(); };
    submit_(user_.get(), run, new Task(std::move(task)));
  }

 private:
  decltype(wimble_executor::submit) submit_;
  std::shared_ptr<void> user_;
};

class HostAllocator final : public Allocator {
 public:
  HostAllocator(const wimble_allocator& host, std::shared_ptr<void> user)
      : allocate_(&Required(host.allocate, "the allocator's allocate")),
        free_(&Required(host.free, "the allocator's free")),
        user_(std::move(user)) {}

  void* Allocate(size_t size) override { return allocate_(user_.get(), size, kBufferAlignment); }
  void Free(void* bytes, size_t size) noexcept override { free_(user_.get(), bytes, size); }

 private:
  decltype(wimble_allocator::allocate) allocate_;
  decltype(wimble_allocator::free) free_;
  std::shared_ptr<void> user_;
};

// One of the host's structs, and what releases its `user`.
template <class Struct>
struct Supplied {
  explicit Supplied(const Struct* given)
      : is_given(given != nullptr),
        callbacks(ReadSized(given)),
        user(callbacks.user, [release = callbacks.release](void* own) {
          if (release != nullptr) release(own);
        }) {}

  bool is_given;
  Struct callbacks;
  std::shared_ptr<void> user;
};

wimble_context MakeContext(const wimble_context_options& options, wimble_context** out) {
  const Supplied executor(options.executor);
  const Supplied allocator(options.allocator);
  const Supplied storage(options.storage);
  Required(out, "out");
  const auto engine = std::make_shared<Context>(
      executor.is_given ? std::make_shared<HostExecutor>(executor.callbacks, executor.user)
                        : nullptr,
      allocator.is_given ? std::make_shared<HostAllocator>(allocator.callbacks, allocator.user)
                         : nullptr);
  if (options.threads != 0) engine->set_threads(options.threads);
  if (options.memory_limit != 0) engine->set_memory_limit(options.memory_limit);
  return {engine, storage.is_given ? AdoptStorage(storage.callbacks, storage.user) : nullptr,
          storage.callbacks.remote, !options.skip_checksums, !options.skip_syncs};
}

}  // namespace
}  // namespace wimble::boundary

namespace boundary = wimble::boundary;

wimble_status wimble_context_create(const wimble_context_options* options, wimble_context** out) {
  return boundary::Guard([&] {
    wimble_context context = boundary::MakeContext(boundary::ReadSized(options), out);
    *out = new wimble_context(std::move(context));
  });
}

void wimble_context_free(wimble_context* context) { delete context; }

wimble_status wimble_stop_create(wimble_stop** out) {
  return boundary::Guard([&] {
    wimble_stop*& result = boundary::Required(out, "out");
    result = new wimble_stop;
  });
}

void wimble_stop_request(wimble_stop* stop) {
  if (stop != nullptr) stop->token->RequestStop();
}

void wimble_stop_free(wimble_stop* stop) { delete stop; }
