// Arrays of one dtype, end to end.
//
//   children   row offsets (u64, one more than the chunks, from 0), then the chunks

#include "nodes/composites.h"
#include "vortex/encodings/wire.h"
#include "vortex/registry.h"

namespace wimble::vortex {

template <>
NodePtr Parse<"vortex.chunked">(ArrayParser& in) {
  const NodePtr offsets_node =
      in.NextChild("row offsets", DType::Of(kNumberTypeOf<uint64_t>), in.children_left());
  const Vec<uint64_t> offsets = ReadIndices(in.reads(), *offsets_node, offsets_node->all_rows());
  in.Require(offsets[0] == 0 && offsets.back() == in.length() &&
                 std::is_sorted(offsets.begin(), offsets.end()),
             "has chunks that do not add up");
  std::vector<NodePtr> chunks;
  for (size_t i = 1; i < offsets.size(); ++i) {
    chunks.push_back(in.NextChild("chunk", in.dtype(), offsets[i] - offsets[i - 1]));
  }
  return MakeChunked(in.dtype(), std::move(chunks));
}

Encoded wire::Chunked(std::vector<Encoded> chunks, Memory& memory) {
  Vec<uint64_t> starts(memory, 1, 0);
  for (const Encoded& chunk : chunks) starts.Push(starts.back() + chunk.length);
  Encoded array{.id = "vortex.chunked", .length = starts.back(), .number = chunks[0].number};
  array.children = std::move(chunks);
  array.children.insert(array.children.begin(),
                        Primitive(kNumberTypeOf<uint64_t>, starts.Finish(), std::nullopt));
  return array;
}

}  // namespace wimble::vortex
