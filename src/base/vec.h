#pragma once

#include <algorithm>
#include <span>
#include <type_traits>
#include <utility>

#include "base/memory.h"

namespace wimble {

// A growable array of plain values, within the budget. Unlike std::vector it leaves new elements
// unwritten, is followed by kBufferPadding, and turns into a Buffer without a copy.
template <class T>
class Vec {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  explicit Vec(Memory& memory) : memory_(&memory) {}
  Vec(Memory& memory, size_t size) : memory_(&memory) { Resize(size); }
  Vec(Memory& memory, size_t size, const T& value) : Vec(memory, size) {
    std::fill_n(data(), size, value);
  }
  Vec(Vec&& other) noexcept
      : memory_(other.memory_),
        storage_(std::exchange(other.storage_, {})),
        size_(std::exchange(other.size_, 0)) {}
  Vec& operator=(Vec&& other) noexcept {
    memory_ = other.memory_;
    storage_ = std::exchange(other.storage_, {});
    size_ = std::exchange(other.size_, 0);
    return *this;
  }

  Memory& memory() const { return *memory_; }
  size_t size() const { return size_; }
  size_t capacity() const { return storage_.size() / sizeof(T); }
  bool empty() const { return size_ == 0; }
  T* data() { return storage_.Mutable<T>(); }
  const T* data() const { return storage_.As<T>(); }
  T* begin() { return data(); }
  T* end() { return data() + size_; }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size_; }
  T& operator[](size_t index) { return data()[index]; }
  const T& operator[](size_t index) const { return data()[index]; }
  T& back() { return data()[size_ - 1]; }
  const T& back() const { return data()[size_ - 1]; }

  void Reserve(size_t count) {
    if (count > capacity() || data() == nullptr) Reallocate(std::max(count, 2 * capacity()));
  }
  void Resize(size_t size) {
    Reserve(size);
    size_ = size;
  }
  // Adds `count` unwritten elements, and returns the first.
  T* Extend(size_t count) {
    Resize(CheckedAdd(size_, count));
    return end() - count;
  }
  void Push(T value) {
    if (size_ == capacity()) Reallocate(std::max<size_t>(16, 2 * size_));
    data()[size_++] = value;
  }
  void Append(std::span<const T> values) {
    CopyBytes(Extend(values.size()), values.data(), values.size_bytes());
  }

  // Hands over the elements, leaving this empty. The result's data() is never null.
  Buffer Finish() {
    Reserve(0);
    return std::exchange(storage_, {}).Slice(0, std::exchange(size_, 0) * sizeof(T));
  }

 private:
  [[gnu::noinline]] void Reallocate(size_t count) {
    Buffer grown = memory_->AllocateArray<T>(count);
    CopyBytes(grown.Mutable(), storage_.data(), size_ * sizeof(T));
    storage_ = std::move(grown);
  }

  Memory* memory_;
  Buffer storage_;
  size_t size_ = 0;
};

}  // namespace wimble
