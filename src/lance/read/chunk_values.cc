// A chunk's buffers of values. Compression covers the first alone.
//
//   numbers           see fixed_values.h
//   booleans          a bit each
//   text              see strings.h
//   fixed-size list   [a validity bit for each item], then the items' buffers
//   struct            see unzip.h

#include "lance/read/chunk_values.h"

#include "array/nested_builders.h"
#include "lance/read/fixed_values.h"
#include "lance/read/unzip.h"

namespace wimble::lance {
namespace {

using Kind = Codec::Kind;

// Buffers with their codec's compression undone.
class PlainBuffers {
 public:
  PlainBuffers(const Codec& codec, std::span<const Bytes> stored, Memory& memory) : all_(stored) {
    if (codec.compression == Compression::kNone || stored.empty()) return;
    first_ = Decompress(codec.compression, stored[0], memory);
    std::copy(stored.begin(), stored.end(), replaced_.emplace().begin());
    (*replaced_)[0] = first_.bytes();
    all_ = {replaced_->data(), stored.size()};
  }
  PlainBuffers(const PlainBuffers&) = delete;
  PlainBuffers& operator=(const PlainBuffers&) = delete;

  std::span<const Bytes> all() const { return all_; }
  Bytes first() const {
    if (all_.empty()) throw CorruptError("a chunk has too few buffers");
    return all_[0];
  }

 private:
  std::span<const Bytes> all_;
  Buffer first_;
  std::optional<std::array<Bytes, ChunkFormat::kMaxBuffers>> replaced_;
};

void AppendBits(Bytes bits, uint64_t count, const Rows& rows, Bitmap& out) {
  if (CeilDiv(count, 8) > bits.size()) throw CorruptError("a buffer is too small for its values");
  if (rows.is_range()) return out.Append(bits.data(), rows[0], rows.size());
  out.AppendPicked(bits.data(), rows.ToPicks(out.memory()));
}

void DecodeChunk(const Codec& codec, std::span<const Bytes> stored, uint64_t count,
                 const Rows& rows, Builder& out);

void DecodeFixedLists(const Codec& codec, const PlainBuffers& buffers, uint64_t count,
                      const Rows& rows, FixedListBuilder& out) {
  const uint64_t size = codec.dimension;
  const uint64_t item_count = CheckedMultiply(count, size);
  const auto read = [&](RowRange lists) {
    const RowRange items{lists.begin * size, lists.end * size};
    Validity valid;
    if (codec.items_nullable) {
      AppendBits(buffers.first(), item_count, items, valid.emplace(out.memory()));
    }
    DecodeChunk(codec.children[0], buffers.all().subspan(valid ? 1 : 0), item_count, items,
                out.elements());
    out.elements().ApplyValidity(valid);
  };
  if (rows.is_range()) {
    read(rows.bounds());
  } else {
    for (uint64_t i = 0; i < rows.size(); ++i) read({rows[i], rows[i] + 1});
  }
  out.AddRows(rows.size());
}

void UnzipRows(const Codec& codec, Bytes values, uint64_t count, const Rows& rows, Builder& out) {
  const size_t width = codec.width();
  if (CheckedMultiply(count, width) > values.size()) {
    throw CorruptError("a buffer is too small for its values");
  }
  Vec<Bytes> each(out.memory(), rows.size());
  for (uint64_t i = 0; i < rows.size(); ++i) each[i] = values.subspan(rows[i] * width, width);
  Unzip(PlainCodec(*out.type()), each, out);
}

// For anything but text.
void DecodeChunk(const Codec& codec, std::span<const Bytes> stored, uint64_t count,
                 const Rows& rows, Builder& out) {
  const PlainBuffers buffers(codec, stored, out.memory());
  if (codec.kind == Kind::kNulls) return out.AppendNulls(rows.size());
  if (codec.kind == Kind::kFixedList) {
    return DecodeFixedLists(codec, buffers, count, rows, out.As<FixedListBuilder>());
  }
  if (codec.kind == Kind::kStruct) return UnzipRows(codec, buffers.first(), count, rows, out);
  if (codec.bits == 1)
    return AppendBits(buffers.first(), count, rows, out.As<BoolBuilder>().bits());
  if (out.type()->shape() != Shape::kFixed) {
    throw UnsupportedError("a chunk's codec of {} is not supported", ToString(*out.type()));
  }
  const FixedValues values = FixedValues::InChunk(codec, buffers.all(), count, out.memory());
  values.Decode(rows, out.As<FixedBuilder>().Extend(rows.size()));
}

class ChunkValuesNode final : public nodes::Node {
 public:
  ChunkValuesNode(TypePtr type, std::shared_ptr<const Chunks> chunks, Codec codec,
                  std::optional<Codec> nulls)
      : Node({std::move(type), nulls.has_value() || codec.kind == Kind::kNulls},
             chunks->slots().begins[chunks->count()]),
        chunks_(std::move(chunks)),
        codec_(std::move(codec)),
        nulls_(std::move(nulls)) {}

