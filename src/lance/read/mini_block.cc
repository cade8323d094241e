// A mini-block page keeps small values in chunks of a few KiB (chunks.h), each with its own levels.
//
//   layout    1 repetition codec   2 definition codec   3 value codec   4 dictionary codec
//             5 dictionary size   6 layers   7 buffers of values in a chunk
//             8 depth of the repetition index   9 count of value slots   10 has large chunks
//   buffers   chunk table, chunks, [dictionary], [repetition index]
//
// With a dictionary, the values are its indices. The repetition index has two u64 for each chunk:
// the rows that end in it, and the entries of a row that goes on in the next.

#include "lance/read/chunk_values.h"
#include "lance/read/fixed_values.h"
#include "lance/read/page_node.h"
#include "nodes/composites.h"
#include "nodes/extents.h"
#include "nodes/varbin.h"

namespace wimble::lance {
namespace {

using nodes::NodePtr;
using nodes::StoredBuffer;

//   bits of an offset | where the strings begin | count + 1 offsets, from 0 | the strings
// All these numbers are as wide as an offset.
NodePtr ParseTextBlock(const PageSource& source, const Codec& codec, uint64_t count,
                       const Buffer& block) {
  if (codec.symbols) throw UnsupportedError("dictionaries of FSST codes are not supported");
  const size_t width = codec.width();
  const NumberType number{NumberKind::kUnsigned, static_cast<uint8_t>(width)};
  ByteReader in(block.bytes(), "a dictionary");
  const Int128 bits = LoadInteger(number, in.Take(width).data());
  const Int128 begin = LoadInteger(number, in.Take(width).data());
  if (bits != codec.bits || begin < 2 * width || begin > block.size()) {
    throw CorruptError("a dictionary is malformed");
  }
  const StoredBuffer offsets(source.file, block.Slice(2 * width, begin - 2 * width));
  return std::make_shared<nodes::VarBinNode>(
      nodes::DType{source.type},
      StoredBuffer(source.file, block.Slice(begin, block.size() - begin)),
      MakeFlatValues(MakeNumberType(number), CheckedAdd(count, 1), offsets), nullptr);
}

LoadedPage LoadDictionary(const PageSource& source, Codec codec, uint64_t count) {
  Memory& memory = source.reads.memory();
  Buffer block = Decompress(std::exchange(codec.compression, Compression::kNone),
                            source.BufferAt(2).GetAll(source.reads).bytes(), memory);
  if (codec.kind == Codec::Kind::kText) {
    return {ParseTextBlock(source, codec, count, block), block.size()};
  }
  if (codec.kind != Codec::Kind::kFlat) {
    const FixedValues values = FixedValues::InBlock(codec, block.bytes(), count, memory);
    // Only packing at no bits is denser than runs are, and that leaves one distinct value.
    if (count > kBlockRows + 255 * block.size()) throw CorruptError("a dictionary is too long");
    const Buffer flat = memory.Allocate(count * codec.width());
    values.Decode(RowRange{0, count}, flat.Mutable());
    block = flat;
  }
  return {MakeFlatValues(source.type, count, {source.file, block}), block.size()};
}

// Which rows each chunk of a page of lists holds, wholly or in part.
class RowIndex {
 public:
  RowIndex(Bytes index, uint64_t depth, size_t chunk_count, uint64_t row_count, Memory& memory)
      : begins_(memory, chunk_count + 1), ends_(memory, chunk_count) {
    const uint64_t stride = CheckedMultiply(CheckedAdd(depth, 1), sizeof(uint64_t));
    if (depth == 0 || index.size() != CheckedMultiply(stride, chunk_count)) ThrowMalformed();
    begins_[0] = 0;
    for (size_t i = 0; i < chunk_count; ++i) {
      begins_[i + 1] = CheckedAdd(begins_[i], LoadAt<uint64_t>(&index[i * stride]));
      const bool goes_on = LoadAt<uint64_t>(&index[i * stride + sizeof(uint64_t)]) != 0;
      ends_[i] = begins_[i + 1] + (goes_on ? 1 : 0);
      if (i != 0 && ends_[i] < ends_[i - 1]) ThrowMalformed();
    }
    if (begins_.back() != row_count || ends_.back() != row_count) ThrowMalformed();
  }

  ChunkContents contents() const { return {begins_.data(), ends_.data()}; }
  RowRange RowsOf(size_t chunk) const { return {begins_[chunk], ends_[chunk]}; }
  bool BeginsWithinRow(size_t chunk) const {
    return chunk != 0 && ends_[chunk - 1] > begins_[chunk];
  }

  [[noreturn]] static void ThrowMalformed() {
    throw CorruptError("a repetition index does not match its page");
  }

