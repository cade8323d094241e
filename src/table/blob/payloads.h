// From descriptors to the bytes that they stand for.
#pragma once

#include <map>
#include <memory>

#include "io/data_file.h"
#include "table/blob/blob_fields.h"
#include "table/table.h"

namespace wimble::table {

// One blob's bytes, within an open file. Thread-safe.
struct Payload {
  std::shared_ptr<const DataFile> file;  // Null if there are none.
  Region region;
  ByteRange range;  // Within the region.

  uint64_t size() const { return range.size; }
  // Checks them, if the file has checksums. Throws InvalidArgumentError for a part beyond the end.
  Buffer Read(ByteRange part, Memory& memory) const;
};

// An object outside the table, whole if `range` is empty.
Payload OpenExternalPayload(const Table& table, std::string_view uri, ByteRange range);

// The payloads that one data file's descriptors lead to. It opens files as they are needed.
// Thread-safe.
class PayloadSource {
 public:
  PayloadSource(const Table& table, DataFileEntry file);

  // Throws CorruptError if the descriptor leads outside its file.
  Payload Open(const BlobDescriptor& descriptor) const;

 private:
  struct Opened;

  std::shared_ptr<const Opened> OpenData() const;
  std::shared_ptr<const Opened> OpenSidecar(uint32_t blob_id) const;
  Payload OpenInBase(const BlobDescriptor& descriptor) const;

  TablePtr table_;
  DataFileEntry file_;
  CacheScope opened_;
};

// Finds the source for a row, by its address. Belongs to one thread.
class PayloadSources {
 public:
  explicit PayloadSources(const Table& table) : table_(table) {}

  const std::shared_ptr<const PayloadSource>& Of(const SchemaField& blob, uint64_t address);

 private:
  const Table& table_;
  std::map<std::pair<uint32_t, int32_t>, std::shared_ptr<const PayloadSource>> found_;
};

}  // namespace wimble::table
