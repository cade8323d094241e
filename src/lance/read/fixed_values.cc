#include "lance/read/fixed_values.h"

#include <limits>

#include "kernels/values.h"
#include "nodes/packed.h"
#include "nodes/selection.h"

namespace wimble::lance {
namespace {

using Kind = Codec::Kind;

// Runs are expanded if more than one row in this many is wanted.
constexpr uint64_t kDenseRunRatio = 8;

[[noreturn]] void ThrowTooFew() { throw CorruptError("a buffer is too small for its values"); }

template <class T>
void JoinBytes(const uint8_t* __restrict bytes, uint64_t stride, uint64_t count,
               uint8_t* __restrict out) {
  for (uint64_t i = 0; i < count; ++i) {
#pragma GCC unroll 8
    for (size_t byte = 0; byte < sizeof(T); ++byte)
      out[i * sizeof(T) + byte] = bytes[byte * stride + i];
  }
}

}  // namespace

FixedValues FixedValues::InChunk(const Codec& codec, std::span<const Bytes> buffers, uint64_t count,
                                 Memory& memory) {
  FixedValues values(codec, count, memory);
  if (buffers.size() != (codec.kind == Kind::kRuns ? 2 : 1)) {
    throw CorruptError("a chunk has the wrong number of buffers");
  }
  codec.kind == Kind::kRuns ? values.LocateRuns(buffers[0], buffers[1])
                            : values.Locate(codec, buffers[0]);
  return values;
}

FixedValues FixedValues::InBlock(const Codec& codec, Bytes block, uint64_t count, Memory& memory) {
  FixedValues values(codec, count, memory);
  if (codec.compression != Compression::kNone) {
    values.decompressed_ = Decompress(codec.compression, block, memory);
    block = values.decompressed_.bytes();
  }
  if (codec.kind != Kind::kRuns) {
    values.Locate(codec, block);
  } else if (count != 0) {
    ByteReader in(block, "a block of runs");
    const Bytes of_runs = in.Take(in.Read<uint64_t>());
    values.LocateRuns(of_runs, in.Take(in.remaining()));
  }
  return values;
}

void FixedValues::Locate(const Codec& codec, Bytes values) {
  if (count_ == 0) return;
  if (kind_ == Kind::kPackedGroup) {
    if (values.size() < width_ || count_ > kBlockRows) ThrowTooFew();
    const uint64_t bit_width =
        VisitUnsigned(width_, [&]<class T>(T) -> uint64_t { return LoadAt<T>(values.data()); });
    if (bit_width > codec.bits) throw CorruptError("values are packed wider than their type");
    bit_width_ = bit_width;
    packed_count_ = count_;
    values = values.subspan(width_);
  } else if (kind_ == Kind::kPacked) {
    bit_width_ = codec.packed_bits;
    const uint64_t rest = count_ % kBlockRows;
    const uint64_t size = CheckedMultiply(count_ / kBlockRows, PackedBlockSize(bit_width_));
    packed_count_ = values.size() == size + rest * width_ ? count_ - rest : count_;
  } else if (kind_ != Kind::kFlat && kind_ != Kind::kSplitBytes) {
    throw CorruptError("values of a fixed size have a codec for others");
  }
  const uint64_t packed_size = CeilDiv(packed_count_, kBlockRows) * PackedBlockSize(bit_width_);
  if (CheckedAdd(packed_size, CheckedMultiply(count_ - packed_count_, width_)) > values.size()) {
    ThrowTooFew();
  }
  packed_ = values.data();
  flat_ = packed_ + packed_size;
}

void FixedValues::LocateRuns(Bytes values, Bytes lengths) {
  if (values.size() != lengths.size() * width_) throw CorruptError("runs lack values or lengths");
  run_ends_.Resize(lengths.size());
  const uint64_t total =
      Kernels<ValueKernels>().to_ends(1, lengths.data(), lengths.size(), 0, run_ends_.data());
  if (total < count_ || total > std::numeric_limits<uint32_t>::max()) {
    throw CorruptError("runs hold {} values, not {}", total, count_);
  }
  flat_ = values.data();
}

template <class VisitBlock>
Rows FixedValues::ForEachBlock(Rows rows, const VisitBlock& visit) const {
  while (!rows.empty() && rows[0] < packed_count_) {
    const uint64_t block = rows[0] / kBlockRows;
    visit(packed_ + block * PackedBlockSize(bit_width_),
          rows.PopBelow((block + 1) * kBlockRows).Minus(block * kBlockRows));
  }
  return rows.Minus(packed_count_);
}

RowRange FixedValues::RunsHolding(RowRange rows) const {
  const uint32_t* first = std::upper_bound(run_ends_.begin(), run_ends_.end(), rows.begin);
  const uint32_t* last = std::lower_bound(first, run_ends_.end(), rows.end);
  return {static_cast<uint64_t>(first - run_ends_.begin()),
          static_cast<uint64_t>(last + 1 - run_ends_.begin())};
}

void FixedValues::Decode(const Rows& rows, uint8_t* out) const {
  if (rows.empty()) return;
  if (kind_ == Kind::kRuns) return DecodeRuns(rows, out);
  if (kind_ == Kind::kSplitBytes) return DecodeSplit(rows, out);
  const Rows rest = ForEachBlock(rows, [&](const uint8_t* block, const Rows& own) {
    nodes::UnpackRows({width_, bit_width_}, block, own, out);
    out += own.size() * width_;
  });
  if (!rest.empty()) DecodeFlat(rest, out);
}

void FixedValues::DecodeFlat(const Rows& rows, uint8_t* out) const {
  if (rows.is_range()) return CopyBytes(out, flat_ + rows[0] * width_, rows.size() * width_);
  std::array<uint32_t, kBlockRows> picks;
  for (uint64_t done = 0; done < rows.size(); done += picks.size()) {
    const size_t count = std::min(picks.size(), rows.size() - done);
    const uint32_t* offsets = rows.offsets().data() + done;
    for (size_t i = 0; i < count; ++i) picks[i] = offsets[i] - offsets[0];
    Kernels<ValueKernels>().pick(width_, flat_ + rows[done] * width_, picks.data(), count,
                                 out + done * width_);
  }
}

void FixedValues::DecodeRuns(const Rows& rows, uint8_t* out) const {
  const RowRange bounds = rows.bounds();
  uint64_t run = RunsHolding(bounds).begin;
  if (rows.is_range()) {
    return Kernels<ValueKernels>().repeat(width_, flat_ + run * width_, &run_ends_[run],
                                          bounds.begin, bounds.end, out);
  }
  if (rows.size() > bounds.size() / kDenseRunRatio) return PickFromRuns(rows, out);
  VisitUnsigned(width_, [&]<class T>(T) {
    for (uint64_t i = 0; i < rows.size(); ++i) {
      while (run_ends_[run] <= rows[i]) ++run;
      StoreAt(out + i * sizeof(T), LoadAt<T>(flat_ + run * sizeof(T)));
    }
  });
}

// Expanding a block and picking from it has no branch to mispredict at the end of each run.
void FixedValues::PickFromRuns(Rows rows, uint8_t* out) const {
  alignas(kBufferAlignment) std::array<uint8_t, kBlockRows * sizeof(uint64_t) + kBufferPadding>
      block;
  std::array<uint32_t, kBlockRows> picks;
  while (!rows.empty()) {
    const Rows own = rows.PopBelow(rows[0] + kBlockRows);
    const RowRange bounds = own.bounds();
    DecodeRuns(bounds, block.data());
    for (size_t i = 0; i < own.size(); ++i) picks[i] = own[i] - bounds.begin;
    Kernels<ValueKernels>().pick(width_, block.data(), picks.data(), own.size(), out);
    out += own.size() * width_;
  }
}

void FixedValues::DecodeSplit(const Rows& rows, uint8_t* out) const {
  VisitUnsigned(width_, [&]<class T>(T) {
    if (rows.is_range()) return JoinBytes<T>(flat_ + rows[0], count_, rows.size(), out);
    for (uint64_t i = 0; i < rows.size(); ++i) {
      JoinBytes<T>(flat_ + rows[i], count_, 1, out + i * sizeof(T));
    }
  });
}

void FixedValues::Visit(Rows rows, nodes::BlockVisitor visit) const {
  if (kind_ == Kind::kFlat && rows.is_range()) {
    return nodes::VisitInBlocks(flat_ + rows[0] * width_, width_, rows.size(), visit);
  }
  constexpr size_t kRoom = kBlockRows * sizeof(uint64_t);
  alignas(kBufferAlignment) std::array<uint8_t, kRoom + kBufferPadding> block;
  const uint64_t most = width_ <= sizeof(uint64_t) ? kBlockRows : kRoom / width_;
  while (!rows.empty()) {
    const uint64_t count = std::min(most, rows.size());
    Decode(rows.Slice(0, count), block.data());
    visit(block.data(), count);
    rows = rows.Slice(count, rows.size() - count);
  }
}

void FixedValues::Test(const Predicate& predicate, NumberType number, const Rows& rows,
                       Bitmap& out) const {
  if (rows.empty()) return;
  if (rows.is_range() && kind_ == Kind::kRuns) {
    const RowRange runs = RunsHolding(rows.bounds());
    Bitmap matches(out.memory());
    EvaluateNumbers(predicate, number, flat_ + runs.begin * width_, runs.size(), matches);
    return nodes::ExpandBits(matches, &run_ends_[runs.begin], rows.bounds(), out);
  }
  Rows rest = rows;
  if (rows.is_range() && packed_count_ != 0) {
    if (const auto test = nodes::PackedTest::For(predicate, number, {width_, bit_width_})) {
      rest = ForEachBlock(rows, [&](const uint8_t* block, const Rows& own) {
               test->Append(block, own.bounds(), out);
             }).Plus(packed_count_);
    }
  }
  Visit(rest, [&](const void* values, size_t count) {
    EvaluateNumbers(predicate, number, values, count, out);
  });
}

void FixedValues::TestForZero(const Rows& rows, Bitmap& out) const {
  static const Predicate kIsZero{MakeType(TypeId::kUInt16), IntegerRange{0, 0}};
  Test(kIsZero, kNumberTypeOf<uint16_t>, rows, out);
}

}  // namespace wimble::lance
