// Arrays from ArrowArray. Each node is imported for just the rows that its parent refers to, and
// whatever could lead a reader out of bounds is checked. The interface gives no buffer sizes, so
// those alone are taken on trust.

#include <algorithm>
#include <limits>

#include "array/arrow_abi.h"
#include "array/arrow_c.h"
#include "array/offsets.h"
#include "array/predicate.h"
#include "array/rows.h"

namespace wimble {
namespace {

class ImportedBuffers final : public BufferOwner {
 public:
  explicit ImportedBuffers(ArrowOwner<ArrowArray> array) : root(std::move(array)) {}
  ArrowOwner<ArrowArray> root;
};

[[noreturn]] void Refuse(const Type& type, std::string_view fault) {
  throw InvalidArgumentError("an Arrow array of type {} {}", ToString(type), fault);
}

// The least number of buffers. Some producers add a placeholder where none is called for.
int64_t BufferCount(Shape shape) {
  switch (shape) {
    case Shape::kNull:
    case Shape::kRunEnd:
      return 0;
    case Shape::kFixedList:
    case Shape::kStruct:
      return 1;
    case Shape::kText:
    case Shape::kTextView:
    case Shape::kListView:
      return 3;
    default:
      return 2;
  }
}

const ArrowArray& CheckedNode(const ArrowArray* node, const Type& type) {
  if (node == nullptr || node->release == nullptr) Refuse(type, "is missing or already released");
  if (node->length < 0 || node->offset < 0 ||
      node->length >= std::numeric_limits<int64_t>::max() - node->offset) {
    Refuse(type, "has an impossible length or offset");
  }
  const int64_t buffers = BufferCount(type.shape());
  const bool may_have_more = buffers == 0 || type.shape() == Shape::kTextView;
  if (node->n_buffers < buffers || (node->n_buffers > buffers && !may_have_more) ||
      (buffers != 0 && node->buffers == nullptr)) {
    Refuse(type, "has the wrong number of buffers");
  }
  const int64_t children = type.id == TypeId::kDictionary ? 0 : std::ssize(type.children);
  if (node->n_children != children || (children != 0 && node->children == nullptr)) {
    Refuse(type, "has the wrong number of children");
  }
  return *node;
}

// Imports some rows of one node.
class NodeImporter {
 public:
  // Without `rows`, it takes them all.
  NodeImporter(const ArrowArray* node, const TypePtr& type, std::optional<RowRange> rows,
               const std::shared_ptr<BufferOwner>& owner, Memory& memory)
      : node_(CheckedNode(node, *type)), type_(*type), owner_(owner), memory_(memory) {
    const RowRange taken = rows.value_or(RowRange{0, static_cast<uint64_t>(node_.length)});
    if (!taken.empty() && taken.end > static_cast<uint64_t>(node_.length)) {
      Refuse(type_, "is shorter than its parent requires");
    }
    first_ = taken.empty() ? 0 : node_.offset + taken.begin;
    array_ = {.type = type, .length = taken.size()};
  }

  // Errors call the children of a struct by `field_noun`.
  Array Import(std::string_view field_noun = "field") && {
    ImportValidity();
    switch (type_.shape()) {
      case Shape::kNull:
        break;
      case Shape::kBits:
        array_.values = CopyBits(1);
        break;
      case Shape::kFixed:
        array_.values = Slots(1, array_.length);
        break;
      case Shape::kText:
        array_.data = {Borrow(2, 0, ImportOffsets().end)};
        break;
      case Shape::kTextView:
        ImportViews();
        break;
      case Shape::kList:
        ImportList();
        break;
      case Shape::kListView:
        VisitOffset(type_.width(), [&]<class Offset>(Offset) { ImportListViews<Offset>(); });
        break;
      case Shape::kFixedList:
        AddChild(0, RowRange{Times(first_, type_.size), Times(first_ + array_.length, type_.size)});
        break;
      case Shape::kStruct:
        array_.children.reserve(type_.children.size());
        for (size_t i = 0; i < type_.children.size(); ++i) {
          WithErrorContext([&] { return Format("{} '{}'", field_noun, type_.children[i].name); },
                           [&] { AddChild(i, RowRange{first_, first_ + array_.length}); });
        }
        break;
      case Shape::kDictionary:
        ImportDictionary();
        break;
      case Shape::kRunEnd:
        ImportRuns();
        break;
    }
    return std::move(array_);
  }

