#include "query/merge.h"

#include <algorithm>
#include <functional>

#include "array/builder.h"

namespace wimble {

RunMerger::RunMerger(const SpillFile& file, std::span<const RowRange> runs,
                     std::span<const SortKey> keys, Memory& memory)
    : file_(file), keys_(keys), memory_(memory), runs_(runs.size()) {
  for (uint32_t index = 0; index < runs.size(); ++index) {
    runs_[index].unread = runs[index];
    Refill(index);
  }
}

void RunMerger::Refill(uint32_t index) {
  Run& run = runs_[index];
  run = {run.unread};
  if (run.unread.empty()) return;
  run.batch = file_.Read(run.unread.begin++);
  run.keys.emplace(run.batch, keys_, memory_);
  heap_.push_back(index);
  std::ranges::push_heap(heap_, std::bind_front(&RunMerger::ComesAfter, this));
}

bool RunMerger::ComesAfter(uint32_t a, uint32_t b) const {
  const int order = runs_[a].keys->Compare(runs_[a].row, *runs_[b].keys, runs_[b].row);
  return order != 0 ? order > 0 : a > b;
}

std::optional<Array> RunMerger::Next() {
  if (heap_.empty()) return std::nullopt;
  const auto comes_after = std::bind_front(&RunMerger::ComesAfter, this);
  const TypePtr type = runs_[heap_[0]].batch.type;
  const uint64_t most_rows = runs_[heap_[0]].batch.length;

  // First the run of each row, until some run has no more at hand.
  Vec<uint32_t> picks(memory_);
  picks.Reserve(most_rows);
  std::vector<uint32_t> counts(runs_.size());
  std::optional<uint32_t> spent;
  while (!spent && picks.size() < most_rows) {
    std::ranges::pop_heap(heap_, comes_after);
    const uint32_t index = heap_.back();
    picks.Push(index);
    ++counts[index];
    if (++runs_[index].row == runs_[index].batch.length) {
      spent = index;
      heap_.pop_back();
    } else {
      std::ranges::push_heap(heap_, comes_after);
    }
  }

  // Then its place among those rows, laid out run by run.
  const auto builder = MakeBuilder(type, memory_);
  builder->Reserve(picks.size());
  for (size_t index = 0; index < runs_.size(); ++index) {
    const Run& run = runs_[index];
    const uint32_t count = std::exchange(counts[index], builder->length());
    builder->Append(run.batch, RowRange{run.row - count, run.row});
  }
  for (uint32_t& pick : picks) pick = counts[pick]++;
  if (spent) Refill(*spent);
  return Take(builder->Finish(), picks, memory_);
}

}  // namespace wimble
