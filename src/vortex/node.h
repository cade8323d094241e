// Vortex's arrays and layouts are parsed into the nodes that all formats share.
#pragma once

#include "nodes/node.h"
#include "vortex/dtype.h"

namespace wimble::vortex {

using namespace nodes;
using nodes::Node;  // Rather than an expression's.
using nodes::NodePtr;

}  // namespace wimble::vortex
