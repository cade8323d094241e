#include "codecs/pco/deltas.h"

#include <cmath>

#include "codecs/pco/sampling.h"

namespace wimble::pco {
namespace {

// Remembers where latents last appeared, ignoring some low bits. It may confuse or forget them.
class RecentLatents {
 public:
  RecentLatents(unsigned ignored_bits, unsigned window_log, Memory& memory)
      : ignored_bits_(ignored_bits),
        window_log_(window_log),
        positions_(memory, size_t{2} << window_log, 0) {}

  // Records the latent at `position`. Returns the distance to its likely twin, within the window.
  uint32_t Exchange(uint64_t latent, uint32_t position) {
    const uint64_t slot = (latent >> ignored_bits_) * 0x9E3779B97F4A7C15 >> (63 - window_log_);
    return std::min(position - std::exchange(positions_[slot], position), 1U << window_log_);
  }

 private:
  unsigned ignored_bits_;
  unsigned window_log_;
  Vec<uint32_t> positions_;
};

// Latents count as near if they are much closer than neighbours usually are. Returns the width of
// that closeness. There must be two latents.
unsigned NearnessBits(std::span<const uint64_t> latents) {
  constexpr int kCloserBits = 10;
  std::array<uint64_t, 15> steps;
  for (size_t i = 0; i < steps.size(); ++i) {
    const uint64_t* pair = &latents[i * (latents.size() - 1) / steps.size()];
    steps[i] = std::max(pair[0], pair[1]) - std::min(pair[0], pair[1]);
  }
  SortSample(steps);
  const auto usual_bits = static_cast<int>(std::bit_width(steps[steps.size() / 2]));
  return static_cast<unsigned>(std::max(usual_bits - kCloserBits, usual_bits / 2));
}

}  // namespace

DeltaDecoder::DeltaDecoder(const Delta& delta, unsigned latent_bits, size_t count, BitReader& page,
                           Memory& memory)
    : delta_(delta), latent_bits_(latent_bits), history_(memory) {
  uint64_t* state = sums_.data();
  if (delta.kind == Delta::Kind::kLookback || delta.kind == Delta::Kind::kConvolution) {
    history_.Reserve(std::max<size_t>(count, delta.state_size));
    state = history_.Extend(delta.state_size);
  }
  for (size_t i = 0; i < delta.state_size; ++i) state[i] = page.Read(latent_bits);
}

const uint64_t* DeltaDecoder::Decode(uint64_t* residuals, const uint64_t* lookbacks,
                                     size_t residual_count, size_t count) {
  switch (delta_.kind) {
    case Delta::Kind::kNone:
      return residuals;
    case Delta::Kind::kConsecutive:
      std::fill(residuals + residual_count, residuals + count, 0);
      Accumulate(residuals, count);
      return residuals;
    case Delta::Kind::kLookback:
      LookBack(residuals, lookbacks, residual_count);
      break;
    case Delta::Kind::kConvolution:
      Convolve(residuals, residual_count);
      break;
  }
  return history_.data() + std::exchange(returned_, returned_ + count);
}

void DeltaDecoder::Accumulate(uint64_t* residuals, size_t count) {
  uint64_t zero = Middle(latent_bits_);
  for (size_t depth = delta_.state_size; depth-- > 0; zero = 0) {
    uint64_t sum = sums_[depth];
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) sum += std::exchange(residuals[i], sum) ^ zero;
    sums_[depth] = sum;
  }
}

void DeltaDecoder::LookBack(const uint64_t* residuals, const uint64_t* lookbacks, size_t count) {
  const uint64_t zero = Middle(latent_bits_);
  const uint64_t window = uint64_t{1} << delta_.window_log;
  const size_t start = history_.size();
  history_.Extend(count);
  uint64_t* latents = history_.data();
  for (size_t i = 0; i < count; ++i) {
    const uint64_t lookback = static_cast<uint32_t>(lookbacks[i]);
    if (lookback - 1 >= window) {
      throw CorruptError("a pco lookback of {} is outside its window of {}", lookback, window);
    }
    // Before the page, the window holds zeros.
    const uint64_t prediction = lookback <= start + i ? latents[start + i - lookback] : 0;
    latents[start + i] = prediction + residuals[i] - zero;
  }
}

