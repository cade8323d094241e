// A scheme is one way to encode values. It proposes itself with a guess at its size, made from a
// sample; the compressor then runs the proposals that could win, and keeps the smallest result.
#pragma once

#include <array>
#include <functional>
#include <limits>
#include <optional>
#include <string_view>

#include "vortex/editions.h"
#include "vortex/encodings/wire.h"
#include "write/values.h"

namespace wimble::vortex {

class Cascade;
class Compressor;

// Sizes are in bytes, and guesses leave out the validity.
inline constexpr double kNodeSize = 56;  // About what framing adds for each node.
// A patch or a run takes as long to read as dozens of packed values, so guesses add this for each.
inline constexpr double kPatchPrice = 2;
inline constexpr double kUnpromising = std::numeric_limits<double>::infinity();

struct Proposal {
  // It should err low: a proposal whose guess cannot win is never run. With 0 it insists, and
  // must then succeed.
  double size;
  // Returns nothing if the values do not suit after all, or if it finds that it will pass `limit`.
  std::function<std::optional<Encoded>(double limit)> encode;
};

struct Scheme {
  enum Kinds : uint8_t {
    kBools = 1,
    kIntegers = 2,
    kFloats = 4,
    kDecimals = 8,
    kTimestamps = 16,
    kText = 32,
    kNumbers = kIntegers | kFloats,
  };

  // The IDs that it always writes. It is present exactly when they are permitted.
  std::array<std::string_view, 2> ids;
  unsigned kinds;
  // Its size counts for this much more, the price of reading it.
  double handicap = 1;
  // It adds a step to decoding, so it uses up a level of the cascade, and never repeats on a path.
  bool nests = false;
  bool compact_only = false;
  // Returns nothing if it cannot encode the values. `rival_size` is the least guess of the schemes
  // before it in the table, which says what some of the same values would take as its child.
  std::optional<Proposal> (*propose)(Values& values, const Cascade& cascade, double rival_size);
};

// A place in a tree of encodings, from which a scheme compresses its children.
class Cascade {
 public:
  explicit Cascade(const Compressor& compressor);

  const Permissions& permissions() const;
  Memory& memory() const;
  bool compact() const;

  // `array` is canonical, and of booleans, numbers or text.
  Encoded Compress(Array array) const;
  // At least one integer, in the narrowest type of `kind` that holds them and compresses well.
  Encoded CompressNarrowed(const Array& integers, NumberKind kind = NumberKind::kSigned,
                           uint8_t min_width = 1) const;
  // Offsets, lengths, rows or codes, narrowed.
  Encoded CompressIndices(const Array& indices) const;
  Encoded CompressIndices(Vec<uint32_t> indices) const;
  wire::ValidityChild CompressValidity(const Array& array) const;

  // The same place, barred to a scheme that would only repeat another cascade's work.
  Cascade Without(const Scheme& scheme) const;
  // The same place, barred to all the schemes that nest.
  Cascade Shallow() const;

 private:
  Cascade Below(const Scheme& scheme) const;
  bool Admits(const Scheme& scheme, unsigned kind) const;
  Encoded Choose(Values& values) const;

  const Compressor* compressor_;
  uint32_t barred_;  // A bit for each scheme of the table.
  unsigned levels_left_;
};

// Without any compression of its own.
Encoded EncodePlain(const Array& array, const Cascade& cascade);

// Whether a row's value may be written as a scalar.
bool FitsScalar(const Values& values, uint32_t row, const Cascade& cascade);

extern const Scheme kConstant, kSequence, kBitPacking, kFrameOfReference, kZigZag, kDelta, kPieces;
extern const Scheme kAlp, kAlpRd, kDecimalParts, kDateTimeParts, kFsst, kOnPair;
extern const Scheme kDictionary, kSparse, kRunEnd, kRunLength, kPco, kZstd;

}  // namespace wimble::vortex
