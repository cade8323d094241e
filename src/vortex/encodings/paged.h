// What pco and zstd share. Both store only the valid values, in pages that each decode as a whole.
#pragma once

#include <vector>

#include "vortex/segment.h"

namespace wimble::vortex {

// One page of values, none of them null.
class PageNode : public Node {
 public:
  PageNode(const ArrayParser& in, uint64_t length)
      : Node(in.dtype().NonNullable(), length), memo_(in.file()) {}

 protected:
  virtual void DecodePage(ReadSet& reads, Builder& out) const = 0;

 private:
  // A page that is read in part is kept, for whoever reads the rest.
  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const final;

  Memo memo_;
};

// Takes the validity, if there is one, and spreads the pages' values over the valid rows.
NodePtr SpreadPages(ArrayParser& in, std::vector<NodePtr> pages);

}  // namespace wimble::vortex
