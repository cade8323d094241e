#pragma once

#include <optional>
#include <utility>

#include "array/array.h"

namespace wimble {

// A stream of one struct array.
class OneBatch final : public BatchReader {
 public:
  explicit OneBatch(const Array& rows) : schema_{"", rows.type, false}, rows_(rows) {}

  const Schema& schema() const override { return schema_; }
  std::optional<Array> Next() override { return std::exchange(rows_, std::nullopt); }

 private:
  Schema schema_;
  std::optional<Array> rows_;
};

}  // namespace wimble
