#include "cuda/target.h"

#include "array/builder.h"

namespace wimble::cuda {
namespace {

constexpr uint64_t kViewSize = sizeof(View);

// Cuts a pass over a whole column into jobs whose tables are small.
void ForEachSlice(uint64_t count, FunctionRef<void(uint64_t first, uint64_t count)> visit) {
  constexpr uint64_t kSlice = uint64_t{1} << 20;
  for (uint64_t first = 0; first < count; first += kSlice) {
    visit(first, std::min(kSlice, count - first));
  }
}

template <class Kernel>
void AddLoneJob(Pipeline& pipeline, const Kernel& job) {
  pipeline.Add([job](Wave& wave) { wave.Add(job); });
}

// The first of the offsets is 0.
Buffer AllocateOffsets(const Type& type, uint64_t rows, uint64_t last, std::string_view noun,
                       DeviceMemory& memory, Pipeline& pipeline) {
  const auto width = static_cast<uint8_t>(type.width());
  if (width == sizeof(int32_t) && last > INT32_MAX) {
    throw CapacityError("{} {} are too many for one array of {}; read fewer rows, or a large type",
                        last, noun, ToString(type));
  }
  Buffer offsets = memory.Allocate(CheckedMultiply(CheckedAdd(rows, 1), width));
  AddLoneJob(
      pipeline,
      Sequence{.sink = {{SpanOf(offsets).Part(0, width), width}}, .count = 1, .width = width});
  return offsets;
}

}  // namespace

void FillWords(Span words, uint64_t value, Pipeline& pipeline) {
  ForEachSlice(words.size / 8, [&](uint64_t first, uint64_t count) {
    AddLoneJob(pipeline, Sequence{.sink = {{words.Part(8 * first, 8 * count), 8}},
                                  .first = value,
                                  .count = static_cast<uint32_t>(count),
                                  .width = 8});
  });
}

uint64_t TextHeap::Reserve(uint64_t text_size) {
  uint64_t start = RoundUp(size, 16);
  if (start % buffer_size + text_size > buffer_size) start = RoundUp(start, buffer_size);
  size = start + text_size;
  return start;
}

Target::Target(TypePtr type, uint64_t text_buffer_size) : type_(std::move(type)) {
  if (type_->is_text()) heap_ = std::make_shared<TextHeap>(TextHeap{text_buffer_size});
  for (const Field& field : type_->children) {
    children_.push_back(std::make_unique<Target>(field.type, text_buffer_size));
  }
}

Target::Target(const Target& user, uint64_t length)
    : type_(user.type_), length_(length), heap_(user.heap_) {}

void Target::Allocate(DeviceMemory& memory, Pipeline& pipeline) {
  const auto make_bitmap = [&] {
    Buffer bitmap = memory.Allocate(8 * CeilDiv(length_, 64));
    FillWords(SpanOf(bitmap), ~uint64_t{0}, pipeline);
    return bitmap;
  };
  if (has_validity_) validity_ = make_bitmap();
  const Shape shape = type_->shape();
  if (shape == Shape::kBits) {
    values_ = make_bitmap();
  } else if (shape == Shape::kFixed) {
    values_ = memory.Allocate(CheckedMultiply(length_, type_->width()));
  } else if (shape == Shape::kList) {
    values_ = AllocateOffsets(*type_, length_, child(0).length_, "elements", memory, pipeline);
  } else if (type_->is_text()) {
    values_ = memory.Allocate(CheckedMultiply(length_, kViewSize));
    if (heap_->bytes.data() == nullptr) heap_->bytes = memory.Allocate(heap_->size);
  }
  for (const auto& child : children_) {
    if (shape == Shape::kStruct) child->length_ = length_;
    if (shape == Shape::kFixedList) child->length_ = CheckedMultiply(length_, type_->size);
    child->Allocate(memory, pipeline);
  }
}

Flags Target::validity_flags() const {
  return has_validity_ ? Flags{validity(), Flags::Form::kBits} : Flags();
}

Values Target::values(uint64_t first_row, uint64_t count) const {
  const auto width = static_cast<uint8_t>(type_->is_text() ? kViewSize : type_->width());
  const uint64_t skipped = type_->shape() == Shape::kList ? 1 : 0;
  return {SpanOf(values_).Part((first_row + skipped) * width, count * width), width};
}

// The nulls; then, of strings with offsets, the size of each tile's text. The children's follow.
uint64_t Target::OwnCounts() const {
  return 1 + (type_->shape() == Shape::kText ? CeilDiv(length_, kThreads) : 0);
}

uint64_t Target::CountsNeeded() const {
  uint64_t count = OwnCounts();
  for (const auto& child : children_) count += child->CountsNeeded();
  return count;
}

void Target::Count(Span counts, Pipeline& pipeline) const {
  ForEachSlice(validity_.size() / 8, [&](uint64_t first, uint64_t count) {
    AddLoneJob(pipeline, CountClearBits{validity().Part(8 * first, 8 * count), counts.Part(0, 8)});
  });
  if (type_->shape() == Shape::kText) {
    ForEachSlice(length_, [&](uint64_t first, uint64_t count) {
      AddLoneJob(pipeline,
                 SumSizes{values(first, count).bytes,
                          counts.Part(8 * (1 + first / kThreads), 8 * CeilDiv(count, kThreads))});
    });
  }
  uint64_t used = 8 * OwnCounts();
  for (const auto& child : children_) {
    const uint64_t size = 8 * child->CountsNeeded();
    child->Count(counts.Part(std::exchange(used, used + size), size), pipeline);
  }
}

DeviceArray Target::Finish(std::span<uint64_t> counts, DeviceMemory& memory,
                           Pipeline& pipeline) const {
  const Shape shape = type_->shape();
  DeviceArray array{.device = memory.device().shared_from_this(),
                    .type = type_,
                    .length = length_,
                    .null_count = shape == Shape::kNull ? length_ : counts[0],
                    .validity = counts[0] != 0 ? validity_ : Buffer(),
                    .values = values_};
  if (shape == Shape::kText) Join(counts.subspan(1, OwnCounts() - 1), array, memory, pipeline);
  for (uint64_t at = 0; shape == Shape::kTextView && at < heap_->size; at += heap_->buffer_size) {
    array.data.push_back(heap_->bytes.Slice(at, std::min(heap_->buffer_size, heap_->size - at)));
  }
  counts = counts.subspan(OwnCounts());
  for (const auto& child : children_) {
    array.children.push_back(child->Finish(counts, memory, pipeline));
    counts = counts.subspan(child->CountsNeeded());
  }
  return array;
}

void Target::Join(std::span<uint64_t> tile_sizes, DeviceArray& array, DeviceMemory& memory,
                  Pipeline& pipeline) const {
  uint64_t total = 0;
  for (uint64_t& size : tile_sizes) size = std::exchange(total, CheckedAdd(total, size));
  array.values = AllocateOffsets(*type_, length_, total, "bytes of text", memory, pipeline);
  array.data = {memory.Allocate(total)};
  const auto width = static_cast<uint8_t>(type_->width());
  ForEachSlice(length_, [&](uint64_t first, uint64_t count) {
    const JoinText job{
        .views = values(first, count).bytes,
        .buffers = SpanOf(heap_->bytes),
        .buffer_size = heap_->buffer_size,
        .ends = {SpanOf(array.values).Part((first + 1) * width, count * width), width},
        .text = SpanOf(array.data[0])};
    const Bytes starts(reinterpret_cast<const uint8_t*>(&tile_sizes[first / kThreads]),
                       8 * CeilDiv(count, kThreads));
    pipeline.Add([job, starts](Wave& wave) {
      JoinText own = job;
      own.tile_starts = wave.Stage(starts);
      wave.Add(own);
    });
  });
}

}  // namespace wimble::cuda
