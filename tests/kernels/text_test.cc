#include "kernels/text.h"

#include "base/buffer.h"
#include "kernels/isa_test.h"

namespace wimble {
namespace {

using TextTest = IsaTest<TextKernels>;
WIMBLE_FOR_EACH_ISA(TextTest);

// Decodes each code point, and then asks whether it is one.
bool DecodesAsUtf8(const std::vector<uint8_t>& text) {
  constexpr uint32_t kLeast[] = {0, 0, 0x80, 0x800, 0x10000};
  for (size_t at = 0; at < text.size();) {
    const int size = std::countl_one(text[at]);
    uint32_t point = text[at++] & (0x7F >> size);
    if (size == 1 || size > 4) return false;
    for (int i = 1; i < size; ++i) {
      if (at == text.size() || text[at] >> 6 != 2) return false;
      point = point << 6 | (text[at++] & 0x3F);
    }
    if (point < kLeast[size] || point > 0x10FFFF || (point >= 0xD800 && point < 0xE000))
      return false;
  }
  return true;
}

TEST_P(TextTest, FindsOneHighByteAnywhere) {
  EXPECT_TRUE(kernels().is_ascii(nullptr, 0));
  std::vector<uint8_t> text(2100, 0x7F);
  EXPECT_TRUE(kernels().is_ascii(text.data(), text.size()));
  for (uint8_t& byte : text) {
    byte = 0x80;
    ASSERT_FALSE(kernels().is_ascii(text.data(), text.size()));
    byte = 0x7F;
  }
}

TEST_P(TextTest, JudgesEverySequenceOfBorderlineBytes) {
  constexpr uint8_t kBytes[] = {0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC0, 0xC1, 0xC2,
                                0xDF, 0xE0, 0xE1, 0xED, 0xEF, 0xF0, 0xF1, 0xF4, 0xF5, 0xFF};
  for (size_t choice = 0; choice < 20 * 20 * 20 * 20; ++choice) {
    const std::vector<uint8_t> text{kBytes[choice % 20], kBytes[choice / 20 % 20],
                                    kBytes[choice / 400 % 20], kBytes[choice / 8000]};
    ASSERT_EQ(kernels().is_utf8(text.data(), text.size()), DecodesAsUtf8(text)) << choice;
  }
}

TEST_P(TextTest, JudgesCharactersAcrossVectorsAndAtTheEnd) {
  EXPECT_TRUE(kernels().is_utf8(nullptr, 0));
  for (const std::string_view character : {"é", "€", "😀", "\xED\xA0\x80", "\xF4\x90\x80\x80"}) {
    for (size_t before = 0; before < 200; ++before) {
      for (size_t kept = 1; kept <= character.size(); ++kept) {
        for (const size_t after : {0, 1, 70}) {
          std::vector<uint8_t> text(before + kept + after, 'a');
          std::memcpy(&text[before], character.data(), kept);
          ASSERT_EQ(kernels().is_utf8(text.data(), text.size()), DecodesAsUtf8(text)) << before;
        }
      }
    }
  }
}

TEST_P(TextTest, FindsTheFirstOccurrence) {
  const auto letters = [&](size_t size) {
    std::vector<uint8_t> text = RandomBytes(size);
    for (uint8_t& byte : text) byte &= 0x80;
    return text;
  };
  for (int round = 0; round < 3000; ++round) {
    const std::vector<uint8_t> text = letters(random_() % 300);
    const std::vector<uint8_t> needle = letters(1 + random_() % 10);
    ASSERT_EQ(kernels().find(text.data(), text.size(), needle.data(), needle.size()),
              std::min(AsText(text).find(AsText(needle)), text.size()));
  }
}

TEST_P(TextTest, JoinsPickedSlots) {
  for (const size_t slot_size : {8, 16, 32}) {
    for (const size_t slot_count : {1, 16, 17, 300}) {
      const std::vector<uint8_t> slots = RandomBytes(slot_count * slot_size);
      std::vector<uint8_t> sizes = RandomBytes(slot_count + kBufferPadding);
      for (uint8_t& size : sizes) size %= slot_size + 1;
      for (const size_t count : kOddCounts) {
        std::vector<uint32_t> picks(count);
        std::vector<uint32_t> starts(count + 1 + kBufferPadding / sizeof(uint32_t));
        for (uint32_t& pick : picks) pick = random_() % slot_count;
        kernels().picked_ends(sizes.data(), slot_count, picks.data(), count, &starts[1]);
        std::vector<uint8_t> expected;
        for (size_t i = 0; i < count; ++i) {
          std::copy_n(&slots[picks[i] * slot_size], sizes[picks[i]], std::back_inserter(expected));
          ASSERT_EQ(starts[i + 1], expected.size());
        }
        std::vector<uint8_t> text(expected.size() + kBufferPadding);
        kernels().scatter(slot_size, slots.data(), picks.data(), starts.data(), count, text.data());
        text.resize(expected.size());
        ASSERT_EQ(text, expected);
      }
    }
  }
}

TEST_P(TextTest, MakesViewsOfEverySize) {
  constexpr uint32_t kCount = 41;
  std::vector<uint32_t> offsets{3};
  for (uint32_t i = 0; i < kCount; ++i) offsets.push_back(offsets.back() + i * 7 % 20);
  const std::vector<uint8_t> text = RandomBytes(offsets.back() + kBufferPadding);
  std::vector<StringView> views(kCount);
  kernels().make_views(text.data(), offsets.data(), kCount, 5, 1000, views.data());
  for (size_t i = 0; i < kCount; ++i) {
    StringView expected{.size = offsets[i + 1] - offsets[i]};
    if (expected.is_inline()) {
      std::memcpy(expected.inline_text(), &text[offsets[i]], expected.size);
    } else {
      expected = {expected.size, LoadAt<uint32_t>(&text[offsets[i]]), 5, 1000 + offsets[i]};
    }
    EXPECT_EQ(std::memcmp(&views[i], &expected, sizeof expected), 0) << expected.size;
  }
}

}  // namespace
}  // namespace wimble
