#include "vortex/variant_writer.h"

#include <algorithm>
#include <array>
#include <limits>

#include "array/text_builder.h"
#include "vortex/decimal_digits.h"
#include "vortex/dtype.h"

namespace wimble::vortex {
namespace {

enum Kind : uint8_t { kPrimitive, kShortString, kObject, kArray };

// clang-format off
enum Primitive : uint8_t {
  kNull, kTrue, kFalse, kInt8, kInt16, kInt32, kInt64, kDouble, kDecimal4, kDecimal8, kDecimal16,
  kDate, kMicrosUtc, kMicros, kFloat, kBinary, kString, kTime, kNanosUtc, kNanos, kUuid,
};
// The bytes after the header. Those of a binary or a string are a size, and that many more follow.
constexpr std::array<uint8_t, kUuid + 1> kPrimitiveSizes{
  0, 0, 0, 1, 2, 4, 8, 8, 5, 9, 17,
  4, 8, 8, 4, 4, 4, 8, 8, 8, 16,
};
// clang-format on

constexpr size_t kMaxShortString = 63;
constexpr size_t kMaxSmallCount = 255;
constexpr size_t kMaxDepth = 512;

char Header(Kind kind, size_t rest) { return static_cast<char>(rest << 2 | kind); }

// The fewest bytes that hold it.
size_t WidthOf(uint64_t number) {
  if (number > std::numeric_limits<uint32_t>::max()) throw LimitError("a variant is beyond 4 GiB");
  return CeilDiv(std::bit_width(number | 1), 8);
}

uint64_t TakeNumber(ByteReader& bytes, size_t width) {
  uint64_t number = 0;
  std::memcpy(&number, bytes.Take(width).data(), width);
  return number;
}

// Numbers of 1 to 4 bytes, side by side.
struct Numbers {
  Bytes bytes;
  size_t width = 1;

  static Numbers Take(ByteReader& from, uint64_t count, size_t width) {
    return {from.Take(count * width), width};
  }
  uint64_t operator[](size_t index) const {
    uint64_t number = 0;
    std::memcpy(&number, &bytes[index * width], width);
    return number;
  }
};

class Keys {
 public:
  explicit Keys(std::string_view metadata) {
    ByteReader bytes(AsBytes(metadata), "a variant's metadata");
    const auto header = bytes.Read<uint8_t>();
    if (header % 16 != 1) {
      throw UnsupportedError("version {} of the variant encoding is not supported", header % 16);
    }
    const size_t width = header / 64 + 1;
    count_ = TakeNumber(bytes, width);
    offsets_ = Numbers::Take(bytes, count_ + 1, width);
    text_ = AsText(bytes.Take(offsets_[count_]));
  }

  uint64_t size() const { return count_; }
  std::string_view operator[](uint64_t key) const {
    if (key >= count_ || offsets_[key] > offsets_[key + 1] || offsets_[key + 1] > text_.size()) {
      throw CorruptError("a variant's key lies outside its metadata");
    }
    return text_.substr(offsets_[key], offsets_[key + 1] - offsets_[key]);
  }

 private:
  uint64_t count_;
  Numbers offsets_;
  std::string_view text_;
};

// The value at the front of some bytes.
struct Value {
  explicit Value(std::string_view front) {
    ByteReader rest(AsBytes(front), "a variant");
    const auto header = rest.Read<uint8_t>();
    kind = static_cast<Kind>(header % 4);
    const size_t detail = header / 4;
    if (kind == kShortString) {
      rest.Take(detail);
    } else if (kind != kPrimitive) {
      const bool is_large = (detail & (kind == kObject ? 16 : 4)) != 0;
      count = TakeNumber(rest, is_large ? 4 : 1);
      if (kind == kObject) keys = Numbers::Take(rest, count, detail / 4 % 4 + 1);
      offsets = Numbers::Take(rest, count + 1, detail % 4 + 1);
      members = AsText(rest.Take(offsets[count]));
    } else if (detail < kPrimitiveSizes.size()) {
      rest.Take(detail == kBinary || detail == kString ? rest.Read<uint32_t>()
                                                       : kPrimitiveSizes[detail]);
    } else {
      throw UnsupportedError("variant type number {} is not supported", detail);
    }
    bytes = front.substr(0, front.size() - rest.remaining());
  }

