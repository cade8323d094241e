// Builders of lists and structs. A caller fills the children through their own builders.
#pragma once

#include <vector>

#include "array/builder.h"

namespace wimble {

// Lists, large lists and maps.
class ListBuilder final : public Builder {
 public:
  ListBuilder(TypePtr type, Memory& memory);

  Builder& elements() { return *elements_; }
  // Appends a list of the next `size` elements, which may be appended before or after.
  void AppendList(uint64_t size) { offsets_.Push(offsets_.back() + size); }
  // Appends a list of the size of each extent.
  void AppendLists(std::span<const RowRange> extents);
  // Appends a list for each pair of neighbouring offsets.
  void AppendLists(std::span<const uint64_t> offsets);

  uint64_t length() const override { return offsets_.size() - 1; }
  void Reserve(uint64_t count) override { offsets_.Reserve(offsets_.size() + count); }
  void AppendBlanks(uint64_t count) override;

 private:
  void AppendValues(const Array& source, RowRange range) override;
  void AppendPickedValues(const Array& source, std::span<const uint32_t> picks) override;
  void FinishValues(Array& array) override;

  Vec<uint64_t> offsets_;
  std::unique_ptr<Builder> elements_;
};

class FixedListBuilder final : public Builder {
 public:
  FixedListBuilder(TypePtr type, Memory& memory);

  Builder& elements() { return *elements_; }
  // Counts rows whose elements the caller appends.
  void AddRows(uint64_t count) { length_ += count; }

  uint64_t length() const override { return length_; }
  void Reserve(uint64_t count) override { elements_->Reserve(CheckedMultiply(count, size_)); }
  void AppendBlanks(uint64_t count) override;

 private:
  void AppendValues(const Array& source, RowRange range) override;
  void AppendPickedValues(const Array& source, std::span<const uint32_t> picks) override;
  void FinishValues(Array& array) override { array.children = {elements_->Finish()}; }

  uint64_t size_;
  uint64_t length_ = 0;
  std::unique_ptr<Builder> elements_;
};

class StructBuilder final : public Builder {
 public:
  StructBuilder(TypePtr type, Memory& memory);

  Builder& field(size_t index) { return *fields_[index]; }
  // Counts rows whose fields the caller appends.
  void AddRows(uint64_t count) { length_ += count; }

  uint64_t length() const override { return length_; }
  void Reserve(uint64_t count) override;
  void AppendBlanks(uint64_t count) override;

 private:
  void AppendValues(const Array& source, RowRange range) override;
  void AppendPickedValues(const Array& source, std::span<const uint32_t> picks) override;
  void FinishValues(Array& array) override;

  uint64_t length_ = 0;
  std::vector<std::unique_ptr<Builder>> fields_;
};

}  // namespace wimble
