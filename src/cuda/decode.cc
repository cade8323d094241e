#include "cuda/decode.h"

#include <algorithm>
#include <bit>

#include "array/convert.h"
#include "base/interleave.h"
#include "base/task_queue.h"
#include "cuda/kernel_column.h"

namespace wimble::cuda {
namespace {

const char* Describe(Fault fault) {
  switch (fault) {
    case Fault::kCode:
      return "a code lies outside its dictionary";
    case Fault::kOrder:
      return "run ends or patch indices are out of order";
    case Fault::kShortRuns:
      return "the runs end before the array does";
    case Fault::kOffsets:
      return "offsets are out of order or out of bounds";
    case Fault::kView:
      return "a string view points outside its buffer";
    case Fault::kFsstLength:
      return "strings do not decode to their stored lengths";
    case Fault::kUtf8:
      break;
  }
  return "a string is not UTF-8";
}

// What so many rows take at the least, and never nothing, so that it also bounds their number.
uint64_t LeastSize(const Type& type, uint64_t rows) {
  if (type.id == TypeId::kNull) return 0;
  return std::max(rows / 8,
                  std::min(rows, vortex::kMaxLength) * std::min<size_t>(type.width(), 32));
}

class Decoder {
 public:
  Decoder(const std::shared_ptr<Context>& context, std::shared_ptr<Device> device,
          const std::shared_ptr<const Source>& source, const DecodeOptions& options,
          std::shared_ptr<const StopToken> stop)
      : context_(context),
        source_(source),
        options_(options),
        stop_(std::move(stop)),
        schema_(Scanner(context, source,
                        {.columns = options.columns,
                         .row_range = options.row_range,
                         .schema = options.schema})
                    .schema()),
        rows_(options.row_range.value_or(RowRange{0, source->row_count()})),
        reader_(source->fragments.size() == 1
                    ? dynamic_cast<const vortex::Reader*>(source->fragments[0].get())
                    : nullptr),
        threads_(reader_ != nullptr && reader_->traits().caller_thread_only ? 1
                                                                            : context->threads()),
        memory_(std::move(device), options.memory_limit),
        columns_(schema_.type->children.size()),
        pipeline_(*context, *stop_, threads_, memory_) {}

  DeviceBatch Run() {
    uint64_t least_size = 0;
    for (const Field& field : schema_.type->children) {
      least_size = std::min(least_size + LeastSize(*field.type, rows_.size()), uint64_t{1} << 62);
    }
    memory_.RequireRoom(least_size);
    for (size_t i = 0; i < columns_.size(); ++i) Prepare(i);
    for (const Round round : kRounds) Survey(round);
    DecodeOnDevice();

    DeviceBatch batch{schema_, {memory_.device().shared_from_this(), schema_.type, rows_.size()}};
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (columns_[i].plan.fallback) DecodeOnHost(i);
      batch.rows.children.push_back(std::move(columns_[i].result));
      batch.plan.push_back(std::move(columns_[i].plan));
    }
    return batch;
  }

 private:
  struct ColumnState {
    std::string where;  // For messages.
    std::unique_ptr<KernelColumn> kernels;
    ColumnPlan plan;
    DeviceArray result;
  };

  const Field& field(size_t column) const { return schema_.type->children[column]; }

  size_t StoredIndex(size_t column) const {
    if (reader_ == nullptr) throw Declined{"only a Vortex file is decoded on the GPU"};
    if (!options_.columns) return column;
    const OutputColumn& wanted = (*options_.columns)[column];
    const auto index = reader_->schema().type->FindChild(wanted.name);
    if (wanted.expression || !index) throw Declined{"it is not a whole column of the file"};
    return *index;
  }

  void Prepare(size_t index) {
    ColumnState& column = columns_[index];
    column.where = Format("column '{}'", field(index).name);
    if (reader_ != nullptr) column.where = Format("{}: {}", reader_->name(), column.where);
    try {
      WithErrorContext([&] { return column.where; },
                       [&] {
                         const size_t stored = StoredIndex(index);
                         column.kernels = std::make_unique<KernelColumn>(
                             *reader_, stored, field(index), rows_, options_.text_buffer_size);
                       });
    } catch (Declined& declined) {
      column.plan.fallback = std::move(declined.reason);
    }
  }

  void Survey(Round round) {
    constexpr size_t kGroup = 16;  // So many wait for the network together on each thread.
    std::vector<std::pair<ColumnState*, size_t>> pieces;
    for (ColumnState& column : columns_) {
      const size_t count = column.kernels ? column.kernels->piece_count(round) : 0;
      for (size_t i = 0; i < count; ++i) pieces.emplace_back(&column, i);
    }
    Memory& memory = context_->memory();
    ParallelFor(*context_, *stop_, threads_, CeilDiv(pieces.size(), kGroup), [&](size_t group) {
      const size_t first = group * kGroup;
      InterleaveFor(memory, StopToken(), std::min(kGroup, pieces.size() - first), [&](size_t i) {
        stop_->ThrowIfStopped();
        ColumnState& column = *pieces[first + i].first;
        WithErrorContext([&] { return column.where; },
                         [&] { column.kernels->Survey(round, pieces[first + i].second, memory); });
      });
    });
    for (ColumnState& column : columns_) {
      if (column.kernels) column.plan.fallback = column.kernels->WhyDeclined();
      if (column.plan.fallback) column.kernels.reset();
    }
  }

