#include "io/store.h"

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

}  // namespace wimble
