#include "codecs/pco/deltas.h"

namespace wimble::pco {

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
  const uint64_t zero = Middle(latent_bits);
  const uint64_t mask = LowBits(latent_bits);
  const size_t window = size_t{1} << window_log;
  Vec<uint64_t> copy(memory);
  copy.Append(latents);
  const uint64_t* original = copy.data();
  Vec<uint32_t> last_seen(memory, 2 * window, 0);  // By a hash of the latent.

  state = original[0];
  size_t stride = 1;  // The last distance to a match: periodic numbers keep to one.
  for (size_t i = 1; i < latents.size(); ++i) {
    const uint64_t latent = original[i];
    uint32_t& seen = last_seen[latent * 0x9E3779B97F4A7C15 >> (63 - window_log)];
    const size_t distance = i - std::exchange(seen, static_cast<uint32_t>(i));
    // Whether a latent repeats is unpredictable, so these choices are made without branching.
    const auto choose = [](bool first, size_t a, size_t b) {
      return b + ((a - b) & -size_t{first});
    };
    const bool found = (original[i - distance] == latent) & (distance <= window);
    const bool in_stride = original[i - stride] == latent;
    const size_t lookback = choose(in_stride, stride, choose(found, distance, 1));
    stride = choose(found, lookback, stride);
    lookbacks[i - 1] = lookback;
    latents[i - 1] = (latent - original[i - lookback] + zero) & mask;
  }
}

}  // namespace wimble::pco
