// A file of payloads that belongs to one data file: data/NAME/BITS.blob, where BITS is its ID in
// binary, lowest bit first. Other readers never look beyond the payloads.
//
//   payloads, end to end
//   a u32 checksum of each 4 KiB of them     these two only beside a data file that Wimble wrote
//   u64 size of the payloads
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/store.h"
#include "write/appender.h"

namespace wimble::table {

// `data_path` is a DataFileEntry's, and so is the result.
std::string SidecarPath(std::string_view data_path, uint32_t blob_id);

// Where its checksums lie, which is where its payloads end. Throws CorruptError.
ByteRange FindSidecarChecksums(const InputFile& sidecar);

class SidecarWriter {
 public:
  SidecarWriter(std::unique_ptr<OutputFile> output, uint32_t blob_id)
      : output_(std::move(output)), blob_id_(blob_id) {}

  uint32_t blob_id() const { return blob_id_; }
  uint64_t size_bytes() const { return out_.size(); }

  void Append(Bytes payload);
  void Commit();

 private:
  void SumBlocks(Bytes blocks);

  std::unique_ptr<OutputFile> output_;
  uint32_t blob_id_;
  Appender out_{*output_};
  std::string open_block_;
  std::vector<uint32_t> checksums_;
};

}  // namespace wimble::table
