// Feature flags. A manifest has one word for readers and one for writers: a bit that is not
// understood forbids opening the version, or changing the table.
#pragma once

#include "table/format/manifest.h"

namespace wimble::table {

enum Flag : uint64_t {
  kDeletionFiles = 1U << 0,
  kStableRowIds = 1U << 1,
  kOldFileMarker = 1U << 2,
  kHasConfig = 1U << 3,
  kBasePaths = 1U << 4,
  kNoTransactionFile = 1U << 5,
  kCoveringIndexes = 1U << 7,
  kMixedFileVersions = 1U << 8,
  kTaggedFragmentReuse = 1U << 10,
  kHiddenColumns = 1U << 11,
  kManagedBlobs = 1U << 14,
  kUniqueFieldIds = 1U << 15,
  kZoneSeeds = 1U << 16,
  kClustering = 1U << 17,
  kAddressIndexes = 1U << 18,
  kInlineDeletions = 1U << 19,
  kVortexFiles = uint64_t{1} << 62,  // Wimble's own, which keeps other libraries out.
};

// These throw UnsupportedError, naming the feature, or CorruptError if the flags contradict.
void CheckReadable(const Manifest& manifest);
// Every change calls it before it writes or deletes anything.
void CheckWritable(const Manifest& manifest);

// Sets the flags that follow from the contents, and those that `previous` passes on for ever.
void UpdateFlags(Manifest& manifest, const Manifest& previous);

}  // namespace wimble::table
