#include "vortex/encodings/wire.h"

#include "base/vec.h"
#include "vortex/dtype.h"

namespace wimble::vortex::wire {

Encoded Chunked(std::vector<Encoded> chunks, Memory& memory) {
  Vec<uint64_t> starts(memory, 1, 0);
  for (const Encoded& chunk : chunks) starts.Push(starts.back() + chunk.length);
  Encoded array{.id = "vortex.chunked", .length = starts.back(), .number = chunks[0].number};
  array.children = std::move(chunks);
  array.children.insert(array.children.begin(),
                        Primitive(kNumberTypeOf<uint64_t>, starts.Finish(), std::nullopt));
  return array;
}

Encoded LegacyFsst(Buffer symbols, Buffer symbol_lengths, Buffer codes, Encoded lengths,
                   Encoded code_offsets, ValidityChild validity) {
  Encoded array{.id = "vortex.fsst",
                .length = lengths.length,
                .metadata = {0x08, static_cast<char>(ToPType(lengths.number))},
                .buffers = {{std::move(symbols), sizeof(uint64_t)}, {std::move(symbol_lengths)}}};
  array.children.push_back(VarBin(std::move(codes), std::move(code_offsets), std::move(validity)));
  array.children.push_back(std::move(lengths));
  return array;
}

}  // namespace wimble::vortex::wire
