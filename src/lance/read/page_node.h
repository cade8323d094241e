// A page of a leaf column of version 2.1 or later, ready to decode.
#pragma once

#include "base/protobuf.h"
#include "lance/container.h"
#include "lance/read/levels.h"
#include "nodes/node.h"
#include "nodes/stored_buffer.h"

namespace wimble::lance {

// Its rows are the column's. Outside any list they are the leaf's too, and it reads as any node.
class PageNode : public nodes::Node {
 public:
  PageNode(TypePtr type, uint64_t length, Layers layers)
      : Node({std::move(type), true}, length), layers_(std::move(layers)) {}

  const Layers& layers() const { return layers_; }

  // Appends the levels of `rows`, which is not empty. Unless `values` is null, it gets a value for
  // each visible entry, whose validity is left to the caller.
  virtual void ReadEntries(ReadSet& reads, const Rows& rows, Levels& levels,
                           Builder* values) const = 0;

  // Appends the leaf's values with their nulls, and returns the rows' levels.
  Levels ReadLeaf(ReadSet& reads, const Rows& rows, Builder& out) const;

  // Appends whether each row is valid at a layer that lies outside any list.
  virtual void ReadValidity(ReadSet& reads, const Rows& rows, size_t layer, Bitmap& out) const;

 protected:
  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    ReadLeaf(reads, rows, out);
  }

 private:
  Layers layers_;
};

// A page's node, as the cache holds it.
struct LoadedPage {
  nodes::NodePtr node;
  uint64_t held_bytes = 0;  // By its tables and its dictionary.
  nodes::NodePtr items;     // Of its dictionary, if it has one.

  uint64_t size_bytes() const { return held_bytes + 1024; }
};

// What a page is parsed from.
struct PageSource {
  const DataFile& file;
  const Page& page;
  const TypePtr& type;  // The leaf's, plain.
  const Nesting& nesting;
  ReadSet& reads;

  // Throws CorruptError if there is no such buffer.
  nodes::StoredBuffer BufferAt(size_t index) const;
};

// Each of these gives a PageNode, and reads what must be known to find a row.
LoadedPage LoadPage(const PageSource& source, Bytes page_layout);
LoadedPage LoadMiniBlockPage(const PageSource& source, const Message& layout);
LoadedPage LoadFullZipPage(const PageSource& source, const Message& layout);
LoadedPage LoadConstantPage(const PageSource& source, const Message& layout);

// Plans the reads of LoadPage.
bool PlanLoadingPage(const DataFile& file, const Page& page, ReadSet& reads);

// Values of a fixed size, of any type, that lie side by side with no nulls.
nodes::NodePtr MakeFlatValues(const TypePtr& type, uint64_t length, nodes::StoredBuffer values);
nodes::NodePtr MakeZippedValues(const TypePtr& type, uint64_t length, nodes::StoredBuffer values);

// Values that lie elsewhere in the file. `descriptors` has the type of BlobDescriptorType(), and
// `type` is either a binary type or that one.
const TypePtr& BlobDescriptorType();
nodes::NodePtr MakeBlobPage(const TypePtr& type, nodes::NodePtr descriptors, Layers layers,
                            const DataFile& file, const Region& payloads);

}  // namespace wimble::lance
