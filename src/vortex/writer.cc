// Each chunk of a leaf is summarized, compressed and serialized as one segment. Zone tables follow
// the data.

#include "vortex/writer.h"

#include "vortex/compress/compressor.h"
#include "vortex/frame_writer.h"
#include "vortex/write/leaves.h"
#include "vortex/write/stored_schema.h"
#include "vortex/write/zone_map.h"
#include "write/pipeline.h"

namespace wimble::vortex {
namespace {

// What has been written of one leaf.
struct LeafRecord {
  struct WrittenChunk {
    uint32_t row_count;
    uint32_t segment;
  };

  std::vector<WrittenChunk> chunks;
  ZoneMapBuilder zones;
  std::optional<uint32_t> zone_segment;
  uint64_t plain_size = 0;
};

bool HasZoneMap(const Leaf& leaf) {
  const TypeId id = leaf.stored.type->id;
  // Beneath a null struct even a required field reads as null, which its zones could not say.
  return !leaf.is_validity && id != TypeId::kNull && id != TypeId::kStruct &&
         (leaf.stored.nullable || !leaf.beneath_nullable);
}

uint64_t PlainSize(const Field& stored, const Array& canonical) {
  if (!stored.type->is_decimal()) return canonical.size_bytes();
  return canonical.validity.size() + canonical.length * stored.type->width();
}

}  // namespace

class Writer::State {
 public:
  State(Context& context, const Schema& schema, OutputFile& output, WriterOptions options,
        const StopToken& stop)
      : memory_(context.memory()),
        options_(std::move(options)),
        permissions_(options_.editions, options_.for_cuda),
        compressor_(permissions_, options_.compact, memory_),
        exact_(schema),
        stored_(StoredSchema(schema, permissions_)),
        leaves_(FindLeaves(exact_, stored_, permissions_)),
        frames_(output, options_.metadata, memory_),
        pipeline_(context, exact_, leaves_, std::bind_front(&State::EncodeChunk, this),
                  std::bind_front(&State::ReportProgress, this), stop) {
    records_.reserve(leaves_.size());
    for (const Leaf& leaf : leaves_) {
      records_.push_back({.zones = ZoneMapBuilder(leaf.stored, permissions_, memory_)});
    }
  }

  void Add(Array batch) { pipeline_.Add(std::move(batch)); }

  uint64_t Finish() {
    Schema exact = pipeline_.End();
    for (size_t leaf = 0; leaf < leaves_.size(); ++leaf) {
      if (row_count() == 0 || !HasZoneMap(leaves_[leaf])) continue;
      pipeline_.Submit(leaf, [this, leaf] { return EncodeZoneTable(records_[leaf]); });
    }
    pipeline_.Drain();
    frames_.Finish(Describe(std::move(exact)));
    ReportProgress(row_count());
    return pipeline_.row_count();
  }

 private:
  uint64_t row_count() const { return pipeline_.row_count(); }

  WritePipeline::Completion EncodeChunk(size_t leaf, const Array& rows) {
    const Field& stored = leaves_[leaf].stored;
    return [this, &record = records_[leaf], zones = SummarizeZones(rows, memory_),
            segment = Encode(stored, rows), plain_size = PlainSize(stored, rows),
            row_count = static_cast<uint32_t>(rows.length)] {
      record.chunks.push_back({row_count, frames_.Append(segment)});
      record.plain_size += plain_size;
      for (const Summary& zone : zones) record.zones.Add(zone);
    };
  }

  WritePipeline::Completion EncodeZoneTable(LeafRecord& record) {
    const ZoneMapBuilder::Table table = record.zones.FinishTable();
    return [this, &record, segment = Encode(table.field, table.array)] {
      record.zone_segment = frames_.Append(segment);
    };
  }

  SerializedSegment Encode(const Field& stored, const Array& array) const {
    return SerializeSegment(compressor_.Compress(stored, array), permissions_.array_ids(), memory_);
  }

  void ReportProgress(uint64_t rows) const {
    if (options_.progress) options_.progress(rows, frames_.size_bytes());
  }

  LayoutSpec LeafLayout(size_t leaf) const {
    const LeafRecord& record = records_[leaf];
    std::vector<LayoutSpec> chunks;
    for (const auto& [rows, segment] : record.chunks) {
      chunks.push_back(wire::FlatLayout(rows, segment));
    }
    LayoutSpec data =
        chunks.size() == 1 ? std::move(chunks[0]) : wire::ChunkedLayout(std::move(chunks));
    if (!record.zone_segment) return data;
    return wire::ZonedLayout(
        std::move(data), wire::FlatLayout(CeilDiv(row_count(), kZoneRows), *record.zone_segment),
        *leaves_[leaf].stored.type, record.zones.spec());
  }

  // Takes the field's leaves from `next_leaf` on.
  LayoutSpec FieldLayout(const Field& exact, size_t& next_leaf) const {
    if (!IsSplit(exact, permissions_)) return LeafLayout(next_leaf++);
    std::optional<LayoutSpec> validity;
    if (exact.nullable) validity = LeafLayout(next_leaf++);
    std::vector<LayoutSpec> fields;
    for (const Field& child : exact.type->children) fields.push_back(FieldLayout(child, next_leaf));
    return wire::StructLayout(row_count(), std::move(validity), std::move(fields));
  }

  FileDescription Describe(Schema exact) const {
    std::vector<LayoutSpec> columns;
    std::vector<FieldStatistics> statistics;
    size_t next_leaf = 0;
    for (const Field& column : exact_.type->children) {
      const size_t first = next_leaf;
      columns.push_back(FieldLayout(column, next_leaf));
      FieldStatistics& own = statistics.emplace_back();
      if (!IsSplit(column, permissions_)) own = records_[first].zones.Statistics();
      own.plain_size = 0;
      for (size_t leaf = first; leaf < next_leaf; ++leaf)
        *own.plain_size += records_[leaf].plain_size;
    }
    return {.stored_schema = stored_,
            .exact_schema = std::move(exact),
            .root = wire::StructLayout(row_count(), std::nullopt, std::move(columns)),
            .statistics = std::move(statistics),
            .array_ids = permissions_.array_ids()};
  }

  Memory& memory_;
  const WriterOptions options_;
  const Permissions permissions_;
  const Compressor compressor_;
  const Schema exact_;
  const Schema stored_;
  const std::vector<Leaf> leaves_;
  FrameWriter frames_;
  std::vector<LeafRecord> records_;
  WritePipeline pipeline_;  // Last, so that tasks end before what they use.
};

Writer::Writer(Context& context, const Schema& schema, OutputFile& output, WriterOptions options,
               const StopToken& stop)
    : state_(std::make_unique<State>(context, schema, output, std::move(options), stop)) {}

Writer::~Writer() = default;

void Writer::Add(Array batch) { state_->Add(std::move(batch)); }

uint64_t Writer::Finish() { return state_->Finish(); }

}  // namespace wimble::vortex
