// A node is an encoded array, or a layout of them, ready to decode. It is immutable, and holds the
// places of its bytes rather than the bytes. Its sizes have been checked against one another; its
// offsets, codes and text are checked as they are read.
#pragma once

#include <array>
#include <memory>

#include "array/flat_builders.h"
#include "array/predicate.h"
#include "base/function_ref.h"
#include "io/read_set.h"
#include "kernels/bitpack.h"
#include "nodes/dtype.h"

namespace wimble::nodes {

class Node;
using NodePtr = std::shared_ptr<const Node>;

// Room for one block of numbers of any primitive type.
struct alignas(kBufferAlignment) Block {
  std::array<uint64_t, kBlockRows> words;

  template <class T = uint8_t>
  T* As() {
    return reinterpret_cast<T*>(words.data());
  }
};

// Receives numbers in order, up to kBlockRows at a time, while they are in the first-level cache.
class BlockVisitor {
 public:
  template <class Visit>
  BlockVisitor(const Visit& visit) : visit_(visit) {}  // NOLINT(google-explicit-constructor)
  // For a visitor that appends to `destination`, and copies nothing that is there already.
  BlockVisitor(FunctionRef<void(const void*, size_t)> visit, FixedBuilder& destination)
      : visit_(visit), destination_(&destination) {}

  void operator()(const void* values, size_t count) const { visit_(values, count); }

  // Where best to make the next `count` values: in their final place if they have one.
  template <class T = uint8_t>
  T* Place(size_t count, Block& scratch) const {
    return destination_ != nullptr ? destination_->Spare<T>(count) : scratch.As<T>();
  }

 private:
  FunctionRef<void(const void* values, size_t count)> visit_;
  FixedBuilder* destination_ = nullptr;
};

class Node {
 public:
  Node(DType dtype, uint64_t length) : dtype_(std::move(dtype)), length_(length) {}
  virtual ~Node() = default;

  const DType& dtype() const { return dtype_; }
  uint64_t length() const { return length_; }
  RowRange all_rows() const { return {0, length_}; }
  // For a node of numbers.
  NumberType number() const { return dtype_.type->number().value(); }

  // The three ways to read rows, which must lie within length().

  // The builder's type is the node's, but for the layout of strings and lists and the width of
  // decimals.
  void Read(ReadSet& reads, const Rows& rows, Builder& out) const {
    if (!rows.empty()) Decode(reads, rows, out);
  }
  // For integers and floats. The values of null rows are arbitrary.
  Validity Visit(ReadSet& reads, const Rows& rows, BlockVisitor visit) const {
    return rows.empty() ? std::nullopt : DecodeBlocks(reads, rows, visit);
  }
  // Appends whether each row matches.
  void Test(ReadSet& reads, const Predicate& predicate, const Rows& rows, Bitmap& out) const;

  // Adds the bytes that reading the rows would fetch, as far as those held reveal them. Returns
  // whether any were missing. A node may leave out what it likes: that is fetched when it is read.
  bool Plan(ReadSet& reads, const Rows& rows) const {
    return !rows.empty() && AddReads(reads, rows);
  }

  // The same integers plus `addend`, wrapping, if this node can add it at no cost.
  virtual NodePtr Plus(uint64_t /*addend*/) const { return nullptr; }

 protected:
  // What an encoding implements. `rows` is never empty.
  virtual void Decode(ReadSet& reads, const Rows& rows, Builder& out) const = 0;
  // Optional. By default it decodes all the rows first.
  virtual Validity DecodeBlocks(ReadSet& reads, const Rows& rows, BlockVisitor visit) const;
  // Optional: tests without decoding, or declines and appends nothing.
  virtual bool TestEncoded(ReadSet& /*reads*/, const Predicate& /*predicate*/, const Rows& /*rows*/,
                           Bitmap& /*out*/) const {
    return false;
  }

  // Optional.
  virtual bool AddReads(ReadSet& /*reads*/, const Rows& /*rows*/) const { return false; }

  void DecodeAndTest(ReadSet& reads, const Predicate& predicate, const Rows& rows,
                     Bitmap& out) const;

 private:
  DType dtype_;
  uint64_t length_;
};

// A node of integers or floats that implements DecodeBlocks, and gets Decode from it.
class NumberNode : public Node {
 public:
  using Node::Node;

 protected:
  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override;
  Validity DecodeBlocks(ReadSet& reads, const Rows& rows, BlockVisitor visit) const override = 0;
};

// Visits values that lie side by side.
void VisitInBlocks(const uint8_t* values, size_t width, uint64_t count, BlockVisitor visit);

// Decodes into `type`, by default the node's own.
Array ReadArray(ReadSet& reads, const Node& node, const Rows& rows, const TypePtr& type = nullptr);

// Decodes non-nullable integers. A negative one becomes too large for any check of bounds to pass.
Vec<uint64_t> ReadIndices(ReadSet& reads, const Node& node, const Rows& rows);

// Decodes non-nullable booleans.
Bitmap ReadBits(ReadSet& reads, const Node& node, const Rows& rows);

// One node's or layout's entries in its file's cache.
class Memo {
 public:
  explicit Memo(const DataFile& file);

  // See CacheScope::Get.
  template <class Make>
  auto Get(const ReadSet& reads, uint64_t part, const Make& make) const {
    return Get(reads.reuse(), part, make);
  }
  template <class Make>
  auto Get(Reuse reuse, uint64_t part, const Make& make) const {
    return cache_->Get({object_, part}, reuse, make);
  }

 private:
  const CacheScope* cache_;
  uint64_t object_;
};

}  // namespace wimble::nodes
