// An IPC file is a stream of messages between two marks. The footer only repeats them.
//
//   file      "ARROW1\0\0", the schema, any dictionaries, the record batches, the footer
//   message   0xFFFFFFFF, the size of a FlatBuffer (u32), that FlatBuffer, the body
//
// A batch lists a length for each field and the ranges of its buffers in the body, depth first.

#include "expr/arrow/ipc.h"

#include <array>
#include <map>

#include "codecs/zstd.h"
#include "expr/arrow/ipc_generated.h"
#include "expr/values/exact.h"

namespace wimble {
namespace {

using enum TypeId;
using Values = std::vector<Scalar>;

constexpr int8_t kZstdCodec = 1;

template <class T>
const T& Required(const T* part) {
  if (part == nullptr) throw CorruptError("a part of a message is missing");
  return *part;
}

std::string TextOf(const flatbuffers::String* text) { return text == nullptr ? "" : text->str(); }

// The elements of a vector of structs or longs may not be aligned.
template <class T, class Vector>
T ElementOf(const Vector* vector, size_t index) {
  if (vector == nullptr || index >= vector->size()) throw CorruptError("a batch is incomplete");
  return LoadAt<T>(vector->Data() + index * sizeof(T));
}

template <class T>
T Choose(int64_t code, std::initializer_list<std::pair<int64_t, T>> choices) {
  for (const auto& [key, choice] : choices) {
    if (key == code) return choice;
  }
  throw CorruptError("a type has the unknown parameter {}", code);
}

TimeUnit UnitFrom(int16_t code) {
  using enum TimeUnit;
  return Choose<TimeUnit>(code, {{0, kSecond}, {1, kMilli}, {2, kMicro}, {3, kNano}});
}

TypePtr IntegerType(const ipc::Int& type) {
  return MakeNumberType({type.is_signed() ? NumberKind::kSigned : NumberKind::kUnsigned,
                         Choose<uint8_t>(type.bits(), {{8, 1}, {16, 2}, {32, 4}, {64, 8}})});
}

TypePtr DecimalTypeFrom(const ipc::Decimal& type) {
  const auto [id, digits] =
      Choose<std::pair<TypeId, int32_t>>(type.bits(), {{32, {kDecimal32, 9}},
                                                       {64, {kDecimal64, 18}},
                                                       {128, {kDecimal128, 38}},
                                                       {256, {kDecimal256, kMaxDecimalDigits}}});
  if (type.precision() < 1 || type.precision() > digits) {
    throw CorruptError("a decimal has {} digits", type.precision());
  }
  return MakeDecimalType(id, type.precision(), type.scale());
}

// The type of a field's values, without its children.
TypePtr OwnType(const ipc::Field& field) {
  const auto size = [&] {
    return static_cast<uint32_t>(Required(static_cast<const ipc::Sized*>(field.type())).size());
  };
  switch (field.type_type()) {
    case ipc::Type::Int:
      return IntegerType(Required(field.type_as_Int()));
    case ipc::Type::Float:
      return MakeType(Choose<TypeId>(Required(field.type_as_Float()).precision(),
                                     {{0, kFloat16}, {1, kFloat32}, {2, kFloat64}}));
    case ipc::Type::Decimal:
      return DecimalTypeFrom(Required(field.type_as_Decimal()));
    case ipc::Type::Date:
      return MakeType(
          Choose<TypeId>(Required(field.type_as_Date()).unit(), {{0, kDate32}, {1, kDate64}}));
    case ipc::Type::Time: {
      const TimeUnit unit = UnitFrom(Required(field.type_as_Time()).unit());
      return MakeTemporalType(unit > TimeUnit::kMilli ? kTime64 : kTime32, unit);
    }
    case ipc::Type::Timestamp: {
      const auto& timestamp = Required(field.type_as_Timestamp());
      return MakeTemporalType(kTimestamp, UnitFrom(timestamp.unit()), TextOf(timestamp.zone()));
    }
    case ipc::Type::Duration:
      return MakeTemporalType(kDuration, UnitFrom(Required(field.type_as_Duration()).unit()));
    case ipc::Type::Interval:
      return MakeType(
          Choose<TypeId>(Required(field.type_as_Interval()).unit(),
                         {{0, kMonthInterval}, {1, kDayTimeInterval}, {2, kMonthDayNanoInterval}}));
    case ipc::Type::FixedSizeBinary:
      return MakeType({.id = kFixedSizeBinary, .size = size()});
    case ipc::Type::FixedSizeList:
      return MakeType({.id = kFixedSizeList, .size = size()});
    default:
      break;
  }
  constexpr auto kPlain = std::to_array<std::pair<ipc::Type, TypeId>>({
      {ipc::Type::Null, kNull},
      {ipc::Type::Bool, kBool},
      {ipc::Type::String, kString},
      {ipc::Type::LargeString, kLargeString},
      {ipc::Type::StringView, kStringView},
      {ipc::Type::Binary, kBinary},
      {ipc::Type::LargeBinary, kLargeBinary},
      {ipc::Type::BinaryView, kBinaryView},
      {ipc::Type::List, kList},
      {ipc::Type::LargeList, kLargeList},
      {ipc::Type::Struct, kStruct},
  });
  for (const auto& [code, id] : kPlain) {
    if (code == field.type_type()) return MakeType(id);
  }
  throw UnsupportedError("literals of the Arrow type '{}' are not supported",
                         ipc::EnumNameType(field.type_type()));
}

// Buffers and tables may overlap, and nulls take no bytes, so the file's size alone bounds nothing.
class Budget {
 public:
  explicit Budget(uint64_t file_size) : left_((uint64_t{64} << 20) + 128 * file_size) {}

