// A batch is its arrays, depth first: each is its length, its validity, its values, and then its
// text or its children. Every piece is a size and the bytes, both padded to 16. Views are stored
// with offsets.
#include "query/spill_file.h"

#include <cstdlib>

#include "array/convert.h"
#include "base/random.h"
#include "kernels/hash.h"

namespace wimble {
namespace {

constexpr size_t kPieceAlignment = 16;

uint64_t ChecksumOf(Bytes block) {
  return Kernels<HashKernels>().xxh3(block.data(), block.size(), 0);
}

TypePtr SpilledType(const TypePtr& type) {
  if (type->shape() != Shape::kTextView) return type;
  return MakeType(type->is_utf8() ? TypeId::kLargeString : TypeId::kLargeBinary);
}

class BlockWriter {
 public:
  explicit BlockWriter(Memory& memory) : block_(memory) {}

  Bytes bytes() const { return block_; }

  void Write(const Array& array) {
    Memory& memory = block_.memory();
    const Shape shape = array.type->shape();
    if (shape == Shape::kTextView) return Write(Convert(array, SpilledType(array.type), memory));
    WriteNumber(array.length);
    WritePiece(array.validity.bytes().first(array.validity.empty() ? 0 : CeilDiv(array.length, 8)));
    if (shape != Shape::kText && shape != Shape::kList) {
      WritePiece(array.values.bytes().first(
          shape == Shape::kBits ? CeilDiv(array.length, 8) : array.length * array.type->width()));
      for (const Array& child : array.children) Write(child);
      return;
    }
    WritePiece(array.values.bytes().first((array.length + 1) * array.type->width()));
    const uint64_t first = array.OffsetAt(0);
    const uint64_t count = array.OffsetAt(array.length) - first;
    if (shape == Shape::kText) return WritePiece(array.data[0].bytes().subspan(first, count));
    Write(Slice(array.children[0], first, count, memory));
  }

 private:
  void WriteNumber(uint64_t number) { StoreAt(block_.Extend(kPieceAlignment), UInt128{number}); }

  void WritePiece(Bytes piece) {
    WriteNumber(piece.size());
    const size_t padded = RoundUp(piece.size(), kPieceAlignment);
    uint8_t* out = block_.Extend(padded);
    CopyBytes(out, piece.data(), piece.size());
    std::fill(out + piece.size(), out + padded, 0);
  }

  Vec<uint8_t> block_;
};

// The arrays share the block, which its checksum has shown to be what BlockWriter made.
class BlockReader {
 public:
  BlockReader(Buffer block, Memory& memory) : block_(std::move(block)), memory_(memory) {}

  Array Read(const TypePtr& type) {
    const Shape shape = type->shape();
    if (shape == Shape::kTextView) return Convert(Read(SpilledType(type)), type, memory_);
    Array array{
        .type = type, .length = ReadNumber(), .validity = ReadPiece(), .values = ReadPiece()};
    if (shape == Shape::kText || shape == Shape::kList) {
      VisitUnsigned(type->width(), [&]<class Offset>(Offset) {
        const std::span offsets(array.values.Mutable<Offset>(), array.length + 1);
        for (const Offset first = offsets[0]; Offset& offset : offsets) offset -= first;
      });
    }
    if (shape == Shape::kText) array.data.push_back(ReadPiece());
    for (const Field& child : type->children) array.children.push_back(Read(child.type));
    return array;
  }

 private:
  uint64_t ReadNumber() {
    return LoadAt<uint64_t>(block_.data() + std::exchange(next_, next_ + kPieceAlignment));
  }

  Buffer ReadPiece() {
    const uint64_t size = ReadNumber();
    return block_.Slice(std::exchange(next_, next_ + RoundUp(size, kPieceAlignment)), size);
  }

  Buffer block_;
  Memory& memory_;
  size_t next_ = 0;
};

}  // namespace

SpillFile::SpillFile(TypePtr type, Memory& memory) : type_(std::move(type)), memory_(memory) {
  const char* folder = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe)
  path_ = Format("{}/.wimble-{:016x}.spill", folder != nullptr && *folder != 0 ? folder : "/tmp",
                 RandomBits());
  output_ = LocalStore().Create(path_, {.durable = false, .replace = false});
}

void SpillFile::Append(const Array& batch) {
  BlockWriter block(memory_);
  block.Write(batch);
  output_->Append(block.bytes());
  const uint64_t offset = blocks_.empty() ? 0 : blocks_.back().bytes.end();
  blocks_.push_back({{offset, block.bytes().size()}, ChecksumOf(block.bytes())});
}

void SpillFile::Seal() {
  std::exchange(output_, nullptr)->Commit();
  try {
    input_ = LocalStore().Open(path_);
  } catch (...) {
    LocalStore().Delete(path_);
    throw;
  }
  LocalStore().Delete(path_);
}

Array SpillFile::Read(size_t index) const {
  const Block& block = blocks_[index];
  Buffer bytes = memory_.Allocate(block.bytes.size);
  input_->Read(block.bytes.offset, {bytes.Mutable(), bytes.size()});
  if (ChecksumOf(bytes.bytes()) != block.checksum) {
    throw StorageError("{}: the temporary file has been damaged", path_);
  }
  return BlockReader(std::move(bytes), memory_).Read(type_);
}

}  // namespace wimble
