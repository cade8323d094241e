#include "cuda/pipeline.h"

#include <deque>
#include <thread>

#include "base/task_queue.h"

namespace wimble::cuda {
namespace {

constexpr uint64_t kMostWaveSize = uint64_t{32} << 20;  // With its scratch.
// Enough to fill lanes faster than a bus empties them.
constexpr size_t kMostFillers = 16;
// A thread fills one of its lanes while the other is on the bus or decoding.
constexpr size_t kLanesEach = 2;
constexpr uint64_t kMostPinnedSize = uint64_t{256} << 20;

}  // namespace

void Pipeline::Add(Emit emit) {
  ReadSet reads(context_.memory(), Reuse::kSoon);
  Wave measure(reads);
  emit(measure);
  Add(std::move(emit), measure.used(), nullptr);
}

void Pipeline::Add(Emit emit, const Needs& needs, PlanReads plan_reads) {
  if (needs.tables != 0) pending_.push_back({std::move(emit), needs, std::move(plan_reads)});
}

void Pipeline::AddUpload(Bytes bytes, Span to) {
  constexpr uint64_t kStep = uint64_t{256} << 10;
  for (uint64_t done = 0; done < bytes.size(); done += kStep) {
    const Bytes part = bytes.subspan(done, std::min(kStep, bytes.size() - done));
    Add([part, out = to.Part(done, part.size())](Wave& wave) {
      wave.Add(Copy{wave.Stage(part), out});
    });
  }
}

std::vector<Pipeline::Batch> Pipeline::Divide(std::span<const Work> all, uint64_t most_size) {
  std::vector<Batch> batches;
  for (const Work& work : all) {
    const Needs joined = batches.empty() ? Needs() : batches.back().needs + work.needs;
    if (batches.empty() || joined.uploaded() > Device::kKeptPinnedSize ||
        joined.total() > most_size) {
      batches.push_back({{&work, 1}, work.needs});
    } else {
      batches.back() = {{batches.back().work.data(), &work + 1}, joined};
    }
  }
  return batches;
}

void Pipeline::Submit(const Batch& batch, Device::Lane& lane, Span memory) const {
  ReadSet reads(context_.memory(), Reuse::kSoon);
  for (const Work& work : batch.work) {
    if (work.plan_reads) work.plan_reads(reads);
  }
  reads.Fetch();
  lane.Wait();
  Wave wave(reads, lane, memory, batch.needs);
  for (const Work& work : batch.work) {
    stop_.ThrowIfStopped();
    wave.StartPiece();
    work.emit(wave);
  }
  for (const Launch& launch : wave.Upload()) lane.Run(launch);
}

void Pipeline::Run() {
  const std::vector<Work> all = std::exchange(pending_, {});
  if (all.empty()) return;
  // Asking for all that a device has left would fail, since it is handed out in pages.
  const uint64_t room = memory_.Room() / 2;
  const std::vector<Batch> batches = Divide(all, std::min(kMostWaveSize, room / 2));
  uint64_t lane_size = 0;
  uint64_t pinned_size = 0;
  for (const Batch& batch : batches) {
    lane_size = std::max(lane_size, batch.needs.total());
    pinned_size = std::max(pinned_size, batch.needs.uploaded());
  }
  const size_t lane_count =
      std::clamp<uint64_t>(std::min(room / lane_size, kMostPinnedSize / pinned_size), 1,
                           std::min(batches.size(), kLanesEach * std::min(threads_, kMostFillers)));

  const Buffer arena = memory_.Allocate(lane_count * lane_size);
  std::deque<Device::Lane> lanes;  // After the arena, so that they finish before it is freed.
  while (lanes.size() < lane_count) lanes.emplace_back(memory_.device(), pinned_size);

  const size_t fillers = std::min({threads_, kMostFillers, lane_count});
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<size_t> next = 0;
  ParallelFor(context_, stop_, fillers, fillers, [&](size_t filler) {
    try {
      for (size_t lane = filler, batch = next++; batch < batches.size(); batch = next++) {
        if (std::this_thread::get_id() == caller) stop_.Poll();
        Submit(batches[batch], lanes[lane], SpanOf(arena).Part(lane * lane_size, lane_size));
        lane = lane + fillers < lane_count ? lane + fillers : filler;
      }
    } catch (...) {
      next = batches.size();
      throw;
    }
  });
  for (Device::Lane& lane : lanes) lane.Wait();
}

}  // namespace wimble::cuda
