// Arrays to ArrowArray. A whole tree takes a handful of allocations, however many nodes it has.

#include <atomic>

#include "array/arrow_abi.h"
#include "array/arrow_c.h"

namespace wimble {
namespace {

// Lives until the last of its structs is released, wherever it has moved. Each release frees that
// node's own buffers at once, so a column that a consumer keeps does not pin the others.
class ExportedArray {
 public:
  static void Export(Array array, ArrowArray* out) {
    auto* exported = new ExportedArray(std::move(array));
    *out = *exported->Add(exported->root_);
  }

 private:
  struct Node {
    ArrowArray exported;
    ExportedArray* owner;
    Array* array;
  };
  struct Counts {
    size_t nodes = 0;
    size_t data_buffers = 0;
  };
  // Beside Array::data, a node has at most its validity, its values, and the sizes of the former.
  static constexpr size_t kMostOtherBuffers = 3;

  explicit ExportedArray(Array root) : root_(std::move(root)) {
    Counts counts;
    Count(root_, counts);
    live_ = counts.nodes;
    nodes_.reserve(counts.nodes);
    children_.reserve(counts.nodes);
    buffers_.reserve(kMostOtherBuffers * counts.nodes + counts.data_buffers);
    sizes_.reserve(counts.data_buffers + 1);
  }

  static void Count(const Array& array, Counts& counts) {
    ++counts.nodes;
    counts.data_buffers += array.data.size();
    for (const Array& child : array.children) Count(child, counts);
  }

  ArrowArray* Add(Array& array) noexcept {
    Node& node = nodes_.emplace_back(Node{.owner = this, .array = &array});
    ArrowArray& out = node.exported;
    out = {.length = static_cast<int64_t>(array.length),
           .null_count = static_cast<int64_t>(array.CountNulls()),
           .buffers = buffers_.data() + buffers_.size(),
           .release = Release,
           .private_data = &node};
    AddBuffers(array);
    out.n_buffers = buffers_.data() + buffers_.size() - out.buffers;
    if (array.type->id == TypeId::kDictionary) {
      out.dictionary = Add(array.children[0]);
      return &out;
    }
    out.n_children = std::ssize(array.children);
    out.children = children_.data() + children_.size();
    children_.resize(children_.size() + array.children.size());
    for (size_t i = 0; i < array.children.size(); ++i) out.children[i] = Add(array.children[i]);
    return &out;
  }

  void AddBuffers(const Array& array) {
    const auto add = [&](const Buffer& buffer, const void* if_empty = kEmptyArrowBuffer) {
      buffer.LeaveBudget();
      buffers_.push_back(buffer.empty() ? if_empty : buffer.data());
    };
    const Shape shape = array.type->shape();
    if (shape == Shape::kNull || shape == Shape::kRunEnd) return;
    add(array.validity, nullptr);
    if (shape == Shape::kStruct || shape == Shape::kFixedList) return;
    add(array.values);
    for (const Buffer& buffer : array.data) add(buffer);
    if (shape != Shape::kTextView) return;
    buffers_.push_back(sizes_.data() + sizes_.size());
    for (const Buffer& buffer : array.data) sizes_.push_back(static_cast<int64_t>(buffer.size()));
  }

  static void Release(ArrowArray* exported) {
    const auto release = [](ArrowArray* child) {
      if (child != nullptr && child->release != nullptr) child->release(child);
    };
    for (int64_t i = 0; i < exported->n_children; ++i) release(exported->children[i]);
    release(exported->dictionary);
    exported->release = nullptr;
    const Node& node = *static_cast<Node*>(exported->private_data);
    node.array->validity = {};
    node.array->values = {};
    node.array->data.clear();
    ExportedArray* const owner = node.owner;  // The node goes with it.
    if (--owner->live_ == 0) delete owner;
  }

  Array root_;
  std::atomic<size_t> live_;
  // These never grow past what was reserved, so pointers into them hold.
  std::vector<Node> nodes_;
  std::vector<ArrowArray*> children_;
  std::vector<const void*> buffers_;
  std::vector<int64_t> sizes_;
};

}  // namespace

void ExportArray(Array array, ArrowArray* out) { ExportedArray::Export(std::move(array), out); }

}  // namespace wimble
