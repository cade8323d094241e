// Arrow's types, all but unions. An extension type is its storage type plus the field metadata
// that names it, as in the C data interface.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/numbers.h"

namespace wimble {

// Everything that walks a type recurses, so deeper ones are refused where they enter.
inline constexpr size_t kMaxTypeDepth = 64;
// Throws LimitError past that.
void CheckTypeDepth(size_t depth);

// clang-format off
enum class TypeId : uint8_t {
  kNull, kBool,
  kInt8, kInt16, kInt32, kInt64, kUInt8, kUInt16, kUInt32, kUInt64,
  kFloat16, kFloat32, kFloat64,
  kDecimal32, kDecimal64, kDecimal128, kDecimal256,
  kDate32, kDate64, kTime32, kTime64, kTimestamp, kDuration,
  kMonthInterval, kDayTimeInterval, kMonthDayNanoInterval,
  kFixedSizeBinary,
  kString, kLargeString, kStringView, kBinary, kLargeBinary, kBinaryView,
  kList, kLargeList, kListView, kLargeListView, kFixedSizeList, kMap, kStruct,
  kDictionary, kRunEnd,
};
// clang-format on

// How an Array of a type holds its values; see array.h.
enum class Shape : uint8_t {
  kNull,
  kBits,
  kFixed,
  kText,  // Strings and binaries, with offsets.
  kTextView,
  kList,  // Maps too.
  kListView,
  kFixedList,
  kStruct,
  kDictionary,
  kRunEnd,
};

enum class TimeUnit : uint8_t { kSecond, kMilli, kMicro, kNano };

int64_t TicksPerSecond(TimeUnit unit);

struct Array;
struct Type;
using TypePtr = std::shared_ptr<const Type>;

// Ordered pairs, in which a key may repeat.
using Metadata = std::vector<std::pair<std::string, std::string>>;

struct Field {
  std::string name;
  TypePtr type;
  bool nullable = true;
  Metadata metadata;

  // The name of the extension type, or empty.
  std::string_view extension() const;
};

// A table's schema is an unnamed, non-nullable field whose type is a struct of the columns.
using Schema = Field;

struct Type {
  TypeId id = TypeId::kNull;
  TimeUnit unit = TimeUnit::kSecond;  // Times, timestamps and durations.
  std::string zone;                   // Timestamps; empty for none.
  int32_t precision = 0;              // Decimals.
  int32_t scale = 0;
  uint32_t size = 0;     // Fixed-size binaries, in bytes, and lists, in elements.
  bool ordered = false;  // A dictionary's order has meaning; a map's keys are sorted.

  // Lists: the element. Maps: a struct of key and value. Structs: the fields.
  // Dictionaries: indices, then values. Run-end arrays: run ends, then values.
  std::vector<Field> children;

  // Dictionaries, optionally: the distinct values with which every dictionary of this type begins,
  // of a plain type. It keeps categories and their order, and takes no part in comparisons.
  std::shared_ptr<const Array> categories;

  Shape shape() const;
  // Bytes per row in Array::values: a value, an offset, a view or a dictionary index; else 0.
  size_t width() const;
  // How the values are stored, if as numbers: decimals, dates, times and durations are signed.
  std::optional<NumberType> number() const;

  bool is_integer() const { return id >= TypeId::kInt8 && id <= TypeId::kUInt64; }
  bool is_float() const { return id >= TypeId::kFloat16 && id <= TypeId::kFloat64; }
  bool is_decimal() const { return id >= TypeId::kDecimal32 && id <= TypeId::kDecimal256; }
  bool is_utf8() const { return id >= TypeId::kString && id <= TypeId::kStringView; }
  // A string or a binary of variable size, in any layout.
  bool is_text() const { return id >= TypeId::kString && id <= TypeId::kBinaryView; }

  // The position of the first child with exactly this name.
  std::optional<size_t> FindChild(std::string_view name) const;
};

// Any type without parameters.
const TypePtr& MakeType(TypeId id);
TypePtr MakeType(Type type);
const TypePtr& MakeNumberType(NumberType number);  // At most 8 bytes wide.
TypePtr MakeDecimalType(TypeId id, int32_t precision, int32_t scale);
TypePtr MakeTemporalType(TypeId id, TimeUnit unit, std::string zone = {});
TypePtr MakeListType(TypeId id, Field element, uint32_t size = 0);
TypePtr MakeStructType(std::vector<Field> fields);
Schema MakeSchema(std::vector<Field> columns, Metadata metadata = {});

// A plain type has, at any depth, no dictionary, run-end array or list view. Builders, formats and
// expressions work on plain types; Convert turns them into the others at the edge.
// Returns `type` itself if it is plain.
TypePtr PlainType(const TypePtr& type);

// Compares children's names and nullability too, but no metadata.
bool SameType(const Type& a, const Type& b);

// For messages, in pyarrow's words: "list<item: decimal128(15, 2)>".
std::string ToString(const Type& type);

}  // namespace wimble
