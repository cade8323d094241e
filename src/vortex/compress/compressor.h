// Chooses and applies a cascade of encodings for each array. scheme.h says how.
#pragma once

#include <string_view>
#include <vector>

#include "array/array.h"
#include "vortex/editions.h"
#include "vortex/encoded.h"

namespace wimble::vortex {

// Immutable, so threads may share it. Its arguments must outlive it.
class Compressor {
 public:
  Compressor(const Permissions& permissions, bool compact, Memory& memory);

  // The outermost ID of each scheme that is present.
  std::vector<std::string_view> SchemeIds() const;

  // `array` is the canonical form of rows of the stored field.
  Encoded Compress(const Field& stored, const Array& array) const;

 private:
  friend class Cascade;

  Encoded CompressStorage(const Field& stored, const Array& array) const;
  Encoded CompressList(const Field& stored, const Array& array) const;

  const Permissions& permissions_;
  bool compact_;
  Memory& memory_;
  uint32_t absent_ = 0;  // A bit for each scheme of the table.
};

}  // namespace wimble::vortex