  // Calls `visit(column, offset)` for each that the kernels decode. Its part of the report is at
  // that offset, in words: its faults, and then its counts.
  uint64_t ForEachOnDevice(FunctionRef<void(ColumnState&, uint64_t)> visit) {
    uint64_t offset = 0;
    for (ColumnState& column : columns_) {
      if (!column.kernels) continue;
      WithErrorContext([&] { return column.where; }, [&] { visit(column, offset); });
      offset += 1 + column.kernels->target().CountsNeeded();
    }
    return offset;
  }

  void DecodeOnDevice() {
    const uint64_t words = ForEachOnDevice(
        [&](ColumnState& column, uint64_t) { column.kernels->Allocate(memory_, pipeline_); });
    if (words == 0) return;
    const Buffer on_device = memory_.Allocate(8 * words);
    const auto part = [&](uint64_t offset, uint64_t count) {
      return SpanOf(on_device).Part(8 * offset, 8 * count);
    };
    FillWords(SpanOf(on_device), 0, pipeline_);
    pipeline_.Run();

    for (const Round round : kRounds) {
      ForEachOnDevice([&](ColumnState& column, uint64_t offset) {
        column.kernels->Decode(round, {part(offset, 1)}, column.where, pipeline_);
      });
      pipeline_.Run();
    }
    // Counting follows no view, so it is safe even after a fault.
    ForEachOnDevice([&](ColumnState& column, uint64_t offset) {
      const Target& target = column.kernels->target();
      target.Count(part(offset + 1, target.CountsNeeded()), pipeline_);
    });
    pipeline_.Run();

    Vec<uint64_t> report(context_->memory(), words);
    memory_.device().Download(report.data(), on_device);
    ForEachOnDevice([&](ColumnState& /*column*/, uint64_t offset) {
      if (report[offset] == 0) return;
      throw CorruptError("{}", Describe(static_cast<Fault>(std::countr_zero(report[offset]))));
    });
    // One column at a time, so that only its own text is ever there twice.
    uint64_t offset = 0;
    for (ColumnState& column : columns_) {
      if (!column.kernels) continue;
      const std::unique_ptr<KernelColumn> done = std::move(column.kernels);
      const std::span counts(&report[offset + 1], done->target().CountsNeeded());
      offset += 1 + counts.size();
      column.plan.uploaded_bytes = done->uploaded_bytes();
      column.result =
          WithErrorContext([&] { return column.where; },
                           [&] { return done->target().Finish(counts, memory_, pipeline_); });
      pipeline_.Run();
    }
  }

  Array ScanWhole(size_t index) const {
    Field plain = field(index);
    if (!options_.columns && source_->schema.type->FindChild(plain.name) != index) {
      throw UnsupportedError("{}: an earlier column has the same name", columns_[index].where);
    }
    plain.type = PlainType(plain.type);
    const Scanner scanner(context_, source_,
                          {.columns = std::vector{options_.columns ? (*options_.columns)[index]
                                                                   : OutputColumn{plain.name}},
                           .row_range = rows_,
                           .schema = MakeSchema({plain})});
    std::vector<Array> parts;
    for (Array& batch : scanner.ReadAll({.stop = stop_})) {
      parts.push_back(std::move(batch.children[0]));
    }
    return WithErrorContext([&] { return columns_[index].where; },
                            [&] {
                              Memory& memory = context_->memory();
                              return wimble::Convert(Concatenate(plain.type, parts, memory),
                                                     field(index).type, memory);
                            });
  }

  void DecodeOnHost(size_t index) {
    const Array whole = ScanWhole(index);
    columns_[index].result = UploadArray(whole, memory_, pipeline_);
    columns_[index].plan.uploaded_bytes = whole.size_bytes();
    pipeline_.Run();
  }

  const std::shared_ptr<Context>& context_;
  const std::shared_ptr<const Source>& source_;
  const DecodeOptions& options_;
  std::shared_ptr<const StopToken> stop_;
  Schema schema_;
  RowRange rows_;
  const vortex::Reader* reader_;
  size_t threads_;
  DeviceMemory memory_;
  std::vector<ColumnState> columns_;
  Pipeline pipeline_;
};

}  // namespace

DeviceBatch DecodeToDevice(const std::shared_ptr<Context>& context, std::shared_ptr<Device> device,
                           const std::shared_ptr<const Source>& source,
                           const DecodeOptions& options, std::shared_ptr<const StopToken> stop) {
  if (!stop) stop = std::make_shared<StopToken>();
  return Decoder(context, std::move(device), source, options, std::move(stop)).Run();
}

}  // namespace wimble::cuda