  void Spend(uint64_t count, uint64_t size_bytes) {
    if (size_bytes != 0 && count > left_ / size_bytes) {
      throw LimitError("the literals are too large for the bytes that describe them");
    }
    left_ -= count * size_bytes;
  }

  Scalar Copy(const Scalar& value) {
    Charge(value);
    return value;
  }

 private:
  void Charge(const Scalar& value) {
    Spend(1, sizeof(Scalar));
    if (const auto* bytes = std::get_if<std::string>(&value.value)) Spend(1, bytes->size());
    if (const auto* items = std::get_if<Values>(&value.value)) {
      for (const Scalar& item : *items) Charge(item);
    }
  }

  uint64_t left_;
};

struct Column {
  TypePtr type;     // Of its values.
  TypePtr indices;  // Null unless it is a dictionary.
  int64_t dictionary_id = 0;
  std::vector<Column> children;
};

class Reader {
 public:
  explicit Reader(Bytes file) : input_(file, "the IPC file"), budget_(file.size()) {}

  IpcRow Read() {
    IpcRow row;
    const ipc::Schema& schema = ReadSchema();
    for (const ipc::KeyValue* pair : Required(schema.metadata())) {
      row.metadata.emplace_back(Text(pair->key()), Text(pair->value()));
    }
    std::vector<Field> fields;
    const std::vector<Column> columns = ReadColumns(schema.fields(), fields);

    const ipc::Message* message = &NextMessage();
    for (; message->header_type() == ipc::Header::DictionaryBatch; message = &NextMessage()) {
      const auto& dictionary = Required(message->header_as_DictionaryBatch());
      const auto column = dictionary_columns_.find(dictionary.id());
      if (column == dictionary_columns_.end() || dictionary.is_delta()) {
        throw CorruptError("dictionary {} is unexpected", dictionary.id());
      }
      Begin(Required(dictionary.batch()));
      dictionaries_[dictionary.id()] = ReadValues(column->second);
    }
    Begin(Required(message->header_as_RecordBatch()));
    for (const Column& column : columns) {
      Values values = ReadValues(column);
      if (values.empty()) throw CorruptError("a column has no rows");
      row.values.push_back(std::move(values[0]));
    }
    return row;
  }

  Vec<uint32_t> ReadNumbers(uint64_t most, Memory& memory) {
    std::vector<Field> fields;
    const std::vector<Column> columns = ReadColumns(ReadSchema().fields(), fields);
    if (columns.size() != 1 || columns[0].indices || columns[0].type->id != kUInt32) {
      throw CorruptError("the IPC file is not one column of uint32");
    }
    batch_ = &Required(NextMessage().header_as_RecordBatch());
    const auto node = ElementOf<ipc::FieldNode>(batch_->nodes(), 0);
    const uint64_t count = node.length();
    if (node.null_count() != 0 || node.length() != batch_->length() || count > most) {
      throw CorruptError("the IPC file has nulls, or a wrong number of rows");
    }
    NextBuffer();  // The validity.
    const Buffer values = Expand(NextBuffer(), memory);
    const Bytes used = Part(values.bytes(), 0, CheckedMultiply(count, sizeof(uint32_t)));
    Vec<uint32_t> numbers(memory, count);
    CopyBytes(numbers.data(), used.data(), used.size());
    if (input_.Read<uint32_t>() == UINT32_MAX && input_.Read<uint32_t>() != 0) {
      throw CorruptError("the IPC file has more than one batch");
    }
    return numbers;
  }

