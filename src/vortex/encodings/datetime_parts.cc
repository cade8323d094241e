// A timestamp in three parts, any of which may be negative:
// ticks = (days x 86,400 + seconds) x ticks per second + subseconds.
//
//   metadata   1, 2, 3 the ptypes of the parts
//   children   days (which carry the nulls), seconds, subseconds

#include "expr/values/calendar.h"
#include "kernels/values.h"
#include "vortex/encodings/wire.h"
#include "vortex/registry.h"

namespace wimble::vortex {
namespace {

class DateTimePartsNode final : public NumberNode {
 public:
  DateTimePartsNode(DType dtype, NodePtr days, NodePtr seconds, NodePtr subseconds)
      : NumberNode(std::move(dtype), days->length()),
        days_(std::move(days)),
        seconds_(std::move(seconds)),
        subseconds_(std::move(subseconds)) {}

 private:
  Validity DecodeBlocks(ReadSet& reads, const Rows& rows, BlockVisitor visit) const override {
    const ValueKernels& kernels = Kernels<ValueKernels>();
    const uint64_t per_second = TicksPerSecond(dtype().type->unit);
    const Array days = ReadArray(reads, *days_, rows);
    const Array seconds = ReadArray(reads, *seconds_, rows);
    Block sums;
    uint64_t done = 0;
    subseconds_->Visit(reads, rows, [&](const void* subseconds, size_t count) {
      const auto add = [&](const Array& part, uint64_t factor, uint64_t* to) {
        const NumberType type = part.type->number().value();
        kernels.multiply_add(type, part.values.data() + done * type.width, count, factor,
                             sums.words.data(), to);
      };
      auto* ticks = visit.Place<uint64_t>(count, sums);
      kernels.resize(subseconds_->number(), subseconds, count, sizeof(uint64_t), sums.As());
      add(seconds, per_second, sums.words.data());
      add(days, per_second * kSecondsPerDay, ticks);
      visit(ticks, count);
      done += count;
    });
    return days.CopyValidity(reads.memory());
  }

  NodePtr days_;
  NodePtr seconds_;
  NodePtr subseconds_;
};

}  // namespace

template <>
NodePtr Parse<"vortex.datetimeparts">(ArrayParser& in) {
  in.RequireType(in.type().id == TypeId::kTimestamp);
  const Message metadata = in.metadata();
  NodePtr days = in.NextIntegers("days", metadata.Number(1), in.length(), in.dtype().nullable);
  NodePtr seconds = in.NextIntegers("seconds", metadata.Number(2), in.length());
  NodePtr subseconds = in.NextIntegers("subseconds", metadata.Number(3), in.length());
  return std::make_shared<DateTimePartsNode>(in.dtype(), std::move(days), std::move(seconds),
                                             std::move(subseconds));
}

Encoded wire::DateTimeParts(Encoded days, Encoded seconds, Encoded subseconds) {
  return Encoded{"vortex.datetimeparts", days.length, kNumberTypeOf<int64_t>,
                 MessageWriter()
                     .Number(1, ToPType(days.number))
                     .Number(2, ToPType(seconds.number))
                     .Number(3, ToPType(subseconds.number))
                     .Finish()}
      .With(std::move(days), std::move(seconds), std::move(subseconds));
}

}  // namespace wimble::vortex
