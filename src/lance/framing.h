// The framing of a Lance data file. What Wimble adds is marked; other readers never look at it.
//
//   page buffers          each on a 64-byte boundary, as are global buffers
//   zone maps, metadata   Wimble's: regions that the additions locate
//   checksum table        Wimble's; see io/checksums.h. Its regions are all of the above
//   descriptor            global buffer 0: the schema, the row count and Wimble's additions
//   column metadata       a message a column, which locates and describes its pages
//   column table          a u64 offset and a u64 size for each of those
//   global buffer table   likewise
//   seal                  Wimble's: u64 offset of the descriptor, u64 XXH3 of all from there to the
//                         end of the file, taking these eight bytes as zeros, "WMBLSEAL"
//   footer
//
// The seal and the additions each announce the other, so that no one piece of damage can pass the
// file off as one without checksums.
#pragma once

#include <cstdint>
#include <string_view>

namespace wimble::lance {

inline constexpr std::string_view kMagic = "LANC";
inline constexpr std::string_view kSealMark = "WMBLSEAL";
inline constexpr uint64_t kBufferAlignment = 64;

struct Footer {
  uint64_t column_metadata_offset;
  uint64_t column_table_offset;
  uint64_t global_table_offset;
  uint32_t global_buffer_count;
  uint32_t column_count;
  uint16_t major;
  uint16_t minor;
  char magic[4];
};

struct Seal {
  uint64_t offset;
  uint64_t hash;
  char mark[8];
};

// The number of Wimble's field in any of Lance's messages.
inline constexpr uint32_t kWimbleField = 22'349;

// Field numbers, by message.
struct DescriptorFields {
  enum : uint8_t { kSchema = 1, kRowCount = 2 };  // Wimble's is the additions.
};
struct ColumnFields {
  // Wimble's is the place in the checksum table of the pages' buffers, which follow one another.
  enum : uint8_t { kEncoding = 1, kPages = 2, kBufferOffsets = 3, kBufferSizes = 4 };
};
struct PageFields {
  // Wimble's is the region of a blob page's payloads.
  enum : uint8_t {
    kBufferOffsets = 1,
    kBufferSizes = 2,
    kLength = 3,
    kEncoding = 4,
    kFirstRow = 5
  };
};
struct EncodingFields {
  // A direct encoding is a message whose field 1 is an Any.
  enum : uint8_t { kIndirect = 1, kDirect = 2 };
};
struct EntryFields {
  enum : uint8_t { kKey = 1, kValue = 2 };  // Of any map.
};
struct AnyFields {
  enum : uint8_t { kTypeUrl = 1, kValue = 2 };
};

}  // namespace wimble::lance