void DeltaDecoder::Convolve(const uint64_t* residuals, size_t count) {
  const uint64_t zero = Middle(latent_bits_);
  const uint64_t mask = LowBits(latent_bits_);
  const std::span<const int32_t> weights = delta_.weights;
  uint64_t* previous = history_.Extend(count) - weights.size();
  for (size_t i = 0; i < count; ++i, ++previous) {
    auto sum = static_cast<uint64_t>(delta_.bias);
    for (size_t j = 0; j < weights.size(); ++j) {
      sum += static_cast<uint64_t>(weights[j]) * previous[j];
    }
    const int64_t prediction = std::max<int64_t>(static_cast<int64_t>(sum), 0) >> delta_.shift;
    previous[weights.size()] = (static_cast<uint64_t>(prediction) + residuals[i] - zero) & mask;
  }
}

void EncodeConsecutive(std::span<uint64_t> latents, unsigned latent_bits,
                       std::span<uint64_t> state) {
  const uint64_t mask = LowBits(latent_bits);
  for (size_t depth = 0; depth < state.size(); ++depth) {
    state[depth] = latents.empty() ? 0 : latents[0];
    if (latents.empty()) continue;
    const uint64_t zero = depth + 1 == state.size() ? Middle(latent_bits) : 0;
    for (size_t i = 0; i + 1 < latents.size(); ++i) {
      latents[i] = (latents[i + 1] - latents[i] + zero) & mask;
    }
    latents = latents.first(latents.size() - 1);
  }
}

void EncodeLookback(std::span<uint64_t> latents, unsigned latent_bits, unsigned window_log,
                    uint64_t& state, uint64_t* lookbacks, Memory& memory) {
  state = latents[0];
  if (latents.size() == 1) return;
  const uint64_t zero = Middle(latent_bits);
  const uint64_t mask = LowBits(latent_bits);
  Vec<uint64_t> original(memory);
  original.Append(latents);
  RecentLatents equal(0, window_log, memory);
  RecentLatents near(NearnessBits(latents), window_log, memory);

  uint32_t lookback = 1;
  uint32_t last_near = 0;
  uint32_t stride = 1;  // A distance that was near twice running, as it is in periodic numbers.
  for (uint32_t i = 1; i < latents.size(); ++i) {
    const uint64_t latent = original[i];
    // A residual and a lookback take about as many bits as the logarithm of their product. Bids
    // order by that product, so that the choice, which is unpredictable, needs no branch.
    const auto bid = [&](uint32_t distance, uint32_t price) {
      const auto residual = static_cast<int64_t>(latent - original[i - distance]);
      const float cost = (std::abs(static_cast<float>(residual)) + 1) * static_cast<float>(price);
      return uint64_t{std::bit_cast<uint32_t>(cost)} << 32 | distance;
    };
    constexpr uint32_t kNoveltyPrice = 12;  // For each step back.
    const uint32_t to_equal = equal.Exchange(latent, i);
    const uint32_t to_near = near.Exchange(latent, i);
    const uint64_t habit = std::min(bid(1, 2), bid(stride, lookback == stride ? 1 : 4));
    const uint64_t novelty =
        std::min(bid(to_equal, kNoveltyPrice * to_equal), bid(to_near, kNoveltyPrice * to_near));
    lookback = static_cast<uint32_t>(std::min(habit, novelty));
    const bool repeated = to_near == std::exchange(last_near, to_near);
    if (repeated && original[i - stride] != latent) stride = to_near;
    lookbacks[i - 1] = lookback;
    latents[i - 1] = (latent - original[i - lookback] + zero) & mask;
  }
}

}  // namespace wimble::pco
