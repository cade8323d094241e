#include <unordered_map>

#include "array/convert.h"
#include "file/file.h"

namespace wimble {
namespace {

// A fragment with its columns in another order.
class ReorderedFragment final : public Fragment {
 public:
  ReorderedFragment(std::shared_ptr<const Fragment> inner, std::vector<size_t> positions)
      : inner_(std::move(inner)), positions_(std::move(positions)) {}

  const std::string& name() const override { return inner_->name(); }
  uint64_t row_count() const override { return inner_->row_count(); }
  AccessTraits traits() const override { return inner_->traits(); }
  std::shared_ptr<const Column> OpenColumn(size_t index) const override {
    return inner_->OpenColumn(positions_[index]);
  }

 private:
  std::shared_ptr<const Fragment> inner_;
  std::vector<size_t> positions_;
};

// Stricter than CanConvert, which pairs a struct's fields by position and a time with any integer:
// the values must mean the same. Returns nothing if they do not.
std::optional<Field> Unite(Field ours, const Field& theirs) {
  ours.nullable |= theirs.nullable;
  const TypePtr a = PlainType(ours.type);
  const TypePtr b = PlainType(theirs.type);
  if (SameType(*ours.type, *theirs.type)) return ours;
  if (a->is_text()      ? a->is_utf8() != b->is_utf8() || !b->is_text()
      : a->is_decimal() ? !CanConvert(*b, *a) || !b->is_decimal()
                        : a->children.empty() && !SameType(*a, *b)) {
    return std::nullopt;
  }
  if (a->children.empty()) return ours;
  if (a->shape() != b->shape() || a->size != b->size || a->children.size() != b->children.size()) {
    return std::nullopt;
  }
  if ((a->id == TypeId::kMap) != (b->id == TypeId::kMap)) return std::nullopt;
  Type united = *a;
  for (size_t i = 0; i < united.children.size(); ++i) {
    const auto child = Unite(a->children[i], b->children[i]);
    if (!child || (a->id == TypeId::kStruct && child->name != b->children[i].name))
      return std::nullopt;
    united.children[i] = *child;
  }
  ours.type = MakeType(std::move(united));
  return ours;
}

}  // namespace

std::shared_ptr<const Source> JoinFiles(std::span<const std::shared_ptr<const File>> files) {
  if (files.empty()) throw InvalidArgumentError("there are no files to open");
  auto joined = std::make_shared<Source>(*files[0]->source());
  const std::string& first_name = joined->fragments[0]->name();
  std::vector<Field> columns = joined->schema.type->children;
  for (const auto& file : files.subspan(1)) {
    const auto source = file->source();
    const std::vector<Field>& theirs = source->schema.type->children;
    const std::string& name = source->fragments[0]->name();
    std::unordered_map<std::string_view, size_t> by_name;
    for (size_t i = 0; i < theirs.size(); ++i) by_name.emplace(theirs[i].name, i);

    std::vector<size_t> positions;
    for (Field& column : columns) {
      const auto found = by_name.extract(column.name);
      if (!found) {
        throw InvalidArgumentError("{}: it lacks column '{}' of {}", name, column.name, first_name);
      }
      const Field& other = theirs[positions.emplace_back(found.mapped())];
      const std::optional<Field> united = Unite(column, other);
      if (!united) {
        throw InvalidArgumentError("{}: column '{}' is {}, but {} in {}", name, column.name,
                                   ToString(*other.type), ToString(*column.type), first_name);
      }
      column = *united;
    }
    if (!by_name.empty()) {
      throw InvalidArgumentError("{}: its column '{}' is not in {}", name, by_name.begin()->first,
                                 first_name);
    }
    joined->fragments.push_back(
        std::make_shared<ReorderedFragment>(source->fragments[0], positions));
  }
  joined->schema.type = MakeStructType(std::move(columns));
  return joined;
}

}  // namespace wimble
