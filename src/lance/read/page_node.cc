#include "lance/read/page_node.h"

#include "nodes/plain.h"

namespace wimble::lance {
namespace {

//   1 the layout of the descriptors   2 layers
LoadedPage LoadBlobPage(const PageSource& source, const Message& layout) {
  const Bytes inner = layout.Blob(1);
  if (Message(inner).Has(static_cast<uint32_t>(LayoutArm::kBlob)))
    throw CorruptError("a blob page lies within another");
  const Nesting flat{false};
  LoadedPage loaded =
      LoadPage({source.file, source.page, BlobDescriptorType(), flat, source.reads}, inner);
  loaded.node = MakeBlobPage(source.type, loaded.node, Layers(layout.Numbers(2), source.nesting),
                             source.file, source.page.payloads);
  return loaded;
}

}  // namespace

Levels PageNode::ReadLeaf(ReadSet& reads, const Rows& rows, Builder& out) const {
  Levels levels(reads.memory());
  ReadEntries(reads, rows, levels, &out);
  if (layers_.MayBeNull(0)) out.ApplyValidity(layers_.ValidityOf(0, levels));
  return levels;
}

void PageNode::ReadValidity(ReadSet& reads, const Rows& rows, size_t layer, Bitmap& out) const {
  Levels levels(reads.memory());
  ReadEntries(reads, rows, levels, nullptr);
  out.Append(layers_.ValidityOf(layer, levels));
}

nodes::StoredBuffer PageSource::BufferAt(size_t index) const {
  if (index >= page.buffers.size()) throw CorruptError("a page has too few buffers");
  return {file, page.buffers[index]};
}

LoadedPage LoadPage(const PageSource& source, Bytes page_layout) {
  const Message message(page_layout);
  const uint32_t number = message.LastField();
  const auto arm = static_cast<LayoutArm>(number);
  const Message layout(message.Blob(number));
  if (arm == LayoutArm::kMiniBlock) return LoadMiniBlockPage(source, layout);
  if (arm == LayoutArm::kConstant) return LoadConstantPage(source, layout);
  if (arm == LayoutArm::kFullZip) return LoadFullZipPage(source, layout);
  if (arm == LayoutArm::kBlob) return LoadBlobPage(source, layout);
  if (number == 0) throw CorruptError("a page has no layout");
  throw UnsupportedError("page layout {} is not supported", number);
}

bool PlanLoadingPage(const DataFile& file, const Page& page, ReadSet& reads) {
  // Bulk of this size is fetched with the tables, to spare a round trip.
  constexpr uint64_t kSmallBuffer = uint64_t{64} << 10;
  const auto arm = static_cast<LayoutArm>(Message(page.encoding).LastField());
  bool missing = false;
  for (size_t i = 0; i < page.buffers.size(); ++i) {
    const Region& buffer = page.buffers[i];
    const bool is_bulk = arm == LayoutArm::kFullZip || (arm != LayoutArm::kConstant && i == 1);
    if (!is_bulk || buffer.size <= kSmallBuffer)
      missing |= reads.Add(file, buffer, {0, buffer.size});
  }
  return missing;
}

nodes::NodePtr MakeFlatValues(const TypePtr& type, uint64_t length, nodes::StoredBuffer values) {
  if (CeilDiv(CheckedMultiply(length, PlainBits(*type)), 8) > values.size()) {
    throw CorruptError("a buffer is too small for its values");
  }
  if (type->id == TypeId::kBool) return nodes::MakeBits({type}, length, 0, std::move(values));
  if (!type->number()) return MakeZippedValues(type, length, std::move(values));
  return nodes::MakePrimitive({type}, length, *type->number(), std::move(values));
}

}  // namespace wimble::lance
