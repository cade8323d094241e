#include "table/upkeep/file_uses.h"

#include <algorithm>
#include <array>

#include "table/format/flags.h"
#include "table/table.h"

namespace wimble::table {
namespace {

// Removes and returns the first part of a path.
std::string_view PopPart(std::string_view& path) {
  const std::string_view part = path.substr(0, path.find('/'));
  path.remove_prefix(std::min(path.size(), part.size() + 1));
  return part;
}

bool IsLeafWithSuffix(std::string_view name, std::initializer_list<std::string_view> suffixes) {
  return name.find('/') == std::string_view::npos &&
         std::ranges::any_of(suffixes, [&](auto suffix) {
           return name.size() > suffix.size() && name.ends_with(suffix);
         });
}

bool IsUuidText(std::string_view name) {
  constexpr std::string_view kPattern = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  return std::ranges::equal(name, kPattern, [](char letter, char wanted) {
    return wanted == '-' ? letter == '-'
                         : (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'f');
  });
}

}  // namespace

std::string_view FileKindName(FileKind kind) {
  constexpr std::array<std::string_view, 6> kNames{"manifest", "data",  "data",
                                                   "deletion", "index", "transaction"};
  return kNames[static_cast<size_t>(kind)];
}

std::optional<KnownFile> KnownFile::Of(std::string_view path) {
  std::string_view rest = path;
  const std::string_view folder = PopPart(rest);
  if (folder == "_transactions" && IsLeafWithSuffix(rest, {".txn"})) {
    return KnownFile{FileKind::kTransaction, std::string(path)};
  }
  if (folder == "_deletions" && IsLeafWithSuffix(rest, {".arrow", ".bin"})) {
    return KnownFile{FileKind::kDeletions, std::string(path)};
  }
  if (folder == "data" && IsLeafWithSuffix(rest, {".lance", ".vortex"})) {
    return KnownFile{FileKind::kData, std::string(path.substr(0, path.rfind('.')))};
  }
  const std::string_view parent = PopPart(rest);
  if (folder == "data" && IsLeafWithSuffix(rest, {".blob"})) {
    return KnownFile{FileKind::kBlob, Format("{}/{}", folder, parent)};
  }
  if (folder == "_indices" && IsUuidText(parent) && !rest.empty()) {
    return KnownFile{FileKind::kIndex, Format("{}/{}", folder, parent)};
  }
  return std::nullopt;
}

void FileUses::Add(Manifest manifest) {
  has_managed_blobs_ |= ((manifest.reader_flags | manifest.writer_flags) & kManagedBlobs) != 0;
  AddPath(std::nullopt, "_transactions", manifest.transaction_file);
  for (const IndexEntry& index : manifest.indexes) {
    AddPath(index.base, "_indices", index.uuid.ToString());
  }
  for (size_t i = 0; i < manifest.fragments.size(); ++i) {
    const FragmentSummary& fragment = manifest.fragments[i];
    const auto before = previous_.Find(fragment.id);
    if (before && AsText(previous_[*before].message) == AsText(fragment.message)) continue;
    AddFragment(manifest.fragments.Entry(i));
  }
  previous_ = std::move(manifest.fragments);
}

bool FileUses::Has(const KnownFile& file) const {
  return owners_.contains(file.owner) ||
         (file.kind == FileKind::kBlob && has_managed_blobs_ && bases_ == Bases::kCounted);
}

void FileUses::AddFragment(const FragmentEntry& fragment) {
  for (const DataFileEntry& file : fragment.files) {
    AddPath(file.base, "data", std::string_view(file.path).substr(0, file.path.rfind('.')));
  }
  if (fragment.deletions && !fragment.deletions->inline_bitmap) {
    const std::string path = DeletionPath(fragment.id, *fragment.deletions);
    AddPath(fragment.deletions->base, "_deletions", path.substr(path.find('/') + 1));
  }
}

void FileUses::AddPath(std::optional<uint32_t> base, std::string_view folder,
                       std::string_view name) {
  if (bases_ == Bases::kCounted) {
    name.remove_prefix(name.rfind('/') + 1);
  } else if (base) {
    return;
  }
  owners_.insert(Format("{}/{}", folder, name));
}

}  // namespace wimble::table
