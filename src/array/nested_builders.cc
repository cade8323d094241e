#include "array/nested_builders.h"

#include <limits>

#include "array/range_appender.h"
#include "kernels/values.h"

namespace wimble {

ListBuilder::ListBuilder(TypePtr type, Memory& memory)
    : Builder(std::move(type), memory),
      offsets_(memory, 1, 0),
      elements_(MakeBuilder(this->type()->children[0].type, memory)) {}

void ListBuilder::AppendLists(std::span<const RowRange> extents) {
  uint64_t end = offsets_.back();
  uint64_t* to = offsets_.Extend(extents.size());
  for (const RowRange& extent : extents) *to++ = end += extent.size();
}

void ListBuilder::AppendLists(std::span<const uint64_t> offsets) {
  const uint64_t shift = offsets_.back() - offsets[0];
  uint64_t* to = offsets_.Extend(offsets.size() - 1);
  for (const uint64_t end : offsets.subspan(1)) *to++ = end + shift;
}

void ListBuilder::AppendBlanks(uint64_t count) {
  const uint64_t end = offsets_.back();
  std::fill_n(offsets_.Extend(count), count, end);
}

void ListBuilder::AppendValues(const Array& source, RowRange range) {
  const RowRange elements{source.OffsetAt(range.begin), source.OffsetAt(range.end)};
  const uint64_t shift = offsets_.back() - elements.begin;
  uint64_t* to = offsets_.Extend(range.size());
  VisitUnsigned(source.type->width(), [&]<class Offset>(Offset) {
    const Offset* ends = source.values.As<Offset>() + range.begin + 1;
    for (uint64_t i = 0; i < range.size(); ++i) to[i] = ends[i] + shift;
  });
  elements_->Append(source.children[0], elements);
}

void ListBuilder::AppendPickedValues(const Array& source, std::span<const uint32_t> picks) {
  RangeAppender appender(source.children[0], *elements_);
  for (const uint64_t row : picks) {
    const RowRange elements{source.OffsetAt(row), source.OffsetAt(row + 1)};
    AppendList(elements.size());
    appender.Add(elements);
  }
  appender.Flush();
}

void ListBuilder::FinishValues(Array& array) {
  array.children = {elements_->Finish()};
  assert(array.children[0].length == offsets_.back());
  const Array& entries = array.children[0];
  if (type()->id == TypeId::kMap && entries.CountNulls() + entries.children[0].CountNulls() != 0) {
    throw CorruptError("a map has a null key");
  }
  if (type()->width() == sizeof(uint64_t)) {
    array.values = offsets_.Finish();
    return;
  }
  if (offsets_.back() > std::numeric_limits<int32_t>::max()) {
    throw CapacityError("{} elements do not fit one array of lists", offsets_.back());
  }
  array.values = memory().AllocateArray<int32_t>(offsets_.size());
  Kernels<ValueKernels>().resize(kNumberTypeOf<uint64_t>, offsets_.data(), offsets_.size(),
                                 sizeof(int32_t), array.values.Mutable());
}

FixedListBuilder::FixedListBuilder(TypePtr type, Memory& memory)
    : Builder(std::move(type), memory),
      size_(this->type()->size),
      elements_(MakeBuilder(this->type()->children[0].type, memory)) {}

void FixedListBuilder::AppendBlanks(uint64_t count) {
  elements_->AppendBlanks(CheckedMultiply(count, size_));
  length_ += count;
}

void FixedListBuilder::AppendValues(const Array& source, RowRange range) {
  elements_->Append(source.children[0], RowRange{range.begin * size_, range.end * size_});
  length_ += range.size();
}

void FixedListBuilder::AppendPickedValues(const Array& source, std::span<const uint32_t> picks) {
  Reserve(picks.size());
  RangeAppender appender(source.children[0], *elements_);
  for (const uint64_t row : picks) appender.Add({row * size_, (row + 1) * size_});
  appender.Flush();
  length_ += picks.size();
}

StructBuilder::StructBuilder(TypePtr type, Memory& memory) : Builder(std::move(type), memory) {
  for (const Field& child : this->type()->children) {
    fields_.push_back(MakeBuilder(child.type, memory));
  }
}

void StructBuilder::Reserve(uint64_t count) {
  for (const auto& field : fields_) field->Reserve(count);
}

void StructBuilder::AppendBlanks(uint64_t count) {
  for (const auto& field : fields_) field->AppendBlanks(count);
  length_ += count;
}

void StructBuilder::AppendValues(const Array& source, RowRange range) {
  for (size_t i = 0; i < fields_.size(); ++i) fields_[i]->Append(source.children[i], range);
  length_ += range.size();
}

void StructBuilder::AppendPickedValues(const Array& source, std::span<const uint32_t> picks) {
  for (size_t i = 0; i < fields_.size(); ++i) fields_[i]->AppendPicked(source.children[i], picks);
  length_ += picks.size();
}

void StructBuilder::FinishValues(Array& array) {
  array.children.reserve(fields_.size());
  for (const auto& field : fields_) array.children.push_back(field->Finish());
}

}  // namespace wimble
