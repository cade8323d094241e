// The framing of a Vortex file. What Wimble adds is marked; other readers never look at it.
//
//   "VTXF" "WMBL"         the second word is Wimble's: padding, to other readers
//   segments              each padded to its alignment
//   checksum table        Wimble's; see io/checksums.h. Its regions are the segments
//   metadata values       the user's, and Wimble's exact Arrow schema
//   dtype, layout, statistics, footer      four FlatBuffers
//   seal                  Wimble's: u32 version, u32 zero, u64 offset of the checksum table,
//                         u64 offset of the metadata values, u64 XXH3 of all from there to the end
//                         of the file, taking these last eight bytes as zeros
//   postscript            a FlatBuffer that locates the four, and each metadata value by its key
//   trailer               u16 version, u16 size of the postscript, "VTXF"
//
// The word at the front and the seal's key in the postscript each announce the seal, so that no one
// piece of damage can pass the file off as one without checksums.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace wimble::vortex {

inline constexpr std::string_view kMagic = "VTXF";
inline constexpr std::string_view kWimbleMark = "WMBL";
inline constexpr uint16_t kFileVersion = 1;

struct Trailer {
  uint16_t version;
  uint16_t postscript_size;
  char magic[4];
};

inline constexpr std::string_view kSealKey = "wimble.seal";
inline constexpr std::string_view kSchemaKey = "wimble.schema";
inline constexpr uint32_t kSealVersion = 1;

struct Seal {
  uint32_t version;
  uint32_t zero;
  uint64_t checksums_offset;
  uint64_t metadata_offset;
  uint64_t hash;
};

// Other readers refuse a file with more keys or longer ones. Two of the keys are Wimble's.
inline constexpr size_t kMaxMetadataKeys = 16;
inline constexpr size_t kMaxMetadataKeySize = 64;

// What a file says of one top-level field. Bounds are serialized scalars.
struct FieldStatistics {
  std::optional<std::string> min;
  std::optional<std::string> max;
  bool exact = false;  // Both bounds are attained.
  std::optional<uint64_t> null_count;
  std::optional<uint64_t> nan_count;
  std::optional<uint64_t> plain_size;
};

}  // namespace wimble::vortex
