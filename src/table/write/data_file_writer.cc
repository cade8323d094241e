#include "table/write/data_file_writer.h"

#include <algorithm>

#include "array/builder.h"
#include "array/convert.h"
#include "base/random.h"
#include "lance/writer.h"
#include "table/fields.h"
#include "vortex/writer.h"

namespace wimble::table {
namespace {

// As pylance names them: the binary digits spread the files over an object store's partitions.
std::string NewDataFileName(std::string_view suffix) {
  const Uuid uuid = Uuid::Random();
  return Format("{:08b}{:08b}{:08b}{}.{}", uuid.bytes[0], uuid.bytes[1], uuid.bytes[2],
                uuid.ToHex().substr(6), suffix);
}

FieldList WithDescriptors(const FieldList& fields) {
  if (!HasBlobs(fields)) return fields;
  return EditFields(fields, [](SchemaField& field) {
    if (IsBlobV2(field)) field = DescriptorField(field);
    return true;
  });
}

void TakeFrom(const Array& piece, uint64_t first, Memory& memory,
              FunctionRef<void(const Array&, uint64_t)> take) {
  try {
    return take(piece, first);
  } catch (const CapacityError&) {
    if (piece.length < 2) throw;
  }
  const uint64_t half = std::bit_floor(piece.length - 1);
  TakeFrom(Slice(piece, 0, half, memory), first, memory, take);
  TakeFrom(Slice(piece, half, piece.length - half, memory), first + half, memory, take);
}

}  // namespace

void TakeInPieces(const Array& batch, Memory& memory,
                  FunctionRef<void(const Array&, uint64_t)> take) {
  TakeFrom(batch, 0, memory, take);
}

class DataFileWriter::State {
 public:
  State(Draft& draft, const FieldList& fields, const DataFormat& format, const StopToken& stop,
        const BlobOptions& blobs)
      : memory_(draft.table().memory()),
        entry_{.path = NewDataFileName(format.name)},
        output_(draft.Create("data/" + entry_.path)) {
    if (fields.fields.empty()) throw InvalidArgumentError("rows must have at least one column");
    FieldList stored = WithDescriptors(fields);
    schema_ = stored.ToArrow();
    if (format == DataFormat::Vortex()) {
      StartVortex(stored, draft.table().context(), stop);
    } else {
      StartLance(std::move(stored), lance::ParseVersion(format.version), draft.table().context(),
                 stop);
    }
    if (!HasBlobs(fields)) return;
    blob_fields_ = fields.fields;
    blobs_.emplace(draft, entry_.path, append_inline_, blobs, stop);
  }

  uint64_t row_count = 0;
  uint64_t rows_written = 0;
  uint64_t size_bytes = 0;

  void Add(const Array& batch, std::span<const uint64_t> origins) {
    if (batch.children.size() != schema_.type->children.size()) {
      throw InvalidArgumentError("rows have {} columns instead of {}", batch.children.size(),
                                 schema_.type->children.size());
    }
    TakeInPieces(batch, memory_, [&](const Array& piece, uint64_t first) {
      Encode(Prepare(piece, origins.empty() ? origins : origins.subspan(first, piece.length)));
    });
    row_count += batch.length;
  }

  DataFileEntry Finish() {
    if (blobs_) blobs_->Finish();
    writer_->Finish();
    output_->Commit();
    entry_.size_bytes = size_bytes;
    return std::move(entry_);
  }

 private:
  void StartLance(FieldList stored, lance::Version version, Context& context,
                  const StopToken& stop) {
    lance::AssignColumns(stored.fields, version);
    VisitFields(stored.fields, [&](const SchemaField& field) {
      if (field.is_blob() && field.is_packed_struct() && version < lance::Version::k2_2) {
        throw UnsupportedError("the blobs of '{}' need version 2.2 of the file", field.arrow.name);
      }
      if (field.column) List(field, *field.column);
    });
    entry_.major = 2;
    entry_.minor = static_cast<uint32_t>(version);
    auto writer = std::make_unique<lance::Writer>(
        context, schema_, *output_,
        lance::WriterOptions{
            .version = version, .progress = Progress(), .fields = std::move(stored)},
        stop);
    append_inline_ = std::bind_front(&lance::Writer::AddPayloads, writer.get());
    writer_ = std::move(writer);
  }

