// Which of the files in a table's folder its manifests name.
#pragma once

#include <optional>
#include <string>
#include <unordered_set>

#include "table/format/manifest.h"

namespace wimble::table {

enum class FileKind : uint8_t { kManifest, kData, kBlob, kDeletions, kIndex, kTransaction };

std::string_view FileKindName(FileKind kind);

// A file of a kind and in a place that Wimble understands, other than a manifest.
struct KnownFile {
  FileKind kind;
  // The same for files that live and die together: a data file and its blobs, or one index's.
  std::string owner;

  // `path` is from the table's folder.
  static std::optional<KnownFile> Of(std::string_view path);
};

class FileUses {
 public:
  // One place can go by many URIs, so a base is never resolved. Names are unique, and a file in a
  // base either counts as this folder's file of that name, or does not count at all.
  enum class Bases : uint8_t { kCounted, kIgnored };

  explicit FileUses(Bases bases) : bases_(bases) {}

  // Quickest for the versions of a line in order.
  void Add(Manifest manifest);
  bool Has(const KnownFile& file) const;

 private:
  void AddFragment(const FragmentEntry& fragment);
  void AddPath(std::optional<uint32_t> base, std::string_view folder, std::string_view name);

  Bases bases_;
  std::unordered_set<std::string> owners_;
  FragmentList previous_;
  // Under this feature, only a scan of the descriptors could tell which blobs are in use.
  bool has_managed_blobs_ = false;
};

}  // namespace wimble::table
