#include "array/short_strings.h"

#include <bit>

#include "kernels/text.h"
#include "kernels/values.h"

namespace wimble {

ShortStrings::ShortStrings(Vec<uint8_t> sizes, size_t slot_size, bool fill_slots)
    : sizes_(std::move(sizes)),
      slot_size_(slot_size),
      fill_slots_(fill_slots),
      slots_(sizes_.memory(), sizes_.size() * slot_size, 0) {}

std::optional<ShortStrings> ShortStrings::From(const Array& strings, Memory& memory) {
  return VisitBytes(strings, [&](const auto& at) -> std::optional<ShortStrings> {
    Vec<uint8_t> sizes(memory, strings.length);
    for (size_t row = 0; row < sizes.size(); ++row) {
      if (at(row).size() > kLongest) return std::nullopt;
      sizes[row] = at(row).size();
    }
    const auto [shortest, longest] = std::ranges::minmax(sizes);
    const bool alike = shortest == longest && std::has_single_bit(longest) && longest < kLongest;
    ShortStrings table(std::move(sizes),
                       alike ? longest : std::max<size_t>(8, std::bit_ceil(longest)), alike);
    for (size_t row = 0; row < strings.length; ++row) {
      CopyBytes(&table.slots_[row * table.slot_size_], at(row).data(), at(row).size());
    }
    return table;
  });
}

void ShortStrings::FindEnds(std::span<const uint32_t> picks, uint32_t* ends) const {
  if (fill_slots_) {
    const auto size = static_cast<uint32_t>(slot_size_);
    uint32_t end = 0;
    for (uint32_t& each : std::span(ends, picks.size())) each = end += size;
    return;
  }
  Kernels<TextKernels>().picked_ends(sizes_.data(), sizes_.size(), picks.data(), picks.size(),
                                     ends);
}

void ShortStrings::Join(std::span<const uint32_t> picks, const uint32_t* starts,
                        uint8_t* text) const {
  if (fill_slots_) {
    return Kernels<ValueKernels>().pick(slot_size_, slots_.data(), picks.data(), picks.size(),
                                        text);
  }
  Kernels<TextKernels>().scatter(slot_size_, slots_.data(), picks.data(), starts, picks.size(),
                                 text);
}

}  // namespace wimble
