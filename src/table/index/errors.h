#pragma once

#include "base/error.h"

namespace wimble::table {

// Mistakes for which pylance has exception types of their own.
class UnknownColumnError : public InvalidArgumentError {
 public:
  using InvalidArgumentError::InvalidArgumentError;
};
class ColumnTypeError : public InvalidArgumentError {
 public:
  using InvalidArgumentError::InvalidArgumentError;
};
class IndexNameError : public InvalidArgumentError {
 public:
  using InvalidArgumentError::InvalidArgumentError;
};

}  // namespace wimble::table
