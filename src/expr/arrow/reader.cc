// A pickled expression lists its tree in prefix order, in the metadata of a one-row IPC file.
//
//   key                value
//   literal            the column that holds it
//   field_ref          a name
//   nested_field_ref   how many field_refs follow, from the column down
//   call               a function; then come its arguments, perhaps `options`, and `end`
//   options            the column that holds them, as a struct

#include "array/utf8.h"
#include "base/parse_number.h"
#include "expr/arrow/ipc.h"
#include "expr/syntax.h"

namespace wimble {
namespace {

bool IsAssociative(std::string_view function) {
  return function == "and_kleene" || function == "or_kleene" || function == "and" ||
         function == "or";
}

size_t ParseCount(const std::string& text) {
  const auto count = ParseWholeText<size_t>(text);
  if (!count) throw CorruptError("a number is malformed");
  return *count;
}

void CheckUtf8(const Scalar& value) {
  if (value.is_null()) return;
  if (value.type->is_utf8() && !IsUtf8(AsBytes(value.bytes()))) {
    throw CorruptError("a string is not valid UTF-8");
  }
  if (const auto* items = std::get_if<std::vector<Scalar>>(&value.value)) {
    for (const Scalar& item : *items) CheckUtf8(item);
  }
}

// Keeps the open calls on a stack of its own: `a | b | c ...` nests as deeply as it is long.
class TreeReader {
 public:
  explicit TreeReader(IpcRow row) : row_(std::move(row)), open_(1) {}

  ExpressionPtr Read() {
    while (next_ < row_.metadata.size()) {
      const auto& [key, value] = row_.metadata[next_++];
      if (key == "call") {
        Open(value);
      } else if (key == "end" && open_.size() > 1) {
        Close();
      } else if (key == "options") {
        open_.back().call.literal = TakeValue(value);
      } else if (key == "literal") {
        Scalar literal = TakeValue(value);
        CheckUtf8(literal);
        Add(MakeExpression({.dialect = Dialect::kArrow, .literal = std::move(literal)}));
      } else if (key == "nested_field_ref") {
        Add(ReadPath(ParseCount(value)));
      } else {
        --next_;
        Add(ReadPath(1));
      }
    }
    if (open_.size() != 1 || open_[0].call.arguments.size() != 1) {
      throw CorruptError("it is not one whole expression");
    }
    return open_[0].call.arguments[0];
  }

 private:
  struct OpenCall {
    Expression call;
    size_t merged = 0;  // Open calls within it of the same associative function.
  };

  static Expression Call(std::string name) {
    return {.kind = Expression::Kind::kCall, .dialect = Dialect::kArrow, .name = std::move(name)};
  }

  void Open(const std::string& function) {
    if (function == open_.back().call.name && IsAssociative(function)) {
      ++open_.back().merged;
    } else {
      CheckExpressionDepth(open_.size());
      open_.push_back({Call(function)});
    }
  }

  void Close() {
    if (open_.back().merged > 0) {
      --open_.back().merged;
      return;
    }
    ExpressionPtr call = MakeExpression(std::move(open_.back().call));
    open_.pop_back();
    Add(std::move(call));
  }

  void Add(ExpressionPtr argument) { open_.back().call.arguments.push_back(std::move(argument)); }

  // Each column is used once.
  Scalar TakeValue(const std::string& column) {
    const size_t index = ParseCount(column);
    if (index >= row_.values.size()) throw CorruptError("there is no column {}", index);
    return std::exchange(row_.values[index], {});
  }

  const std::string& ReadName() {
    if (next_ == row_.metadata.size() || row_.metadata[next_].first != "field_ref") {
      throw CorruptError("entry {} is not the field reference that it should be", next_);
    }
    return row_.metadata[next_++].second;
  }

  ExpressionPtr ReadPath(size_t size) {
    ExpressionPtr path = MakeExpression({.kind = Expression::Kind::kExactName, .name = ReadName()});
    for (size_t i = 1; i < size; ++i) {
      Expression member = Call("[]");
      member.dialect = Dialect::kSql;
      member.arguments = {path, MakeExpression({.literal = StringScalar(ReadName())})};
      path = MakeExpression(std::move(member));
    }
    return path;
  }

  IpcRow row_;
  size_t next_ = 0;
  std::vector<OpenCall> open_;  // The first only collects the root.
};

}  // namespace

ExpressionPtr ParseArrowExpression(Bytes ipc_file) {
  try {
    return TreeReader(ReadFirstIpcRow(ipc_file)).Read();
  } catch (const CorruptError& error) {
    throw InvalidArgumentError("not a pickled pyarrow expression: {}", error.what());
  }
}

}  // namespace wimble
