// A blob page holds a position and a size for each value, whose bytes lie elsewhere in the file.
//
// A size of 0 is an empty value at position 0, and otherwise a null. From version 2.1 that position
// is the definition level << 16.

#include "lance/read/page_node.h"
#include "lance/read/strings.h"

namespace wimble::lance {
namespace {

class BlobPage final : public PageNode {
 public:
  BlobPage(const TypePtr& type, nodes::NodePtr descriptors, Layers layers, const DataFile& file,
           const Region& payloads)
      : PageNode(type, descriptors->length(), std::move(layers)),
        descriptors_(std::move(descriptors)),
        payloads_(file, payloads),
        payloads_offset_(payloads.offset) {}

  void ReadEntries(ReadSet& reads, const Rows& rows, Levels& levels,
                   Builder* values) const override {
    const Array descriptors = nodes::ReadArray(reads, *descriptors_, rows);
    for (uint64_t i = 0; i < rows.size(); ++i) {
      const ByteRange place = PlaceAt(descriptors, i);
      const bool is_null = place.size == 0 && place.offset != 0;
      levels.AppendSame(is_null ? std::clamp<uint64_t>(place.offset >> 16, 1, kAnyLevel) : 0, 1);
    }
    if (values == nullptr) return;
    if (!dtype().type->is_text()) return values->Append(descriptors);
    TextJoiner text(nullptr, rows.size(), reads.memory());
    for (uint64_t i = 0; i < rows.size(); ++i) {
      text.Add(payloads_.Get(reads, PayloadAt(descriptors, i)).bytes());
    }
    text.AppendTo(*values);
  }

 private:
  bool AddReads(ReadSet& reads, const Rows& rows) const override {
    if (descriptors_->Plan(reads, rows)) return true;
    if (!dtype().type->is_text()) return false;
    const Array descriptors = nodes::ReadArray(reads, *descriptors_, rows);
    bool missing = false;
    for (uint64_t i = 0; i < rows.size(); ++i) {
      missing |= payloads_.Plan(reads, PayloadAt(descriptors, i));
    }
    return missing;
  }

  static ByteRange PlaceAt(const Array& descriptors, uint64_t row) {
    return {descriptors.children[0].values.As<uint64_t>()[row],
            descriptors.children[1].values.As<uint64_t>()[row]};
  }

  ByteRange PayloadAt(const Array& descriptors, uint64_t row) const {
    const ByteRange place = PlaceAt(descriptors, row);
    return place.size == 0 ? ByteRange() : ByteRange{place.offset - payloads_offset_, place.size};
  }

  nodes::NodePtr descriptors_;
  nodes::StoredBuffer payloads_;
  uint64_t payloads_offset_;
};

}  // namespace

const TypePtr& BlobDescriptorType() {
  static const TypePtr kType = MakeStructType(
      {{"position", MakeType(TypeId::kUInt64)}, {"size", MakeType(TypeId::kUInt64)}});
  return kType;
}

nodes::NodePtr MakeBlobPage(const TypePtr& type, nodes::NodePtr descriptors, Layers layers,
                            const DataFile& file, const Region& payloads) {
  if (layers.has_lists()) throw UnsupportedError("lists of blobs are not supported");
  const auto is_u64 = [](const Field& field) { return field.type->id == TypeId::kUInt64; };
  if (!type->is_text() && (type->id != TypeId::kStruct || type->children.size() != 2 ||
                           !std::ranges::all_of(type->children, is_u64))) {
    throw CorruptError("a blob page cannot hold {}", ToString(*type));
  }
  return std::make_shared<BlobPage>(type, std::move(descriptors), std::move(layers), file,
                                    payloads);
}

}  // namespace wimble::lance
