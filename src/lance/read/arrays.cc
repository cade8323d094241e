// Version 2.0 lays out pages much as Arrow does. Every field has a column: a struct's is empty, and
// a list's holds its offsets. A page is a tree of ArrayEncoding messages:
//
//   flat            1 bits of a value   2 buffer (1 index, 2 scope)   3 compression (1 name)
//   nullable        1 none null (1 values), 2 some (1 validity, 2 values), or 3 all
//   fixed-size list 1 size   2 items
//   list            1 ends   2 null adjustment   3 count of items, which follow the last page's
//   binary          1 ends   2 bytes   3 null adjustment
//   dictionary      1 indices   2 items   3 their count
//   FSST            1 the codes, as binary   2 symbol table
//   packed struct   2 buffer
//
// An end at or above the null adjustment marks a null, and is too large by that much.

#include "lance/read/paged_column.h"
#include "lance/read/strings.h"
#include "nodes/plain.h"
#include "nodes/varbin.h"

namespace wimble::lance {
namespace {

using nodes::NodePtr;
using nodes::StoredBuffer;

struct ArrayArm {
  enum : uint32_t {
    kFlat = 1,
    kNullable = 2,
    kFixedSizeList = 3,
    kList = 4,
    kBinary = 6,
    kDictionary = 7,
    kFsst = 8,
    kPackedStruct = 9,
  };
};
enum Nulls : uint32_t { kNoNulls = 1, kSomeNulls = 2, kAllNulls = 3 };
constexpr uint32_t kBlobColumn = 3;  // An arm of ColumnEncoding.

// Ends as the offsets that other nodes take: from `base`, and with one more row.
class OffsetsNode final : public nodes::NumberNode {
 public:
  OffsetsNode(NodePtr ends, uint64_t null_adjustment, uint64_t base)
      : NumberNode(nodes::DType::Of(kNumberTypeOf<uint64_t>), ends->length() + 1),
        ends_(std::move(ends)),
        null_adjustment_(null_adjustment),
        base_(base) {}

 private:
  static Rows RowsOfEnds(const Rows& rows) {
    return (rows[0] == 0 ? rows.Slice(1, rows.size() - 1) : rows).Minus(1);
  }

  Validity DecodeBlocks(ReadSet& reads, const Rows& rows,
                        nodes::BlockVisitor visit) const override {
    if (rows[0] == 0) visit(&base_, 1);
    nodes::Block offsets;
    ends_->Visit(reads, RowsOfEnds(rows), [&](const void* values, size_t count) {
      const auto* ends = static_cast<const uint64_t*>(values);
      for (size_t i = 0; i < count; ++i) {
        offsets.words[i] = base_ + ends[i] - (ends[i] >= null_adjustment_ ? null_adjustment_ : 0);
      }
      visit(offsets.As(), count);
    });
    return std::nullopt;
  }

  bool AddReads(ReadSet& reads, const Rows& rows) const override {
    return ends_->Plan(reads, RowsOfEnds(rows));
  }

  NodePtr ends_;
  uint64_t null_adjustment_;
  uint64_t base_;
};

// Whether each end is that of a valid row.
class ValidEndsNode final : public nodes::Node {
 public:
  ValidEndsNode(NodePtr ends, uint64_t null_adjustment)
      : Node({MakeType(TypeId::kBool)}, ends->length()),
        is_valid_{ends->dtype().type, IntegerRange{0, Int128{null_adjustment} - 1}},
        ends_(std::move(ends)) {}

 private:
  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    ends_->Test(reads, is_valid_, rows, out.As<BoolBuilder>().bits());
  }

  Predicate is_valid_;
  NodePtr ends_;
};

class FsstNode final : public nodes::Node {
 public:
  FsstNode(TypePtr type, NodePtr codes, std::shared_ptr<const FsstDecoder> symbols)
      : Node({std::move(type), true}, codes->length()),
        codes_(std::move(codes)),
        symbols_(std::move(symbols)) {}

 private:
  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    const Array codes = nodes::ReadArray(reads, *codes_, rows);
    TextJoiner text(symbols_.get(), rows.size(), reads.memory());
    for (uint64_t i = 0; i < codes.length; ++i) text.Add(AsBytes(codes.BytesAt(i)));
    text.AppendTo(out);
    out.ApplyValidity(codes.CopyValidity(reads.memory()));
  }

  bool AddReads(ReadSet& reads, const Rows& rows) const override {
    return codes_->Plan(reads, rows);
  }

  NodePtr codes_;
  std::shared_ptr<const FsstDecoder> symbols_;
};

// The arm of a page's encoding, which must be `wanted`.
Message ArmOf(Bytes encoding, uint32_t wanted) {
  const Message message(encoding);
  if (!message.Has(wanted)) throw CorruptError("a page's encoding does not suit its field");
  return Message(message.Blob(wanted));
}

