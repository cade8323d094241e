// Turns the arrays of one segment into jobs.
//
// A piece is lowered twice. The first time, into a wave that only measures, finds whether the
// kernels can decode it at all and how much room it needs. The second, once all the room has been
// shared out, gives the real jobs.
#pragma once

#include <string>
#include <vector>

#include "cuda/target.h"
#include "vortex/stored_tree.h"

namespace wimble::cuda {

using vortex::StoredTree;

// Thrown for what the kernels do not decode. The CPU then has the last word, even on damage.
struct Declined {
  std::string reason;
};

// What the first lowering of a piece leaves for the second, which asks in the same order.
class Notes {
 public:
  // Between the two, and for a column's pieces in row order: places what Claim asked for.
  void Settle();

  // Returns where some elements of a list, or some text, start. The first time that is 0.
  uint64_t Claim(Target& elements, uint64_t count) { return Claim({&elements, nullptr, count}); }
  uint64_t Claim(TextHeap& heap, uint64_t size) { return Claim({nullptr, &heap, size}); }

  // What `read` returned the first time, so that sizes hold even if the file changes meanwhile.
  Buffer Recall(FunctionRef<Buffer()> read);

 private:
  struct Room {
    Target* elements;
    TextHeap* heap;
    uint64_t size;
    uint64_t start = 0;
  };

  uint64_t Claim(const Room& room);

  bool settled_ = false;
  std::vector<Room> claims_;
  std::vector<Buffer> facts_;
  size_t next_claim_ = 0;
  size_t next_fact_ = 0;
};

// Rows, of an array that the parsers have accepted, go to a target's rows from `first_row` on.
class Lowering {
 public:
  Lowering(Wave& wave, Notes& notes, Faults faults) : wave_(wave), notes_(notes), faults_(faults) {}

  void Decode(const StoredTree& array, RowRange rows, Target& target, uint64_t first_row);
  // The array is only the target's validity.
  void DecodeValidity(const StoredTree& array, RowRange rows, Target& target, uint64_t first_row);
  // The array is of codes into a dictionary that is decoded by the time that these jobs run.
  void DecodeCodes(const StoredTree& array, RowRange rows, const Target& dictionary, Target& target,
                   uint64_t first_row);

  // The rest is for the encodings' rules.

  // Where values of a flat type go: booleans as bytes, and strings as views into `heap`.
  struct Output {
    Values values;
    Transform transform;
    TextHeap* heap = nullptr;

    NumberSink sink() const { return {values, transform}; }
  };

  Wave& wave() const { return wave_; }
  Notes& notes() const { return notes_; }
  Faults faults() const { return faults_; }

  // Returns which rows are valid.
  Flags DecodeFlat(const StoredTree& array, RowRange rows, const Output& out);
  // The same kind of output, for all the rows of another array, in scratch.
  Output ScratchFor(const StoredTree& array, const Output& like);
  // These three decode into scratch.
  Integers DecodeIntegers(const StoredTree& array, RowRange rows, Flags* valid = nullptr);
  Flags DecodeBools(const StoredTree& array, RowRange rows, Flags* valid = nullptr);
  Flags ValidityOf(const StoredTree& array, RowRange rows);

  // The first and last of the rows' offsets are read on the host, and checked against `limit`.
  Extents DecodeExtents(const StoredTree& offsets, RowRange rows, uint64_t limit);
  // Returns which rows are valid.
  Flags LookUp(const StoredTree& codes, RowRange rows, Values values, Flags valid_values,
               Values out);
  void SetValidity(Flags valid, uint64_t count, Target& target, uint64_t first_row);

 private:
  Wave& wave_;
  Notes& notes_;
  Faults faults_;
};

// How one encoding is lowered. It has a function for flat types, or for nested ones, or both.
struct Rule {
  std::string_view id;
  Flags (*flat)(Lowering&, const StoredTree&, RowRange, const Lowering::Output&) = nullptr;
  void (*nested)(Lowering&, const StoredTree&, RowRange, Target&, uint64_t first_row) = nullptr;
};

// Throws Declined if there is none.
const Rule& RuleFor(std::string_view id);

inline RowRange AllRows(const StoredTree& array) { return {0, array.length}; }

// Of rows that DecodeFlat or Decode has accepted.
inline uint32_t CountOf(RowRange rows) { return static_cast<uint32_t>(rows.size()); }

}  // namespace wimble::cuda
