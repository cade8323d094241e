#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/dispatch.h"
#include "kernels/string_view.h"

namespace wimble {

struct TextKernels {
  bool (*is_ascii)(const uint8_t* text, size_t size);
  bool (*is_utf8)(const uint8_t* text, size_t size);

  // The position of the first `needle`, which is not empty, or `size` if there is none.
  size_t (*find)(const uint8_t* text, size_t size, const uint8_t* needle, size_t needle_size);

  // Makes a view of each of the `count` strings between neighbouring offsets of `text`, which is
  // padded. Long ones refer to a copy of it that starts at `base` in the buffer numbered `buffer`.
  void (*make_views)(const uint8_t* text, const uint32_t* offsets, size_t count, uint32_t buffer,
                     uint32_t base, StringView* views);

  // ends[i] = sizes[picks[0]] + ... + sizes[picks[i]]. `sizes` has `size_count`, and is padded.
  void (*picked_ends)(const uint8_t* sizes, size_t size_count, const uint32_t* picks, size_t count,
                      uint32_t* ends);

  // Copies slot picks[i], of 8, 16 or 32 bytes, to text + starts[i], in order. `starts` is padded.
  void (*scatter)(size_t slot_size, const uint8_t* slots, const uint32_t* picks,
                  const uint32_t* starts, size_t count, uint8_t* text);
};

}  // namespace wimble
