#include "table/read/derived_columns.h"

#include <algorithm>

#include "array/convert.h"
#include "table/read/layouts.h"

namespace wimble::table {
namespace {

// A column whose cursors keep no state.
class SimpleColumn : public Column {
 public:
  std::unique_ptr<Cursor> Open(ReadSet& reads) const final {
    return std::make_unique<SimpleCursor>(*this, reads);
  }

 private:
  class SimpleCursor final : public Cursor {
   public:
    SimpleCursor(const SimpleColumn& column, ReadSet& reads) : column_(column), reads_(reads) {}
    void Read(const Rows& rows, Builder& out) override { column_.Read(rows, reads_, out); }

   private:
    const SimpleColumn& column_;
    ReadSet& reads_;
  };

  virtual void Read(const Rows& rows, ReadSet& reads, Builder& out) const = 0;
};

class Nulls final : public SimpleColumn {
 public:
  void AddBoundaries(std::vector<uint64_t>& /*rows*/) const override {}
  void Plan(const Rows& /*rows*/, ReadSet& /*reads*/) const override {}
  ColumnPtr Child(size_t /*index*/) const override { return NullColumn(); }

 private:
  void Read(const Rows& rows, ReadSet& /*reads*/, Builder& out) const override {
    out.AppendNulls(rows.size());
  }
};

class Derived final : public SimpleColumn {
 public:
  explicit Derived(Derivation derivation) : from_(std::move(derivation)) {}

  void AddBoundaries(std::vector<uint64_t>& rows) const override {
    from_.source->AddBoundaries(rows);
  }
  void Plan(const Rows& rows, ReadSet& reads) const override { from_.source->Plan(rows, reads); }
  ColumnPtr Child(size_t index) const override {
    return from_.child ? from_.child(index) : nullptr;
  }

 private:
  void Read(const Rows& rows, ReadSet& reads, Builder& out) const override {
    const Array values = ReadColumn(*from_.source, from_.source_type, rows, reads);
    out.Append(Convert(from_.apply(values, reads.memory()), out.type(), reads.memory()));
  }

  Derivation from_;
};

std::optional<size_t> FindChildById(const SchemaField& parent, int32_t id) {
  const auto found = std::ranges::find(parent.children, id, &SchemaField::id);
  if (found == parent.children.end()) return std::nullopt;
  return found - parent.children.begin();
}

bool HaveSameShape(const SchemaField& a, const SchemaField& b) {
  return b.children.empty() ||
         std::ranges::equal(a.children, b.children, [](const auto& x, const auto& y) {
           return x.id == y.id && HaveSameShape(x, y);
         });
}

Array Reshape(Array array, const SchemaField& stored, const SchemaField& wanted, Memory& memory) {
  const TypePtr type = PlainType(wanted.arrow.type);
  if (HaveSameShape(stored, wanted)) return Convert(array, type, memory);
  const uint64_t length = type->id == TypeId::kStruct ? array.length : array.children[0].length;
  std::vector<Array> children;
  for (const SchemaField& child : wanted.children) {
    const std::optional<size_t> own = FindChildById(stored, child.id);
    children.push_back(own ? Reshape(array.children[*own], stored.children[*own], child, memory)
                           : MakeNulls(PlainType(child.arrow.type), length, memory));
  }
  array.type = type;
  array.children = std::move(children);
  return array;
}

// Values of one field from one file.
struct ArrayShare {
  Array array;
  const SchemaField* field;
};

Array MergeArrays(std::span<const ArrayShare> shares, Memory& memory) {
  Array merged = shares[0].array;
  if (shares.size() == 1) return merged;
  Validity valid = merged.CopyValidity(memory);
  for (const auto& [array, field] : shares.subspan(1)) {
    if (array.type->shape() == Shape::kList &&
        !std::ranges::equal(array.values.bytes(), merged.values.bytes())) {
      throw CorruptError("the data files disagree on the sizes of a list");
    }
    const Validity own = array.CopyValidity(memory);
    if (valid && own) valid->Or(*own);
    if (!own) valid.reset();
  }
  merged.validity = valid ? valid->Finish() : Buffer();
  for (size_t i = 0; i < merged.children.size(); ++i) {
    std::vector<ArrayShare> of_child;
    for (const auto& [array, field] : shares) {
      if (!IsMapped(field->children[i])) continue;
      const bool is_struct = array.type->id == TypeId::kStruct;
      of_child.push_back(
          {is_struct ? StructField(array, i, memory) : array.children[i], &field->children[i]});
    }
    if (!of_child.empty()) merged.children[i] = MergeArrays(of_child, memory);
  }
  return merged;
}

void CheckLeavesAreApart(const SchemaField& a, const SchemaField& b) {
  if (a.children.empty() && a.column && b.column) {
    throw CorruptError("two data files of a fragment hold the field '{}'", a.arrow.name);
  }
  for (size_t i = 0; i < a.children.size(); ++i) CheckLeavesAreApart(a.children[i], b.children[i]);
}

class Merged final : public SimpleColumn {
 public:
  explicit Merged(std::span<const ColumnShare> shares) {
    for (const auto& [column, field] : shares) {
      for (const auto& other : shares_) CheckLeavesAreApart(*field, other.second);
      shares_.emplace_back(column, *field);
    }
  }

