#include "codecs/fsst_encoder.h"

#include <gtest/gtest.h>

#include <set>
#include <thread>

#include "codecs/string_corpus.h"

namespace wimble::string_corpus {
namespace {

Strings SymbolsOf(const FsstEncoder& encoder) {
  Strings symbols;
  for (size_t code = 0; code < encoder.symbols().size(); ++code) {
    symbols.emplace_back(reinterpret_cast<const char*>(&encoder.symbols()[code]),
                         encoder.symbol_lengths()[code]);
  }
  return symbols;
}

// The rules on which other readers' filters depend.
void ExpectValid(const FsstEncoder& encoder) {
  ASSERT_LE(encoder.symbols().size(), 255);
  ASSERT_EQ(encoder.symbols().size(), encoder.symbol_lengths().size());
  std::set<uint64_t> slots;
  int last_rank = 2;
  for (size_t code = 0; code < encoder.symbols().size(); ++code) {
    const uint64_t symbol = encoder.symbols()[code];
    const int length = encoder.symbol_lengths()[code];
    ASSERT_TRUE(length >= 1 && length <= 8);
    const int rank = length == 1 ? 9 : length;
    EXPECT_GE(rank, std::exchange(last_rank, rank));
    const uint64_t from_last_byte = symbol >> 8 * (length - 1);
    EXPECT_LT(from_last_byte, 256);
    EXPECT_TRUE(length == 1 || from_last_byte != 0);
    const uint64_t prefix = symbol & 0xFFFFFF;
    EXPECT_TRUE(length < 3 || slots.insert(((prefix * 2971215073) ^ (prefix >> 15)) % 2048).second);
  }
  const Strings symbols = SymbolsOf(encoder);
  EXPECT_EQ(std::set(symbols.begin(), symbols.end()).size(), symbols.size());
}

void ExpectEncodes(const FsstEncoder& encoder, const Strings& strings) {
  const auto memory = NewMemory();
  const FsstEncoder::Encoded encoded = encoder.Encode(Joined(strings).view(), *memory);
  const Strings symbols = SymbolsOf(encoder);
  ASSERT_NO_FATAL_FAILURE(ExpectGreedy(symbols, strings, encoded));
  for (size_t row = 0; row < strings.size(); ++row) {
    const std::vector<int> codes = CodesOf(encoded, row);
    std::string decoded;
    for (size_t i = 0; i < codes.size(); ++i) {
      decoded +=
          codes[i] == 255 ? std::string(1, static_cast<char>(codes.at(++i))) : symbols.at(codes[i]);
    }
    ASSERT_EQ(decoded, strings[row]) << "row " << row;
  }
}

using FsstCorpusTest = testing::TestWithParam<std::string>;

TEST_P(FsstCorpusTest, KeepsTheRulesAndRoundTrips) {
  const Strings& strings = Corpus().at(GetParam());
  const auto encoder = FsstEncoder::Train(Joined(strings).view(), *NewMemory());
  ExpectValid(encoder);
  ExpectEncodes(encoder, strings);
}

TEST_P(FsstCorpusTest, EncodesWhatItWasNotTrainedOn) {
  const auto encoder = FsstEncoder::Train(Joined(Corpus().at(GetParam())).view(), *NewMemory());
  ExpectEncodes(encoder, SplitEntries(SymbolsOf(encoder)));
  ExpectEncodes(encoder, Prose(100, 60, 9));
  ExpectEncodes(encoder, {AllBytes(), "", std::string(20, '\0'), std::string(20, '\xFF')});
}

TEST_P(FsstCorpusTest, TrainsAlikeWhateverThePadding) {
  const Strings& strings = Corpus().at(GetParam());
  const auto memory = NewMemory();
  EXPECT_EQ(SymbolsOf(FsstEncoder::Train(Joined(strings, "a").view(), *memory)),
            SymbolsOf(FsstEncoder::Train(Joined(strings, "\xFF").view(), *memory)));
}

INSTANTIATE_TEST_SUITE_P(, FsstCorpusTest, testing::ValuesIn(CorpusNames()),
                         [](const auto& test) { return test.param; });

TEST(FsstEncoderTest, EncodesOneHugeString) {
  const Strings strings = {"short", HugeString(), "", "the end"};
  ASSERT_GT(strings[1].size(), 1 << 20);
  const auto encoder = FsstEncoder::Train(Joined(strings).view(), *NewMemory());
  ExpectValid(encoder);
  ExpectEncodes(encoder, strings);
  EXPECT_LT(encoder.code_bytes_per_text_byte(), 0.3);
}

TEST(FsstEncoderTest, ServesSeveralThreads) {
  const Strings strings = Prose(2000);
  const auto encoder = FsstEncoder::Train(Joined(strings).view(), *NewMemory());
  const std::jthread other([&] { ExpectEncodes(encoder, strings); });
  ExpectEncodes(encoder, Prose(2000, 60, 2));
}

TEST(FsstEncoderTest, StaysWithinTheMemoryLimit) {
  const Joined joined(Prose(20000));
  const auto memory = NewMemory();
  const auto encoder = FsstEncoder::Train(joined.view(), *memory);
  const uint64_t held = memory->used();
  memory->set_limit(held + (16 << 10));
  EXPECT_THROW(encoder.Encode(joined.view(), *memory), LimitError);
  EXPECT_THROW(FsstEncoder::Train(joined.view(), *memory), LimitError);
  EXPECT_EQ(memory->used(), held);
}

TEST(FsstEncoderTest, KeepsSlotsApartAmongManyLongSymbols) {
  for (uint32_t seed = 0; seed < 10; ++seed) {
    SCOPED_TRACE(seed);
    const Strings words = RandomWords(300, 3, 8, "abcdefghijklmnop", seed);
    Strings strings;
    for (int copy = 0; copy < 10; ++copy) strings.insert(strings.end(), words.begin(), words.end());
    const auto encoder = FsstEncoder::Train(Joined(strings).view(), *NewMemory());
    const auto lengths = encoder.symbol_lengths();
    EXPECT_GT(std::count_if(lengths.begin(), lengths.end(), [](int size) { return size >= 3; }),
              100);
    ExpectValid(encoder);
    ExpectEncodes(encoder, words);
  }
}

TEST(FsstEncoderTest, ShrinksProseByWhatItEstimates) {
  const Joined joined(Prose(20000));
  const auto memory = NewMemory();
  const auto encoder = FsstEncoder::Train(joined.view(), *memory);
  const double ratio =
      1.0 * encoder.Encode(joined.view(), *memory).codes.size() / joined.view().size_bytes();
  EXPECT_LT(ratio, 0.3);
  EXPECT_NEAR(encoder.code_bytes_per_text_byte(), ratio, 0.05 * ratio);
}

}  // namespace
}  // namespace wimble::string_corpus