class ArrayParser {
 public:
  ArrayParser(const DataFile& file, const Page& page, ReadSet& reads, bool is_dictionary)
      : file_(file), page_(page), reads_(reads), is_dictionary_(is_dictionary) {}

  uint64_t held_bytes() const { return held_bytes_; }
  const NodePtr& items() const { return items_; }

  NodePtr Parse(Bytes encoding, const TypePtr& type, uint64_t length) {
    if (++nodes_ > 4 * kMaxTypeDepth) throw CorruptError("a page's encoding is too large");
    const Message message(encoding);
    const uint32_t number = message.LastField();
    const Message arm(message.Blob(number));
    switch (number) {
      case ArrayArm::kFlat:
        Require(type->children.empty() && arm.Number(1) == PlainBits(*type), *type);
        return MakeFlatValues(type, length, FlatBuffer(arm));
      case ArrayArm::kNullable:
        return ParseNullable(arm, type, length);
      case ArrayArm::kFixedSizeList:
        Require(type->id == TypeId::kFixedSizeList && arm.Number(1) == type->size, *type);
        return nodes::MakeFixedSizeList(
            {type}, length,
            Parse(arm.Blob(2), type->children[0].type, CheckedMultiply(length, type->size)));
      case ArrayArm::kBinary:
        return ParseBinary(arm, type, length);
      case ArrayArm::kDictionary:
        return ParseDictionary(arm, type, length);
      case ArrayArm::kFsst:
        Require(type->is_text(), *type);
        return std::make_shared<FsstNode>(type,
                                          Parse(arm.Blob(1), MakeType(TypeId::kBinary), length),
                                          ParseSymbolTable(arm.Blob(2)));
      case ArrayArm::kPackedStruct:
        Require(type->id == TypeId::kStruct, *type);
        return MakeFlatValues(type, length, PageBuffer(arm.Blob(2)));
      default:
        throw UnsupportedError("array encoding {} is not supported here", number);
    }
  }

  NodePtr ParseList(const TypePtr& type, NodePtr items, uint64_t first_item) {
    const Message list = ArmOf(page_.encoding, ArrayArm::kList);
    const NodePtr ends = Parse(list.Blob(1), MakeType(TypeId::kUInt64), page_.length);
    const auto offsets = std::make_shared<OffsetsNode>(ends, list.Number(2), first_item);
    return nodes::WithValidity(nodes::MakeList({type}, std::move(items), offsets),
                               std::make_shared<ValidEndsNode>(ends, list.Number(2)));
  }

 private:
  static void Require(bool fits, const Type& type) {
    if (!fits) throw CorruptError("a page's encoding cannot hold {}", ToString(type));
  }

  StoredBuffer PageBuffer(Bytes reference) const {
    const Message buffer(reference);
    if (buffer.Number(2) != 0) throw UnsupportedError("buffers outside a page are not supported");
    if (buffer.Number(1) >= page_.buffers.size()) throw CorruptError("a page has too few buffers");
    return {file_, page_.buffers[buffer.Number(1)]};
  }

  StoredBuffer FlatBuffer(const Message& flat) {
    StoredBuffer stored = PageBuffer(flat.Blob(2));
    const std::string_view scheme = AsText(Message(flat.Blob(3)).Blob(1));
    if (scheme.empty() || scheme == "none") return stored;
    if (scheme != "lz4" && scheme != "zstd") {
      throw UnsupportedError("a page's compression scheme is not supported");
    }
    const Buffer plain = Decompress(scheme == "lz4" ? Compression::kLz4 : Compression::kZstd,
                                    stored.GetAll(reads_).bytes(), reads_.memory());
    held_bytes_ += plain.size();
    return {file_, plain};
  }

  NodePtr ParseNullable(const Message& nullable, const TypePtr& type, uint64_t length) {
    if (nullable.Has(kAllNulls)) return nodes::MakeAllNull(type, length);
    if (nullable.Has(kNoNulls))
      return Parse(Message(nullable.Blob(kNoNulls)).Blob(1), type, length);
    const Message some(nullable.Blob(kSomeNulls));
    NodePtr validity = Parse(some.Blob(1), MakeType(TypeId::kBool), length);
    return nodes::WithValidity(Parse(some.Blob(2), type, length), std::move(validity));
  }

  NodePtr ParseBinary(const Message& binary, const TypePtr& type, uint64_t length) {
    Require(type->is_text(), *type);
    const NodePtr ends = Parse(binary.Blob(1), MakeType(TypeId::kUInt64), length);
    return std::make_shared<nodes::VarBinNode>(
        nodes::DType{type}, FlatBuffer(ArmOf(binary.Blob(2), ArrayArm::kFlat)),
        std::make_shared<OffsetsNode>(ends, binary.Number(3), 0),
        std::make_shared<ValidEndsNode>(ends, binary.Number(3)));
  }

