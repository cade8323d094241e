#include "table/format/flags.h"

#include <bit>

namespace wimble::table {
namespace {

constexpr uint64_t kWritableFlags = kDeletionFiles | kStableRowIds | kOldFileMarker | kHasConfig |
                                    kBasePaths | kNoTransactionFile | kCoveringIndexes |
                                    kMixedFileVersions | kHiddenColumns | kUniqueFieldIds |
                                    kZoneSeeds | kAddressIndexes | kInlineDeletions | kVortexFiles;
// These two put duties on a writer alone, as long as a reader uses neither.
constexpr uint64_t kReadableFlags = kWritableFlags | kTaggedFragmentReuse | kManagedBlobs;

// Set in both words, for ever.
constexpr uint64_t kStickyPairs =
    kMixedFileVersions | kTaggedFragmentReuse | kManagedBlobs | kZoneSeeds | kVortexFiles;

std::string DescribeLowestFlag(uint64_t flags) {
  const int bit = std::countr_zero(flags);
  const auto named = [&](std::string_view name) { return Format("{} (flag {})", name, bit); };
  switch (bit) {
    case 6:
      return named("overlay files");
    case 9:
    case 10:
      return named("a fragment reuse index");
    case 12:
      return named("a fragment tree");
    case 13:
      return named("independent covering fields");
    case 14:
      return named("managed blobs");
    case 17:
      return named("clustering metadata");
    case 20:
      return named("explicit deletion file paths");
    default:
      return named("an unknown feature");
  }
}

}  // namespace

void CheckReadable(const Manifest& manifest) {
  if (const uint64_t unknown = manifest.reader_flags & ~kReadableFlags; unknown != 0) {
    throw UnsupportedError("the table cannot be read: it uses {}", DescribeLowestFlag(unknown));
  }
  const uint64_t contradictory = ((manifest.reader_flags ^ manifest.writer_flags) & kStickyPairs) |
                                 (manifest.reader_flags & kUniqueFieldIds);
  if (contradictory != 0) {
    throw CorruptError("the reader's and writer's feature flags disagree on flag {}",
                       std::countr_zero(contradictory));
  }
  if (((manifest.writer_flags & kUniqueFieldIds) != 0) != manifest.max_field_id.has_value()) {
    throw CorruptError("the highest field ID and its feature flag do not come together");
  }
}

void CheckWritable(const Manifest& manifest) {
  if (const uint64_t unknown = manifest.writer_flags & ~kWritableFlags; unknown != 0) {
    throw UnsupportedError("the table cannot be changed: it uses {}", DescribeLowestFlag(unknown));
  }
  if (manifest.format.version == "0.1") {
    throw UnsupportedError("the table cannot be changed: its files are of version 0.1 (legacy)");
  }
}

void UpdateFlags(Manifest& manifest, const Manifest& previous) {
  uint64_t both = (manifest.reader_flags & (kStickyPairs | kStableRowIds)) |
                  (previous.reader_flags & kStickyPairs);
  uint64_t writer_only = 0;
  for (const FragmentSummary& fragment : manifest.fragments) {
    if (fragment.has_deletions) both |= kDeletionFiles;
    if (fragment.has_inline_deletions) both |= kInlineDeletions;
    if (fragment.has_hidden_columns) both |= kHiddenColumns;
  }
  for (const IndexEntry& index : manifest.indexes) {
    if (!index.covering_fields.empty()) both |= kCoveringIndexes;
    if (manifest.has_stable_row_ids() &&
        index.StoresAddresses().value_or((manifest.writer_flags & kAddressIndexes) != 0)) {
      writer_only |= kAddressIndexes;
    }
  }
  if (!manifest.bases.empty()) both |= kBasePaths;
  if (manifest.format.name == DataFormat::Vortex().name) both |= kVortexFiles;
  if (!manifest.config.empty()) writer_only |= kHasConfig;
  if (manifest.max_field_id) writer_only |= kUniqueFieldIds;
  manifest.reader_flags = both;
  manifest.writer_flags = both | writer_only;
}

}  // namespace wimble::table
