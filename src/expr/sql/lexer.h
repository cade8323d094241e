#pragma once

#include <string>
#include <string_view>

namespace wimble {

struct Token {
  enum class Kind : uint8_t {
    kEnd,
    kWord,
    kSymbol,
    kNumber,
    kString,        // 'text'
    kDoubleQuoted,  // "text"
    kBackticked,    // `text`
    kBinary,        // X'61'
  };

  Kind kind = Kind::kEnd;
  std::string_view source;  // As written.
  std::string value;        // Words in lower case, and quoted text without its quoting.
};

// Reads SQL one token ahead. Spaces and comments are skipped. Copy it to look further.
class Lexer {
 public:
  // `text` must outlive the lexer and its tokens.
  explicit Lexer(std::string_view text);

  const Token& next() const { return next_; }
  Token Take();

  // For a keyword, in lower case, or a symbol.
  bool At(std::string_view word) const {
    return (next_.kind == Token::Kind::kWord || next_.kind == Token::Kind::kSymbol) &&
           next_.value == word;
  }
  bool Accept(std::string_view word);
  void Expect(std::string_view word);

  // These throw an InvalidArgumentError with the position: of `token`, or of the next one.
  [[noreturn]] void Fail(const Token& token, std::string_view problem) const;
  [[noreturn]] void FailExpecting(std::string_view expected) const;

 private:
  void SkipSpace();
  void Scan();
  size_t ScanQuoted(size_t begin);
  size_t ScanNumber() const;
  void DecodeHex();

  std::string_view text_;
  std::string_view rest_;
  Token next_;
};

}  // namespace wimble
