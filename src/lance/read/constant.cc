// A constant page has one value in every valid slot, or none at all.
//
//   layout    5 layers   6 the value, if it is small and of a fixed size   7 repetition codec
//             8 definition codec   9 and 10 their counts of levels
//   buffers   [the value], [repetition levels, definition levels]
//
// Levels without a codec are plain u16. A value in a buffer is a u32 count, that many u32 sizes,
// and the buffers of an Arrow array of one row.

#include "lance/read/fixed_values.h"
#include "lance/read/page_node.h"
#include "lance/read/strings.h"
#include "nodes/composites.h"
#include "nodes/plain.h"

namespace wimble::lance {
namespace {

using nodes::NodePtr;

// The bytes of the value: the last of its buffers.
Bytes ParseScalar(Bytes scalar) {
  ByteReader in(scalar, "a constant");
  const uint64_t count = in.Read<uint32_t>();
  ByteReader sizes(in.Take(count * sizeof(uint32_t)), "a constant");
  Bytes last;
  while (sizes.remaining() != 0) last = in.Take(sizes.Read<uint32_t>());
  return last;
}

// A node that has the value in as many rows as anyone may ask for.
NodePtr Repeat(const TypePtr& type, const Buffer& value) {
  const bool is_fixed = type->shape() == Shape::kFixed || type->shape() == Shape::kBits;
  if (!type->is_text() && !is_fixed) {
    throw UnsupportedError("constant pages of {} are not supported", ToString(*type));
  }
  if (is_fixed && value.size() != CeilDiv(PlainBits(*type), 8)) {
    throw CorruptError("a constant has the wrong size for {}", ToString(*type));
  }
  const auto make_value = [value](const TypePtr& wanted, Memory& memory) {
    if (!wanted->is_text()) return Array{wanted, 1, {}, value};
    TextJoiner text(nullptr, 1, memory);
    text.Add(value.bytes());
    const auto builder = MakeBuilder(wanted, memory);
    text.AppendTo(*builder);
    return builder->Finish();
  };
  return nodes::MakeConstant(type, ~uint64_t{0}, make_value);
}

// A block of levels, and the bytes that it borrows.
struct LevelBlock {
  Buffer bytes;
  uint64_t count;
  FixedValues values;
};

std::optional<LevelBlock> LoadLevels(const PageSource& source, size_t buffer, const Message& layout,
                                     uint32_t codec_field, uint32_t count_field) {
  Memory& memory = source.reads.memory();
  const Buffer bytes = memory.Copy(source.BufferAt(buffer).GetAll(source.reads).bytes());
  const bool has_codec = layout.Has(codec_field);
  const uint64_t count = has_codec ? layout.Number(count_field) : bytes.size() / sizeof(uint16_t);
  if (count == 0) return std::nullopt;
  const Codec codec = has_codec ? ParseLevelCodec(layout.Blob(codec_field)) : Codec{.bits = 16};
  return LevelBlock{bytes, count, FixedValues::InBlock(codec, bytes.bytes(), count, memory)};
}

class ConstantPage final : public PageNode {
 public:
  // `value` is null if there is none.
  ConstantPage(const PageSource& source, Layers layers, NodePtr value,
               std::optional<LevelBlock> repetition, std::optional<LevelBlock> definition)
      : PageNode(source.type, source.page.length, std::move(layers)),
        value_(value ? value : nodes::MakeAllNull(source.type, ~uint64_t{0})),
        usual_code_(value ? 0 : std::min<uint16_t>(1, this->layers().max_definition())),
        repetition_(std::move(repetition)),
        definition_(std::move(definition)),
        row_starts_(source.reads.memory()) {
    const uint64_t entry_count = repetition_ ? repetition_->count : length();
    if (this->layers().has_lists() != repetition_.has_value() ||
        (definition_ && definition_->count != entry_count)) {
      ThrowMalformed();
    }
    if (repetition_) FindRowStarts();
  }

  uint64_t held_bytes() const { return row_starts_.size() * sizeof(uint64_t); }

