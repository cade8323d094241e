#include "lance/additions.h"

#include "lance/framing.h"

namespace wimble::lance {
namespace {

constexpr uint64_t kCurrentVersion = 1;

enum AdditionsField : uint8_t {
  kVersion = 1,
  kChecksumTable = 2,
  kExactSchema = 3,
  kUserMetadata = 4,
  kZoneMaps = 5,
  kGlobalBlocks = 6,
};
enum ZoneMapField : uint8_t { kColumn = 1, kWhole = 2, kZones = 3 };
enum RegionField : uint8_t { kOffset = 1, kSize = 2, kFirstBlock = 3 };

}  // namespace

Additions ParseAdditions(Bytes bytes) {
  const Message message(bytes);
  if (message.Number(kVersion) != kCurrentVersion) {
    throw UnsupportedError("the file has version {} of Wimble's additions",
                           message.Number(kVersion));
  }
  const Region table = ParseRegion(message.Blob(kChecksumTable));
  Additions additions{.checksum_table = {table.offset, table.size},
                      .exact_schema = std::string(AsText(message.Blob(kExactSchema))),
                      .global_blocks = message.Numbers(kGlobalBlocks)};
  for (const Bytes entry_bytes : message.Blobs(kUserMetadata)) {
    const Message entry(entry_bytes);
    additions.user_metadata.emplace_back(AsText(entry.Blob(EntryFields::kKey)),
                                         ParseRegion(entry.Blob(EntryFields::kValue)));
  }
  for (const Bytes map_bytes : message.Blobs(kZoneMaps)) {
    const Message map(map_bytes);
    additions.zone_maps.push_back({static_cast<uint32_t>(map.Number(kColumn)),
                                   std::string(AsText(map.Blob(kWhole))),
                                   ParseRegion(map.Blob(kZones))});
  }
  return additions;
}

std::string EncodeAdditions(const Additions& additions) {
  const ByteRange table = additions.checksum_table;
  MessageWriter out;
  out.Number(kVersion, kCurrentVersion)
      .Blob(kChecksumTable, EncodeRegion({table.offset, table.size}))
      .Blob(kExactSchema, additions.exact_schema);
  for (const auto& [key, value] : additions.user_metadata) {
    out.Blob(kUserMetadata, MessageWriter()
                                .Blob(EntryFields::kKey, key)
                                .Blob(EntryFields::kValue, EncodeRegion(value))
                                .Finish());
  }
  for (const ZoneMap& map : additions.zone_maps) {
    out.Blob(kZoneMaps, MessageWriter()
                            .Number(kColumn, map.column)
                            .Blob(kWhole, map.whole)
                            .Blob(kZones, EncodeRegion(map.zones))
                            .Finish());
  }
  return out.Packed(kGlobalBlocks, additions.global_blocks).Finish();
}

Region ParseRegion(Bytes bytes) {
  const Message region(bytes);
  return {region.Number(kOffset), region.Number(kSize), region.Number(kFirstBlock)};
}

std::string EncodeRegion(const Region& region) {
  return MessageWriter()
      .Number(kOffset, region.offset)
      .Number(kSize, region.size)
      .Number(kFirstBlock, region.first_block)
      .Finish();
}

}  // namespace wimble::lance
