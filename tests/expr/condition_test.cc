#include "expr/condition.h"

#include "expr/harness.h"
#include "expr/values/exact.h"
#include "expr/values/scalar.h"

namespace wimble {
namespace {

using enum TypeId;

Array RandomTable(Random& random, uint64_t rows) {
  const std::vector<std::pair<std::string, TypePtr>> columns{
      {"i8", MakeType(kInt8)},
      {"i", MakeType(kInt32)},
      {"i64", MakeType(kInt64)},
      {"u64", MakeType(kUInt64)},
      {"f16", MakeType(kFloat16)},
      {"f32", MakeType(kFloat32)},
      {"f", MakeType(kFloat64)},
      {"d32", MakeDecimalType(kDecimal32, 9, 3)},
      {"price", MakeDecimalType(kDecimal128, 15, 2)},
      {"d256", MakeDecimalType(kDecimal256, 60, 10)},
      {"day", MakeType(kDate32)},
      {"day64", MakeType(kDate64)},
      {"ms", MakeTemporalType(kTimestamp, TimeUnit::kMilli)},
      {"paris", MakeTemporalType(kTimestamp, TimeUnit::kNano, "Europe/Paris")},
      {"s", MakeType(kString)},
      {"view", MakeType(kStringView)},
      {"b", MakeType(kBool)},
      {"nothing", MakeType(kNull)},
      {"st", MakeStructType({{"x", MakeType(kInt16)}})},
  };
  std::vector<std::pair<std::string, Array>> fields;
  for (const auto& [name, type] : columns)
    fields.emplace_back(name, RandomArray(random, type, rows));
  fields.emplace_back("yes", BoolArray(std::vector<std::optional<bool>>(rows, true)));
  return StructArray(fields);
}

// Writes filters whose literals are in braces.
class FilterWriter {
 public:
  FilterWriter(Random& random, const Array& table) : random_(random), table_(table) {}

  std::string Filter(int depth) {
    if (depth == 0 || Below(4) == 0) return Leaf();
    const std::string first = Filter(depth - 1);
    switch (Below(7)) {
      case 0:
        return Format("NOT ({})", first);
      case 1:
        return Format("({}) IS {}", first, Pick({"TRUE", "NOT TRUE", "FALSE", "NULL"}));
      case 2:
        return Format("CASE WHEN {} THEN {} END", first, Filter(depth - 1));
      default:
        return Format("({}) {} ({})", first, Pick({"AND", "OR"}), Filter(depth - 1));
    }
  }

 private:
  size_t Below(size_t count) { return random_() % count; }
  std::string Pick(std::initializer_list<const char*> choices) {
    return choices.begin()[Below(choices.size())];
  }

  std::string Number() {
    return Pick({"0",
                 "-0e0",
                 "1",
                 "-1",
                 "2.5",
                 "-2.5",
                 "0.1",
                 "1e-1",
                 "127",
                 "128",
                 "-129",
                 "16777217",
                 "9007199254740993",
                 "9223372036854775807",
                 "18446744073709551615",
                 "-99999999999999999999999999999999999999999.5",
                 "9.223372036854775807e18",
                 "1e300",
                 "'NaN'::double",
                 "'inf'::float",
                 "'-inf'::double"});
  }

  // Mostly a value that the column holds, since the edges are where mistakes show.
  std::string Literal(const Array& column) {
    const Scalar value = ScalarAt(column, Below(column.length));
    const Type& type = *column.type;
    if (value.is_null() && Below(2) == 0) return "NULL";
    const bool own = !value.is_null() && Below(3) != 0;
    switch (FamilyOf(type)) {
      case Family::kBool:
        return Pick({"true", "false"});
      case Family::kString:
        if (own && value.bytes().find('\0') == std::string::npos) return Hex(value.bytes());
        return Pick({"''", "'a'", "'m'", "'é'"});
      case Family::kInstant:
        if (own && type.id == kTimestamp) {
          return Format("arrow_cast({}, 'Timestamp({}, \"UTC\")')", FormatDecimal(value.exact(), 0),
                        type.unit == TimeUnit::kNano ? "ns" : "ms");
        }
        return Pick({"date '1970-01-01'", "date '9999-12-31'", "timestamp '1970-01-01 01:00:00'",
                     "timestamp '1969-12-31 23:59:59.999999999'", "timestamp '1970-01-02 00:00Z'"});
      default:
        if (!own) return Number();
        if (type.is_float()) return Format("'{}'::double", value.real());
        return ToString(value) + Pick({"", "", "e0"});
    }
  }

