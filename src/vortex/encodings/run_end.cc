// Each run's value once, with the row at which the run stops.
//
//   rows     7 7 7 2 2 9
//   ends     3 5 6          strictly increasing; the last covers the array
//   values   7 2 9
//
//   metadata   1 ptype of the ends   2 count of runs   3 rows skipped
//   children   ends, values

#include "vortex/encodings/registry.h"
#include "vortex/encodings/selection.h"
#include "vortex/encodings/wire.h"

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

  Indirection Resolve(ReadSet& reads, const Rows& rows, Validity& /*valid*/) const override {
    const auto ends = LoadEnds(reads);
    const Rows wanted = rows.Plus(offset_);
    Indirection result{RowList(reads.memory()), Vec<uint32_t>(reads.memory(), rows.size())};
    if (wanted.is_range()) {
      const RowRange runs = RunsHolding(*ends, wanted.bounds());
      result.distinct = RowList(reads.memory(), runs);
      Expand({&ends->values[runs.begin], runs.size()}, wanted.bounds(), result.picks.data());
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

  // Writes each row's run. A run is written as whole vectors, which the next run overwrites, so
  // short runs take no branch; the last may spill into the padding.
  static void Expand(std::span<const uint32_t> ends, RowRange rows, uint32_t* picks) {
    constexpr size_t kStep = 8;
    uint64_t at = 0;
    for (uint32_t run = 0; run < ends.size(); ++run) {
      const uint64_t end = std::min<uint64_t>(ends[run], rows.end) - rows.begin;
      do {
        std::fill_n(picks + at, kStep, run);
        at += kStep;
      } while (at < end);
      at = end;
    }
  }

  bool TestEncoded(ReadSet& reads, const Predicate& predicate, const Rows& rows,
                   Bitmap& out) const override {
    if (!rows.is_range()) return IndirectNode::TestEncoded(reads, predicate, rows, out);
    const auto ends = LoadEnds(reads);
    const RowRange wanted = rows.Plus(offset_).bounds();
    const RowRange runs = RunsHolding(*ends, wanted);
    Bitmap matches(reads.memory());
    values().Test(reads, predicate, runs, matches);

    // Start from the commoner result, and visit only the other runs.
    const bool common = 2 * matches.Count() > matches.size();
    const uint64_t first_bit = out.size();
    out.AppendSame(common, rows.size());
    const auto bit_after = [&](uint64_t run) {
      return first_bit + std::min<uint64_t>(ends->values[run], wanted.end) - wanted.begin;
    };
    matches.ForEach(!common, [&](uint64_t i) {
      out.Fill(i == 0 ? first_bit : bit_after(runs.begin + i - 1), bit_after(runs.begin + i),
               !common);
    });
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
