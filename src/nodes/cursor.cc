#include "nodes/cursor.h"

#include <algorithm>

#include "array/convert.h"

namespace wimble::nodes {
namespace {

// Whether nodes of the stored type can write straight into a builder of the wanted one.
bool DecodesAs(const Type& stored, const Type& wanted, DecimalWidths decimals) {
  if (stored.is_text()) return wanted.is_text();
  if (stored.is_decimal())
    return decimals == DecimalWidths::kAny ? wanted.is_decimal() : stored.id == wanted.id;
  if (stored.number()) return stored.number() == wanted.number();
  return stored.shape() == wanted.shape() && stored.size == wanted.size &&
         std::equal(stored.children.begin(), stored.children.end(), wanted.children.begin(),
                    wanted.children.end(), [&](const Field& a, const Field& b) {
                      return DecodesAs(*a.type, *b.type, decimals);
                    });
}

class NodeCursor final : public Cursor {
 public:
  NodeCursor(const Node& node, ReadSet& reads, DecimalWidths decimals)
      : node_(node), reads_(reads), decimals_(decimals) {}

  void Read(const Rows& rows, Builder& out) override {
    if (DecodesAs(*node_.dtype().type, *out.type(), decimals_))
      return node_.Read(reads_, rows, out);
    out.Append(Convert(ReadArray(reads_, node_, rows), out.type(), reads_.memory()));
  }

  bool Test(const Predicate& predicate, const Rows& rows, Bitmap& out) override {
    if (!DecodesAs(*node_.dtype().type, *predicate.type, decimals_)) return false;
    if (!std::holds_alternative<Opaque>(predicate.test)) {
      node_.Test(reads_, predicate, rows, out);
      return true;
    }
    // A function may fail on a value that no row shows: one under a null, or unused in a
    // dictionary.
    Bitmap matches(reads_.memory());
    try {
      node_.Test(reads_, predicate, rows, matches);
    } catch (const InvalidArgumentError&) {
      return false;
    }
    out.Append(matches);
    return true;
  }

 private:
  const Node& node_;
  ReadSet& reads_;
  DecimalWidths decimals_;
};

}  // namespace

std::unique_ptr<Cursor> OpenCursor(const Node& node, ReadSet& reads, DecimalWidths decimals) {
  return std::make_unique<NodeCursor>(node, reads, decimals);
}

}  // namespace wimble::nodes
