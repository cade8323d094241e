// Parses SQL by precedence climbing. Operators become calls, under names that no function has.

#include <algorithm>
#include <array>

#include "expr/sql/lexer.h"
#include "expr/sql/types.h"
#include "expr/syntax.h"
#include "expr/values/calendar.h"
#include "expr/values/exact.h"

namespace wimble {
namespace {

// From the loosest to the tightest, as in PostgreSQL.
enum Precedence : uint8_t {
  kNone,
  kOr,
  kAnd,
  kNot,
  kIs,
  kComparison,
  kMembership,
  kOtherOperator,
  kSum,
  kProduct,
  kSign,
  kPostfix,
};

struct Operator {
  std::string_view token;
  Precedence precedence;
};

// clang-format off
constexpr auto kOperators = std::to_array<Operator>({
    {"or", kOr}, {"and", kAnd}, {"is", kIs},
    {"=", kComparison}, {"==", kComparison}, {"<>", kComparison}, {"!=", kComparison},
    {"<", kComparison}, {"<=", kComparison}, {">", kComparison}, {">=", kComparison},
    {"not", kMembership}, {"in", kMembership}, {"between", kMembership}, {"like", kMembership},
    {"ilike", kMembership},
    {"||", kOtherOperator}, {"<<", kOtherOperator}, {">>", kOtherOperator}, {"~", kOtherOperator},
    {"~*", kOtherOperator}, {"!~", kOtherOperator}, {"!~*", kOtherOperator},
    {"+", kSum}, {"-", kSum}, {"*", kProduct}, {"/", kProduct}, {"%", kProduct},
    {".", kPostfix}, {"[", kPostfix}, {"::", kPostfix},
});
// clang-format on

constexpr auto kReservedWords = std::to_array<std::string_view>(
    {"and", "or", "is", "in", "between", "like", "ilike", "when", "then", "else"});

using Arguments = std::vector<ExpressionPtr>;

// These stay out of line to keep the frames of the recursion small.
[[gnu::noinline]] ExpressionPtr Call(std::string_view name, Arguments arguments) {
  return MakeExpression({.kind = Expression::Kind::kCall,
                         .name = std::string(name),
                         .arguments = std::move(arguments)});
}

[[gnu::noinline]] ExpressionPtr Literal(Scalar value) {
  return MakeExpression({.literal = std::move(value)});
}

[[gnu::noinline]] ExpressionPtr Name(Expression::Kind kind, std::string_view name) {
  return MakeExpression({.kind = kind, .name = std::string(name)});
}

ExpressionPtr NotIf(bool negated, ExpressionPtr operand) {
  return negated ? Call("NOT", {std::move(operand)}) : std::move(operand);
}

class Parser {
 public:
  explicit Parser(std::string_view text) : lexer_(text) {}

  ExpressionPtr ParseAll() {
    ExpressionPtr expression = Parse();
    if (lexer_.next().kind != Token::Kind::kEnd) {
      lexer_.FailExpecting("an operator or the end of the expression");
    }
    return expression;
  }

 private:
  // Reads an operand and every operator after it that binds more tightly than `floor`.
  ExpressionPtr Parse(Precedence floor = kNone) {
    CheckExpressionDepth(++depth_);
    ExpressionPtr left = ParseOperand();
    while (const Operator* op = NextOperator()) {
      if (op->precedence <= floor) break;
      left = ParseOperator(*op, std::move(left));
    }
    --depth_;
    return left;
  }

  const Operator* NextOperator() const {
    const auto* found = std::find_if(kOperators.begin(), kOperators.end(),
                                     [&](const Operator& op) { return lexer_.At(op.token); });
    return found == kOperators.end() ? nullptr : found;
  }

  ExpressionPtr ParseOperator(const Operator& op, ExpressionPtr left) {
    if (op.precedence == kMembership) return ParseMembership(std::move(left));
    if (op.precedence == kPostfix) return ParsePostfix(left);
    if (op.precedence <= kAnd) {
      Arguments terms{std::move(left)};
      while (lexer_.Accept(op.token)) terms.push_back(Parse(op.precedence));
      return Call(op.precedence == kOr ? "OR" : "AND", std::move(terms));
    }
    lexer_.Expect(op.token);
    if (op.precedence == kIs) return ParseIs(left);
    const std::string_view name = op.token == "==" ? "=" : op.token == "!=" ? "<>" : op.token;
    const bool negated = name.starts_with('!');
    return NotIf(negated, Call(name.substr(negated ? 1 : 0), {left, Parse(op.precedence)}));
  }

