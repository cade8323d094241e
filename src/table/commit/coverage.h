// Keeps indexes right through a commit without reading them, by editing which fragments they cover.
// Covering less only makes a query slower; covering more can lose rows.
#pragma once

#include <span>
#include <vector>

#include "codecs/roaring.h"
#include "table/format/transaction.h"

namespace wimble::table {

// The fields that `after` has in another file or column than `before` has, if at all. Sorted.
std::vector<int32_t> RewrittenFields(const FragmentEntry& before, const FragmentEntry& after);

// Takes the fragment out of each index that depends on one of the sorted `fields`.
void Uncover(uint64_t fragment_id, std::span<const int32_t> fields, const FieldList& schema,
             std::vector<IndexEntry>& indexes, const FragmentList& fragments);

// True also where that is not known.
bool MayCover(const IndexEntry& index, uint64_t fragment_id);

// Only then can an index that covers these fragments go on to cover the group's new ones.
bool CoversWhole(const Roaring& covered, const op::Rewrite::Group& group);
// Lets the indexes that are still right for the rewritten rows cover their new fragments.
void CarryCoverage(const op::Rewrite& rewrite, Manifest& manifest);

}  // namespace wimble::table
