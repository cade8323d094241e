// How each encoding becomes jobs. Its layout is described beside its parser, in vortex/encodings/.
//
// An encoding that works on each value alone adds no job. It adds to the Transform, which passes
// down through dictionaries, runs and patches to the kernels that read the stored bytes.

#include <algorithm>

#include "codecs/alp_powers.h"
#include "codecs/fsst_decoder.h"
#include "cuda/lowering.h"
#include "vortex/cuda_arrays.h"
#include "vortex/scalar.h"

namespace wimble::cuda {
namespace {

using Output = Lowering::Output;

Message MetadataOf(const StoredTree& array) { return Message(AsBytes(array.metadata)); }

template <class T>
Bytes BytesOfOne(const T& value) {
  return {reinterpret_cast<const uint8_t*>(&value), sizeof value};
}

// ---- Numbers

void ApplyPatches(Lowering& in, const StoredTree& array, RowRange rows, const Output& out) {
  const StoredTree* indices = array.Find("patch indices");
  if (indices == nullptr) return;
  const StoredTree& stored = *array.Find("patch values");
  const Output values = in.ScratchFor(stored, out);
  in.DecodeFlat(stored, AllRows(stored), values);
  in.wave().Add(Patch{.indices = in.DecodeIntegers(*indices, AllRows(*indices)),
                      .values = values.values.bytes,
                      .out = out.values,
                      .faults = in.faults(),
                      .first_index = Message(MetadataOf(array).Blob(3)).Number(2) + rows.begin,
                      .count = CountOf(AllRows(stored))});
}

Flags LowerBitPacked(Lowering& in, const StoredTree& array, RowRange rows, const Output& out) {
  const Message metadata = MetadataOf(array);
  const auto bit_width = static_cast<uint8_t>(metadata.Number(1));
  const uint64_t first = metadata.Number(2) + rows.begin;
  const uint64_t block_size = PackedBlockSize(bit_width);
  const ByteRange blocks{first / kBlockRows * block_size,
                         CeilDiv(first % kBlockRows + rows.size(), kBlockRows) * block_size};
  in.wave().Add(Unpack{.packed = in.wave().Stage(array.buffers[0], blocks),
                       .sink = out.sink(),
                       .skipped = static_cast<uint32_t>(first % kBlockRows),
                       .count = CountOf(rows),
                       .width = array.node->number().width,
                       .bit_width = bit_width});
  ApplyPatches(in, array, rows, out);
  return in.ValidityOf(array, rows);
}

Flags LowerReference(Lowering& in, const StoredTree& array, RowRange rows, const Output& out) {
  Output differences = out;
  differences.transform.reference +=
      static_cast<uint64_t>(vortex::ParseIntegerScalar(AsBytes(array.metadata)));
  return in.DecodeFlat(array.children[0], rows, differences);
}

Flags LowerZigZag(Lowering& in, const StoredTree& array, RowRange rows, const Output& out) {
  if (out.transform.zigzag) throw Declined{"no kernel decodes vortex.zigzag within another"};
  Output folded = out;
  folded.transform.zigzag = true;
  folded.transform.outer_reference = std::exchange(folded.transform.reference, 0);
  return in.DecodeFlat(array.children[0], rows, folded);
}

Flags LowerAlp(Lowering& in, const StoredTree& array, RowRange rows, const Output& out) {
  const Message metadata = MetadataOf(array);
  const Transform scale{.power = kAlpPowers[metadata.Number(2)],
                        .inverse = kAlpInversePowers[metadata.Number(1)],
                        .alp = true};
  const Flags valid = in.DecodeFlat(array.children[0], rows, {out.values, scale});
  ApplyPatches(in, array, rows, out);
  return valid;
}

Flags LowerPlain(Lowering& in, const StoredTree& array, RowRange rows, const Output& out) {
  const auto width = static_cast<uint8_t>(array.buffers[0].size() / array.length);
  const Span stored = in.wave().Stage(array.buffers[0], {rows.begin * width, rows.size() * width});
  in.wave().Add(Convert{{stored, width}, out.sink(), CountOf(rows), false});
  return in.ValidityOf(array, rows);
}

Flags LowerSequence(Lowering& in, const StoredTree& array, RowRange rows, const Output& out) {
  const Message metadata = MetadataOf(array);
  const auto first = static_cast<uint64_t>(vortex::ParseIntegerScalar(metadata.Blob(1)));
  const auto step = static_cast<uint64_t>(vortex::ParseIntegerScalar(metadata.Blob(2)));
  in.wave().Add(Sequence{out.sink(), first + rows.begin * step, step, CountOf(rows),
                         array.node->number().width});
  return {};
}

Flags LowerDateTime(Lowering& in, const StoredTree& array, RowRange rows, const Output& out) {
  Flags valid;
  in.wave().Add(DateTime{
      in.DecodeIntegers(array.children[0], rows, &valid),
      in.DecodeIntegers(array.children[1], rows), in.DecodeIntegers(array.children[2], rows),
      out.sink(), static_cast<uint64_t>(TicksPerSecond(array.dtype.type->unit)), CountOf(rows)});
  return valid;
}

Flags LowerBools(Lowering& in, const StoredTree& array, RowRange rows, const Output& out) {
  Flags valid;
  in.wave().Add(SpreadFlags{in.DecodeBools(array, rows, &valid), out.values.bytes});
  return valid;
}

// An extension's storage, or a decimal's only part.
Flags LowerOnlyChild(Lowering& in, const StoredTree& array, RowRange rows, const Output& out) {
  return in.DecodeFlat(array.children[0], rows, out);
}

// ---- Strings

TextSink ClaimText(Lowering& in, const StoredTree& array, const Output& out, uint64_t size,
                   Flags valid) {
  TextHeap& heap = *out.heap;
  if (size > heap.buffer_size) throw Declined{"a chunk of it has too much text for one buffer"};
  const uint64_t start = in.notes().Claim(heap, size);
  return {.text = SpanOf(heap.bytes).Part(start, size),
          .views = out.values.bytes,
          .valid = valid,
          .faults = in.faults(),
          .buffer = static_cast<uint32_t>(start / heap.buffer_size),
          .first_offset = static_cast<uint32_t>(start % heap.buffer_size),
          .utf8 = array.dtype.type->is_utf8()};
}

Flags LowerVarBin(Lowering& in, const StoredTree& array, RowRange rows, const Output& out) {
  const Extents extents = in.DecodeExtents(array.children[0], rows, array.buffers[0].size());
  const TextSink sink = ClaimText(in, array, out, extents.size, in.ValidityOf(array, rows));
  in.wave().Add(Copy{in.wave().Stage(array.buffers[0], {extents.first, extents.size}), sink.text});
  in.wave().Add(ViewsFromOffsets{extents, sink});
  return sink.valid;
}

Flags LowerViews(Lowering& in, const StoredTree& array, RowRange rows, const Output& out) {
  std::vector<ByteRange> places;
  uint64_t size = 0;
  for (const nodes::StoredBuffer& text : std::span(array.buffers).first(array.buffers.size() - 1)) {
    size = places.emplace_back(ByteRange{RoundUp(size, 16), text.size()}).end();
  }
  const TextSink sink = ClaimText(in, array, out, size, in.ValidityOf(array, rows));
  Wave& wave = in.wave();
  for (size_t i = 0; i < places.size(); ++i) {
    wave.Add(Copy{wave.Stage(array.buffers[i], {0, places[i].size}),
                  sink.text.Part(places[i].offset, places[i].size)});
  }
  wave.Add(ViewsFromViews{
      wave.Stage(array.buffers.back(), {rows.begin * sizeof(View), rows.size() * sizeof(View)}),
      wave.Stage({reinterpret_cast<const uint8_t*>(places.data()), 16 * places.size()}), sink});
  return sink.valid;
}

Fsst::Table ReadFsstTable(ReadSet& reads, const StoredTree& array) {
  const Buffer symbols = array.buffers[0].GetAll(reads);
  const Buffer sizes = array.buffers[1].GetAll(reads);
  [[maybe_unused]] const FsstDecoder checked(symbols.bytes(), sizes.bytes());
  Fsst::Table table{};
  for (size_t code = 0; code < sizes.size(); ++code) {
    table.sizes[code] = sizes.data()[code];
    CopyBytes(&table.symbols[code], symbols.data() + 8 * code, table.sizes[code]);
  }
  return table;
}

// Where the text of each tile of rows starts, and then where the last one's ends.
Buffer SumLengths(ReadSet& reads, const StoredTree& lengths, RowRange rows) {
  Vec<uint64_t> starts(reads.memory(), CeilDiv(rows.size(), kThreads) + 1, 0);
  uint64_t row = 0;
  uint64_t all_bits = 0;
  lengths.node->Visit(reads, rows, [&](const void* block, size_t count) {
    VisitUnsigned(lengths.node->number().width, [&]<class T>(T) {
      for (size_t i = 0; i < count;) {
        const size_t end = std::min<size_t>(count, i + kThreads - (row + i) % kThreads);
        uint64_t& tile = starts[1 + (row + i) / kThreads];
        uint64_t sum = 0;
        T bits = 0;
        for (; i < end; ++i) {
          sum += static_cast<const T*>(block)[i];
          bits |= static_cast<const T*>(block)[i];
        }
        tile += sum;
        all_bits |= bits;
      }
    });
    row += count;
  });
  if (all_bits > UINT32_MAX) throw CorruptError("a string is too long");
  for (size_t i = 1; i < starts.size(); ++i) starts[i] += starts[i - 1];
  return starts.Finish();
}

Flags LowerFsst(Lowering& in, const StoredTree& array, RowRange rows, const Output& out) {
  // The older form keeps its codes, their offsets and the validity in a varbin child.
  const StoredTree* varbin = array.Find("codes");
  if (varbin != nullptr && varbin->id != "vortex.varbin") {
    throw Declined{Format("no kernel decodes FSST codes that are a {}", varbin->id)};
  }
  const nodes::StoredBuffer& codes = varbin != nullptr ? varbin->buffers[0] : array.buffers[2];
  const StoredTree& offsets = varbin != nullptr ? varbin->children[0] : array.children[1];
  const StoredTree& lengths = *array.Find("lengths");

  Wave& wave = in.wave();
  Fsst job{.code_extents = in.DecodeExtents(offsets, rows, codes.size()),
           .lengths = in.DecodeIntegers(lengths, rows)};
  const Buffer starts = in.notes().Recall([&] { return SumLengths(wave.reads(), lengths, rows); });
  const auto size = LoadAt<uint64_t>(starts.data() + starts.size() - 8);
  if (size > FsstDecoder::LargestText(job.code_extents.size)) {
    throw CorruptError("strings outgrow their codes");
  }
  job.table = wave.Stage(
      BytesOfOne(wave.is_measuring() ? Fsst::Table() : ReadFsstTable(wave.reads(), array)));
  job.codes = wave.Stage(codes, {job.code_extents.first, job.code_extents.size});
  job.tile_starts = wave.Stage(starts.bytes());
  job.sink =
      ClaimText(in, array, out, size, in.ValidityOf(varbin != nullptr ? *varbin : array, rows));
  wave.Add(job);
  return job.sink.valid;
}

// ---- Repeats, of any flat type

Flags LowerConstant(Lowering& in, const StoredTree& array, RowRange rows, const Output& out) {
  Wave& wave = in.wave();
  const Buffer scalar = in.notes().Recall([&] { return array.buffers[0].GetAll(wave.reads()); });
  if (vortex::IsNullScalar(scalar.bytes())) {
    wave.Add(Sequence{.sink = {out.values}, .count = CountOf(rows), .width = 1});
    return {.form = Flags::Form::kNoneSet};
  }
  const Array value = vortex::ParseScalar(scalar.bytes(), array.dtype.type, wave.reads().memory());
  Values source{{}, 1};
  if (value.type->id == TypeId::kBool) {
    source.bytes = wave.Stage(BytesOfOne<uint8_t>(GetBit(value.values.data(), 0) ? 1 : 0));
  } else if (value.type->is_text()) {
    const Bytes text = AsBytes(value.BytesAt(0));
    const TextSink sink = ClaimText(in, array, out, text.size(), {});
    wave.Add(Copy{wave.Stage(text), sink.text});
    StringView view{static_cast<uint32_t>(text.size())};
    CopyBytes(view.inline_text(), text.data(), view.is_inline() ? text.size() : 4);
    if (!view.is_inline()) view = {view.size, view.prefix, sink.buffer, sink.first_offset};
    source = {wave.Stage(BytesOfOne(view)), sizeof view};
  } else {
    source = {wave.Stage(AsBytes(value.BytesAt(0))), static_cast<uint8_t>(value.type->width())};
  }
  wave.Add(Convert{source, out.sink(), CountOf(rows), true});
  return {};
}

Flags LowerDictionary(Lowering& in, const StoredTree& array, RowRange rows, const Output& out) {
  const StoredTree& stored = array.children[1];
  const Output values = in.ScratchFor(stored, out);
  const Flags valid = in.DecodeFlat(stored, AllRows(stored), values);
  return in.LookUp(array.children[0], rows, values.values, valid, out.values);
}

Flags LowerRuns(Lowering& in, const StoredTree& array, RowRange rows, const Output& out) {
  const StoredTree& stored = array.children[1];
  const Output values = in.ScratchFor(stored, out);
  Picker picker{values.values.bytes, in.DecodeFlat(stored, AllRows(stored), values), out.values};
  if (!picker.valid_values.all_set()) picker.valid_out = in.wave().Scratch(rows.size());
  in.wave().Add(Runs{.ends = in.DecodeIntegers(array.children[0], AllRows(stored)),
                     .picker = picker,
                     .faults = in.faults(),
                     .first_row = MetadataOf(array).Number(3) + rows.begin,
                     .run_count = CountOf(AllRows(stored)),
                     .count = CountOf(rows)});
  return picker.valid_values.all_set() ? Flags() : Flags{picker.valid_out, Flags::Form::kBytes};
}

// ---- Nested types

// An extension's storage, or a map's entries.
void LowerWrapped(Lowering& in, const StoredTree& array, RowRange rows, Target& target,
                  uint64_t first_row) {
  in.Decode(array.children[0], rows, target, first_row);
}

void LowerStruct(Lowering& in, const StoredTree& array, RowRange rows, Target& target,
                 uint64_t first_row) {
  const size_t first_field = array.children.size() - target.type().children.size();
  if (first_field != 0) in.DecodeValidity(array.children[0], rows, target, first_row);
  for (size_t i = first_field; i < array.children.size(); ++i) {
    in.Decode(array.children[i], rows, target.child(i - first_field), first_row);
  }
}

void LowerFixedList(Lowering& in, const StoredTree& array, RowRange rows, Target& target,
                    uint64_t first_row) {
  const uint64_t size = target.type().size;
  in.Decode(array.children[0], {rows.begin * size, rows.end * size}, target.child(0),
            first_row * size);
  in.SetValidity(in.ValidityOf(array, rows), rows.size(), target, first_row);
}

void LowerLists(Lowering& in, const StoredTree& array, RowRange rows, const Extents& extents,
                Target& target, uint64_t first_row) {
  const uint64_t first_element = in.notes().Claim(target.child(0), extents.size);
  in.wave().Add(ListEnds{extents, target.values(first_row, rows.size()), in.faults(), first_element,
                         CountOf(rows)});
  in.SetValidity(in.ValidityOf(array, rows), rows.size(), target, first_row);
  in.Decode(array.children[0], {extents.first, extents.first + extents.size}, target.child(0),
            first_element);
}

void LowerList(Lowering& in, const StoredTree& array, RowRange rows, Target& target,
               uint64_t first_row) {
  const Extents extents = in.DecodeExtents(array.children[1], rows, array.children[0].length);
  LowerLists(in, array, rows, extents, target, first_row);
}

// The offsets of list views that lie end to end, as a writer's do.
Buffer JoinListViews(ReadSet& reads, const StoredTree& array, RowRange rows) {
  Vec<uint64_t> offsets = nodes::ReadIndices(reads, *array.children[1].node, rows);
  const Vec<uint64_t> sizes = nodes::ReadIndices(reads, *array.children[2].node, rows);
  const size_t first = std::ranges::find_if(sizes, std::identity()) - sizes.begin();
  uint64_t end = first < sizes.size() ? offsets[first] : 0;
  for (size_t i = 0; i < sizes.size(); ++i) {
    if ((sizes[i] != 0 && offsets[i] != end) ||
        !ByteRange{end, sizes[i]}.FitsIn(array.children[0].length)) {
      throw Declined{"no kernel decodes a vortex.listview whose lists do not lie end to end"};
    }
    offsets[i] = std::exchange(end, end + sizes[i]);
  }
  offsets.Push(end);
  return offsets.Finish();
}

// Only the host can tell in time whether the lists are in order, so it decodes their offsets.
void LowerListView(Lowering& in, const StoredTree& array, RowRange rows, Target& target,
                   uint64_t first_row) {
  const Buffer joined =
      in.notes().Recall([&] { return JoinListViews(in.wave().reads(), array, rows); });
  const auto* offsets = joined.As<uint64_t>();
  const Extents extents{{in.wave().Stage(joined.bytes()), sizeof(uint64_t), false},
                        offsets[0],
                        offsets[rows.size()] - offsets[0]};
  LowerLists(in, array, rows, extents, target, first_row);
}

constexpr auto kRules = std::to_array<Rule>({
    {"fastlanes.bitpacked", LowerBitPacked},
    {"fastlanes.for", LowerReference},
    {"vortex.alp", LowerAlp},
    {"vortex.bool", LowerBools},
    {"vortex.constant", LowerConstant},
    {"vortex.datetimeparts", LowerDateTime},
    {"vortex.decimal", LowerPlain},
    {"vortex.decimal_byte_parts", LowerOnlyChild},
    {"vortex.dict", LowerDictionary},
    {"vortex.ext", LowerOnlyChild, LowerWrapped},
    {"vortex.fixed_size_list", nullptr, LowerFixedList},
    {"vortex.fsst", LowerFsst},
    {"vortex.list", nullptr, LowerList},
    {"vortex.listview", nullptr, LowerListView},
    {"vortex.map", nullptr, LowerWrapped},
    {"vortex.null"},  // Its type has no buffers.
    {"vortex.primitive", LowerPlain},
    {"vortex.runend", LowerRuns},
    {"vortex.sequence", LowerSequence},
    {"vortex.struct", nullptr, LowerStruct},
    {"vortex.varbin", LowerVarBin},
    {"vortex.varbinview", LowerViews},
    {"vortex.zigzag", LowerZigZag},
});

static_assert(std::ranges::equal(kRules, vortex::kCudaArrays, {}, &Rule::id));

}  // namespace

const Rule& RuleFor(std::string_view id) {
  for (const Rule& rule : kRules) {
    if (rule.id == id) return rule;
  }
  throw Declined{Format("no kernel decodes {}", id)};
}

}  // namespace wimble::cuda
