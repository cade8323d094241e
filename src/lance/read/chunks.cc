#include "lance/read/chunks.h"

#include "nodes/extents.h"

namespace wimble::lance {
namespace {

constexpr uint64_t kChunkAlignment = 8;

}  // namespace

// Goes through the chunks that hold any of some rows.
class Chunks::Walk {
 public:
  Walk(const Chunks& chunks, ChunkContents contents, const Rows& wanted)
      : chunks_(chunks), contents_(contents), rest_(wanted) {
    Seek();
  }

  bool done() const { return rest_.empty(); }
  size_t chunk() const { return chunk_; }

  // Returns the current chunk's rows, and moves on.
  Rows Pop() {
    const Rows before = rest_;
    uint64_t count = rest_.PopBelow(contents_.begins[chunk_ + 1]).size();
    if (!rest_.empty() && rest_[0] < contents_.ends[chunk_]) ++count;  // It goes on in the next.
    ++chunk_;
    Seek();
    return before.Slice(0, count);
  }

  // Moves past the chunks that are worth reading with the current one. Returns the bytes of all.
  ByteRange PopNeighbours() {
    const Vec<uint64_t>& offsets = chunks_.offsets_;
    const uint64_t begin = offsets[chunk_];
    uint64_t end = 0;
    do {
      end = offsets[chunk_ + 1];
      Pop();
    } while (!done() && offsets[chunk_] - end <= nodes::kGapWorthReading &&
             offsets[chunk_ + 1] - begin <= kLargestPageRead);
    return {begin, end - begin};
  }

 private:
  void Seek() {
    if (done() || contents_.ends[chunk_] > rest_[0]) return;
    const uint64_t* ends = contents_.ends;
    chunk_ = std::upper_bound(ends + chunk_, ends + chunks_.count(), rest_[0]) - ends;
  }

  const Chunks& chunks_;
  ChunkContents contents_;
  Rows rest_;
  size_t chunk_ = 0;
};

Chunks::Chunks(ChunkFormat format, Bytes table, uint64_t slot_count, nodes::StoredBuffer chunks,
               Memory& memory)
    : format_(format), chunks_(std::move(chunks)), offsets_(memory), slots_(memory) {
  if (format.buffer_count > ChunkFormat::kMaxBuffers) {
    throw UnsupportedError("chunks of {} buffers are not supported", format.buffer_count);
  }
  const size_t width = format.large ? sizeof(uint32_t) : sizeof(uint16_t);
  const size_t count = table.size() / width;
  if (count == 0 || table.size() % width != 0) throw CorruptError("a chunk table is malformed");
  offsets_.Resize(count + 1);
  slots_.Resize(count + 1);
  uint64_t offset = offsets_[0] = 0;
  uint64_t slot = slots_[0] = 0;
  for (size_t i = 0; i < count; ++i) {
    const uint64_t word =
        format.large ? LoadAt<uint32_t>(&table[i * width]) : LoadAt<uint16_t>(&table[i * width]);
    offsets_[i + 1] = offset += ((word >> 4) + 1) * kChunkAlignment;
    slots_[i + 1] = slot += uint64_t{1} << (word & 15);
  }
  slots_.back() = slot_count;
  if (offset > chunks_.size() || slots_[count - 1] > slot_count) {
    throw CorruptError("a chunk table outgrows its page");
  }
}

Chunk Chunks::Parse(size_t number, const uint8_t* bytes) const {
  const uint64_t size = offsets_[number + 1] - offsets_[number];
  ByteReader header({bytes, size}, "a chunk");
  Chunk chunk;
  chunk.number = number;
  chunk.slots = {slots_[number], slots_[number + 1]};
  chunk.entry_count = header.Read<uint16_t>();
  const size_t level_parts = (format_.has_repetition ? 1 : 0) + (format_.has_definition ? 1 : 0);
  uint64_t at = 2 * (1 + level_parts + format_.buffer_count * (format_.large ? 2 : 1));
  const auto next_part = [&](uint64_t part_size) {
    at = RoundUp(at, kChunkAlignment);
    if (at + part_size > size) throw CorruptError("a chunk is cut short");
    return Bytes(bytes + std::exchange(at, at + part_size), part_size);
  };
  if (format_.has_repetition) chunk.repetition = next_part(header.Read<uint16_t>());
  if (format_.has_definition) chunk.definition = next_part(header.Read<uint16_t>());
  for (size_t i = 0; i < format_.buffer_count; ++i) {
    chunk.buffers[i] = next_part(format_.large ? header.Read<uint32_t>() : header.Read<uint16_t>());
  }
  return chunk;
}

void Chunks::ForEach(ReadSet& reads, ChunkContents contents, const Rows& wanted,
                     FunctionRef<void(const Chunk&, const Rows&)> visit) const {
  Walk ahead(*this, contents, wanted);
  while (!ahead.done()) {
    Walk walk = ahead;
    const ByteRange range = ahead.PopNeighbours();
    const Buffer bytes = chunks_.Get(reads, range, kChunkAlignment);
    while (!walk.done() && offsets_[walk.chunk()] < range.end()) {
      const size_t number = walk.chunk();
      const Rows own = walk.Pop();
      if (!own.empty()) visit(Parse(number, bytes.data() + (offsets_[number] - range.offset)), own);
    }
  }
}

bool Chunks::Plan(ReadSet& reads, ChunkContents contents, const Rows& wanted) const {
  bool missing = false;
  for (Walk walk(*this, contents, wanted); !walk.done();) {
    missing |= chunks_.Plan(reads, walk.PopNeighbours());
  }
  return missing;
}

}  // namespace wimble::lance
