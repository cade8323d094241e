// The typed tree that binding produces. Its constructors simplify as they go: constants fold, and
// comparisons with constants become tests.
#pragma once

#include <functional>
#include <span>

#include "array/predicate.h"
#include "base/function_ref.h"
#include "expr/program.h"
#include "expr/values/scalar.h"

namespace wimble {

struct Node;
using NodePtr = std::shared_ptr<const Node>;
using Nodes = std::vector<NodePtr>;

// What a kernel computes from.
struct Batch {
  std::span<const Array> arguments;
  // The rows that matter. A kernel may give anything for the others, but never throws for them.
  const Bitmap& rows;
  const TypePtr& type;  // Of the result.
  Memory& memory;

  uint64_t length() const { return rows.size(); }
};

using Kernel = std::function<Array(const Batch&)>;

// What a cast keeps of its operand, so that a test can look through it.
enum class Keeps : uint8_t {
  kNothing,
  kValue,
  kNearestFloat,   // It rounds an exact value to its own type.
  kPyarrowDouble,  // It is ToFloatAsPyarrow<double>.
};

struct Traits {
  // Null wherever an argument is. Such rows are not among a kernel's Batch::rows.
  bool strict = true;
  // It, or a node below it, may throw on some value; or differs from one run to the next.
  bool fallible = false;
  bool is_volatile = false;
  // A number whose type no column chose, as that of 1 or of `count * 0.5`. It is computed exactly,
  // but yields to its neighbours' types, and leaves a program as a double if it is a decimal.
  bool loose = false;
  Keeps keeps = Keeps::kNothing;
  // How many of the last arguments are constants that the kernel holds already, and is not given.
  uint8_t held = 0;
};

struct Node {
  enum class Kind : uint8_t {
    kInput,  // A field. One binding makes one node for each.
    kLocal,  // A value that a kWith or a kernel supplies.
    kConstant,
    kAnd,  // Kleene's, unless strict.
    kOr,
    kNot,
    kIsNull,
    kTest,  // A predicate on the argument, or null if that is.
    kCase,  // Conditions and results in turn, then the result if none holds.
    kCoalesce,
    kWith,  // A value, the kLocal that stands for it, and the expression that uses that.
    kCall,
  };

  Kind kind;
  TypePtr type;
  std::string name;
  Nodes arguments;
  Traits traits;
  std::variant<std::monostate, FieldPath, Scalar, Predicate, Kernel> detail;

  bool is_constant() const { return kind == Kind::kConstant; }
  bool is_null() const { return is_constant() && constant().is_null(); }
  const FieldPath& field() const { return std::get<FieldPath>(detail); }
  const Scalar& constant() const { return std::get<Scalar>(detail); }
  const Predicate& test() const { return std::get<Predicate>(detail); }
};

// Folds the node if all its arguments are constants, unless that throws.
NodePtr MakeNode(Node node, Memory& memory);

NodePtr Constant(Scalar value, bool loose = false);
NodePtr Local(TypePtr type, std::string name);
NodePtr Call(std::string_view name, TypePtr type, Nodes arguments, Traits traits, Kernel kernel,
             Memory& memory);
NodePtr Test(NodePtr operand, Predicate predicate, Memory& memory);

// These take booleans. Kleene's AND and OR flatten, and merge the equalities on one operand.
NodePtr And(Nodes terms, Memory& memory);
NodePtr Or(Nodes terms, Memory& memory);
NodePtr Not(NodePtr operand, Memory& memory);

NodePtr IsNull(NodePtr operand, Memory& memory);

// Lets `body` use a value many times, and still computes it once.
NodePtr With(NodePtr value, FunctionRef<NodePtr(const NodePtr&)> body, Memory& memory);

// As a reader would write it, cut short if long.
std::string ToString(const Node& node);
std::string ToString(const Predicate& predicate, std::string_view operand);

}  // namespace wimble
