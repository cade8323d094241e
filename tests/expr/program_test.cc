#include "expr/program.h"

#include "expr/harness.h"
#include "expr/syntax.h"

namespace wimble {
namespace {

// The value and the type of a constant expression.
std::string Value(const std::string& sql) {
  const Array result = Compute(sql);
  return Format("{} {}", ToString(ScalarAt(result, 0)), ToString(*result.type));
}

Array People() {
  return StructArray({
      {"age", NumberArray<int32_t>({40, 0, std::nullopt})},
      {"Name", TextArray({"7", "x", "9"})},
      {"name", TextArray({"a", "b", "c"})},
      {"home town", TextArray({"Oslo", "Rome", "Bern"})},
      {"a.b", NumberArray<int8_t>({1, 2, 3})},
      {"pet",
       WithValidity(StructArray({{"legs", NumberArray<int8_t>({4, 2, 8})}}), {true, false, true})},
  });
}

std::string Nested(const std::string& open, const std::string& close, size_t depth) {
  std::string sql;
  for (size_t i = 0; i < depth; ++i) sql += open;
  sql += "age";
  for (size_t i = 0; i < depth; ++i) sql += close;
  return sql;
}

TEST(ProgramTest, OperatorsBindAsInPostgres) {
  EXPECT_EQ(Value("1 + 2 * 3 - -4 % 3"), "8 int64");
  EXPECT_EQ(Value("1 << 1 + 1"), "4 int64");
  EXPECT_EQ(Value("NOT 1 = 2 AND false OR true"), "true bool");
  EXPECT_EQ(Value("'a' || 'b' LIKE 'a_' IS TRUE -- a comment"), "true bool");
  EXPECT_EQ(Value("2 BETWEEN 1 AND 3 AND /* another */ false"), "false bool");
  EXPECT_EQ(Value("-9223372036854775808"), "-9223372036854775808 int64");
}

TEST(ProgramTest, DecimalsAreExact) {
  EXPECT_EQ(Value("0.1 + 0.2 = 0.3"), "true bool");
  EXPECT_EQ(Value("0.1 + 0.2"), "0.3 double");
  EXPECT_EQ(Value("decimal(15,2) '19.99' * (1 - 0.05)"), "18.9905 decimal128(19, 4)");
  EXPECT_EQ(Value("decimal(5,2) '-7.25' % 2"), "-1.25 decimal128(5, 2)");
  EXPECT_EQ(Value("CAST(1.005 AS decimal(4,2))"), "1.01 decimal128(4, 2)");
  const std::string nines = Format("decimal(39,0) '{}'", std::string(38, '9'));
  EXPECT_EQ(Value(nines + " * " + nines),
            Format("{}8{}1 decimal256(76, 0)", std::string(37, '9'), std::string(37, '0')));
  EXPECT_EQ(Value(Format("({0} * {0} + 5) % {0}", nines)), "5 decimal256(76, 0)");
}

TEST(ProgramTest, WallTimesFollowTheZonesChanges) {
  const auto in_paris = [](const std::string& time) {
    return Value(
        Format("arrow_cast(arrow_cast(timestamp '{}', 'Timestamp(s, \"Europe/Paris\")'), "
               "'Timestamp(Second, None)')",
               time));
  };
  EXPECT_EQ(in_paris("2024-01-01 12:00"), "timestamp '2024-01-01 11:00:00' timestamp[s]");
  EXPECT_EQ(in_paris("2024-03-31 02:30"), "timestamp '2024-03-31 01:30:00' timestamp[s]");
  EXPECT_EQ(in_paris("2024-10-27 02:30"), "timestamp '2024-10-27 01:30:00' timestamp[s]");
}

TEST(ProgramTest, NamesResolve) {
  const Array people = People();
  EXPECT_EQ(Print(Compute("AGE", people)), "[40, 0, null]");
  EXPECT_EQ(Print(Compute("Name || name", people)), R"(["7a", "xb", "9c"])");
  EXPECT_EQ(Print(Compute(R"(`home town` = "home town")", people)), "[true, true, true]");
  EXPECT_EQ(Print(Compute(R"(name = "b")", people)), "[false, true, false]");
  EXPECT_EQ(Print(Compute("pet.legs + pet['legs']", people)), "[8, null, 16]");
  EXPECT_EQ(ErrorOf("NAME", people), "invalid: 'NAME' could be the column 'Name' or 'name'");
}

TEST(ProgramTest, AColumnReferenceIsANameOrAPath) {
  const auto bind = [](const char* name) {
    return Bind(*ColumnReference(name), SchemaOf(People()), TestMemory());
  };
  EXPECT_TRUE(bind("pet.legs")->is_reference());
  EXPECT_EQ(bind("pet.legs")->inputs()[0], (FieldPath{5, 0}));
  EXPECT_EQ(bind("a.b")->inputs()[0], FieldPath{4});
  EXPECT_THROW(bind("AGE"), InvalidArgumentError);
  EXPECT_THROW(bind("pet."), InvalidArgumentError);
}

TEST(ProgramTest, ABranchThrowsOnlyForItsOwnRows) {
  const Array people = People();
  EXPECT_EQ(ErrorOf("80 / age", people), "invalid: division by zero: 80 / 0");
  EXPECT_EQ(Print(Compute("CASE WHEN age <> 0 THEN 80 / age ELSE -1 END", people)), "[2, -1, -1]");
  EXPECT_EQ(Print(Compute("age <> 0 AND 80 / age = 2", people)), "[true, false, null]");
  EXPECT_EQ(Print(Compute("age = 0 OR Name::int > 8", people)), "[false, true, true]");
  EXPECT_EQ(Print(Compute("coalesce(age, Name::int)", people)), "[40, 0, 9]");
  EXPECT_EQ(Print(Compute("CASE WHEN age < 0 THEN 1 / 0 END", people)), "[null, null, null]");
}

TEST(ProgramTest, AnOperandThatIsUsedTwiceIsComputedOnce) {
  const Array rows{.type = MakeStructType({}), .length = 1000};
  EXPECT_EQ(RowsByProgram("floor(random() * 2) IN (0, 1)", rows), std::vector<bool>(1000, true));
  EXPECT_EQ(Print(Compute(Nested("nullif(", ", 0)", 200), People())), "[40, null, null]");
}

TEST(ProgramTest, EveryTypeHasANullTest) {
  Random random(3);
  for (int i = 0; i < 200; ++i) {
    const Array column = RandomArray(random, RandomType(random, {.plain = true}), 70);
    const Array table = StructArray({{"c", column}});
    std::vector<bool> nulls;
    for (uint64_t row = 0; row < column.length; ++row) nulls.push_back(!column.IsValid(row));
    SCOPED_TRACE(ToString(*column.type));
    EXPECT_EQ(RowsByProgram("c IS NULL", table), nulls);
    EXPECT_EQ(RowsByCondition(LowerSql("c IS NULL", table), table), nulls);
    EXPECT_EQ(RowsByProgram("c IS NOT DISTINCT FROM c", table), std::vector<bool>(70, true));
    EXPECT_TRUE(SameRows(Compute("CASE WHEN random() < 0.5 THEN c ELSE coalesce(c, c) END", table),
                         column));
  }
}

TEST(ErrorTest, ASyntaxErrorGivesItsPosition) {
  EXPECT_EQ(ErrorOf("a > 0 ADN b = 1"),
            "invalid: syntax error at position 7, near \"ADN b = 1\": expected an operator or the "
            "end of the expression");
  EXPECT_EQ(ErrorOf("'é' <"),
            "invalid: syntax error at position 6, the end: expected an expression");
  EXPECT_EQ(ErrorOf("a = 'x\ny"),
            "invalid: syntax error at position 5, near \"'x y\": the quote is not closed");
  for (const char* sql :
       {"", "(1", "1)", "a IN ()", "1 & 2", "1x", "X'6'", "a IS 1", "a NOT b", "a.",
        "date '2023-02-29'", "timestamp '2024-01-01 24:00'", "CAST(1 AS what)", "CASE 1 END",
        "1::decimal(77)", "/* 1", "f(1,)", "AND"}) {
    EXPECT_TRUE(ErrorOf(sql).starts_with("invalid: syntax error at position")) << sql;
  }
}

TEST(ErrorTest, AnUnknownNameSuggestsTheNearest) {
  EXPECT_EQ(ErrorOf("aeg", People()), "invalid: no column named 'aeg'; did you mean 'age'?");
  EXPECT_EQ(ErrorOf("zzzzzz", People()), "invalid: no column named 'zzzzzz'");
  EXPECT_EQ(ErrorOf("pet.Legs", People()),
            "invalid: pet has no field 'Legs'; did you mean 'legs'?");
  EXPECT_EQ(ErrorOf("lenght('a')"), "invalid: no function named 'lenght'; did you mean 'length'?");
}

TEST(ErrorTest, AMismatchNamesBothTypes) {
  EXPECT_EQ(ErrorOf("age = 'x'", People()),
            "invalid: cannot compare age (int32) with 'x' (string)");
  EXPECT_EQ(ErrorOf("age + name", People()),
            "invalid: cannot apply + to age (int32) and name (string)");
  EXPECT_EQ(ErrorOf("coalesce(age, name)", People()),
            "invalid: coalesce cannot mix int32 with name (string)");
  EXPECT_EQ(ErrorOf("lower(age)", People()),
            "invalid: lower needs a string, but age is of type int32");
  EXPECT_EQ(ErrorOf("lower()"), "invalid: lower takes 1 argument, not 0");
  EXPECT_THROW(LowerSql("age", People()), InvalidArgumentError);
}

TEST(ErrorTest, OverflowIsAnError) {
  for (const char* sql :
       {"9223372036854775807 + 1", "-9223372036854775808 / -1", "abs(-9223372036854775808)",
        "127::tinyint + 1", "1::int unsigned - 2", "1 << 63", "round(127::tinyint, -1)",
        "99999999999999999999::decimal(20,0) * 99999999999999999999::decimal(20,0)"}) {
    EXPECT_TRUE(ErrorOf(sql).starts_with("invalid: overflow")) << sql << ": " << ErrorOf(sql);
  }
  EXPECT_EQ(Value("-9223372036854775808 % -1"), "0 int64");
  EXPECT_EQ(ErrorOf("300::tinyint"), "invalid: cannot cast 300 to int8");
  EXPECT_EQ(Value("TRY_CAST(1e300 AS bigint)"), "NULL int64");
}

TEST(ErrorTest, NestingHasALimit) {
  const std::vector<std::pair<std::string, std::string>> forms{
      {"(", ")"}, {"- ", ""}, {"abs(", ")"}, {"", " + 0"}, {"", " IS NULL"}, {"nullif(", ", 1)"}};
  for (const auto& [open, close] : forms) {
    EXPECT_EQ(ErrorOf(Nested(open, close, kMaxExpressionDepth - 1), People()), "") << open << close;
    EXPECT_EQ(ErrorOf(Nested(open, close, 100'000), People()),
              "limit: the expression is nested more than 1000 levels deep");
  }
}

// Whatever the arguments, a function gives a sound array or a typed error.
TEST(ErrorTest, FunctionsSurviveAnyTypesAndValues) {
  const std::vector<std::string> forms{"a + b",
                                       "a - b",
                                       "a * b",
                                       "a / b",
                                       "a % b",
                                       "a << b",
                                       "a >> b",
                                       "-a",
                                       "a < b",
                                       "a = b",
                                       "a || b",
                                       "a LIKE b",
                                       "a ILIKE b",
                                       "a[b]",
                                       "[a, b]",
                                       "abs(a)",
                                       "round(a, b)",
                                       "round(a, -2)",
                                       "floor(a)",
                                       "power(a, b)",
                                       "greatest(a, b)",
                                       "coalesce(a, b)",
                                       "substr(a, b, b)",
                                       "length(a)",
                                       "split_part(a, 'a', b)",
                                       "btrim(a, b)",
                                       "array_has(a, b)",
                                       "array_has_all(a, b)",
                                       "md5(a)",
                                       "date_part('week', a)",
                                       "date_part('epoch', a)",
                                       "date_trunc('quarter', a)",
                                       "to_timestamp(a)",
                                       "TRY_CAST(a AS string)",
                                       "TRY_CAST(a AS date)",
                                       "TRY_CAST(a AS time)",
                                       "TRY_CAST(a AS bool)",
                                       "TRY_CAST(a AS timestamp(9))",
                                       "TRY_CAST(a AS decimal(50,20))",
                                       "TRY_CAST(a AS smallint)"};
  Random random(5);
  size_t computed = 0;
  for (int i = 0; i < 400; ++i) {
    const TypeChoices choices{.max_depth = i % 8 == 0 ? 1 : 0, .plain = true};
    const TypePtr a = RandomType(random, choices);
    const TypePtr b = i % 3 == 0 ? a : RandomType(random, choices);
    const Array table =
        StructArray({{"a", RandomArray(random, a, 9)}, {"b", RandomArray(random, b, 9)}});
    for (const std::string& sql : forms) computed += ErrorOf(sql, table).empty() ? 1 : 0;
  }
  EXPECT_GT(computed, 2000);
}

}  // namespace
}  // namespace wimble
