// A full-zip page keeps wide values whole, each after its levels, so that one read fetches a row.
//
//   layout    1 bits of repetition   2 bits of definition   3 bits of a value, or 4 of a length
//             7 value codec   8 layers
//   buffers   entries, [row index]
//   entry     repetition << bits of definition | definition, in 0, 1, 2 or 4 bytes; then a value of
//             a fixed size if the entry is visible, or a length and a value if it is valid
//
// The row index is there unless all rows have one size: an offset for each row and one more.

#include "lance/read/chunks.h"
#include "lance/read/page_node.h"
#include "lance/read/unzip.h"
#include "nodes/extents.h"

namespace wimble::lance {
namespace {

using nodes::NodePtr;
using nodes::StoredBuffer;

struct EntryFormat {
  size_t control_size = 0;
  unsigned definition_bits = 0;
  uint64_t value_size = 0;
  size_t length_size = 0;  // Zero if the values have one size.
};

class FullZipPage final : public PageNode {
 public:
  // `row_index` is null if each row is one entry of a fixed size.
  FullZipPage(TypePtr type, uint64_t length, Layers layers, EntryFormat format, Codec codec,
              StoredBuffer entries, NodePtr row_index)
      : PageNode(std::move(type), length, std::move(layers)),
        format_(format),
        codec_(std::move(codec)),
        entries_(std::move(entries)),
        row_index_(std::move(row_index)) {
    if (!row_index_ && CheckedMultiply(length, stride()) > entries_.size()) {
      throw CorruptError("a buffer is too small for its values");
    }
  }

  void ReadEntries(ReadSet& reads, const Rows& rows, Levels& levels, Builder* out) const override {
    Memory& memory = reads.memory();
    std::optional<TextJoiner> text;
    if (out != nullptr && codec_.kind == Codec::Kind::kText) {
      text.emplace(codec_.symbols.get(), rows.size(), memory);
    }
    const Vec<RowRange> extents = LocateRows(reads, rows);
    Vec<Bytes> values(memory);
    for (std::span<const RowRange> rest = extents; !rest.empty();) {
      const std::span together = rest.first(CountNeighbours(rest));
      rest = rest.subspan(together.size());
      const uint64_t begin = together.front().begin;
      const Buffer bytes = entries_.Get(reads, {begin, together.back().end - begin});
      values.Resize(0);
      for (const RowRange& row : together) {
        ParseRow(bytes.bytes().subspan(row.begin - begin, row.size()), levels, values);
      }
      if (text) {
        for (const Bytes value : values) AddZippedString(codec_, value, *text, memory);
      } else if (out != nullptr) {
        AppendValues(values, *out);
      }
    }
    if (text) text->AppendTo(*out);
  }

 private:
  uint64_t stride() const { return format_.control_size + format_.value_size; }

  bool AddReads(ReadSet& reads, const Rows& rows) const override {
    const auto plan = [&](RowRange bytes) {
      return entries_.Plan(reads, {bytes.begin, bytes.size()});
    };
    if (row_index_) return nodes::PlanExtents(reads, *row_index_, rows, entries_.size(), plan);
    return nodes::PlanClusters(rows, stride(), [&](RowRange cluster) {
      return plan({cluster.begin * stride(), cluster.end * stride()});
    });
  }

  Vec<RowRange> LocateRows(ReadSet& reads, const Rows& rows) const {
    if (row_index_) return nodes::ReadExtents(reads, *row_index_, rows, entries_.size());
    Vec<RowRange> extents(reads.memory(), rows.size());
    for (uint64_t i = 0; i < rows.size(); ++i)
      extents[i] = {rows[i] * stride(), (rows[i] + 1) * stride()};
    return extents;
  }

  // How many of the extents, from the first, are worth reading together.
  static size_t CountNeighbours(std::span<const RowRange> extents) {
    size_t count = 1;
    while (count < extents.size() &&
           extents[count].begin - extents[count - 1].end <= nodes::kGapWorthReading &&
           extents[count].end - extents[0].begin <= kLargestPageRead) {
      ++count;
    }
    return count;
  }