 private:
  Vec<uint64_t> begins_;
  Vec<uint64_t> ends_;
};

struct LevelCodecs {
  std::optional<Codec> repetition;
  std::optional<Codec> definition;
};

void AppendLevels(const std::optional<Codec>& codec, Bytes block, uint64_t count, const Rows& rows,
                  Vec<uint16_t>& out) {
  if (!codec) {
    std::fill_n(out.Extend(rows.size()), rows.size(), 0);
    return;
  }
  const FixedValues levels = FixedValues::InBlock(*codec, block, count, out.memory());
  levels.Decode(rows, reinterpret_cast<uint8_t*>(out.Extend(rows.size())));
}

// A page outside any list, whose slots are its rows.
class FlatPage final : public PageNode {
 public:
  FlatPage(Layers layers, std::shared_ptr<const Chunks> chunks, std::optional<Codec> definition,
           NodePtr values)
      : PageNode(values->dtype().type, values->length(), std::move(layers)),
        chunks_(std::move(chunks)),
        definition_(std::move(definition)),
        values_(std::move(values)) {}

  void ReadEntries(ReadSet& reads, const Rows& rows, Levels& levels,
                   Builder* values) const override {
    std::fill_n(levels.repetition.Extend(rows.size()), rows.size(), 0);
    chunks_->ForEach(reads, chunks_->slots(), rows, [&](const Chunk& chunk, const Rows& own) {
      AppendLevels(definition_, chunk.definition, chunk.slots.size(), own.Minus(chunk.slots.begin),
                   levels.definition);
    });
    if (values != nullptr) values_->Read(reads, rows, *values);
  }

  void ReadValidity(ReadSet& reads, const Rows& rows, size_t layer, Bitmap& out) const override {
    if (!definition_) return out.AppendSame(true, rows.size());
    const Predicate is_valid{MakeType(TypeId::kUInt16), IntegerRange{0, layers().max_valid(layer)}};
    chunks_->ForEach(reads, chunks_->slots(), rows, [&](const Chunk& chunk, const Rows& own) {
      FixedValues::InBlock(*definition_, chunk.definition, chunk.slots.size(), reads.memory())
          .Test(is_valid, kNumberTypeOf<uint16_t>, own.Minus(chunk.slots.begin), out);
    });
  }

 private:
  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    values_->Read(reads, rows, out);
  }

  bool TestEncoded(ReadSet& reads, const Predicate& predicate, const Rows& rows,
                   Bitmap& out) const override {
    values_->Test(reads, predicate, rows, out);
    return true;
  }

  bool AddReads(ReadSet& reads, const Rows& rows) const override {
    return chunks_->Plan(reads, chunks_->slots(), rows);
  }

  std::shared_ptr<const Chunks> chunks_;
  std::optional<Codec> definition_;
  NodePtr values_;
};

class ListPage final : public PageNode {
 public:
  ListPage(uint64_t length, Layers layers, std::shared_ptr<const Chunks> chunks, RowIndex index,
           LevelCodecs codecs, NodePtr values)
      : PageNode(values->dtype().type, length, std::move(layers)),
        chunks_(std::move(chunks)),
        index_(std::move(index)),
        codecs_(std::move(codecs)),
        values_(std::move(values)) {}

  // The levels tell which slots to read. The chunks are held meanwhile, so each is fetched once.
  void ReadEntries(ReadSet& reads, const Rows& rows, Levels& levels,
                   Builder* values) const override {
    if (values != nullptr && AddReads(reads, rows)) reads.Fetch();
    Vec<RowRange> slots(reads.memory());
    Levels of_chunk(reads.memory());
    chunks_->ForEach(reads, index_.contents(), rows, [&](const Chunk& chunk, const Rows& own) {
      if (own.size() != index_.RowsOf(chunk.number).size()) {
        return SelectRows(chunk, own, of_chunk, levels, slots);
      }
      DecodeLevels(chunk, levels);
      AddSlots(chunk.slots, slots);
    });
    if (values != nullptr) nodes::ReadExtentsOf(reads, *values_, slots, *values);
  }

 private:
  bool AddReads(ReadSet& reads, const Rows& rows) const override {
    return chunks_->Plan(reads, index_.contents(), rows);
  }

  static void AddSlots(RowRange range, Vec<RowRange>& slots) {
    if (slots.empty() || slots.back().end != range.begin) return slots.Push(range);
    slots.back().end = range.end;
  }

  uint64_t CountVisible(const uint16_t* definition, size_t count) const {
    const uint16_t max = layers().max_visible();
    uint16_t visible = 0;  // As wide as a chunk's count of entries.
    for (size_t i = 0; i < count; ++i) visible += definition[i] <= max ? 1 : 0;
    return visible;
  }

