#include "table/format/index_entry.h"

#include <cctype>

#include "table/format/wire.h"

namespace wimble::table {
namespace {

struct IndexFields {
  enum : uint8_t {
    kUuid = 1,
    kFields,
    kName,
    kTableVersion,
    kCoverage,
    kDetails,
    kIndexVersion,
    kCreated,
    kBase,
    kFiles,
    kCoveringFields,
  };
};

}  // namespace

IndexFile IndexFile::Parse(Bytes bytes) {
  const Message message(bytes);
  return {message.Text(1), message.Number(2)};
}

std::string IndexFile::Serialize() const {
  return MessageWriter().Text(1, path).Number(2, size_bytes).Finish();
}

IndexEntry IndexEntry::Parse(Bytes bytes) {
  using F = IndexFields;
  const Message message(bytes);
  const Message any(message.Blob(F::kDetails));
  IndexEntry index{.uuid = ParseUuid(message.Blob(F::kUuid)),
                   .fields = ParseInt32s(message, F::kFields),
                   .name = message.Text(F::kName),
                   .table_version = message.Number(F::kTableVersion),
                   .type_url = any.Text(1),
                   .details = any.Text(2),
                   .index_version = message.OptionalNumber(F::kIndexVersion),
                   .created_millis = message.OptionalNumber(F::kCreated),
                   .base = ParseUInt32(message, F::kBase),
                   .covering_fields = ParseInt32s(message, F::kCoveringFields),
                   .unknown = message.FieldsOtherThan(
                       {F::kUuid, F::kFields, F::kName, F::kTableVersion, F::kCoverage, F::kDetails,
                        F::kIndexVersion, F::kCreated, F::kBase, F::kFiles, F::kCoveringFields})};
  if (!message.Blob(F::kCoverage).empty()) index.coverage = message.Text(F::kCoverage);
  for (const Bytes file : message.Blobs(F::kFiles)) index.files.push_back(IndexFile::Parse(file));
  return index;
}

std::string IndexEntry::Serialize() const {
  using F = IndexFields;
  MessageWriter out;
  out.Blob(F::kUuid, SerializeUuid(uuid));
  WriteInt32s(fields, F::kFields, out);
  out.Text(F::kName, name).Number(F::kTableVersion, table_version);
  WriteOptionalText(coverage, F::kCoverage, out);
  out.Text(F::kDetails, MessageWriter().Text(1, type_url).Text(2, details).Finish())
      .Optional(F::kIndexVersion, index_version)
      .Optional(F::kCreated, created_millis)
      .Optional(F::kBase, base);
  for (const IndexFile& file : files) out.Blob(F::kFiles, file.Serialize());
  WriteInt32s(covering_fields, F::kCoveringFields, out);
  return out.Raw(unknown).Finish();
}

std::string IndexEntry::Kind() const {
  constexpr std::string_view kSuffix = "indexdetails";
  std::string kind = type_url.substr(type_url.find_last_of("./") + 1);
  for (char& letter : kind) letter = std::tolower(static_cast<unsigned char>(letter));
  if (kind.ends_with(kSuffix)) kind.resize(kind.size() - kSuffix.size());
  return kind;
}

std::optional<bool> IndexEntry::StoresAddresses() const {
  const std::string kind = Kind();
  const int32_t version = index_version.value_or(0);
  if (kind == "btree" || kind == "bitmap" || kind == "ngram") return version >= 1;
  if (kind == "labellist") return version >= 2;
  if (kind == "zonemap" || kind == "bloomfilter") return true;
  if (kind == "vector" || is_system()) return false;
  return std::nullopt;
}

}  // namespace wimble::table
