#include "query/rebatch.h"

#include <algorithm>

#include "array/builder.h"
#include "array/convert.h"

namespace wimble {
namespace {

class Rebatcher final : public BatchReader {
 public:
  Rebatcher(std::shared_ptr<Context> context, std::unique_ptr<BatchReader> input, Rebatching shape)
      : context_(std::move(context)), input_(std::move(input)), shape_(std::move(shape)) {}

  const Schema& schema() const override { return shape_.schema; }

  std::optional<Array> Next() override {
    if (error_) std::rethrow_exception(error_);
    try {
      return Gather();
    } catch (...) {
      error_ = std::current_exception();
      throw;
    }
  }

 private:
  std::optional<Array> Gather() {
    Memory& memory = context_->memory();
    std::vector<Array> parts;
    for (uint64_t length = 0; length < shape_.least_rows && Refill();) {
      const uint64_t room = shape_.most_rows.value_or(UINT64_MAX) - length;
      const uint64_t count = std::min(room, batch_.length - used_);
      parts.push_back(Slice(batch_, used_, count, memory));
      used_ += count;
      length += count;
    }
    if (parts.size() <= 1) return parts.empty() ? std::nullopt : std::optional(parts[0]);
    const TypePtr plain = PlainType(schema().type);
    for (Array& part : parts) part = Convert(part, plain, memory);
    return Convert(Concatenate(plain, parts, memory), schema().type, memory);
  }

  // Returns whether batch_ has rows left.
  bool Refill() {
    while (used_ == batch_.length) {
      batch_ = {};
      used_ = 0;
      std::optional<Array> next = input_->Next();
      if (!next) return false;
      batch_ = *std::move(next);
      batch_.type = schema().type;
      batch_.children.resize(batch_.type->children.size());
      used_ = std::min(shape_.offset, batch_.length);
      shape_.offset -= used_;
    }
    return true;
  }

  std::shared_ptr<Context> context_;
  std::unique_ptr<BatchReader> input_;
  Rebatching shape_;
  Array batch_;
  uint64_t used_ = 0;
  std::exception_ptr error_;
};

}  // namespace

std::unique_ptr<BatchReader> Rebatch(std::shared_ptr<Context> context,
                                     std::unique_ptr<BatchReader> input, Rebatching shape) {
  return std::make_unique<Rebatcher>(std::move(context), std::move(input), std::move(shape));
}

}  // namespace wimble
