#include "io/data_file.h"

#include <algorithm>

namespace wimble {
namespace {

// The checksum table is loaded a page at a time, as it is needed.
constexpr uint64_t kChecksumsPerPage = 4096;

struct ChecksumPage {
  Buffer checksums;
  uint64_t size_bytes() const { return checksums.size(); }
};

ChecksumPage LoadPage(const InputFile& input, ByteRange table, uint64_t index, Memory& memory) {
  constexpr uint64_t kPageSize = kChecksumsPerPage * sizeof(uint32_t);
  const Buffer page = memory.Allocate(std::min(kPageSize, table.size - index * kPageSize));
  input.Read(table.offset + index * kPageSize, {page.Mutable(), page.size()});
  return {page};
}

}  // namespace

ByteRange DataFile::Cover(const Region& region, ByteRange part) const {
  if (!checksum_table_) return {region.offset + part.offset, part.size};
  const uint64_t begin = part.offset / kChecksumBlockSize * kChecksumBlockSize;
  const uint64_t end = std::min(region.size, RoundUp(part.end(), kChecksumBlockSize));
  return {region.offset + begin, end - begin};
}

void DataFile::Check(const Region& region, uint64_t offset, Bytes bytes, Reuse reuse,
                     Memory& memory) const {
  if (!checksum_table_) return;
  uint64_t block = region.first_block + (offset - region.offset) / kChecksumBlockSize;
  std::shared_ptr<const ChecksumPage> page;
  for (size_t at = 0; at < bytes.size(); at += kChecksumBlockSize, ++block) {
    if (!page || block % kChecksumsPerPage == 0) {
      const uint64_t index = block / kChecksumsPerPage;
      page = cache_.Get({index}, reuse,
                        [&] { return LoadPage(*input_, *checksum_table_, index, memory); });
    }
    const size_t size = std::min<size_t>(bytes.size() - at, kChecksumBlockSize);
    const auto actual = static_cast<uint32_t>(Hash(bytes.subspan(at, size)));
    if (actual != page->checksums.As<uint32_t>()[block % kChecksumsPerPage]) {
      throw CorruptError("bytes {} to {} fail their checksum", offset + at, offset + at + size);
    }
  }
}

}  // namespace wimble
