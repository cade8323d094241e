#include "lance/write/array_encodings.h"

#include <algorithm>

#include "array/builder.h"
#include "lance/write/blocks.h"
#include "lance/write/dictionary.h"
#include "lance/write/plain_values.h"

namespace wimble::lance {
namespace {

enum class Nulls : uint8_t { kNone = 1, kSome, kAll };

std::string FlatEncoding(uint64_t bits, size_t buffer, General general = {}) {
  MessageWriter flat;
  flat.Number(1, bits).Blob(2, MessageWriter().Number(1, buffer).Finish());
  if (general.scheme != Compression::kNone) {
    const std::string_view name = general.scheme == Compression::kLz4 ? "lz4" : "zstd";
    flat.Blob(3, MessageWriter().Blob(1, name).Present(2, int64_t{general.level}).Finish());
  }
  return OneOf(ArrayArm::kFlat, flat);
}

std::string Nullable(Nulls nulls, MessageWriter& fields) {
  return MessageWriter()
      .Blob(static_cast<uint32_t>(ArrayArm::kNullable), OneOf(nulls, fields))
      .Finish();
}

std::string NoNulls(std::string_view values) {
  return Nullable(Nulls::kNone, MessageWriter().Blob(1, values));
}

std::string FixedListEncoding(uint64_t size, std::string_view items) {
  return OneOf(ArrayArm::kFixedList, MessageWriter().Number(1, size).Blob(2, items));
}

// Of a packed struct's field, where only the sizes matter.
std::string PackedFieldEncoding(const Type& type) {
  return NoNulls(type.id == TypeId::kFixedSizeList
                     ? FixedListEncoding(type.size, PackedFieldEncoding(*type.children[0].type))
                     : FlatEncoding(8 * type.width(), 0));
}

// Gathers one page's buffers. Its methods return the encoding of what they add.
class ArrayPage {
 public:
  ArrayPage(const Settings& settings, Memory& memory) : settings_(settings), memory_(memory) {}

  std::vector<Buffer> TakeBuffers() { return std::move(buffers_); }

  // Returns nothing if a dictionary's indices cannot number the values.
  std::optional<std::string> Add(const Array& values, const Type& stored) {
    if (stored.id == TypeId::kDictionary) return AddDeclaredDictionary(values, stored);
    if (stored.id == TypeId::kStruct) return AddPacked(values, stored);
    if (stored.shape() == Shape::kList) {
      const uint64_t count = values.values.As<uint32_t>()[values.length];
      return OneOf(ArrayArm::kList,
                   MessageWriter().Blob(1, AddEnds(values)).Number(2, count + 1).Number(3, count));
    }
    if (!stored.is_text()) return AddFixed(values, stored, 0);
    std::optional<std::string> encoding;
    if (stored.id == TypeId::kString) encoding = TryDictionary(values);
    return encoding ? encoding : AddText(values);
  }

 private:
  std::string AddFlat(Buffer bytes, uint64_t bits, General general = {}) {
    buffers_.push_back(std::move(bytes));
    return FlatEncoding(bits, buffers_.size() - 1, general);
  }

  std::string AddBits(const Buffer& bits, uint64_t count) {
    return AddFlat(Bitmap(memory_, bits.data(), count).Finish().Slice(0, CeilDiv(count, 8)), 1);
  }

  // `hidden` of the rows lie beneath a null.
  std::string AddFixed(const Array& values, const Type& stored, uint64_t hidden) {
    const uint64_t absent = std::max(hidden, values.CountNulls());
    MessageWriter fields;
    if (absent == values.length) return Nullable(Nulls::kAll, fields);
    if (absent > hidden) fields.Blob(1, AddBits(values.validity, values.length));
    std::string inner;
    if (stored.id == TypeId::kFixedSizeList) {
      inner = FixedListEncoding(stored.size, AddFixed(values.children[0], *stored.children[0].type,
                                                      absent * stored.size));
    } else if (stored.id == TypeId::kBool) {
      inner = AddBits(values.values, values.length);
    } else {
      inner = AddFlat(StoredBytes(values, stored, memory_), 8 * stored.width());
    }
    return absent > hidden ? Nullable(Nulls::kSome, fields.Blob(2, inner)) : NoNulls(inner);
  }

  // A null's end is raised by one more than the last.
  std::string AddEnds(const Array& values) {
    const uint32_t* offsets = values.values.As<uint32_t>();
    Vec<uint64_t> ends(memory_, values.length);
    for (uint64_t row = 0; row < ends.size(); ++row) ends[row] = offsets[row + 1] - offsets[0];
    if (const Validity valid = values.CopyValidity(memory_)) {
      valid->ForEach(false, [&, raise = ends.back() + 1](uint64_t row) { ends[row] += raise; });
    }
    return NoNulls(AddFlat(ends.Finish(), 64));
  }

  std::string AddText(const Array& values) {
    const JoinedStrings strings = StringsOf(values);
    Buffer text = values.data[0].Slice(strings.offsets[0], strings.size_bytes());
    const General general =
        text.empty() ? General{}
                     : settings_.compression.value_or(
                           General{settings_.compact ? Compression::kZstd : Compression::kNone});
    if (general.scheme != Compression::kNone) {
      Vec<uint8_t> compressed(memory_);
      AppendCompressed(text.bytes(), general, compressed);
      text = compressed.Finish();
    }
    MessageWriter binary;
    binary.Blob(1, AddEnds(values));
    binary.Blob(2, AddFlat(std::move(text), 8, general)).Number(3, strings.size_bytes() + 1);
    return OneOf(ArrayArm::kBinary, binary);
  }

