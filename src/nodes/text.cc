#include "nodes/text.h"

#include <algorithm>
#include <limits>

#include "array/text_builder.h"
#include "array/utf8.h"
#include "kernels/values.h"
#include "nodes/selection.h"

namespace wimble::nodes {

void TextOffsets::CheckSizes(uint64_t all_bits, uint64_t total) {
  if (all_bits > std::numeric_limits<uint32_t>::max()) throw CorruptError("a string is too long");
  if (total > std::numeric_limits<int32_t>::max()) {
    throw CapacityError("{} bytes of text are too many to read at once", total);
  }
}

void TextOffsets::Add(size_t width, const void* sizes, size_t count) {
  const uint32_t begin = offsets_.back();
  CheckSizes(0,
             Kernels<ValueKernels>().to_ends(width, sizes, count, begin, offsets_.Extend(count)));
}

bool HasBadUtf8(const Buffer& text, const TextOffsets& offsets, const Builder& out) {
  return out.type()->is_utf8() && !IsUtf8(text.bytes(), offsets.offsets());
}

void AppendText(Buffer text, const TextOffsets& offsets, Builder& out, bool known_ascii) {
  if (!known_ascii && HasBadUtf8(text, offsets, out)) throw CorruptError("a string is not UTF-8");
  out.As<TextBuilder>().AppendJoined(std::move(text), offsets.offsets());
}

CodedTextNode::CodedTextNode(const DType& dtype, NodePtr lengths, NodePtr code_offsets,
                             uint64_t code_count)
    : Node(dtype.NonNullable(), lengths->length()),
      lengths_(std::move(lengths)),
      code_offsets_(std::move(code_offsets)),
      code_count_(code_count) {}

void CodedTextNode::Decode(ReadSet& reads, const Rows& rows, Builder& out) const {
  TextOffsets offsets(reads.memory(), rows.size());
  const size_t width = lengths_->number().width;
  lengths_->Visit(reads, rows,
                  [&](const void* sizes, size_t count) { offsets.Add(width, sizes, count); });

  RowRange all_codes;
  Vec<RowRange> extents(reads.memory());
  if (rows.is_range()) {
    all_codes = ReadExtent(reads, *code_offsets_, rows.bounds(), code_count_);
  } else {
    extents = ReadExtents(reads, *code_offsets_, rows, code_count_);
    all_codes = {extents[0].begin, extents.back().end};
  }
  const uint64_t size = offsets.text_size();
  if (size / kMaxCodeBytes > all_codes.size()) throw CorruptError("strings outgrow their codes");

  const Buffer text = reads.memory().Allocate(size + kTextSlack).Slice(0, size);
  const DecodedText expansion =
      Expand(reads, rows.is_range() ? std::span(&all_codes, 1) : std::span(extents),
             {text.Mutable(), size});
  if (expansion.size != size) throw CorruptError("strings do not decode to their stored lengths");
  AppendText(text, offsets, out, expansion.ascii);
}

// Only a string of the right length can equal another, so only those are decoded.
bool CodedTextNode::TestEncoded(ReadSet& reads, const Predicate& predicate, const Rows& rows,
                                Bitmap& out) const {
  const auto* set = std::get_if<BytesSet>(&predicate.test);
  if (set == nullptr || set->values.size() > 16) return false;
  IntegerSet sizes;
  for (const std::string& value : set->values) sizes.values.push_back(value.size());
  std::sort(sizes.values.begin(), sizes.values.end());
  sizes.values.erase(std::unique(sizes.values.begin(), sizes.values.end()), sizes.values.end());
  Bitmap plausible(reads.memory());
  lengths_->Test(reads, {lengths_->dtype().type, std::move(sizes)}, rows, plausible);
  if (2 * plausible.Count() > rows.size()) return false;

  RowList candidates(reads.memory());
  plausible.ForEach(true, [&](uint64_t position) { candidates.Push(rows[position]); });
  Bitmap matches(reads.memory());
  DecodeAndTest(reads, predicate, candidates.rows(), matches);
  const uint64_t first_bit = out.size();
  out.AppendSame(predicate.negated, rows.size());
  uint64_t candidate = 0;
  plausible.ForEach(
      true, [&](uint64_t position) { out.Set(first_bit + position, matches[candidate++]); });
  return true;
}

}  // namespace wimble::nodes
