// Functions of strings that hold JSON.

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/parse_number.h"
#include "codecs/jsonb.h"
#include "expr/functions/function.h"
#include "expr/values/vectors.h"

namespace wimble {
namespace {

using enum Dialect;
using Json = nlohmann::json;

// The keys of objects, or the positions in arrays, from the top down.
using Path = std::vector<std::string>;

// Reads "$.name[0]['other name']". The "$." may be left out.
Path ParsePath(std::string_view text) {
  Path path;
  std::string_view rest = text.substr(text.starts_with('$') ? 1 : 0);
  while (!rest.empty()) {
    const bool bracketed = rest.starts_with('[');
    if (bracketed || rest.starts_with('.')) rest.remove_prefix(1);
    const bool quoted = rest.starts_with('\'') || rest.starts_with('"');
    size_t end = quoted ? rest.find(rest[0], 1) : std::min(rest.find_first_of(".[]"), rest.size());
    if (end == 0 || end == std::string_view::npos) {
      throw InvalidArgumentError("{} is not a JSON path", Quoted(text));
    }
    const std::string_view step = quoted ? rest.substr(1, end++ - 1) : rest.substr(0, end);
    if (!quoted && (step == "*" || (bracketed && !ParseWholeText<uint64_t>(step)))) {
      throw UnsupportedError("the JSON path {} has a wildcard, a slice or a filter", Quoted(text));
    }
    rest.remove_prefix(end);
    if (bracketed != rest.starts_with(']')) {
      throw InvalidArgumentError("{} is not a JSON path", Quoted(text));
    }
    rest.remove_prefix(bracketed ? 1 : 0);
    path.emplace_back(step);
  }
  return path;
}

void CheckDepth(std::string_view text) {
  size_t depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\\') ++i;
    if (c == '"') in_string = !in_string;
    if (in_string) continue;
    if (c == '[' || c == '{') CheckJsonDepth(++depth);
    if ((c == ']' || c == '}') && depth != 0) --depth;
  }
}

std::optional<Json> Find(std::string_view text, const Path& path) {
  CheckDepth(text);
  Json document = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (document.is_discarded()) throw InvalidArgumentError("{} is not valid JSON", Quoted(text));
  Json* value = &document;
  for (const std::string& step : path) {
    const auto index = ParseWholeText<uint64_t>(step);
    if (value->is_array() && index && *index < value->size()) {
      value = &(*value)[*index];
    } else if (const auto member = value->find(step); member != value->end()) {
      value = &*member;
    } else {
      return std::nullopt;
    }
  }
  return std::move(*value);
}

std::optional<double> AsDouble(const Json& value) {
  if (value.is_boolean()) return value.get<bool>() ? 1 : 0;
  if (value.is_string()) return ParseDouble(value.get_ref<const std::string&>());
  return value.is_number() ? std::optional(value.get<double>()) : std::nullopt;
}

std::optional<int64_t> AsInteger(const Json& value) {
  if (value.is_string()) return ParseWholeText<int64_t>(value.get_ref<const std::string&>());
  if (value.is_number_integer()) {
    if (value.is_number_unsigned() && value.get<uint64_t>() > INT64_MAX) return std::nullopt;
    return value.get<int64_t>();
  }
  const auto real = AsDouble(value);
  if (!real || !(std::fabs(*real) < 0x1p63)) return std::nullopt;
  return static_cast<int64_t>(*real);
}

std::optional<bool> AsBool(const Json& value) {
  if (value == "true" || value == "false") return value == "true";
  const auto real = AsDouble(value);
  return real ? std::optional(*real != 0) : std::nullopt;
}

using Finder = FunctionRef<std::optional<Json>(uint64_t row)>;

NodePtr MakeLookup(const CallSite& site, TypeId type, Path path,
                   Array (*collect)(const Batch&, Finder)) {
  const auto kernel = [path = std::move(path), collect](const Batch& batch) {
    const auto texts = ReadBytes(batch.arguments[0], batch.memory);
    return collect(batch, [&](uint64_t row) { return Find(texts[row], path); });
  };
  return site.Make(MakeType(type), {site.StringOrBinary(0), site.arguments[1]}, kernel,
                   {.fallible = true, .held = 1});
}

// One key, or one position from 0.
Path Key(const CallSite& site) {
  const Node& key = *site.arguments[1];
  return {key.is_constant() && key.type->is_integer() ? ToString(key) : site.ConstantString(1)};
}

Array CollectJson(const Batch& batch, Finder find) {
  return MakeText(batch.type, batch.rows, [&](uint64_t row, std::string& out) {
    const auto value = find(row);
    if (value) out = value->dump();
    return value.has_value();
  });
}

NodePtr BindExtract(CallSite& site) {
  return MakeLookup(site, TypeId::kString, ParsePath(site.ConstantString(1)), CollectJson);
}

NodePtr BindGet(CallSite& site) {
  return MakeLookup(site, TypeId::kString, Key(site), CollectJson);
}

NodePtr BindExists(CallSite& site) {
  const auto collect = [](const Batch& batch, Finder find) {
    return MakeValues<bool>(batch.type, batch.rows,
                            [&](uint64_t row) { return find(row).has_value(); });
  };
  return MakeLookup(site, TypeId::kBool, ParsePath(site.ConstantString(1)), collect);
}

NodePtr BindGetString(CallSite& site) {
  return MakeLookup(site, TypeId::kString, Key(site), [](const Batch& batch, Finder find) {
    return MakeText(batch.type, batch.rows, [&](uint64_t row, std::string& out) {
      const auto value = find(row);
      if (!value || value->is_null()) return false;
      out = value->is_string() ? value->get<std::string>() : value->dump();
      return true;
    });
  });
}

template <TypeId kType, class T, std::optional<T> (*kConvert)(const Json&)>
NodePtr BindGetAs(CallSite& site) {
  return MakeLookup(site, kType, Key(site), [](const Batch& batch, Finder find) {
    return MakeValues<T>(batch.type, batch.rows, [&](uint64_t row) {
      const auto value = find(row);
      return value ? kConvert(*value) : std::nullopt;
    });
  });
}

constexpr auto kJsonFunctions = std::to_array<Function>({
    {kSql, "json_extract", 2, 2, BindExtract},
    {kSql, "json_exists", 2, 2, BindExists},
    {kSql, "json_get", 2, 2, BindGet},
    {kSql, "json_get_string", 2, 2, BindGetString},
    {kSql, "json_get_int", 2, 2, BindGetAs<TypeId::kInt64, int64_t, AsInteger>},
    {kSql, "json_get_float", 2, 2, BindGetAs<TypeId::kFloat64, double, AsDouble>},
    {kSql, "json_get_bool", 2, 2, BindGetAs<TypeId::kBool, bool, AsBool>},
});

}  // namespace

std::span<const Function> JsonFunctions() { return kJsonFunctions; }

}  // namespace wimble
