// A full-zip page keeps each entry together: a control word of its two levels, and then its value.
// Unless entries are rows of one size, a second buffer says where each row starts.

#include "lance/write/layouts.h"

namespace wimble::lance {
namespace {

// The fewest of 0, 1, 2, 4 or 8 bytes.
size_t WidthFor(unsigned bits) { return bits == 0 ? 0 : std::bit_ceil(CeilDiv(bits, 8)); }

EncodedPage DescribeFullZip(const Entries& entries, bool variable, uint64_t bits,
                            std::string_view codec) {
  if (entries.count > UINT32_MAX || bits > UINT32_MAX) {
    throw LimitError("a row is too large for a Lance page");
  }
  return {OneOf(LayoutArm::kFullZip, MessageWriter()
                                         .Number(1, std::bit_width(entries.repetition.max))
                                         .Number(2, std::bit_width(entries.definition.max))
                                         .Present(variable ? 4 : 3, bits)
                                         .Number(5, entries.count)
                                         .Number(6, entries.values.length)
                                         .Blob(7, codec)
                                         .Packed(8, entries.layers))};
}

// Calls `append(entry, slot, out)` for each entry that has a slot.
template <class Append>
std::vector<Buffer> Zip(const Entries& entries, bool indexed, uint64_t values_size, Memory& memory,
                        const Append& append) {
  const unsigned shift = std::bit_width(entries.definition.max);
  const size_t control_width = WidthFor(shift + std::bit_width(entries.repetition.max));
  Vec<uint8_t> zipped(memory);
  zipped.Reserve(entries.count * control_width + values_size);
  Vec<uint64_t> starts(memory);
  for (uint64_t entry = 0, slot = 0; entry < entries.count; ++entry) {
    if (indexed && entries.OpensRow(entry)) starts.Push(zipped.size());
    AppendNumber(entries.repetition[entry] << shift | entries.definition[entry], control_width,
                 zipped);
    if (entries.HasSlot(entry)) append(entry, slot++, zipped);
  }
  if (!indexed) return {zipped.Finish()};
  starts.Push(zipped.size());
  const size_t width = WidthFor(std::bit_width(zipped.size()));
  Vec<uint8_t> index(memory);
  for (const uint64_t start : starts) AppendNumber(start, width, index);
  return {zipped.Finish(), index.Finish()};
}

}  // namespace

EncodedPage EncodeFullZip(const Entries& entries, const FlatValues& values, Memory& memory) {
  const uint64_t size = values.count * values.value_size();
  EncodedPage page = DescribeFullZip(entries, false, 8 * values.value_size(), values.codec);
  if (!entries.repetition && !entries.definition && values.planes.size() == 1) {
    page.buffers = {values.planes[0].bits.Slice(0, size)};
    return page;
  }
  page.buffers = Zip(entries, static_cast<bool>(entries.repetition), size, memory,
                     [&](uint64_t /*entry*/, uint64_t slot, Vec<uint8_t>& out) {
                       for (const Plane& plane : values.planes) plane.Append({slot, slot + 1}, out);
                     });
  return page;
}

EncodedPage EncodeFullZip(const Entries& entries, JoinedStrings values, size_t length_width,
                          std::string_view codec, Memory& memory) {
  EncodedPage page = DescribeFullZip(entries, true, 8 * length_width, codec);
  page.buffers = Zip(entries, true, values.size_bytes() + values.count() * length_width, memory,
                     [&](uint64_t entry, uint64_t slot, Vec<uint8_t>& out) {
                       if (entries.definition[entry] != 0) return;
                       AppendNumber(values[slot].size(), length_width, out);
                       out.Append(values[slot]);
                     });
  return page;
}

}  // namespace wimble::lance