  std::string AddPacked(const Array& rows, const Type& stored) {
    buffers_.push_back(Flatten(rows, stored, 0, memory_).planes[0].bits);
    MessageWriter packed;
    for (const Field& field : stored.children) packed.Blob(1, PackedFieldEncoding(*field.type));
    return OneOf(ArrayArm::kPackedStruct, packed.Blob(2, ""));
  }

  std::optional<Dictionary> BuildDictionary(const Array& values, uint64_t max_distinct) const {
    if (values.CountNulls() == values.length) {
      return Dictionary{Slice(values, 0, 0, memory_), Vec<uint32_t>(memory_, values.length, 0)};
    }
    std::optional<Vec<uint32_t>> valid_rows;
    if (const Validity valid = values.CopyValidity(memory_)) valid_rows = valid->ToIndices();
    return DictionaryBuilder(values, std::move(valid_rows), memory_).Build(max_distinct);
  }

  void SetNullIndices(const Array& values, uint32_t index, Dictionary& dictionary) const {
    if (const Validity valid = values.CopyValidity(memory_)) {
      valid->ForEach(false, [&](uint64_t row) { dictionary.indices[row] = index; });
    }
  }

  std::string AddDictionary(Dictionary dictionary, uint8_t index_width) {
    const Array& items = dictionary.items;
    const Array indices = ResizeIntegers(NumberArray(std::move(dictionary.indices)),
                                         {NumberKind::kUnsigned, index_width}, memory_);
    MessageWriter fields;
    fields.Blob(1, AddFixed(indices, *indices.type, 0));
    fields.Blob(2, items.type->is_text() ? AddText(items) : AddFixed(items, *items.type, 0));
    return OneOf(ArrayArm::kDictionary, fields.Number(3, items.length));
  }

  // Indices are bytes that count from 1, with 0 for null.
  std::optional<std::string> TryDictionary(const Array& values) {
    const double divisor = settings_.dictionary_divisor.value_or(2);
    std::optional<Dictionary> dictionary =
        BuildDictionary(values, std::min<uint64_t>(UINT8_MAX, values.length / divisor));
    if (!dictionary || dictionary->items.length == 0) return std::nullopt;
    for (uint32_t& index : dictionary->indices) ++index;
    SetNullIndices(values, 0, *dictionary);
    return AddDictionary(std::move(*dictionary), 1);
  }

  // Null is the last item.
  std::optional<std::string> AddDeclaredDictionary(const Array& values, const Type& stored) {
    const NumberType index = *stored.children[0].type->number();
    const bool has_nulls = values.CountNulls() != 0;
    const uint64_t most = std::min<Int128>(index.max(), UINT32_MAX) + (has_nulls ? 0 : 1);
    std::optional<Dictionary> dictionary = BuildDictionary(values, std::min(most, values.length));
    if (!dictionary) return std::nullopt;
    LeadWithCategories(settings_, most, *dictionary, memory_);
    if (has_nulls) {
      SetNullIndices(values, dictionary->items.length, *dictionary);
      const auto items = MakeBuilder(values.type, memory_);
      items->Append(dictionary->items);
      items->AppendNulls(1);
      dictionary->items = items->Finish();
    }
    return AddDictionary(std::move(*dictionary), index.width);
  }

  const Settings& settings_;
  Memory& memory_;
  std::vector<Buffer> buffers_;
};

struct ArrayWalker {
  void Walk(const SchemaField& field, const Array& rows) {
    if (field.is_blob()) return rows.length == 0 ? void() : visit_blobs(field, rows);
    const Type& type = *field.arrow.type;
    if (type.id == TypeId::kStruct && rows.CountNulls() != 0) {
      throw UnsupportedError("version 2.0 of the Lance format cannot hold a null struct");
    }
    if (type.id == TypeId::kStruct && !field.is_packed_struct()) {
      // Even without rows, since pylance looks at a struct's first page.
      MessageWriter nothing;
      pages.push_back({OneOf(ArrayArm::kStruct, nothing), {}, *field.column, rows.length});
    } else if (rows.length != 0) {
      AddPages(field, rows);
    }
    for (size_t i = 0; i < field.children.size(); ++i) {
      if (field.children[i].column) Walk(field.children[i], rows.children[i]);
    }
  }

  void AddPages(const SchemaField& field, const Array& rows) {
    ArrayPage page(settings[*field.column], memory);
    if (std::optional<std::string> encoding = page.Add(rows, *field.arrow.type)) {
      return pages.push_back(
          {std::move(*encoding), page.TakeBuffers(), *field.column, rows.length});
    }
    const uint64_t half = rows.length / 2;
    AddPages(field, Slice(rows, 0, half, memory));
    AddPages(field, Slice(rows, half, rows.length - half, memory));
  }

  std::span<const Settings> settings;
  Memory& memory;
  FunctionRef<void(const SchemaField&, const Array&)> visit_blobs;
  std::vector<EncodedPage> pages;
};

}  // namespace

std::vector<EncodedPage> EncodeArrays(
    const SchemaField& field, const Array& rows, std::span<const Settings> settings, Memory& memory,
    FunctionRef<void(const SchemaField&, const Array&)> visit_blobs) {
  ArrayWalker walker{settings, memory, visit_blobs};
  walker.Walk(field, rows);
  return std::move(walker.pages);
}

std::string PackedArrayEncoding(std::span<const uint64_t> field_bits) {
  MessageWriter packed;
  for (const uint64_t bits : field_bits) packed.Blob(1, NoNulls(FlatEncoding(bits, 0)));
  return OneOf(ArrayArm::kPackedStruct, packed.Blob(2, ""));
}

}  // namespace wimble::lance
