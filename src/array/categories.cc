#include "array/categories.h"

#include <algorithm>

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

  TypePtr Finish(std::string_view noun) const {
    Type type = *type_;
    for (const auto& child : children_) {
      Field& field = type.children[child.first];
      field.type = WithErrorContext([&] { return Format("{} '{}'", noun, field.name); },
                                    [&] { return child.second->Finish("field"); });
    }
    type.categories = nullptr;
    if (distinct_ && distinct_->size() != 0) {
      type.categories = std::make_shared<const Array>(distinct_->ToArray());
      CheckUtf8(*type.categories);
    }
    return MakeType(std::move(type));
  }

 private:
  void Add(const Array& dictionary) {
    const Int128 most_values = type_->children[0].type->number().value().max() + 1;
    const uint64_t most_bytes = type_->ordered ? kLargestOrdered : kLargestUnordered;
    const TypePtr plain = PlainType(type_);
    for (uint64_t done = 0; done < dictionary.length; done += kStepRows) {
      const uint64_t count = std::min(kStepRows, dictionary.length - done);
      distinct_->Add(Convert(Slice(dictionary, done, count, memory_), plain, memory_));
      if (distinct_->size() > most_values || distinct_->size_bytes() > most_bytes) {
        distinct_.reset();
        last_.reset();
        return;
      }
    }
  }

  TypePtr type_;
  Memory& memory_;
  std::vector<std::pair<size_t, std::unique_ptr<Node>>> children_;  // By place in Type::children.
  std::optional<DistinctValues> distinct_;  // For a dictionary, until it gives up.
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