  void StartVortex(const FieldList& stored, Context& context, const StopToken& stop) {
    uint32_t column = 0;
    VisitFields(stored.fields, [&](const SchemaField& field) {
      if (field.id != -1) List(field, column);
      ++column;
    });
    entry_.major = kVortexMajor;
    entry_.minor = kVortexMinor;
    writer_ = std::make_unique<vortex::Writer>(context, schema_, *output_,
                                               vortex::WriterOptions{.progress = Progress()}, stop);
  }

  void List(const SchemaField& field, uint32_t column) {
    entry_.fields.push_back(field.id);
    entry_.columns.push_back(static_cast<int32_t>(column));
  }

  std::function<void(uint64_t, uint64_t)> Progress() {
    return [this](uint64_t rows, uint64_t bytes) {
      rows_written = rows;
      size_bytes = bytes;
    };
  }

  // Columns with blobs come last, so that a piece which is too large has stored no payload.
  Array Prepare(const Array& piece, std::span<const uint64_t> origins) {
    Array rows = piece;
    rows.type = schema_.type;
    for (const bool with_blobs : {false, true}) {
      for (size_t i = 0; i < rows.children.size(); ++i) {
        if (with_blobs != (blobs_ && HasBlobs(blob_fields_[i]))) continue;
        const Field& field = schema_.type->children[i];
        Array& column = rows.children[i];
        WithErrorContext([&] { return Format("column '{}'", field.name); },
                         [&] {
                           if (with_blobs) column = StoreBlobs(blob_fields_[i], column, origins);
                           column = Convert(column, field.type, memory_);
                         });
      }
    }
    return rows;
  }

  Array StoreBlobs(const SchemaField& column, const Array& rows,
                   std::span<const uint64_t> origins) {
    return ReplaceBlobs(
        column, rows, memory_, [&](const SchemaField& field, const Array& blobs, Owners owners) {
          if (IsBlobV2(field)) return blobs_->Store(field, blobs, owners, origins);
          return IsDescriptorType(*blobs.type) ? blobs_->Load(field, blobs, owners, origins)
                                               : blobs;
        });
  }

  void Encode(Array rows) {
    try {
      writer_->Add(std::move(rows));
    } catch (const CapacityError& error) {
      throw LimitError("{}", error.what());  // A writer that has thrown cannot try again.
    }
  }

  Memory& memory_;
  DataFileEntry entry_;
  std::unique_ptr<OutputFile> output_;
  Schema schema_;                         // The file's.
  std::vector<SchemaField> blob_fields_;  // The table's, if any has blobs.
  std::optional<BlobWriter> blobs_;
  BlobWriter::AppendInline append_inline_;  // Null if the format has no place for payloads.
  std::unique_ptr<FileWriter> writer_;
};

DataFileWriter::DataFileWriter(Draft& draft, const FieldList& fields, const DataFormat& format,
                               const StopToken& stop, const BlobOptions& blobs)
    : state_(std::make_unique<State>(draft, fields, format, stop, blobs)) {}

DataFileWriter::~DataFileWriter() = default;

uint64_t DataFileWriter::row_count() const { return state_->row_count; }
uint64_t DataFileWriter::rows_written() const { return state_->rows_written; }
uint64_t DataFileWriter::size_bytes() const { return state_->size_bytes; }

void DataFileWriter::Add(const Array& batch, std::span<const uint64_t> origins) {
  state_->Add(batch, origins);
}

DataFileEntry DataFileWriter::Finish() { return state_->Finish(); }

}  // namespace wimble::table
