#include "io/file_ends.h"

#include <algorithm>
#include <array>

namespace wimble {
namespace {

constexpr uint64_t kHeadSize = 8;
constexpr uint64_t kTailSize = uint64_t{64} << 10;

}  // namespace

FileEnds ReadEnds(const InputFile& input, Memory& memory) {
  const uint64_t size = input.size();
  const Buffer head = memory.Allocate(std::min(size, kHeadSize));
  const Buffer tail = memory.Allocate(std::min(size, kTailSize));
  if (input.traits().remote && size != 0) {
    // The tail came when the file was opened. A Lance file's head says nothing, so save a request.
    input.Read(size - tail.size(), {tail.Mutable(), tail.size()});
    if (AsText(tail.bytes()).ends_with("LANC")) return {{}, tail};
    input.Read(0, {head.Mutable(), head.size()});
    return {head, tail};
  }
  const std::array<ReadRequest, 2> requests{
      {{0, {head.Mutable(), head.size()}}, {size - tail.size(), {tail.Mutable(), tail.size()}}}};
  if (size != 0) input.ReadAll(requests);
  return {head, tail};
}

Buffer ExtendTail(const InputFile& input, const Buffer& tail, uint64_t offset, Memory& memory) {
  const uint64_t tail_start = input.size() - tail.size();
  if (offset >= tail_start) return tail;
  Buffer longer = memory.Allocate(input.size() - offset);
  input.Read(offset, {longer.Mutable(), tail_start - offset});
  CopyBytes(longer.Mutable() + (tail_start - offset), tail.data(), tail.size());
  return longer;
}

}  // namespace wimble
