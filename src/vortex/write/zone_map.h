// Turns one leaf's summaries into its zone table and its file statistics.
#pragma once

#include <optional>

#include "vortex/editions.h"
#include "vortex/layouts/wire.h"
#include "write/zone_bounds.h"

namespace wimble::vortex {

class ZoneMapBuilder {
 public:
  ZoneMapBuilder(const Field& stored, const Permissions& permissions, Memory& memory);

  const wire::ZoneMapSpec& spec() const { return spec_; }

  // The summaries must come in order of rows, and none may straddle two zones.
  void Add(const Summary& summary);

  struct Table {
    Field field;
    Array array;  // Canonical.
  };
  // Call once, after the last Add.
  Table FinishTable();

  FieldStatistics Statistics() const;

 private:
  void CloseZone();

  TypePtr type_;
  wire::ZoneMapSpec spec_;
  bool has_scalars_;
  Memory& memory_;
  Summary zone_;  // The one still open.
  Summary whole_;
  std::optional<ZoneBounds> bounds_;
  Vec<uint64_t> null_counts_;
  Vec<uint64_t> nan_counts_;
};

}  // namespace wimble::vortex
