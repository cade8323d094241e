#include "vortex/editions.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "vortex/cuda_arrays.h"

namespace wimble::vortex {
namespace {

// An edition adds these IDs, separated by spaces, to the earlier editions of its family.
struct Edition {
  std::string_view name;
  unsigned oldest_reader = 0;  // Drafts promise none.
  std::string_view arrays;
  std::string_view layouts;
  std::string_view dtypes;

  std::string_view family() const { return name.substr(0, name.find('2')); }
};

// The aggregates of zone maps are left out: all that we write arrived with vortex.zoned.
constexpr std::array<Edition, 12> kEditions{{
    {.name = "core2025.05.0",
     .oldest_reader = 36,
     .arrays = "fastlanes.bitpacked fastlanes.for vortex.alp vortex.alprd vortex.bool "
               "vortex.bytebool vortex.chunked vortex.constant vortex.datetimeparts vortex.decimal "
               "vortex.decimal_byte_parts vortex.dict vortex.ext vortex.fsst vortex.list "
               "vortex.null vortex.primitive vortex.runend vortex.sparse vortex.struct "
               "vortex.varbin vortex.varbinview vortex.zigzag",
     .layouts = "vortex.chunked vortex.dict vortex.flat vortex.stats vortex.struct",
     .dtypes = "vortex.date vortex.time vortex.timestamp"},
    {.name = "core2025.06.0",
     .oldest_reader = 40,
     .arrays = "vortex.pco vortex.sequence vortex.zstd"},
    {.name = "core2025.10.0",
     .oldest_reader = 54,
     .arrays = "fastlanes.rle vortex.fixed_size_list vortex.listview vortex.masked"},
    {.name = "core2026.08.0", .oldest_reader = 84, .layouts = "vortex.zoned"},
    {.name = "core2026.08.1", .oldest_reader = 84, .arrays = "vortex.onpair"},
    {.name = "core2026.08.2", .oldest_reader = 85, .arrays = "vortex.map"},
    {.name = "core2026.08.3",
     .oldest_reader = 85,
     .arrays = "vortex.parquet.variant vortex.variant",
     .dtypes = "vortex.uuid"},
    {.name = "preview2026.08.0", .arrays = "fastlanes.delta"},
    {.name = "preview2026.11.0", .arrays = "vortex.decimal_byte_parts.v2 vortex.widen"},
    {.name = "zstd2026.02.0", .arrays = "vortex.zstd_buffers"},
    {.name = "json2026.08.0", .dtypes = "vortex.json"},
    {.name = "unstable2026.10.0", .dtypes = "vortex.duration"},
}};

constexpr std::string_view kDefaultEdition = "core2026.08.3";

void AddIds(std::string_view words, std::vector<std::string_view>& ids) {
  while (!words.empty()) {
    ids.push_back(words.substr(0, words.find(' ')));
    words.remove_prefix(std::min(ids.back().size() + 1, words.size()));
  }
}

bool Contains(std::span<const std::string_view> ids, std::string_view id) {
  return std::find(ids.begin(), ids.end(), id) != ids.end();
}

const Edition& FindEdition(std::string_view name) {
  std::string known = "default";
  for (const Edition& edition : kEditions) {
    if (edition.name == (name == "default" ? kDefaultEdition : name)) return edition;
    known += Format(", {}", edition.name);
  }
  throw InvalidArgumentError("unknown edition '{}'; the editions are {}", name, known);
}

std::vector<const Edition*> ChooseEditions(const std::vector<std::string>& names) {
  std::vector<const Edition*> chosen;
  bool has_core = false;
  for (const std::string& name : names) {
    chosen.push_back(&FindEdition(name));
    has_core |= chosen.back()->family() == "core";
  }
  if (!has_core) chosen.push_back(&FindEdition(kDefaultEdition));
  return chosen;
}

}  // namespace

Permissions::Permissions(const std::optional<std::vector<std::string>>& editions, bool for_cuda) {
  const auto chosen = editions ? ChooseEditions(*editions) : std::vector<const Edition*>();
  for (const Edition& edition : kEditions) {
    const auto includes_it = [&](const Edition* other) {
      return other->family() == edition.family() && other->name >= edition.name;
    };
    if (editions && std::none_of(chosen.begin(), chosen.end(), includes_it)) continue;
    AddIds(edition.arrays, arrays_);
    AddIds(edition.layouts, layouts_);
    AddIds(edition.dtypes, dtypes_);
    oldest_reader_ = std::max(oldest_reader_, edition.oldest_reader);
  }
  if (!Has(Form::kEntropyCoding)) {  // Such a reader refuses an ID that is merely listed.
    std::erase(arrays_, "vortex.pco");
    std::erase(arrays_, "vortex.zstd");
  }
  if (for_cuda) {
    std::erase_if(arrays_, [](std::string_view id) { return !Contains(kCudaArrays, id); });
  }
  std::sort(arrays_.begin(), arrays_.end());
}

bool Permissions::HasArray(std::string_view id) const { return Contains(arrays_, id); }
bool Permissions::HasLayout(std::string_view id) const { return Contains(layouts_, id); }
bool Permissions::HasDType(std::string_view id) const { return Contains(dtypes_, id); }

}  // namespace wimble::vortex
