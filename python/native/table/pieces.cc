// Numbered fields and fragments, taken apart for Python's classes and put together again.

#include <nanobind/stl/tuple.h>

#include "native/arrow.h"
#include "native/table/handles.h"
#include "native/table/module.h"
#include "table/commit/pieces.h"
#include "table/fields.h"
#include "table/write/new_fields.h"

namespace wimble::python {
namespace {

using table::DataFileEntry;
using table::DeletionEntry;
using table::FragmentEntry;

// Each has its struct's members, in order.
using DataFileParts = std::tuple<nb::bytes, std::vector<int32_t>, std::vector<int32_t>, uint32_t,
                                 uint32_t, uint64_t, std::optional<uint32_t>, nb::bytes>;
using DeletionParts = std::tuple<bool, uint64_t, uint64_t, uint64_t, std::optional<uint32_t>,
                                 std::optional<nb::bytes>, nb::bytes>;
using SequenceParts = std::pair<nb::bytes, bool>;
using FragmentParts = std::tuple<uint64_t, std::vector<DataFileParts>, std::optional<DeletionParts>,
                                 uint64_t, SequenceParts, SequenceParts, SequenceParts, nb::bytes>;

table::StoredSequence JoinSequence(const SequenceParts& parts) {
  return {Buffer::Own(CopyOf(parts.first)), parts.second};
}

SequenceParts SplitSequence(const table::StoredSequence& sequence) {
  return {BytesToPython(AsText(sequence.bytes.bytes())), sequence.in_column};
}

nb::bytes JoinFragment(const FragmentParts& parts) {
  const auto& [id, files, deletions, rows, row_ids, created_at, updated_at, unknown] = parts;
  FragmentEntry fragment{.id = id,
                         .physical_rows = rows,
                         .row_ids = JoinSequence(row_ids),
                         .created_at = JoinSequence(created_at),
                         .updated_at = JoinSequence(updated_at),
                         .unknown = CopyOf(unknown)};
  for (const auto& [path, fields, columns, major, minor, size, base, other] : files) {
    fragment.files.push_back(
        {CopyOf(path), fields, columns, major, minor, size, base, CopyOf(other)});
  }
  if (deletions) {
    const auto& [is_bitmap, version, file_id, count, base, bitmap, other] = *deletions;
    const auto kind = is_bitmap ? DeletionEntry::Kind::kBitmap : DeletionEntry::Kind::kArrow;
    fragment.deletions = {kind, version, file_id, count, base, CopyOf(bitmap), CopyOf(other)};
  }
  return BytesToPython(fragment.Serialize());
}

FragmentParts SplitFragment(const nb::bytes& message) {
  const FragmentEntry fragment = FragmentFromPython(message);
  std::vector<DataFileParts> files;
  for (const DataFileEntry& file : fragment.files) {
    files.emplace_back(BytesToPython(file.path), file.fields, file.columns, file.major, file.minor,
                       file.size_bytes, file.base, BytesToPython(file.unknown));
  }
  std::optional<DeletionParts> deletions;
  if (const std::optional<DeletionEntry>& entry = fragment.deletions) {
    std::optional<nb::bytes> bitmap;
    if (entry->inline_bitmap) bitmap = BytesToPython(*entry->inline_bitmap);
    deletions.emplace(entry->kind == DeletionEntry::Kind::kBitmap, entry->read_version, entry->id,
                      entry->row_count, entry->base, bitmap, BytesToPython(entry->unknown));
  }
  return {fragment.id,
          files,
          deletions,
          fragment.physical_rows,
          SplitSequence(fragment.row_ids),
          SplitSequence(fragment.created_at),
          SplitSequence(fragment.updated_at),
          BytesToPython(fragment.unknown)};
}

nb::bytes FragmentOfFile(const TableHandle& handle, const nb::bytes& path,
                         std::optional<uint32_t> base) {
  return BytesToPython(WithoutGil([&, name = CopyOf(path)] {
    return DescribeDataFile(*handle.table, name, base).Serialize();
  }));
}

nb::list DescribeFields(std::span<const table::SchemaField> fields) {
  nb::list described;
  for (const table::SchemaField& field : fields) {
    described.append(nb::make_tuple(field.id, field.in_primary_key, field.primary_key_position,
                                    field.clustering_key_position, DescribeFields(field.children)));
  }
  return described;
}

nb::bytes EncodeFields(const FieldsHandle& self) {
  MessageWriter out;
  lance::WriteFieldList(self.fields, out);
  return BytesToPython(out.Finish());
}

std::vector<int32_t> FindFieldIds(const FieldsHandle& self, const nb::bytes& path) {
  std::vector<int32_t> ids;
  for (const auto* field : table::FindField(self.fields, ViewOf(path))) ids.push_back(field->id);
  return ids;
}

}  // namespace

void BindPieces(nb::module_& module) {
  module.def("join_fragment", JoinFragment);
  module.def("split_fragment", SplitFragment);
  module.def("fragment_of_file", FragmentOfFile, nb::arg("table"), nb::arg("path"),
             nb::arg("base").none());
  nb::class_<FieldsHandle>(module, "Fields")
      .def_static("from_arrow",
                  [](nb::handle schema) {
                    return FieldsHandle{table::NewFields(SchemaFromPython(schema), {})};
                  })
      .def_static("decode",
                  [](const nb::bytes& message) {
                    return FieldsHandle{lance::ParseFieldList(Message(AsBytes(ViewOf(message))))};
                  })
      .def("encode", EncodeFields)
      .def("to_arrow",
           [](const FieldsHandle& self) { return SchemaToPython(self.fields.ToArrow()); })
      .def("describe", [](const FieldsHandle& self) { return DescribeFields(self.fields.fields); })
      .def("find", FindFieldIds);
  nb::class_<OperationHandle>(module, "Operation");  // NOLINT(bugprone-unused-raii)
}

}  // namespace wimble::python
