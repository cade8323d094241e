// Cases of integers, floats, decimals and times.

#include <algorithm>
#include <array>

#include "codecs/pco/pco.h"
#include "codecs/zstd.h"
#include "vortex/cases.h"
#include "vortex/scalar.h"

namespace wimble::vortex {
namespace {

int64_t Add(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
}

Integers Skip(const Integers& values, int64_t offset, uint64_t count) {
  return {values.begin() + offset, values.begin() + offset + static_cast<int64_t>(count)};
}

// Rows are patched at random, and at the edges of the array and of its blocks.
struct Patched {
  Patched(Draw& d, NumberType type, int64_t index_offset) : number(type), offset(index_offset) {
    for (uint64_t row = 0; row < d.rows; ++row) {
      const bool at_edge = row == 0 || row + 1 == d.rows || (row + offset + 1) % 1024 < 2;
      if (at_edge || d.random() % 50 == 0) indices.push_back(static_cast<int64_t>(row) + offset);
    }
    values = d.Bits(type.bits(), indices.size());
  }

  Integers Over(Integers rows) const {
    for (size_t i = 0; i < indices.size(); ++i) rows[indices[i] - offset] = values[i];
    return rows;
  }

  void AddTo(Encoded& array, uint32_t field, bool with_chunk_offsets = true) const {
    if (indices.empty() && with_chunk_offsets) return;
    array.Add(Indices(indices));
    MessageWriter descriptor;
    descriptor.Number(1, indices.size()).Number(2, offset);
    descriptor.Number(3, ToPType(array.children.back().number));
    array.Add(Plain(number, values));
    if (with_chunk_offsets) {
      Integers before;
      for (int64_t row = offset / 1024 * 1024; row <= indices.back(); row += 1024) {
        before.push_back(std::lower_bound(indices.begin(), indices.end(), row) - indices.begin());
      }
      array.Add(Plain(kU64, before));
      descriptor.Present(4, before.size()).Present(5, ToPType(kU64)).Present(6, 0);
    }
    array.metadata += MessageWriter().Blob(field, descriptor.Finish()).Finish();
  }

  NumberType number;
  int64_t offset;
  Integers indices;
  Integers values;
};

// Integers in some encoding, of which a case may make more.
struct Stored {
  Integers values;
  Encoded array;

