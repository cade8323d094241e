// Predicting latents from earlier ones in the same page, which begins with a state to start from.
//   consecutive  differences, taken `order` times; the state is the first value at each depth
//                  latents 1 3 5 17 29    order 2    state 1 2    residuals 0 10 0
//   lookback     the difference from the latent that lies a given distance back
//   convolution  the difference from max(bias + weights . previous latents, 0) >> shift
// Residuals are signed, so the middle latent stands for zero.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "codecs/pco/bit_stream.h"
#include "codecs/pco/metadata.h"

namespace wimble::pco {

// Turns one page's residuals back into latents, a batch at a time.
class DeltaDecoder {
 public:
  // Reads the state from `page`, which holds `count` numbers. `delta` must outlive the decoder.
  DeltaDecoder(const Delta& delta, unsigned latent_bits, size_t count, BitReader& page,
               Memory& memory);

  // Returns the next `count` latents, which may overwrite `residuals`. Of those, and of
  // `lookbacks`, `residual_count` are given: fewer than `count` near the end of a page.
  const uint64_t* Decode(uint64_t* residuals, const uint64_t* lookbacks, size_t residual_count,
                         size_t count);

 private:
  void Accumulate(uint64_t* residuals, size_t count);
  void LookBack(const uint64_t* residuals, const uint64_t* lookbacks, size_t count);
  void Convolve(const uint64_t* residuals, size_t count);

  const Delta& delta_;
  unsigned latent_bits_;
  std::array<uint64_t, kMaxConsecutiveOrder> sums_{};  // Consecutive only.
  Vec<uint64_t> history_;                              // Otherwise: the page's latents so far.
  size_t returned_ = 0;
};

// The encoders replace the front of a page's latents by its residuals, and write its state.
void EncodeConsecutive(std::span<uint64_t> latents, unsigned latent_bits,
                       std::span<uint64_t> state);

// Also chooses and writes a lookback for each residual. The state is one latent.
void EncodeLookback(std::span<uint64_t> latents, unsigned latent_bits, unsigned window_log,
                    uint64_t& state, uint64_t* lookbacks, Memory& memory);

}  // namespace wimble::pco