  // Calls `visit(index, bytes)`. Members may lie in any order, but cannot outgrow their container.
  template <class Visit>
  void ForEachMember(const Visit& visit) const {
    for (uint64_t i = 0, total = 0; i < count; ++i) {
      const Value member(members.substr(std::min<uint64_t>(offsets[i], members.size())));
      total += member.bytes.size();
      if (total > members.size()) throw CorruptError("a variant's members overlap");
      visit(i, member.bytes);
    }
  }

  Kind kind;
  std::string_view bytes;
  uint64_t count = 0;
  Numbers keys;
  Numbers offsets;
  std::string_view members;
};

// For the types whose bytes are the same in both formats.
std::optional<Primitive> FixedPrimitive(const Type& type) {
  switch (type.id) {
    case TypeId::kInt8:
    case TypeId::kInt16:
    case TypeId::kInt32:
    case TypeId::kInt64:
      return static_cast<Primitive>(kInt8 + std::countr_zero(type.width()));
    case TypeId::kFloat32:
      return kFloat;
    case TypeId::kFloat64:
      return kDouble;
    case TypeId::kDate32:
      return kDate;
    case TypeId::kTime64:
      return type.unit == TimeUnit::kMicro ? std::optional(kTime) : std::nullopt;
    case TypeId::kTimestamp:
      if (type.unit == TimeUnit::kMicro) return type.zone.empty() ? kMicros : kMicrosUtc;
      if (type.unit == TimeUnit::kNano) return type.zone.empty() ? kNanos : kNanosUtc;
      return std::nullopt;
    default:
      return std::nullopt;
  }
}

}  // namespace

void VariantWriter::Start(std::string_view metadata) {
  keys_loaded_ = keys_loaded_ && added_keys_.empty() && metadata == metadata_;
  metadata_ = metadata;
  added_keys_.clear();
  value_.Resize(0);
}

void VariantWriter::Finish(StructBuilder& out) const {
  auto& metadata = out.field(0).As<TextBuilder>();
  metadata.AppendString(added_keys_.empty() ? metadata_ : std::string_view(SerializeKeys()));
  out.field(1).As<TextBuilder>().AppendString({value_.data(), value_.size()});
  out.AddRows(1);
}

std::string VariantWriter::SerializeKeys() const {
  uint64_t size = 0;
  for (const std::string_view key : keys_) size += key.size();
  const size_t width = WidthOf(std::max<uint64_t>(size, keys_.size()));
  std::string bytes(1, static_cast<char>(64 * (width - 1) + 1));
  const auto add = [&](uint64_t number) {
    bytes.append(reinterpret_cast<const char*>(&number), width);
  };
  add(keys_.size());
  add(size = 0);
  for (const std::string_view key : keys_) add(size += key.size());
  for (const std::string_view key : keys_) bytes += key;
  return bytes;
}

void VariantWriter::AppendPrimitive(const Field& field, const Array& array, uint64_t row) {
  const Type& type = *field.type;
  if (type.is_text()) return AppendText(array.BytesAt(row), type.is_utf8());
  if (type.id == TypeId::kBool) {
    value_.Push(Header(kPrimitive, GetBit(array.values.data(), row) ? kTrue : kFalse));
  } else if (const auto primitive = FixedPrimitive(type)) {
    value_.Push(Header(kPrimitive, *primitive));
    AppendBytes(array.BytesAt(row));
  } else if (type.id == TypeId::kDecimal128 && type.scale >= 0 && type.scale <= kDecimal128Digits) {
    const Primitive decimal = type.precision <= 9    ? kDecimal4
                              : type.precision <= 18 ? kDecimal8
                                                     : kDecimal16;
    value_.Push(Header(kPrimitive, decimal));
    value_.Push(static_cast<char>(type.scale));
    AppendBytes(array.BytesAt(row).substr(0, kPrimitiveSizes[decimal] - 1));
  } else if (field.extension() == kUuidExtension) {
    value_.Push(Header(kPrimitive, kUuid));
    AppendBytes({array.children[0].values.As<char>() + row * type.size, type.size});
  } else {
    throw UnsupportedError("a variant cannot hold {}", ToString(type));
  }
}

void VariantWriter::AppendText(std::string_view text, bool is_utf8) {
  if (is_utf8 && text.size() <= kMaxShortString) {
    value_.Push(Header(kShortString, text.size()));
  } else {
    value_.Push(Header(kPrimitive, is_utf8 ? kString : kBinary));
    StoreAt<uint32_t>(value_.Extend(sizeof(uint32_t)), text.size());
  }
  AppendBytes(text);
}

void VariantWriter::AppendEncoded(std::string_view metadata, std::string_view value, size_t depth) {
  if (metadata == metadata_) return AppendBytes(value);
  // Its objects number their keys otherwise.
  if (depth > kMaxDepth) throw LimitError("a variant is nested more than {} deep", kMaxDepth);
  const Value parsed(value);
  const Mark start = mark();
  if (parsed.kind == kObject) {
    AppendFieldsOf(metadata, value, depth);
    EndObject(start);
  } else if (parsed.kind == kArray) {
    parsed.ForEachMember([&](uint64_t /*index*/, std::string_view element) {
      const Mark own = mark();
      AppendEncoded(metadata, element, depth + 1);
      EndElement(own);
    });
    EndArray(start);
  } else {
    AppendBytes(parsed.bytes);
  }
}

void VariantWriter::AppendFieldsOf(std::string_view metadata, std::string_view object,
                                   size_t depth) {
  const Value parsed(object);
  if (parsed.kind != kObject) throw CorruptError("the rest of a shredded object is not an object");
  const Keys keys(metadata);
  parsed.ForEachMember([&](uint64_t index, std::string_view field) {
    const Mark own = mark();
    AppendEncoded(metadata, field, depth + 1);
    EndField(own, keys[parsed.keys[index]]);
  });
}

void VariantWriter::EndField(Mark start, std::string_view key) {
  if (!keys_loaded_) LoadKeys();
  auto found = key_numbers_.find(key);
  if (found == key_numbers_.end()) {
    found = key_numbers_.emplace(added_keys_.emplace_back(key), keys_.size()).first;
    keys_.push_back(found->first);
  }
  members_.Push({found->second, start.byte});
}

void VariantWriter::LoadKeys() {
  const Keys keys(metadata_);
  keys_.clear();
  key_numbers_.clear();
  for (uint64_t i = 0; i < keys.size(); ++i) key_numbers_.emplace(keys_.emplace_back(keys[i]), i);
  keys_loaded_ = true;
}

void VariantWriter::EndObject(Mark start) {
  Member* const first = members_.begin() + start.member;
  std::sort(first, members_.end(), [&](const Member& a, const Member& b) {
    return std::pair(keys_[a.key], a.byte) < std::pair(keys_[b.key], b.byte);
  });
  const auto same_key = [](const Member& a, const Member& b) { return a.key == b.key; };
  members_.Resize(std::unique(first, members_.end(), same_key) - members_.begin());
  EndContainer(start, true);
}

// The header's size depends on the members, so they are moved up to make room for it.
void VariantWriter::EndContainer(Mark start, bool is_object) {
  const std::span members = std::span(members_).subspan(start.member);
  const size_t size = value_.size() - start.byte;
  size_t last_key = 0;
  for (const Member& member : members) last_key = std::max(last_key, member.key);
  const size_t large = members.size() > kMaxSmallCount ? 1 : 0;
  const size_t count_width = 1 + 3 * large;
  const size_t key_width = is_object ? WidthOf(last_key) : 0;
  const size_t offset_width = WidthOf(size);
  const size_t room =
      1 + count_width + members.size() * key_width + (members.size() + 1) * offset_width;
  value_.Extend(room);
  char* to = value_.data() + start.byte;
  std::memmove(to + room, to, size);

  const auto add = [&](uint64_t number, size_t width) {
    std::memcpy(std::exchange(to, to + width), &number, width);
  };
  *to++ = is_object ? Header(kObject, 16 * large + 4 * (key_width - 1) + offset_width - 1)
                    : Header(kArray, 4 * large + offset_width - 1);
  add(members.size(), count_width);
  for (const Member& member : members) add(member.key, key_width);
  for (const Member& member : members) add(member.byte - start.byte, offset_width);
  add(size, offset_width);
  members_.Resize(start.member);
}

}  // namespace wimble::vortex
