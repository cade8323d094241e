// The deleted rows of a fragment, by their offsets in it.
#pragma once

#include <memory>
#include <optional>

#include "codecs/roaring.h"
#include "table/draft.h"

namespace wimble::table {

// Empty if there are none. Checked against the fragment's counts, and cached.
std::shared_ptr<const Roaring> DeletedRows(const Table& table, const FragmentEntry& fragment);

bool HasChecksum(const DeletionEntry& deletions);

// Reads a deletion file only if the manifest gives no count.
uint64_t CountLiveRows(const Table& table, size_t position);
uint64_t CountLiveRows(const Table& table);

// The fragment with exactly these rows deleted, or nothing if they are all of them. Thread-safe.
std::optional<FragmentEntry> WithDeletedRows(Draft& draft, FragmentEntry fragment,
                                             const Roaring& deleted);

}  // namespace wimble::table
