#include "array/nested_builders.h"
#include "nodes/composites.h"

namespace wimble::nodes {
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

  bool AddReads(ReadSet& reads, const Rows& rows) const override {
    bool missing = false;
    for (const NodePtr& field : fields_) missing |= field->Plan(reads, rows);
    return missing;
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

  bool AddReads(ReadSet& reads, const Rows& rows) const override {
    return parent_->Plan(reads, rows);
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

}  // namespace wimble::nodes
