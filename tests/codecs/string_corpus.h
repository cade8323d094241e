// Seeded inputs for the string codecs, and checks that both must pass.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "base/allocator.h"
#include "codecs/strings.h"

namespace wimble::string_corpus {

using Strings = std::vector<std::string>;

inline std::shared_ptr<Memory> NewMemory() { return std::make_shared<Memory>(MakeBufferPool()); }

// Joins strings after some unrelated bytes, and before exactly the padding that codecs may read.
class Joined {
 public:
  explicit Joined(const Strings& strings, std::string_view filler = "the ") {
    std::string text = "lead";
    offsets_.push_back(text.size());
    for (const std::string& string : strings) offsets_.push_back((text += string).size());
    for (size_t i = 0; i < kBufferPadding; ++i) text += filler[i % filler.size()];
    text_.assign(text.begin(), text.end());
  }

  JoinedStrings view() const { return {text_.data(), offsets_}; }

 private:
  std::vector<uint8_t> text_;
  std::vector<uint32_t> offsets_;
};

// Rows cut from one stream of `words`, so that a match could often run on into the next row.
inline Strings CutFrom(const Strings& words, size_t rows, size_t max_size, uint32_t seed) {
  std::mt19937 random(seed);
  Strings strings;
  std::string stream;
  while (strings.size() < rows) {
    const size_t size = random() % (max_size + 1);
    while (stream.size() < size) {
      const size_t a = random() % words.size();
      stream += words[std::min<size_t>(a, random() % words.size())];
    }
    strings.push_back(stream.substr(0, size));
    stream.erase(0, size);
  }
  return strings;
}

inline Strings RandomWords(size_t count, size_t min_size, size_t max_size,
                           std::string_view alphabet, uint32_t seed) {
  std::mt19937 random(seed);
  Strings words(count);
  for (std::string& word : words) {
    word.resize(min_size + random() % (max_size - min_size + 1));
    for (char& c : word) c = alphabet[random() % alphabet.size()];
  }
  return words;
}

inline std::string AllBytes() {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  return bytes;
}

inline Strings Prose(size_t rows, size_t max_size = 60, uint32_t seed = 1) {
  return CutFrom({"the ", "then ", "there ", "these ", "careful ", "carefully ", "carefree ", "a ",
                  "accounts ", "according to ", "instructions. ", "sleep ", "slyly, ", "final ",
                  "internationalization ", "\xE8\x8B\xA6\xE6\x82\xB6", "\xE3\x81\xAE"},
                 rows, max_size, seed);
}

inline const std::map<std::string, Strings>& Corpus() {
  using namespace std::string_view_literals;
  static const std::map<std::string, Strings> corpus = [] {
    Strings sparse(5000);
    for (size_t row = 1500; row < 3000; row += 97) sparse[row] = "rarely anything here";
    Strings skewed = Prose(300);
    for (const std::string& part : Prose(50, 2000)) skewed[100] += part;
    return std::map<std::string, Strings>{
        {"NoRows", {}},
        {"EmptyRows", Strings(3000)},
        {"OneByte", {"x"}},
        {"TenRows", Prose(10)},
        {"Prose", Prose(3000)},
        {"Sparse", sparse},
        {"OneLongRowAmongShort", skewed},
        {"RunsOfOneByte", CutFrom({"a"}, 1500, 40, 2)},
        {"RunsOfZeros", CutFrom({std::string(1, '\0')}, 1500, 40, 3)},
        {"RunsOfOnes", CutFrom({"\xFF"}, 1500, 40, 4)},
        {"ZerosAndOnes", CutFrom(RandomWords(40, 1, 12, "a\0\0\xFF\1"sv, 5), 2000, 30, 6)},
        {"Hex", RandomWords(3000, 7, 8, "0123456789ABCDEF", 7)},
        {"Noise", RandomWords(1000, 0, 50, AllBytes(), 8)},
    };
  }();
  return corpus;
}

inline Strings CorpusNames() {
  Strings names;
  for (const auto& [name, strings] : Corpus()) names.push_back(name);
  return names;
}

// Cuts text by trying every length at every place.
class GreedyReference {
 public:
  explicit GreedyReference(const Strings& entries) {
    for (size_t code = 0; code < entries.size(); ++code) {
      codes_[entries[code]] = static_cast<int>(code);
      max_size_ = std::max(max_size_, entries[code].size());
    }
  }

  // A byte that no entry covers becomes 255 and then itself.
  std::vector<int> Encode(std::string_view text) const {
    std::vector<int> codes;
    while (!text.empty()) {
      size_t size = std::min(max_size_, text.size());
      while (size != 0 && !codes_.contains(text.substr(0, size))) --size;
      if (size == 0) {
        codes.insert(codes.end(), {255, static_cast<uint8_t>(text[size++])});
      } else {
        codes.push_back(codes_.find(text.substr(0, size))->second);
      }
      text.remove_prefix(size);
    }
    return codes;
  }

 private:
  std::map<std::string, int, std::less<>> codes_;
  size_t max_size_ = 0;
};

template <class Code>
std::vector<int> CodesOf(const EncodedStrings<Code>& encoded, size_t row) {
  return {encoded.codes.begin() + encoded.offsets[row],
          encoded.codes.begin() + encoded.offsets[row + 1]};
}

template <class Code>
void ExpectGreedy(const Strings& entries, const Strings& strings,
                  const EncodedStrings<Code>& encoded) {
  ASSERT_EQ(encoded.offsets.size(), strings.size() + 1);
  ASSERT_EQ(encoded.offsets[0], 0);
  ASSERT_EQ(encoded.offsets.back(), encoded.codes.size());
  const GreedyReference reference(entries);
  for (size_t row = 0; row < strings.size(); ++row) {
    ASSERT_EQ(CodesOf(encoded, row), reference.Encode(strings[row])) << "row " << row;
  }
}

// Each entry cut at every place, so that a row ends inside it and the next row completes it.
inline Strings SplitEntries(const Strings& entries) {
  Strings strings;
  for (const std::string& entry : entries) {
    for (size_t size = 1; size <= entry.size(); ++size) {
      strings.push_back(entry.substr(0, size));
      strings.push_back(entry.substr(size));
    }
  }
  return strings;
}

// Over a mebibyte, which is more than a batch holds.
inline std::string HugeString() {
  std::string text;
  for (const std::string& part : Prose(1200, 2000)) text += part;
  return text;
}

}  // namespace wimble::string_corpus
