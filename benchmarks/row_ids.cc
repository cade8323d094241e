// Building the row ID index over 100 fragments and 1,000,000 slots, of which 250 are present and
// then 250 missing, against the plain way: expanding every ID, sorting, and encoding again.

#include <benchmark/benchmark.h>

#include "base/context.h"
#include "table/format/fragment_entry.h"
#include "table/ids/row_id_index.h"

namespace wimble::table {
namespace {

std::vector<RowIdIndex::Fragment> ClusteredFragments() {
  constexpr uint64_t kSlotsEach = 10'000;
  std::vector<RowIdIndex::Fragment> fragments;
  for (uint32_t id = 0; id < 100; ++id) {
    RowIdSequence ids;
    for (uint64_t slot = id * kSlotsEach; slot < (id + 1) * kSlotsEach; slot += 500) {
      ids.Append(RowIdSequence::OfRange({slot, slot + 250}));
    }
    const Buffer stored = Buffer::Own(ids.Serialize());
    fragments.push_back({id, std::make_shared<RowIdSequence>(RowIdSequence::Parse(stored))});
  }
  return fragments;
}

void BuildFromRanges(benchmark::State& state) {
  const auto fragments = ClusteredFragments();
  const auto no_deletions = [](uint32_t) { return std::shared_ptr<const Roaring>(); };
  while (state.KeepRunning()) {
    RowIdIndex index(fragments, no_deletions, Context::Default()->memory());
    benchmark::DoNotOptimize(index);
  }
}

void BuildByExpanding(benchmark::State& state) {
  const auto fragments = ClusteredFragments();
  std::vector<uint64_t> ids;
  std::vector<uint64_t> addresses;
  std::vector<std::pair<uint64_t, uint64_t>> pairs;
  while (state.KeepRunning()) {
    for (const RowIdIndex::Fragment& fragment : fragments) {
      ids.resize(fragment.row_ids->size());
      fragment.row_ids->Read(RowRange{0, ids.size()}, ids.data());
      pairs.resize(ids.size());
      for (uint32_t row = 0; row < ids.size(); ++row) {
        pairs[row] = {ids[row], MakeAddress(fragment.id, row)};
      }
      std::ranges::sort(pairs);
      addresses.resize(ids.size());
      for (size_t i = 0; i < ids.size(); ++i) std::tie(ids[i], addresses[i]) = pairs[i];
      std::pair encoded(RowIdSequence::Of(ids), RowIdSequence::Of(addresses));
      benchmark::DoNotOptimize(encoded);
    }
  }
}

BENCHMARK(BuildFromRanges)->Name("row_id_index/from_ranges");
BENCHMARK(BuildByExpanding)->Name("row_id_index/by_expanding");

}  // namespace
}  // namespace wimble::table
