// Arrays on their way into a file.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/memory.h"
#include "base/numbers.h"

namespace wimble::vortex {

struct EncodedBuffer {
  Buffer bytes;
  // Exactly the natural one. vortex-data fails with less, and with more can panic on a take.
  uint32_t alignment = 1;
};

// A tree of encodings. encodings/wire.h has a constructor for each.
struct Encoded {
  std::string_view id;
  // What a parent records about this child: its length, and how it is typed if it is of numbers.
  uint64_t length = 0;
  NumberType number{};

  std::string metadata;
  std::vector<EncodedBuffer> buffers;
  std::vector<Encoded> children;

  // Appends children, leaving out those that are absent.
  template <class... Children>
  Encoded&& With(Children... more) && {
    (Add(std::move(more)), ...);
    return std::move(*this);
  }
  void Add(std::optional<Encoded>&& child);

  // About what it adds to a segment, framing included.
  uint64_t size_bytes() const;
};

struct SerializedSegment {
  Buffer bytes;
  uint32_t alignment = 8;
  std::vector<uint32_t> checksums;
};

// `array_ids` is the file's table of IDs, sorted. Throws UnsupportedError if the array uses
// another.
SerializedSegment SerializeSegment(const Encoded& array,
                                   std::span<const std::string_view> array_ids, Memory& memory);

}  // namespace wimble::vortex
