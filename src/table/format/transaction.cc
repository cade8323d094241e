// Each operation's reader stands beside its writer. Field numbers are those of transaction.proto.

#include "table/format/transaction.h"

#include <array>

#include "table/format/wire.h"

namespace wimble::table {
namespace {

// Both are in the order of the variant.
constexpr std::array<uint32_t, std::variant_size_v<Operation>> kOperationNumbers{
    0, 100, 101, 102, 103, 104, 105, 106, 107, 108, 109, 110, 111, 113, 114};
constexpr std::array<std::string_view, std::variant_size_v<Operation>> kOperationNames{
    "Unknown",         "Append",  "Delete",           "Overwrite", "CreateIndex", "Rewrite",
    "Merge",           "Restore", "ReserveFragments", "Update",    "Project",     "UpdateConfig",
    "DataReplacement", "Clone",   "UpdateBases"};

// A message, and the buffer that its fragments go on sharing.
struct Stored : Message {
  Stored(const Buffer& whole, Bytes bytes) : Message(bytes), owner(whole) {}

  FragmentEntries Fragments(uint32_t field) const {
    FragmentEntries fragments;
    for (const Bytes bytes : Blobs(field)) {
      fragments.push_back(FragmentEntry::Parse(Share(owner, bytes)));
    }
    return fragments;
  }

  template <class T>
  std::vector<T> All(uint32_t field) const {
    std::vector<T> items;
    for (const Bytes bytes : Blobs(field)) items.push_back(T::Parse(bytes));
    return items;
  }

  // A schema is numbered differently here than in a manifest.
  FieldList Fields(uint32_t fields, uint32_t metadata) const {
    MessageWriter list;
    for (const Bytes bytes : Blobs(fields)) list.Blob(1, AsText(bytes));
    for (const Bytes bytes : Blobs(metadata)) list.Blob(5, AsText(bytes));
    return lance::ParseFieldList(Message(AsBytes(list.Finish())));
  }

