#include "expr/zones.h"

#include <cmath>

#include "array/builder.h"
#include "expr/harness.h"

namespace wimble {
namespace {

constexpr uint64_t kZoneRows = 3;
constexpr auto kAbsent = std::nullopt;

template <class T>
using Column = std::vector<std::optional<T>>;

template <class T>
struct Statistics {
  Column<T> min;
  Column<T> max;
  Column<uint64_t> nulls;
  Column<uint64_t> nans;

  explicit Statistics(const Column<T>& rows) {
    for (size_t row = 0; row < rows.size(); ++row) {
      if (row % kZoneRows == 0) {
        min.emplace_back();
        max.emplace_back();
        nulls.emplace_back(0);
        nans.emplace_back(0);
      }
      if (!rows[row] || *rows[row] != *rows[row]) {  // NOLINT(misc-redundant-expression)
        ++*(rows[row] ? nans : nulls).back();
      } else {
        min.back() = std::min(min.back().value_or(*rows[row]), *rows[row]);
        max.back() = std::max(max.back().value_or(*rows[row]), *rows[row]);
      }
    }
  }

  template <class MakeArray>
  Zones ToZones(uint64_t row_count, const MakeArray& make) const {
    return {row_count, kZoneRows, make(min), make(max), NumberArray(nulls), NumberArray(nans)};
  }
};

// Makes some statistics unknown.
void Forget(Zones& zones, Random& random) {
  for (auto* array : {&zones.min, &zones.max, &zones.null_count, &zones.nan_count}) {
    std::vector<bool> known;
    for (uint64_t i = 0; i < zones.count(); ++i) {
      known.push_back((*array)->IsValid(i) && random() % 5 != 0);
    }
    *array = random() % 5 == 0 ? std::nullopt : std::optional(WithValidity(**array, known));
  }
}

template <class T>
Column<T> Draw(Random& random, const Column<T>& choices) {
  Column<T> rows;
  while (rows.size() < 400)
    rows.insert(rows.end(), 1 + random() % 4, choices[random() % choices.size()]);
  return rows;
}

void ExpectSound(const Array& column, const Zones& zones, const std::vector<std::string>& filters) {
  for (const std::string& sql : filters) {
    Predicate predicate = LowerSql(sql, StructArray({{"x", column}})).predicate;
    ASSERT_NE(predicate.type, nullptr) << sql;
    for (int flags = 0; flags < 4; ++flags) {
      predicate.negated = (flags & 1) != 0;
      predicate.matches_null = (flags & 2) != 0;
      Bitmap matches(TestMemory());
      Evaluate(predicate, column, matches, TestMemory());
      const auto [some, all] = Judge(predicate, zones, TestMemory());
      ASSERT_EQ(some.size(), zones.count());
      for (uint64_t row = 0; row < column.length; ++row) {
        ASSERT_TRUE(matches[row] ? some[row / kZoneRows] : !all[row / kZoneRows])
            << sql << ", flags " << flags << ", row " << row;
      }
    }
  }
}

TEST(JudgeTest, IsSoundOnIntegersWithBoundsOfAnotherWidth) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed);
    const auto rows = Draw<int16_t>(random, {kAbsent, -300, -1, 0, 1, 2, 5, 300});
    Zones zones =
        Statistics(Column<int64_t>(rows.begin(), rows.end())).ToZones(rows.size(), [](auto& v) {
          return NumberArray(v);
        });
    if (seed % 2 == 0) Forget(zones, random);
    ExpectSound(NumberArray(rows), zones,
                {"x = 1", "x < 1", "x >= 0", "x BETWEEN 0 AND 2", "x BETWEEN 2 AND 0",
                 "x IN (-1, 3, 5)", "x IS NULL", "x % 2 = 0"});
  }
}