 private:
  // Valid until the next message is read.
  const ipc::Schema& ReadSchema() {
    if (!AsText(input_.Take(8)).starts_with("ARROW1")) throw CorruptError("not an Arrow IPC file");
    // Some writers pad the mark to 64 bytes.
    while (ByteReader(input_).Read<uint64_t>() == 0) input_.Take(8);
    const ipc::Schema& schema = Required(NextMessage().header_as_Schema());
    if (schema.endianness() != 0) throw UnsupportedError("the IPC file is big-endian");
    return schema;
  }

  // In a compressed batch, a buffer starts with its full size, or with -1 if it is stored as it is.
  Buffer Expand(Bytes stored, Memory& memory) const {
    if (batch_->compression() == nullptr || stored.empty()) return memory.Copy(stored);
    ByteReader in(stored, "a compressed buffer");
    const auto size = in.Read<uint64_t>();
    const Bytes frame = in.Take(in.remaining());
    if (size == UINT64_MAX) return memory.Copy(frame);
    if (batch_->compression()->codec() != kZstdCodec) {
      throw UnsupportedError("the IPC file is compressed, but not with zstd");
    }
    CheckZstdSize(frame, size);
    Buffer full = memory.Allocate(size);
    ZstdDecompress(frame, {full.Mutable(), size}, {});
    return full;
  }

  // Valid until the next call.
  const ipc::Message& NextMessage() {
    auto size = input_.Read<uint32_t>();
    if (size == UINT32_MAX) size = input_.Read<uint32_t>();
    const Bytes bytes = input_.Take(size);
    if (size >= FLATBUFFERS_MAX_BUFFER_SIZE) throw CorruptError("a message is too large");
    aligned_.assign(bytes.size() / 8 + 1, 0);
    CopyBytes(aligned_.data(), bytes.data(), bytes.size());
    flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(aligned_.data()), size,
                                   kMaxTypeDepth, /*max_tables=*/size);
    if (!ipc::VerifyMessageBuffer(verifier)) throw CorruptError("a message is malformed");
    const ipc::Message& message = *ipc::GetMessage(aligned_.data());
    body_ = input_.Take(message.body_size());
    return message;
  }

  std::string Text(const flatbuffers::String* text) {
    if (text != nullptr) budget_.Spend(1, text->size());
    return TextOf(text);
  }

  std::vector<Column> ReadColumns(const flatbuffers::Vector<flatbuffers::Offset<ipc::Field>>* list,
                                  std::vector<Field>& fields) {
    std::vector<Column> columns;
    if (list == nullptr) return columns;
    for (const ipc::Field* field : *list) {
      Column& column = columns.emplace_back(Column{OwnType(*field)});
      budget_.Spend(1, sizeof(Column) + column.type->zone.size());
      if (column.type->id >= kList) {
        Type nested = *column.type;
        column.children = ReadColumns(field->children(), nested.children);
        if (nested.id != kStruct && nested.children.size() != 1) {
          throw CorruptError("a list has {} children", nested.children.size());
        }
        column.type = MakeType(std::move(nested));
      }
      fields.push_back({Text(field->name()), column.type});
      if (const ipc::Dictionary* dictionary = field->dictionary()) {
        const Column values = std::exchange(column, {column.type});
        column.indices =
            dictionary->indices() ? IntegerType(*dictionary->indices()) : MakeType(kInt32);
        column.dictionary_id = dictionary->id();
        if (!dictionary_columns_.emplace(dictionary->id(), values).second) {
          throw CorruptError("two fields share dictionary {}", dictionary->id());
        }
      }
    }
    return columns;
  }

  void Begin(const ipc::RecordBatch& batch) {
    if (batch.compression() != nullptr) throw UnsupportedError("the IPC file is compressed");
    batch_ = &batch;
    next_node_ = next_buffer_ = next_count_ = 0;
  }

  static Bytes Part(Bytes bytes, uint64_t offset, uint64_t size) {
    if (offset > bytes.size() || size > bytes.size() - offset) {
      throw CorruptError("a value lies outside its buffer");
    }
    return bytes.subspan(offset, size);
  }

  static bool BitAt(Bytes bits, uint64_t row) {
    return GetBit(Part(bits, row / 8, 1).data(), row % 8);
  }

  static uint64_t OffsetAt(Bytes offsets, size_t width, uint64_t row) {
    uint64_t offset = 0;
    CopyBytes(&offset, Part(offsets, row * width, width).data(), width);
    return offset;
  }

