// Any other encoding, with each of its own buffers as one zstd frame.
//
//   metadata   1 the other's ID   2 its metadata   3 the buffers' plain sizes
//              4 their alignments   5, 6 the children's dtypes and lengths, which we work out anew
//   buffers    the frames
//   children   the other's

#include "codecs/zstd.h"
#include "vortex/registry.h"

namespace wimble::vortex {

template <>
NodePtr Parse<"vortex.zstd_buffers">(ArrayParser& in) {
  const Message metadata = in.metadata();
  const std::string_view inner = AsText(metadata.Blob(1));
  in.Require(inner != "vortex.zstd_buffers", "holds another");
  Memory& memory = in.reads().memory();
  std::vector<Buffer> buffers;
  for (const uint64_t size : metadata.Numbers(3)) {
    const Buffer frame = in.NextBuffer().GetAll(in.reads());
    CheckZstdSize(frame.bytes(), size);
    const Buffer& plain = buffers.emplace_back(memory.Allocate(size));
    ZstdDecompress(frame.bytes(), {plain.Mutable(), size}, {});
  }
  return in.ParseAs(inner, metadata.Blob(2), buffers);
}

}  // namespace wimble::vortex
