// The conversions that nobody wrote: how operands of different types come to share one.
#pragma once

#include "expr/node.h"
#include "expr/syntax.h"

namespace wimble {

// Casts all the nodes to one type that suits them, or returns false if there is none.
bool TryUnify(Nodes& nodes, Dialect dialect, Memory& memory);
// Throws InvalidArgumentError instead, naming `what` needed it.
void Unify(Nodes& nodes, std::string_view what, Dialect dialect, Memory& memory);

// The type that a number brings to an operation with `other`. In SQL, a whole numeral takes the
// other's integer type if it fits, or as many digits as it has. pyarrow gives a literal the
// smallest type that holds it, unless the two agree already.
TypePtr OperandType(const Node& node, const Type& other, Dialect dialect);

// Null if there is none.
TypePtr CommonType(const TypePtr& a, const TypePtr& b, Dialect dialect);

// Whether what is computed from these is loose; see Traits.
bool IsLoose(const Nodes& nodes);

// If only one of two dates or timestamps has a zone, reads the other as wall time in it.
void AlignZones(NodePtr& a, NodePtr& b, Dialect dialect, Memory& memory);

// Gives a loose decimal, or a list of them, the type with which it leaves a program.
NodePtr Settle(NodePtr node, Memory& memory);

// Throws InvalidArgumentError unless it is a boolean, or of the null type.
NodePtr AsCondition(NodePtr node, std::string_view what);

}  // namespace wimble
