// The bounds of a B-tree's pages, or of a zone map's zones, and what they prove.
#pragma once

#include "base/function_ref.h"
#include "expr/zones.h"

namespace wimble::index {

class BlockBounds {
 public:
  struct Contents {
    uint64_t rows;  // At most.
    uint64_t nulls;
    bool may_have_nan;
  };

  // A bound that is null or NaN says nothing.
  BlockBounds(Array min, Array max, FunctionRef<Contents(uint64_t block)> contents, Memory& memory);

  const Array& min() const { return zones_.min.value(); }
  const Array& max() const { return zones_.max.value(); }
  uint64_t count() const { return zones_.count(); }
  uint64_t size_bytes() const { return zones_.size_bytes(); }

  // Nothing if bounds cannot tell of such a predicate.
  std::optional<ZoneVerdicts> Judge(const Predicate& predicate, Memory& memory) const;

 private:
  Zones zones_;
};

}  // namespace wimble::index
