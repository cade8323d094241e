// What the table's protobuf messages share.
#pragma once

#include <vector>

#include "base/protobuf.h"
#include "table/format/manifest.h"

namespace wimble::table {

// `part` lies within `whole`, or is empty.
inline Buffer Share(const Buffer& whole, Bytes part) {
  return part.empty() ? Buffer() : whole.Slice(part.data() - whole.data(), part.size());
}

// These throw CorruptError for a number that does not fit.
std::vector<int32_t> ParseInt32s(const Message& message, uint32_t field);
std::optional<uint32_t> ParseUInt32(const Message& message, uint32_t field);
void WriteInt32s(std::span<const int32_t> values, uint32_t field, MessageWriter& out);

std::optional<std::string> ParseOptionalText(const Message& message, uint32_t field);
void WriteOptionalText(const std::optional<std::string>& text, uint32_t field, MessageWriter& out);

StringMap ParseStringMap(const Message& message, uint32_t field);
void WriteStringMap(const StringMap& map, uint32_t field, MessageWriter& out);

Uuid ParseUuid(Bytes message);
std::string SerializeUuid(const Uuid& uuid);

// Field numbers that the fragment list skims for, as well as FragmentEntry.
struct FragmentFields {
  enum : uint8_t {
    kId = 1,
    kFiles = 2,
    kDeletions = 3,
    kPhysicalRows = 4,
    kRowIds = 5,
    kExternalRowIds = 6,
    kUpdatedAt = 7,
    kExternalUpdatedAt = 8,
    kCreatedAt = 9,
    kExternalCreatedAt = 10,
    kRowIdsInColumn = 12,
    kUpdatedAtInColumn = 13,
    kCreatedAtInColumn = 14,
  };
};

struct DeletionFields {
  enum : uint8_t { kKind = 1, kReadVersion = 2, kId = 3, kRowCount = 4, kBase = 7, kInline = 8 };
};

}  // namespace wimble::table
