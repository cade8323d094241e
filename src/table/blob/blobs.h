// A table's blobs, by row.
#pragma once

#include <span>
#include <vector>

#include "base/stop_token.h"
#include "table/blob/payloads.h"

namespace wimble::table {

// It holds no file open. Thread-safe.
struct Blob {
  uint64_t address = 0;
  std::optional<BlobDescriptor> descriptor;     // Nothing for a null.
  std::shared_ptr<const PayloadSource> source;  // Null if there is nothing to read.

  Payload Open() const { return source && descriptor ? source->Open(*descriptor) : Payload(); }
  // Asks the store only about the whole of an external object.
  uint64_t size() const {
    return descriptor && descriptor->size != 0 ? descriptor->size : Open().size();
  }
};

enum class RowKey : uint8_t { kPosition, kId, kAddress };

// The blob field at `path` in each of the rows. Throws InvalidArgumentError if one is not live.
std::vector<Blob> TakeBlobs(const Table& table, std::string_view path, RowKey key,
                            std::span<const uint64_t> rows, const StopToken& stop);

struct BlobPart {
  Blob blob;
  std::optional<ByteRange> range;  // By default, all of it.
};
// Reads them in parallel. The results have left the budget.
std::vector<Buffer> ReadBlobs(Context& context, std::span<const BlobPart> parts,
                              const StopToken& stop);

}  // namespace wimble::table