  // The type of indices that may be nullable.
  static const TypePtr& IndexType(Bytes encoding) {
    const Message message(encoding);
    if (message.Has(ArrayArm::kNullable)) {
      const Message nullable(message.Blob(ArrayArm::kNullable));
      if (nullable.Has(kAllNulls)) return MakeType(TypeId::kUInt8);
      const uint32_t nulls = nullable.Has(kNoNulls) ? kNoNulls : kSomeNulls;
      encoding = Message(nullable.Blob(nulls)).Blob(nulls == kNoNulls ? 1 : 2);
    }
    const uint64_t bits = ArmOf(encoding, ArrayArm::kFlat).Number(1);
    if (!std::has_single_bit(bits) || bits < 8 || bits > 64) {
      throw CorruptError("integers cannot have {} bits", bits);
    }
    return MakeNumberType({NumberKind::kUnsigned, static_cast<uint8_t>(bits / 8)});
  }

  // Unless the field is a dictionary itself, index 0 is a null and the items follow.
  NodePtr ParseDictionary(const Message& dictionary, const TypePtr& type, uint64_t length) {
    const bool from_zero = std::exchange(is_dictionary_, false);
    NodePtr indices = Parse(dictionary.Blob(1), IndexType(dictionary.Blob(1)), length);
    NodePtr items = Parse(dictionary.Blob(2), type, static_cast<uint32_t>(dictionary.Number(3)));
    items_ = items;
    if (!from_zero) items = nodes::MakeChunked({type, true}, {nodes::MakeAllNull(type, 1), items});
    return nodes::MakeDictionary({type, true}, std::move(indices), std::move(items), file_);
  }

  const DataFile& file_;
  const Page& page_;
  ReadSet& reads_;
  bool is_dictionary_;
  NodePtr items_;  // Of its dictionary.
  size_t nodes_ = 0;
  uint64_t held_bytes_ = 0;
};

class ValueColumn final : public PagedColumn {
 public:
  ValueColumn(const DataFile& file, const TypePtr& type, ColumnPages column)
      : PagedColumn(file, type, std::move(column.pages)),
        is_dictionary_(type->id == TypeId::kDictionary),
        is_blob_(Message(column.encoding).Has(kBlobColumn)) {}

 private:
  LoadedPage Load(ReadSet& reads, size_t number) const override {
    const Page& page = pages()[number];
    ArrayParser parser(file(), page, reads, is_dictionary_);
    NodePtr node =
        parser.Parse(page.encoding, is_blob_ ? BlobDescriptorType() : dtype().type, page.length);
    if (is_blob_)
      node = MakeBlobPage(dtype().type, node, Layers::Flat(true), file(), page.payloads);
    return {node, parser.held_bytes(), parser.items()};
  }

  bool is_dictionary_;
  bool is_blob_;
};

class ListColumn final : public PagedColumn {
 public:
  // `first_items` has the place among the items of each page's first.
  ListColumn(const DataFile& file, TypePtr type, std::vector<Page> pages, NodePtr items,
             nodes::ChunkIndex first_items)
      : PagedColumn(file, std::move(type), std::move(pages)),
        items_(std::move(items)),
        first_items_(std::move(first_items)) {}

 private:
  LoadedPage Load(ReadSet& reads, size_t number) const override {
    ArrayParser parser(file(), pages()[number], reads, false);
    return {parser.ParseList(dtype().type, items_, first_items_.start(number)),
            parser.held_bytes()};
  }

  NodePtr items_;
  nodes::ChunkIndex first_items_;
};

FieldTree ParseListField(const Container& container, const SchemaField& field, uint64_t length) {
  std::vector<Page> pages = container.ParsePages(*field.column).pages;
  nodes::ChunkIndex first_items;
  for (const Page& page : pages) first_items.Add(ArmOf(page.encoding, ArrayArm::kList).Number(3));
  FieldTree items = ParseArrayField(container, field.children[0], first_items.row_count());
  const auto column = std::make_shared<ListColumn>(container.file(), PlainType(field.arrow.type),
                                                   std::move(pages), items.node, first_items);
  CheckLength(*column, length);
  items.columns.push_back(column);
  return {column, {}, std::move(items.columns)};
}

}  // namespace

FieldTree ParseArrayField(const Container& container, const SchemaField& field, uint64_t length) {
  const TypePtr type = PlainType(field.arrow.type);
  if (!field.column) return MissingField(type, length);
  if (field.arrow.type->shape() == Shape::kList) return ParseListField(container, field, length);
  if (field.arrow.type->id == TypeId::kStruct && !field.is_packed_struct() && !field.is_blob()) {
    std::vector<FieldTree> fields;
    for (const SchemaField& child : field.children) {
      fields.push_back(ParseArrayField(container, child, length));
    }
    return StructOf(type, length, std::move(fields));
  }
  const auto column = std::make_shared<ValueColumn>(container.file(), field.arrow.type,
                                                    container.ParsePages(*field.column));
  CheckLength(*column, length);
  return {column, {}, {column}};
}

}  // namespace wimble::lance
