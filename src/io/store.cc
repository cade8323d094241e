#include "io/store.h"

#include <future>

namespace wimble {

void InputFile::ReadBatch(std::span<const ReadRequest> requests,
                          const std::function<void(std::exception_ptr)>& done) const {
  std::exception_ptr error;
  try {
    for (const ReadRequest& request : requests) Read(request.offset, request.into);
  } catch (...) {
    error = std::current_exception();
  }
  done(error);
}

void InputFile::ReadAll(std::span<const ReadRequest> requests) const {
  const auto outcome = std::make_shared<std::promise<std::exception_ptr>>();
  auto arrival = outcome->get_future();
  ReadBatch(requests, [outcome](const std::exception_ptr& error) { outcome->set_value(error); });
  if (const std::exception_ptr error = arrival.get()) std::rethrow_exception(error);
}

Buffer ReadWhole(const InputFile& input, Memory& memory) {
  Buffer contents = memory.AllocateArray<uint8_t>(input.size());
  if (input.size() != 0) input.Read(0, {contents.Mutable(), input.size()});
  return contents.Slice(0, input.size());
}

}  // namespace wimble
