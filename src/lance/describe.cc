#include "lance/describe.h"

#include <array>

#include "lance/descriptors.h"

namespace wimble::lance {
namespace {

// The messages that are one-ofs.
enum Family : uint8_t { kLayout, kCodec, kArray, kNullability };

struct Child {
  uint32_t field = 0;
  std::string_view role;
  Family family = kCodec;
};

struct Arm {
  std::string_view id;
  std::array<Child, 4> children;
};

// Each is in the order of its arms, from 1.
// clang-format off
constexpr Arm kLayouts[] = {
    {"lance.mini_block", {{{1, "repetition"}, {2, "definition"}, {3, "values"}, {4, "dictionary"}}}},
    {"lance.constant", {{{7, "repetition"}, {8, "definition"}}}},
    {"lance.full_zip", {{{7, "values"}}}},
    {"lance.blob", {{{1, "places", kLayout}}}},
};
constexpr Arm kCodecs[] = {
    {"lance.flat"}, {"lance.variable"}, {"lance.constant"},
    {"lance.out_of_line_bitpacking"}, {"lance.inline_bitpacking"},
    {"lance.fsst", {{{2, "codes"}}}},
    {"lance.dictionary", {{{1, "indices"}, {2, "items"}}}},
    {"lance.rle"}, {"lance.byte_stream_split"},
    {"lance.general", {{{3, "content"}}}},
    {"lance.fixed_size_list", {{{2, "items"}}}},
    {"lance.packed_struct"}, {"lance.variable_packed_struct"},
};
constexpr Arm kArrays[] = {
    {"lance.flat"}, {"lance.nullable"},
    {"lance.fixed_size_list", {{{2, "items", kArray}}}},
    {"lance.list", {{{1, "offsets", kArray}}}},
    {"lance.struct"},
    {"lance.binary", {{{1, "offsets", kArray}, {2, "bytes", kArray}}}},
    {"lance.dictionary", {{{1, "indices", kArray}, {2, "items", kArray}}}},
    {"lance.fsst", {{{1, "codes", kArray}}}},
    {"lance.packed_struct"},
};
constexpr Arm kNullabilities[] = {
    {"lance.no_nulls", {{{1, "values", kArray}}}},
    {"lance.some_nulls", {{{1, "validity", kArray}, {2, "values", kArray}}}},
    {"lance.all_nulls"},
};
// clang-format on

constexpr std::array<std::span<const Arm>, 4> kFamilies{kLayouts, kCodecs, kArrays, kNullabilities};

std::string_view CompressionId(Compression scheme) {
  return scheme == Compression::kLz4 ? "lance.lz4" : "lance.zstd";
}

Outline Describe(Bytes bytes, Family family, size_t depth) {
  if (depth > 3 * kMaxTypeDepth) throw LimitError("a page's encoding nests too deep");
  const Message message(bytes);
  const uint32_t number = message.LastField();
  if (number == 0 || number > kFamilies[family].size()) return {"lance.unknown"};
  if (family == kArray && number == static_cast<uint32_t>(ArrayArm::kNullable)) {
    return Describe(message.Blob(number), kNullability, depth + 1);
  }
  const Arm& arm = kFamilies[family][number - 1];
  const Message fields(message.Blob(number));
  Outline node{arm.id};
  for (const Child& child : arm.children) {
    if (!fields.Has(child.field)) continue;
    node.children.push_back(Describe(fields.Blob(child.field), child.family, depth + 1));
    node.children.back().role = child.role;
  }
  if (family == kCodec && number == static_cast<uint32_t>(CodecArm::kGeneral)) {
    node.id = CompressionId(static_cast<Compression>(Message(fields.Blob(1)).Number(1)));
  } else if (family == kArray && number == static_cast<uint32_t>(ArrayArm::kFlat)) {
    const std::string_view name = AsText(Message(fields.Blob(3)).Blob(1));
    if (name == "lz4") node.id = CompressionId(Compression::kLz4);
    if (name == "zstd") node.id = CompressionId(Compression::kZstd);
  }
  return node;
}

}  // namespace

Outline DescribePage(const Page& page, Version version) {
  Outline node = Describe(page.encoding, version == Version::k2_0 ? kArray : kLayout, 0);
  node.count = page.length;
  for (const Region& buffer : page.buffers) node.own_bytes += buffer.size;
  constexpr size_t kDictionaryBuffer = 2;
  if (node.children.empty() || page.buffers.size() <= kDictionaryBuffer) return node;
  if (Outline& items = node.children.back(); items.role == "dictionary") {
    const uint64_t size = page.buffers[kDictionaryBuffer].size;
    items = {
        "lance.dictionary", "dictionary", 0, 0, {{items.id, "items", 0, size, items.children}}};
    node.own_bytes -= size;
  }
  return node;
}

Outline DescribeField(const Container& container, const SchemaField& field) {
  Outline node{field.column ? "lance.column" : "lance.nested"};
  if (field.column) {
    for (const Page& page : container.ParsePages(*field.column).pages) {
      Outline& added = node.children.emplace_back(DescribePage(page, container.version()));
      if (container.additions()) added.own_bytes += page.payloads.size;
      node.count += page.length;
    }
  }
  if (field.is_packed_struct() || field.is_blob()) return node;
  for (const SchemaField& child : field.children) {
    node.children.push_back(DescribeField(container, child));
    node.children.back().role = child.arrow.name;
  }
  return node;
}

}  // namespace wimble::lance