  Bytes NextBuffer() {
    const auto range = ElementOf<ipc::BufferRange>(batch_->buffers(), next_buffer_++);
    return Part(body_, range.offset(), range.size());
  }

  // A field's share of a batch.
  struct Parts {
    Bytes validity;
    Bytes values;
    std::vector<Bytes> data;
    std::vector<Values> children;
  };

  Values ReadValues(const Column& column) {
    const auto node = ElementOf<ipc::FieldNode>(batch_->nodes(), next_node_++);
    budget_.Spend(node.length(), sizeof(Scalar));
    Values values(node.length(), Scalar{column.type});
    const Shape shape = column.indices ? Shape::kFixed : column.type->shape();
    if (shape == Shape::kNull) return values;

    Parts parts{NextBuffer()};
    if (shape != Shape::kFixedList && shape != Shape::kStruct) parts.values = NextBuffer();
    int64_t data_count = shape == Shape::kText ? 1 : 0;
    if (shape == Shape::kTextView) {
      data_count = ElementOf<int64_t>(batch_->data_buffer_counts(), next_count_++);
    }
    for (; data_count > 0; --data_count) parts.data.push_back(NextBuffer());
    for (const Column& child : column.children) parts.children.push_back(ReadValues(child));

    for (uint64_t row = 0; row < values.size(); ++row) {
      if (node.null_count() != 0 && !BitAt(parts.validity, row)) continue;
      values[row] = column.indices ? LookUp(column, parts, row) : ValueAt(column.type, parts, row);
    }
    return values;
  }

  Scalar LookUp(const Column& column, const Parts& parts, uint64_t row) {
    const Int256 index = ValueAt(column.indices, parts, row).exact();
    const Values& dictionary = dictionaries_[column.dictionary_id];
    if (index < 0 || index >= Int256(dictionary.size())) {
      throw CorruptError("an index lies outside its dictionary");
    }
    return budget_.Copy(dictionary[Truncate<int64_t>(index)]);
  }

  void CopyItems(const Values& from, uint64_t begin, uint64_t end, Values& to) {
    if (begin > end || end > from.size()) throw CorruptError("a value lies outside its child");
    for (uint64_t i = begin; i < end; ++i) to.push_back(budget_.Copy(from[i]));
  }

  Scalar TextValue(const TypePtr& type, Bytes bytes) {
    budget_.Spend(1, bytes.size());
    return {type, std::string(AsText(bytes))};
  }

  Scalar ValueAt(const TypePtr& type, const Parts& parts, uint64_t row) {
    const size_t width = type->width();
    const auto offset = [&](uint64_t at) { return OffsetAt(parts.values, width, at); };
    Values items;
    switch (type->shape()) {
      case Shape::kBits:
        return BoolScalar(BitAt(parts.values, row));
      case Shape::kFixed:
        budget_.Spend(1, width);
        return FixedScalar(type, AsText(Part(parts.values, row * width, width)));
      case Shape::kText:
        return TextValue(type, Part(parts.data[0], offset(row), offset(row + 1) - offset(row)));
      case Shape::kTextView: {
        const Bytes slot = Part(parts.values, row * width, width);
        const auto view = LoadAt<StringView>(slot.data());
        if (view.is_inline()) return TextValue(type, slot.subspan(sizeof view.size, view.size));
        if (view.buffer >= parts.data.size()) throw CorruptError("a view has no buffer");
        return TextValue(type, Part(parts.data[view.buffer], view.offset, view.size));
      }
      case Shape::kList:
        CopyItems(parts.children[0], offset(row), offset(row + 1), items);
        break;
      case Shape::kFixedList:
        CopyItems(parts.children[0], row * type->size, (row + 1) * type->size, items);
        break;
      default:
        for (const Values& field : parts.children) CopyItems(field, row, row + 1, items);
    }
    return {type, std::move(items)};
  }

  ByteReader input_;
  Budget budget_;
  std::vector<uint64_t> aligned_;  // The current message.
  Bytes body_;
  const ipc::RecordBatch* batch_ = nullptr;
  size_t next_node_ = 0;
  size_t next_buffer_ = 0;
  size_t next_count_ = 0;
  std::map<int64_t, Column> dictionary_columns_;
  std::map<int64_t, Values> dictionaries_;
};

}  // namespace

IpcRow ReadFirstIpcRow(Bytes file) { return Reader(file).Read(); }

Vec<uint32_t> ReadIpcNumbers(Bytes file, uint64_t most, Memory& memory) {
  return Reader(file).ReadNumbers(most, memory);
}

}  // namespace wimble
