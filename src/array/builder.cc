#include "array/builder.h"

#include "array/flat_builders.h"
#include "array/nested_builders.h"
#include "array/text_builder.h"

namespace wimble {

void Builder::AppendNulls(uint64_t count) {
  AppendBlanks(count);
  ApplyValidity(Bitmap(memory(), count, false));
}

void Builder::Append(const Array& source, const Rows& rows) {
  if (rows.empty()) return;
  const RowRange bounds = rows.bounds();
  if (!rows.is_range()) {
    if (rows.base() == 0) return AppendPicked(source, rows.offsets());
    Vec<uint32_t> picks(memory(), rows.size());
    for (size_t i = 0; i < picks.size(); ++i) picks[i] = rows[i] - bounds.begin;
    return AppendPicked(Slice(source, bounds.begin, bounds.size(), memory()), picks);
  }
  const uint64_t first = length();
  AppendValues(source, bounds);
  if (source.validity.empty()) return;
  validity_.AppendSame(true, first - validity_.size());
  validity_.Append(source.validity.data(), bounds.begin, bounds.size());
}

void Builder::AppendPicked(const Array& source, std::span<const uint32_t> picks) {
  if (picks.empty()) return;
  const uint64_t first = length();
  AppendPickedValues(source, picks);
  if (source.validity.empty()) return;
  validity_.AppendSame(true, first - validity_.size());
  validity_.AppendPicked(source.validity.data(), picks);
}

void Builder::ApplyValidity(const Bitmap& valid) {
  validity_.AppendSame(true, length() - validity_.size());
  validity_.And(valid);
}

Array Builder::Finish() {
  Array array{.type = type_, .length = length()};
  if (type_->id != TypeId::kNull && validity_.size() != 0 &&
      validity_.Count() != validity_.size()) {
    validity_.AppendSame(true, array.length - validity_.size());
    array.validity = validity_.Finish();
  }
  FinishValues(array);
  return array;
}

std::unique_ptr<Builder> MakeBuilder(const TypePtr& type, Memory& memory) {
  switch (type->shape()) {
    case Shape::kNull:
      return std::make_unique<NullBuilder>(type, memory);
    case Shape::kBits:
      return std::make_unique<BoolBuilder>(type, memory);
    case Shape::kFixed:
      return std::make_unique<FixedBuilder>(type, memory);
    case Shape::kText:
      return MakeOffsetTextBuilder(type, memory);
    case Shape::kTextView:
      return MakeViewTextBuilder(type, memory);
    case Shape::kList:
      return std::make_unique<ListBuilder>(type, memory);
    case Shape::kFixedList:
      return std::make_unique<FixedListBuilder>(type, memory);
    case Shape::kStruct:
      return std::make_unique<StructBuilder>(type, memory);
    default:
      throw InvalidArgumentError("{} is not a plain type", ToString(*type));
  }
}

Array Take(const Array& source, std::span<const uint32_t> picks, Memory& memory) {
  const auto builder = MakeBuilder(source.type, memory);
  builder->Reserve(picks.size());
  builder->AppendPicked(source, picks);
  return builder->Finish();
}

Array Select(const Array& source, const Rows& rows, Memory& memory) {
  if (rows.size() == source.length) return source;
  const auto builder = MakeBuilder(source.type, memory);
  builder->Reserve(rows.size());
  builder->Append(source, rows);
  return builder->Finish();
}

Array Concatenate(const TypePtr& type, std::span<const Array> parts, Memory& memory) {
  if (parts.size() == 1 && parts[0].type == type) return parts[0];
  const auto builder = MakeBuilder(type, memory);
  uint64_t length = 0;
  for (const Array& part : parts) length += part.length;
  builder->Reserve(length);
  for (const Array& part : parts) builder->Append(part);
  return builder->Finish();
}

Array MakeNulls(const TypePtr& type, uint64_t length, Memory& memory) {
  const auto builder = MakeBuilder(type, memory);
  builder->AppendNulls(length);
  return builder->Finish();
}

}  // namespace wimble
