// Numbers in Pcodec's wrapped format (codecs/pco/pco.h). Only valid values are stored.
//
//   metadata   1 the header   2 for each chunk: {1 for each page: {1 count of values}}
//   buffers    each chunk's metadata, then all the pages
//   children   [validity]

#include "codecs/pco/pco.h"

#include "array/flat_builders.h"
#include "vortex/encodings/paged.h"
#include "vortex/encodings/wire.h"
#include "vortex/registry.h"

namespace wimble::vortex {
namespace {

struct Chunk {
  std::string header;
  StoredBuffer metadata;
  Memo memo;
};

class PcoPage final : public PageNode {
 public:
  PcoPage(const ArrayParser& in, uint64_t length, std::shared_ptr<const Chunk> chunk,
          StoredBuffer bytes)
      : PageNode(in, length), chunk_(std::move(chunk)), bytes_(std::move(bytes)) {}

 private:
  void DecodePage(ReadSet& reads, Builder& out) const override {
    const auto decoder = chunk_->memo.Get(reads, 0, [&] {
      return pco::ChunkDecoder(AsBytes(chunk_->header), chunk_->metadata.GetAll(reads).bytes(),
                               number(), reads.memory());
    });
    decoder->DecodePage(bytes_.GetAll(reads).bytes(), length(),
                        out.As<FixedBuilder>().Extend(length()), reads.memory());
  }

  std::shared_ptr<const Chunk> chunk_;
  StoredBuffer bytes_;
};

}  // namespace

template <>
NodePtr Parse<"vortex.pco">(ArrayParser& in) {
  in.RequireType(in.RequireNumbers().width > 1);
  const Message metadata = in.metadata();
  const std::vector<Bytes> descriptions = metadata.Blobs(2);
  in.Require(metadata.Blob(1).size() <= 16, "has too long a header");
  std::vector<std::shared_ptr<const Chunk>> chunks;
  for (size_t i = 0; i < descriptions.size(); ++i) {
    chunks.push_back(std::make_shared<const Chunk>(
        Chunk{std::string(AsText(metadata.Blob(1))), in.NextBuffer(), Memo(in.file())}));
  }
  std::vector<NodePtr> pages;
  for (size_t i = 0; i < descriptions.size(); ++i) {
    for (const Bytes page : Message(descriptions[i]).Blobs(1)) {
      const uint64_t count = Message(page).Number(1);
      in.Require(count <= pco::kMaxChunkValues, "has too large a page");
      pages.push_back(std::make_shared<PcoPage>(in, count, chunks[i], in.NextBuffer()));
    }
  }
  return SpreadPages(in, std::move(pages));
}

Encoded wire::Pco(NumberType number, uint64_t length, Bytes header, std::vector<PcoChunk> chunks,
                  ValidityChild validity) {
  Encoded array{"vortex.pco", length, number};
  MessageWriter metadata;
  metadata.Blob(1, AsText(header));
  for (PcoChunk& chunk : chunks) {
    MessageWriter pages;
    for (const uint32_t count : chunk.page_counts)
      pages.Blob(1, MessageWriter().Number(1, count).Finish());
    metadata.Blob(2, pages.Finish());
    array.buffers.push_back({std::move(chunk.metadata)});
  }
  for (PcoChunk& chunk : chunks) {
    for (Buffer& page : chunk.pages) array.buffers.push_back({std::move(page)});
  }
  array.metadata = metadata.Finish();
  return std::move(array).With(std::move(validity));
}

}  // namespace wimble::vortex
