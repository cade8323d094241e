// Expressions, as computed columns and as filters, over the columns of test_functions.py.

#include "array/builder.h"
#include "file/file.h"
#include "fuzz/targets.h"
#include "support/arrays.h"
#include "support/batches.h"

namespace wimble::fuzz {
namespace {

Array AwkwardRows() {
  using enum TypeId;
  constexpr uint64_t kRows = 24;
  Random random(1);
  const auto any = [&](const TypePtr& type) {
    std::vector<Array> parts;
    for (uint64_t row = 0; row < kRows; row += 4) parts.push_back(RandomArray(random, type, 4));
    return Concatenate(type, parts, TestMemory());
  };
  const auto texts = [](const std::vector<std::optional<std::string>>& choices) {
    std::vector<std::optional<std::string>> rows;
    for (uint64_t row = 0; row < kRows; ++row) rows.push_back(choices[row % choices.size()]);
    return TextArray(rows);
  };
  const TypePtr list = MakeListType(kList, {"item", MakeType(kInt32)});
  return StructArray({
      {"i", any(MakeType(kInt64))},
      {"n", any(MakeType(kInt32))},
      {"u", any(MakeType(kUInt8))},
      {"f", any(MakeType(kFloat64))},
      {"g", any(MakeType(kFloat32))},
      {"d", any(MakeDecimalType(kDecimal128, 9, 3))},
      {"w", any(MakeDecimalType(kDecimal256, 50, 7))},
      {"p", any(MakeType(kBool))},
      {"q", any(MakeType(kBool))},
      {"s", any(MakeType(kString))},
      {"t", texts({"", "a", ",", "%a%", "_", "é", std::nullopt})},
      {"numeral", texts({"0", "-12", "+7", "99999999999"})},
      {"fraction", texts({"1.5", "-0.125", "1e3", ".5"})},
      {"written", texts({"2024-01-02", "1969-12-31 23:59:59.999999"})},
      {"j", texts({R"({"a": [1, {"b c": "\u00e9"}], "n": 7, "f": 1.5, "t": true})", "[1]"})},
      {"b", any(MakeType(kBinary))},
      {"day", any(MakeType(kDate32))},
      {"ts", any(MakeTemporalType(kTimestamp, TimeUnit::kMicro))},
      {"tz", any(MakeTemporalType(kTimestamp, TimeUnit::kMicro, "America/New_York"))},
      {"clock", any(MakeTemporalType(kTime64, TimeUnit::kMicro))},
      {"span", any(MakeTemporalType(kDuration, TimeUnit::kMicro))},
      {"l", any(list)},
      {"m", any(list)},
      {"st", any(MakeStructType({{"x", MakeType(kInt64)}}))},
  });
}

const std::shared_ptr<const Source>& AwkwardSource() {
  static const auto source = [] {
    const auto store = MakeMemoryStore();
    OneBatch rows(AwkwardRows());
    WriteFile(*SmallContext(), rows, *store->Create("rows", {}), {}, {});
    return OpenFile(*SmallContext(), store->Open("rows"))->source();
  }();
  return source;
}

bool Varies(Bytes input) {
  std::string text(AsText(input));
  for (char& letter : text) letter |= 'a' - 'A';
  return text.find("random") != std::string::npos || text.find("now") != std::string::npos;
}

// A filter is lowered to predicates and judged by statistics, and must agree with plain computing.
void ComputeAndFilter(const ExpressionPtr& expression, Bytes input) {
  std::optional<uint64_t> true_rows;
  Succeeds([&] {
    const Scanner scanner(SmallContext(), AwkwardSource(),
                          {.columns = std::vector<OutputColumn>{{"x", expression}}});
    uint64_t count = 0;
    for (const Array& batch : scanner.ReadAll()) {
      RequireValid(batch, *scanner.schema().type);
      const Array& result = batch.children[0];
      if (result.type->id != TypeId::kBool) return;
      for (uint64_t row = 0; row < result.length; ++row) {
        if (result.IsValid(row) && GetBit(result.values.data(), row)) ++count;
      }
    }
    true_rows = count;
  });
  const Scanner scanner(SmallContext(), AwkwardSource(), {.filter = expression});
  const uint64_t passing = scanner.Count();
  Require(!true_rows || passing == true_rows || Varies(input),
          "a filter keeps other rows than those for which it is true");
}

}  // namespace

void FuzzSql(Bytes input) { ComputeAndFilter(ParseSql(AsText(input)), input); }

void FuzzArrowExpression(Bytes input) {
  const ExpressionPtr expression = ParseArrowExpression(input);
  ComputeAndFilter(Hash(input) % 4 == 0 ? WithSqlRules(*expression) : expression, input);
}

}  // namespace wimble::fuzz