  static std::string Hex(const std::string& text) {
    std::string digits;
    for (const char c : text) digits += Format("{:02x}", static_cast<uint8_t>(c));
    return Format("X'{}'::string", digits);
  }

  std::string Leaf() {
    if (Below(2) == 0) column_ = Below(table_.children.size());  // Terms on one column can merge.
    Array column = table_.children[column_];
    std::string name = table_.type->children[column_].name;
    if (column.type->id == kStruct) {
      column = StructField(column, 0, TestMemory());
      name += ".x";
    }
    if (FamilyOf(*column.type) == Family::kNumber && Below(5) == 0) {
      name =
          Format("TRY_CAST({} AS {})", name, Pick({"double", "float", "bigint", "decimal(30,4)"}));
    }
    const auto literal = [&] { return "{" + Literal(column) + "}"; };
    const std::string maybe_not = Pick({"", "NOT "});
    switch (Below(9)) {
      case 0:
        return Format("{} IS {}NULL", name, maybe_not);
      case 1:
        return Format("{} IS {}DISTINCT FROM {}", name, maybe_not, literal());
      case 2:
        return Format("{} {}BETWEEN {} AND {}", name, maybe_not, literal(), literal());
      case 3: {
        std::string list = literal();
        for (size_t i = Below(14); i > 0; --i) list += ", " + literal();
        return Format("{} {}IN ({})", name, maybe_not, list);
      }
      case 4:
        if (!column.type->is_utf8()) break;
        return Format("{} {}LIKE {{'{}'}}", name, maybe_not,
                      Pick({"", "%", "a%", "%a%", "%a", "a_%", "a%b", "_", "\\%%", "%%b%"}));
      case 5:
        return Format("{} {} {}", literal(), Pick({"=", "<", ">="}), name);
      default:
        break;
    }
    return Format("{} {} {}", name, Pick({"=", "<>", "<", "<=", ">", ">="}), literal());
  }

  Random& random_;
  const Array& table_;
  size_t column_ = 0;
};

std::string Enclose(const std::string& filter, const std::string& open, const std::string& close) {
  std::string text;
  for (const char c : filter) text += c == '{' ? open : c == '}' ? close : std::string(1, c);
  return text;
}

// Hidden behind a column, a literal is compared row by row, and none of the closed forms is used.
TEST(LowerTest, AgreesWithProgramsOnRandomFilters) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed);
    const Array table = RandomTable(random, 150);
    FilterWriter writer(random, table);
    for (int i = 0; i < 200; ++i) {
      const std::string filter = writer.Filter(i % 4);
      const std::string sql = Enclose(filter, "", "");
      SCOPED_TRACE(Format("seed {}: {}", seed, sql));
      const Array expected = Compute(Enclose(filter, "CASE WHEN yes THEN ", " END"), table);
      ASSERT_TRUE(SameRows(Compute(sql, table), expected));
      ASSERT_EQ(RowsByCondition(LowerSql(sql, table), table), RowsByProgram(sql, table));
    }
  }
}

class LoweredFormTest : public testing::Test {
 protected:
  std::string Lowered(const std::string& sql) { return Print(LowerSql(sql, table_)); }

  Random random_{1};
  Array table_ = RandomTable(random_, 8);
};

TEST_F(LoweredFormTest, LiteralsTakeTheColumnsUnits) {
  EXPECT_EQ(Lowered("price BETWEEN 0.05 AND 0.07"), "price BETWEEN 0.05 AND 0.07");
  EXPECT_EQ(Lowered("price < 24"), "price <= 23.99");
  EXPECT_EQ(Lowered("price > 0.06 - 0.005"), "price >= 0.06");
  EXPECT_EQ(Lowered("i > 2.5e0"), "i >= 3");
  EXPECT_EQ(Lowered("CAST(i AS bigint) <= -2.5"), "i <= -3");
  EXPECT_EQ(Lowered("day > timestamp '2024-01-02 03:00:00'"), "day >= date '2024-01-03'");
  EXPECT_EQ(Lowered("paris >= date '2024-07-01'"),
            "paris >= timestamp '2024-06-30 22:00:00+00:00'");
  EXPECT_EQ(Lowered("f32 = 0.1"), "f32 = 0.10000000149011612");
  EXPECT_EQ(Lowered("i = 2.5"), "any[]");
  EXPECT_EQ(Lowered("i8 < 1000"), "i8 IS NOT NULL");
}

