#include "codecs/fsst_decoder.h"

#include <gtest/gtest.h>

#include <string>

#include "base/buffer.h"

namespace wimble {
namespace {

// Decodes by a table of one symbol, and returns whether the text was called ASCII.
bool DecodesAsAscii(std::string symbol, std::string codes, const std::string& expected) {
  const std::string size(1, static_cast<char>(symbol.size()));
  symbol.resize(sizeof(uint64_t));
  const size_t code_count = codes.size();
  codes.resize(code_count + kBufferPadding);
  std::string text(expected.size() + FsstDecoder::kSlack, '\0');
  const DecodedText made = FsstDecoder(AsBytes(symbol), AsBytes(size))
                               .Decode(AsBytes(codes).first(code_count),
                                       {reinterpret_cast<uint8_t*>(text.data()), expected.size()});
  EXPECT_EQ(text.substr(0, made.size), expected);
  return made.ascii;
}

// Text that is called ASCII is never checked for UTF-8.
TEST(FsstDecoderTest, AHighByteInASymbolOrAnEscapeIsNotAscii) {
  for (size_t ahead = 0; ahead < 20; ++ahead) {
    const std::string codes(ahead, '\0');
    const std::string text(ahead, 'a');
    EXPECT_TRUE(DecodesAsAscii("a", codes + "\xFFz", text + "z"));
    EXPECT_FALSE(DecodesAsAscii("a", codes + "\xFF\x80", text + "\x80"));
    EXPECT_FALSE(DecodesAsAscii("a", codes + "\xFF\xFF\xFFz", text + "\xFFz"));
  }
  for (size_t ahead = 0; ahead < sizeof(uint64_t); ++ahead) {
    const std::string symbol = std::string(ahead, 'a') + "\xC3";
    EXPECT_FALSE(DecodesAsAscii(symbol, std::string(1, '\0'), symbol));
  }
}

}  // namespace
}  // namespace wimble