  void ReadEntries(ReadSet& reads, const Rows& rows, Levels& levels,
                   Builder* values) const override {
    const size_t first = levels.size();
    if (!repetition_) {
      AppendLevels(rows, levels);
    } else {
      const uint64_t step = rows.is_range() ? rows.size() : 1;
      for (uint64_t i = 0; i < rows.size(); i += step) {
        AppendLevels(RowRange{row_starts_[rows[i]], row_starts_[rows[i] + step]}, levels);
      }
    }
    if (values == nullptr) return;
    const auto is_visible = [max = layers().max_visible()](uint16_t code) { return code <= max; };
    const uint64_t count =
        std::count_if(levels.definition.begin() + first, levels.definition.end(), is_visible);
    value_->Read(reads, RowRange{0, count}, *values);
  }

 private:
  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    value_->Read(reads, rows, out);
    out.ApplyValidity(LeafValidity(rows, reads.memory()));
  }

  bool TestEncoded(ReadSet& reads, const Predicate& predicate, const Rows& rows,
                   Bitmap& out) const override {
    value_->Test(reads, predicate, rows, out);
    ApplyNulls(predicate, LeafValidity(rows, reads.memory()), out);
    return true;
  }

  Validity LeafValidity(const Rows& rows, Memory& memory) const {
    Validity valid;
    if (definition_) definition_->values.TestForZero(rows, valid.emplace(memory));
    return valid;
  }

  void AppendLevels(const Rows& entries, Levels& out) const {
    out.AppendSame(usual_code_, entries.size());
    const auto decode = [&](const std::optional<LevelBlock>& block, Vec<uint16_t>& levels) {
      if (block)
        block->values.Decode(entries, reinterpret_cast<uint8_t*>(levels.end() - entries.size()));
    };
    decode(repetition_, out.repetition);
    decode(definition_, out.definition);
  }

  void FindRowStarts() {
    const uint16_t opening = layers().max_repetition();
    uint64_t entry = 0;
    repetition_->values.Visit(
        RowRange{0, repetition_->count}, [&](const void* block, size_t count) {
          for (const uint16_t level : std::span(static_cast<const uint16_t*>(block), count)) {
            if (level >= opening) row_starts_.Push(entry);
            ++entry;
          }
          // Checking as it goes stops a false count that takes no bytes.
          if (row_starts_.empty() || row_starts_[0] != 0 || row_starts_.size() > length())
            ThrowMalformed();
        });
    if (row_starts_.size() != length()) ThrowMalformed();
    row_starts_.Push(entry);
  }

  [[noreturn]] static void ThrowMalformed() {
    throw CorruptError("a page's levels do not match its rows");
  }

  NodePtr value_;
  uint16_t usual_code_;  // The definition of every entry, if the page stores none.
  std::optional<LevelBlock> repetition_;
  std::optional<LevelBlock> definition_;
  Vec<uint64_t> row_starts_;
};

}  // namespace

LoadedPage LoadConstantPage(const PageSource& source, const Message& layout) {
  Memory& memory = source.reads.memory();
  const std::vector<Region>& buffers = source.page.buffers;
  const bool in_buffer = buffers.size() % 2 == 1;
  if (buffers.size() > 3 || (in_buffer && layout.Has(6))) {
    throw CorruptError("a constant page has too many buffers");
  }
  NodePtr value;
  if (layout.Has(6)) value = Repeat(source.type, memory.Copy(layout.Blob(6)));
  if (in_buffer) {
    value = Repeat(source.type,
                   memory.Copy(ParseScalar(source.BufferAt(0).GetAll(source.reads).bytes())));
  }
  std::optional<LevelBlock> repetition;
  std::optional<LevelBlock> definition;
  if (buffers.size() >= 2) {
    repetition = LoadLevels(source, buffers.size() - 2, layout, 7, 9);
    definition = LoadLevels(source, buffers.size() - 1, layout, 8, 10);
  }
  std::vector<uint64_t> kinds = layout.Numbers(5);
  // A struct of no fields is always valid, though its page calls it null, at any depth.
  if (source.type->id == TypeId::kStruct && source.type->children.empty()) {
    value = nodes::MakeStruct({source.type}, ~uint64_t{0}, {});
    if (buffers.empty()) kinds.assign(source.nesting.size(), Layers::kValidItem);
  }
  const auto page =
      std::make_shared<ConstantPage>(source, Layers(kinds, source.nesting), std::move(value),
                                     std::move(repetition), std::move(definition));
  uint64_t held_bytes = page->held_bytes();
  for (const Region& buffer : buffers) held_bytes += buffer.size;
  return {page, held_bytes};
}

}  // namespace wimble::lance
