// The calling thread cuts the input into chunks, and appends finished segments in order. All else
// is one task a chunk: gather, summarize, compress, serialize. Zone tables follow the data.

#include "vortex/writer.h"

#include <algorithm>
#include <deque>

#include "array/categories.h"
#include "base/task_queue.h"
#include "vortex/compress/compressor.h"
#include "vortex/frame_writer.h"
#include "vortex/write/chunker.h"
#include "vortex/write/stored_schema.h"
#include "vortex/write/zone_map.h"

namespace wimble::vortex {
namespace {

// Chunks finish in order, so the queue must be long enough to outlast the slowest.
constexpr uint64_t kQueuedWeightPerThread = 16 << 20;
constexpr uint64_t kMinTaskWeight = 64 << 10;
// Working memory stays under this many times the weight of the chunks in the queue.
constexpr uint64_t kMemoryPerWeight = 12;

struct FinishedTask {
  SerializedSegment segment;
  std::vector<Summary> zones;
  uint64_t plain_size = 0;
};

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

class Writer {
 public:
  Writer(Context& context, const Schema& schema, OutputFile& output, const WriterOptions& options,
         const StopToken& stop)
      : memory_(context.memory()),
        options_(options),
        stop_(stop),
        permissions_(options.editions, options.for_cuda),
        compressor_(permissions_, options.compact, memory_, options.forced_scheme),
        exact_(schema),
        stored_(StoredSchema(schema, permissions_)),
        leaves_(FindLeaves(exact_, stored_, permissions_)),
        frames_(output, options.metadata, memory_),
        max_queued_weight_(std::min(context.threads() * kQueuedWeightPerThread,
                                    memory_.limit() / kMemoryPerWeight)),
        tasks_(context, stop, context.threads()) {
    records_.reserve(leaves_.size());
    for (const Leaf& leaf : leaves_) {
      records_.push_back({.zones = ZoneMapBuilder(leaf.stored, permissions_, memory_)});
    }
  }

  void Run(BatchReader& batches) {
    CategoryCollector categories(exact_, memory_);
    const auto next_batch = [&] {
      stop_.Poll();
      std::optional<Array> batch = batches.Next();
      if (batch) categories.Observe(*batch);
      return batch;
    };
    Chunker chunker(leaves_, next_batch, memory_);
    while (std::optional<Stripe> stripe = chunker.Next()) {
      row_count_ += stripe->row_count;
      for (Chunk& chunk : stripe->chunks) {
        const bool ends_stripe = &chunk == &stripe->chunks.back();
        SubmitChunk(std::move(chunk), ends_stripe ? row_count_ : 0);
      }
    }
    while (!tasks_.empty()) AppendOldest();
    for (size_t leaf = 0; leaf < leaves_.size(); ++leaf) {
      if (row_count_ != 0 && HasZoneMap(leaves_[leaf])) SubmitZoneTable(leaf);
    }
    while (!tasks_.empty()) AppendOldest();
    frames_.Finish(Describe(categories.Finish()));
    ReportProgress(row_count_);
  }

 private:
  struct QueuedTask {
    size_t leaf;
    uint64_t row_count;  // 0 for a zone table.
    uint64_t weight;
    uint64_t rows_complete;  // In every leaf, once this is written; or 0.
  };

  template <class Task>
  void Submit(QueuedTask queued, Task task) {
    queued.weight = std::max(queued.weight, kMinTaskWeight);
    while (!tasks_.empty() && queued_weight_ + queued.weight > max_queued_weight_) AppendOldest();
    queued_.push_back(queued);
    queued_weight_ += queued.weight;
    tasks_.Push([&leaf = leaves_[queued.leaf], run = std::move(task)] {
      return WithErrorContext([&] { return Format("column '{}'", leaf.name); }, run);
    });
  }

  void SubmitChunk(Chunk chunk, uint64_t rows_complete) {
    const Leaf& leaf = leaves_[chunk.leaf];
    Submit({chunk.leaf, chunk.row_count, chunk.weight, rows_complete},
           [this, &leaf, parts = std::move(chunk.parts)] {
             const Array array = leaf.Gather(parts, memory_);
             std::vector<Summary> zones = SummarizeZones(array, memory_);
             return FinishedTask{Encode(leaf.stored, array), std::move(zones),
                                 PlainSize(leaf.stored, array)};
           });
  }

  void SubmitZoneTable(size_t leaf) {
    Submit({.leaf = leaf}, [this, &zones = records_[leaf].zones] {
      const ZoneMapBuilder::Table table = zones.FinishTable();
      return FinishedTask{Encode(table.field, table.array)};
    });
  }

  SerializedSegment Encode(const Field& stored, const Array& array) const {
    return SerializeSegment(compressor_.Compress(stored, array), permissions_.array_ids(), memory_);
  }

  void AppendOldest() {
    const FinishedTask finished = tasks_.Pop();
    const QueuedTask queued = queued_.front();
    queued_.pop_front();
    queued_weight_ -= queued.weight;
    LeafRecord& record = records_[queued.leaf];
    const uint32_t segment = frames_.Append(finished.segment);
    if (queued.row_count == 0) {
      record.zone_segment = segment;
      return;
    }
    record.chunks.push_back({static_cast<uint32_t>(queued.row_count), segment});
    record.plain_size += finished.plain_size;
    for (const Summary& zone : finished.zones) record.zones.Add(zone);
    if (queued.rows_complete != 0) ReportProgress(queued.rows_complete);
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
    return wire::ZonedLayout(std::move(data),
                             wire::FlatLayout(CeilDiv(row_count_, kZoneRows), *record.zone_segment),
                             *leaves_[leaf].stored.type, record.zones.spec());
  }

  // Takes the field's leaves from `next_leaf` on.
  LayoutSpec FieldLayout(const Field& exact, size_t& next_leaf) const {
    if (!IsSplit(exact, permissions_)) return LeafLayout(next_leaf++);
    std::optional<LayoutSpec> validity;
    if (exact.nullable) validity = LeafLayout(next_leaf++);
    std::vector<LayoutSpec> fields;
    for (const Field& child : exact.type->children) fields.push_back(FieldLayout(child, next_leaf));
    return wire::StructLayout(row_count_, std::move(validity), std::move(fields));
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
            .root = wire::StructLayout(row_count_, std::nullopt, std::move(columns)),
            .statistics = std::move(statistics),
            .array_ids = permissions_.array_ids()};
  }

  Memory& memory_;
  const WriterOptions& options_;
  const StopToken& stop_;
  const Permissions permissions_;
  const Compressor compressor_;
  const Schema exact_;
  const Schema stored_;
  const std::vector<Leaf> leaves_;
  FrameWriter frames_;
  std::vector<LeafRecord> records_;
  uint64_t row_count_ = 0;

  const uint64_t max_queued_weight_;
  uint64_t queued_weight_ = 0;
  std::deque<QueuedTask> queued_;
  OrderedResults<FinishedTask> tasks_;  // Last, so that tasks end before what they use.
};

}  // namespace

void Write(Context& context, BatchReader& batches, OutputFile& output, const WriterOptions& options,
           const StopToken& stop) {
  Writer(context, batches.schema(), output, options, stop).Run(batches);
}

}  // namespace wimble::vortex
