#pragma once

#include <cassert>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "base/bytes.h"

namespace wimble {

// Every buffer from a Memory is followed by this many bytes that a kernel may read, and that the
// buffer's producer may overwrite. Buffers imported from a host have no such padding.
inline constexpr size_t kBufferPadding = 64;

// Keeps a buffer's bytes alive. It may be destroyed on any thread.
class BufferOwner {
 public:
  virtual ~BufferOwner() = default;
  virtual bool padded() const { return false; }
  virtual void LeaveBudget() {}
};

// Shared bytes, immutable once their producer has filled them. Copying a Buffer copies no bytes.
class Buffer {
 public:
  Buffer() = default;
  Buffer(std::shared_ptr<BufferOwner> owner, const void* data, size_t size)
      : owner_(std::move(owner)), data_(static_cast<const uint8_t*>(data)), size_(size) {}

  // Outside any budget and without padding.
  static Buffer Own(std::string bytes);

  const uint8_t* data() const { return data_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Bytes bytes() const { return {data_, size_}; }
  bool padded() const { return owner_ && owner_->padded(); }

  template <class T>
  const T* As() const {
    return reinterpret_cast<const T*>(data_);
  }
  // For the producer only, before the buffer is shared.
  template <class T = uint8_t>
  T* Mutable() const {
    return const_cast<T*>(As<T>());
  }

  Buffer Slice(size_t offset, size_t size) const {
    assert(offset <= size_ && size <= size_ - offset);
    return {owner_, data_ + offset, size};
  }

  // Stops counting the whole allocation against the memory limit: the host holds it now.
  void LeaveBudget() const {
    if (owner_) owner_->LeaveBudget();
  }

 private:
  std::shared_ptr<BufferOwner> owner_;
  const uint8_t* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace wimble
