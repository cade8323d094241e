#include "nodes/plain.h"

#include "kernels/values.h"
#include "nodes/extents.h"

namespace wimble::nodes {
namespace {

class PrimitiveNode final : public Node {
 public:
  PrimitiveNode(const DType& dtype, uint64_t length, NumberType stored, StoredBuffer values)
      : Node(dtype.NonNullable(), length), stored_(stored), values_(std::move(values)) {}

 private:
  // Visits the rows in stretches of any length. A read is kept small enough to stay in the cache.
  void ForEachStretch(ReadSet& reads, const Rows& rows, BlockVisitor visit) const {
    constexpr uint64_t kLargestRead = uint64_t{256} << 10;
    ForEachCluster(rows, kGapWorthReading / stored_.width, [&](Rows rest) {
      while (!rest.empty()) {
        VisitStretch(reads, rest.PopBelow(rest[0] + kLargestRead / stored_.width), visit);
      }
    });
  }

  void VisitStretch(ReadSet& reads, const Rows& rows, BlockVisitor visit) const {
    const size_t width = stored_.width;
    const Buffer bytes = values_.Get(reads, {rows[0] * width, rows.bounds().size() * width},
                                     std::min(width, sizeof(uint64_t)));
    if (rows.is_range()) return visit(bytes.data(), rows.size());
    const Vec<uint32_t> picks = rows.Minus(rows[0]).ToPicks(reads.memory());
    const Buffer picked = reads.memory().Allocate(picks.size() * width);
    Kernels<ValueKernels>().pick(width, bytes.data(), picks.data(), picks.size(), picked.Mutable());
    visit(picked.data(), picks.size());
  }

  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    ForEachStretch(reads, rows, [&](const void* values, size_t count) {
      out.As<FixedBuilder>().AppendIntegers(stored_, values, count);
    });
  }

  Validity DecodeBlocks(ReadSet& reads, const Rows& rows, BlockVisitor visit) const override {
    ForEachStretch(reads, rows, [&](const void* values, size_t count) {
      VisitInBlocks(static_cast<const uint8_t*>(values), stored_.width, count, visit);
    });
    return std::nullopt;
  }

  bool TestEncoded(ReadSet& reads, const Predicate& predicate, const Rows& rows,
                   Bitmap& out) const override {
    if (std::holds_alternative<Opaque>(predicate.test)) return false;
    ForEachStretch(reads, rows, [&](const void* values, size_t count) {
      EvaluateNumbers(predicate, stored_, values, count, out);
    });
    return true;
  }

  bool AddReads(ReadSet& reads, const Rows& rows) const override {
    return PlanClusters(rows, stored_.width, [&](RowRange cluster) {
      return values_.Plan(reads, {cluster.begin * stored_.width, cluster.size() * stored_.width});
    });
  }

  NumberType stored_;
  StoredBuffer values_;
};

class BoolNode final : public Node {
 public:
  BoolNode(const DType& dtype, uint64_t length, uint64_t offset, StoredBuffer bits)
      : Node(dtype.NonNullable(), length), offset_(offset), bits_(std::move(bits)) {}

 private:
  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    Bitmap& to = out.As<BoolBuilder>().bits();
    ForEachCluster(rows.Plus(offset_), 8 * kGapWorthReading, [&](const Rows& cluster) {
      const uint64_t first = cluster[0] / 8;
      const Buffer bytes = bits_.Get(reads, {first, CeilDiv(cluster.bounds().end, 8) - first});
      const Rows local = cluster.Minus(8 * first);
      if (local.is_range()) return to.Append(bytes.data(), local[0], local.size());
      to.AppendPicked(bytes.data(), local.ToPicks(reads.memory()));
    });
  }

  bool AddReads(ReadSet& reads, const Rows& rows) const override {
    return PlanClusters(rows.Plus(offset_), 1, [&](RowRange cluster) {
      return bits_.Plan(reads, {cluster.begin / 8, CeilDiv(cluster.end, 8) - cluster.begin / 8});
    });
  }

  uint64_t offset_;
  StoredBuffer bits_;
};

class ConstantNode final : public Node {
 public:
  ConstantNode(DType dtype, uint64_t length, MakeValue make_value)
      : Node(std::move(dtype), length), make_value_(std::move(make_value)) {}

 private:
  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    if (!make_value_) return out.AppendNulls(rows.size());
    Repeat(make_value_(out.type(), reads.memory()), rows.size(), out);
  }

  static void Repeat(const Array& value, uint64_t count, Builder& out) {
    if (value.type->id == TypeId::kBool) {
      return out.As<BoolBuilder>().bits().AppendSame(GetBit(value.values.data(), 0), count);
    }
    static constexpr std::array<uint32_t, kBlockRows> kZeros{};
    for (uint64_t done = 0; done < count; done += kBlockRows) {
      out.AppendPicked(value,
                       std::span(kZeros).first(std::min<uint64_t>(kBlockRows, count - done)));
    }
  }

  Validity DecodeBlocks(ReadSet& reads, const Rows& rows, BlockVisitor visit) const override {
    const Array block = ReadArray(reads, *this, RowRange{0, std::min(kBlockRows, rows.size())});
    for (uint64_t done = 0; done < rows.size(); done += kBlockRows) {
      visit(block.values.data(), std::min<uint64_t>(kBlockRows, rows.size() - done));
    }
    return block.IsValid(0) ? Validity() : Bitmap(reads.memory(), rows.size(), false);
  }

  bool TestEncoded(ReadSet& reads, const Predicate& predicate, const Rows& rows,
                   Bitmap& out) const override {
    Bitmap matches(reads.memory());
    DecodeAndTest(reads, predicate, RowRange{0, 1}, matches);
    out.AppendSame(matches[0], rows.size());
    return true;
  }

  MakeValue make_value_;  // Null if the value is.
};

}  // namespace

NodePtr MakePrimitive(const DType& dtype, uint64_t length, NumberType stored, StoredBuffer values) {
  return std::make_shared<PrimitiveNode>(dtype, length, stored, std::move(values));
}

NodePtr MakeBits(const DType& dtype, uint64_t length, uint64_t offset, StoredBuffer bits) {
  return std::make_shared<BoolNode>(dtype, length, offset, std::move(bits));
}

NodePtr MakeConstant(TypePtr type, uint64_t length, MakeValue make_value) {
  return std::make_shared<ConstantNode>(DType{std::move(type)}, length, std::move(make_value));
}

NodePtr MakeAllNull(TypePtr type, uint64_t length) {
  return std::make_shared<ConstantNode>(DType{std::move(type), true}, length, nullptr);
}

}  // namespace wimble::nodes
