// Tabled asymmetric numeral systems (tANS). Each of 2^L states belongs to one bin, in proportion to
// the bins' weights. The decoder emits its state's bin, then reads a few bits to find the next
// state; the encoder walks the same path backwards. Four lanes of states take turns.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "codecs/pco/metadata.h"

namespace wimble::pco {

using AnsStates = std::array<uint32_t, kAnsLanes>;

struct AnsStep {
  uint16_t bin;
  uint16_t bit_count;  // How many bits to read.
  uint16_t bit_mask;
  uint16_t next_base;  // The next state is this plus those bits.
};

// One step for each state. No bits can lead out of the table.
Vec<AnsStep> MakeAnsSteps(const Binning& binning);

// The bits of one turn of all the lanes.
class AnsTurn {
 public:
  AnsTurn(uint64_t bits, unsigned bit_count) : packed_(bits << 8 | bit_count) {}
  uint64_t bits() const { return packed_ >> 8; }
  unsigned bit_count() const { return packed_ & 0xFF; }

 private:
  uint64_t packed_;
};

class AnsEncoder {
 public:
  explicit AnsEncoder(const Binning& binning);

  // Writes a turn for every four bins, rounding up. Returns the states to start decoding from.
  AnsStates Encode(std::span<const uint16_t> bins, AnsTurn* turns) const;

 private:
  struct Symbol {
    uint32_t bit_count_bias;  // Added to a state, leaves the count of bits to shed above bit 16.
    uint32_t table_bias;      // Added to what is left of the state, indexes `previous_states_`.
  };

  Vec<Symbol> symbols_;
  Vec<uint16_t> previous_states_;  // Here states count from 2^L.
};

}  // namespace wimble::pco
