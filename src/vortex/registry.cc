#include "vortex/registry.h"

#include <array>

namespace wimble::vortex {
namespace {

struct Entry {
  std::string_view id;
  ParseFunction parse;
};

template <Id kId>
constexpr Entry kEntry{kId.text, Parse<kId>};

constexpr std::array kEncodings{
    kEntry<"fastlanes.bitpacked">,
    kEntry<"fastlanes.bitpacked.v2">,
    kEntry<"fastlanes.delta">,
    kEntry<"fastlanes.for">,
    kEntry<"fastlanes.for.v2">,
    kEntry<"fastlanes.rle">,
    kEntry<"vortex.alp">,
    kEntry<"vortex.alprd">,
    kEntry<"vortex.bool">,
    kEntry<"vortex.bytebool">,
    kEntry<"vortex.chunked">,
    kEntry<"vortex.constant">,
    kEntry<"vortex.datetimeparts">,
    kEntry<"vortex.decimal">,
    kEntry<"vortex.decimal_byte_parts">,
    kEntry<"vortex.decimal_byte_parts.v2">,
    kEntry<"vortex.dict">,
    kEntry<"vortex.ext">,
    kEntry<"vortex.fixed_size_list">,
    kEntry<"vortex.fsst">,
    kEntry<"vortex.list">,
    kEntry<"vortex.listview">,
    kEntry<"vortex.map">,
    kEntry<"vortex.masked">,
    kEntry<"vortex.null">,
    kEntry<"vortex.onpair">,
    kEntry<"vortex.parquet.variant">,
    kEntry<"vortex.pco">,
    kEntry<"vortex.primitive">,
    kEntry<"vortex.runend">,
    kEntry<"vortex.sequence">,
    kEntry<"vortex.sparse">,
    kEntry<"vortex.struct">,
    kEntry<"vortex.varbin">,
    kEntry<"vortex.varbinview">,
    kEntry<"vortex.variant">,
    kEntry<"vortex.widen">,
    kEntry<"vortex.zigzag">,
    kEntry<"vortex.zstd">,
    kEntry<"vortex.zstd_buffers">,
};

static_assert(std::ranges::is_sorted(kEncodings, {}, &Entry::id));

}  // namespace

ParseFunction FindEncoding(std::string_view id) {
  for (const Entry& entry : kEncodings) {
    if (entry.id == id) return entry.parse;
  }
  return nullptr;
}

std::vector<std::string_view> EncodingIds() {
  std::vector<std::string_view> ids;
  ids.reserve(kEncodings.size());
  for (const Entry& entry : kEncodings) ids.push_back(entry.id);
  return ids;
}

}  // namespace wimble::vortex
