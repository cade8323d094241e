// A timestamp in three parts, any of which may be negative:
// ticks = (days x 86,400 + seconds) x ticks per second + subseconds.
//
//   metadata   1, 2, 3 the ptypes of the parts
//   children   days (which carry the nulls), seconds, subseconds

#include "kernels/values.h"
#include "vortex/encodings/registry.h"
#include "vortex/encodings/wire.h"

namespace wimble::vortex {
namespace {

constexpr uint64_t kSecondsPerDay = 86'400;

class DateTimePartsNode final : public NumberNode {
 public:
  DateTimePartsNode(DType dtype, NodePtr days, NodePtr seconds, NodePtr subseconds)
      : NumberNode(std::move(dtype), days->length()),
        days_(std::move(days)),
        seconds_(std::move(seconds)),
        subseconds_(std::move(subseconds)) {}

 private:
  Validity DecodeBlocks(ReadSet& reads, const Rows& rows, BlockVisitor visit) const override {
    const Array seconds = ReadArray(reads, *seconds_, rows);
    const Array subseconds = ReadArray(reads, *subseconds_, rows);
    const uint64_t ticks_per_second = TicksPerSecond(dtype().type->unit);
    Block ticks;
    Block second;
    Block subsecond;
    uint64_t done = 0;
    return days_->Visit(reads, rows, [&](const void* days, size_t count) {
      const auto widen = [&](NumberType type, const uint8_t* values, Block& to) {
        Kernels<ValueKernels>().resize(type, values, count, sizeof(uint64_t), to.As());
      };
      widen(days_->number(), static_cast<const uint8_t*>(days), ticks);
      widen(seconds_->number(), seconds.values.data() + done * seconds.type->width(), second);
      widen(subseconds_->number(), subseconds.values.data() + done * subseconds.type->width(),
            subsecond);
      for (size_t i = 0; i < count; ++i) {
        ticks.words[i] = (ticks.words[i] * kSecondsPerDay + second.words[i]) * ticks_per_second +
                         subsecond.words[i];
      }
      visit(ticks.As(), count);
      done += count;
    });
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
