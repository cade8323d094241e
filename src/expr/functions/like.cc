#include "expr/functions/like.h"

#include "expr/values/unicode.h"

namespace wimble {
namespace {

constexpr size_t kNoMatch = std::string_view::npos;

}  // namespace

LikePattern::LikePattern(std::string_view pattern, std::string_view escape, bool utf8)
    : parts_{Part(1)}, utf8_(utf8) {
  bool after_percent = false;
  while (!pattern.empty()) {
    const bool escaped =
        !escape.empty() && pattern.size() > escape.size() && pattern.starts_with(escape);
    if (escaped) pattern.remove_prefix(escape.size());
    const char c = pattern[0];
    pattern.remove_prefix(1);
    Part& part = parts_.back();
    if (!escaped && c == '%') {
      if (!after_percent) parts_.emplace_back(1);
    } else if (!escaped && c == '_') {
      ++part.back().wildcards;
    } else {
      if (part.back().wildcards != 0) part.emplace_back();
      part.back().literal += c;
    }
    after_percent = !escaped && c == '%';
  }
}

size_t LikePattern::MatchAt(const Part& part, std::string_view text, size_t position) const {
  for (const Piece& piece : part) {
    if (!text.substr(position).starts_with(piece.literal)) return kNoMatch;
    position += piece.literal.size();
    for (size_t i = 0; i < piece.wildcards; ++i) {
      if (position == text.size()) return kNoMatch;
      position += utf8_ ? SkipCharacters(text.substr(position), 1) : 1;
    }
  }
  return position;
}

size_t LikePattern::Find(const Part& part, std::string_view text, size_t position) const {
  for (; (position = text.find(part[0].literal, position)) != kNoMatch; ++position) {
    if (utf8_ && position < text.size() && IsContinuationByte(text[position])) continue;
    if (const size_t end = MatchAt(part, text, position); end != kNoMatch) return end;
  }
  return kNoMatch;
}

bool LikePattern::EndsWith(const Part& part, std::string_view text, size_t position) const {
  text.remove_prefix(position);
  for (auto piece = part.rbegin(); piece != part.rend(); ++piece) {
    for (size_t i = 0; i < piece->wildcards; ++i) {
      while (utf8_ && !text.empty() && IsContinuationByte(text.back())) text.remove_suffix(1);
      if (text.empty()) return false;
      text.remove_suffix(1);
    }
    if (!text.ends_with(piece->literal)) return false;
    text.remove_suffix(piece->literal.size());
  }
  return true;
}

// The earliest match of each middle part leaves the most room for the rest, so none is retried.
bool LikePattern::Matches(std::string_view text) const {
  size_t position = MatchAt(parts_[0], text, 0);
  if (parts_.size() == 1) return position == text.size();
  for (size_t i = 1; i + 1 < parts_.size() && position != kNoMatch; ++i) {
    position = Find(parts_[i], text, position);
  }
  return position != kNoMatch && EndsWith(parts_.back(), text, position);
}

std::optional<Predicate> LikePattern::ToPredicate() const {
  for (const Part& part : parts_) {
    if (part[0].wildcards != 0) return std::nullopt;
  }
  const std::string& first = parts_[0][0].literal;
  if (parts_.size() == 1) return Predicate{.test = BytesSet{{first}}};
  if (!parts_.back()[0].literal.empty()) return std::nullopt;
  if (parts_.size() == 2) {
    return first.empty() ? Predicate{.negated = true} : Predicate{.test = Prefix{first}};
  }
  if (parts_.size() == 3 && first.empty()) return Predicate{.test = Contains{parts_[1][0].literal}};
  return std::nullopt;
}

}  // namespace wimble
