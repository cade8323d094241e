// Each chunk of a top-level field becomes a page for each of its columns. Zone maps follow the
// data.

#include "lance/writer.h"

#include <algorithm>

#include "array/schema_codec.h"
#include "array/weight.h"
#include "lance/write/frame_writer.h"
#include "lance/write/pages.h"
#include "lance/write/stored_schema.h"
#include "lance/zone_maps.h"
#include "write/pipeline.h"
#include "write/user_metadata.h"

namespace wimble::lance {
namespace {

std::vector<Leaf> FindLeaves(const Schema& exact, const Schema& stored) {
  std::vector<Leaf> leaves;
  for (uint32_t i = 0; i < exact.type->children.size(); ++i) {
    const Field& field = exact.type->children[i];
    Field plain = stored.type->children[i];
    plain.type = PlainType(plain.type);
    leaves.push_back({.name = field.name,
                      .path = {{i, field.nullable}},
                      .stored = std::move(plain),
                      .row_weight = RowWeight(*field.type),
                      .varies = WeightVaries(*field.type)});
  }
  return leaves;
}

FieldList CheckStored(const FieldList& list, const Schema& stored) {
  for (size_t i = 0; i < list.fields.size(); ++i) {
    const Field& field = list.fields[i].arrow;
    if (!SameType(*field.type, *stored.type->children[i].type)) {
      throw UnsupportedError("column '{}': {} cannot be written to this version of a Lance file",
                             field.name, ToString(*field.type));
    }
  }
  return list;
}

// Of the leaves that only structs lead to. `masked` is whether one of those may be null.
void SummarizeLeaves(const SchemaField& field, const Array& rows, bool masked, Memory& memory,
                     std::vector<ColumnZones>& out) {
  if (field.is_packed_struct() || field.is_blob() || rows.type->id == TypeId::kNull) return;
  if (rows.type->id == TypeId::kStruct) {
    for (size_t i = 0; i < field.children.size(); ++i) {
      SummarizeLeaves(field.children[i], rows.children[i], masked || field.arrow.nullable, memory,
                      out);
    }
  } else if (field.children.empty() && (field.arrow.nullable || !masked)) {
    // Beneath a null struct even a required field reads as null, which its zones could not say.
    out.push_back({&field, SummarizeZones(rows, memory)});
  }
}

}  // namespace

class Writer::State {
 public:
  State(Context& context, const Schema& schema, OutputFile& output, WriterOptions options,
        const StopToken& stop)
      : memory_(context.memory()),
        options_(std::move(options)),
        schema_(schema),
        stored_(StoredSchema(schema, options_.version)),
        fields_(options_.fields ? CheckStored(*options_.fields, stored_) : NumberFields(stored_)),
        settings_(AssignColumns(fields_.fields, options_.version)),
        zones_(settings_.size()),
        leaves_(FindLeaves(schema, stored_)),
        frames_(output, options_.version, settings_.size()),
        pipeline_(context, schema, leaves_, std::bind_front(&State::EncodeChunk, this),
                  std::bind_front(&State::ReportProgress, this), stop) {
    CheckUserMetadata(options_.metadata);
    for (const SchemaField& field : fields_.fields) {
      WithErrorContext([&] { return Format("column '{}'", field.arrow.name); },
                       [&] { ReadSettings(field, {options_.version, options_.compact}); });
    }
  }

  void Add(Array batch) {
    if (batch.length != 0 && !std::exchange(has_rows_, true)) {
      CategoryCollector collector(schema_, memory_);
      collector.Observe(batch);
      NoteCategories(fields_.fields, *collector.Finish().type);
    }
    pipeline_.Add(std::move(batch));
  }

  void SetSchemaMetadata(std::string key, std::string value) {
    std::erase_if(fields_.metadata, [&](const auto& entry) { return entry.first == key; });
    fields_.metadata.emplace_back(std::move(key), std::move(value));
  }

  uint32_t AddGlobalBuffer(Bytes bytes) {
    pipeline_.Drain();  // So that its place does not depend on the threads.
    return frames_.AppendGlobalBuffer(bytes);
  }

  uint64_t AddPayloads(Bytes bytes) {
    frames_.AppendGlobalBuffer(bytes);
    return frames_.size_bytes() - bytes.size();
  }

  uint64_t Finish() {
    Schema exact = pipeline_.End();
    exact.metadata = fields_.metadata;
    Additions additions{.exact_schema = EncodeSchema(exact, memory_)};
    if (additions.exact_schema == EncodeSchema(AsParsed(), memory_)) additions.exact_schema.clear();
    for (const ColumnZones& column : zones_) {
      if (column.field != nullptr) additions.zone_maps.push_back(WriteZoneMap(column));
    }
    for (const auto& [key, value] : options_.metadata) {
      additions.user_metadata.emplace_back(key, frames_.AppendRegion(AsBytes(value)));
    }
    frames_.Finish(fields_, pipeline_.row_count(), std::move(additions));
    ReportProgress(pipeline_.row_count());
    return pipeline_.row_count();
  }

