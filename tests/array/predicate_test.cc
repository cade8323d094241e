#include "array/predicate.h"

#include <cmath>
#include <set>

#include "support/arrays.h"

namespace wimble {
namespace {

using enum TypeId;
using Passes = std::function<bool(uint64_t row)>;

// Checks the test under every combination of flags, appending after a few bits that must survive.
void ExpectMatches(const Array& array, const decltype(Predicate::test)& test,
                   const Passes& passes) {
  for (int flags = 0; flags < 4; ++flags) {
    const Predicate predicate{array.type, test, (flags & 1) != 0, (flags & 2) != 0};
    Bitmap out(TestMemory(), flags, true);
    Evaluate(predicate, array, out, TestMemory());
    std::string expected(flags, '1');
    for (uint64_t row = 0; row < array.length; ++row) {
      const bool matches =
          array.IsValid(row) ? passes(row) != predicate.negated : predicate.matches_null;
      expected += matches ? '1' : '0';
    }
    std::string actual;
    for (uint64_t i = 0; i < out.size(); ++i) actual += out[i] ? '1' : '0';
    ASSERT_EQ(actual, expected) << ToString(*array.type) << ", test " << test.index();
  }
}

// Calls `check(array, some_row)` on random arrays of each type.
void ForEachArray(const std::vector<TypePtr>& types,
                  const std::function<void(const Array&, std::function<uint64_t()>)>& check) {
  Random random(1);
  for (const TypePtr& type : types) {
    for (int round = 0; round < 16; ++round) {
      const Array array = RandomArray(random, type, round % 8 == 0 ? 1100 : 1 + random() % 130);
      check(array, [&] { return random() % array.length; });
    }
  }
}

TEST(PredicateTest, Integers) {
  const std::vector<TypePtr> types{MakeType(kBool),
                                   MakeType(kInt8),
                                   MakeType(kUInt16),
                                   MakeType(kDate32),
                                   MakeType(kInt64),
                                   MakeType(kUInt64),
                                   MakeDecimalType(kDecimal128, 38, 0),
                                   MakeDecimalType(kDecimal256, 40, 0)};
  ForEachArray(types, [](const Array& array, const auto& some_row) {
    const auto at = [&](uint64_t row) -> Int128 {
      if (array.type->id == kBool) return GetBit(array.values.data(), row);
      return LoadInteger(*array.type->number(), array.BytesAt(row).data());
    };
    const Int128 a = at(some_row());
    for (const IntegerRange range :
         {IntegerRange{a, at(some_row())}, {kMinInt128, a}, {a + 1, kMaxInt128}}) {
      ExpectMatches(array, range,
                    [&](uint64_t row) { return range.min <= at(row) && at(row) <= range.max; });
    }
    for (const int size : {0, 3, 40}) {
      // The first has the low bits of a value that is present.
      std::set<Int128> values{a + (Int128{1} << 64)};
      for (int i = 0; i < size; ++i) values.insert(at(some_row()) + i / 2);
      ExpectMatches(array, IntegerSet{{values.begin(), values.end()}},
                    [&](uint64_t row) { return values.contains(at(row)); });
    }
    ExpectMatches(array, NoValue{}, [](uint64_t) { return false; });
  });
}

TEST(PredicateTest, DecimalsBeyond128BitsLieOutsideClosedRanges) {
  std::vector<Int256> values(3, Int256(5));
  values[0].high = -2;
  values[2].high = 1;
  const Array array{MakeDecimalType(kDecimal256, 76, 0), 3, {}, BufferOf(values)};
  ExpectMatches(array, IntegerRange{0, 9}, [](uint64_t row) { return row == 1; });
  ExpectMatches(array, IntegerRange{0, kMaxInt128}, [](uint64_t row) { return row != 0; });
}

TEST(PredicateTest, Floats) {
  ForEachArray({MakeType(kFloat16), MakeType(kFloat32), MakeType(kFloat64)},
               [](const Array& array, const auto& some_row) {
                 const auto at = [&](uint64_t row) -> double {
                   if (array.type->id == kFloat16)
                     return HalfToFloat(array.values.As<uint16_t>()[row]);
                   return array.type->id == kFloat32 ? array.values.As<float>()[row]
                                                     : array.values.As<double>()[row];
                 };
                 const double bound = std::fmin(at(some_row()), 1.0);
                 for (const FloatRange range :
                      {FloatRange{0.0, 0.0}, {bound, INFINITY, true}, {-INFINITY, bound}}) {
                   ExpectMatches(array, range, [&](uint64_t row) {
                     return std::isnan(at(row)) ? range.nan
                                                : range.min <= at(row) && at(row) <= range.max;
                   });
                 }
               });
}

TEST(PredicateTest, Bytes) {
  const std::vector<TypePtr> types{MakeType(kString), MakeType(kLargeBinary), MakeType(kBinaryView),
                                   MakeType({.id = kFixedSizeBinary, .size = 3})};
  ForEachArray(types, [](const Array& array, const auto& some_row) {
    const auto at = [&](uint64_t row) { return std::string(array.BytesAt(row)); };
    const std::string a = at(some_row());
    const std::string b = at(some_row());
    ExpectMatches(array, BytesRange{a}, [&](uint64_t row) { return at(row) >= a; });
    ExpectMatches(array, BytesRange{a, b},
                  [&](uint64_t row) { return at(row) >= a && at(row) < b; });
    ExpectMatches(array, BytesSet{{a}}, [&](uint64_t row) { return at(row) == a; });
    const std::set<std::string> set{a, b, "zz"};
    ExpectMatches(array, BytesSet{{set.begin(), set.end()}},
                  [&](uint64_t row) { return set.contains(at(row)); });
    const std::string part = a.substr(0, some_row() % 5);
    ExpectMatches(array, Prefix{part}, [&](uint64_t row) { return at(row).starts_with(part); });
    ExpectMatches(array, Contains{part},
                  [&](uint64_t row) { return at(row).find(part) != std::string::npos; });
  });
}

TEST(PredicateTest, OpaqueTestsAndTheNullType) {
  const Opaque all{
      [](const Array& array, Memory& memory) { return Bitmap(memory, array.length, true); }};
  ExpectMatches(BoolArray({false, std::nullopt}), all, [](uint64_t) { return true; });
  ExpectMatches({MakeType(kNull), 3}, all, [](uint64_t) { return true; });
}

}  // namespace
}  // namespace wimble
