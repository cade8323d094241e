#pragma once

#include <atomic>

#include "lance/read/page_node.h"
#include "nodes/composites.h"

namespace wimble::lance {

// One column of a file, whose pages are parsed when they are first read, and kept in the cache.
class PagedColumn : public nodes::ChunkedNode {
 public:
  // It decodes to the plain form of `declared`.
  PagedColumn(const DataFile& file, TypePtr declared, std::vector<Page> pages);

  const TypePtr& declared_type() const { return declared_; }
  // For a dictionary: that type, with the items of its pages as its categories.
  TypePtr ReadCategories(Memory& memory) const;

  const std::vector<Page>& pages() const { return pages_; }
  uint64_t stored_bytes() const;

  nodes::NodePtr Chunk(ReadSet& reads, size_t page) const final;

 protected:
  const DataFile& file() const { return file_; }

 private:
  virtual LoadedPage Load(ReadSet& reads, size_t page) const = 0;
  virtual bool PlanLoading(ReadSet& /*reads*/, size_t /*page*/) const { return false; }

  bool PlanChunk(ReadSet& reads, size_t page, const Rows& rows) const final;

  const DataFile& file_;
  TypePtr declared_;
  std::vector<Page> pages_;
  nodes::Memo memo_;
  // A page that the cache has dropped since is merely loaded without a plan.
  mutable std::vector<std::atomic<bool>> was_loaded_;
};

// A field ready to read, and what the scan needs to know of it.
struct FieldTree {
  nodes::NodePtr node;
  std::vector<FieldTree> children;  // Of a struct whose fields have columns of their own.
  // The columns beneath it. Those as long as the node have pages that begin at its rows.
  std::vector<std::shared_ptr<const PagedColumn>> columns;
};

// Null in every row: a field that has no column in the file.
FieldTree MissingField(const TypePtr& type, uint64_t length);
FieldTree StructOf(const TypePtr& type, uint64_t length, std::vector<FieldTree> fields);

// These give `length` rows of the field's plain type: from version 2.1 on, and in version 2.0.
FieldTree ParseStructuralField(const Container& container, const SchemaField& field,
                               uint64_t length);
FieldTree ParseArrayField(const Container& container, const SchemaField& field, uint64_t length);

// Throws CorruptError unless it has that many rows.
void CheckLength(const PagedColumn& column, uint64_t length);

}  // namespace wimble::lance
