// Searching in strings: LIKE, substrings, regular expressions and tokens.

#include <algorithm>
#include <array>

#include "array/nested_builders.h"
#include "array/text_builder.h"
#include "expr/closed_form.h"
#include "expr/functions/function.h"
#include "expr/functions/like.h"
#include "expr/functions/regex.h"
#include "expr/values/unicode.h"
#include "expr/values/vectors.h"

namespace wimble {
namespace {

using enum Dialect;

using Matcher = std::function<bool(std::string_view text)>;
// Prepares a pattern. The matcher must not refer to the view.
using Compiler = std::function<Matcher(std::string_view pattern)>;

bool IsKnown(const Node& node) { return node.is_constant() && !node.is_null(); }

// SQL has the pattern as an argument, and pyarrow as an option.
NodePtr Pattern(const CallSite& site) {
  return site.is_sql() ? site.StringOrBinary(1)
                       : Constant(StringScalar(site.TextOption("pattern")));
}

// Compiles a constant pattern once, and others whenever they differ from the row before.
NodePtr Match(const CallSite& site, const NodePtr& text, const NodePtr& pattern, Compiler compile,
              bool compiling_may_fail = false) {
  const TypePtr& boolean = MakeType(TypeId::kBool);
  if (IsKnown(*pattern)) {
    const auto kernel = [matches = compile(pattern->constant().bytes())](const Batch& batch) {
      const auto texts = ReadBytes(batch.arguments[0], batch.memory);
      return MakeBooleans(MakeBits(batch.length(), batch.memory, [&](uint64_t row) {
        return batch.rows[row] && matches(texts[row]);
      }));
    };
    return site.Make(boolean, {text, pattern}, kernel, {.held = 1});
  }
  const auto kernel = [compile = std::move(compile)](const Batch& batch) {
    const auto texts = ReadBytes(batch.arguments[0], batch.memory);
    const auto patterns = ReadBytes(batch.arguments[1], batch.memory);
    Matcher matches;
    std::string_view compiled;
    return MakeBooleans(MakeBits(batch.length(), batch.memory, [&](uint64_t row) {
      if (!batch.rows[row]) return false;
      if (!matches || patterns[row] != compiled) matches = compile(compiled = patterns[row]);
      return matches(texts[row]);
    }));
  };
  return site.Make(boolean, {text, pattern}, kernel, {.fallible = compiling_may_fail});
}

NodePtr MatchRegex(const CallSite& site, const NodePtr& pattern, std::string flags) {
  const NodePtr text = site.StringOrBinary(0);
  const auto compile = [flags = std::move(flags),
                        utf8 = text->type->is_utf8()](std::string_view p) {
    return [regex = Regex(p, flags, utf8)](std::string_view value) { return regex.Search(value); };
  };
  return Match(site, text, pattern, compile, true);
}

std::string Lowered(std::string_view text) {
  std::string lower;
  AppendLower(text, lower);
  return lower;
}

// pyarrow ignores case by Unicode's folding, as RE2 does, rather than by lowering.
NodePtr MatchLikeFolding(const CallSite& site, std::string_view pattern) {
  std::string regex = "^";
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '%' || pattern[i] == '_') {
      regex += pattern[i] == '%' ? ".*" : ".";
    } else {
      if (pattern[i] == '\\') ++i;
      regex += Regex::Quote(pattern.substr(i, 1));
    }
  }
  return MatchRegex(site, Constant(StringScalar(regex + "$")), "is");
}

// pyarrow takes the text of a plain prefix, suffix or substring as it stands, backslashes and all.
bool PyarrowIgnoresEscapes(std::string_view pattern) {
  const size_t first = pattern.find_first_not_of('%');
  if (first == std::string_view::npos) return false;
  const std::string_view text = pattern.substr(first, pattern.find_last_not_of('%') + 1 - first);
  if (text.size() == pattern.size() || text.find_first_of("%_") != std::string_view::npos)
    return false;
  return !pattern.ends_with('%') || !text.ends_with('\\');
}

// Spells pyarrow's reading of a pattern in SQL. It also drops a backslash that escapes nothing.
NodePtr PyarrowLikePattern(std::string_view pattern) {
  const bool escapes = !PyarrowIgnoresEscapes(pattern);
  std::string spelt;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '\\') {
      if (escapes && ++i == pattern.size()) break;
      spelt += '\\';
    }
    spelt += pattern[i];
  }
  return Constant(StringScalar(std::move(spelt)));
}

NodePtr BindLike(CallSite& site) {
  if (site.BoolOption("ignore_case", false)) {
    return MatchLikeFolding(site, site.TextOption("pattern"));
  }
  const NodePtr text = WithoutLosslessCasts(site.StringOrBinary(0));
  const NodePtr pattern =
      site.dialect() == kArrow ? PyarrowLikePattern(site.TextOption("pattern")) : Pattern(site);
  const std::string escape = site.size() == 3 ? site.ConstantString(2) : "\\";
  if (CountCharacters(escape) > 1) site.Reject(2, "an escape of one character");
  const bool utf8 = site.type(0).is_utf8();

  if (site.name() == "ILIKE") {
    return Match(site, site.String(0), site.String(1), [escape](std::string_view p) {
      return [like = LikePattern(Lowered(p), Lowered(escape), true)](std::string_view value) {
        return like.Matches(Lowered(value));
      };
    });
  }
  const auto compile = [escape, utf8](std::string_view p) {
    return [like = LikePattern(p, escape, utf8)](std::string_view v) { return like.Matches(v); };
  };
  if (!IsKnown(*pattern)) return Match(site, text, pattern, compile);

  const LikePattern like(pattern->constant().bytes(), escape, utf8);
  auto predicate = like.ToPredicate();
  if (predicate && text->type->is_text()) return Test(text, *std::move(predicate), site.memory());
  NodePtr matches = Match(site, text, pattern, compile);
  if (like.prefix().empty() || text->kind != Node::Kind::kInput) return matches;
  // The prefix adds nothing to the meaning, but it prunes.
  return And({Test(text, {.test = Prefix{std::string(like.prefix())}}, site.memory()), matches},
             site.memory());
}

