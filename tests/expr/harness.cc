#include "expr/harness.h"

#include "array/builder.h"

namespace wimble {
namespace {

Array FieldAt(Array array, const FieldPath& path) {
  for (const size_t index : path) array = StructField(array, index, TestMemory());
  return array;
}

Array RunProgram(const Program& program, const Array& table) {
  std::vector<Array> inputs;
  for (const FieldPath& path : program.inputs()) inputs.push_back(FieldAt(table, path));
  Array result = program.Run(inputs, table.length, TestMemory());
  EXPECT_TRUE(SameType(*result.type, *program.type())) << program.ToString();
  EXPECT_EQ(result.length, table.length) << program.ToString();
  EXPECT_TRUE(IsSound(result)) << program.ToString();
  return result;
}

std::vector<bool> TrueRows(const Array& booleans) {
  std::vector<bool> rows(booleans.length);
  for (uint64_t i = 0; i < rows.size(); ++i) {
    rows[i] = booleans.IsValid(i) && GetBit(booleans.values.data(), i);
  }
  return rows;
}

}  // namespace

Schema SchemaOf(const Array& table) { return {"", table.type, false}; }

Array OneRow() { return {.type = MakeStructType({}), .length = 1}; }

Array Compute(const std::string& sql, const Array& table) {
  return RunProgram(*Bind(*ParseSql(sql), SchemaOf(table), TestMemory()), table);
}

std::vector<bool> RowsByProgram(const std::string& sql, const Array& table) {
  return TrueRows(Compute(sql, table));
}

Condition LowerSql(const std::string& sql, const Array& table) {
  return Lower(*ParseSql(sql), SchemaOf(table), TestMemory());
}

std::vector<bool> RowsByCondition(const Condition& condition, const Array& table) {
  if (condition.kind == Condition::Kind::kProgram) {
    return TrueRows(RunProgram(*condition.program, table));
  }
  if (condition.kind == Condition::Kind::kPredicate) {
    Bitmap bits(TestMemory());
    Evaluate(condition.predicate, FieldAt(table, condition.field), bits, TestMemory());
    return TrueRows({MakeType(TypeId::kBool), table.length, {}, bits.Finish()});
  }
  const bool undecided = condition.kind == Condition::Kind::kAnd;
  std::vector<bool> rows(table.length, undecided);
  for (const Condition& term : condition.terms) {
    std::vector<uint32_t> picks;
    for (uint32_t row = 0; row < rows.size(); ++row) {
      if (rows[row] == undecided || !term.fallible) picks.push_back(row);
    }
    const auto passes = RowsByCondition(term, Select(table, Rows(0, picks), TestMemory()));
    for (size_t i = 0; i < picks.size(); ++i) {
      if (passes[i] != undecided) rows[picks[i]] = passes[i];
    }
  }
  return rows;
}

std::string Print(const Condition& condition) {
  if (condition.kind == Condition::Kind::kProgram) return "program(" + condition.text + ")";
  if (condition.kind == Condition::Kind::kPredicate) {
    const bool opaque = std::holds_alternative<Opaque>(condition.predicate.test);
    return opaque ? "opaque(" + condition.text + ")" : condition.text;
  }
  std::string text = condition.kind == Condition::Kind::kAnd ? "all[" : "any[";
  for (const Condition& term : condition.terms) {
    text += (&term == condition.terms.data() ? "" : "; ") + Print(term);
  }
  return text + "]";
}

std::string ErrorOf(const std::string& sql, const Array& table) {
  try {
    Compute(sql, table);
  } catch (const InvalidArgumentError& error) {
    return std::string("invalid: ") + error.what();
  } catch (const LimitError& error) {
    return std::string("limit: ") + error.what();
  } catch (const UnsupportedError& error) {
    return std::string("unsupported: ") + error.what();
  }
  return "";
}

}  // namespace wimble