  void AddBoundaries(std::vector<uint64_t>& rows) const override {
    for (const auto& [column, field] : shares_) column->AddBoundaries(rows);
  }
  void Plan(const Rows& rows, ReadSet& reads) const override {
    for (const auto& [column, field] : shares_) column->Plan(rows, reads);
  }

  ColumnPtr Child(size_t index) const override {
    std::vector<ColumnShare> shares;
    for (const auto& [column, field] : shares_) {
      if (!IsMapped(field.children[index])) continue;
      shares.push_back({column->Child(index), &field.children[index]});
      if (!shares.back().column) return nullptr;
    }
    return MergedColumn(shares);
  }

 private:
  void Read(const Rows& rows, ReadSet& reads, Builder& out) const override {
    std::vector<ArrayShare> arrays;
    arrays.reserve(shares_.size());
    for (const auto& [column, field] : shares_) {
      arrays.push_back({ReadColumn(*column, PlainType(field.arrow.type), rows, reads), &field});
    }
    out.Append(Convert(MergeArrays(arrays, reads.memory()), out.type(), reads.memory()));
  }

  std::vector<std::pair<ColumnPtr, SchemaField>> shares_;
};

}  // namespace

Array ReadColumn(const Column& column, const TypePtr& type, const Rows& rows, ReadSet& reads) {
  const auto builder = MakeBuilder(type, reads.memory());
  builder->Reserve(rows.size());
  column.Open(reads)->Read(rows, *builder);
  return builder->Finish();
}

ColumnPtr NullColumn() { return std::make_shared<Nulls>(); }

ColumnPtr DerivedColumn(Derivation derivation) {
  return std::make_shared<Derived>(std::move(derivation));
}

ColumnPtr ReshapedColumn(ColumnPtr column, const SchemaField& stored, const SchemaField& wanted) {
  if (HaveSameShape(stored, wanted)) return column;
  const auto fields = std::make_shared<const std::pair<SchemaField, SchemaField>>(stored, wanted);
  const auto apply = [fields](const Array& values, Memory& memory) {
    return Reshape(values, fields->first, fields->second, memory);
  };
  const auto child = [fields, column](size_t index) -> ColumnPtr {
    const SchemaField& field = fields->second.children[index];
    const std::optional<size_t> own = FindChildById(fields->first, field.id);
    if (!own) return NullColumn();
    ColumnPtr source = column->Child(*own);
    return source ? ReshapedColumn(std::move(source), fields->first.children[*own], field)
                  : nullptr;
  };
  return DerivedColumn({std::move(column), PlainType(stored.arrow.type), apply, child});
}

ColumnPtr MergedColumn(std::span<const ColumnShare> shares) {
  if (shares.empty()) return NullColumn();
  return shares.size() == 1 ? shares[0].column : std::make_shared<Merged>(shares);
}

}  // namespace wimble::table
