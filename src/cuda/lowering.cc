#include "cuda/lowering.h"

#include "nodes/extents.h"
#include "vortex/scalar.h"

namespace wimble::cuda {
namespace {

void RequireFewRows(uint64_t count) {
  if (count > kMostJobRows) throw Declined{"an array in it has more than 2^31 values"};
}

[[noreturn]] void DeclineType(const StoredTree& array) {
  throw Declined{Format("no kernel decodes {} of {}", array.id, ToString(*array.dtype.type))};
}

}  // namespace

void Notes::Settle() {
  for (Room& room : claims_) {
    room.start = room.heap != nullptr ? room.heap->Reserve(room.size)
                                      : room.elements->ReserveRows(room.size);
  }
  settled_ = true;
}

uint64_t Notes::Claim(const Room& room) {
  return (settled_ ? claims_.at(next_claim_++) : claims_.emplace_back(room)).start;
}

Buffer Notes::Recall(FunctionRef<Buffer()> read) {
  return settled_ ? facts_.at(next_fact_++) : facts_.emplace_back(read());
}

void Lowering::Decode(const StoredTree& array, RowRange rows, Target& target, uint64_t first_row) {
  const Rule& rule = RuleFor(array.id);
  const Type& type = target.type();
  RequireFewRows(rows.size());
  if (rows.empty() || type.id == TypeId::kNull) return;
  if (type.shape() >= Shape::kList) {
    if (rule.nested == nullptr) DeclineType(array);
    return rule.nested(*this, array, rows, target, first_row);
  }
  Flags valid;
  if (type.id == TypeId::kBool) {
    const Flags bools = DecodeBools(array, rows, &valid);
    if (!bools.all_set()) wave_.Add(ClearBits{bools, target.bits(), first_row, CountOf(rows)});
  } else {
    valid = DecodeFlat(
        array, rows,
        {target.values(first_row, rows.size()), {}, type.is_text() ? &target.heap() : nullptr});
  }
  SetValidity(valid, rows.size(), target, first_row);
}

void Lowering::DecodeValidity(const StoredTree& array, RowRange rows, Target& target,
                              uint64_t first_row) {
  SetValidity(DecodeBools(array, rows), rows.size(), target, first_row);
}

void Lowering::DecodeCodes(const StoredTree& array, RowRange rows, const Target& dictionary,
                           Target& target, uint64_t first_row) {
  const Flags valid = LookUp(array, rows, dictionary.values(0, dictionary.length()),
                             dictionary.validity_flags(), target.values(first_row, rows.size()));
  SetValidity(valid, rows.size(), target, first_row);
}

Flags Lowering::DecodeFlat(const StoredTree& array, RowRange rows, const Output& out) {
  const Rule& rule = RuleFor(array.id);
  if (rule.flat == nullptr) DeclineType(array);
  RequireFewRows(rows.size());
  return rows.empty() ? Flags() : rule.flat(*this, array, rows, out);
}

Lowering::Output Lowering::ScratchFor(const StoredTree& array, const Output& like) {
  Output out = like;
  out.values.bytes = wave_.Scratch(array.length * like.values.width);
  return out;
}

Integers Lowering::DecodeIntegers(const StoredTree& array, RowRange rows, Flags* valid) {
  const NumberType number = array.node->number();
  const Values values{wave_.Scratch(rows.size() * number.width), number.width};
  const Flags own = DecodeFlat(array, rows, {values});
  if (valid != nullptr) *valid = own;
  return {values.bytes, number.width, number.is_signed()};
}

// Plain and constant booleans, which nearly all are, need no job.
Flags Lowering::DecodeBools(const StoredTree& array, RowRange rows, Flags* valid) {
  Flags bools;
  Flags own;
  if (array.id == "vortex.bool") {
    const uint64_t first = Message(AsBytes(array.metadata)).Number(1) + rows.begin;
    const ByteRange bytes{first / 8, CeilDiv(first % 8 + rows.size(), 8)};
    bools = {wave_.Stage(array.buffers[0], bytes), Flags::Form::kBits,
             static_cast<uint8_t>(first % 8)};
    own = ValidityOf(array, rows);
  } else if (array.id == "vortex.constant") {
    const Buffer scalar = notes_.Recall([&] { return array.buffers[0].GetAll(wave_.reads()); });
    const Array value =
        vortex::ParseScalar(scalar.bytes(), array.dtype.type, wave_.reads().memory());
    if (!value.IsValid(0)) own.form = Flags::Form::kNoneSet;
    if (!GetBit(value.values.data(), 0)) bools.form = Flags::Form::kNoneSet;
  } else {
    bools = {wave_.Scratch(rows.size()), Flags::Form::kBytes};
    own = DecodeFlat(array, rows, {{bools.bytes, 1}});
  }
  if (valid != nullptr) *valid = own;
  return bools;
}

Flags Lowering::ValidityOf(const StoredTree& array, RowRange rows) {
  const StoredTree* validity = array.Find("validity");
  return validity != nullptr ? DecodeBools(*validity, rows) : Flags();
}

Extents Lowering::DecodeExtents(const StoredTree& offsets, RowRange rows, uint64_t limit) {
  const Integers all = DecodeIntegers(offsets, {rows.begin, rows.end + 1});
  const Buffer edges = notes_.Recall([&] {
    ReadSet& reads = wave_.reads();
    return Vec<RowRange>(reads.memory(), 1, nodes::ReadExtent(reads, *offsets.node, rows, limit))
        .Finish();
  });
  return {all, edges.As<RowRange>()->begin, edges.As<RowRange>()->size()};
}

Flags Lowering::LookUp(const StoredTree& codes, RowRange rows, Values values, Flags valid_values,
                       Values out) {
  Gather job{.picker = {values.bytes, valid_values, out},
             .faults = faults_,
             .value_count = values.count(),
             .count = CountOf(rows)};
  job.codes = DecodeIntegers(codes, rows, &job.valid_codes);
  if (!valid_values.all_set()) job.picker.valid_out = wave_.Scratch(rows.size());
  wave_.Add(job);
  return valid_values.all_set() ? job.valid_codes
                                : Flags{job.picker.valid_out, Flags::Form::kBytes};
}

void Lowering::SetValidity(Flags valid, uint64_t count, Target& target, uint64_t first_row) {
  if (valid.all_set()) return;
  target.ExpectNulls();
  wave_.Add(ClearBits{valid, target.validity(), first_row, static_cast<uint32_t>(count)});
}

}  // namespace wimble::cuda
