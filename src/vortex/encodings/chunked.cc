// Arrays of one dtype, end to end.
//
//   children   row offsets (u64, one more than the chunks, from 0), then the chunks

#include "vortex/encodings/composites.h"
#include "vortex/encodings/registry.h"
#include "vortex/encodings/wire.h"

namespace wimble::vortex {
namespace {

class ChunkedNode final : public Node {
 public:
  ChunkedNode(DType dtype, ChunkIndex index, std::vector<NodePtr> chunks)
      : Node(std::move(dtype), index.row_count()),
        index_(std::move(index)),
        chunks_(std::move(chunks)) {}

 private:
  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    index_.ForEach(rows,
                   [&](size_t chunk, const Rows& own) { chunks_[chunk]->Read(reads, own, out); });
  }

  Validity DecodeBlocks(ReadSet& reads, const Rows& rows, BlockVisitor visit) const override {
    Validity valid;
    uint64_t done = 0;
    index_.ForEach(rows, [&](size_t chunk, const Rows& own) {
      const Validity own_valid = chunks_[chunk]->Visit(reads, own, visit);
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

  bool TestEncoded(ReadSet& reads, const Predicate& predicate, const Rows& rows,
                   Bitmap& out) const override {
    index_.ForEach(rows, [&](size_t chunk, const Rows& own) {
      chunks_[chunk]->Test(reads, predicate, own, out);
    });
    return true;
  }

  ChunkIndex index_;
  std::vector<NodePtr> chunks_;
};

}  // namespace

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
  return std::make_shared<ChunkedNode>(std::move(dtype), std::move(index), std::move(chunks));
}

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
