#include "codecs/pco/planner.h"

#include "codecs/pco/binning.h"
#include "codecs/pco/deltas.h"
#include "codecs/pco/mode_search.h"
#include "codecs/pco/modes.h"
#include "codecs/pco/sampling.h"

namespace wimble::pco {
namespace {

// A step that slows decoding must shrink the estimate to this share.
constexpr double kWorthwhile = 0.99;
constexpr double kWorthLookback = 0.92;

size_t SampleSize(size_t count) {
  // A quarter of a small chunk, and ever less of a larger one.
  const size_t size = std::max(std::clamp<size_t>(count / 4, 128, 512), count / 128);
  return std::min({size, count, size_t{2048}});
}

template <class T>
void GatherRuns(const void* numbers, size_t count, size_t run_size, size_t run_count, void* out) {
  const SamplePositions positions(count - run_size + 1, run_count);
  for (size_t run = 0; run < run_count; ++run) {
    const auto* from = static_cast<const uint8_t*>(numbers) + positions[run] * sizeof(T);
    for (size_t i = 0; i < run_size; ++i) {
      static_cast<T*>(out)[run * run_size + i] = LoadAt<T>(from + i * sizeof(T));
    }
  }
}

class Estimator {
 public:
  Estimator(NumberType type, const void* numbers, size_t count, size_t sample_size, Memory& memory)
      : type_(type),
        numbers_(numbers),
        count_(count),
        sample_size_(sample_size),
        primary_(memory),
        secondary_(memory) {}

  // Raises the order of the deltas for as long as that helps.
  Plan BestPlan(const Mode& mode) {
    double primary_bits = PrimaryBits(mode, 0);
    const double secondary_bits = mode.has_secondary() ? BinnedBits(secondary_) : 0;
    Delta delta;
    for (unsigned order = 1; order <= kMaxConsecutiveOrder && order < count_; ++order) {
      const double bits = PrimaryBits(mode, order) + order * type_.bits();
      if (bits < kWorthwhile * primary_bits) {
        primary_bits = bits;
        delta = {Delta::Kind::kConsecutive, order};
      } else if (order > 1 || bits * kWorthwhile > primary_bits) {
        break;  // After a tie at the first order, the second may still win.
      }
    }
    return {mode, delta, primary_bits + secondary_bits};
  }

 private:
  // Takes each residual from a run of its own. Neighbouring residuals are often equal, and would
  // pass for a value that is common throughout.
  double PrimaryBits(const Mode& mode, size_t order) {
    const size_t run_size = order + 1;
    const size_t run_count = std::min(count_ - order, sample_size_);
    const size_t size = run_size * run_count;
    const Buffer runs = primary_.memory().Allocate(size * type_.width);
    const auto gather = type_.width == 2   ? GatherRuns<uint16_t>
                        : type_.width == 4 ? GatherRuns<uint32_t>
                                           : GatherRuns<uint64_t>;
    gather(numbers_, count_, run_size, run_count, runs.Mutable());
    primary_.Resize(size);
    secondary_.Resize(size);
    SplitNumbers(type_, mode, runs.data(), size, primary_.data(), secondary_.data());

    std::array<uint64_t, kMaxConsecutiveOrder> state;
    EncodeConsecutive(primary_, type_.bits(), {state.data(), order});
    for (size_t run = 0; run < run_count; ++run) primary_[run] = primary_[run * run_size];
    primary_.Resize(run_count);
    return BinnedBits(primary_);
  }

  double BinnedBits(Vec<uint64_t>& sample) const {
    return EstimateBinnedBits(sample, count_, type_.bits(), sample.memory());
  }