TEST_F(LoweredFormTest, TermsOnOneFieldMerge) {
  EXPECT_EQ(Lowered("day >= date '1994-01-01' AND b AND day < date '1995-01-01'"),
            "all[day BETWEEN date '1994-01-01' AND date '1994-12-31'; b = true]");
  EXPECT_EQ(Lowered("i NOT BETWEEN 1 AND 5"), "NOT (i BETWEEN 1 AND 5)");
  EXPECT_EQ(Lowered("i = 3 OR st.x = 1 OR i IN (1, 2)"), "any[i IN (1, 2, 3); st.x = 1]");
  EXPECT_EQ(Lowered("s <> 'b' AND s <> 'a'"), "NOT (s IN ('a', 'b'))");
  EXPECT_EQ(Lowered("i IS NULL OR i > 4"), "i >= 5 OR i IS NULL");
  EXPECT_EQ(Lowered("i IS DISTINCT FROM 4"), "NOT (i = 4) OR i IS NULL");
  EXPECT_EQ(Lowered("CASE WHEN i IS NOT NULL THEN i IN (1, 2) END"), "i IN (1, 2)");
}

TEST_F(LoweredFormTest, NullsInListsFollowThreeValuedLogic) {
  EXPECT_EQ(Lowered("i IN (1, NULL, 2)"), "i IN (1, 2)");
  EXPECT_EQ(Lowered("i NOT IN (1, NULL)"), "any[]");
}

TEST_F(LoweredFormTest, LikeBecomesTheSimplestTest) {
  EXPECT_EQ(Lowered(R"(s LIKE '50\%')"), "s = '50%'");
  EXPECT_EQ(Lowered("s LIKE 'a!_%' ESCAPE '!'"), "starts_with(s, 'a_')");
  EXPECT_EQ(Lowered("s NOT LIKE '%ab%'"), "NOT (contains(s, 'ab'))");
  EXPECT_EQ(Lowered("s LIKE 'a%b'"), "all[starts_with(s, 'a'); opaque(s LIKE 'a%b')]");
}

TEST_F(LoweredFormTest, TheRestIsOpaqueOrAProgram) {
  EXPECT_EQ(Lowered("lower(s) IN ('a', 'b')"), "opaque(lower(s) IN ('a', 'b'))");
  EXPECT_EQ(Lowered("d256 > 1"), "opaque(d256 >= 1.0000000001)");
  EXPECT_EQ(Lowered("i < i64"), "program(i < i64)");
  EXPECT_EQ(Lowered("f < random()"), "program(f < random())");
  EXPECT_TRUE(LowerSql("coalesce(i, 7) = 7", table_).predicate.matches_null);
  EXPECT_FALSE(LowerSql("coalesce(i, 7) = 8", table_).predicate.matches_null);
}

TEST_F(LoweredFormTest, OnlyWhatCanThrowIsFallible) {
  EXPECT_TRUE(LowerSql("b AND 10 / i > 1", table_).fallible);
  EXPECT_TRUE(LowerSql("CAST(s AS int) = 1", table_).fallible);
  EXPECT_FALSE(LowerSql("i % 7 = 0 AND f / f32 > 1 AND TRY_CAST(s AS int) = 1", table_).fallible);
}

TEST_F(LoweredFormTest, LongListsAndChainsBecomeOneSet) {
  std::string list = "i64 IN (0";
  for (int i = 1; i < 100'000; ++i) list += Format(", {}", 3 * i);
  std::string chain = "i64 = 0";
  for (int i = 1; i < 50'000; ++i) chain += Format(" OR i64 = {}", 3 * i);
  EXPECT_EQ(std::get<IntegerSet>(LowerSql(list + ")", table_).predicate.test).values.size(),
            100'000);
  EXPECT_EQ(std::get<IntegerSet>(LowerSql(chain, table_).predicate.test).values.size(), 50'000);
}

TEST_F(LoweredFormTest, ALongChainOfOtherTermsStaysFlat) {
  std::string chain = "false";
  for (int i = 0; i < 50'000; ++i) chain += Format(" OR (i = {} AND b)", i);
  const Condition condition = LowerSql(chain, table_);
  EXPECT_EQ(condition.terms.size(), 50'000);
  EXPECT_EQ(RowsByCondition(condition, table_),
            RowsByProgram("i BETWEEN 0 AND 49999 AND b", table_));
}

}  // namespace
}  // namespace wimble
