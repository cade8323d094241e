#include "nodes/composites.h"

namespace wimble::nodes {
namespace {

class ListedChunks final : public ChunkedNode {
 public:
  ListedChunks(DType dtype, ChunkIndex index, std::vector<NodePtr> chunks)
      : ChunkedNode(std::move(dtype), std::move(index)), chunks_(std::move(chunks)) {}

 private:
  NodePtr Chunk(ReadSet& /*reads*/, size_t chunk) const override { return chunks_[chunk]; }

  std::vector<NodePtr> chunks_;
};

}  // namespace

void ChunkedNode::Decode(ReadSet& reads, const Rows& rows, Builder& out) const {
  index_.ForEach(
      rows, [&](size_t chunk, const Rows& own) { Chunk(reads, chunk)->Read(reads, own, out); });
}

Validity ChunkedNode::DecodeBlocks(ReadSet& reads, const Rows& rows, BlockVisitor visit) const {
  Validity valid;
  uint64_t done = 0;
  index_.ForEach(rows, [&](size_t chunk, const Rows& own) {
    const Validity own_valid = Chunk(reads, chunk)->Visit(reads, own, visit);
    if (own_valid && !valid) valid.emplace(reads.memory(), done, true);
    if (own_valid) {
      valid->Append(*own_valid);
    } else if (valid) {
      valid->AppendSame(true, own.size());
    }
    done += own.size();
  });
  return valid;
}

bool ChunkedNode::TestEncoded(ReadSet& reads, const Predicate& predicate, const Rows& rows,
                              Bitmap& out) const {
  index_.ForEach(rows, [&](size_t chunk, const Rows& own) {
    Chunk(reads, chunk)->Test(reads, predicate, own, out);
  });
  return true;
}

bool ChunkedNode::AddReads(ReadSet& reads, const Rows& rows) const {
  bool missing = false;
  index_.ForEach(rows, [&](size_t chunk, const Rows& own) {
    missing |= PlanChunk(reads, chunk, own) || Chunk(reads, chunk)->Plan(reads, own);
  });
  return missing;
}

void ChunkIndex::ForEach(Rows rows, FunctionRef<void(size_t, const Rows&)> visit) const {
  for (auto next = starts_.begin(); !rows.empty();) {
    next = std::upper_bound(next, starts_.end(), rows[0]);
    visit(next - starts_.begin() - 1, rows.PopBelow(*next).Minus(*(next - 1)));
  }
}

NodePtr MakeChunked(DType dtype, std::vector<NodePtr> chunks) {
  if (chunks.size() == 1) return std::move(chunks[0]);
  ChunkIndex index;
  for (const NodePtr& chunk : chunks) index.Add(chunk->length());
  return std::make_shared<ListedChunks>(std::move(dtype), std::move(index), std::move(chunks));
}

}  // namespace wimble::nodes
