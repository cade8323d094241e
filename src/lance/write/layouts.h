// The layouts of a page from version 2.1 on. Each fills in a page's encoding and buffers.
#pragma once

#include <optional>

#include "lance/write/chunk_codecs.h"
#include "lance/write/dictionary.h"
#include "lance/write/page.h"

namespace wimble::lance {

struct DictionaryBlock {
  Block items;
  uint64_t count;
};

// With a dictionary, `values` holds its indices. Returns nothing if a chunk would outgrow the
// format, as one does that spans too many empty lists.
std::optional<EncodedPage> EncodeMiniBlock(const Entries& entries, ChunkCodec& values,
                                           const std::optional<DictionaryBlock>& dictionary,
                                           Version version, Memory& memory);

// The last plane must be of whole bytes.
EncodedPage EncodeFullZip(const Entries& entries, const FlatValues& values, Memory& memory);
EncodedPage EncodeFullZip(const Entries& entries, JoinedStrings values, size_t length_width,
                          std::string_view codec, Memory& memory);

// For entries without a value, or that are all the one `value`.
EncodedPage EncodeConstant(const Entries& entries, std::optional<Bytes> value, Version version,
                           Memory& memory);

// How a page stores one kind of level: as runs, or packed.
class LevelCodec {
 public:
  LevelCodec(const LevelStream& levels, uint64_t block_count, Version version);

  std::string Describe() const;
  void Append(RowRange entries, Vec<uint8_t>& out) const;

 private:
  Words words_;
  unsigned bit_width_;
  bool as_runs_;
};

}  // namespace wimble::lance
