#include "expr/sql/lexer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "array/utf8.h"
#include "base/error.h"
#include "expr/values/unicode.h"

namespace wimble {
namespace {

// A symbol comes before those that begin it.
constexpr auto kSymbols = std::to_array<std::string_view>(
    {"(", ")", ",",   "==", "=",  "<>", "<=", "<<", "<", ">=", ">>", ">",  "+", "-",
     "*", "/", "!~*", "!~", "!=", "~*", "~",  "%",  "[", "]",  "::", "||", "."});

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

bool IsWordCharacter(char c) {
  return IsDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' ||
         (c & 0x80) != 0;
}

std::string Excerpt(std::string_view text) {
  const size_t size = SkipCharacters(text, 24);
  std::string excerpt(text.substr(0, size));
  std::replace_if(excerpt.begin(), excerpt.end(), [](unsigned char c) { return c < ' '; }, ' ');
  return size < text.size() ? excerpt + "..." : excerpt;
}

}  // namespace

Lexer::Lexer(std::string_view text) : text_(text), rest_(text) {
  if (!IsUtf8(AsBytes(text))) throw InvalidArgumentError("the expression is not valid UTF-8");
  Scan();
}

Token Lexer::Take() {
  Token token = std::exchange(next_, {});
  Scan();
  return token;
}

bool Lexer::Accept(std::string_view word) {
  if (!At(word)) return false;
  Take();
  return true;
}

void Lexer::Expect(std::string_view word) {
  if (Accept(word)) return;
  std::string upper;
  AppendUpper(word, upper);
  FailExpecting(IsWordCharacter(word[0]) ? upper : Format("'{}'", word));
}

void Lexer::Fail(const Token& token, std::string_view problem) const {
  const size_t offset = token.source.data() - text_.data();
  throw InvalidArgumentError(
      "syntax error at position {}, {}: {}", CountCharacters(text_.substr(0, offset)) + 1,
      offset == text_.size() ? "the end" : Format("near \"{}\"", Excerpt(text_.substr(offset))),
      problem);
}

void Lexer::FailExpecting(std::string_view expected) const {
  Fail(next_, Format("expected {}", expected));
}

void Lexer::SkipSpace() {
  while (true) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n\f\v"), rest_.size()));
    next_.source = rest_;
    if (rest_.starts_with("--")) {
      rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    } else if (rest_.starts_with("/*")) {
      const size_t end = rest_.find("*/", 2);
      if (end == std::string_view::npos) Fail(next_, "the comment is not closed");
      rest_.remove_prefix(end + 2);
    } else {
      return;
    }
  }
}

void Lexer::Scan() {
  using enum Token::Kind;
  SkipSpace();
  if (rest_.empty()) return;
  const char first = rest_[0];
  size_t size = 0;
  if (first == '\'' || first == '"' || first == '`') {
    next_.kind = first == '\'' ? kString : first == '"' ? kDoubleQuoted : kBackticked;
    size = ScanQuoted(0);
  } else if (rest_.starts_with("x'") || rest_.starts_with("X'")) {
    next_.kind = kBinary;
    size = ScanQuoted(1);
    DecodeHex();
  } else if (IsDigit(first) || (first == '.' && rest_.size() > 1 && IsDigit(rest_[1]))) {
    next_.kind = kNumber;
    size = ScanNumber();
  } else if (IsWordCharacter(first)) {
    next_.kind = kWord;
    size = std::find_if_not(rest_.begin(), rest_.end(), IsWordCharacter) - rest_.begin();
    next_.value = AsciiLower(rest_.substr(0, size));
  } else {
    const auto* symbol = std::find_if(kSymbols.begin(), kSymbols.end(),
                                      [&](std::string_view s) { return rest_.starts_with(s); });
    if (symbol == kSymbols.end()) Fail(next_, "unknown operator");
    next_.kind = kSymbol;
    next_.value = *symbol;
    size = symbol->size();
  }
  next_.source = rest_.substr(0, size);
  rest_.remove_prefix(size);
}

// A doubled quote stands for one.
size_t Lexer::ScanQuoted(size_t begin) {
  const char quote = rest_[begin];
  while (true) {
    const size_t end = rest_.find(quote, begin + 1);
    if (end == std::string_view::npos) Fail(next_, "the quote is not closed");
    next_.value += rest_.substr(begin + 1, end - begin - 1);
    begin = end + 1;
    if (begin == rest_.size() || rest_[begin] != quote) return begin;
    next_.value += quote;
  }
}

// Letters stay in the token, so that "1abc" is one bad number.
size_t Lexer::ScanNumber() const {
  size_t size = 1;
  for (; size < rest_.size(); ++size) {
    const char c = rest_[size];
    const bool after_e = rest_[size - 1] == 'e' || rest_[size - 1] == 'E';
    if (!IsWordCharacter(c) && c != '.' && !(after_e && (c == '+' || c == '-'))) break;
  }
  return size;
}

void Lexer::DecodeHex() {
  const std::string digits = std::exchange(next_.value, {});
  for (size_t i = 0; i < digits.size(); i += 2) {
    uint8_t byte = 0;
    const char* pair = digits.data() + i;
    if (i + 1 == digits.size() || std::from_chars(pair, pair + 2, byte, 16).ptr != pair + 2) {
      Fail(next_, "expected pairs of hexadecimal digits");
    }
    next_.value += static_cast<char>(byte);
  }
}

}  // namespace wimble