  ExpressionPtr ParseIs(const ExpressionPtr& left) {
    const bool negated = lexer_.Accept("not");
    if (lexer_.Accept("null") || lexer_.Accept("unknown")) {
      return NotIf(negated, Call("IS NULL", {left}));
    }
    if (lexer_.Accept("true")) return NotIf(negated, Call("IS TRUE", {left}));
    if (lexer_.Accept("false")) return NotIf(negated, Call("IS TRUE", {Call("NOT", {left})}));
    if (!lexer_.Accept("distinct")) lexer_.FailExpecting("NULL, TRUE, FALSE or DISTINCT FROM");
    lexer_.Expect("from");
    return NotIf(!negated, Call("IS NOT DISTINCT FROM", {left, Parse(kIs)}));
  }

  ExpressionPtr ParseMembership(ExpressionPtr left) {
    const bool negated = lexer_.Accept("not");
    Arguments arguments{std::move(left)};
    if (lexer_.Accept("in")) {
      lexer_.Expect("(");
      if (lexer_.At(")")) lexer_.FailExpecting("an expression");
      ParseList(")", arguments);
      return NotIf(negated, Call("IN", std::move(arguments)));
    }
    if (lexer_.Accept("between")) {
      arguments.push_back(Parse(kMembership));
      lexer_.Expect("and");
      arguments.push_back(Parse(kMembership));
      return NotIf(negated, Call("BETWEEN", std::move(arguments)));
    }
    const bool ignore_case = lexer_.Accept("ilike");
    if (!ignore_case && !lexer_.Accept("like")) lexer_.FailExpecting("IN, BETWEEN, LIKE or ILIKE");
    arguments.push_back(Parse(kMembership));
    if (lexer_.Accept("escape")) arguments.push_back(Parse(kMembership));
    return NotIf(negated, Call(ignore_case ? "ILIKE" : "LIKE", std::move(arguments)));
  }

  ExpressionPtr ParsePostfix(const ExpressionPtr& left) {
    if (lexer_.Accept("::")) return Call("CAST", {left, ParseType()});
    if (lexer_.Accept(".")) return Call("[]", {left, ParseFieldName()});
    lexer_.Expect("[");
    ExpressionPtr index = Parse();
    lexer_.Expect("]");
    return Call("[]", {left, index});
  }

  // A type stands in the tree as a null of that type.
  [[gnu::noinline]] ExpressionPtr ParseType() { return Literal({ParseSqlType(lexer_)}); }

  [[gnu::noinline]] ExpressionPtr ParseFieldName() {
    using enum Token::Kind;
    const Token::Kind kind = lexer_.next().kind;
    if (kind != kWord && kind != kBackticked && kind != kDoubleQuoted) {
      lexer_.FailExpecting("the name of a field");
    }
    const Token token = lexer_.Take();
    return Literal(StringScalar(kind == kWord ? std::string(token.source) : token.value));
  }

  // Reads items between commas, and then `close`.
  void ParseList(std::string_view close, Arguments& items) {
    if (lexer_.Accept(close)) return;
    do {
      items.push_back(Parse());
    } while (lexer_.Accept(","));
    if (!lexer_.Accept(close)) lexer_.FailExpecting(Format("',' or '{}'", close));
  }

  ExpressionPtr ParseOperand() {
    if (lexer_.Accept("(")) {
      ExpressionPtr inner = Parse();
      lexer_.Expect(")");
      return inner;
    }
    if (lexer_.Accept("[")) {
      Arguments items;
      ParseList("]", items);
      return Call("make_array", std::move(items));
    }
    if (lexer_.Accept("not")) return Call("NOT", {Parse(kNot)});
    if (lexer_.Accept("+")) return Call("+", {Parse(kSign)});
    if (lexer_.Accept("-")) {
      if (lexer_.next().kind == Token::Kind::kNumber && !IsCastNext()) return ParseNumber("-");
      return Call("-", {Parse(kSign)});
    }
    if (lexer_.Accept("case")) return ParseCase();
    return lexer_.next().kind == Token::Kind::kWord ? ParseWord() : ParseToken();
  }

  // Whether "::" follows the next token, and so binds it before a sign does.
  [[gnu::noinline]] bool IsCastNext() const {
    Lexer ahead = lexer_;
    ahead.Take();
    return ahead.At("::");
  }

