// Kernels whose rows each stand for one of some decoded values. Strings are among those as views,
// and booleans as bytes.
#pragma once

#include "cuda/kernels/kernel.h"

namespace wimble::cuda {

struct Picker {
  Span values;
  Flags valid_values;
  Values out;
  Span valid_out;  // A byte a row, or empty if every value is valid.

  WIMBLE_ANYWHERE void Pick(uint32_t row, uint32_t index) const {
    out.Copy(row, values, index);
    if (valid_out.size != 0) valid_out.Store<uint8_t>(row, valid_values[index]);
  }
  WIMBLE_ANYWHERE void PickNull(uint32_t row) const {
    out.Store(row, 0);
    if (valid_out.size != 0) valid_out.Store<uint8_t>(row, 0);
  }
};

// A dictionary. A null code may hide any number.
struct Gather {
  Integers codes;
  Flags valid_codes;
  Picker picker;
  Faults faults;
  uint32_t value_count;
  uint32_t count;

  uint32_t tiles() const { return CountTiles(count, kTileRows); }

  WIMBLE_ANYWHERE void Run(Thread thread) const {
    ForEachRow(thread, count, [&](uint32_t row) {
      const uint64_t code = codes[row];
      if (!valid_codes[row]) return picker.PickNull(row);
      if (code >= value_count) return faults.Report(Fault::kCode);
      picker.Pick(row, static_cast<uint32_t>(code));
    });
  }
};

// Run ends. Two threads find the runs at the tile's edges, and each row searches only between them.
struct Runs {
  static constexpr unsigned kPhases = 2;
  struct Shared {
    uint32_t edges[2];
  };

  Integers ends;
  Picker picker;
  Faults faults;
  uint64_t first_row;
  uint32_t run_count;
  uint32_t count;

  // The same tiles check the order of all the ends.
  uint32_t tiles() const { return CountTiles(count > run_count ? count : run_count, kTileRows); }

  WIMBLE_ANYWHERE void Run(Thread thread, unsigned phase, Shared& shared) const {
    if (phase == 0) {
      if (thread.index < 2) {
        const uint32_t row = thread.tile * kTileRows + thread.index * (kTileRows - 1);
        shared.edges[thread.index] = Find(row, 0, run_count);
      }
      return ForEachRow(thread, run_count, [&](uint32_t run) {
        const uint64_t end = ends[run];
        if (end >> 63 != 0 || (run != 0 && ends[run - 1] >= end)) faults.Report(Fault::kOrder);
      });
    }
    uint32_t run = shared.edges[0];
    ForEachRow(thread, count, [&](uint32_t row) {
      run = Find(row, run, shared.edges[1]);
      if (run == run_count) return faults.Report(Fault::kShortRuns);
      picker.Pick(row, run);
    });
  }

 private:
  // The first run from `low` to below `high` that ends after the row, or else the greater of those.
  WIMBLE_ANYWHERE uint32_t Find(uint32_t row, uint32_t low, uint32_t high) const {
    while (low < high) {
      const uint32_t middle = low + (high - low) / 2;
      if (ends[middle] > first_row + row) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }
};

}  // namespace wimble::cuda