TEST(JudgeTest, IsSoundOnFloats) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed);
    const auto rows = Draw<float>(random, {kAbsent, NAN, -INFINITY, -1, -0.0, 0.0, 0.1F, INFINITY});
    Statistics statistics(rows);
    for (auto& bound : statistics.max) {
      if (bound == 0.0F) bound = -0.0F;
      if (random() % 20 == 0) bound = NAN;
    }
    Zones zones = statistics.ToZones(rows.size(), [](auto& v) { return NumberArray(v); });
    if (seed % 2 == 0) Forget(zones, random);
    ExpectSound(NumberArray(rows), zones,
                {"x = 0", "x > 0", "x < 0", "x <= 0.1", "x <= 1e-1", "isnan(x)", "x < 'NaN'::float",
                 "x > 'inf'::float", "x IS NULL", "abs(x) > 5"});
  }
}

TEST(JudgeTest, IsSoundOnTruncatedBoundsInAnotherLayout) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed);
    const auto rows =
        Draw<std::string>(random, {kAbsent, "", "a", "ab", "abc", "abd", "ac", "b", "bé"});
    Statistics statistics(rows);
    for (size_t i = 0; i < statistics.min.size(); ++i) {
      if (!statistics.min[i]) continue;
      statistics.min[i] = statistics.min[i]->substr(0, 2);
      std::string& max = *statistics.max[i];
      if (max.size() > 2) ++(max = max.substr(0, 2))[1];
    }
    Zones zones =
        statistics.ToZones(rows.size(), [](auto& v) { return TextArray(v, TypeId::kBinaryView); });
    if (seed % 2 == 0) Forget(zones, random);
    ExpectSound(TextArray(rows), zones,
                {"x = 'ab'", "x = 'abc'", "x IN ('', 'ac')", "x < 'abd'", "x > 'ab'", "x >= ''",
                 "x BETWEEN 'b' AND 'a'", "x LIKE 'ab%'", "x LIKE 'abc%'", "x LIKE '%c%'"});
  }
}

TEST(JudgeTest, IsSoundOnBooleans) {
  Random random(1);
  const auto rows = Draw<bool>(random, {kAbsent, false, true});
  ExpectSound(BoolArray(rows), Statistics(rows).ToZones(rows.size(), BoolArray),
              {"x", "NOT x", "x IN (true, false)", "x IS NOT TRUE"});
}

// A letter a zone: no row, some rows perhaps, or all rows.
std::string Verdicts(const std::string& sql, const Array& column, const Zones& zones) {
  const auto [some, all] =
      Judge(LowerSql(sql, StructArray({{"x", column}})).predicate, zones, TestMemory());
  std::string letters;
  for (uint64_t i = 0; i < some.size(); ++i) letters += all[i] ? 'a' : some[i] ? 's' : 'n';
  return letters;
}

TEST(JudgeTest, ProvesWhatTheStatisticsAllow) {
  const Column<double> rows{1, 2,       3,       5,       5, 5,   5, kAbsent,
                            5, kAbsent, kAbsent, kAbsent, 1, NAN, 1, NAN};
  Zones zones = Statistics(rows).ToZones(rows.size(), [](auto& v) { return NumberArray(v); });
  const Array column = NumberArray(rows);
  EXPECT_EQ(Verdicts("x > 2", column, zones), "sasnsa");
  EXPECT_EQ(Verdicts("x <> 5", column, zones), "annnaa");
  EXPECT_EQ(Verdicts("x = 5 OR x IS NULL", column, zones), "naaann");
  EXPECT_EQ(Verdicts("abs(x) = 1", column, zones), "sssnss");
  zones.nan_count.reset();
  EXPECT_EQ(Verdicts("x > 9", column, zones), "sssnss");
  EXPECT_EQ(Verdicts("x < 4", column, zones), "snnnss");
}

TEST(JudgeTest, PrunesBySetsAndPrefixes) {
  const Column<std::string> rows{"aa", "ab", "ac", "b", "b", "b", "ca", "cb", "e"};
  const Zones zones = Statistics(rows).ToZones(rows.size(), [](auto& v) { return TextArray(v); });
  EXPECT_EQ(Verdicts("x IN ('b', 'd')", TextArray(rows), zones), "nas");
  EXPECT_EQ(Verdicts("x LIKE 'a%'", TextArray(rows), zones), "ann");
}

}  // namespace
}  // namespace wimble
