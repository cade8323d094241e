#include "codecs/onpair_encoder.h"

#include <gtest/gtest.h>

#include <bit>
#include <set>
#include <thread>

#include "codecs/onpair_matcher.h"
#include "codecs/string_corpus.h"

namespace wimble::string_corpus {
namespace {

Strings TokensOf(const OnPairEncoder& encoder) {
  const std::string_view bytes = AsText(encoder.token_bytes().bytes());
  const auto offsets = encoder.token_offsets();
  Strings tokens;
  for (size_t code = 0; code < encoder.token_count(); ++code) {
    tokens.emplace_back(bytes.substr(offsets[code], offsets[code + 1] - offsets[code]));
  }
  return tokens;
}

// The rules on which other readers' filters depend.
void ExpectValid(const OnPairEncoder& encoder) {
  const Strings tokens = TokensOf(encoder);
  const std::set unique(tokens.begin(), tokens.end());
  EXPECT_EQ(tokens, Strings(unique.begin(), unique.end()));
  EXPECT_LE(tokens.size(), 4096);
  for (const char byte : AllBytes()) EXPECT_TRUE(unique.contains(std::string(1, byte)));
  for (const std::string& token : tokens) EXPECT_TRUE(!token.empty() && token.size() <= 16);

  const auto offsets = encoder.token_offsets();
  EXPECT_EQ(offsets.front(), 0);
  EXPECT_EQ(AsText(encoder.token_bytes().bytes()).substr(offsets.back()),
            std::string(16 - tokens.back().size(), '\0'));
}

void ExpectEncodes(const OnPairEncoder& encoder, const Strings& strings) {
  const auto memory = NewMemory();
  const OnPairEncoder::Encoded encoded = encoder.Encode(Joined(strings).view(), *memory);
  const Strings tokens = TokensOf(encoder);
  ASSERT_NO_FATAL_FAILURE(ExpectGreedy(tokens, strings, encoded));
  for (size_t row = 0; row < strings.size(); ++row) {
    std::string decoded;
    for (const int code : CodesOf(encoded, row)) decoded += tokens.at(code);
    ASSERT_EQ(decoded, strings[row]) << "row " << row;
  }
}

size_t TokenCountFor(const Strings& strings) {
  return OnPairEncoder::Train(Joined(strings).view(), *NewMemory()).token_count();
}

using OnPairCorpusTest = testing::TestWithParam<std::string>;

TEST_P(OnPairCorpusTest, KeepsTheRulesAndRoundTrips) {
  const Strings& strings = Corpus().at(GetParam());
  const auto encoder = OnPairEncoder::Train(Joined(strings).view(), *NewMemory());
  ExpectValid(encoder);
  ExpectEncodes(encoder, strings);
}

TEST_P(OnPairCorpusTest, EncodesWhatItWasNotTrainedOn) {
  const auto encoder = OnPairEncoder::Train(Joined(Corpus().at(GetParam())).view(), *NewMemory());
  ExpectEncodes(encoder, SplitEntries(TokensOf(encoder)));
  ExpectEncodes(encoder, Prose(100, 60, 9));
  ExpectEncodes(encoder, {AllBytes(), "", std::string(20, '\0'), std::string(20, '\xFF')});
}

TEST_P(OnPairCorpusTest, TrainsAlikeWhateverThePadding) {
  const Strings& strings = Corpus().at(GetParam());
  const auto memory = NewMemory();
  EXPECT_EQ(TokensOf(OnPairEncoder::Train(Joined(strings, "a").view(), *memory)),
            TokensOf(OnPairEncoder::Train(Joined(strings, "\xFF").view(), *memory)));
}

INSTANTIATE_TEST_SUITE_P(, OnPairCorpusTest, testing::ValuesIn(CorpusNames()),
                         [](const auto& test) { return test.param; });

TEST(OnPairEncoderTest, EncodesOneHugeString) {
  const Strings strings = {"short", HugeString(), "", "the end"};
  ASSERT_GT(strings[1].size(), 1 << 20);
  const auto encoder = OnPairEncoder::Train(Joined(strings).view(), *NewMemory());
  ExpectValid(encoder);
  ExpectEncodes(encoder, strings);
  EXPECT_LT(encoder.code_bytes_per_text_byte(), 0.3);
}

TEST(OnPairEncoderTest, ServesSeveralThreads) {
  const Strings strings = Prose(2000);
  const auto encoder = OnPairEncoder::Train(Joined(strings).view(), *NewMemory());
  const std::jthread other([&] { ExpectEncodes(encoder, strings); });
  ExpectEncodes(encoder, Prose(2000, 60, 2));
}

TEST(OnPairEncoderTest, StaysWithinTheMemoryLimit) {
  const Joined joined(Prose(20000));
  const auto memory = NewMemory();
  const auto encoder = OnPairEncoder::Train(joined.view(), *memory);
  const uint64_t held = memory->used();
  memory->set_limit(held + (16 << 10));
  EXPECT_THROW(encoder.Encode(joined.view(), *memory), LimitError);
  EXPECT_THROW(OnPairEncoder::Train(joined.view(), *memory), LimitError);
  EXPECT_EQ(memory->used(), held);
}

TEST(OnPairEncoderTest, ShrinksProseByWhatItEstimates) {
  const Joined joined(Prose(20000));
  const auto memory = NewMemory();
  const auto encoder = OnPairEncoder::Train(joined.view(), *memory);
  const double code_bytes = std::bit_width(encoder.token_count() - 1) / 8.0;
  const double ratio =
      code_bytes * encoder.Encode(joined.view(), *memory).codes.size() / joined.view().size_bytes();
  EXPECT_LT(ratio, 0.2);
  EXPECT_NEAR(encoder.code_bytes_per_text_byte(), ratio, 0.05 * ratio);
}

TEST(OnPairEncoderTest, FitsTheDictionaryToTheData) {
  EXPECT_EQ(TokenCountFor(Corpus().at("Noise")), 256);
  EXPECT_EQ(TokenCountFor(RandomWords(20000, 8, 8, "0123456789ABCDEF", 1)), 512);
  Strings words = RandomWords(3000, 4, 7, "abcdefghijklmnopqrstuvwxyz", 2);
  for (std::string& word : words) word += ' ';
  EXPECT_GT(TokenCountFor(CutFrom(words, 5000, 400, 3)), 2048);
}

// Full dictionaries of shapes that training seldom makes.
void ExpectMatches(const Strings& words, uint32_t seed) {
  std::set<std::string> unique;
  for (const char byte : AllBytes()) unique.emplace(1, byte);
  for (size_t i = 0; unique.size() < OnPairMatcher::kMaxTokens; ++i) unique.insert(words.at(i));
  const Strings texts(unique.begin(), unique.end());
  std::vector<OnPairToken> tokens;
  for (const std::string& text : texts) {
    tokens.push_back({.size = static_cast<uint8_t>(text.size())});
    std::copy(text.begin(), text.end(), tokens.back().bytes.begin());
  }

  const auto memory = NewMemory();
  const OnPairMatcher matcher(tokens, *memory);
  for (const Strings& strings : {texts, CutFrom(words, 500, 50, seed)}) {
    ExpectGreedy(texts, strings, EncodeInBatches(matcher, Joined(strings).view(), 0, *memory));
  }
}

TEST(OnPairMatcherTest, MatchesAmongDeeplyNestedTokens) {
  ExpectMatches(RandomWords(20000, 2, 16, std::string_view("\0\xFF", 2), 1), 1);
  ExpectMatches(RandomWords(20000, 2, 16, "abc", 2), 2);
}

TEST(OnPairMatcherTest, MatchesAmongTokensThatDifferOnlyAtOneEnd) {
  for (const size_t size : {2, 3, 5, 9, 16}) {
    SCOPED_TRACE(size);
    Strings early;
    Strings late;
    for (int i = 0; i < 4096; ++i) {
      const std::string pair = {static_cast<char>(i >> 8), static_cast<char>(i)};
      early.push_back(pair + std::string(size - 2, 'x'));
      late.push_back(std::string(size - 2, 'x') + pair);
    }
    ExpectMatches(early, 3);
    ExpectMatches(late, 4);
  }
}

}  // namespace
}  // namespace wimble::string_corpus