 private:
  uint64_t Times(uint64_t count, uint64_t size) const {
    int64_t product = 0;
    if (__builtin_mul_overflow(count, size, &product)) Refuse(type_, "is impossibly large");
    return product;
  }

  Array& AddChild(size_t index, std::optional<RowRange> rows) {
    return array_.children.emplace_back(
        NodeImporter(node_.children[index], type_.children[index].type, rows, owner_, memory_)
            .Import());
  }

  Buffer Borrow(size_t index, uint64_t begin, uint64_t end) const {
    if (begin == end) return {nullptr, kEmptyArrowBuffer, 0};
    const auto* bytes = static_cast<const uint8_t*>(node_.buffers[index]);
    if (bytes == nullptr) Refuse(type_, "lacks a buffer");
    return {owner_, bytes + begin, end - begin};
  }

  // `count` values from the first row's on, copied only if they are misaligned.
  Buffer Slots(size_t index, uint64_t count) const {
    const size_t width = type_.width();
    Buffer slots = Borrow(index, Times(first_, width), Times(first_ + count, width));
    const size_t alignment = type_.id == TypeId::kFixedSizeBinary ? 1 : std::min<size_t>(width, 8);
    if (reinterpret_cast<uintptr_t>(slots.data()) % alignment == 0) return slots;
    return memory_.Copy(slots.bytes());
  }

  Buffer CopyBits(size_t index) const {
    Buffer padded =
        memory_.Copy(Borrow(index, first_ / 8, CeilDiv(first_ + array_.length, 8)).bytes());
    if (first_ % 8 == 0) return padded;
    Bitmap shifted(memory_);
    shifted.Append(padded.data(), first_ % 8, array_.length);
    return shifted.Finish();
  }

  void ImportValidity() {
    if (BufferCount(type_.shape()) == 0 || array_.length == 0 || node_.null_count == 0) return;
    if (node_.buffers[0] == nullptr && node_.null_count < 0) return;
    array_.validity = CopyBits(0);
    if (array_.CountNulls() == 0) array_.validity = {};
  }

  // Returns the range that the offsets span.
  RowRange ImportOffsets() {
    const uint64_t count = array_.length;
    array_.values =
        count == 0 ? Buffer(nullptr, kEmptyArrowBuffer, type_.width()) : Slots(1, count + 1);
    VisitOffset(type_.width(), [&]<class Offset>(Offset) {
      // Offsets are sound if none of them, and none of their differences, has its sign bit set.
      const Offset* offsets = array_.values.As<Offset>();
      Offset signs = offsets[0];
      for (uint64_t i = 0; i < count; ++i) signs |= offsets[i + 1] | (offsets[i + 1] - offsets[i]);
      if (signs >> (8 * sizeof(Offset) - 1) != 0) Refuse(type_, "has offsets out of order");
    });
    return {array_.OffsetAt(0), array_.OffsetAt(count)};
  }

  void ImportList() {
    RowRange elements = ImportOffsets();
    // Taking the elements from 0 saves a copy of the offsets. For a slice from deep in a long
    // array, checking all those before it would cost more.
    if (elements.begin <= elements.size() + array_.length) {
      elements.begin = 0;
    } else {
      array_.values = RebasedOffsets(array_, type_.width(), memory_);
    }
    AddChild(0, elements);
  }

  void ImportViews() {
    const size_t buffer_count = node_.n_buffers - 3;
    const Buffer sizes = Borrow(node_.n_buffers - 1, 0, Times(buffer_count, sizeof(int64_t)));
    Vec<uint64_t> limits(memory_, buffer_count + 1, 0);  // The last is for buffers out of range.
    for (size_t i = 0; i < buffer_count; ++i) {
      const auto size = LoadAt<int64_t>(sizes.data() + i * sizeof(int64_t));
      if (size < 0) Refuse(type_, "has a buffer of negative size");
      array_.data.push_back(Borrow(2 + i, 0, size));
      limits[i] = size;
    }
    const auto strays = [&, limit = limits.data()](const StringView& view) {
      const uint64_t end = uint64_t{view.offset} + view.size;
      const bool outside = (end > limit[std::min<size_t>(view.buffer, buffer_count)]) |
                           ((view.offset | view.size) >> 31 != 0);
      return (view.size > StringView::kMaxInline) & outside;
    };
    array_.values = Slots(1, array_.length);
    unsigned any = 0;
    for (const StringView& view : std::span(array_.values.As<StringView>(), array_.length)) {
      any |= strays(view);
    }
    if (any == 0) return;
    array_.values = memory_.Copy(array_.values.bytes());
    auto* views = array_.values.Mutable<StringView>();
    for (uint64_t row = 0; row < array_.length; ++row) {
      if (!array_.IsValid(row)) views[row] = {};
      if (strays(views[row])) Refuse(type_, "has a view outside its buffers");
    }
  }

