// Fields side by side. Under a null row their values are arbitrary.
//
//   children   [validity] first, then the fields

#include "array/nested_builders.h"
#include "vortex/encodings/composites.h"
#include "vortex/encodings/registry.h"
#include "vortex/encodings/wire.h"

namespace wimble::vortex {
namespace {

class StructNode final : public Node {
 public:
  StructNode(const DType& dtype, uint64_t length, std::vector<NodePtr> fields)
      : Node(dtype.NonNullable(), length), fields_(std::move(fields)) {}

 private:
  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    auto& structs = out.As<StructBuilder>();
    for (size_t i = 0; i < fields_.size(); ++i) fields_[i]->Read(reads, rows, structs.field(i));
    structs.AddRows(rows.size());
  }

  std::vector<NodePtr> fields_;
};

class FieldOfNode final : public Node {
 public:
  FieldOfNode(NodePtr parent, size_t index)
      : Node({parent->dtype().type->children[index].type, true}, parent->length()),
        parent_(std::move(parent)),
        index_(index) {}

 private:
  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    Type type = *parent_->dtype().type;
    type.children[index_].type = out.type();
    const Array whole = ReadArray(reads, *parent_, rows, MakeType(std::move(type)));
    out.Append(StructField(whole, index_, reads.memory()));
  }

  NodePtr parent_;
  size_t index_;
};

}  // namespace

NodePtr MakeStruct(DType dtype, uint64_t length, std::vector<NodePtr> fields) {
  return std::make_shared<StructNode>(std::move(dtype), length, std::move(fields));
}

NodePtr MakeFieldOf(NodePtr parent, size_t index) {
  return std::make_shared<FieldOfNode>(std::move(parent), index);
}

template <>
NodePtr Parse<"vortex.struct">(ArrayParser& in) {
  in.RequireType(in.type().id == TypeId::kStruct);
  NodePtr validity = in.NextValidity(in.type().children.size());
  std::vector<NodePtr> fields;
  for (const Field& field : in.type().children) {
    fields.push_back(in.NextChild(field.name, DType::Of(field), in.length()));
  }
  return WithValidity(MakeStruct(in.dtype(), in.length(), std::move(fields)), std::move(validity));
}

Encoded wire::Struct(uint64_t length, std::vector<Encoded> fields, ValidityChild validity) {
  Encoded array = Encoded{"vortex.struct", length}.With(std::move(validity));
  for (Encoded& field : fields) array.Add(std::move(field));
  return array;
}

}  // namespace wimble::vortex