enum class Place : uint8_t { kStart, kAnywhere, kEnd };

template <Place kPlace>
NodePtr BindSubstring(CallSite& site) {
  const NodePtr text = WithoutLosslessCasts(site.StringOrBinary(0));
  const NodePtr needle = Pattern(site);
  if (site.BoolOption("ignore_case", false)) {
    const std::string regex =
        Format("{}{}{}", kPlace == Place::kStart ? "^" : "",
               Regex::Quote(needle->constant().bytes()), kPlace == Place::kEnd ? "$" : "");
    return MatchRegex(site, Constant(StringScalar(regex)), "i");
  }
  if (IsKnown(*needle) && kPlace != Place::kEnd && text->type->is_text()) {
    const std::string& bytes = needle->constant().bytes();
    if (bytes.empty()) return Test(text, {.negated = true}, site.memory());
    if (kPlace == Place::kStart) return Test(text, {.test = Prefix{bytes}}, site.memory());
    return Test(text, {.test = Contains{bytes}}, site.memory());
  }
  return Match(site, text, needle, [](std::string_view pattern) {
    return [bytes = std::string(pattern)](std::string_view value) {
      if (kPlace == Place::kStart) return value.starts_with(bytes);
      if (kPlace == Place::kEnd) return value.ends_with(bytes);
      return value.find(bytes) != std::string_view::npos;
    };
  });
}

std::string Flags(const CallSite& site) {
  if (site.size() == 3) return site.ConstantString(2);
  return site.name() == "~*" || site.BoolOption("ignore_case", false) ? "i" : "";
}

NodePtr BindRegexLike(CallSite& site) { return MatchRegex(site, Pattern(site), Flags(site)); }

NodePtr BindRegexMatch(CallSite& site) {
  const NodePtr pattern = site.String(1);
  std::optional<Regex> known;
  if (IsKnown(*pattern)) known.emplace(pattern->constant().bytes(), Flags(site), true);
  const auto kernel = [known, flags = Flags(site)](const Batch& batch) {
    const auto texts = ReadBytes(batch.arguments[0], batch.memory);
    const auto patterns = ReadBytes(batch.arguments[1], batch.memory);
    std::optional<Regex> regex = known;
    std::string_view compiled = known ? patterns[0] : "";
    std::vector<std::string_view> groups;
    ListBuilder result(batch.type, batch.memory);
    Bitmap matched(batch.memory);
    for (uint64_t row = 0; row < batch.length(); ++row) {
      if (batch.rows[row] && (!regex || patterns[row] != compiled)) {
        regex.emplace(compiled = patterns[row], flags, true);
      }
      matched.Push(batch.rows[row] && regex->Search(texts[row], groups));
      if (!matched[row]) groups.clear();
      for (const auto group : groups) result.elements().As<TextBuilder>().AppendString(group);
      result.AppendList(groups.size());
    }
    result.ApplyValidity(matched);
    return result.Finish();
  };
  return site.Make(MakeListType(TypeId::kList, {"item", MakeType(TypeId::kString)}),
                   {site.String(0), pattern}, kernel, {.fallible = !known});
}

// The runs of letters and digits.
std::vector<std::string_view> Tokens(std::string_view text) {
  std::vector<std::string_view> tokens;
  while (!text.empty()) {
    size_t size = 0;
    while (StartsWithAlphanumeric(text.substr(size))) size += SkipCharacters(text.substr(size), 1);
    if (size != 0) tokens.push_back(text.substr(0, size));
    text.remove_prefix(size + SkipCharacters(text.substr(size), 1));
  }
  return tokens;
}

NodePtr BindContainsTokens(CallSite& site) {
  return Match(site, site.String(0), site.String(1), [](std::string_view query) {
    const auto views = Tokens(query);
    return [wanted = std::vector<std::string>(views.begin(), views.end())](std::string_view text) {
      const auto present = Tokens(text);
      return std::all_of(wanted.begin(), wanted.end(), [&](const std::string& token) {
        return std::find(present.begin(), present.end(), token) != present.end();
      });
    };
  });
}

constexpr auto kPatternFunctions = std::to_array<Function>({
    {kSql, "LIKE", 2, 3, BindLike},
    {kSql, "ILIKE", 2, 3, BindLike},
    {kSql, "~", 2, 2, BindRegexLike},
    {kSql, "~*", 2, 2, BindRegexLike},
    {kSql, "starts_with", 2, 2, BindSubstring<Place::kStart>},
    {kSql, "contains", 2, 2, BindSubstring<Place::kAnywhere>},
    {kSql, "ends_with", 2, 2, BindSubstring<Place::kEnd>},
    {kSql, "regexp_like", 2, 3, BindRegexLike},
    {kSql, "regexp_match", 2, 3, BindRegexMatch},
    {kSql, "contains_tokens", 2, 2, BindContainsTokens},
    {kArrow, "match_like", 1, 1, BindLike},
    {kArrow, "starts_with", 1, 1, BindSubstring<Place::kStart>},
    {kArrow, "match_substring", 1, 1, BindSubstring<Place::kAnywhere>},
    {kArrow, "ends_with", 1, 1, BindSubstring<Place::kEnd>},
    {kArrow, "match_substring_regex", 1, 1, BindRegexLike},
});

}  // namespace

std::span<const Function> PatternFunctions() { return kPatternFunctions; }

}  // namespace wimble