 private:
  void ReadSettings(const SchemaField& field, const Settings& inherited) {
    const Settings own = inherited.For(field.arrow);
    if (field.column) settings_[*field.column] = own;
    for (const SchemaField& child : field.children) ReadSettings(child, own);
  }

  // Other readers learn a dictionary's categories, and their order, from its pages.
  void NoteCategories(std::span<const SchemaField> fields, const Type& parent) {
    constexpr uint64_t kLargestRepeated = uint64_t{256} << 10;
    if (parent.shape() >= Shape::kDictionary || fields.size() != parent.children.size()) return;
    for (size_t i = 0; i < fields.size(); ++i) {
      const Type& exact = *parent.children[i].type;
      if (fields[i].arrow.type->id != TypeId::kDictionary) {
        NoteCategories(fields[i].children, exact);
      } else if (fields[i].column && exact.categories &&
                 exact.categories->size_bytes() <= kLargestRepeated) {
        settings_[*fields[i].column].categories = exact.categories;
      }
    }
  }

  // What a reader would make of the file's own schema.
  Schema AsParsed() const {
    MessageWriter message;
    WriteFieldList(fields_, message);
    return ParseFieldList(Message(AsBytes(message.Finish()))).ToArrow();
  }

  WritePipeline::Completion EncodeChunk(size_t index, const Array& rows) {
    const SchemaField& field = fields_.fields[index];
    std::vector<ColumnZones> zones;
    SummarizeLeaves(field, rows, false, memory_, zones);
    EncodedRows encoded = EncodeRows(field, rows, settings_, memory_);
    for (EncodedPage& page : encoded.pages) AddChecksums(page);
    return [this, zones = std::move(zones), encoded = std::move(encoded)] {
      for (const EncodedPage& page : encoded.pages) frames_.AppendPage(page);
      for (const Blobs& blobs : encoded.blobs) AppendBlobs(blobs);
      for (const ColumnZones& column : zones) AddZones(column);
    };
  }

  void AppendBlobs(const Blobs& blobs) {
    const Region payloads = frames_.AppendRegion(blobs.payloads());
    EncodedPage page = blobs.MakePage(payloads.offset, options_.version, memory_);
    AddChecksums(page);
    frames_.AppendPage(page, payloads);
  }

  void AddZones(const ColumnZones& added) {
    ColumnZones& all = zones_[*added.field->column];
    all.field = added.field;
    for (const Summary& summary : added.zones) {
      if (all.zones.empty() || all.zones.back().row_count == kZoneRows) all.zones.emplace_back();
      all.zones.back().Merge(summary);
    }
  }

  ZoneMap WriteZoneMap(const ColumnZones& column) {
    const Type& type = *column.field->arrow.type;
    Summary whole;
    for (const Summary& zone : column.zones) whole.Merge(zone);
    ZoneMap map{*column.field->column, EncodeZones({&whole, 1}, whole.row_count, type, memory_)};
    if (column.zones.size() > 1) {
      map.zones =
          frames_.AppendRegion(AsBytes(EncodeZones(column.zones, kZoneRows, type, memory_)));
    }
    return map;
  }

  void ReportProgress(uint64_t rows) const {
    if (options_.progress) options_.progress(rows, frames_.size_bytes());
  }

  Memory& memory_;
  const WriterOptions options_;
  const Schema schema_;
  const Schema stored_;
  FieldList fields_;
  std::vector<Settings> settings_;  // By column, as are the zones.
  std::vector<ColumnZones> zones_;
  const std::vector<Leaf> leaves_;
  bool has_rows_ = false;
  FrameWriter frames_;
  WritePipeline pipeline_;  // Last, so that tasks end before what they use.
};

Writer::Writer(Context& context, const Schema& schema, OutputFile& output, WriterOptions options,
               const StopToken& stop)
    : state_(std::make_unique<State>(context, schema, output, std::move(options), stop)) {}

Writer::~Writer() = default;

void Writer::Add(Array batch) { state_->Add(std::move(batch)); }

void Writer::SetSchemaMetadata(std::string key, std::string value) {
  state_->SetSchemaMetadata(std::move(key), std::move(value));
}

uint32_t Writer::AddGlobalBuffer(Bytes bytes) { return state_->AddGlobalBuffer(bytes); }

uint64_t Writer::AddPayloads(Bytes bytes) { return state_->AddPayloads(bytes); }

uint64_t Writer::Finish() { return state_->Finish(); }

}  // namespace wimble::lance
