#include "lance/column.h"

#include "lance/read/paged_column.h"
#include "nodes/cursor.h"
#include "scan/splits.h"

namespace wimble::lance {
namespace {

// A page's start is worth a split of its own only after this many rows.
constexpr uint64_t kMinSplitRows = 8192;
// Wide rows are cut into splits of about this many stored bytes, however large their pages are.
constexpr uint64_t kSplitBytes = uint64_t{8} << 20;

class FieldColumn final : public Column {
 public:
  FieldColumn(std::shared_ptr<const Container> container, FieldTree tree)
      : container_(std::move(container)), tree_(std::move(tree)) {}

  void AddBoundaries(std::vector<uint64_t>& rows) const override {
    const uint64_t length = tree_.node->length();
    const size_t first = rows.size();
    uint64_t size = 0;
    for (const auto& column : tree_.columns) size += column->stored_bytes();
    const uint64_t pieces = std::min(size, container_->file().input().size()) / kSplitBytes;
    if (pieces > 1 && length / pieces < kMaxSplitRows / 2) {
      const uint64_t step = CeilDiv(length, pieces);
      for (uint64_t row = step; row < length; row += step) rows.push_back(row);
    }
    if (rows.size() == first) AddPageStarts(rows);
  }

  // Nearby, the decoders read each piece as they come to it.
  void Plan(const Rows& rows, ReadSet& reads) const override {
    if (container_->file().traits().remote) tree_.node->Plan(reads, rows);
  }

  std::unique_ptr<Cursor> Open(ReadSet& reads) const override {
    return nodes::OpenCursor(*tree_.node, reads, nodes::DecimalWidths::kOwn);
  }

  std::shared_ptr<const Column> Child(size_t index) const override {
    if (index >= tree_.children.size()) return nullptr;
    return std::make_shared<FieldColumn>(container_, tree_.children[index]);
  }

 private:
  void AddPageStarts(std::vector<uint64_t>& rows) const {
    for (const auto& column : tree_.columns) {
      if (column->length() != tree_.node->length()) continue;
      uint64_t last = 0;
      for (size_t page = 1; page < column->pages().size(); ++page) {
        const uint64_t start = column->index().start(page);
        if (start - last >= kMinSplitRows) rows.push_back(last = start);
      }
    }
  }

  std::shared_ptr<const Container> container_;
  FieldTree tree_;
};

FieldTree ParseTree(const Container& container, const SchemaField& field) {
  const auto parse = container.version() == Version::k2_0 ? ParseArrayField : ParseStructuralField;
  return parse(container, field, container.row_count());
}

TypePtr AddCategories(const SchemaField& field, const FieldTree& tree, Memory& memory) {
  if (field.arrow.type->id == TypeId::kDictionary) {
    const auto column =
        std::ranges::find(tree.columns, field.arrow.type, &PagedColumn::declared_type);
    return column == tree.columns.end() ? field.arrow.type : (*column)->ReadCategories(memory);
  }
  Type type = *field.arrow.type;
  if (type.children.size() != field.children.size()) return field.arrow.type;
  for (size_t i = 0; i < type.children.size(); ++i) {
    type.children[i].type = AddCategories(field.children[i], tree, memory);
  }
  return MakeType(std::move(type));
}

}  // namespace

TypePtr TypeWithCategories(const Container& container, const SchemaField& field, Memory& memory) {
  if (PlainType(field.arrow.type) == field.arrow.type) return field.arrow.type;
  return AddCategories(field, ParseTree(container, field), memory);
}

std::shared_ptr<const Column> MakeColumn(std::shared_ptr<const Container> container,
                                         const SchemaField& field) {
  FieldTree tree = ParseTree(*container, field);
  return std::make_shared<FieldColumn>(std::move(container), std::move(tree));
}

}  // namespace wimble::lance
