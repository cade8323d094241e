// Schemes that store no value for each row.

#include "vortex/compress/scheme.h"

namespace wimble::vortex {
namespace {

// A scalar is copied wherever a reader expands it.
constexpr size_t kMaxScalarSize = 64 << 10;

bool ValidRowsAreEqual(const Values& values, uint32_t first_valid) {
  const Array& array = values.array();
  const size_t valid_count = values.count() - values.null_count();
  if (values.type().id == TypeId::kBool) {
    return CountSetBits(values.data(), values.count()) % valid_count == 0;
  }
  Bytes bytes = array.values.bytes();
  size_t period = values.width();
  if (values.type().is_text()) {
    const JoinedStrings strings = values.strings();
    bytes = array.data[0].bytes();
    period = strings[first_valid].size();
    if (bytes.size() != period * valid_count) return false;
    for (size_t row = 0; row < values.count(); ++row) {
      if (strings[row].size() > period) return false;
    }
  }
  return AsText(bytes.subspan(period)) == AsText(bytes.first(bytes.size() - period));
}

std::optional<Proposal> ProposeConstant(Values& values, const Cascade& cascade, double) {
  const Permissions& permissions = cascade.permissions();
  if (values.null_count() != 0 && !permissions.HasArray("vortex.masked")) return std::nullopt;
  // Narrow decimals go through their parts, like all others.
  if (values.type().is_decimal() && values.width() <= sizeof(int64_t)) return std::nullopt;
  uint32_t row = 0;
  while (!values.array().IsValid(row)) ++row;
  if (!FitsScalar(values, row, cascade) || !ValidRowsAreEqual(values, row)) return std::nullopt;
  return Proposal{values.null_count() == 0 ? 0 : kNodeSize, [&values, &cascade, row](double) {
                    Encoded constant = wire::Constant(values.array(), row, values.count());
                    if (values.null_count() == 0) return constant;
                    return wire::Masked(std::move(constant),
                                        cascade.CompressValidity(values.array()));
                  }};
}

std::optional<Proposal> ProposeSequence(Values& values, const Cascade&, double) {
  if (values.null_count() != 0 || values.count() < 2) return std::nullopt;
  const Int128 first = values.IntegerAt(0);
  const Int128 step = values.IntegerAt(1) - first;
  const Int128 travel = step * static_cast<Int128>(values.count() - 1);
  // Readers before 0.95.0 work in the values' own type, so all of this must fit it.
  const NumberType number = values.number();
  if (values.IntegerAt(values.count() - 1) != first + travel || travel < number.min() ||
      travel > std::min(number.max(), kNumberTypeOf<int64_t>.max()) ||
      static_cast<Int128>(values.count() - 1) > number.max()) {
    return std::nullopt;
  }
  const bool even = VisitUnsigned(number.width, [&]<class T>(T) {
    const T* all = values.array().values.As<T>();
    T uneven = 0;
    for (size_t i = 1; i < values.count(); ++i)
      uneven |= all[i] - all[i - 1] - static_cast<T>(step);
    return uneven == 0;
  });
  if (!even) return std::nullopt;
  return Proposal{0, [=, count = values.count()](double) {
                    return wire::Sequence(number, count, first, static_cast<int64_t>(step));
                  }};
}

}  // namespace

bool FitsScalar(const Values& values, uint32_t row, const Cascade& cascade) {
  if (!values.array().IsValid(row)) return true;
  if (values.type().is_text()) return values.strings()[row].size() <= kMaxScalarSize;
  return values.type().id != TypeId::kFloat16 || cascade.permissions().Has(Form::kFloat16Scalar);
}

const Scheme kConstant{
    .ids = {"vortex.constant"},
    .kinds = Scheme::kBools | Scheme::kNumbers | Scheme::kDecimals | Scheme::kText,
    .propose = ProposeConstant};

const Scheme kSequence{
    .ids = {"vortex.sequence"}, .kinds = Scheme::kIntegers, .propose = ProposeSequence};

}  // namespace wimble::vortex
