#include "table/format/wire.h"

#include <utility>

namespace wimble::table {

std::vector<int32_t> ParseInt32s(const Message& message, uint32_t field) {
  std::vector<int32_t> values;
  for (const uint64_t bits : message.Numbers(field)) {
    // Some lists of field IDs are unsigned on the wire.
    if (!std::in_range<int32_t>(static_cast<int64_t>(bits)) && !std::in_range<uint32_t>(bits)) {
      throw CorruptError("{} is too large for a field or column number", bits);
    }
    values.push_back(static_cast<int32_t>(bits));
  }
  return values;
}

std::optional<uint32_t> ParseUInt32(const Message& message, uint32_t field) {
  const std::optional<uint64_t> value = message.OptionalNumber(field);
  if (value && !std::in_range<uint32_t>(*value)) throw CorruptError("{} exceeds 32 bits", *value);
  return value;
}

void WriteInt32s(std::span<const int32_t> values, uint32_t field, MessageWriter& out) {
  out.Packed(field, std::vector<uint64_t>(values.begin(), values.end()));
}

std::optional<std::string> ParseOptionalText(const Message& message, uint32_t field) {
  return message.Has(field) ? std::optional(message.Text(field)) : std::nullopt;
}

void WriteOptionalText(const std::optional<std::string>& text, uint32_t field, MessageWriter& out) {
  if (text) out.Blob(field, *text);
}

StringMap ParseStringMap(const Message& message, uint32_t field) {
  StringMap map;
  for (const Bytes bytes : message.Blobs(field)) {
    const Message entry(bytes);
    map[entry.Text(1)] = entry.Text(2);
  }
  return map;
}

void WriteStringMap(const StringMap& map, uint32_t field, MessageWriter& out) {
  for (const auto& [key, value] : map) {
    out.Blob(field, MessageWriter().Text(1, key).Text(2, value).Finish());
  }
}

Uuid ParseUuid(Bytes message) {
  const Bytes bytes = Message(message).Blob(1);
  if (bytes.size() != sizeof(Uuid)) throw CorruptError("a UUID has {} bytes", bytes.size());
  return {LoadAt<decltype(Uuid::bytes)>(bytes.data())};
}

std::string SerializeUuid(const Uuid& uuid) {
  return MessageWriter().Blob(1, AsText(uuid.bytes)).Finish();
}

}  // namespace wimble::table
