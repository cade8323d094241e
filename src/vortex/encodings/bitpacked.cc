// Integers packed in FastLanes blocks of 1,024 (kernels/bitpack.h). There is no sign extension, so
// a negative value can only be a patch. A slice keeps whole blocks and skips `offset` rows.
//
//   fastlanes.bitpacked      1 bit width   2 offset   3 patches
//     children               [patches...], [validity]
//   fastlanes.bitpacked.v2   1 offset   2 ptype of the block offsets   3 patches   4 has validity
//     children               block offsets (in bytes; they give each block its own width), the same
//   buffer                   the blocks

#include "array/flat_builders.h"
#include "nodes/composites.h"
#include "nodes/extents.h"
#include "nodes/packed.h"
#include "vortex/encodings/patches.h"
#include "vortex/registry.h"

namespace wimble::vortex {
namespace {

// Blocks of one bit width.
class BitPackedNode final : public Node {
 public:
  BitPackedNode(const DType& dtype, uint64_t length, unsigned bit_width, uint64_t offset,
                StoredBuffer packed, uint64_t first_byte = 0)
      : Node(dtype.NonNullable(), length),
        width_(number().width),
        bit_width_(bit_width),
        offset_(offset),
        packed_(std::move(packed)),
        first_byte_(first_byte) {}

  void set_patches(std::optional<Patches> patches) { patches_ = std::move(patches); }

  NodePtr Plus(uint64_t addend) const override {
    auto sums = std::make_shared<BitPackedNode>(*this);
    sums->base_ += addend;
    if (patches_) sums->patches_ = patches_->Plus(addend);
    return sums;
  }

 private:
  Packing packing() const { return {width_, bit_width_, base_}; }

  Buffer Fetch(ReadSet& reads, ByteRange bytes) const {
    return packed_.Get(reads, {first_byte_ + bytes.offset, bytes.size});
  }

  // Fetches the blocks that hold `rows`, and calls `visit(block, rows counted from it)` for up to
  // 1,024 rows at a time: those of one block, unless they are scattered.
  template <class Visit>
  void ForEachBlock(ReadSet& reads, Rows rows, const Visit& visit) const {
    constexpr uint64_t kMostBlocksAtOnce = 1024;
    const uint64_t block_size = PackedBlockSize(bit_width_);
    const uint64_t first = rows[0] / kBlockRows;
    const uint64_t blocks = CeilDiv(rows.bounds().end, kBlockRows) - first;
    const Buffer bytes = Fetch(reads, {first * block_size, blocks * block_size});
    const bool scattered = rows.size() < rows.bounds().size() / kScatteredRatio;
    while (!rows.empty()) {
      const uint64_t block = rows[0] / kBlockRows;
      uint64_t end = (block + (scattered ? kMostBlocksAtOnce : 1)) * kBlockRows;
      if (scattered && rows.size() > kBlockRows) end = std::min(end, rows[kBlockRows]);
      visit(bytes.data() + (block - first) * block_size,
            rows.PopBelow(end).Minus(block * kBlockRows));
    }
  }

  // Unpacks the rows in order, each `count` of them into `place(count)`.
  template <class Place>
  void Unpack(ReadSet& reads, const Rows& rows, const Place& place) const {
    const uint64_t max_gap = 8 * kGapWorthReading / std::max(bit_width_, 1U);
    ForEachCluster(rows.Plus(offset_), max_gap, [&](const Rows& cluster) {
      if (cluster.size() == 1) {
        return UnpackRow(
            packing(), cluster[0], [&](ByteRange bytes) { return Fetch(reads, bytes); }, place(1));
      }
      ForEachBlock(reads, cluster, [&](const uint8_t* block, const Rows& wanted) {
        UnpackRows(packing(), block, wanted, place(wanted.size()));
      });
    });
  }

  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    uint8_t* const values = out.As<FixedBuilder>().Extend(rows.size());
    uint8_t* next = values;
    Unpack(reads, rows, [&](size_t count) { return std::exchange(next, next + count * width_); });
    if (patches_) Patcher(reads, patches_, rows).Apply(values, rows.size());
  }

  Validity DecodeBlocks(ReadSet& reads, const Rows& rows, BlockVisitor visit) const override {
    Patcher patcher(reads, patches_, rows);
    Block values;
    size_t filled = 0;
    const auto flush = [&] {
      if (patches_) patcher.Apply(values.As(), filled);
      visit(values.As(), std::exchange(filled, 0));
    };
    Unpack(reads, rows, [&](size_t count) {
      if (filled + count > kBlockRows) flush();
      return values.As() + std::exchange(filled, filled + count) * width_;
    });
    flush();
    return std::nullopt;
  }

