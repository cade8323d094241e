#include "scan/inputs.h"

namespace wimble {
namespace {

// A field of a struct column that can only be read whole.
class FieldOfColumn final : public Column {
 public:
  FieldOfColumn(std::shared_ptr<const Column> parent, TypePtr parent_type, size_t index)
      : parent_(std::move(parent)), parent_type_(std::move(parent_type)), index_(index) {}

  void AddBoundaries(std::vector<uint64_t>& rows) const override { parent_->AddBoundaries(rows); }
  void Plan(const Rows& rows, ReadSet& reads) const override { parent_->Plan(rows, reads); }
  std::unique_ptr<Cursor> Open(ReadSet& reads) const override {
    return std::make_unique<FieldCursor>(*this, parent_->Open(reads));
  }

 private:
  class FieldCursor final : public Cursor {
   public:
    FieldCursor(const FieldOfColumn& column, std::unique_ptr<Cursor> parent)
        : column_(column), parent_(std::move(parent)) {}

    void Read(const Rows& rows, Builder& out) override {
      Type type = *column_.parent_type_;
      type.children[column_.index_].type = out.type();
      const auto whole = MakeBuilder(MakeType(std::move(type)), out.memory());
      whole->Reserve(rows.size());
      parent_->Read(rows, *whole);
      out.Append(StructField(whole->Finish(), column_.index_, out.memory()));
    }

   private:
    const FieldOfColumn& column_;
    std::unique_ptr<Cursor> parent_;
  };

  std::shared_ptr<const Column> parent_;
  TypePtr parent_type_;
  size_t index_;
};

std::shared_ptr<const Column> OpenPath(const Fragment& fragment, const Schema& schema,
                                       const FieldPath& path) {
  std::shared_ptr<const Column> column = fragment.OpenColumn(path[0]);
  TypePtr type = schema.type->children[path[0]].type;
  for (const size_t index : std::span(path).subspan(1)) {
    type = PlainType(type);
    auto child = column->Child(index);
    column = child ? std::move(child) : std::make_shared<FieldOfColumn>(column, type, index);
    type = TypePtr(type->children[index].type);
  }
  return column;
}

}  // namespace

Field InputList::FieldAt(const FieldPath& path) const {
  Field field = schema_.type->children[path[0]];
  for (const size_t index : std::span(path).subspan(1)) {
    const Type* parent = field.type.get();
    while (parent->id != TypeId::kStruct)
      parent = parent->children[1].type.get();  // An encoded one.
    Field child = parent->children[index];
    child.name = Format("{}.{}", field.name, child.name);
    child.nullable |= field.nullable;
    field = std::move(child);
  }
  return field;
}

size_t InputList::Use(const FieldPath& path, TypePtr type) {
  Field field = FieldAt(path);
  if (!type) type = PlainType(field.type);
  auto [entry, last] = by_path_.equal_range(path);
  while (entry != last && !SameType(*inputs_[entry->second].type, *type)) ++entry;
  if (entry == last) {
    entry = by_path_.emplace_hint(last, path, inputs_.size());
    inputs_.push_back({path, std::move(field), std::move(type)});
  }
  ++inputs_[entry->second].uses;
  return entry->second;
}

std::vector<size_t> InputList::UseAll(const Program& program) {
  std::vector<size_t> indices;
  for (const FieldPath& path : program.inputs()) indices.push_back(Use(path));
  return indices;
}

template <class Action>
decltype(auto) OpenInputs::InColumn(size_t index, const Action& action) const {
  return WithErrorContext(
      [&] { return Format("{}: column '{}'", fragment_.name(), inputs_[index].field.name); },
      action);
}

OpenInputs::OpenInputs(const Fragment& fragment, const Schema& schema,
                       std::span<const Input> inputs)
    : fragment_(fragment), inputs_(inputs) {
  columns_.reserve(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    columns_.push_back(InColumn(i, [&] { return OpenPath(fragment, schema, inputs[i].path); }));
  }
}

void OpenInputs::Fetch(std::span<const size_t> indices, const Rows& rows, ReadSet& reads) const {
  do {
    for (const size_t index : indices) InColumn(index, [&] { columns_[index]->Plan(rows, reads); });
  } while (WithErrorContext([&] { return fragment_.name(); }, [&] { return reads.Fetch(); }));
}

void OpenInputs::Read(size_t index, const Rows& rows, ReadSet& reads, Builder& out) const {
  InColumn(index, [&] { columns_[index]->Open(reads)->Read(rows, out); });
}

Array OpenInputs::Read(size_t index, const Rows& rows, ReadSet& reads) const {
  return InColumn(index, [&] {
    const auto builder = MakeBuilder(inputs_[index].type, reads.memory());
    builder->Reserve(rows.size());
    columns_[index]->Open(reads)->Read(rows, *builder);
    return builder->Finish();
  });
}

bool OpenInputs::Test(size_t index, const Predicate& predicate, const Rows& rows, ReadSet& reads,
                      Bitmap& out) const {
  return InColumn(index, [&] { return columns_[index]->Open(reads)->Test(predicate, rows, out); });
}

std::shared_ptr<const Zones> OpenInputs::LoadZones(size_t index, size_t level,
                                                   ReadSet& reads) const {
  return InColumn(index, [&] { return columns_[index]->LoadZones(level, reads); });
}

}  // namespace wimble
