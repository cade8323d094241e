#include "vortex/encodings/patches.h"

#include <limits>

namespace wimble::vortex {

std::optional<Patches> Patches::Parse(ArrayParser& in, const Message& metadata, uint32_t field,
                                      const DType& value_dtype) {
  if (!metadata.Has(field)) return std::nullopt;
  const Message descriptor(metadata.Blob(field));
  const uint64_t count = descriptor.Number(1);
  const uint64_t offset = descriptor.Number(2);
  in.Require(offset <= std::numeric_limits<uint32_t>::max(), "has a bad offset for its patches");
  NodePtr indices = in.NextIntegers("patch indices", descriptor.Number(3), count);
  NodePtr values = in.NextChild("patch values", value_dtype, count);
  if (descriptor.Has(5))
    in.NextIntegers("patch offsets", descriptor.Number(5), descriptor.Number(4));
  return Patches(std::move(indices), std::move(values), offset, in.file());
}

Patches::Hits Patches::Find(ReadSet& reads, const Rows& rows) const {
  const auto indices = memo_.Get(reads, 0, [&] { return SortedPositions::Read(reads, *indices_); });
  const Rows wanted = rows.Plus(offset_);
  const size_t first = indices->CountBelow(wanted.bounds().begin);
  const size_t end = indices->CountBelow(wanted.bounds().end, first);
  Hits hits{Vec<uint64_t>(reads.memory()), RowList(reads.memory())};
  if (first == end) return hits;
  if (wanted.is_range()) {
    hits.patches = RowList(reads.memory(), {first, end});
    hits.positions.Resize(end - first);
    for (size_t i = first; i < end; ++i) hits.positions[i - first] = indices->values[i] - wanted[0];
    return hits;
  }
  // Each of the fewer is looked up among the others.
  const Rows patched(0, std::span(indices->values).subspan(first, end - first));
  const bool by_patch = patched.size() < wanted.size();
  const Rows& fewer = by_patch ? patched : wanted;
  const Rows& more = by_patch ? wanted : patched;
  for (uint64_t i = 0; i < fewer.size(); ++i) {
    const uint64_t found = more.CountBelow(fewer[i]);
    if (found == more.size() || more[found] != fewer[i]) continue;
    hits.positions.Push(by_patch ? found : i);
    hits.patches.Push(first + (by_patch ? i : found));
  }
  return hits;
}

void Patches::Retest(ReadSet& reads, const Predicate& predicate, const Rows& rows,
                     Bitmap& out) const {
  const Hits hits = Find(reads, rows);
  Bitmap matches(reads.memory());
  values_->Test(reads, predicate, hits.patches.rows(), matches);
  const uint64_t first_bit = out.size() - rows.size();
  for (size_t i = 0; i < hits.positions.size(); ++i) {
    out.Set(first_bit + hits.positions[i], matches[i]);
  }
}

Patches Patches::Plus(uint64_t addend) const {
  Patches sums = *this;
  sums.values_ = AddToIntegers(values_, addend);
  return sums;
}

Patcher::Patcher(ReadSet& reads, const std::optional<Patches>& patches, const Rows& rows) {
  if (!patches) return;
  Patches::Hits hits = patches->Find(reads, rows);
  if (hits.positions.empty()) return;
  positions_ = hits.positions.Finish();
  values_ = ReadArray(reads, patches->values(), hits.patches.rows()).values;
  width_ = patches->values().number().width;
}

void Patcher::Apply(void* block, size_t count) {
  const std::span positions(positions_.As<uint64_t>(), positions_.size() / sizeof(uint64_t));
  const uint64_t first = std::exchange(rows_done_, rows_done_ + count);
  VisitUnsigned(width_, [&]<class T>(T) {
    for (; applied_ < positions.size() && positions[applied_] < rows_done_; ++applied_) {
      StoreAt(static_cast<T*>(block) + (positions[applied_] - first), values_.As<T>()[applied_]);
    }
  });
}

void AddPatches(std::optional<wire::Patches> patches, uint32_t field, MessageWriter& metadata,
                Encoded& array) {
  if (!patches) return;
  metadata.Blob(field, MessageWriter()
                           .Number(1, patches->indices.length)
                           .Number(3, ToPType(patches->indices.number))
                           .Finish());
  array.Add(std::move(patches->indices));
  array.Add(std::move(patches->values));
}

}  // namespace wimble::vortex
