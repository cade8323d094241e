// Each run's value once, with the row at which the run stops.
//
//   rows     7 7 7 2 2 9
//   ends     3 5 6          strictly increasing; the last covers the array
//   values   7 2 9
//
//   metadata   1 ptype of the ends   2 count of runs   3 rows skipped
//   children   ends, values

#include "kernels/values.h"
#include "nodes/selection.h"
#include "vortex/encodings/wire.h"
#include "vortex/registry.h"

namespace wimble::vortex {
namespace {

class RunEndNode final : public IndirectNode {
 public:
  RunEndNode(const ArrayParser& in, NodePtr ends, NodePtr values, uint64_t offset)
      : IndirectNode(in.dtype(), in.length(), std::move(values)),
        ends_(std::move(ends)),
        offset_(offset),
        memo_(in.file()) {}

 private:
  std::shared_ptr<const SortedPositions> LoadEnds(ReadSet& reads) const {
    return memo_.Get(reads, 0, [&] {
      SortedPositions ends = SortedPositions::Read(reads, *ends_);
      if (ends.values.empty() || ends.values.back() < offset_ + length()) {
        throw CorruptError("the runs end before the array does");
      }
      return ends;
    });
  }

  static RowRange RunsHolding(const SortedPositions& ends, RowRange rows) {
    const size_t first = ends.CountBelow(rows.begin + 1);
    return {first, ends.CountBelow(rows.end, first) + 1};
  }

  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    const size_t width = out.type()->width();
    if (!rows.is_range() || out.type()->shape() != Shape::kFixed || width > sizeof(Int128)) {
      return IndirectNode::Decode(reads, rows, out);
    }
    const auto ends = LoadEnds(reads);
    const RowRange wanted = rows.Plus(offset_).bounds();
    const RowRange runs = RunsHolding(*ends, wanted);
    const Array each = ReadArray(reads, values(), runs, out.type());
    Kernels<ValueKernels>().repeat(width, each.values.data(), &ends->values[runs.begin],
                                   wanted.begin, wanted.end,
                                   out.As<FixedBuilder>().Extend(rows.size()));
    if (each.validity.empty()) return;
    const Bitmap valid_runs(reads.memory(), each.validity.data(), runs.size());
    Bitmap valid(reads.memory());
    ExpandBits(valid_runs, &ends->values[runs.begin], wanted, valid);
    out.ApplyValidity(valid);
  }

  Indirection Resolve(ReadSet& reads, const Rows& rows, Validity& /*valid*/) const override {
    const auto ends = LoadEnds(reads);
    const Rows wanted = rows.Plus(offset_);
    Indirection result{RowList(reads.memory()), Vec<uint32_t>(reads.memory(), rows.size())};
    if (wanted.is_range()) {
      const RowRange runs = RunsHolding(*ends, wanted.bounds());
      result.distinct = RowList(reads.memory(), runs);
      const Vec<uint32_t> numbers = Rows(RowRange{0, runs.size()}).ToPicks(reads.memory());
      Kernels<ValueKernels>().repeat(sizeof(uint32_t), numbers.data(), &ends->values[runs.begin],
                                     wanted[0], wanted.bounds().end, result.picks.data());
      return result;
    }
    size_t run = 0;
    for (uint32_t i = 0, distinct = 0; i < wanted.size(); ++i) {
      if (i == 0 || ends->values[run] <= wanted[i]) {
        run = ends->CountBelow(wanted[i] + 1, i == 0 ? 0 : run + 1);
        result.distinct.Push(run);
        ++distinct;
      }
      result.picks[i] = distinct - 1;
    }
    return result;
  }

  bool TestEncoded(ReadSet& reads, const Predicate& predicate, const Rows& rows,
                   Bitmap& out) const override {
    if (!rows.is_range()) return IndirectNode::TestEncoded(reads, predicate, rows, out);
    const auto ends = LoadEnds(reads);
    const RowRange wanted = rows.Plus(offset_).bounds();
    const RowRange runs = RunsHolding(*ends, wanted);
    Bitmap matches(reads.memory());
    values().Test(reads, predicate, runs, matches);
    ExpandBits(matches, &ends->values[runs.begin], wanted, out);
    return true;
  }

  NodePtr ends_;
  uint64_t offset_;
  Memo memo_;
};

}  // namespace

template <>
NodePtr Parse<"vortex.runend">(ArrayParser& in) {
  const Message metadata = in.metadata();
  const uint64_t offset = metadata.Number(3);
  CheckedAdd(offset, in.length());
  NodePtr ends = in.NextIntegers("ends", metadata.Number(1), metadata.Number(2));
  NodePtr values = in.NextChild("values", in.dtype(), metadata.Number(2));
  return std::make_shared<RunEndNode>(in, std::move(ends), std::move(values), offset);
}

Encoded wire::RunEnd(uint64_t length, Encoded ends, Encoded values) {
  return Encoded{"vortex.runend", length, values.number,
                 MessageWriter().Number(1, ToPType(ends.number)).Number(2, ends.length).Finish()}
      .With(std::move(ends), std::move(values));
}

}  // namespace wimble::vortex