  NumberType type_;
  const void* numbers_;
  size_t count_;
  size_t sample_size_;
  Vec<uint64_t> primary_;
  Vec<uint64_t> secondary_;
};

// What `count` latents like these would take.
double BitsLike(std::span<const uint64_t> latents, size_t count, unsigned latent_bits,
                Memory& memory) {
  Vec<uint64_t> sample(memory, SampleSize(latents.size()));
  const SamplePositions positions(latents.size(), sample.size());
  for (size_t i = 0; i < sample.size(); ++i) sample[i] = latents[positions[i]];
  return EstimateBinnedBits(sample, count, latent_bits, memory);
}

}  // namespace

Plan ChoosePlan(NumberType type, const void* numbers, size_t count, Memory& memory) {
  const std::vector<Mode> modes = SuggestModes(type, numbers, count, memory);
  const auto choose = [&](size_t sample_size) {
    Estimator estimator(type, numbers, count, sample_size, memory);
    Plan best = estimator.BestPlan({});
    for (const Mode& mode : modes) {
      Plan plan = estimator.BestPlan(mode);
      if (plan.size_bits < kWorthwhile * best.size_bits) best = std::move(plan);
    }
    return best;
  };
  const size_t sample_size = SampleSize(count);
  Plan best = choose(sample_size);
  // Below a bit for each number the size hangs on rare ones, which takes a larger sample to see.
  const bool is_sparse = best.size_bits < static_cast<double>(count);
  return is_sparse && sample_size < count ? choose(4 * sample_size) : best;
}

std::optional<Plan> SuggestLookback(const Plan& plan, NumberType type, const void* numbers,
                                    size_t count, size_t page_values, Memory& memory) {
  constexpr size_t kMinStretch = 64;
  constexpr size_t kMaxStretch = 4096;
  constexpr size_t kMaxWindow = 32768;
  const size_t page_size = std::min(count, page_values);
  const size_t size = std::min(page_size, kMaxStretch);
  // Below a bit for each number there is too little to gain.
  if (size < kMinStretch || plan.size_bits < static_cast<double>(count)) return std::nullopt;

  const unsigned bits = type.bits();
  Vec<uint64_t> latents(memory, size);
  Vec<uint64_t> lookbacks(memory, size);  // At first, a place for the secondary latents.
  SplitNumbers(type, plan.mode,
               static_cast<const uint8_t*>(numbers) + (count - size) / 2 * type.width, size,
               latents.data(), lookbacks.data());
  Vec<uint64_t> residuals(memory);
  residuals.Append(latents);

  std::array<uint64_t, kMaxConsecutiveOrder> state;
  const auto log_of = [](size_t window) {
    return static_cast<uint8_t>(std::bit_width(window - 1));
  };
  EncodeLookback(residuals, bits, log_of(size), state[0], lookbacks.data(), memory);
  const double lookback_bits = BitsLike({lookbacks.data(), size - 1}, count, kIndexBits, memory) +
                               BitsLike({residuals.data(), size - 1}, count, bits, memory);
  if (lookback_bits > kWorthLookback * plan.size_bits) return std::nullopt;

  // The stretch may just be an easy one, so the plan is measured on it too.
  const size_t order = plan.delta.state_size;
  EncodeConsecutive(latents, bits, {state.data(), order});
  const double plan_bits = BitsLike({latents.data(), size - order}, count, bits, memory);
  if (lookback_bits > kWorthLookback * plan_bits) return std::nullopt;
  const Delta delta{.kind = Delta::Kind::kLookback,
                    .state_size = 1,
                    .window_log = log_of(std::min(page_size, kMaxWindow))};
  return Plan{plan.mode, delta, plan.size_bits * lookback_bits / plan_bits};
}

size_t EstimateSize(NumberType type, const void* values, size_t count, Memory& memory) {
  CheckNumberType(type);
  if (count == 0) return 0;
  constexpr size_t kFixedBytes = 12;  // The mode, the delta encoding and a page's states.
  return kFixedBytes + static_cast<size_t>(ChoosePlan(type, values, count, memory).size_bits / 8);
}

}  // namespace wimble::pco
