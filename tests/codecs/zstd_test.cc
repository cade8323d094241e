#include "codecs/zstd.h"

#include <gtest/gtest.h>
#include <zstd.h>

#include <random>
#include <string>

namespace wimble {
namespace {

std::string Words(size_t size) {
  std::mt19937 random(1);
  std::string text;
  while (text.size() < size) text += "word" + std::to_string(random() % 500) + ' ';
  return text.substr(0, size);
}

// Compresses with the library alone.
std::string Frame(std::string_view text, std::string_view dictionary, bool record_size) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_contentSizeFlag, record_size ? 1 : 0);
  ZSTD_CCtx_loadDictionary(context.get(), dictionary.data(), dictionary.size());
  std::string frame(ZSTD_compressBound(text.size()), 0);
  frame.resize(ZSTD_compress2(context.get(), frame.data(), frame.size(), text.data(), text.size()));
  return frame;
}

class ZstdTest : public testing::Test {
 protected:
  std::string Decompress(std::string_view frame, size_t size, std::string_view dictionary = {}) {
    std::string text(size, 0);
    ZstdDecompress(AsBytes(frame), {reinterpret_cast<uint8_t*>(text.data()), size},
                   AsBytes(dictionary));
    return text;
  }

  std::shared_ptr<Memory> memory_ = std::make_shared<Memory>(MakeBufferPool());
};

TEST_F(ZstdTest, RoundTripsAtAnySizeAndLevel) {
  for (const size_t size : {0, 1, 100, 5000, 20000, 140000, 300000}) {
    const std::string text = Words(size);
    for (const int level : {-5, 0, 1, 3, 6, 9, 13, 100}) {
      if (level > 9 && size > 20000) continue;
      SCOPED_TRACE(Format("{} bytes at level {}", size, level));
      const Buffer frame = ZstdCompress(AsBytes(text), level, *memory_);
      EXPECT_EQ(ZSTD_getFrameContentSize(frame.data(), frame.size()), size);
      EXPECT_NO_THROW(CheckZstdSize(frame.bytes(), size));
      EXPECT_TRUE(Decompress(AsText(frame.bytes()), size) == text);
    }
  }
}

TEST_F(ZstdTest, UsesADictionary) {
  const std::string text = Words(1000);
  const std::string frame = Frame(text, text, true);
  EXPECT_EQ(Decompress(frame, text.size(), text), text);
  EXPECT_THROW(Decompress(frame, text.size()), CorruptError);
}

TEST_F(ZstdTest, FillsTheOutputExactlyOrThrows) {
  const std::string frame = Frame(Words(1000), {}, false);
  EXPECT_EQ(Decompress(frame, 1000), Words(1000));
  EXPECT_THROW(Decompress(frame, 999), CorruptError);
  EXPECT_THROW(Decompress(frame, 1001), CorruptError);
  for (size_t size = 0; size < frame.size(); ++size) {
    EXPECT_THROW(Decompress(frame.substr(0, size), 1000), CorruptError) << size;
    EXPECT_THROW(CheckZstdSize(AsBytes(frame.substr(0, size)), 1000), CorruptError) << size;
  }
}

TEST_F(ZstdTest, RefusesSizesThatAFrameCannotHave) {
  EXPECT_THROW(CheckZstdSize(AsBytes(Frame(Words(1000), {}, true)), 999), CorruptError);
  const std::string unsized = Frame(Words(1000), {}, false);
  EXPECT_NO_THROW(CheckZstdSize(AsBytes(unsized), 1000));
  EXPECT_THROW(CheckZstdSize(AsBytes(unsized), 1 << 20), CorruptError);

  // A header that records 2^40 bytes, and one empty block.
  const uint8_t boastful[] = {0x28, 0xB5, 0x2F, 0xFD, 0xC0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0};
  ASSERT_EQ(ZSTD_getFrameContentSize(boastful, sizeof boastful), uint64_t{1} << 40);
  EXPECT_THROW(CheckZstdSize(boastful, uint64_t{1} << 40), CorruptError);

  const std::string zeros(8 << 20, 0);
  EXPECT_NO_THROW(CheckZstdSize(AsBytes(Frame(zeros, {}, true)), zeros.size()));
}

TEST_F(ZstdTest, KeepsWithinTheMemoryLimit) {
  memory_->set_limit(100000);
  EXPECT_THROW(ZstdCompress(AsBytes(Words(50000)), 19, *memory_), LimitError);
  EXPECT_EQ(memory_->used(), 0U);
}

}  // namespace
}  // namespace wimble
