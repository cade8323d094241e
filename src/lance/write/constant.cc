// A constant page has its value, if any, in its description. Its buffers are its levels, unless a
// single layer leaves nothing to tell.

#include "lance/write/layouts.h"

namespace wimble::lance {

EncodedPage EncodeConstant(const Entries& entries, std::optional<Bytes> value, Version version,
                           Memory& memory) {
  MessageWriter layout;
  layout.Packed(5, entries.layers);
  if (value) layout.Blob(6, AsText(*value));
  std::vector<Buffer> buffers;
  const auto add = [&](const LevelStream& levels, uint32_t codec_field, uint32_t count_field) {
    if (!levels || version == Version::k2_1) return buffers.push_back(levels.values);
    const LevelCodec codec(levels, 1, version);
    layout.Blob(codec_field, codec.Describe()).Number(count_field, entries.count);
    Vec<uint8_t> out(memory);
    codec.Append({0, entries.count}, out);
    buffers.push_back(out.Finish());
  };
  if (!value && entries.layers.size() > 1) {
    add(entries.repetition, 7, 9);
    add(entries.definition, 8, 10);
  }
  return {OneOf(LayoutArm::kConstant, layout), std::move(buffers)};
}

}  // namespace wimble::lance
