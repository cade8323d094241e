#include "array/categories.h"

#include <algorithm>
#include <functional>

#include "array/builder.h"
#include "array/convert.h"
#include "array/distinct_values.h"
#include "array/utf8.h"

namespace wimble {
namespace {

constexpr uint64_t kLargestUnordered = uint64_t{1} << 20;
constexpr uint64_t kLargestOrdered = uint64_t{64} << 20;
// A dictionary is added in steps, so that little is done past the point of giving up.
constexpr uint64_t kStepRows = 4096;

bool SameBuffer(const Buffer& a, const Buffer& b) {
  return a.data() == b.data() && a.size() == b.size();
}

// Bitmaps are compared by content, since each import copies them.
bool SameBuffers(const Array& a, const Array& b) {
  return a.length == b.length && SameBuffer(a.values, b.values) &&
         AsText(a.validity.bytes()) == AsText(b.validity.bytes()) &&
         std::equal(a.data.begin(), a.data.end(), b.data.begin(), b.data.end(), SameBuffer) &&
         std::equal(a.children.begin(), a.children.end(), b.children.begin(), b.children.end(),
                    SameBuffers);
}

// No row need use a category, so nothing else may have looked at it.
void CheckUtf8(const Array& array) {
  for (const Array& child : array.children) CheckUtf8(child);
  for (uint64_t row = 0; array.type->is_utf8() && row < array.length; ++row) {
    if (array.IsValid(row) && !IsUtf8(AsBytes(array.BytesAt(row)))) {
      throw InvalidArgumentError("a string of its dictionary is not valid UTF-8");
    }
  }
}

// Finds one order of numbered values that agrees with many lists of them.
class OrderMerger {
 public:
  explicit OrderMerger(Memory& memory) : pairs_(memory), last_list_(memory) {}

  void StartList() {
    ++list_;
    previous_.reset();
    if (pairs_.size() > 2 * distinct_pairs_) SortPairs();
  }

  // A new value has the next number. One that a list repeats keeps its first place.
  void Add(uint32_t value) {
    if (value == last_list_.size()) last_list_.Push(0);
    if (std::exchange(last_list_[value], list_) == list_) return;
    if (previous_) pairs_.Push(uint64_t{*previous_} << 32 | value);
    previous_ = value;
  }

  // A topological sort, in which the lowest number goes first wherever there is a choice.
  Vec<uint32_t> Finish() {
    SortPairs();
    Memory& memory = pairs_.memory();
    Vec<uint32_t> waits_for(memory, last_list_.size(), 0);
    for (const uint64_t pair : pairs_) ++waits_for[static_cast<uint32_t>(pair)];
    Vec<uint32_t> ready(memory);  // A heap.
    for (uint32_t value = 0; value < waits_for.size(); ++value) {
      if (waits_for[value] == 0) ready.Push(value);
    }
    Vec<uint32_t> order(memory);
    while (!ready.empty()) {
      std::pop_heap(ready.begin(), ready.end(), std::greater());
      const uint32_t value = ready.back();
      ready.Resize(ready.size() - 1);
      order.Push(value);
      for (const auto* pair = std::lower_bound(pairs_.begin(), pairs_.end(), uint64_t{value} << 32);
           pair != pairs_.end() && *pair >> 32 == value; ++pair) {
        const auto next = static_cast<uint32_t>(*pair);
        if (--waits_for[next] != 0) continue;
        ready.Push(next);
        std::push_heap(ready.begin(), ready.end(), std::greater());
      }
    }
    if (order.size() != waits_for.size()) {
      throw InvalidArgumentError("its batches put its ordered categories in contradictory orders");
    }
    return order;
  }

 private:
  void SortPairs() {
    std::sort(pairs_.begin(), pairs_.end());
    distinct_pairs_ = std::unique(pairs_.begin(), pairs_.end()) - pairs_.begin();
    pairs_.Resize(distinct_pairs_);
  }

