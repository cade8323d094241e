// Turns rows of a field into pages of its columns.
#pragma once

#include <span>

#include "lance/write/levels.h"
#include "lance/write/page.h"
#include "lance/write/settings.h"

namespace wimble::lance {

// The payloads of a blob column, whose page can be made only once they have a place in the file.
struct Blobs {
  Entries entries;

  Bytes payloads() const;
  EncodedPage MakePage(uint64_t payloads_offset, Version version, Memory& memory) const;
};

struct EncodedRows {
  std::vector<EncodedPage> pages;  // Those of one column are in order.
  std::vector<Blobs> blobs;
};

// `rows` is canonical, and `settings` is by column.
EncodedRows EncodeRows(const SchemaField& field, const Array& rows,
                       std::span<const Settings> settings, Memory& memory);

}  // namespace wimble::lance
