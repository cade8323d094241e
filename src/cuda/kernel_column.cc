#include "cuda/kernel_column.h"

#include <algorithm>

namespace wimble::cuda {
namespace {

// Keeps a wave small even if a segment is not. No usual writer's chunks are longer.
constexpr uint64_t kMostPieceRows = uint64_t{1} << 20;
constexpr uint64_t kMostDictionaryValues = uint64_t{1} << 24;

// Whether kernels can write values of the stored type straight into the buffers of the wanted one.
bool KernelsMake(const Type& stored, const Type& wanted) {
  if (stored.is_text()) return wanted.is_text();
  if (stored.is_decimal()) return wanted.is_decimal();
  if (stored.number()) return wanted.shape() == Shape::kFixed && stored.number() == wanted.number();
  return stored.shape() == wanted.shape() && stored.size == wanted.size &&
         std::ranges::equal(stored.children, wanted.children, [](const Field& a, const Field& b) {
           return KernelsMake(*a.type, *b.type);
         });
}

StoredTree CheckedLayout(const vortex::Reader& reader, size_t index, const Field& wanted) {
  std::optional<StoredTree> layout = vortex::ColumnTree(reader, index);
  if (!layout) throw Declined{"the file does not store its columns apart"};
  if (!KernelsMake(*layout->dtype.type, *wanted.type)) {
    throw Declined{Format("no kernel makes {} from {}", ToString(*wanted.type),
                          ToString(*layout->dtype.type))};
  }
  if (reader.schema().type->children[index].nullable && !wanted.nullable) {
    throw Declined{"it has to be checked for nulls"};
  }
  return *std::move(layout);
}

}  // namespace

KernelColumn::KernelColumn(const vortex::Reader& reader, size_t index, const Field& wanted,
                           RowRange rows, uint64_t text_buffer_size)
    : reader_(reader),
      layout_(CheckedLayout(reader, index, wanted)),
      target_(wanted.type, text_buffer_size) {
  target_.ReserveRows(rows.size());
  AddPieces(layout_, rows, {&target_, 0});
}

void KernelColumn::AddPieces(const StoredTree& layout, RowRange rows, const Use& use) {
  if (rows.empty() || use.target->type().id == TypeId::kNull) return;
  // The use of those of the rows from `row` on.
  const auto from = [&](uint64_t row) {
    Use later = use;
    later.first_row += row - rows.begin;
    return later;
  };
  if (layout.id == "vortex.flat") {
    for (uint64_t row = rows.begin; row < rows.end; row += kMostPieceRows) {
      PiecesOf(use.round).push_back(
          {&layout, {row, std::min(row + kMostPieceRows, rows.end)}, from(row)});
    }
  } else if (layout.id == "vortex.chunked") {
    uint64_t start = 0;
    for (const StoredTree& chunk : layout.children) {
      const uint64_t begin = std::max(start, rows.begin);
      const uint64_t end = std::min(start + chunk.length, rows.end);
      if (begin < end) AddPieces(chunk, {begin - start, end - start}, from(begin));
      start += chunk.length;
    }
  } else if (layout.id == "vortex.struct") {
    const size_t first_field = layout.children.size() - layout.dtype.type->children.size();
    if (first_field != 0) {
      AddPieces(layout.children[0], rows, {use.target, use.first_row, use.round, true});
    }
    for (size_t i = first_field; i < layout.children.size(); ++i) {
      AddPieces(layout.children[i], rows, {&use.target->child(i - first_field), use.first_row});
    }
  } else if (layout.id == "vortex.dict") {
    AddDictionary(layout, rows, use);
  } else {
    throw Declined{Format("no kernel decodes the layout {}", layout.id)};
  }
}

void KernelColumn::AddDictionary(const StoredTree& layout, RowRange rows, const Use& use) {
  const StoredTree& values = layout.children[0];
  const Type& type = *layout.dtype.type;
  if (!type.is_text() && !type.number()) {
    throw Declined{Format("no kernel decodes a dictionary layout of {}", ToString(type))};
  }
  if (use.round != Round::kRows || use.dictionary != nullptr) {
    throw Declined{"no kernel decodes a dictionary layout within another"};
  }
  if (values.length > kMostDictionaryValues) throw Declined{"its dictionary is too large"};
  Target& dictionary = dictionaries_.emplace_back(*use.target, values.length);
  AddPieces(values, AllRows(values), {&dictionary, 0, Round::kDictionaries});
  AddPieces(layout.children[1], rows,
            {.target = use.target, .first_row = use.first_row, .dictionary = &dictionary});
}

void KernelColumn::Piece::Lower(Wave& wave, Faults faults) {
  Lowering lowering(wave, notes, faults);
  if (use.is_validity) return lowering.DecodeValidity(array, rows, *use.target, use.first_row);
  if (use.dictionary == nullptr) return lowering.Decode(array, rows, *use.target, use.first_row);
  lowering.DecodeCodes(array, rows, *use.dictionary, *use.target, use.first_row);
}

void KernelColumn::Survey(Round round, size_t index, Memory& memory) {
  const size_t position = index + (round == Round::kRows ? piece_count(Round::kDictionaries) : 0);
  if (position > declined_) return;
  Piece& piece = PiecesOf(round)[index];
  ReadSet reads(memory, Reuse::kSoon);
  reads.set_holding(true);
  piece.array = vortex::SegmentTree(reads, reader_, *piece.flat);
  try {
    Wave measure(reads);
    piece.Lower(measure, {});
    piece.needs = measure.used();
  } catch (Declined& declined) {
    piece.declined = std::move(declined.reason);
    declined_ = position;
  }
}

std::optional<std::string> KernelColumn::WhyDeclined() const {
  for (const auto& pieces : pieces_) {
    for (const Piece& piece : pieces) {
      if (piece.declined) return piece.declined;
    }
  }
  return std::nullopt;
}

void KernelColumn::Allocate(DeviceMemory& memory, Pipeline& pipeline) {
  for (auto& pieces : pieces_) {
    for (Piece& piece : pieces) piece.notes.Settle();
  }
  target_.Allocate(memory, pipeline);
  for (Target& dictionary : dictionaries_) dictionary.Allocate(memory, pipeline);
}

void KernelColumn::Decode(Round round, Faults faults, const std::string& where,
                          Pipeline& pipeline) {
  for (Piece& piece : PiecesOf(round)) {
    const auto emit = [&piece, faults, &where](Wave& wave) {
      WithErrorContext([&] { return where; }, [&] { piece.Lower(wave, faults); });
    };
    Pipeline::PlanReads plan_reads;
    // From afar a whole segment is quicker to fetch than its buffers in turn.
    if (reader_.traits().remote && piece.flat->length <= kMostPieceRows) {
      plan_reads = [&file = reader_.file(), &segment = piece.flat->segment](ReadSet& reads) {
        reads.Add(file, segment, {0, segment.size});
      };
    }
    pipeline.Add(emit, piece.needs, std::move(plan_reads));
  }
}

uint64_t KernelColumn::uploaded_bytes() const {
  uint64_t size = 0;
  for (const auto& pieces : pieces_) {
    for (const Piece& piece : pieces) size += piece.needs.uploaded();
  }
  return size;
}

}  // namespace wimble::cuda