  Sample Finish(const Draw& d) const { return {d.Masked(Numbers(array.number, values)), array}; }
};

Stored BitPacked(Draw& d, NumberType type, unsigned bit_width, bool sliced) {
  const int64_t offset = sliced ? d.Between(1, 1023) : 0;
  const Integers all = d.Bits(bit_width, offset + d.rows);
  Stored packed{Skip(all, offset, d.rows),
                wire::BitPacked(type, d.rows, bit_width, Pack(type, bit_width, all), {}, {})};
  if (sliced) {
    SetField(packed.array.metadata, 2, offset);
    const Patched patched(d, type, offset + 2048);
    patched.AddTo(packed.array, 3);
    packed.values = patched.Over(packed.values);
  }
  packed.array.Add(d.ValidityChild());
  return packed;
}

Stored BitPacked(Draw& d, bool sliced) {
  const NumberType type = d.IntegerType();
  return BitPacked(d, type, d.Between(1, type.bits() - 1), sliced);
}

Stored AnyIntegers(Draw& d, NumberType type) {
  const Integers values = d.Bits(type.bits(), d.rows);
  return {values, Plain(type, values, d.ValidityChild())};
}

Sample BlockWidths(Draw& d) {
  const NumberType type = d.IntegerType();
  const int64_t offset = d.Between(0, 1023);
  Integers all;
  Integers starts{0};
  std::string packed;
  while (all.size() < offset + d.rows) {
    const unsigned bit_width = d.Between(0, type.bits() - 1);
    const Integers block = d.Bits(bit_width, 1024);
    all.insert(all.end(), block.begin(), block.end());
    packed += AsText(Pack(type, bit_width, block).bytes());
    starts.push_back(std::ssize(packed));
  }
  Encoded array{"fastlanes.bitpacked.v2", d.rows, type, "", {{Buffer::Own(packed), type.width}}};
  array.Add(Plain(kU64, starts));
  array.metadata =
      MessageWriter().Number(1, offset).Number(2, ToPType(kU64)).Number(4, d.nullable).Finish();
  const Patched patched(d, type, offset);
  patched.AddTo(array, 3);
  array.Add(d.ValidityChild());
  return Stored{patched.Over(Skip(all, offset, d.rows)), array}.Finish(d);
}

Sample Reference(Draw& d, Stored differences) {
  const NumberType type = differences.array.number;
  // Half of them are so near the top of the type that sums wrap.
  const Int128 reference = d.random() % 2 == 0 ? type.max() - 5 : type.min() + d.Between(0, 100);
  for (int64_t& value : differences.values) value = Add(value, static_cast<int64_t>(reference));
  differences.array = wire::FrameOfReference(reference, differences.array);
  return differences.Finish(d);
}

Sample BlockReferences(Draw& d) {
  Stored sums = BitPacked(d, false);
  const NumberType type = sums.array.number;
  const int64_t offset = d.Between(0, 1023);
  const Integers references = d.Bits(type.bits(), CeilDiv(offset + d.rows, 1024));
  for (uint64_t row = 0; row < d.rows; ++row) {
    sums.values[row] = Add(sums.values[row], references[(row + offset) / 1024]);
  }
  sums.array =
      Encoded{"fastlanes.for.v2", d.rows, type, MessageWriter().Number(1, offset).Finish()}.With(
          sums.array, Plain(type, references));
  return sums.Finish(d);
}

Sample Delta(Draw& d) {
  constexpr std::array kOrder{0U, 4U, 2U, 6U, 1U, 5U, 3U, 7U};
  const NumberType type = d.IntegerType();
  const size_t lanes = 1024 / type.bits();
  const int64_t offset = d.Between(0, 1023);
  const Integers deltas = d.Bits(type.bits(), RoundUp(offset + d.rows, 1024));
  const Integers bases = d.Bits(type.bits(), deltas.size() / 1024 * lanes);
  Integers all(deltas.size());
  for (size_t base = 0; base < bases.size(); ++base) {
    const size_t block = base / lanes * 1024;
    int64_t sum = bases[base];
    for (size_t row = 0; row < type.bits(); ++row) {
      const size_t at = 128 * (row % 8) + 16 * kOrder[row / 8] + base % lanes;
      sum = Add(sum, deltas[block + at]);
      all[block + 64 * (at % 16) + 8 * kOrder[at / 16 % 8] + at / 128] = sum;
    }
  }
  Encoded array = wire::Delta(d.rows, Plain(type, bases), Plain(type, deltas), d.ValidityChild());
  SetField(array.metadata, 2, offset);
  return Stored{Skip(all, offset, d.rows), array}.Finish(d);
}

Sample RunLength(Draw& d) {
  const NumberType type = d.IntegerType();
  const int64_t offset = d.Between(0, 1023);
  Integers values;
  Integers indices;
  Integers starts;
  Integers all;
  std::vector<bool> valid;
  for (uint64_t at = 0; at < RoundUp(offset + d.rows, 1024); ++at) {
    if (at % 1024 == 0) starts.push_back(700 + std::ssize(values));
    if (at % 1024 == 0 || d.random() % 5 == 0) values.push_back(d.Bits(type.bits(), 1)[0]);
    valid.push_back(at - offset >= d.rows || d.valid[at - offset]);
    indices.push_back(valid.back() ? 700 + std::ssize(values) - 1 - starts.back() : 60'000);
    all.push_back(values.back());
  }
  Encoded array =
      wire::RunLength(d.rows, Plain(type, values),
                      Canonical(WithValidity(Numbers(kU16, indices), valid)), Plain(kU64, starts));
  SetField(array.metadata, 6, offset);
  return Stored{Skip(all, offset, d.rows), array}.Finish(d);
}

Sample ZigZag(Draw& d) {
  Stored folded = AnyIntegers(d, FromPType(d.random() % 4));
  for (int64_t& value : folded.values) {
    const auto half = static_cast<int64_t>(static_cast<uint64_t>(value) / 2);
    value = value % 2 == 0 ? half : -half - 1;
  }
  return Stored{folded.values, wire::ZigZag(folded.array)}.Finish(d);
}

Sample Sequence(Draw& d) {
  const NumberType type = FromPType(2 + d.random() % 2 + d.random() % 2 * 4);
  const int64_t step = d.Between(-3, 3);
  Integers values;
  for (int64_t value = 100'000; values.size() < d.rows; value += step) values.push_back(value);
  return {Numbers(type, values), wire::Sequence(type, d.rows, 100'000, step)};
}

Sample Sparse(Draw& d) {
  const NumberType type = FromPType(d.random() % 11);
  const Patched patched(d, type, d.Between(0, 5000));
  const Array fill = WithValidity(Numbers(type, {7}), {!d.nullable});
  Encoded array{"vortex.sparse", d.rows, type, "", {{Buffer::Own(SerializeScalar(fill, 0))}}};
  patched.AddTo(array, 1, false);
  std::vector<bool> valid(d.rows, !d.nullable);
  for (const int64_t index : patched.indices) valid[index - patched.offset] = true;
  return {WithValidity(Numbers(type, patched.Over(Integers(d.rows, 7))), valid), array};
}

Sample Widen(Draw& d) {
  const NumberType narrow = FromPType(d.random() % 3 + d.random() % 2 * 4);
  Stored wide = AnyIntegers(d, narrow);
  for (int64_t& value : wide.values) value = static_cast<int64_t>(LoadInteger(narrow, &value));
  wide.array = Encoded{"vortex.widen",
                       d.rows,
                       {narrow.kind, 8},
                       MessageWriter().Present(1, ToPType(narrow)).Finish()}
                   .With(wide.array);
  return wide.Finish(d);
}

template <class Float, class Integer>
Sample Alp(Draw& d, Float power, Float inverse) {
  const Integers integers = d.Between(-50'000, 50'000, d.rows);
  Integers bits;
  for (const int64_t integer : integers) {
    bits.push_back(std::bit_cast<Integer>(static_cast<Float>(integer) * power * inverse));
  }
  Encoded array = wire::Alp(7, 5, Plain(kNumberTypeOf<Integer>, integers, d.ValidityChild()), {});
  const Patched patched(d, array.number, d.Between(0, 3000));
  patched.AddTo(array, 3);
  return Stored{patched.Over(bits), array}.Finish(d);
}

Sample AlpRd(Draw& d) {
  constexpr std::array<uint16_t, 4> kDictionary{0x3FF, 0xBFF, 0x7FF, 0};
  const NumberType right_type = FromPType(2 + d.random() % 2);
  const unsigned right_bits = right_type.bits() - 16;
  const Integers codes = d.Between(0, 3, d.rows);
  const Integers right = d.Bits(right_bits, d.rows);
  Encoded array = wire::AlpRd(right_bits, kDictionary, Plain(kU16, codes, d.ValidityChild()),
                              Plain(right_type, right), {});
  const Patched patched(d, kU16, d.Between(0, 3000));
  patched.AddTo(array, 5);
  Integers bits;
  for (const int64_t code : codes) bits.push_back(kDictionary[code]);
  bits = patched.Over(bits);
  for (uint64_t row = 0; row < d.rows; ++row) bits[row] = bits[row] << right_bits | right[row];
  return Stored{bits, array}.Finish(d);
}

Sample DateTimeParts(Draw& d) {
  const TypePtr type =
      MakeTemporalType(TypeId::kTimestamp, static_cast<TimeUnit>(d.random() % 4), "UTC");
  const int64_t per_second = TicksPerSecond(type->unit);
  const Integers ticks = d.Between(-2'000'000'000 * per_second, 2'000'000'000 * per_second, d.rows);
  std::array<Integers, 3> parts;
  for (const int64_t tick : ticks) {
    parts[0].push_back(tick / per_second / 86'400);
    parts[1].push_back(tick / per_second % 86'400);
    parts[2].push_back(tick % per_second);
  }
  return {d.Masked({type, d.rows, {}, IntegersOf(ticks, 8)}),
          wire::DateTimeParts(Plain(kNumberTypeOf<int16_t>, parts[0], d.ValidityChild()),
                              Plain(kI32, parts[1]), Plain(kI32, parts[2]))};
}

Array Decimals(Draw& d, const Integers& values) {
  const TypePtr type = d.random() % 2 == 0 ? MakeDecimalType(TypeId::kDecimal128, 20, 2)
                                           : MakeDecimalType(TypeId::kDecimal256, 40, -1);
  return d.Masked({type, d.rows, {}, IntegersOf(values, type->width())});
}

Sample Decimal(Draw& d, size_t width) {
  const Integers values = d.Between(-128, 127, d.rows);
  return {Decimals(d, values), wire::Decimal(width, IntegersOf(values, width), d.ValidityChild())};
}

Sample WidenedDecimal(Draw& d) {
  Sample sample = Decimal(d, 2);
  sample.stored = Encoded{"vortex.widen", d.rows, {}, MessageWriter().Present(2, 4).Finish()}.With(
      std::get<Encoded>(sample.stored));
  return sample;
}

Sample DecimalTop(Draw& d) {
  const NumberType type = FromPType(4 + d.random() % 4);
  const Stored top = BitPacked(d, type, type.bits() - 2, false);
  return {Decimals(d, top.values), wire::DecimalParts(top.array, {})};
}

Sample DecimalParts(Draw& d, size_t lower_count) {
  const TypePtr type = lower_count == 1 ? MakeDecimalType(TypeId::kDecimal128, 38, 0)
                                        : MakeDecimalType(TypeId::kDecimal256, 76, 10);
  const size_t words = type->width() / 8;
  const Integers top = d.Between(-3, 3, d.rows);
  Integers all = d.Bits(64, d.rows * words);
  std::vector<Integers> lower(lower_count);
  for (uint64_t at = 0; at < all.size(); ++at) {
    const size_t word = at % words;
    if (word < lower_count) lower[lower_count - 1 - word].push_back(all[at]);
    if (word >= lower_count) all[at] = top[at / words] >> (word == lower_count ? 0 : 63);
  }
  std::vector<Encoded> parts;
  for (const Integers& part : lower) parts.push_back(Plain(kU64, part));
  return {d.Masked({type, d.rows, {}, IntegersOf(all, 8)}),
          wire::DecimalParts(Plain(kNumberTypeOf<int8_t>, top, d.ValidityChild()), parts)};
}

// Calls `visit` with the valid values, 1,500 at a time.
template <class Visit>
Array ForEachPage(Draw& d, NumberType type, const Visit& visit) {
  const Integers values = d.Bits(type.bits() - 3, d.rows);
  Integers page;
  for (uint64_t row = 0; row < d.rows; ++row) {
    if (d.valid[row]) page.push_back(values[row]);
    if (page.size() == 1500 || (row + 1 == d.rows && !page.empty())) {
      visit(Numbers(type, std::exchange(page, {})));
    }
  }
  return d.Masked(Numbers(type, values));
}

Sample Zstd(Draw& d) {
  const NumberType type = FromPType(d.random() % 11);
  std::vector<wire::ZstdFrame> frames;
  const Array rows = ForEachPage(d, type, [&](const Array& page) {
    const Bytes plain = page.values.bytes();
    frames.push_back({ZstdCompress(plain, 1, TestMemory()), plain.size(), page.length});
  });
  return {rows, wire::Zstd(type, d.rows, frames, d.ValidityChild())};
}

Sample Pco(Draw& d) {
  const NumberType type{static_cast<NumberKind>(d.random() % 3),
                        static_cast<uint8_t>(2 << d.random() % 3)};
  std::vector<wire::PcoChunk> chunks;
  const Array rows = ForEachPage(d, type, [&](const Array& values) {
    const auto chunk =
        pco::EncodeChunk(type, values.values.data(), values.length, 600, TestMemory());
    chunks.push_back({chunk.metadata, chunk.pages, chunk.page_counts});
  });
  return {rows, wire::Pco(type, d.rows, pco::Header(), chunks, d.ValidityChild())};
}

constexpr auto kNumberCases = std::to_array<Case>({
    {"Primitive", [](Draw& d) { return AnyIntegers(d, d.IntegerType()).Finish(d); }},
    {"Floats", [](Draw& d) { return AnyIntegers(d, FromPType(8 + d.random() % 3)).Finish(d); }},
    {"BitPacked", [](Draw& d) { return BitPacked(d, false).Finish(d); }},
    {"BitPackedSlicedAndPatched", [](Draw& d) { return BitPacked(d, true).Finish(d); }},
    {"BitPackedToNothing", [](Draw& d) { return BitPacked(d, kI64, 0, true).Finish(d); }},
    {"BitPackedAtFullWidth", [](Draw& d) { return BitPacked(d, kU64, 64, false).Finish(d); }},
    {"BitPackedByBlock", BlockWidths},
    {"ReferenceOverPacked", [](Draw& d) { return Reference(d, BitPacked(d, true)); }},
    {"ReferenceOverPlain", [](Draw& d) { return Reference(d, AnyIntegers(d, d.IntegerType())); }},
    {"ReferenceByBlock", BlockReferences},
    {"DeltaSliced", Delta},
    {"RunLengthSliced", RunLength},
    {"ZigZag", ZigZag},
    {"Sequence", Sequence},
    {"SparseSliced", Sparse},
    {"Widen", Widen},
    {"AlpFloat", [](Draw& d) { return Alp<float, int32_t>(d, 1e5F, 1e-7F); }},
    {"AlpDouble", [](Draw& d) { return Alp<double, int64_t>(d, 1e5, 1e-7); }},
    {"AlpRd", AlpRd},
    {"DateTimeParts", DateTimeParts},
    {"Decimal", [](Draw& d) { return Decimal(d, 1 << d.random() % 6); }},
    {"DecimalWidened", WidenedDecimal},
    {"DecimalTop", DecimalTop},
    {"DecimalWithOneLowerPart", [](Draw& d) { return DecimalParts(d, 1); }},
    {"DecimalWithMoreLowerParts", [](Draw& d) { return DecimalParts(d, 2 + d.random() % 2); }},
    {"ZstdNumbers", Zstd},
    {"Pco", Pco},
});

}  // namespace

std::span<const Case> NumberCases() { return kNumberCases; }

}  // namespace wimble::vortex
