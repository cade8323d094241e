#include "table/blob/sidecar.h"

#include <algorithm>

#include "io/checksums.h"

namespace wimble::table {

std::string SidecarPath(std::string_view data_path, uint32_t blob_id) {
  std::string bits = Format("{:032b}", blob_id);
  std::ranges::reverse(bits);
  return Format("{}/{}.blob", data_path.substr(0, data_path.rfind('.')), bits);
}

ByteRange FindSidecarChecksums(const InputFile& sidecar) {
  uint64_t payload_size = 0;
  if (sidecar.size() >= sizeof payload_size) {
    const uint64_t end = sidecar.size() - sizeof payload_size;
    sidecar.Read(end, {reinterpret_cast<uint8_t*>(&payload_size), sizeof payload_size});
    const ByteRange table{payload_size, CountBlocks(payload_size) * sizeof(uint32_t)};
    if (table.FitsIn(end) && table.end() == end) return table;
  }
  throw CorruptError("{}: the blob file is cut short, or its end is damaged", sidecar.name());
}

void SidecarWriter::Append(Bytes payload) {
  out_.Write(payload);
  if (!open_block_.empty()) {
    const size_t taken = std::min<size_t>(payload.size(), kChecksumBlockSize - open_block_.size());
    open_block_ += AsText(payload.first(taken));
    if (open_block_.size() < kChecksumBlockSize) return;
    SumBlocks(AsBytes(open_block_));
    payload = payload.subspan(taken);
  }
  const size_t whole = payload.size() - payload.size() % kChecksumBlockSize;
  SumBlocks(payload.first(whole));
  open_block_ = AsText(payload.subspan(whole));
}

void SidecarWriter::Commit() {
  SumBlocks(AsBytes(open_block_));
  const uint64_t payload_size = out_.size();
  out_.Write(
      {reinterpret_cast<const uint8_t*>(checksums_.data()), checksums_.size() * sizeof(uint32_t)});
  out_.Write(AsBytes(ObjectBytes(payload_size)));
  out_.Flush();
  output_->Commit();
}

void SidecarWriter::SumBlocks(Bytes blocks) {
  const std::vector<uint32_t> sums = ChecksumBlocks(blocks);
  checksums_.insert(checksums_.end(), sums.begin(), sums.end());
}

}  // namespace wimble::table
