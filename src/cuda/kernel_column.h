// A column that the kernels decode, cut into pieces that each lie within one segment.
#pragma once

#include <deque>
#include <memory>

#include "cuda/lowering.h"

namespace wimble::cuda {

// A dictionary layout's values are decoded, all of them, before any of its codes.
enum class Round : uint8_t { kDictionaries, kRows };
inline constexpr std::array kRounds{Round::kDictionaries, Round::kRows};

// The members are in the order of their use. It borrows the reader.
class KernelColumn {
 public:
  // Reads nothing. Throws Declined if the column's type or layouts rule the kernels out.
  KernelColumn(const vortex::Reader& reader, size_t index, const Field& wanted, RowRange rows,
               uint64_t text_buffer_size);

  size_t piece_count(Round round) const { return PiecesOf(round).size(); }
  // Parses and measures a piece. Those of one round may be surveyed at once.
  void Survey(Round round, size_t index, Memory& memory);
  // The reason of the first piece that was declined, if any was. Then the column goes no further.
  std::optional<std::string> WhyDeclined() const;

  void Allocate(DeviceMemory& memory, Pipeline& pipeline);
  // `where` goes ahead of an error's message.
  void Decode(Round round, Faults faults, const std::string& where, Pipeline& pipeline);
  const Target& target() const { return target_; }

  uint64_t uploaded_bytes() const;

 private:
  // What the rows of a layout are, and where they go.
  struct Use {
    Target* target;
    uint64_t first_row;
    Round round = Round::kRows;
    bool is_validity = false;
    const Target* dictionary = nullptr;  // If they are codes.
  };
  struct Piece {
    const StoredTree* flat;
    RowRange rows;
    Use use;
    StoredTree array;
    Notes notes;
    Needs needs;
    std::optional<std::string> declined;

    void Lower(Wave& wave, Faults faults);
  };

  std::vector<Piece>& PiecesOf(Round round) { return pieces_[static_cast<size_t>(round)]; }
  const std::vector<Piece>& PiecesOf(Round round) const {
    return pieces_[static_cast<size_t>(round)];
  }
  void AddPieces(const StoredTree& layout, RowRange rows, const Use& use);
  void AddDictionary(const StoredTree& layout, RowRange rows, const Use& use);

  const vortex::Reader& reader_;
  StoredTree layout_;
  Target target_;
  std::deque<Target> dictionaries_;
  std::array<std::vector<Piece>, kRounds.size()> pieces_;
  // A piece that was declined, counting through both rounds. No later one needs surveying.
  std::atomic<size_t> declined_{SIZE_MAX};
};

}  // namespace wimble::cuda