  bool TestEncoded(ReadSet& reads, const Predicate& predicate, const Rows& rows,
                   Bitmap& out) const override {
    const auto test = PackedTest::For(predicate, number(), packing());
    if (!test || !rows.is_range()) return false;
    if (const auto answer = test->same_for_all()) {
      out.AppendSame(*answer, rows.size());
    } else {
      ForEachBlock(reads, rows.Plus(offset_), [&](const uint8_t* block, const Rows& wanted) {
        test->Append(block, wanted.bounds(), out);
      });
    }
    if (patches_) patches_->Retest(reads, predicate, rows, out);
    return true;
  }

  size_t width_;
  unsigned bit_width_;
  uint64_t offset_;
  StoredBuffer packed_;
  uint64_t first_byte_;
  uint64_t base_ = 0;  // A frame of reference above it, folded in.
  std::optional<Patches> patches_;
};

uint64_t CountPackedBlocks(ArrayParser& in, uint64_t offset) {
  in.Require(offset < kBlockRows, "skips more than a block");
  return CeilDiv(offset + in.length(), kBlockRows);
}

// Patches over any other node of numbers.
class PatchedNode final : public NumberNode {
 public:
  PatchedNode(NodePtr values, std::optional<Patches> patches)
      : NumberNode(values->dtype(), values->length()),
        values_(std::move(values)),
        patches_(std::move(patches)) {}

 private:
  Validity DecodeBlocks(ReadSet& reads, const Rows& rows, BlockVisitor visit) const override {
    Patcher patcher(reads, patches_, rows);
    Block patched;
    return values_->Visit(reads, rows, [&](const void* values, size_t count) {
      CopyBytes(patched.As(), values, count * number().width);
      patcher.Apply(patched.As(), count);
      visit(patched.As(), count);
    });
  }

  NodePtr values_;
  std::optional<Patches> patches_;
};

}  // namespace

template <>
NodePtr Parse<"fastlanes.bitpacked">(ArrayParser& in) {
  const Message metadata = in.metadata();
  const uint64_t bit_width = metadata.Number(1);
  const uint64_t offset = metadata.Number(2);
  in.Require(bit_width <= in.RequireIntegers().bits(), "is packed wider than its type");
  const uint64_t size = CountPackedBlocks(in, offset) * PackedBlockSize(bit_width);
  auto node = std::make_shared<BitPackedNode>(in.dtype(), in.length(), bit_width, offset,
                                              in.NextBuffer(size));
  node->set_patches(Patches::Parse(in, metadata, 3, in.dtype()));
  return WithValidity(std::move(node), in.NextValidity());
}

// Each block becomes a chunk of its own.
template <>
NodePtr Parse<"fastlanes.bitpacked.v2">(ArrayParser& in) {
  const Message metadata = in.metadata();
  const uint64_t offset = metadata.Number(1);
  const uint64_t blocks = CountPackedBlocks(in, offset);
  const uint64_t largest_block = PackedBlockSize(in.RequireIntegers().bits());
  const StoredBuffer packed = in.NextBuffer();
  const NodePtr block_offsets = in.NextIntegers("block offsets", metadata.Number(2), blocks + 1);
  if (blocks > (1 << 16) + packed.size() / kPackedWordSize) {
    throw LimitError("an array has {} packed blocks, nearly all empty", blocks);
  }
  const Vec<uint64_t> starts = ReadIndices(in.reads(), *block_offsets, block_offsets->all_rows());
  std::vector<NodePtr> chunks;
  for (uint64_t block = 0; block < blocks; ++block) {
    const ByteRange bytes{starts[block] - starts[0], starts[block + 1] - starts[block]};
    in.Require(bytes.size <= largest_block && bytes.size % kPackedWordSize == 0 &&
                   bytes.FitsIn(packed.size()),
               "has a block of a bad size");
    const uint64_t skipped = block == 0 ? offset : 0;
    const uint64_t end = std::min(kBlockRows, offset + in.length() - block * kBlockRows);
    chunks.push_back(std::make_shared<BitPackedNode>(
        in.dtype(), end - skipped, bytes.size / kPackedWordSize, skipped, packed, bytes.offset));
  }
  NodePtr node = MakeChunked(in.dtype().NonNullable(), std::move(chunks));
  if (auto patches = Patches::Parse(in, metadata, 3, in.dtype())) {
    node = std::make_shared<PatchedNode>(std::move(node), std::move(patches));
  }
  return WithValidity(std::move(node), metadata.Number(4) != 0 ? in.NextValidity() : nullptr);
}

Encoded wire::BitPacked(NumberType number, uint64_t length, unsigned bit_width, Buffer packed,
                        std::optional<wire::Patches> patches, ValidityChild validity) {
  Encoded array{"fastlanes.bitpacked", length, number, "", {{std::move(packed), number.width}}};
  MessageWriter metadata;
  AddPatches(std::move(patches), 3, metadata.Number(1, bit_width), array);
  array.metadata = metadata.Finish();
  return std::move(array).With(std::move(validity));
}

}  // namespace wimble::vortex
