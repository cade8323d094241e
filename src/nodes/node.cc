#include "nodes/node.h"

#include <atomic>

#include "kernels/values.h"

namespace wimble::nodes {

void Node::Test(ReadSet& reads, const Predicate& predicate, const Rows& rows, Bitmap& out) const {
  if (std::holds_alternative<NoValue>(predicate.test) && !dtype_.nullable) {
    return out.AppendSame(predicate.negated, rows.size());
  }
  if (rows.empty() || TestEncoded(reads, predicate, rows, out)) return;
  DecodeAndTest(reads, predicate, rows, out);
}

void Node::DecodeAndTest(ReadSet& reads, const Predicate& predicate, const Rows& rows,
                         Bitmap& out) const {
  reads.CountDecodedToTest(rows.size());
  const Type& own = *dtype_.type;
  TypePtr type = dtype_.type;
  if (std::holds_alternative<Opaque>(predicate.test)) {
    type = predicate.type;
  } else if (own.is_text()) {
    type = MakeType(TypeId::kBinary);  // Makes no views, and checks no UTF-8.
  } else if (own.number() && !own.is_decimal()) {
    const NumberType stored = number();
    const Validity valid = Visit(reads, rows, [&](const void* values, size_t count) {
      EvaluateNumbers(predicate, stored, values, count, out);
    });
    return ApplyNulls(predicate, valid, out);
  }
  Evaluate(predicate, ReadArray(reads, *this, rows, type), out, reads.memory());
}

Validity Node::DecodeBlocks(ReadSet& reads, const Rows& rows, BlockVisitor visit) const {
  const Array array = ReadArray(reads, *this, rows);
  VisitInBlocks(array.values.data(), array.type->width(), array.length, visit);
  return array.CopyValidity(reads.memory());
}

void NumberNode::Decode(ReadSet& reads, const Rows& rows, Builder& out) const {
  auto& numbers = out.As<FixedBuilder>();
  const auto append = [&](const void* values, size_t count) {
    void* place = numbers.Extend(count);
    if (place != values) std::memcpy(place, values, count * numbers.width());
  };
  out.ApplyValidity(DecodeBlocks(reads, rows, {append, numbers}));
}

void VisitInBlocks(const uint8_t* values, size_t width, uint64_t count, BlockVisitor visit) {
  for (uint64_t done = 0; done < count; done += kBlockRows) {
    visit(values + done * width, std::min<uint64_t>(kBlockRows, count - done));
  }
}

Array ReadArray(ReadSet& reads, const Node& node, const Rows& rows, const TypePtr& type) {
  const auto builder = MakeBuilder(type ? type : node.dtype().type, reads.memory());
  builder->Reserve(rows.size());
  node.Read(reads, rows, *builder);
  return builder->Finish();
}

Vec<uint64_t> ReadIndices(ReadSet& reads, const Node& node, const Rows& rows) {
  Vec<uint64_t> indices(reads.memory());
  indices.Reserve(rows.size());
  const NumberType type = node.number();
  node.Visit(reads, rows, [&](const void* values, size_t count) {
    Kernels<ValueKernels>().resize(type, values, count, sizeof(uint64_t), indices.Extend(count));
  });
  return indices;
}

Bitmap ReadBits(ReadSet& reads, const Node& node, const Rows& rows) {
  BoolBuilder builder(MakeType(TypeId::kBool), reads.memory());
  builder.Reserve(rows.size());
  node.Read(reads, rows, builder);
  return std::move(builder.bits());
}

Memo::Memo(const DataFile& file) : cache_(&file.cache()) {
  // Identity rather than position: a damaged file can give the same bytes two meanings.
  static std::atomic<uint64_t> last{0};
  object_ = ++last;
}

}  // namespace wimble::nodes
