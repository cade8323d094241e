#include "lance/write/stored_schema.h"

#include "array/arrow_format.h"
#include "write/leaf.h"
#include "write/map_fields.h"

namespace wimble::lance {
namespace {

using enum TypeId;

// Lists of booleans cannot be zipped, so two must fit a chunk.
constexpr uint64_t kMaxBooleansPerValue = 16'384;

// Whether a fixed-size list of it is one wide value.
bool IsFixedWidth(const Type& type, uint64_t count) {
  if (type.id == kFixedSizeList) return IsFixedWidth(*type.children[0].type, count * type.size);
  return type.shape() == Shape::kFixed || (type.id == kBool && count <= kMaxBooleansPerValue);
}

// Whether its name can be part of a dictionary's, which is to have no colon.
bool CanBeDictionary(const Type& type) {
  return type.is_integer() || type.is_float() || type.is_text();
}

class Mapper {
 public:
  explicit Mapper(Version version, bool in_list = false) : version_(version), in_list_(in_list) {}

  Field Map(const Field& exact) const {
    Field stored = exact;
    const SchemaField own{.arrow = exact};
    // A packed blob is only the descriptors of its payloads.
    stored.type = own.is_blob() && !own.is_packed_struct() ? MapBlob(exact) : MapType(exact.type);
    stored.nullable |= stored.type->id == kNull;
    if (own.is_packed_struct()) {
      stored.type = PlainType(stored.type);
      CheckPacked(*stored.type);
    }
    if (!SameType(*stored.type, *exact.type)) {
      // An extension type may insist on its storage.
      std::erase_if(stored.metadata,
                    [](const auto& entry) { return entry.first.starts_with("ARROW:extension:"); });
    }
    return stored;
  }

  TypePtr MapStruct(const Type& type, std::string_view noun) const {
    return MapFields(type, "Lance", noun, [&](const Field& child) { return Map(child); });
  }

 private:
  TypePtr MapType(const TypePtr& type) const {
    switch (type->id) {
      case kStringView:
        return MakeType(kString);
      case kBinaryView:
        return MakeType(kBinary);
      case kFixedSizeBinary:
        return type->size == 0 ? MakeType(kBinary) : type;
      case kDecimal32:
      case kDecimal64:
        return MakeDecimalType(kDecimal128, type->precision, type->scale);
      case kTimestamp:
        return type->zone == "-" ? MakeType(kInt64) : type;
      case kMonthInterval:
      case kDayTimeInterval:
      case kMonthDayNanoInterval:
        return IntervalParts(type->id);
      case kRunEnd:
        return MapType(type->children[1].type);
      case kDictionary: {
        TypePtr values = MapType(PlainType(type));
        return CanBeDictionary(*values) ? MakeDictionaryType(type->children[0].type, values)
                                        : values;
      }
      case kStruct:
        return MapStruct(*type, "field");
      case kFixedSizeList:
        return MapFixedList(*type);
      case kMap:
        return MapMap(*type);
      case kList:
      case kListView:
        return MakeListType(kList, MapItem(type->children[0]));
      case kLargeList:
      case kLargeListView:
        return MakeListType(kLargeList, MapItem(type->children[0]));
      default:
        return type;
    }
  }

  Field MapItem(const Field& exact) const { return Mapper(version_, true).Map(exact); }

  TypePtr MapFixedList(const Type& type) const {
    const bool of_structs = PlainType(type.children[0].type)->id == kStruct && type.size != 0 &&
                            version_ >= Version::k2_2 && !in_list_;
    Field item = of_structs ? Map(type.children[0]) : MapItem(type.children[0]);
    const bool native = of_structs || (type.size != 0 && IsFixedWidth(*item.type, type.size));
    return MakeListType(native ? kFixedSizeList : kList, std::move(item), native ? type.size : 0);
  }

  TypePtr MapMap(const Type& type) const {
    Field entries = MapItem(type.children[0]);
    entries.nullable = false;
    const bool native = version_ >= Version::k2_2 && !entries.type->children[0].nullable;
    return MakeListType(native ? kMap : kList, std::move(entries));
  }

  static TypePtr MapBlob(const Field& exact) {
    const TypePtr type = PlainType(exact.type);
    if (!type->is_text() || type->is_utf8()) {
      throw UnsupportedError("only binary values can be written as blobs, not {}", ToString(*type));
    }
    return MakeType(kLargeBinary);
  }

  void CheckPacked(const Type& type) const {
    if (type.children.empty()) throw UnsupportedError("an empty struct cannot be packed");
    for (const Field& child : type.children) {
      // In version 2.1, pylance cannot read a fixed-size list back from among packed fields.
      const bool is_vector =
          version_ != Version::k2_1 && IsFixedWidth(*child.type, kMaxBooleansPerValue + 1);
      const bool is_text = version_ >= Version::k2_2 && child.type->is_text();
      if (child.type->shape() == Shape::kFixed || is_vector || is_text) continue;
      throw UnsupportedError("version {} cannot pack a struct that holds {}", VersionName(version_),
                             ToString(*child.type));
    }
  }

  Version version_;
  bool in_list_;
};

}  // namespace

Schema StoredSchema(const Schema& exact, Version version) {
  return {"", Mapper(version).MapStruct(*exact.type, "column"), false, exact.metadata};
}

}  // namespace wimble::lance
