// Fields to and from ArrowSchema. Its metadata is an int32 count of pairs, and then each key and
// each value as an int32 size and that many bytes.

#include <atomic>

#include "array/arrow_abi.h"
#include "array/arrow_c.h"
#include "array/arrow_format.h"

namespace wimble {
namespace {

Metadata ImportMetadata(const char* at) {
  if (at == nullptr) return {};
  const auto read_count = [&] {
    const auto count = LoadAt<int32_t>(std::exchange(at, at + sizeof(int32_t)));
    if (count < 0) throw InvalidArgumentError("an Arrow schema's metadata has a negative size");
    return count;
  };
  const auto read_string = [&] {
    const int32_t size = read_count();
    return std::string(std::exchange(at, at + size), size);
  };
  Metadata metadata;
  for (int32_t left = read_count(); left != 0; --left) {
    std::string key = read_string();
    metadata.emplace_back(std::move(key), read_string());
  }
  return metadata;
}

Field ImportFieldAt(const ArrowSchema* schema, size_t depth) {
  CheckTypeDepth(depth);
  if (schema == nullptr || schema->release == nullptr) {
    throw InvalidArgumentError("an Arrow schema is missing or already released");
  }
  if (schema->format == nullptr || schema->n_children < 0 ||
      (schema->n_children != 0 && schema->children == nullptr)) {
    throw InvalidArgumentError("an Arrow schema lacks its format or its children");
  }
  std::vector<Field> children;
  for (int64_t i = 0; i < schema->n_children; ++i) {
    children.push_back(ImportFieldAt(schema->children[i], depth + 1));
  }
  const auto has = [&](int64_t flag) { return (schema->flags & flag) != 0; };
  TypePtr type =
      ParseArrowFormat(schema->format, std::move(children), has(ARROW_FLAG_MAP_KEYS_SORTED));
  if (schema->dictionary != nullptr) {
    Field values = ImportFieldAt(schema->dictionary, depth + 1);
    values.name = "values";
    values.nullable = true;
    type = MakeType(CheckedDictionaryType({"indices", std::move(type)}, std::move(values),
                                          has(ARROW_FLAG_DICTIONARY_ORDERED)));
  }
  return {schema->name == nullptr ? "" : schema->name, std::move(type), has(ARROW_FLAG_NULLABLE),
          ImportMetadata(schema->metadata)};
}

std::string ExportMetadata(const Metadata& metadata) {
  std::string bytes;
  const auto append_count = [&](size_t count) {
    const auto narrow = static_cast<int32_t>(count);
    bytes.append(reinterpret_cast<const char*>(&narrow), sizeof narrow);
  };
  append_count(metadata.size());
  for (const auto& [key, value] : metadata) {
    append_count(key.size());
    bytes += key;
    append_count(value.size());
    bytes += value;
  }
  return bytes;
}

// Holds a whole exported tree, until the last of its structs is released, wherever it has moved.
class ExportedSchema {
 public:
  static void Export(const Field& field, ArrowSchema* out) {
    auto exported = std::make_unique<ExportedSchema>(field);
    *out = *exported->Add(exported->root_);
    exported.release();  // NOLINT(bugprone-unused-return-value): the structs own it now.
  }

  explicit ExportedSchema(Field root) : root_(std::move(root)), live_(CountNodes(*root_.type)) {
    nodes_.reserve(live_);
    children_.reserve(live_);
  }

 private:
  struct Node {
    ArrowSchema schema;
    std::string format;
    std::string metadata;
  };

  static size_t CountNodes(const Type& type) {
    if (type.id == TypeId::kDictionary) return 1 + CountNodes(*type.children[1].type);
    size_t count = 1;
    for (const Field& child : type.children) count += CountNodes(*child.type);
    return count;
  }

  ArrowSchema* Add(const Field& field) {
    const Type& type = *field.type;
    Node& node = nodes_.emplace_back();
    ArrowSchema& schema = node.schema;
    node.format = ArrowFormat(type);
    schema = {.format = node.format.c_str(),
              .name = field.name.c_str(),
              .flags = field.nullable ? ARROW_FLAG_NULLABLE : 0,
              .release = Release,
              .private_data = this};
    if (!field.metadata.empty()) {
      node.metadata = ExportMetadata(field.metadata);
      schema.metadata = node.metadata.data();
    }
    if (type.id == TypeId::kDictionary) {
      if (type.ordered) schema.flags |= ARROW_FLAG_DICTIONARY_ORDERED;
      schema.dictionary = Add(type.children[1]);
      return &schema;
    }
    if (type.ordered) schema.flags |= ARROW_FLAG_MAP_KEYS_SORTED;
    schema.n_children = std::ssize(type.children);
    schema.children = children_.data() + children_.size();
    children_.resize(children_.size() + type.children.size());
    for (size_t i = 0; i < type.children.size(); ++i) schema.children[i] = Add(type.children[i]);
    return &schema;
  }

  static void Release(ArrowSchema* schema) {
    const auto release = [](ArrowSchema* child) {
      if (child != nullptr && child->release != nullptr) child->release(child);
    };
    for (int64_t i = 0; i < schema->n_children; ++i) release(schema->children[i]);
    release(schema->dictionary);
    schema->release = nullptr;
    auto* self = static_cast<ExportedSchema*>(schema->private_data);
    if (--self->live_ == 0) delete self;
  }

  const Field root_;  // Keeps the names alive.
  std::atomic<size_t> live_;
  // These never grow past what was reserved, so pointers into them hold.
  std::vector<Node> nodes_;
  std::vector<ArrowSchema*> children_;
};

}  // namespace

Field ImportField(ArrowSchema* schema) { return ImportFieldAt(ArrowOwner(schema).get(), 0); }

void ExportField(const Field& field, ArrowSchema* out) { ExportedSchema::Export(field, out); }

}  // namespace wimble
