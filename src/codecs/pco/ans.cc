#include "codecs/pco/ans.h"

#include "codecs/pco/bit_stream.h"

namespace wimble::pco {
namespace {

// Returns each state's bin. The format deals the states out with an odd stride, near three fifths
// of their number.
Vec<uint16_t> SpreadBins(const Binning& binning) {
  const size_t size = size_t{1} << binning.ans_log;
  const size_t stride = (3 * size / 5) | 1;
  Vec<uint16_t> owners(binning.bins.memory(), size);
  size_t state = 0;
  for (size_t bin = 0; bin < binning.bins.size(); ++bin) {
    for (size_t i = 0; i < binning.bins[bin].weight; ++i, state += stride) {
      owners[state & (size - 1)] = static_cast<uint16_t>(bin);
    }
  }
  return owners;
}

// The shift that brings `value` into [2^ans_log, 2^(ans_log + 1)).
unsigned ShiftToStates(uint32_t value, unsigned ans_log) {
  return ans_log + 1 - static_cast<unsigned>(std::bit_width(value));
}

}  // namespace

Vec<AnsStep> MakeAnsSteps(const Binning& binning) {
  Memory& memory = binning.bins.memory();
  if (binning.bins.size() <= 1) return {memory, 1, AnsStep{}};
  const Vec<uint16_t> owners = SpreadBins(binning);
  // A bin's states, in order, have the ranks from its weight up to twice that.
  Vec<uint32_t> ranks(memory, binning.bins.size());
  for (size_t bin = 0; bin < ranks.size(); ++bin) ranks[bin] = binning.bins[bin].weight;

  Vec<AnsStep> steps(memory, owners.size());
  for (size_t state = 0; state < steps.size(); ++state) {
    const uint32_t rank = ranks[owners[state]]++;
    const unsigned shift = ShiftToStates(rank, binning.ans_log);
    steps[state] = {owners[state], static_cast<uint16_t>(shift),
                    static_cast<uint16_t>(LowBits(shift)),
                    static_cast<uint16_t>((rank << shift) - steps.size())};
  }
  return steps;
}

AnsEncoder::AnsEncoder(const Binning& binning)
    : symbols_(binning.bins.memory()),
      previous_states_(binning.bins.memory(), size_t{1} << binning.ans_log) {
  Vec<uint32_t> next_slots(binning.bins.memory());
  uint32_t slot = 0;
  for (const Bin& bin : binning.bins) {
    // States from weight << shift on shed `shift` bits, and those below one fewer.
    const unsigned shift = ShiftToStates(bin.weight, binning.ans_log);
    symbols_.Push({(shift << 16) - (bin.weight << shift), slot - bin.weight});
    next_slots.Push(slot);
    slot += bin.weight;
  }
  const Vec<uint16_t> owners = SpreadBins(binning);
  for (size_t state = 0; state < owners.size(); ++state) {
    previous_states_[next_slots[owners[state]]++] = static_cast<uint16_t>(owners.size() + state);
  }
}

AnsStates AnsEncoder::Encode(std::span<const uint16_t> bins, AnsTurn* turns) const {
  const Symbol* symbols = symbols_.data();
  const uint16_t* previous_states = previous_states_.data();
  const auto first_state = static_cast<uint32_t>(previous_states_.size());
  std::array<size_t, kAnsLanes> states = {first_state, first_state, first_state, first_state};

  const auto encode_turn = [&](size_t turn, size_t lanes) __attribute__((always_inline)) {
    uint64_t bits = 0;
    unsigned bit_count = 0;
#pragma GCC unroll 4
    for (size_t lane = kAnsLanes; lane-- > 0;) {
      if (lane >= lanes) continue;
      const Symbol& symbol = symbols[bins[turn * kAnsLanes + lane]];
      const size_t state = states[lane];
      const unsigned shed = (static_cast<uint32_t>(state) + symbol.bit_count_bias) >> 16;
      const size_t rank = state >> shed;
      bits = ((bits - rank) << shed) + state;  // Appends the bits that `rank` lost.
      bit_count += shed;
      // Left free, GCC interleaves the lanes and runs out of registers.
      asm volatile("" : "+r"(bits), "+r"(bit_count));
      states[lane] = previous_states[static_cast<uint32_t>(rank) + symbol.table_bias];
    }
    turns[turn] = {bits, bit_count};
  };
  const size_t whole_turns = bins.size() / kAnsLanes;
  if (bins.size() % kAnsLanes != 0) encode_turn(whole_turns, bins.size() % kAnsLanes);
  for (size_t turn = whole_turns; turn-- > 0;) encode_turn(turn, kAnsLanes);
  const auto start = [&](size_t lane) { return static_cast<uint32_t>(states[lane] - first_state); };
  return {start(0), start(1), start(2), start(3)};
}

}  // namespace wimble::pco
