// Functions that measure strings, or make new ones. Positions count characters.

#include <algorithm>
#include <array>

#include "array/utf8.h"
#include "expr/cast.h"
#include "expr/functions/function.h"
#include "expr/functions/md5.h"
#include "expr/values/unicode.h"
#include "expr/values/vectors.h"

namespace wimble {
namespace {

using enum Dialect;

constexpr size_t kNone = std::string_view::npos;

// One row of a batch's arguments, each of which is bytes or an int64.
class Row {
 public:
  explicit Row(const Batch& batch) : batch_(batch) {
    for (const Array& argument : batch.arguments) {
      const bool is_integer = argument.type->is_integer();
      texts_.push_back(is_integer ? Vec<std::string_view>(batch.memory)
                                  : ReadBytes(argument, batch.memory));
    }
  }

  const Row& At(uint64_t row) {
    row_ = row;
    return *this;
  }

  size_t size() const { return texts_.size(); }
  bool is_valid(size_t index) const { return batch_.arguments[index].IsValid(row_); }
  std::string_view text(size_t index) const { return texts_[index][row_]; }
  int64_t integer(size_t index) const { return batch_.arguments[index].values.As<int64_t>()[row_]; }

 private:
  const Batch& batch_;
  std::vector<Vec<std::string_view>> texts_;
  uint64_t row_ = 0;
};

// The result is a large string if any argument is.
NodePtr MakeString(const CallSite& site, Nodes arguments,
                   std::function<void(const Row&, std::string& out)> compute, Traits traits = {}) {
  const bool large = std::any_of(arguments.begin(), arguments.end(), [](const NodePtr& argument) {
    return argument->type->id == TypeId::kLargeString;
  });
  const auto kernel = [compute = std::move(compute)](const Batch& batch) {
    Row values(batch);
    return MakeText(batch.type, batch.rows, [&](uint64_t row, std::string& out) {
      compute(values.At(row), out);
      return true;
    });
  };
  return site.Make(MakeType(large ? TypeId::kLargeString : TypeId::kString), std::move(arguments),
                   kernel, traits);
}

NodePtr StringOption(const CallSite& site, std::string_view option) {
  const std::string& text = site.TextOption(option);
  if (!IsUtf8(AsBytes(text))) site.RejectOption(option);
  return Constant(StringScalar(text));
}

template <void (*kAppend)(std::string_view, std::string&)>
NodePtr BindCase(CallSite& site) {
  return MakeString(site, {site.String(0)},
                    [](const Row& row, std::string& out) { kAppend(row.text(0), out); });
}

template <char kFirst>
void AppendSwitchingAsciiCase(std::string_view text, std::string& out) {
  for (const char c : text) out += c >= kFirst && c < kFirst + 26 ? static_cast<char>(c ^ 0x20) : c;
}

template <bool kInBytes>
NodePtr BindLength(CallSite& site) {
  const NodePtr text = site.StringOrBinary(0);
  const bool large = text->type->shape() == Shape::kText && text->type->width() == 8;
  return site.Make(
      MakeType(large ? TypeId::kInt64 : TypeId::kInt32), {text}, [](const Batch& batch) {
        const auto texts = ReadBytes(batch.arguments[0], batch.memory);
        const bool in_bytes = kInBytes || !batch.arguments[0].type->is_utf8();
        return MakeValues<int64_t>(batch.type, batch.rows, [&](uint64_t row) {
          return static_cast<int64_t>(in_bytes ? texts[row].size() : CountCharacters(texts[row]));
        });
      });
}

// The characters from `begin` up to `end`, counted from 0, as far as the text has them.
std::string_view Characters(std::string_view text, int64_t begin, int64_t end) {
  begin = std::max<int64_t>(begin, 0);
  if (end <= begin) return {};
  text.remove_prefix(SkipCharacters(text, begin));
  return text.substr(0, SkipCharacters(text, end - begin));
}

bool IsConstantWhere(const Node& node, bool (*holds)(const Int256&)) {
  return node.is_constant() && (node.is_null() || holds(node.constant().exact()));
}

NodePtr BindSubstring(CallSite& site) {
  Nodes arguments{site.String(0), site.Int64(1)};
  if (site.size() == 3) arguments.push_back(site.Int64(2));
  const bool safe =
      site.size() == 2 || IsConstantWhere(*arguments[2], [](const Int256& n) { return n >= 0; });
  const auto compute = [](const Row& row, std::string& out) {
    const auto begin = SaturatingAdd<int64_t>(row.integer(1), -1);
    if (row.size() == 3 && row.integer(2) < 0) {
      throw InvalidArgumentError("a substring cannot have the length {}", row.integer(2));
    }
    out = Characters(row.text(0), begin,
                     row.size() == 3 ? SaturatingAdd(begin, row.integer(2)) : INT64_MAX);
  };
  return MakeString(site, std::move(arguments), compute, {.fallible = !safe});
}

// As Python slices.
NodePtr BindSlice(CallSite& site) {
  if (site.IntegerOption("step", 1) != 1) site.RejectOption("step");
  const NodePtr start = Constant(Int64Scalar(site.IntegerOption("start", 0)));
  const NodePtr stop = Constant(Int64Scalar(site.IntegerOption("stop", INT64_MAX)));
  return MakeString(site, {site.String(0), start, stop}, [](const Row& row, std::string& out) {
    const auto position = [&](int64_t index) {
      return index >= 0 ? index : index + static_cast<int64_t>(CountCharacters(row.text(0)));
    };
    out = Characters(row.text(0), position(row.integer(1)), position(row.integer(2)));
  });
}

enum Sides : uint8_t { kLeft = 1, kRight = 2, kBoth = 3 };

template <class Drops>
std::string_view Trim(std::string_view text, Sides sides, const Drops& drops) {
  while ((sides & kLeft) != 0 && !text.empty()) {
    const size_t size = SkipCharacters(text, 1);
    if (!drops(text.substr(0, size))) break;
    text.remove_prefix(size);
  }
  while ((sides & kRight) != 0 && !text.empty()) {
    size_t last = text.size() - 1;
    while (last > 0 && IsContinuationByte(text[last])) --last;
    if (!drops(text.substr(last))) break;
    text = text.substr(0, last);
  }
  return text;
}

template <Sides kSides>
NodePtr BindTrim(CallSite& site) {
  const NodePtr characters = !site.is_sql()     ? StringOption(site, "characters")
                             : site.size() == 2 ? site.String(1)
                                                : Constant(StringScalar(" "));
  return MakeString(site, {site.String(0), characters}, [](const Row& row, std::string& out) {
    out =
        Trim(row.text(0), kSides, [&](std::string_view c) { return row.text(1).find(c) != kNone; });
  });
}

template <Sides kSides>
NodePtr BindTrimSpaces(CallSite& site) {
  return MakeString(site, {site.String(0)}, [](const Row& row, std::string& out) {
    out = Trim(row.text(0), kSides, StartsWithSpace);
  });
}

// `||` is null if either side is, and concat skips nulls.
template <bool kStrict>
NodePtr BindConcatenation(CallSite& site) {
  for (NodePtr& part : site.arguments) {
    if (part->type->is_utf8()) continue;
    part = Cast(part, MakeType(TypeId::kString), CastMode::kSql, site.memory());
  }
  const auto compute = [](const Row& row, std::string& out) {
    for (size_t i = 0; i < row.size(); ++i) {
      if (kStrict || row.is_valid(i)) out += row.text(i);
    }
  };
  return MakeString(site, site.arguments, compute, {.strict = kStrict});
}

// The last argument goes between the others.
NodePtr BindJoin(CallSite& site) {
  if (site.IntegerOption("null_handling", 0) != 0) site.RejectOption("null_handling");
  for (size_t i = 0; i < site.size(); ++i) site.arguments[i] = site.String(i);
  return MakeString(site, site.arguments, [](const Row& row, std::string& out) {
    for (size_t i = 0; i + 1 < row.size(); ++i) {
      if (i != 0) out += row.text(row.size() - 1);
      out += row.text(i);
    }
  });
}

NodePtr BindReplace(CallSite& site) {
  const Nodes arguments = site.is_sql() ? Nodes{site.String(0), site.String(1), site.String(2)}
                                        : Nodes{site.String(0), StringOption(site, "pattern"),
                                                StringOption(site, "replacement")};
  const auto limit = static_cast<uint64_t>(site.IntegerOption("max_replacements", -1));
  return MakeString(site, arguments, [limit](const Row& row, std::string& out) {
    std::string_view rest = row.text(0);
    const std::string_view old = row.text(1);
    for (uint64_t count = 0; count < limit && !old.empty(); ++count) {
      const size_t found = rest.find(old);
      if (found == kNone) break;
      out.append(rest.substr(0, found)).append(row.text(2));
      if (out.size() > INT32_MAX) throw LimitError("a replacement makes a string of over 2 GiB");
      rest.remove_prefix(found + old.size());
    }
    out += rest;
  });
}

// Parts count from 1, or from -1 at the end.
std::string_view SplitPart(std::string_view text, std::string_view delimiter, int64_t number) {
  if (number == 0) throw InvalidArgumentError("split_part counts parts from 1, not from 0");
  const auto next = [&](size_t from) {
    return delimiter.empty() ? kNone : text.find(delimiter, from);
  };
  if (number < 0) {
    for (size_t at = next(0); at != kNone; at = next(at + delimiter.size())) ++number;
    if (number = SaturatingAdd<int64_t>(number, 2); number < 1) return {};
  }
  size_t begin = 0;
  for (; number > 1; --number) {
    const size_t at = next(begin);
    if (at == kNone) return {};
    begin = at + delimiter.size();
  }
  return text.substr(begin, next(begin) - begin);
}

NodePtr BindSplitPart(CallSite& site) {
  const NodePtr number = site.Int64(2);
  const auto compute = [](const Row& row, std::string& out) {
    out = SplitPart(row.text(0), row.text(1), row.integer(2));
  };
  return MakeString(
      site, {site.String(0), site.String(1), number}, compute,
      {.fallible = !IsConstantWhere(*number, [](const Int256& n) { return n != 0; })});
}

NodePtr BindMd5(CallSite& site) {
  return MakeString(site, {site.StringOrBinary(0)}, [](const Row& row, std::string& out) {
    constexpr std::string_view kDigits = "0123456789abcdef";
    for (const uint8_t byte : Md5(AsBytes(row.text(0))))
      out += {kDigits[byte / 16], kDigits[byte % 16]};
  });
}

constexpr auto kStringFunctions = std::to_array<Function>({
    {kSql, "||", 2, 2, BindConcatenation<true>},
    {kSql, "concat", 1, kAnyNumber, BindConcatenation<false>},
    {kSql, "lower", 1, 1, BindCase<AppendLower>},
    {kSql, "upper", 1, 1, BindCase<AppendUpper>},
    {kSql, "length", 1, 1, BindLength<false>},
    {kSql, "octet_length", 1, 1, BindLength<true>},
    {kSql, "substr", 2, 3, BindSubstring},
    {kSql, "substring", 2, 3, BindSubstring},
    {kSql, "btrim", 1, 2, BindTrim<kBoth>},
    {kSql, "trim", 1, 2, BindTrim<kBoth>},
    {kSql, "ltrim", 1, 2, BindTrim<kLeft>},
    {kSql, "rtrim", 1, 2, BindTrim<kRight>},
    {kSql, "replace", 3, 3, BindReplace},
    {kSql, "split_part", 3, 3, BindSplitPart},
    {kSql, "md5", 1, 1, BindMd5},
    {kArrow, "binary_join_element_wise", 2, kAnyNumber, BindJoin},
    {kArrow, "utf8_lower", 1, 1, BindCase<AppendLower>},
    {kArrow, "utf8_upper", 1, 1, BindCase<AppendUpper>},
    {kArrow, "ascii_lower", 1, 1, BindCase<AppendSwitchingAsciiCase<'A'>>},
    {kArrow, "ascii_upper", 1, 1, BindCase<AppendSwitchingAsciiCase<'a'>>},
    {kArrow, "utf8_length", 1, 1, BindLength<false>},
    {kArrow, "binary_length", 1, 1, BindLength<true>},
    {kArrow, "utf8_slice_codeunits", 1, 1, BindSlice},
    {kArrow, "utf8_trim", 1, 1, BindTrim<kBoth>},
    {kArrow, "utf8_ltrim", 1, 1, BindTrim<kLeft>},
    {kArrow, "utf8_rtrim", 1, 1, BindTrim<kRight>},
    {kArrow, "utf8_trim_whitespace", 1, 1, BindTrimSpaces<kBoth>},
    {kArrow, "utf8_ltrim_whitespace", 1, 1, BindTrimSpaces<kLeft>},
    {kArrow, "utf8_rtrim_whitespace", 1, 1, BindTrimSpaces<kRight>},
    {kArrow, "replace_substring", 1, 1, BindReplace},
});

}  // namespace

std::span<const Function> StringFunctions() { return kStringFunctions; }

}  // namespace wimble
