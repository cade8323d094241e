#include "vortex/write/stored_schema.h"

#include <cctz/time_zone.h>

#include <algorithm>
#include <limits>

#include "base/error.h"
#include "vortex/decimal_digits.h"
#include "vortex/dtype.h"
#include "vortex/extension_types.h"
#include "write/leaf.h"
#include "write/map_fields.h"

namespace wimble::vortex {
namespace {

using enum TypeId;

Field Required(std::string name, TypeId id) {
  return {.name = std::move(name), .type = MakeType(id), .nullable = false};
}

// Whether it is an offset such as +05:30, or a name from the time zone database.
bool IsKnownZone(const std::string& zone) {
  const auto within = [&](size_t at, char min, char max) {
    return zone[at] >= min && zone[at] <= max;
  };
  if (zone[0] == '+' || zone[0] == '-') {
    return zone.size() == 6 && within(1, '0', '2') && within(2, '0', zone[1] == '2' ? '3' : '9') &&
           zone[3] == ':' && within(4, '0', '5') && within(5, '0', '9');
  }
  // CCTZ also takes paths, and names of its own. Each part of a true name starts with a capital.
  for (size_t at = 0; at < zone.size(); ++at) {
    if ((at == 0 || zone[at - 1] == '/') && !within(at, 'A', 'Z')) return false;
  }
  cctz::time_zone loaded;
  return zone != "UTC0" && zone.back() != '/' && zone.find_first_of(".:") == std::string::npos &&
         cctz::load_time_zone(zone, &loaded);
}

class Mapper {
 public:
  explicit Mapper(const Permissions& permissions) : permissions_(permissions) {}

  Field Map(const Field& exact) const {
    const TypePtr plain = PlainType(exact.type);
    Field stored{.name = exact.name, .nullable = exact.nullable || plain->id == kNull};
    const std::string_view extension = exact.extension();
    const bool uuid = extension == kUuidExtension && plain->id == kFixedSizeBinary &&
                      plain->size == kUuidSize && permissions_.HasDType("vortex.uuid");
    const bool json =
        extension == kJsonExtension && plain->is_utf8() && permissions_.HasDType("vortex.json");
    if (uuid || json) stored.metadata = {{"ARROW:extension:name", std::string(extension)}};
    stored.type =
        uuid ? MakeListType(kFixedSizeList, Required("item", kUInt8), kUuidSize) : MapType(plain);
    return stored;
  }

  TypePtr MapStruct(const Type& type, std::string_view noun) const {
    return MapFields(type, "Vortex", noun, [&](const Field& child) { return Map(child); });
  }

 private:
  TypePtr MapType(const TypePtr& type) const {
    if (type->is_decimal()) return MapDecimal(*type);
    if (type->is_utf8()) return MakeType(kStringView);
    if (type->is_text() || type->id == kFixedSizeBinary) return MakeType(kBinaryView);
    switch (type->id) {
      case kTimestamp:
        return type->zone.empty() || IsKnownZone(type->zone) ? type : MakeType(kInt64);
      case kDuration:
        return permissions_.HasDType("vortex.duration") ? type : MakeType(kInt64);
      case kMonthInterval:
      case kDayTimeInterval:
      case kMonthDayNanoInterval:
        return IntervalParts(type->id);
      case kStruct:
        return MapStruct(*type, "field");
      case kMap:
        return MapMap(*type);
      case kFixedSizeList:
        if (!permissions_.HasArray("vortex.fixed_size_list")) break;
        return MakeListType(kFixedSizeList, MapAs("item", type->children[0]), type->size);
      default:
        break;
    }
    return type->children.empty() ? type : MakeListType(kList, MapAs("item", type->children[0]));
  }

  Field MapAs(std::string name, Field exact) const {
    exact.name = std::move(name);
    return Map(exact);
  }

  static TypePtr MapDecimal(const Type& type) {
    if (type.scale > type.precision || type.scale < std::numeric_limits<int8_t>::min()) {
      throw UnsupportedError("a Vortex file cannot hold {}: its scale is out of range",
                             ToString(type));
    }
    const bool wide = type.precision > kDecimal128Digits;
    return MakeDecimalType(wide ? kDecimal256 : kDecimal128, type.precision, type.scale);
  }

  TypePtr MapMap(const Type& type) const {
    const std::vector<Field>& pair = type.children[0].type->children;
    Field key = MapAs("key", pair[0]);
    key.nullable = key.type->id == kNull;
    const bool as_map = permissions_.HasArray("vortex.map") && !key.nullable;
    Field entries{.name = as_map ? "entries" : "item",
                  .type = MakeStructType({std::move(key), MapAs("value", pair[1])}),
                  .nullable = false};
    return MakeType(Type{.id = as_map ? kMap : kList,
                         .ordered = as_map && type.ordered,
                         .children = {std::move(entries)}});
  }

  const Permissions& permissions_;
};

}  // namespace

Schema StoredSchema(const Schema& exact, const Permissions& permissions) {
  return {.type = Mapper(permissions).MapStruct(*exact.type, "column"), .nullable = false};
}

}  // namespace wimble::vortex
