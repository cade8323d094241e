#include "table/format/fragment_entry.h"

#include "table/format/wire.h"

namespace wimble::table {
namespace {

struct DataFileFields {
  enum : uint8_t { kPath = 1, kFields, kColumns, kMajor, kMinor, kSize, kBase };
};

DeletionEntry ParseDeletions(Bytes bytes) {
  using F = DeletionFields;
  const Message message(bytes);
  const uint64_t kind = message.Number(F::kKind);
  if (kind > 1) throw UnsupportedError("deletion files of type {} are not supported", kind);
  return {.kind = static_cast<DeletionEntry::Kind>(kind),
          .read_version = message.Number(F::kReadVersion),
          .id = message.Number(F::kId),
          .row_count = message.Number(F::kRowCount),
          .base = ParseUInt32(message, F::kBase),
          .inline_bitmap = ParseOptionalText(message, F::kInline),
          .unknown = message.FieldsOtherThan(
              {F::kKind, F::kReadVersion, F::kId, F::kRowCount, F::kBase, F::kInline})};
}

std::string SerializeDeletions(const DeletionEntry& deletions) {
  using F = DeletionFields;
  MessageWriter out;
  out.Number(F::kKind, static_cast<uint64_t>(deletions.kind))
      .Number(F::kReadVersion, deletions.read_version)
      .Number(F::kId, deletions.id)
      .Number(F::kRowCount, deletions.row_count)
      .Optional(F::kBase, deletions.base);
  WriteOptionalText(deletions.inline_bitmap, F::kInline, out);
  return out.Raw(deletions.unknown).Finish();
}

void WriteSequence(const StoredSequence& sequence, uint32_t field, uint32_t marker,
                   MessageWriter& out) {
  if (sequence.in_column) {
    out.Blob(marker, {});
  } else {
    out.Text(field, AsText(sequence.bytes.bytes()));
  }
}

}  // namespace

DataFileEntry ParseDataFile(Bytes bytes) {
  using F = DataFileFields;
  const Message message(bytes);
  DataFileEntry file{
      .path = message.Text(F::kPath),
      .fields = ParseInt32s(message, F::kFields),
      .columns = ParseInt32s(message, F::kColumns),
      .major = ParseUInt32(message, F::kMajor).value_or(0),
      .minor = ParseUInt32(message, F::kMinor).value_or(0),
      .size_bytes = message.Number(F::kSize),
      .base = ParseUInt32(message, F::kBase),
      .unknown = message.FieldsOtherThan(
          {F::kPath, F::kFields, F::kColumns, F::kMajor, F::kMinor, F::kSize, F::kBase})};
  const bool is_legacy = file.major == 0 && file.minor < 3;
  if (!is_legacy && file.fields.size() != file.columns.size()) {
    throw CorruptError("data file '{}' lists {} fields but {} columns", file.path,
                       file.fields.size(), file.columns.size());
  }
  return file;
}

std::string SerializeDataFile(const DataFileEntry& file) {
  using F = DataFileFields;
  MessageWriter out;
  out.Text(F::kPath, file.path);
  WriteInt32s(file.fields, F::kFields, out);
  WriteInt32s(file.columns, F::kColumns, out);
  return out.Number(F::kMajor, file.major)
      .Number(F::kMinor, file.minor)
      .Number(F::kSize, file.size_bytes)
      .Optional(F::kBase, file.base)
      .Raw(file.unknown)
      .Finish();
}

FragmentEntry FragmentEntry::Parse(const Buffer& bytes) {
  using F = FragmentFields;
  const Message message(bytes.bytes());
  if (message.Has(F::kExternalRowIds) || message.Has(F::kExternalUpdatedAt) ||
      message.Has(F::kExternalCreatedAt)) {
    throw UnsupportedError("row IDs and lineage in files of their own are not supported");
  }
  const auto sequence = [&](uint32_t field, uint32_t marker) {
    return StoredSequence{Share(bytes, message.Blob(field)), message.Has(marker)};
  };
  FragmentEntry fragment{
      .id = message.Number(F::kId),
      .physical_rows = message.Number(F::kPhysicalRows),
      .row_ids = sequence(F::kRowIds, F::kRowIdsInColumn),
      .created_at = sequence(F::kCreatedAt, F::kCreatedAtInColumn),
      .updated_at = sequence(F::kUpdatedAt, F::kUpdatedAtInColumn),
      .unknown = message.FieldsOtherThan(
          {F::kId, F::kFiles, F::kDeletions, F::kPhysicalRows, F::kRowIds, F::kUpdatedAt,
           F::kCreatedAt, F::kRowIdsInColumn, F::kUpdatedAtInColumn, F::kCreatedAtInColumn})};
  for (const Bytes file : message.Blobs(F::kFiles)) fragment.files.push_back(ParseDataFile(file));
  if (message.Has(F::kDeletions)) fragment.deletions = ParseDeletions(message.Blob(F::kDeletions));
  return fragment;
}

std::string FragmentEntry::Serialize() const {
  using F = FragmentFields;
  MessageWriter out;
  out.Number(F::kId, id);
  for (const DataFileEntry& file : files) out.Blob(F::kFiles, SerializeDataFile(file));
  if (deletions) out.Blob(F::kDeletions, SerializeDeletions(*deletions));
  out.Number(F::kPhysicalRows, physical_rows);
  WriteSequence(row_ids, F::kRowIds, F::kRowIdsInColumn, out);
  WriteSequence(updated_at, F::kUpdatedAt, F::kUpdatedAtInColumn, out);
  WriteSequence(created_at, F::kCreatedAt, F::kCreatedAtInColumn, out);
  return out.Raw(unknown).Finish();
}

}  // namespace wimble::table
