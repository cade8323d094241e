// Structs are split into their fields, so that a reader can take one alone. What is left is a leaf:
// a column of the file, with chunks of its own.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "array/array.h"
#include "array/rows.h"
#include "vortex/editions.h"

namespace wimble::vortex {

// Rows of an input batch.
struct BatchPart {
  std::shared_ptr<const Array> batch;
  RowRange rows;
};

struct Leaf {
  struct Step {
    uint32_t field;
    bool nullable;
  };

  std::string name;        // With those of its parents: "address.city".
  std::vector<Step> path;  // From a batch to its array.
  Field stored;
  bool is_validity = false;  // It holds which rows of the struct at `path` are valid.
  bool beneath_nullable = false;

  // A weight is about the bytes that rows take once decoded. It follows from the rows alone, never
  // from their layout nor from what lies beneath nulls.
  uint64_t row_weight = 0;  // What every row has.
  bool varies = false;      // Whether some may have more.
  uint64_t Weigh(std::span<const BatchPart> parts) const;

  // Its rows as a canonical array; see compress/canonical.h.
  Array Gather(std::span<const BatchPart> parts, Memory& memory) const;
};

// Whether a field becomes a struct layout.
bool IsSplit(const Field& exact, const Permissions& permissions);

// In depth-first order, a nullable struct's validity before its fields.
std::vector<Leaf> FindLeaves(const Schema& exact, const Schema& stored,
                             const Permissions& permissions);

}  // namespace wimble::vortex
