// Builders of the shapes that have one fixed-size slot a row.
#pragma once

#include "array/builder.h"

namespace wimble {

class NullBuilder final : public Builder {
 public:
  NullBuilder(TypePtr type, Memory& memory) : Builder(std::move(type), memory) {}

  uint64_t length() const override { return length_; }
  void Reserve(uint64_t /*count*/) override {}
  void AppendBlanks(uint64_t count) override { length_ += count; }

 private:
  void AppendValues(const Array& /*source*/, RowRange range) override { length_ += range.size(); }
  void AppendPickedValues(const Array& /*source*/, std::span<const uint32_t> picks) override {
    length_ += picks.size();
  }
  void FinishValues(Array& /*array*/) override {}

  uint64_t length_ = 0;
};

class BoolBuilder final : public Builder {
 public:
  BoolBuilder(TypePtr type, Memory& memory) : Builder(std::move(type), memory), bits_(memory) {}

  // Appending to these appends rows.
  Bitmap& bits() { return bits_; }

  uint64_t length() const override { return bits_.size(); }
  void Reserve(uint64_t count) override { bits_.Reserve(length() + count); }
  void AppendBlanks(uint64_t count) override { bits_.AppendSame(false, count); }

 private:
  void AppendValues(const Array& source, RowRange range) override {
    bits_.Append(source.values.data(), range.begin, range.size());
  }
  void AppendPickedValues(const Array& source, std::span<const uint32_t> picks) override {
    bits_.AppendPicked(source.values.data(), picks);
  }
  void FinishValues(Array& array) override { array.values = bits_.Finish(); }

  Bitmap bits_;
};

class FixedBuilder final : public Builder {
 public:
  FixedBuilder(TypePtr type, Memory& memory)
      : Builder(std::move(type), memory), width_(this->type()->width()), bytes_(memory) {}

  size_t width() const { return width_; }

  // Appends `count` rows for the caller to write, and returns the first.
  template <class T = uint8_t>
  T* Extend(uint64_t count) {
    length_ += count;
    return reinterpret_cast<T*>(bytes_.Extend(CheckedMultiply(count, width_)));
  }
  // Where Extend(count) would put them.
  template <class T = uint8_t>
  T* Spare(uint64_t count) {
    Reserve(count);
    return reinterpret_cast<T*>(bytes_.end());
  }
  // The last `count` rows, to rewrite.
  template <class T = uint8_t>
  T* Tail(uint64_t count) {
    return reinterpret_cast<T*>(bytes_.end() - count * width_);
  }

  // Appends integers of any width, extending or truncating them to the builder's.
  void AppendIntegers(NumberType type, const void* values, size_t count);

  uint64_t length() const override { return length_; }
  void Reserve(uint64_t count) override {
    bytes_.Reserve(CheckedMultiply(length_ + count, width_));
  }
  void AppendBlanks(uint64_t count) override;

 private:
  void AppendValues(const Array& source, RowRange range) override;
  void AppendPickedValues(const Array& source, std::span<const uint32_t> picks) override;
  void FinishValues(Array& array) override { array.values = bytes_.Finish(); }

  size_t width_;
  Vec<uint8_t> bytes_;
  uint64_t length_ = 0;
};

}  // namespace wimble