 private:
  // Calls `visit(buffers, count of slots, rows within them)` for each chunk.
  template <class Visit>
  Validity ForEachChunk(ReadSet& reads, const Rows& rows, const Visit& visit) const {
    Validity valid;
    if (nulls_) valid.emplace(reads.memory()).Reserve(rows.size());
    chunks_->ForEach(reads, chunks_->slots(), rows, [&](const Chunk& chunk, const Rows& own) {
      const Rows local = own.Minus(chunk.slots.begin);
      visit(std::span(chunk.buffers).first(chunks_->buffer_count()), chunk.slots.size(), local);
      if (!nulls_) return;
      FixedValues::InBlock(*nulls_, chunk.definition, chunk.slots.size(), reads.memory())
          .TestForZero(local, *valid);
    });
    return valid;
  }

  // Calls `visit(values, rows within them)` for each chunk of numbers.
  template <class Visit>
  Validity ForEachOfNumbers(ReadSet& reads, const Rows& rows, const Visit& visit) const {
    return ForEachChunk(reads, rows, [&](auto stored, uint64_t count, const Rows& own) {
      const PlainBuffers buffers(codec_, stored, reads.memory());
      visit(FixedValues::InChunk(codec_, buffers.all(), count, reads.memory()), own);
    });
  }

  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    if (codec_.kind == Kind::kText) return DecodeText(reads, rows, out);
    out.ApplyValidity(ForEachChunk(reads, rows, [&](auto stored, uint64_t count, const Rows& own) {
      DecodeChunk(codec_, stored, count, own, out);
    }));
  }

  void DecodeText(ReadSet& reads, const Rows& rows, Builder& out) const {
    TextJoiner text(codec_.symbols.get(), rows.size(), reads.memory());
    const Validity valid =
        ForEachChunk(reads, rows, [&](auto stored, uint64_t count, const Rows& own) {
          const PlainBuffers buffers(codec_, stored, reads.memory());
          text.AddFromChunk(buffers.first(), codec_.width(), count, own);
        });
    text.AppendTo(out);
    out.ApplyValidity(valid);
  }

  Validity DecodeBlocks(ReadSet& reads, const Rows& rows,
                        nodes::BlockVisitor visit) const override {
    if (codec_.kind == Kind::kNulls) return Node::DecodeBlocks(reads, rows, visit);
    return ForEachOfNumbers(
        reads, rows, [&](const FixedValues& values, const Rows& own) { values.Visit(own, visit); });
  }

  bool TestEncoded(ReadSet& reads, const Predicate& predicate, const Rows& rows,
                   Bitmap& out) const override {
    if (codec_.kind == Kind::kNulls) return false;
    Validity valid;
    if (std::holds_alternative<NoValue>(predicate.test)) {
      valid = ForEachChunk(reads, rows, [](auto /*stored*/, uint64_t, const Rows&) {});
      out.AppendSame(predicate.negated, rows.size());
    } else if (dtype().type->number() && !std::holds_alternative<Opaque>(predicate.test)) {
      const NumberType stored = number();
      valid = ForEachOfNumbers(reads, rows, [&](const FixedValues& values, const Rows& own) {
        values.Test(predicate, stored, own, out);
      });
    } else {
      return false;
    }
    ApplyNulls(predicate, valid, out);
    return true;
  }

  std::shared_ptr<const Chunks> chunks_;
  Codec codec_;
  std::optional<Codec> nulls_;
};

}  // namespace

nodes::NodePtr MakeChunkValues(TypePtr type, std::shared_ptr<const Chunks> chunks, Codec codec,
                               std::optional<Codec> nulls) {
  return std::make_shared<ChunkValuesNode>(std::move(type), std::move(chunks), std::move(codec),
                                           std::move(nulls));
}

}  // namespace wimble::lance
