#include "expr/functions/regex.h"

#include <re2/re2.h>

#include "expr/values/scalar.h"

namespace wimble {
namespace {

re2::StringPiece Piece(std::string_view text) {
  return {text.empty() ? "" : text.data(), text.size()};
}

}  // namespace

Regex::Regex(std::string_view pattern, std::string_view flags, bool utf8) {
  if (flags.find_first_not_of("imsU") != std::string_view::npos) {
    throw InvalidArgumentError("the flags of a regular expression are i, m, s and U, not {}",
                               Quoted(flags));
  }
  RE2::Options options;
  options.set_log_errors(false);
  options.set_encoding(utf8 ? RE2::Options::EncodingUTF8 : RE2::Options::EncodingLatin1);
  const std::string modes = flags.empty() ? "" : Format("(?{})", flags);
  compiled_ = std::make_shared<const RE2>(modes + std::string(pattern), options);
  if (!compiled_->ok()) {
    const std::string& error = compiled_->error();
    throw InvalidArgumentError("bad regular expression {}: {}", Quoted(pattern),
                               error.substr(0, error.find(':')));
  }
}

std::string Regex::Quote(std::string_view text) { return RE2::QuoteMeta(Piece(text)); }

bool Regex::Search(std::string_view text) const {
  return compiled_->Match(Piece(text), 0, text.size(), RE2::UNANCHORED, nullptr, 0);
}

bool Regex::Search(std::string_view text, std::vector<std::string_view>& groups) const {
  std::vector<re2::StringPiece> found(compiled_->NumberOfCapturingGroups() + 1);
  if (!compiled_->Match(Piece(text), 0, text.size(), RE2::UNANCHORED, found.data(),
                        static_cast<int>(found.size()))) {
    return false;
  }
  groups.clear();
  for (size_t i = found.size() == 1 ? 0 : 1; i < found.size(); ++i) {
    if (found[i].data() != nullptr) groups.emplace_back(found[i].data(), found[i].size());
  }
  return true;
}

}  // namespace wimble
