// The structs of Arrow's C interfaces, and an owner for them.
#pragma once

#include <wimble/arrow.h>

#include <cstdint>

namespace wimble {

// Owns one of the three structs, and releases it unless it has been moved on.
template <class Struct>
class ArrowOwner {
 public:
  ArrowOwner() = default;
  // Takes over `source`, which is left marked as released.
  explicit ArrowOwner(Struct* source) {
    if (source == nullptr) return;
    owned_ = *source;
    source->release = nullptr;
  }
  ArrowOwner(ArrowOwner&& other) noexcept : ArrowOwner(&other.owned_) {}
  ~ArrowOwner() {
    if (!released()) owned_.release(&owned_);
  }

  bool released() const { return owned_.release == nullptr; }
  Struct* get() { return &owned_; }
  Struct* operator->() { return &owned_; }
  Struct& operator*() { return owned_; }

 private:
  Struct owned_{};
};

// Stands in for a buffer without bytes: it is aligned, and reads as one offset of zero.
alignas(64) inline constexpr uint8_t kEmptyArrowBuffer[64] = {};

}  // namespace wimble