  Vec<uint64_t> pairs_;  // Neighbours in some list, the earlier in the high half.
  size_t distinct_pairs_ = 0;
  Vec<uint64_t> last_list_;  // That each value was in.
  uint64_t list_ = 0;
  std::optional<uint32_t> previous_;
};

}  // namespace

// Stands for a type that is a dictionary or holds one.
class CategoryCollector::Node {
 public:
  static std::unique_ptr<Node> Make(const TypePtr& type, Memory& memory) {
    auto node = std::make_unique<Node>(type, memory);
    return node->distinct_ || !node->children_.empty() ? std::move(node) : nullptr;
  }

  Node(TypePtr type, Memory& memory) : type_(std::move(type)), memory_(memory) {
    for (size_t i = 0; i < type_->children.size(); ++i) {
      if (auto child = Make(type_->children[i].type, memory)) {
        children_.emplace_back(i, std::move(child));
      }
    }
    if (type_->id == TypeId::kDictionary) distinct_.emplace(PlainType(type_), memory);
    if (distinct_ && type_->ordered) order_.emplace(memory);
  }

  void Observe(const Array& array) {
    const bool is_dictionary = type_->id == TypeId::kDictionary;
    if (distinct_) {
      const Array& dictionary = array.children[0];
      const bool is_new = !last_ || !SameBuffers(*last_, dictionary);
      last_ = dictionary;
      if (!is_new) return;
      Add(dictionary);
    }
    for (const auto& [index, child] : children_) {
      child->Observe(array.children[is_dictionary ? 0 : index]);
    }
  }

  TypePtr Finish(std::string_view noun) {
    Type type = *type_;
    for (const auto& child : children_) {
      Field& field = type.children[child.first];
      field.type = WithErrorContext([&] { return Format("{} '{}'", noun, field.name); },
                                    [&] { return child.second->Finish("field"); });
    }
    type.categories = nullptr;
    if (distinct_ && distinct_->size() != 0) {
      Array values = distinct_->ToArray();
      if (order_) values = Take(values, order_->Finish(), memory_);
      type.categories = std::make_shared<const Array>(std::move(values));
      CheckUtf8(*type.categories);
    }
    return MakeType(std::move(type));
  }

 private:
  void Add(const Array& dictionary) {
    const Int128 most_values = type_->children[0].type->number().value().max() + 1;
    const uint64_t most_bytes = type_->ordered ? kLargestOrdered : kLargestUnordered;
    const TypePtr plain = PlainType(type_);
    if (order_) order_->StartList();
    for (uint64_t done = 0; done < dictionary.length; done += kStepRows) {
      const uint64_t count = std::min(kStepRows, dictionary.length - done);
      const Array step = Convert(Slice(dictionary, done, count, memory_), plain, memory_);
      const Vec<uint32_t> numbers = distinct_->Add(step);
      for (uint64_t row = 0; order_ && row < count; ++row) {
        if (step.IsValid(row)) order_->Add(numbers[row]);
      }
      if (distinct_->size() > most_values || distinct_->size_bytes() > most_bytes) {
        distinct_.reset();
        order_.reset();
        last_.reset();
        return;
      }
    }
  }

  TypePtr type_;
  Memory& memory_;
  std::vector<std::pair<size_t, std::unique_ptr<Node>>> children_;  // By place in Type::children.
  std::optional<DistinctValues> distinct_;  // For a dictionary, until it gives up.
  std::optional<OrderMerger> order_;        // Likewise, if it is ordered.
  std::optional<Array> last_;               // Held, so that its addresses cannot be reused.
};

CategoryCollector::CategoryCollector(Schema schema, Memory& memory)
    : schema_(std::move(schema)), root_(Node::Make(schema_.type, memory)) {}

CategoryCollector::~CategoryCollector() = default;

void CategoryCollector::Observe(const Array& batch) {
  if (root_) root_->Observe(batch);
}

Schema CategoryCollector::Finish() {
  Schema schema = schema_;
  if (root_) schema.type = root_->Finish("column");
  return schema;
}

}  // namespace wimble
