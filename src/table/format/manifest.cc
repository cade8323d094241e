#include "table/format/manifest.h"

#include <algorithm>
#include <protozero/varint.hpp>

#include "base/vec.h"
#include "io/checksums.h"
#include "table/fields.h"
#include "table/format/flags.h"
#include "table/format/wire.h"

namespace wimble::table {
namespace {

struct ManifestFields {
  enum : uint32_t {
    kFields = 1,
    kFragments = 2,
    kVersion = 3,
    kAuxiliaryData = 4,
    kSchemaMetadata = 5,
    kIndexSection = 6,
    kTimestamp = 7,
    kTag = 8,
    kReaderFlags = 9,
    kWriterFlags = 10,
    kMaxFragmentId = 11,
    kTransactionFile = 12,
    kWriter = 13,
    kNextRowId = 14,
    kDataFormat = 15,
    kConfig = 16,
    kBases = 18,
    kTableMetadata = 19,
    kBranch = 20,
    kOldTransactionSection = 21,
    kTransactionSection = 23,
    kMaxFieldId = 24,
    kChecksum = 0x574D42,  // "WMB"
  };
};

constexpr std::string_view kChecksumMarker = "WIMBLEM1";
constexpr std::string_view kManifestEnd{"\0\0\2\0LANC", 8};
constexpr uint64_t kManifestTrailerSize = 16;

Bytes SectionAt(Bytes body, uint64_t offset) {
  ByteReader in(body, "the manifest");
  in.Take(offset);
  return in.Take(in.Read<uint32_t>());
}

// Returns its offset.
uint64_t AppendSection(std::string_view message, Vec<uint8_t>& out) {
  const uint64_t offset = out.size();
  StoreAt(out.Extend(sizeof(uint32_t)), static_cast<uint32_t>(message.size()));
  out.Append(AsBytes(message));
  return offset;
}

void CheckSum(Bytes body) {
  const size_t covered = body.size() - std::min(body.size(), sizeof(uint64_t));
  if (covered == 0 || Hash(body.first(covered)) != LoadAt<uint64_t>(body.data() + covered)) {
    throw CorruptError("the manifest does not match its checksum");
  }
}

int64_t ParseTimestamp(const Message& timestamp) {
  int64_t nanos = 0;
  if (__builtin_mul_overflow(static_cast<int64_t>(timestamp.Number(1)), kNanosPerSecond, &nanos) ||
      __builtin_add_overflow(nanos, static_cast<int32_t>(timestamp.Number(2)), &nanos)) {
    throw CorruptError("the version's time is out of range");
  }
  return nanos;
}

DataFormat ParseDataFormat(const Message& message, const Manifest& manifest) {
  if (!message.Has(ManifestFields::kDataFormat)) {
    const FragmentEntry first =
        manifest.fragments.empty() ? FragmentEntry() : manifest.fragments.Entry(0);
    if (!first.files.empty()) return DataFormat::Of(first.files[0]);
    return {.version = (manifest.writer_flags & kOldFileMarker) != 0 ? "2.0" : "0.1"};
  }
  const Message stored(message.Blob(ManifestFields::kDataFormat));
  DataFormat format{stored.Text(1), stored.Text(2)};
  constexpr std::string_view kLanceVersions[] = {"0.1", "2.0", "2.1", "2.2", "2.3"};
  if (format != DataFormat::Vortex() &&
      (format.name != "lance" || std::ranges::count(kLanceVersions, format.version) == 0)) {
    throw UnsupportedError("tables of '{}' files of version '{}' are not supported", format.name,
                           format.version);
  }
  return format;
}

void ParseSections(const Message& message, Bytes body, Manifest& manifest) {
  using F = ManifestFields;
  if (const auto offset = message.OptionalNumber(F::kIndexSection)) {
    for (const Bytes index : Message(SectionAt(body, *offset)).Blobs(1)) {
      manifest.indexes.push_back(IndexEntry::Parse(index));
    }
  }
  std::optional<uint64_t> offset = message.OptionalNumber(F::kTransactionSection);
  if (!offset) offset = message.OptionalNumber(F::kOldTransactionSection);
  try {
    if (offset) manifest.transaction = Share(manifest.file, SectionAt(body, *offset));
  } catch (const CorruptError&) {
    manifest.transaction = {};  // The version's rows do not depend on it.
  }
}

// All that follows the fragments, up to the checksum's value.
std::string SerializeSettings(const Manifest& manifest, std::optional<uint64_t> index_section,
                              std::optional<uint64_t> transaction_section) {
  using F = ManifestFields;
  const int64_t nanos = manifest.timestamp_nanos;
  MessageWriter out;
  out.Number(F::kVersion, manifest.version)
      .Optional(F::kIndexSection, index_section)
      .Blob(F::kTimestamp, MessageWriter()
                               .Number(1, nanos / kNanosPerSecond)
                               .Number(2, nanos % kNanosPerSecond)
                               .Finish())
      .Number(F::kReaderFlags, manifest.reader_flags)
      .Number(F::kWriterFlags, manifest.writer_flags)
      .Optional(F::kMaxFragmentId, manifest.max_fragment_id)
      .Text(F::kTransactionFile, manifest.transaction_file)
      .Blob(F::kWriter, MessageWriter().Blob(1, "wimble").Blob(2, WIMBLE_VERSION).Finish())
      .Number(F::kNextRowId, manifest.next_row_id)
      .Blob(
          F::kDataFormat,
          MessageWriter().Blob(1, manifest.format.name).Blob(2, manifest.format.version).Finish());
  WriteStringMap(manifest.config, F::kConfig, out);
  for (const BasePath& base : manifest.bases) out.Blob(F::kBases, base.Serialize());
  WriteStringMap(manifest.metadata, F::kTableMetadata, out);
  WriteOptionalText(manifest.branch, F::kBranch, out);
  return out.Optional(F::kTransactionSection, transaction_section)
      .Optional(F::kMaxFieldId, manifest.max_field_id)
      .Raw(manifest.unknown)
      .Fixed64(F::kChecksum, 0)
      .Finish();
}

void AppendFragments(const FragmentList& fragments, Vec<uint8_t>& out) {
  for (const FragmentSummary& fragment : fragments) {
    char head[1 + protozero::max_varint_length] = {ManifestFields::kFragments << 3 | 2};
    const size_t size = 1 + protozero::add_varint_to_buffer(head + 1, fragment.message.size());
    out.Append(AsBytes({head, size}));
    out.Append(fragment.message);
  }
}

}  // namespace

DataFormat DataFormat::Of(const DataFileEntry& file) {
  if (file.major == kVortexMajor && file.minor == kVortexMinor) return Vortex();
  if (file.major == 0 && file.minor < 3) return {.version = "0.1"};
  return {.version = std::string(VersionName(lance::VersionFromNumbers(file.major, file.minor)))};
}

BasePath BasePath::Parse(Bytes bytes) {
  const Message message(bytes);
  return {ParseUInt32(message, 1).value_or(0), ParseOptionalText(message, 2),
          message.Number(3) != 0, message.Text(4)};
}

std::string BasePath::Serialize() const {
  MessageWriter out;
  WriteOptionalText(name, 2, out.Number(1, id));
  return out.Number(3, is_table_root ? 1 : 0).Text(4, uri).Finish();
}

Manifest Manifest::Parse(const Buffer& file, bool verify) {
  using F = ManifestFields;
  if (file.size() < kManifestTrailerSize || !AsText(file.bytes()).ends_with("LANC")) {
    throw CorruptError("not a manifest, or one that is cut short");
  }
  const Bytes body = file.bytes().first(file.size() - kManifestTrailerSize);
  const bool is_marked = AsText(body).starts_with(kChecksumMarker);
  if (verify && is_marked) CheckSum(body);
  const Bytes bytes = SectionAt(body, LoadAt<uint64_t>(body.data() + body.size()));
  if (bytes.data() + bytes.size() != body.data() + body.size()) {
    throw CorruptError("the manifest does not end at its trailer");
  }
  const Message message(bytes);
  const bool has_sum = message.LastField() == F::kChecksum;
  if (verify && has_sum && !is_marked) CheckSum(body);

  const Message writer(message.Blob(F::kWriter));
  Manifest manifest{.version = message.Number(F::kVersion),
                    .timestamp_nanos = ParseTimestamp(Message(message.Blob(F::kTimestamp))),
                    .fields = nullptr,
                    .reader_flags = message.Number(F::kReaderFlags),
                    .writer_flags = message.Number(F::kWriterFlags),
                    .config = ParseStringMap(message, F::kConfig),
                    .metadata = ParseStringMap(message, F::kTableMetadata),
                    .branch = ParseOptionalText(message, F::kBranch),
                    .max_fragment_id = ParseUInt32(message, F::kMaxFragmentId),
                    .max_field_id = message.OptionalNumber(F::kMaxFieldId),
                    .next_row_id = message.Number(F::kNextRowId),
                    .transaction_file = message.Text(F::kTransactionFile),
                    .writer_library = writer.Text(1),
                    .writer_version = writer.Text(2),
                    .has_checksum = has_sum,
                    .unknown = message.FieldsOtherThan({F::kFragments,
                                                        F::kFields,
                                                        F::kVersion,
                                                        F::kAuxiliaryData,
                                                        F::kSchemaMetadata,
                                                        F::kIndexSection,
                                                        F::kTimestamp,
                                                        F::kTag,
                                                        F::kReaderFlags,
                                                        F::kWriterFlags,
                                                        F::kMaxFragmentId,
                                                        F::kTransactionFile,
                                                        F::kWriter,
                                                        F::kNextRowId,
                                                        F::kDataFormat,
                                                        F::kConfig,
                                                        F::kBases,
                                                        F::kTableMetadata,
                                                        F::kBranch,
                                                        F::kOldTransactionSection,
                                                        F::kTransactionSection,
                                                        F::kMaxFieldId,
                                                        F::kChecksum}),
                    .file = file};
  CheckReadable(manifest);
  manifest.fields = std::make_shared<FieldList>(lance::ParseFieldList(message));
  manifest.fragments = FragmentList(file, message.Blobs(F::kFragments));
  manifest.format = ParseDataFormat(message, manifest);
  for (const Bytes base : message.Blobs(F::kBases)) manifest.bases.push_back(BasePath::Parse(base));
  ParseSections(message, body, manifest);
  return manifest;
}

Buffer Manifest::Serialize(Memory& memory) const {
  Vec<uint8_t> out(memory);
  out.Reserve(file.size() + transaction.size() + 1024);
  out.Append(AsBytes(kChecksumMarker));
  std::optional<uint64_t> index_section;
  std::optional<uint64_t> transaction_section;
  if (!indexes.empty()) {
    MessageWriter section;
    for (const IndexEntry& index : indexes) section.Blob(1, index.Serialize());
    index_section = AppendSection(section.Finish(), out);
  }
  if (!transaction.empty()) transaction_section = AppendSection(AsText(transaction.bytes()), out);

  MessageWriter schema;
  lance::WriteFieldList(*fields, schema);
  const uint64_t start = AppendSection(schema.Finish(), out);
  AppendFragments(fragments, out);
  out.Append(AsBytes(SerializeSettings(*this, index_section, transaction_section)));
  if (out.size() > INT32_MAX) throw LimitError("the manifest would exceed 2 GiB");
  StoreAt(&out[start], static_cast<uint32_t>(out.size() - start - sizeof(uint32_t)));
  const size_t covered = out.size() - sizeof(uint64_t);
  StoreAt(&out[covered], Hash({out.data(), covered}));

  StoreAt(out.Extend(sizeof start), start);
  out.Append(AsBytes(kManifestEnd));
  return out.Finish();
}

bool Manifest::has_stable_row_ids() const { return (reader_flags & kStableRowIds) != 0; }

int32_t Manifest::NextFieldId() const {
  int32_t highest = max_field_id.value_or(-1);
  VisitFields(fields->fields,
              [&](const SchemaField& field) { highest = std::max(highest, field.id); });
  for (size_t i = 0; i < fragments.size(); ++i) {
    for (const DataFileEntry& data : fragments.Entry(i).files) {
      for (const int32_t id : data.fields) highest = std::max(highest, id);
    }
  }
  if (highest >= INT32_MAX / 2) throw LimitError("the table has run out of field IDs");
  return highest + 1;
}

}  // namespace wimble::table
