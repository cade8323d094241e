// A set of 16-bit numbers: a list of runs while that is small, and then a bit for each number.
#pragma once

#include <string>
#include <vector>

#include "array/bitmap.h"
#include "base/function_ref.h"

namespace wimble {

enum class SetOperation : uint8_t { kUnite, kIntersect, kSubtract };

class RoaringContainer {
 public:
  static constexpr uint32_t kSpan = 1U << 16;

  // Consumes the stored form of `size` values. Throws CorruptError.
  static RoaringContainer Parse(ByteReader& in, uint32_t size, bool as_runs);
  bool IsSmallestAsRuns() const;
  void Serialize(bool as_runs, std::string& out) const;

  uint32_t size() const { return size_; }
  uint64_t size_bytes() const;
  // One past its greatest value. It must not be empty.
  uint32_t end() const;
  bool Contains(uint32_t value) const;
  uint32_t CountBelow(uint32_t value) const;

  void AddRange(uint32_t begin, uint32_t end);
  RoaringContainer Combine(const RoaringContainer& other, SetOperation operation) const;

  // These two look only at the numbers from `begin` up to `end`.
  void VisitRuns(uint32_t begin, uint32_t end, FunctionRef<void(uint32_t, uint32_t)> visit) const;
  void AppendBits(uint32_t begin, uint32_t end, Bitmap& bits) const;

 private:
  struct Run {
    uint16_t first;
    uint16_t last;
  };

  bool is_dense() const { return !words_.empty(); }
  const uint8_t* bits() const { return reinterpret_cast<const uint8_t*>(words_.data()); }
  // The position of the first run that does not end below `value`.
  size_t Seek(uint32_t value) const;
  uint32_t NextBit(bool value, uint32_t from) const;
  uint32_t CountRuns() const;
  void SetBits(uint32_t begin, uint32_t end);
  void MakeDense();
  RoaringContainer CombineRuns(const RoaringContainer& other, SetOperation operation) const;

  std::vector<Run> runs_;        // Rising, and never adjacent.
  std::vector<uint64_t> words_;  // Padded. If there are any, there are no runs.
  uint32_t size_ = 0;
};

}  // namespace wimble