  template <class Offset>
  void ImportListViews() {
    const Offset limit = std::min<uint64_t>(AddChild(0, std::nullopt).length, ~Offset{0} >> 1);
    const auto strays = [limit](Offset offset, Offset size) {
      return (offset > limit) | (size > limit - offset);
    };
    array_.values = Slots(1, array_.length);
    array_.data = {Slots(2, array_.length)};
    unsigned any = 0;
    for (uint64_t row = 0; row < array_.length; ++row) {
      any |= strays(array_.values.As<Offset>()[row], array_.data[0].As<Offset>()[row]);
    }
    if (any == 0) return;
    array_.values = memory_.Copy(array_.values.bytes());
    array_.data[0] = memory_.Copy(array_.data[0].bytes());
    auto* offsets = array_.values.Mutable<Offset>();
    auto* sizes = array_.data[0].Mutable<Offset>();
    for (uint64_t row = 0; row < array_.length; ++row) {
      if (!array_.IsValid(row) || sizes[row] == 0) offsets[row] = sizes[row] = 0;
      if (strays(offsets[row], sizes[row])) Refuse(type_, "has a view outside its elements");
    }
  }

  void ImportDictionary() {
    array_.values = Slots(1, array_.length);
    array_.children = {
        NodeImporter(node_.dictionary, type_.children[1].type, std::nullopt, owner_, memory_)
            .Import()};
    const Array indices{type_.children[0].type, array_.length, array_.validity, array_.values};
    const Predicate outside{.type = indices.type,
                            .test = IntegerRange{0, Int128{array_.children[0].length} - 1},
                            .negated = true};
    Bitmap strays(memory_);
    Evaluate(outside, indices, strays, memory_);
    if (strays.Count() != 0) Refuse(type_, "has an index outside its dictionary");
  }

  void ImportRuns() {
    Array& ends = AddChild(0, std::nullopt);
    if (!ends.validity.empty()) Refuse(type_, "has a null run end");
    const RowRange runs = VisitUnsigned(ends.type->width(), [&]<class End>(End) {
      return ClipRuns<std::make_signed_t<End>>(ends);
    });
    AddChild(1, runs);
  }

  // Keeps the ends of the runs that hold our rows, counted from our first. Returns which they were.
  template <class End>
  RowRange ClipRuns(Array& ends) const {
    const End* const all = ends.values.As<End>();
    const auto begin = static_cast<int64_t>(first_);
    const auto length = static_cast<int64_t>(array_.length);
    RowRange runs;
    if (length != 0) {
      runs.begin = runs.end = std::upper_bound(all, all + ends.length, begin) - all;
      for (int64_t reached = begin; reached < begin + length; reached = all[runs.end++]) {
        if (runs.end == ends.length) Refuse(type_, "has runs that end too soon");
        if (all[runs.end] <= reached) Refuse(type_, "has run ends out of order");
      }
    }
    ends = Slice(ends, runs.begin, runs.size(), memory_);
    if (runs.empty() || (begin == 0 && all[runs.end - 1] == length)) return runs;
    Vec<End> clipped(memory_, runs.size());
    for (size_t i = 0; i < runs.size(); ++i) {
      clipped[i] = std::min<int64_t>(all[runs.begin + i] - begin, length);
    }
    ends.values = clipped.Finish();
    return runs;
  }

  const ArrowArray& node_;
  const Type& type_;
  const std::shared_ptr<BufferOwner>& owner_;
  Memory& memory_;
  uint64_t first_;  // The first row's position in the node's buffers.
  Array array_;
};

}  // namespace

Array ImportArray(ArrowArray* array, const TypePtr& type, Memory& memory) {
  const auto buffers = std::make_shared<ImportedBuffers>(ArrowOwner(array));
  return NodeImporter(buffers->root.get(), type, std::nullopt, buffers, memory).Import("column");
}

}  // namespace wimble
