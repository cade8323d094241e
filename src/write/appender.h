#pragma once

#include <string>

#include "io/store.h"

namespace wimble {

template <class T>
std::string_view ObjectBytes(const T& object) {
  return {reinterpret_cast<const char*>(&object), sizeof object};
}

// Appends to a file, gathering small pieces into fewer writes.
class Appender {
 public:
  explicit Appender(OutputFile& output) : output_(output) {}

  uint64_t size() const { return size_; }

  void Write(Bytes bytes);
  // Writes zeros up to a multiple of `alignment`.
  void Align(uint64_t alignment);
  void Flush();

 private:
  OutputFile& output_;
  uint64_t size_ = 0;
  std::string pending_;
};

}  // namespace wimble
