#pragma once

#include "base/error.h"

namespace wimble::python {

// These are also IndexError and TypeError in Python.
class RowIndexError : public InvalidArgumentError {
 public:
  using InvalidArgumentError::InvalidArgumentError;
};
class ArgumentTypeError : public InvalidArgumentError {
 public:
  using InvalidArgumentError::InvalidArgumentError;
};

// Makes every exception that leaves the module one of wimble.errors, or a callback's own.
void RegisterErrors();

}  // namespace wimble::python
