#include "support/arrays.h"

#include <algorithm>

namespace wimble {

Memory& TestMemory() {
  static const auto memory = std::make_shared<Memory>(MakeBufferPool());
  return *memory;
}

Buffer BitsOf(const std::vector<bool>& bits) {
  Buffer buffer = TestMemory().AllocateZeroed(CeilDiv(bits.size(), 8));
  for (size_t i = 0; i < bits.size(); ++i) buffer.Mutable()[i / 8] |= bits[i] ? 1 << (i % 8) : 0;
  return buffer;
}

Buffer IntegersOf(const std::vector<int64_t>& values, size_t width) {
  Buffer buffer = TestMemory().Allocate(values.size() * width);
  for (size_t i = 0; i < values.size(); ++i) {
    const Int256 wide(values[i]);
    std::memcpy(buffer.Mutable() + i * width, &wide, width);
  }
  return buffer;
}

Array WithValidity(Array array, const std::vector<bool>& valid) {
  const bool has_nulls = std::find(valid.begin(), valid.end(), false) != valid.end();
  array.validity = has_nulls ? BitsOf(valid) : Buffer();
  return array;
}

Array BoolArray(const std::vector<std::optional<bool>>& rows) {
  std::vector<bool> values;
  for (const auto& row : rows) values.push_back(row.value_or(false));
  return WithValidity({MakeType(TypeId::kBool), rows.size(), {}, BitsOf(values)}, Presence(rows));
}

Array TextArray(const std::vector<std::optional<std::string>>& rows, TypeId id) {
  Array array{MakeType(id), rows.size()};
  std::string text;
  std::vector<int64_t> offsets{0};
  std::vector<StringView> views;
  for (const auto& row : rows) {
    const std::string value = row.value_or("");
    StringView& view = views.emplace_back(StringView{.size = static_cast<uint32_t>(value.size())});
    if (view.is_inline()) {
      value.copy(view.inline_text(), value.size());
    } else {
      view.prefix = LoadAt<uint32_t>(value.data());
      view.offset = text.size();
    }
    text += value;
    offsets.push_back(std::ssize(text));
  }
  array.values = array.type->shape() == Shape::kText ? IntegersOf(offsets, array.type->width())
                                                     : BufferOf(views);
  array.data = {TestMemory().Copy(AsBytes(text))};
  return WithValidity(array, Presence(rows));
}

Array ListArray(const std::vector<int64_t>& offsets, Array elements, TypeId id) {
  const TypePtr type = MakeListType(id, {"item", elements.type});
  return {.type = type,
          .length = offsets.size() - 1,
          .values = IntegersOf(offsets, type->width()),
          .children = {std::move(elements)}};
}

Array StructArray(const std::vector<std::pair<std::string, Array>>& fields) {
  Array array;
  std::vector<Field> types;
  for (const auto& [name, field] : fields) {
    types.push_back({name, field.type});
    array.children.push_back(field);
    array.length = field.length;
  }
  array.type = MakeStructType(std::move(types));
  return array;
}

Array DictionaryArray(Array indices, Array values, bool ordered) {
  indices.type = MakeDictionaryType(indices.type, values.type, ordered);
  indices.children = {std::move(values)};
  return indices;
}

}  // namespace wimble
