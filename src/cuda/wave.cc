#include "cuda/wave.h"

namespace wimble::cuda {
namespace {

Span TakeAligned(Span from, uint64_t& used, uint64_t size) {
  return from.Part(std::exchange(used, CheckedAdd(used, RoundUp(size, Needs::kAlignment))), size);
}

}  // namespace

Wave::Wave(ReadSet& reads, Device::Lane& lane, Span memory, const Needs& needs)
    : reads_(reads),
      lane_(&lane),
      staged_(memory.Part(0, needs.staged)),
      tables_(memory.Part(needs.staged, needs.tables)),
      scratch_(memory.Part(needs.scratch_offset(), needs.scratch)) {}

Span Wave::Stage(Bytes bytes) {
  const Span place = TakeAligned(staged_, used_.staged, bytes.size());
  if (lane_ != nullptr) CopyBytes(PinnedFor(place), bytes.data(), bytes.size());
  return place;
}

Span Wave::Stage(const nodes::StoredBuffer& buffer, ByteRange part) {
  // Small enough to be checked and copied on while it is in the processor's cache.
  constexpr uint64_t kReadSize = uint64_t{256} << 10;
  const Span place = TakeAligned(staged_, used_.staged, part.size);
  for (uint64_t done = 0; lane_ != nullptr && done < part.size; done += kReadSize) {
    const Buffer bytes =
        buffer.Get(reads_, {part.offset + done, std::min(kReadSize, part.size - done)});
    CopyBytes(PinnedFor(place) + done, bytes.data(), bytes.size());
  }
  return place;
}

Span Wave::Scratch(uint64_t size) { return TakeAligned(scratch_, used_.scratch, size); }

void Wave::AddJob(uint32_t kernel, Bytes job, uint32_t tiles) {
  if (tiles == 0) return;
  used_.tables += job.size() + uint64_t{tiles} * sizeof(Assignment);
  if (lane_ == nullptr) return;
  Group& group = groups_[{step_++, kernel}];
  const auto index = static_cast<uint32_t>(group.jobs.size() / job.size());
  group.jobs += AsText(job);
  for (uint32_t tile = 0; tile < tiles; ++tile) group.assignments.push_back({index, tile});
}

std::vector<Launch> Wave::Upload() {
  uint64_t used = 0;
  const auto add_table = [&](const void* bytes, uint64_t size) -> const void* {
    const Span place = tables_.Part(std::exchange(used, used + size), size);
    CopyBytes(PinnedFor(place), bytes, size);
    return place.data;
  };
  std::vector<Launch> launches;
  for (const auto& [key, group] : groups_) {
    const auto blocks = static_cast<uint32_t>(group.assignments.size());
    const void* assignments = add_table(group.assignments.data(), blocks * sizeof(Assignment));
    launches.push_back({key.second, blocks, static_cast<const Assignment*>(assignments),
                        add_table(group.jobs.data(), group.jobs.size())});
  }
  lane_->Transfer(lane_->pinned(), {staged_.data, staged_.size + used});
  return launches;
}

}  // namespace wimble::cuda
