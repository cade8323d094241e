// Schemes that store a repeated value once.

#include <algorithm>
#include <bit>

#include "array/builder.h"
#include "codecs/dictionary.h"
#include "kernels/bitpack.h"
#include "vortex/compress/scheme.h"
#include "vortex/scalar.h"
#include "write/canonical.h"

namespace wimble::vortex {
namespace {

// What it takes to name one of the rows, with the gain from their being sorted.
double RowSize(const Values& values) { return std::bit_width(values.count()) * 0.75 / 8; }

// The same for a patch or a run, with the time that it takes to read.
double RowPrice(const Values& values, const Cascade& cascade) {
  return RowSize(values) + (cascade.compact() ? 0 : kPatchPrice);
}

// Gives nulls a code of their own, so that the codes need no validity.
void CodeNulls(const Array& array, DictionaryCodes& dictionary) {
  Vec<uint32_t>& codes = dictionary.codes;
  Vec<uint32_t>& rows = dictionary.first_rows;
  const Validity valid = array.CopyValidity(codes.memory());
  valid->ForEach(true, [&](uint64_t row) { rows[codes[row]] = row; });
  // A value that lies only beneath nulls has a code to spare.
  const auto is_null = [&](uint32_t row) { return !(*valid)[row]; };
  const size_t null_code = std::find_if(rows.begin(), rows.end(), is_null) - rows.begin();
  rows.Resize(std::max(rows.size(), null_code + 1));
  valid->ForEach(false, [&](uint64_t row) {
    codes[row] = null_code;
    rows[null_code] = row;
  });
}

// If a few values make up most rows, numbers those first: the codes then pack into fewer bits, with
// the rest as patches.
void OrderByFrequency(DictionaryCodes& dictionary, const Sample& sample) {
  Memory& memory = dictionary.codes.memory();
  const size_t size = dictionary.first_rows.size();
  Vec<uint32_t> counts(memory, size, 0);
  size_t seen = 0;
  for (const uint32_t row : sample.rows) seen += counts[dictionary.codes[row]]++ == 0;
  const double even_share = 1.0 / size;
  if (sample.commonest_share < 3 * even_share && sample.commonest_share < 0.45) return;
  if (seen > sample.rows.size() * 3 / 4) return;

  std::fill(counts.begin(), counts.end(), 0);
  for (const uint32_t code : dictionary.codes) ++counts[code];
  Vec<uint64_t> order(memory, size);
  for (size_t code = 0; code < size; ++code) order[code] = uint64_t{~counts[code]} << 32 | code;
  std::sort(order.begin(), order.end());
  Vec<uint32_t> renumbered(memory, size);
  Vec<uint32_t> first_rows(memory, size);
  for (size_t rank = 0; rank < size; ++rank) {
    const auto code = static_cast<uint32_t>(order[rank]);
    renumbered[code] = rank;
    first_rows[rank] = dictionary.first_rows[code];
  }
  for (uint32_t& code : dictionary.codes) code = renumbered[code];
  dictionary.first_rows = std::move(first_rows);
}

std::optional<Encoded> EncodeDictionary(Values& values, const Cascade& cascade,
                                        size_t max_distinct) {
  Memory& memory = values.memory();
  auto dictionary =
      values.type().is_text()
          ? BuildDictionary(values.strings(), max_distinct, memory)
          : BuildDictionary(values.width(), values.data(), values.count(), max_distinct, memory);
  if (!dictionary) return std::nullopt;
  if (values.null_count() != 0) CodeNulls(values.array(), *dictionary);
  OrderByFrequency(*dictionary, values.sample());
  Array distinct = Take(values.array(), dictionary->first_rows, memory);
  return wire::Dictionary(cascade.CompressIndices(std::move(dictionary->codes)), false,
                          cascade.Compress(std::move(distinct)));
}

std::optional<Proposal> ProposeDictionary(Values& values, const Cascade& cascade,
                                          double rival_size) {
  const bool text = values.type().is_text();
  if (text && values.strings().size_bytes() > kMaxCodedText) return std::nullopt;
  const Sample& sample = values.sample();
  const double count = values.count();
  double code_size = std::bit_width(static_cast<uint64_t>(sample.distinct_count - 1)) / 8.0;
  if (text || cascade.compact()) {  // Other values find their runs before they come here.
    const double share = std::min(sample.change_share, 1 - sample.commonest_share);
    code_size = std::min(code_size, share * (code_size + RowSize(values)));
  }
  const double size =
      count * code_size + rival_size * sample.distinct_count / count + 3 * kNodeSize;
  return Proposal{sample.distinct_count > 0.9 * count ? kUnpromising : size,
                  [&values, &cascade, text](double limit) {
                    const double share = limit == kUnpromising || text ? 1 : 0.6;
                    return EncodeDictionary(values, cascade, values.count() * share);
                  }};
}

std::optional<Encoded> EncodeSparse(Values& values, const Cascade& cascade) {
  const uint32_t fill_row = values.sample().commonest_row;
  Vec<uint32_t> rows = values.RowsUnlike(fill_row).ToIndices();
  if (rows.empty()) return std::nullopt;
  Encoded others = cascade.Compress(Take(values.array(), rows, values.memory()));
  return wire::Sparse(values.count(), SerializeScalar(values.array(), fill_row),
                      {cascade.CompressIndices(std::move(rows)), std::move(others)},
                      values.memory());
}

std::optional<Proposal> ProposeSparse(Values& values, const Cascade& cascade, double rival_size) {
  if (!values.type().number() && !cascade.permissions().Has(Form::kSparseBoolsAndText))
    return std::nullopt;
  const Sample& sample = values.sample();
  if (!FitsScalar(values, sample.commonest_row, cascade)) return std::nullopt;
  const double share = 1 - sample.commonest_share;
  // Nulls hold no text, so leaving them out saves none.
  const bool keeps_all = values.type().is_text() && !values.array().IsValid(sample.commonest_row);
  const double size = (keeps_all ? values.strings().size_bytes() / 4.0 : share * rival_size) +
                      share * values.count() * RowPrice(values, cascade) + 3 * kNodeSize;
  return Proposal{share > 0.5 ? kUnpromising : size,
                  [&values, &cascade](double) { return EncodeSparse(values, cascade); }};
}

// The first row of each run of equal values, or of nulls. A run also starts every `period` rows.
Vec<uint32_t> RunStarts(const Values& values, size_t period) {
  const size_t count = values.count();
  Memory& memory = values.memory();
  Vec<uint8_t> differs(memory, RoundUp(count, 64), 0);
  uint8_t* const flags = differs.data();
  const auto mark_flips = [&](const uint8_t* bits) {
    for (size_t word = 0; word < CeilDiv(count, 64); ++word) {
      const auto now = LoadAt<uint64_t>(bits + 8 * word);
      uint64_t flips = now ^ (now << 1 | (word == 0 ? 0 : bits[8 * word - 1] >> 7));
      for (; flips != 0; flips &= flips - 1) flags[64 * word + std::countr_zero(flips)] = 1;
    }
  };
  if (values.type().id == TypeId::kBool) {
    mark_flips(values.data());
  } else {
    VisitUnsigned(values.width(), [&]<class T>(T) {
      const T* all = values.array().values.As<T>();
      for (size_t row = 1; row < count; ++row) flags[row] = all[row] != all[row - 1];
    });
  }
  if (values.null_count() != 0) mark_flips(values.array().validity.data());
  for (size_t row = 0; row < count; row += period) flags[row] = 1;
  return RowsOutside(1, flags, count, 0, 0, memory).ToIndices();
}

Encoded EncodeRunEnd(const Values& values, const Cascade& cascade) {
  Vec<uint32_t> rows = RunStarts(values, values.count());
  Encoded runs = cascade.Without(kRunLength).Compress(Take(values.array(), rows, values.memory()));
  std::copy(rows.begin() + 1, rows.end(), rows.begin());
  rows.back() = values.count();
  return wire::RunEnd(values.count(), cascade.CompressIndices(std::move(rows)), std::move(runs));
}

std::optional<Proposal> ProposeRunEnd(Values& values, const Cascade& cascade, double rival_size) {
  const double share = values.sample().change_share;
  const double size =
      share * (rival_size + values.count() * RowPrice(values, cascade)) + 3 * kNodeSize;
  return Proposal{share > 0.7 ? kUnpromising : size,
                  [&values, &cascade](double) { return EncodeRunEnd(values, cascade); }};
}

Encoded EncodeRunLength(const Values& values, const Cascade& cascade) {
  Memory& memory = values.memory();
  Array dense = values.array();
  dense.validity = {};
  const Vec<uint32_t> starts = RunStarts(Values(dense, memory), kBlockRows);
  const size_t padded = RoundUp(values.count(), kBlockRows);
  Vec<uint16_t> indices(memory, padded);
  Vec<uint32_t> block_offsets(memory);
  for (size_t run = 0; run < starts.size(); ++run) {
    if (starts[run] % kBlockRows == 0) block_offsets.Push(run);
    const size_t end = run + 1 < starts.size() ? starts[run + 1] : padded;
    std::fill(&indices[starts[run]], indices.begin() + end, run - block_offsets.back());
  }
  Array index_array = NumberArray(std::move(indices));
  if (Validity valid = values.array().CopyValidity(memory)) {
    valid->AppendSame(true, padded - values.count());
    index_array.validity = valid->Finish();
  }
  // The indices keep 16 bits: vortex-data misreads delta-coded ones of 8 whose sums wrap.
  const Cascade below = cascade.Without(kRunEnd);
  return wire::RunLength(values.count(), below.Compress(Take(dense, starts, memory)),
                         below.Without(kDictionary).Without(kSparse).Compress(index_array),
                         below.CompressIndices(std::move(block_offsets)));
}

std::optional<Proposal> ProposeRunLength(Values& values, const Cascade& cascade,
                                         double /*rival_size*/) {
  const double share = values.sample().change_share;
  const double index_bits = cascade.permissions().HasArray("fastlanes.delta")
                                ? 2
                                : std::bit_width(static_cast<unsigned>(share * kBlockRows));
  double value_bits = 4 * values.width();
  if (values.type().is_integer()) {
    value_bits = std::bit_width(static_cast<uint64_t>(values.range().max - values.range().min));
  }
  const double size = values.count() * (index_bits + share * value_bits) / 8 + 4 * kNodeSize;
  return Proposal{share > 0.7 ? kUnpromising : size,
                  [&values, &cascade](double) { return EncodeRunLength(values, cascade); }};
}

}  // namespace

const Scheme kDictionary{.ids = {"vortex.dict"},
                         .kinds = Scheme::kNumbers | Scheme::kText,
                         .handicap = 1.04,
                         .nests = true,
                         .propose = ProposeDictionary};

const Scheme kSparse{.ids = {"vortex.sparse"},
                     .kinds = Scheme::kBools | Scheme::kNumbers | Scheme::kText,
                     .handicap = 1.08,
                     .nests = true,
                     .propose = ProposeSparse};

const Scheme kRunEnd{.ids = {"vortex.runend"},
                     .kinds = Scheme::kBools | Scheme::kNumbers,
                     .handicap = 1.12,
                     .nests = true,
                     .propose = ProposeRunEnd};

const Scheme kRunLength{.ids = {"fastlanes.rle"},
                        .kinds = Scheme::kNumbers,
                        .handicap = 1.12,
                        .nests = true,
                        .propose = ProposeRunLength};

}  // namespace wimble::vortex
