#include "codecs/zstd.h"

#define ZSTD_STATIC_LINKING_ONLY  // For contexts in memory that the caller provides.
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>

namespace wimble {
namespace {

// The densest block is a run: a 3-byte header and one byte stand for a whole block.
constexpr uint64_t kMaxZstdRatio = ZSTD_BLOCKSIZE_MAX / 4;

// zstd takes a size of 0 to mean unknown, and then plans for a large input.
ZSTD_compressionParameters ParametersFor(int level, size_t input_size) {
  return ZSTD_getCParams(level, std::max<size_t>(input_size, 1), 0);
}

// Each thread keeps one, of about 100 KB. Making one asks the processor for its features, which on
// a virtual machine takes longer than most frames do.
ZSTD_DCtx* ThreadsDecompressor() {
  thread_local std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(nullptr, ZSTD_freeDCtx);
  if (!context) context.reset(ZSTD_createDCtx());
  if (!context) throw LimitError("out of memory: zstd cannot start");
  return context.get();
}

size_t DecompressInto(Bytes frame, std::span<uint8_t> out, Bytes dictionary) {
  const size_t size =
      ZSTD_decompress_usingDict(ThreadsDecompressor(), out.data(), out.size(), frame.data(),
                                frame.size(), dictionary.data(), dictionary.size());
  if (ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall) {
    throw CorruptError("a zstd frame holds more than {} bytes", out.size());
  }
  if (ZSTD_isError(size) != 0) {
    throw CorruptError("a zstd frame is damaged: {}", ZSTD_getErrorName(size));
  }
  return size;
}

}  // namespace

Buffer ZstdCompress(Bytes input, int level, Memory& memory) {
  const Buffer workspace =
      memory.Allocate(ZSTD_estimateCCtxSize_usingCParams(ParametersFor(level, input.size())));
  ZSTD_CCtx* context = ZSTD_initStaticCCtx(workspace.Mutable(), workspace.size());
  assert(context != nullptr);

  const Buffer frame = memory.Allocate(ZSTD_compressBound(input.size()));
  const size_t size =
      ZSTD_compressCCtx(context, frame.Mutable(), frame.size(), input.data(), input.size(), level);
  if (ZSTD_isError(size) != 0) {
    throw LimitError("zstd cannot compress {} bytes: {}", input.size(), ZSTD_getErrorName(size));
  }
  // A slice would hold on to the whole worst case.
  return memory.Copy(frame.bytes().first(size));
}

void CheckZstdSize(Bytes frame, uint64_t claimed_size) {
  const uint64_t bound = ZSTD_decompressBound(frame.data(), frame.size());
  if (bound == ZSTD_CONTENTSIZE_ERROR) throw CorruptError("a zstd frame is damaged or cut short");
  const uint64_t recorded = ZSTD_findDecompressedSize(frame.data(), frame.size());
  if (recorded != ZSTD_CONTENTSIZE_UNKNOWN && recorded != claimed_size) {
    throw CorruptError("a zstd frame records {} bytes, not {}", recorded, claimed_size);
  }
  if (claimed_size > bound || claimed_size / kMaxZstdRatio > frame.size()) {
    throw CorruptError("a zstd frame of {} bytes cannot hold {}", frame.size(), claimed_size);
  }
}

void ZstdDecompress(Bytes frame, std::span<uint8_t> out, Bytes dictionary) {
  const size_t size = DecompressInto(frame, out, dictionary);
  if (size != out.size()) {
    throw CorruptError("a zstd frame holds {} bytes, not {}", size, out.size());
  }
}

Buffer ZstdDecompressAll(Bytes frame, Memory& memory) {
  const uint64_t bound = ZSTD_decompressBound(frame.data(), frame.size());
  CheckZstdSize(frame, bound);
  const Buffer out = memory.Allocate(bound);
  return out.Slice(0, DecompressInto(frame, {out.Mutable(), bound}, {}));
}

}  // namespace wimble
