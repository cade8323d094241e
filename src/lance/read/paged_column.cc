#include "lance/read/paged_column.h"

#include "array/categories.h"
#include "nodes/plain.h"
#include "scan/splits.h"

namespace wimble::lance {
namespace {

constexpr uint64_t kLargePage = uint64_t{1} << 20;

nodes::ChunkIndex IndexPages(const std::vector<Page>& pages) {
  nodes::ChunkIndex index;
  for (const Page& page : pages) index.Add(page.length);
  // Keeps sums and products of lengths, offsets and widths from overflowing.
  if (index.row_count() >> 56 != 0) throw CorruptError("a column is impossibly long");
  return index;
}

}  // namespace

PagedColumn::PagedColumn(const DataFile& file, TypePtr declared, std::vector<Page> pages)
    : ChunkedNode({PlainType(declared), true}, IndexPages(pages)),
      file_(file),
      declared_(std::move(declared)),
      pages_(std::move(pages)),
      memo_(file),
      was_loaded_(pages_.size()) {}

TypePtr PagedColumn::ReadCategories(Memory& memory) const {
  // Beyond this they are data rather than categories, and too slow to read on opening.
  constexpr uint64_t kMostItems = uint64_t{1} << 20;
  const Schema schema = MakeSchema({{.type = declared_}});
  CategoryCollector collector(schema, memory);
  uint64_t count = 0;
  for (size_t page = 0; page < pages_.size(); ++page) {
    ReadSet reads(memory, Reuse::kSoon);
    const nodes::NodePtr items = Load(reads, page).items;
    if (!items) continue;
    count += items->length();
    if (count > kMostItems) return declared_;
    const Array no_rows{.type = declared_,
                        .children = {ReadArray(reads, *items, items->all_rows())}};
    collector.Observe({.type = schema.type, .children = {no_rows}});
  }
  return collector.Finish().type->children[0].type;
}

uint64_t PagedColumn::stored_bytes() const {
  uint64_t size = 0;
  for (const Page& page : pages_) {
    for (const Region& buffer : page.buffers) size += buffer.size;
  }
  return size;
}

nodes::NodePtr PagedColumn::Chunk(ReadSet& reads, size_t page) const {
  const auto load = [&] {
    LoadedPage loaded = Load(reads, page);
    was_loaded_[page].store(true, std::memory_order_relaxed);
    return loaded;
  };
  const auto loaded = memo_.Get(reads, page, load);
  // The scans' share of the cache is small, and each split of such a page would load it anew.
  if (loaded->held_bytes > kLargePage && pages_[page].length > kMaxSplitRows) {
    memo_.Get(Reuse::kLater, page, [&] { return *loaded; });
  }
  return loaded->node;
}

bool PagedColumn::PlanChunk(ReadSet& reads, size_t page, const Rows& /*rows*/) const {
  return !was_loaded_[page].load(std::memory_order_relaxed) && PlanLoading(reads, page);
}

FieldTree MissingField(const TypePtr& type, uint64_t length) {
  return {nodes::MakeAllNull(type, length)};
}

FieldTree StructOf(const TypePtr& type, uint64_t length, std::vector<FieldTree> fields) {
  FieldTree tree{.children = std::move(fields)};
  std::vector<nodes::NodePtr> nodes;
  for (const FieldTree& field : tree.children) {
    nodes.push_back(field.node);
    tree.columns.insert(tree.columns.end(), field.columns.begin(), field.columns.end());
  }
  tree.node = nodes::MakeStruct({type}, length, std::move(nodes));
  return tree;
}

void CheckLength(const PagedColumn& column, uint64_t length) {
  if (column.length() != length) {
    throw CorruptError("a column has {} rows, not {}", column.length(), length);
  }
}

}  // namespace wimble::lance
