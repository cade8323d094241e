#include "nodes/stored_buffer.h"

namespace wimble::nodes {

void StoredBuffer::CheckFits(ByteRange part) const {
  if (!part.FitsIn(size())) {
    throw CorruptError("{} bytes at {} lie outside a buffer of {}", part.size, part.offset, size());
  }
}

Buffer StoredBuffer::Get(ReadSet& reads, ByteRange part, size_t alignment) const {
  CheckFits(part);
  if (loaded_.empty()) {
    return reads.Get(*file_, region_, {range_.offset + part.offset, part.size}, alignment);
  }
  Buffer bytes = loaded_.Slice(part.offset, part.size);
  const bool aligned = reinterpret_cast<uintptr_t>(bytes.data()) % alignment == 0;
  return aligned ? bytes : reads.memory().Copy(bytes.bytes());
}

bool StoredBuffer::Plan(ReadSet& reads, ByteRange part) const {
  CheckFits(part);
  return loaded_.empty() && reads.Add(*file_, region_, {range_.offset + part.offset, part.size});
}

}  // namespace wimble::nodes