  // Appends all the chunk's levels, checked against the tables. Returns which entries open a row.
  Bitmap DecodeLevels(const Chunk& chunk, Levels& out) const {
    const uint64_t count = chunk.entry_count;
    AppendLevels(codecs_.repetition, chunk.repetition, count, RowRange{0, count}, out.repetition);
    AppendLevels(codecs_.definition, chunk.definition, count, RowRange{0, count}, out.definition);
    Bitmap opening(out.repetition.memory());
    TestLevels(out.repetition.end() - count, count, layers().max_repetition(), kAnyLevel, opening);
    const bool within_row = index_.BeginsWithinRow(chunk.number);
    if (count == 0 || opening[0] == within_row ||
        opening.Count() + (within_row ? 1 : 0) != index_.RowsOf(chunk.number).size()) {
      RowIndex::ThrowMalformed();
    }
    if (CountVisible(out.definition.end() - count, count) != chunk.slots.size()) {
      throw CorruptError("a chunk's levels do not match its values");
    }
    return opening;
  }

  void SelectRows(const Chunk& chunk, const Rows& rows, Levels& all, Levels& out,
                  Vec<RowRange>& slots) const {
    all.repetition.Resize(0);
    all.definition.Resize(0);
    Bitmap edges = DecodeLevels(chunk, all);
    edges.Set(0, true);
    edges.Push(true);
    const Vec<uint32_t> starts = edges.ToIndices();

    const Rows local = rows.Minus(index_.RowsOf(chunk.number).begin);
    const uint64_t step = local.is_range() ? local.size() : 1;
    uint64_t entry = 0;
    uint64_t slot = chunk.slots.begin;
    const auto slot_at = [&](uint64_t next) {
      slot += CountVisible(&all.definition[entry], next - entry);
      entry = next;
      return slot;
    };
    for (uint64_t i = 0; i < local.size(); i += step) {
      const RowRange entries{starts[local[i]], starts[local[i] + step]};
      out.repetition.Append({&all.repetition[entries.begin], entries.size()});
      out.definition.Append({&all.definition[entries.begin], entries.size()});
      AddSlots({slot_at(entries.begin), slot_at(entries.end)}, slots);
    }
  }

  std::shared_ptr<const Chunks> chunks_;
  RowIndex index_;
  LevelCodecs codecs_;
  NodePtr values_;
};

}  // namespace

LoadedPage LoadMiniBlockPage(const PageSource& source, const Message& layout) {
  Memory& memory = source.reads.memory();
  Layers layers(layout.Numbers(6), source.nesting);
  LevelCodecs levels;
  if (layout.Has(1)) levels.repetition = ParseLevelCodec(layout.Blob(1));
  if (layout.Has(2)) levels.definition = ParseLevelCodec(layout.Blob(2));
  const uint64_t slot_count = layout.Number(9);
  if (layers.has_lists() != levels.repetition.has_value() ||
      (layers.max_definition() != 0 && !levels.definition) ||
      (!layers.has_lists() && slot_count != source.page.length)) {
    throw CorruptError("a page's levels do not match its rows");
  }
  const ChunkFormat format{levels.repetition.has_value(), levels.definition.has_value(),
                           layout.Number(10) != 0, layout.Number(7)};
  const auto chunks =
      std::make_shared<const Chunks>(format, source.BufferAt(0).GetAll(source.reads).bytes(),
                                     slot_count, source.BufferAt(1), memory);

  const std::optional<Codec> nulls = layers.has_lists() ? std::nullopt : levels.definition;
  const bool has_dictionary = layout.Has(4);
  uint64_t held_bytes = chunks->size_bytes();
  NodePtr values;
  NodePtr items;
  if (has_dictionary) {
    const LoadedPage dictionary =
        LoadDictionary(source, ParseCodec(layout.Blob(4), *source.type), layout.Number(5));
    const Codec codec = ParseIntegerCodec(layout.Blob(3));
    const NumberType index{NumberKind::kUnsigned, static_cast<uint8_t>(codec.width())};
    values = nodes::MakeDictionary({source.type, nulls.has_value()},
                                   MakeChunkValues(MakeNumberType(index), chunks, codec, nulls),
                                   dictionary.node, source.file);
    held_bytes += dictionary.held_bytes;
    items = dictionary.node;
  } else {
    values = MakeChunkValues(source.type, chunks, ParseCodec(layout.Blob(3), *source.type), nulls);
  }

  if (!layers.has_lists()) {
    return {std::make_shared<FlatPage>(std::move(layers), chunks, nulls, std::move(values)),
            held_bytes, items};
  }
  RowIndex index(source.BufferAt(has_dictionary ? 3 : 2).GetAll(source.reads).bytes(),
                 layout.Number(8), chunks->count(), source.page.length, memory);
  return {std::make_shared<ListPage>(source.page.length, std::move(layers), chunks,
                                     std::move(index), std::move(levels), std::move(values)),
          held_bytes + chunks->size_bytes(), items};
}

}  // namespace wimble::lance
