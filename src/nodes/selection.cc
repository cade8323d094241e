#include "nodes/selection.h"

#include <algorithm>
#include <limits>

#include "kernels/values.h"

namespace wimble::nodes {
namespace {

constexpr uint64_t kMaxOffset = std::numeric_limits<uint32_t>::max();

}  // namespace

void RowList::ThrowTooFarApart() { throw CapacityError("rows are too far apart to read at once"); }

Indirection Deduplicate(std::span<uint64_t> positions, const Validity& valid, uint64_t limit,
                        Memory& memory) {
  Indirection result{RowList(memory), Vec<uint32_t>(memory, positions.size())};
  uint64_t first_valid = 0;
  while (valid && first_valid < positions.size() && !(*valid)[first_valid]) ++first_valid;
  if (first_valid == positions.size()) return result;
  if (valid) valid->ForEach(false, [&](uint64_t i) { positions[i] = positions[first_valid]; });
  uint64_t min = positions[0];
  uint64_t max = positions[0];
  for (const uint64_t position : positions) {
    min = std::min(min, position);
    max = std::max(max, position);
  }
  if (max >= limit) throw CorruptError("an index is {}, but there are {} values", max, limit);
  if (max - min < std::min(4 * positions.size(), kMaxOffset)) {
    result.distinct = RowList(memory, {min, max + 1});
    for (size_t i = 0; i < positions.size(); ++i) result.picks[i] = positions[i] - min;
    return result;
  }
  Vec<uint64_t> sorted(memory);
  sorted.Append(positions);
  std::sort(sorted.begin(), sorted.end());
  sorted.Resize(std::unique(sorted.begin(), sorted.end()) - sorted.begin());
  for (const uint64_t position : sorted) result.distinct.Push(position);
  for (size_t i = 0; i < positions.size(); ++i) {
    result.picks[i] = std::lower_bound(sorted.begin(), sorted.end(), positions[i]) - sorted.begin();
  }
  return result;
}

void ReadIndirect(ReadSet& reads, const Node& node, const Indirection& rows, Builder& out) {
  if (rows.distinct.rows().empty()) return out.AppendBlanks(rows.picks.size());
  if (rows.distinct.rows().size() == 1 && rows.picks.size() == 1) {
    return node.Read(reads, rows.distinct.rows(), out);
  }
  out.AppendPicked(ReadArray(reads, node, rows.distinct.rows(), out.type()), rows.picks);
}

void IndirectNode::Decode(ReadSet& reads, const Rows& rows, Builder& out) const {
  Validity valid;
  ReadIndirect(reads, *values_, Resolve(reads, rows, valid), out);
  out.ApplyValidity(valid);
}

bool IndirectNode::TestEncoded(ReadSet& reads, const Predicate& predicate, const Rows& rows,
                               Bitmap& out) const {
  Validity valid;
  const Indirection indirection = Resolve(reads, rows, valid);
  Bitmap matches(reads.memory());
  values_->Test(reads, predicate, indirection.distinct.rows(), matches);
  const uint64_t count = matches.Count();
  if (count == 0 || count == matches.size()) {
    out.AppendSame(count != 0, rows.size());
  } else {
    out.AppendPicked(matches.data(), indirection.picks);
  }
  ApplyNulls(predicate, valid, out);
  return true;
}

// It starts from the commoner bit, and visits only the others.
void ExpandBits(const Bitmap& of_runs, const uint32_t* ends, RowRange rows, Bitmap& out) {
  const bool common = 2 * of_runs.Count() > of_runs.size();
  const uint64_t first_bit = out.size();
  out.AppendSame(common, rows.size());
  const auto bit_after = [&](uint64_t run) {
    return first_bit + std::min<uint64_t>(ends[run], rows.end) - rows.begin;
  };
  of_runs.ForEach(!common, [&](uint64_t run) {
    out.Fill(run == 0 ? first_bit : bit_after(run - 1), bit_after(run), !common);
  });
}

SortedPositions SortedPositions::Read(ReadSet& reads, const Node& node) {
  if (node.length() > kMaxOffset) throw LimitError("an array has more than 2^32 runs or patches");
  Vec<uint32_t> values(reads.memory());
  // Checking block by block stops a false length before it is allocated for.
  values.Reserve(std::min<uint64_t>(node.length(), 1 << 20));
  const size_t width = node.number().width;
  node.Visit(reads, node.all_rows(), [&](const void* block, size_t count) {
    const size_t first = std::max<size_t>(values.size(), 1);
    if (!Kernels<ValueKernels>().to_picks(width, block, count, kMaxOffset, values.Extend(count))) {
      throw LimitError("an array has runs or patches beyond row 2^32");
    }
    uint32_t descents = 0;
    const uint32_t* all = values.data();
    for (size_t i = first, end = values.size(); i < end; ++i) descents |= all[i] <= all[i - 1];
    if (descents != 0) throw CorruptError("run ends or patch indices are out of order");
  });
  return {std::move(values)};
}

size_t SortedPositions::CountBelow(uint64_t position, size_t known) const {
  // Gallop, since callers walk forward and the answer is usually near.
  size_t step = known == 0 ? values.size() : 1;
  while (known + step < values.size() && values[known + step - 1] < position) {
    known += step;
    step *= 2;
  }
  const uint32_t* end = values.begin() + std::min(known + step, values.size());
  return std::lower_bound(values.begin() + known, end, position) - values.begin();
}

}  // namespace wimble::nodes