  [[gnu::noinline]] ExpressionPtr ParseToken() {
    switch (lexer_.next().kind) {
      case Token::Kind::kNumber:
        return ParseNumber("");
      case Token::Kind::kString:
        return Literal(StringScalar(lexer_.Take().value));
      case Token::Kind::kBinary:
        return Literal({MakeType(TypeId::kBinary), lexer_.Take().value});
      case Token::Kind::kDoubleQuoted:
        return Name(Expression::Kind::kNameOrText, lexer_.Take().value);
      case Token::Kind::kBackticked:
        return Name(Expression::Kind::kExactName, lexer_.Take().value);
      default:
        lexer_.FailExpecting("an expression");
    }
  }

  [[gnu::noinline]] ExpressionPtr ParseNumber(std::string sign) {
    auto value = ParseNumeral(sign.append(lexer_.next().source));
    if (!value) lexer_.Fail(lexer_.next(), "malformed number");
    lexer_.Take();
    return MakeExpression({.kind = Expression::Kind::kNumeral, .literal = *std::move(value)});
  }

  ExpressionPtr ParseWord() {
    if (ExpressionPtr literal = ParseKeywordLiteral()) return literal;
    const Token word = lexer_.Take();
    if (!lexer_.Accept("(")) {
      if (word.value == "current_date") return Call("current_date", {});
      if (word.value == "current_timestamp") return Call("now", {});
      return Name(Expression::Kind::kBareName, word.source);
    }
    Arguments arguments;
    if (word.value != "cast" && word.value != "try_cast") {
      ParseList(")", arguments);
      return Call(word.value, std::move(arguments));
    }
    arguments.push_back(Parse());
    lexer_.Expect("as");
    arguments.push_back(ParseType());
    lexer_.Expect(")");
    return Call(word.value == "cast" ? "CAST" : "TRY_CAST", std::move(arguments));
  }

  // Returns null if the next word begins no literal.
  [[gnu::noinline]] ExpressionPtr ParseKeywordLiteral() {
    if (lexer_.Accept("null")) return Literal({});
    if (lexer_.Accept("true")) return Literal(BoolScalar(true));
    if (lexer_.Accept("false")) return Literal(BoolScalar(false));
    const std::string& word = lexer_.next().value;
    if (std::find(kReservedWords.begin(), kReservedWords.end(), word) != kReservedWords.end()) {
      lexer_.FailExpecting("an expression");
    }
    if (!IsSqlTypeName(word)) return nullptr;
    Lexer ahead = lexer_;  // A column may have a type's name.
    const Token name = ahead.Take();
    const bool sized = ahead.At("(") && name.value != "date";
    return sized || ahead.next().kind == Token::Kind::kString ? ParseTypedLiteral(sized) : nullptr;
  }

  ExpressionPtr ParseTypedLiteral(bool sized) {
    const TypePtr type = ParseSqlType(lexer_);
    if (lexer_.next().kind != Token::Kind::kString) lexer_.FailExpecting("a string");
    const Token text = lexer_.Take();
    if (FamilyOf(*type) != Family::kInstant) {
      return Call("LITERAL", {Literal(StringScalar(text.value)), Literal({type})});
    }
    if (type->id == TypeId::kDate32) {
      const auto time = ParseTimestamp(text.value);
      if (!time) lexer_.Fail(text, "not a valid date");
      const auto days = FloorDivide<Int128>(time->nanos, kSecondsPerDay * kNanosPerSecond);
      return Literal({type, Int256(days.quotient)});
    }
    auto time = ParseTimestampLiteral(text.value, sized ? std::optional(type->unit) : std::nullopt);
    if (!time) lexer_.Fail(text, "not a valid timestamp");
    return Literal(*std::move(time));
  }

  // The arguments are the operand if there is one, each WHEN and THEN, and the ELSE.
  ExpressionPtr ParseCase() {
    Arguments arguments;
    const bool has_operand = !lexer_.At("when");
    if (has_operand) arguments.push_back(Parse());
    lexer_.Expect("when");
    do {
      arguments.push_back(Parse());
      lexer_.Expect("then");
      arguments.push_back(Parse());
    } while (lexer_.Accept("when"));
    arguments.push_back(lexer_.Accept("else") ? Parse() : Literal({}));
    lexer_.Expect("end");
    return Call(has_operand ? "CASE OF" : "CASE", std::move(arguments));
  }

  Lexer lexer_;
  size_t depth_ = 0;
};

}  // namespace

ExpressionPtr ParseSql(std::string_view text) { return Parser(text).ParseAll(); }

}  // namespace wimble