  const Buffer& owner;
};

constexpr uint32_t kNoField = 0;

template <class T>
void WriteAll(const std::vector<T>& items, uint32_t field, MessageWriter& out) {
  for (const T& item : items) out.Blob(field, item.Serialize());
}

void WriteFields(const FieldList& list, uint32_t fields, uint32_t metadata, MessageWriter& out) {
  MessageWriter writer;
  lance::WriteFieldList(list, writer);
  const std::string bytes = writer.Finish();
  const Message message(AsBytes(bytes));
  for (const Bytes field : message.Blobs(1)) out.Blob(fields, AsText(field));
  if (metadata == kNoField) return;
  for (const Bytes entry : message.Blobs(5)) out.Blob(metadata, AsText(entry));
}

void Write(const op::Unknown& unknown, MessageWriter& /*out*/) {
  throw UnsupportedError("operation {} is not supported", unknown.number);
}

void Read(const Stored& in, op::Append& append) { append = {in.Fragments(1)}; }
void Write(const op::Append& append, MessageWriter& out) { WriteAll(append.fragments, 1, out); }

void Read(const Stored& in, op::Delete& deletion) {
  deletion = {in.Fragments(1), in.Numbers(2), in.Text(3)};
}
void Write(const op::Delete& deletion, MessageWriter& out) {
  WriteAll(deletion.updated, 1, out);
  out.Packed(2, deletion.removed).Text(3, deletion.predicate);
}

void Read(const Stored& in, op::Overwrite& overwrite) {
  overwrite = {in.Fragments(1), in.Fields(2, 3), ParseStringMap(in, 4), in.All<BasePath>(5)};
}
void Write(const op::Overwrite& overwrite, MessageWriter& out) {
  WriteAll(overwrite.fragments, 1, out);
  WriteFields(overwrite.fields, 2, 3, out);
  WriteStringMap(overwrite.config, 4, out);
  WriteAll(overwrite.bases, 5, out);
}

void Read(const Stored& in, op::CreateIndex& create) {
  create = {in.All<IndexEntry>(1), in.All<IndexEntry>(2)};
}
void Write(const op::CreateIndex& create, MessageWriter& out) {
  WriteAll(create.added, 1, out);
  WriteAll(create.removed, 2, out);
}

void Read(const Stored& in, op::Rewrite& rewrite) {
  if (in.Has(1)) rewrite.groups.push_back({in.Fragments(1), in.Fragments(2)});  // The old form.
  for (const Bytes bytes : in.Blobs(3)) {
    const Stored group(in.owner, bytes);
    rewrite.groups.push_back({group.Fragments(1), group.Fragments(2)});
  }
  for (const Bytes bytes : in.Blobs(4)) {
    const Message index(bytes);
    const Message any(index.Blob(3));
    IndexEntry replacement{.uuid = ParseUuid(index.Blob(2)),
                           .type_url = any.Text(1),
                           .details = any.Text(2),
                           .index_version = static_cast<int32_t>(index.Number(4))};
    for (const Bytes file : index.Blobs(5)) replacement.files.push_back(IndexFile::Parse(file));
    rewrite.indexes.push_back({ParseUuid(index.Blob(1)), std::move(replacement)});
  }
}
void Write(const op::Rewrite& rewrite, MessageWriter& out) {
  for (const op::Rewrite::Group& group : rewrite.groups) {
    MessageWriter message;
    WriteAll(group.old_fragments, 1, message);
    WriteAll(group.new_fragments, 2, message);
    out.Blob(3, message.Finish());
  }
  for (const auto& [old_uuid, index] : rewrite.indexes) {
    MessageWriter message;
    message.Blob(1, SerializeUuid(old_uuid))
        .Blob(2, SerializeUuid(index.uuid))
        .Blob(3, MessageWriter().Text(1, index.type_url).Text(2, index.details).Finish())
        .Number(4, index.index_version.value_or(0));
    WriteAll(index.files, 5, message);
    out.Blob(4, message.Finish());
  }
}

void Read(const Stored& in, op::Merge& merge) {
  merge = {in.Fragments(1), in.Fields(2, 3), in.Number(4) != 0};
}
void Write(const op::Merge& merge, MessageWriter& out) {
  WriteAll(merge.fragments, 1, out);
  WriteFields(merge.fields, 2, 3, out);
  out.Number(4, merge.preserves_nullability ? 1 : 0);
}

void Read(const Stored& in, op::Restore& restore) { restore = {in.Number(1)}; }
void Write(const op::Restore& restore, MessageWriter& out) { out.Number(1, restore.version); }

void Read(const Stored& in, op::ReserveFragments& reserve) {
  reserve = {ParseUInt32(in, 1).value_or(0)};
}
void Write(const op::ReserveFragments& reserve, MessageWriter& out) {
  out.Number(1, reserve.count);
}

void Read(const Stored& in, op::Update& update) {
  using enum op::Update::Mode;
  update = {.removed = in.Numbers(1),
            .updated = in.Fragments(2),
            .added = in.Fragments(3),
            .rewritten_fields = ParseInt32s(in, 4),
            .changed_fields = ParseInt32s(in, 6),
            .mode = in.Number(7) == 0 ? kMoveRows : kRewriteColumns,
            .inserted_keys = in.Text(8)};
  for (const Bytes bytes : in.Blobs(10)) {
    const Message entry(bytes);
    update.rewritten_rows[entry.Number(1)] = entry.Text(2);
  }
}
void Write(const op::Update& update, MessageWriter& out) {
  out.Packed(1, update.removed);
  WriteAll(update.updated, 2, out);
  WriteAll(update.added, 3, out);
  WriteInt32s(update.rewritten_fields, 4, out);
  WriteInt32s(update.changed_fields, 6, out);
  out.Number(7, static_cast<uint64_t>(update.mode)).Text(8, update.inserted_keys);
  for (const auto& [fragment, rows] : update.rewritten_rows) {
    out.Blob(10, MessageWriter().Number(1, fragment).Blob(2, rows).Finish());
  }
}

void Read(const Stored& in, op::Project& project) {
  project = {in.Fields(1, kNoField), in.Number(2) != 0};
}
void Write(const op::Project& project, MessageWriter& out) {
  WriteFields(project.fields, 1, kNoField, out);
  out.Number(2, project.preserves_nullability ? 1 : 0);
}

op::MapUpdate ParseMapUpdate(Bytes bytes) {
  const Message message(bytes);
  op::MapUpdate update{.replace = message.Number(2) != 0};
  for (const Bytes entry_bytes : message.Blobs(1)) {
    const Message entry(entry_bytes);
    update.entries.emplace_back(entry.Text(1), ParseOptionalText(entry, 2));
  }
  return update;
}
std::string SerializeMapUpdate(const op::MapUpdate& update) {
  MessageWriter out;
  for (const auto& [key, value] : update.entries) {
    MessageWriter entry;
    WriteOptionalText(value, 2, entry.Text(1, key));
    out.Blob(1, entry.Finish());
  }
  return out.Number(2, update.replace ? 1 : 0).Finish();
}

// The form of older writers, with no more detail than judging a conflict needs.
void ReadOldConfigUpdate(const Message& in, op::UpdateConfig& update) {
  if (in.Has(1) || in.Has(2)) update.config.emplace();
  for (const auto& [key, value] : ParseStringMap(in, 1)) {
    update.config->entries.emplace_back(key, value);
  }
  for (const Bytes key : in.Blobs(2))
    update.config->entries.emplace_back(AsText(key), std::nullopt);
  if (in.Has(3)) update.schema_metadata = {{.replace = true}};
  for (const Bytes entry : in.Blobs(4)) {
    update.field_metadata[Message(entry).Number(1)].replace = true;
  }
}

void Read(const Stored& in, op::UpdateConfig& update) {
  ReadOldConfigUpdate(in, update);
  if (in.Has(6)) update.config = ParseMapUpdate(in.Blob(6));
  if (in.Has(7)) update.table_metadata = ParseMapUpdate(in.Blob(7));
  if (in.Has(8)) update.schema_metadata = ParseMapUpdate(in.Blob(8));
  for (const Bytes bytes : in.Blobs(9)) {
    const Message entry(bytes);
    update.field_metadata[entry.Number(1)] = ParseMapUpdate(entry.Blob(2));
  }
}
void Write(const op::UpdateConfig& update, MessageWriter& out) {
  if (update.config) out.Blob(6, SerializeMapUpdate(*update.config));
  if (update.table_metadata) out.Blob(7, SerializeMapUpdate(*update.table_metadata));
  if (update.schema_metadata) out.Blob(8, SerializeMapUpdate(*update.schema_metadata));
  for (const auto& [id, map] : update.field_metadata) {
    out.Blob(9, MessageWriter().Number(1, id).Blob(2, SerializeMapUpdate(map)).Finish());
  }
}

void Read(const Stored& in, op::DataReplacement& replacement) {
  for (const Bytes bytes : in.Blobs(1)) {
    const Message group(bytes);
    replacement.files.emplace_back(group.Number(1), ParseDataFile(group.Blob(2)));
  }
}
void Write(const op::DataReplacement& replacement, MessageWriter& out) {
  for (const auto& [fragment, file] : replacement.files) {
    out.Blob(1, MessageWriter().Number(1, fragment).Blob(2, SerializeDataFile(file)).Finish());
  }
}

void Read(const Stored& in, op::Clone& clone) {
  clone = {in.Number(1) != 0, ParseOptionalText(in, 2), in.Number(3), in.Text(4),
           ParseOptionalText(in, 5)};
}
void Write(const op::Clone& clone, MessageWriter& out) {
  WriteOptionalText(clone.source_branch, 2, out.Number(1, clone.is_shallow ? 1 : 0));
  WriteOptionalText(clone.branch, 5, out.Number(3, clone.source_version).Text(4, clone.source_uri));
}

void Read(const Stored& in, op::UpdateBases& update) { update = {in.All<BasePath>(1)}; }
void Write(const op::UpdateBases& update, MessageWriter& out) { WriteAll(update.bases, 1, out); }

template <size_t kIndex = 1>
Operation ReadOperation(const Stored& transaction) {
  if constexpr (kIndex == kOperationNumbers.size()) {
    return op::Unknown{transaction.LastField()};
  } else {
    constexpr uint32_t kNumber = kOperationNumbers[kIndex];
    if (!transaction.Has(kNumber)) return ReadOperation<kIndex + 1>(transaction);
    Operation operation(std::in_place_index<kIndex>);
    Read({transaction.owner, transaction.Blob(kNumber)}, std::get<kIndex>(operation));
    return operation;
  }
}

}  // namespace

std::string_view OperationName(const Operation& operation) {
  return kOperationNames[operation.index()];
}

Transaction Transaction::Parse(const Buffer& bytes) {
  const Stored message(bytes, bytes.bytes());
  return {message.Number(1), message.Text(2), ParseStringMap(message, 4), ReadOperation(message)};
}

std::string Transaction::Serialize() const {
  MessageWriter body;
  std::visit([&](const auto& specific) { Write(specific, body); }, operation);
  MessageWriter out;
  WriteStringMap(properties, 4, out.Number(1, read_version).Text(2, uuid));
  return out.Blob(kOperationNumbers[operation.index()], body.Finish()).Finish();
}

}  // namespace wimble::table
