// Stores the payloads of one data file's blob v2 fields.
//
//   up to 64 KiB    in the data file, if it is a Lance file        A field's metadata may set other
//   up to 4 MiB     end to end in a sidecar, of up to 1 GiB        thresholds.
//   larger          in a sidecar each
#pragma once

#include <functional>
#include <optional>

#include "base/stop_token.h"
#include "table/blob/payloads.h"
#include "table/blob/sidecar.h"
#include "table/draft.h"

namespace wimble::table {

// What becomes of a blob that is given by its URI.
enum class ExternalBlobs : uint8_t {
  kWithinBases,  // It stays where it is, which must be in one of the table's bases.
  kAnywhere,
  kIngest,  // Its bytes are copied into the table.
};

struct BlobOptions {
  ExternalBlobs external = ExternalBlobs::kWithinBases;
  std::optional<uint64_t> pack_bytes;  // The most in a shared sidecar, whatever the field says.
  std::vector<BasePath> new_bases;     // Those that the same commit adds.
};

// Throws InvalidArgumentError if its metadata has a threshold that is not a size.
void CheckBlobThresholds(const Field& field);

class BlobWriter {
 public:
  // Puts bytes in the data file, and returns their position. Empty if that cannot hold any.
  using AppendInline = std::function<uint64_t(Bytes)>;

  // `data_path` is the DataFileEntry's. Borrows `draft` and `stop`.
  BlobWriter(Draft& draft, std::string data_path, AppendInline append_inline, BlobOptions options,
             const StopToken& stop);

  // Returns descriptors. `blobs` are binaries, or of BlobValueType(), or else descriptors from the
  // rows of draft.table() whose addresses are `origins`.
  Array Store(const SchemaField& field, const Array& blobs, Owners owners,
              std::span<const uint64_t> origins);
  // The payloads of such descriptors, for a field of the older kind. Throws CapacityError if they
  // are too many bytes at once.
  Array Load(const SchemaField& field, const Array& descriptors, Owners owners,
             std::span<const uint64_t> origins);

  void Finish();

 private:
  class Batch;

  std::unique_ptr<SidecarWriter> StartSidecar();
  BlobDescriptor Refer(std::string_view uri, ByteRange range) const;

  Draft& draft_;
  std::string data_path_;
  AppendInline append_inline_;
  BlobOptions options_;
  const StopToken& stop_;
  PayloadSources sources_;
  std::unique_ptr<SidecarWriter> pack_;
  uint32_t last_blob_id_ = 0;
};

}  // namespace wimble::table