  // A null of variable size gets a value with no address.
  void ParseRow(Bytes row, Levels& levels, Vec<Bytes>& values) const {
    bool is_first = true;
    do {
      if (row.size() < format_.control_size) ThrowMalformed();
      // The bytes are padded.
      const uint32_t control =
          LoadAt<uint32_t>(row.data()) & ((uint64_t{1} << 8 * format_.control_size) - 1);
      row = row.subspan(format_.control_size);
      const uint16_t repetition = control >> format_.definition_bits;
      const uint16_t definition = control & ((1U << format_.definition_bits) - 1);
      if ((repetition >= layers().max_repetition()) != is_first) ThrowMalformed();
      is_first = false;
      levels.repetition.Push(repetition);
      levels.definition.Push(definition);
      if (definition > layers().max_visible()) continue;
      if (format_.length_size != 0) {
        values.Push(definition == 0 ? PopSized(row, format_.length_size) : Bytes());
      } else {
        if (row.size() < format_.value_size) ThrowMalformed();
        values.Push(row.first(format_.value_size));
        row = row.subspan(format_.value_size);
      }
    } while (!row.empty());
  }

  void AppendValues(std::span<Bytes> values, Builder& out) const {
    const auto is_absent = [](Bytes value) { return value.data() == nullptr; };
    for (auto first = values.begin(); first != values.end();) {
      const auto absent = std::find_if(first, values.end(), is_absent);
      Unzip(codec_, {first, absent}, out);
      first = std::find_if_not(absent, values.end(), is_absent);
      if (first != absent) out.AppendBlanks(first - absent);
    }
  }

  [[noreturn]] static void ThrowMalformed() { throw CorruptError("a full-zip row is malformed"); }

  EntryFormat format_;
  Codec codec_;
  StoredBuffer entries_;
  NodePtr row_index_;
};

EntryFormat ParseFormat(const Message& layout, const Layers& layers) {
  const uint64_t repetition_bits = layout.Number(1);
  const uint64_t definition_bits = layout.Number(2);
  const uint64_t length_bits = layout.Number(4);
  if (repetition_bits > 16 || definition_bits > 16 ||
      layers.has_lists() != (repetition_bits != 0) || layout.Number(3) % 8 != 0 ||
      (layout.Has(4) && length_bits != 32 && length_bits != 64)) {
    throw CorruptError("a full-zip page has impossible widths");
  }
  const uint64_t control_size = CeilDiv(repetition_bits + definition_bits, 8);
  return {control_size == 3 ? 4 : control_size, static_cast<unsigned>(definition_bits),
          layout.Number(3) / 8, length_bits / 8};
}

NodePtr ParseRowIndex(const PageSource& source) {
  StoredBuffer offsets = source.BufferAt(1);
  const uint64_t count = CheckedAdd(source.page.length, 1);
  const uint64_t width = offsets.size() / count;
  if (!std::has_single_bit(width) || width > sizeof(uint64_t)) {
    throw CorruptError("a row index does not match its page");
  }
  return MakeFlatValues(MakeNumberType({NumberKind::kUnsigned, static_cast<uint8_t>(width)}), count,
                        std::move(offsets));
}

}  // namespace

LoadedPage LoadFullZipPage(const PageSource& source, const Message& layout) {
  Layers layers(layout.Numbers(8), source.nesting);
  const EntryFormat format = ParseFormat(layout, layers);
  NodePtr row_index =
      layers.has_lists() || format.length_size != 0 ? ParseRowIndex(source) : nullptr;
  return {std::make_shared<FullZipPage>(source.type, source.page.length, std::move(layers), format,
                                        ParseCodec(layout.Blob(7), *source.type),
                                        source.BufferAt(0), std::move(row_index))};
}

NodePtr MakeZippedValues(const TypePtr& type, uint64_t length, StoredBuffer values) {
  Codec codec = PlainCodec(*type);
  const EntryFormat format{.value_size = codec.width()};
  return std::make_shared<FullZipPage>(type, length, Layers::Flat(false), format, std::move(codec),
                                       std::move(values), nullptr);
}

}  // namespace wimble::lance
