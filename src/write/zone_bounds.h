#pragma once

#include <memory>

#include "array/builder.h"
#include "write/summary.h"

namespace wimble {

// A least and a greatest bound for each summary added, or nulls where there is none.
struct ZoneBounds {
  ZoneBounds(const TypePtr& type, Memory& memory);
  void Add(const Summary& summary);

  std::unique_ptr<Builder> min;
  std::unique_ptr<Builder> max;
  Bitmap min_is_cut;
  Bitmap max_is_cut;
};

}  // namespace wimble
