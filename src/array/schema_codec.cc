// A schema is a version byte, now 1, and then one protobuf message. Readers skip unknown fields.
//
//   message Field {
//     bytes name = 1;
//     bytes format = 2;            // As in Arrow's C data interface. Absent for a dictionary.
//     uint32 flags = 3;            // 1: not nullable. 2: an ordered dictionary, or a sorted map.
//     repeated Field children = 4; // A dictionary's are its indices and its values.
//     repeated bytes metadata = 5; // Keys and values in turn.
//     bytes categories = 6;        // One value after another, as in row_bytes.h.
//   }
//
// An ordinary column takes 7 bytes besides its name.

#include "array/schema_codec.h"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "array/arrow_format.h"
#include "array/convert.h"
#include "array/row_bytes.h"

namespace wimble {
namespace {

constexpr uint8_t kVersion = 1;

enum Tag : protozero::pbf_tag_type { kName = 1, kFormat, kFlags, kChild, kMetadata, kCategories };
enum Flag : uint32_t { kNotNullable = 1, kOrdered = 2 };

void EncodeField(const Field& field, protozero::pbf_writer& out, Memory& memory) {
  const Type& type = *field.type;
  if (!field.name.empty()) out.add_bytes(kName, field.name);
  if (type.id != TypeId::kDictionary) out.add_bytes(kFormat, ArrowFormat(type));
  const uint32_t flags = (field.nullable ? 0U : kNotNullable) | (type.ordered ? kOrdered : 0U);
  if (flags != 0) out.add_uint32(kFlags, flags);
  for (const Field& child : type.children) {
    protozero::pbf_writer nested(out, kChild);
    EncodeField(child, nested, memory);
  }
  for (const auto& [key, value] : field.metadata) {
    out.add_bytes(kMetadata, key);
    out.add_bytes(kMetadata, value);
  }
  if (type.categories) {
    const Array categories = Convert(*type.categories, PlainType(field.type), memory);
    Vec<uint8_t> bytes(memory, 0);
    for (uint64_t row = 0; row < categories.length; ++row) AppendRowBytes(categories, row, bytes);
    out.add_bytes(kCategories, AsText(bytes).data(), bytes.size());
  }
}

std::shared_ptr<const Array> DecodeCategories(Bytes bytes, const TypePtr& type, Memory& memory) {
  const auto builder = MakeBuilder(PlainType(type), memory);
  ByteReader reader(bytes, "a category");
  while (reader.remaining() != 0) ReadRowBytes(reader, true, *builder);
  auto categories = std::make_shared<const Array>(builder->Finish());
  if (categories->CountNulls() != 0) throw CorruptError("a category is null");
  return categories;
}

// A Field message, with its children decoded.
struct FieldMessage {
  std::string_view name;
  std::optional<std::string_view> format;
  uint32_t flags = 0;
  std::vector<Field> children;
  std::vector<std::string_view> metadata;
  std::optional<std::string_view> categories;
};

TypePtr DecodeType(FieldMessage& message, Memory& memory) {
  const bool ordered = (message.flags & kOrdered) != 0;
  std::vector<Field>& children = message.children;
  if (message.format) {
    if (message.categories) throw CorruptError("only a dictionary can have categories");
    return ParseArrowFormat(*message.format, std::move(children), ordered);
  }
  if (children.size() != 2) throw CorruptError("a field has no type");
  Type type = CheckedDictionaryType(std::move(children[0]), std::move(children[1]), ordered);
  if (message.categories) {
    type.categories = DecodeCategories(AsBytes(*message.categories), type.children[1].type, memory);
  }
  return MakeType(std::move(type));
}

Field DecodeField(std::string_view bytes, size_t depth, Memory& memory) {
  CheckTypeDepth(depth);
  FieldMessage message;
  for (protozero::pbf_reader reader(bytes.data(), bytes.size()); reader.next();) {
    using enum protozero::pbf_wire_type;
    if (reader.tag() > kCategories) {
      reader.skip();
      continue;
    }
    if (reader.wire_type() != (reader.tag() == kFlags ? varint : length_delimited)) {
      throw CorruptError("field {} has the wrong wire type", reader.tag());
    }
    const auto text = [&] {
      const protozero::data_view view = reader.get_view();
      return std::string_view(view.data(), view.size());
    };
    switch (reader.tag()) {
      case kName:
        message.name = text();
        break;
      case kFormat:
        message.format = text();
        break;
      case kFlags:
        message.flags = reader.get_uint32();
        break;
      case kChild:
        message.children.push_back(DecodeField(text(), depth + 1, memory));
        break;
      case kMetadata:
        message.metadata.push_back(text());
        break;
      default:
        message.categories = text();
    }
  }
  if (message.metadata.size() % 2 != 0) throw CorruptError("a metadata key has no value");
  Field field{std::string(message.name), DecodeType(message, memory),
              (message.flags & kNotNullable) == 0};
  for (size_t i = 0; i < message.metadata.size(); i += 2) {
    field.metadata.emplace_back(message.metadata[i], message.metadata[i + 1]);
  }
  return field;
}

}  // namespace

std::string EncodeSchema(const Schema& schema, Memory& memory) {
  std::string bytes(1, kVersion);
  protozero::pbf_writer writer(bytes);
  EncodeField(schema, writer, memory);
  return bytes;
}

Schema DecodeSchema(Bytes bytes, Memory& memory) {
  const auto damaged = [](std::string_view cause) {
    return CorruptError("the stored schema is damaged: {}", cause);
  };
  if (bytes.empty() || bytes[0] != kVersion) throw damaged("its version is unknown");
  try {
    return DecodeField(AsText(bytes.subspan(1)), 0, memory);
  } catch (const protozero::exception&) {
    throw damaged("it is not valid protobuf");
  } catch (const LimitError&) {
    throw;
  } catch (const Error& error) {
    throw damaged(error.what());
  }
}

}  // namespace wimble
