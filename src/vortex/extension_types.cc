#include "vortex/extension_types.h"

#include <limits>

#include "array/utf8.h"
#include "vortex/dtype.h"

namespace wimble::vortex {
namespace {

constexpr uint8_t kMillisecondsByte = 2;
constexpr uint8_t kDaysByte = 4;

char UnitByte(TimeUnit unit) { return static_cast<char>(3 - static_cast<int>(unit)); }

TimeUnit UnitOf(uint8_t byte) {
  if (byte >= kDaysByte) throw CorruptError("{} is not a unit of time", byte);
  return static_cast<TimeUnit>(3 - byte);
}

Field Named(Field storage, std::string_view extension) {
  storage.metadata = {{"ARROW:extension:name", std::string(extension)},
                      {"ARROW:extension:metadata", ""}};
  return storage;
}

// Null if the ID is not that of a temporal type.
TypePtr TemporalType(std::string_view id, ByteReader metadata) {
  if (id == "vortex.date") {
    const auto unit = metadata.Read<uint8_t>();
    if (unit != kDaysByte && unit != kMillisecondsByte) throw CorruptError("a date has a bad unit");
    return MakeType(unit == kDaysByte ? TypeId::kDate32 : TypeId::kDate64);
  }
  if (id == "vortex.time") {
    const TimeUnit unit = UnitOf(metadata.Read<uint8_t>());
    return MakeTemporalType(unit <= TimeUnit::kMilli ? TypeId::kTime32 : TypeId::kTime64, unit);
  }
  if (id == "vortex.duration") {
    return MakeTemporalType(TypeId::kDuration, UnitOf(metadata.Read<uint8_t>()));
  }
  if (id != "vortex.timestamp") return nullptr;
  const TimeUnit unit = UnitOf(metadata.Read<uint8_t>());
  const Bytes zone = metadata.Take(metadata.Read<uint16_t>());
  if (!IsUtf8(zone) || AsText(zone).find('\0') != std::string_view::npos) {
    throw CorruptError("a time zone's name is not text");
  }
  return MakeTemporalType(TypeId::kTimestamp, unit, std::string(AsText(zone)));
}

bool IsUuidStorage(const Type& type) {
  return type.id == TypeId::kFixedSizeList && type.size == kUuidSize &&
         type.children[0].type->id == TypeId::kUInt8;
}

}  // namespace

Field FromExtension(const ExtensionDType& extension) {
  Field field = extension.storage;
  const auto require = [&](bool fits) {
    if (!fits) throw CorruptError("{} cannot be stored as {}", extension.id, ToString(*field.type));
  };
  const ByteReader metadata(AsBytes(extension.metadata), "an extension's metadata");
  if (TypePtr temporal = TemporalType(extension.id, metadata)) {
    require(field.type->is_integer() && field.type->width() == temporal->width());
    field.type = std::move(temporal);
    return field;
  }
  if (extension.id == "vortex.uuid") {
    require(IsUuidStorage(*field.type));
    return Named(field, kUuidExtension);
  }
  if (extension.id == "vortex.json") {
    require(field.type->is_utf8());
    return Named(field, kJsonExtension);
  }
  field.metadata = {{std::string(kUnknownDTypeKey), Format("extension type {}", extension.id)}};
  return field;
}

std::optional<ExtensionDType> ToExtension(const Field& stored) {
  const Type& type = *stored.type;
  const auto temporal = [&](std::string_view id, std::string metadata) {
    return ExtensionDType{
        id,
        {.type = MakeNumberType(type.number().value()), .nullable = stored.nullable},
        std::move(metadata)};
  };
  switch (type.id) {
    case TypeId::kDate32:
      return temporal("vortex.date", {static_cast<char>(kDaysByte)});
    case TypeId::kDate64:
      return temporal("vortex.date", {static_cast<char>(kMillisecondsByte)});
    case TypeId::kTime32:
    case TypeId::kTime64:
      return temporal("vortex.time", {UnitByte(type.unit)});
    case TypeId::kDuration:
      return temporal("vortex.duration", {UnitByte(type.unit)});
    case TypeId::kTimestamp: {
      if (type.zone.size() > std::numeric_limits<uint16_t>::max()) {
        throw LimitError("a time zone's name has {} bytes", type.zone.size());
      }
      std::string metadata{UnitByte(type.unit), 0, 0};
      StoreAt<uint16_t>(&metadata[1], type.zone.size());
      return temporal("vortex.timestamp", metadata + type.zone);
    }
    default:
      break;
  }
  const Field storage{.type = stored.type, .nullable = stored.nullable};
  if (stored.extension() == kUuidExtension && IsUuidStorage(type)) {
    return ExtensionDType{"vortex.uuid", storage};
  }
  if (stored.extension() == kJsonExtension && type.is_utf8()) {
    return ExtensionDType{"vortex.json", storage};
  }
  return std::nullopt;
}

Field VariantField(bool nullable) {
  const TypePtr& binary = MakeType(TypeId::kBinaryView);
  return Named(
      {.type = MakeStructType({{"metadata", binary, nullable}, {"value", binary, nullable}}),
       .nullable = nullable},
      kVariantExtension);
}

bool IsVariantStorage(const Type& type) {
  const auto is_binary = [](const Field& field) {
    return field.type->is_text() && !field.type->is_utf8();
  };
  return type.id == TypeId::kStruct && type.children.size() == 2 && is_binary(type.children[0]) &&
         is_binary(type.children[1]);
}

}  // namespace wimble::vortex
