#include "vortex/reader.h"

#include <algorithm>

#include "array/convert.h"
#include "vortex/stored_column.h"

namespace wimble::vortex {
namespace {

struct ParsedLayout {
  LayoutPtr layout;

  uint64_t size_bytes() const {
    constexpr uint64_t kChunkFootprint = 256;
    std::vector<uint64_t> chunks;
    layout->AddBoundaries(0, chunks);
    return (chunks.size() + 1) * kChunkFootprint;
  }
};

}  // namespace

Reader::Reader(Context& context, std::shared_ptr<InputFile> input, const FileEnds& ends,
               bool verify)
    : footer_(ReadFooter(*input, ends, context.memory())),
      file_(std::move(input), verify ? footer_.checksum_table : std::nullopt, context.cache()),
      root_(file_, footer_, *footer_.layout, footer_.dtype),
      root_is_table_(RootIsTable(context.memory())),
      layouts_(file_) {
  Field root = footer_.dtype;
  root.name = "root";
  stored_schema_ = root_is_table_ ? Schema{"", root.type, false} : MakeSchema({root});
  schema_ = footer_.exact_schema ? *footer_.exact_schema : PresentedField(stored_schema_);
  if (footer_.exact_schema &&
      (schema_.type->id != TypeId::kStruct || !CanConvert(*stored_schema_.type, *schema_.type))) {
    throw CorruptError("the Arrow schema does not match the file's dtype");
  }
  root_.row_count();  // Checks it.
}

bool Reader::RootIsTable(Memory& memory) const {
  const Field& root = footer_.dtype;
  if (root.type->id != TypeId::kStruct || !root.metadata.empty()) return false;
  if (!root.nullable) return true;
  constexpr uint64_t kStep = uint64_t{1} << 24;
  constexpr uint64_t kMostRowsChecked = uint64_t{1} << 34;
  if (root_.row_count() > kMostRowsChecked) return false;
  const LayoutPtr layout = root_.Parse();
  const Predicate is_null{.type = root.type, .matches_null = true};
  ReadSet reads(memory, Reuse::kSoon);
  for (uint64_t row = 0; row < layout->row_count(); row += kStep) {
    Bitmap nulls(memory);
    layout->node()->Test(reads, is_null, RowRange{row, std::min(row + kStep, layout->row_count())},
                         nulls);
    if (nulls.Count() != 0) return false;
  }
  return true;
}

LayoutPtr Reader::ColumnLayout(size_t index) const {
  if (const auto unknown = UnknownDType(stored_schema_.type->children[index])) {
    throw UnsupportedError("{} is not supported", *unknown);
  }
  const auto parse = [&] {
    return ParsedLayout{root_is_table_ ? ParseField(root_, index) : root_.Parse()};
  };
  return layouts_.Get(Reuse::kLater, index, parse)->layout;
}

const FieldStatistics* Reader::ColumnStatistics(size_t index) const {
  // A nullable struct has one entry, for itself.
  const bool by_column = !root_is_table_ || !footer_.dtype.nullable;
  const bool complete = footer_.statistics.size() == stored_schema_.type->children.size();
  return by_column && complete ? &footer_.statistics[index] : nullptr;
}

std::shared_ptr<const Column> Reader::OpenColumn(size_t index) const {
  return MakeColumn(shared_from_this(), file_.traits(), ColumnLayout(index),
                    ColumnStatistics(index));
}

}  // namespace wimble::vortex
