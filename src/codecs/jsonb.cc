#include "codecs/jsonb.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "array/text_builder.h"
#include "array/utf8.h"

namespace wimble {
namespace {

enum class JsonbKind : uint8_t { kScalar = 1, kObject = 2, kArray = 4 };
enum class JsonbType : uint8_t { kNull, kString, kNumber, kFalse, kTrue, kDocument };
enum JsonbNumber : uint8_t {
  kJsonbZero = 0x00,
  kJsonbNan = 0x10,
  kJsonbInfinity = 0x20,
  kJsonbMinusInfinity = 0x30,
  kJsonbSigned = 0x40,
  kJsonbUnsigned = 0x50,
  kJsonbDouble = 0x60,
};

constexpr int kJsonbCountBits = 29;
constexpr int kJsonbSizeBits = 28;

void AppendBigEndian(uint64_t value, size_t width, std::string& out) {
  while (width-- > 0) out += static_cast<char>(value >> (8 * width));
}

uint64_t LoadBigEndian(Bytes bytes) {
  uint64_t value = 0;
  for (const uint8_t byte : bytes) value = value << 8 | byte;
  return value;
}

// Takes the events of nlohmann's parser, which names them.
// NOLINTBEGIN(readability-identifier-naming,readability-convert-member-functions-to-static)
class JsonbEncoder {
 public:
  using Json = nlohmann::json;

  void Finish(std::string& out) const {
    if (items_[0].type != JsonbType::kDocument) {
      AppendBigEndian(static_cast<uint32_t>(JsonbKind::kScalar) << kJsonbCountBits, 4, out);
      AppendEntry(items_[0], out);
    }
    out += items_[0].bytes;
  }

  bool null() { return Push(JsonbType::kNull); }
  bool boolean(bool value) { return Push(value ? JsonbType::kTrue : JsonbType::kFalse); }
  bool number_integer(int64_t value) {
    return PushNumber(kJsonbSigned, value,
                      std::bit_width<uint64_t>(value < 0 ? ~value : value) + 1);
  }
  bool number_unsigned(uint64_t value) {
    return PushNumber(kJsonbUnsigned, value, std::bit_width(value));
  }
  bool number_float(double value, const std::string& /*text*/) {
    return PushNumber(kJsonbDouble, std::bit_cast<uint64_t>(value), 64);
  }
  bool string(std::string& value) { return Push(JsonbType::kString, std::move(value)); }
  bool key(std::string& value) { return string(value); }
  bool binary(Json::binary_t& /*value*/) { return false; }

  bool start_array(size_t /*size*/) {
    starts_.push_back(items_.size());
    CheckJsonDepth(starts_.size());
    return true;
  }
  bool start_object(size_t size) { return start_array(size); }
  bool end_array() {
    std::vector<size_t> order(items_.size() - starts_.back());
    std::iota(order.begin(), order.end(), starts_.back());
    return Close(JsonbKind::kArray, order.size(), order);
  }
  bool end_object() {
    std::vector<size_t> order;
    for (size_t i = starts_.back(); i < items_.size(); i += 2) order.push_back(i);
    const auto name = [&](size_t i) -> const std::string& { return items_[i].bytes; };
    std::ranges::sort(order, {}, name);
    if (const auto twice = std::ranges::adjacent_find(order, {}, name); twice != order.end()) {
      throw InvalidArgumentError("a JSON object has the key '{}' twice", name(*twice));
    }
    const size_t count = order.size();
    for (size_t i = 0; i < count; ++i) order.push_back(order[i] + 1);
    return Close(JsonbKind::kObject, count, order);
  }

  bool parse_error(size_t position, const std::string& /*token*/, const Json::exception& /*why*/) {
    throw InvalidArgumentError("a value is not valid JSON, at byte {}", position);
  }

 private:
  struct Item {
    JsonbType type;
    std::string bytes;
  };

  static void AppendEntry(const Item& item, std::string& out) {
    if (item.bytes.size() >> kJsonbSizeBits != 0) {
      throw LimitError("a part of a JSON value may take at most 256 MiB");
    }
    AppendBigEndian(static_cast<uint64_t>(item.type) << kJsonbSizeBits | item.bytes.size(), 4, out);
  }

  bool Push(JsonbType type, std::string bytes = {}) {
    items_.push_back({type, std::move(bytes)});
    return true;
  }

  bool PushNumber(JsonbNumber tag, uint64_t value, uint64_t bits) {
    if (value == 0 && tag != kJsonbDouble) return Push(JsonbType::kNumber, {kJsonbZero});
    std::string bytes(1, static_cast<char>(tag));
    AppendBigEndian(value, std::bit_ceil(CeilDiv(bits, 8)), bytes);
    return Push(JsonbType::kNumber, std::move(bytes));
  }

  bool Close(JsonbKind kind, size_t count, std::span<const size_t> order) {
    std::string bytes;
    AppendBigEndian(static_cast<uint64_t>(kind) << kJsonbCountBits | count, 4, bytes);
    for (const size_t i : order) AppendEntry(items_[i], bytes);
    for (const size_t i : order) bytes += items_[i].bytes;
    items_.resize(starts_.back());
    starts_.pop_back();
    return Push(JsonbType::kDocument, std::move(bytes));
  }

  std::vector<Item> items_;     // Of all the open arrays and objects.
  std::vector<size_t> starts_;  // Where the items of each begin.
};
// NOLINTEND(readability-identifier-naming,readability-convert-member-functions-to-static)

// The shortest digits, with an exponent outside 1e-5 to 1e16, as pylance prints them.
void SpellJsonDouble(double value, std::string& out) {
  if (!std::isfinite(value)) return void(out += "null");
  const double magnitude = std::fabs(value);
  const bool fixed = magnitude == 0 || (magnitude >= 1e-5 && magnitude < 1e16);
  std::array<char, 48> digits{};
  const auto format = fixed ? std::chars_format::fixed : std::chars_format::scientific;
  std::string text(digits.data(), std::to_chars(digits.begin(), digits.end(), value, format).ptr);
  if (fixed && text.find('.') == std::string::npos) text += ".0";
  if (const size_t zero = text.find("e-0"); zero != std::string::npos) text.erase(zero + 2, 1);
  out += text;
}

void SpellJsonNumber(Bytes bytes, std::string& out) {
  const auto tag = ByteReader(bytes, "a JSONB number").Read<uint8_t>();
  const Bytes digits = bytes.subspan(1);
  const bool is_word = std::has_single_bit(digits.size()) && digits.size() <= 8;
  if (tag == kJsonbZero) {
    out += '0';
  } else if (tag == kJsonbNan || tag == kJsonbInfinity || tag == kJsonbMinusInfinity) {
    out += "null";
  } else if (tag == kJsonbUnsigned && is_word) {
    out += std::to_string(LoadBigEndian(digits));
  } else if (tag == kJsonbSigned && is_word) {
    const size_t spare = 64 - 8 * digits.size();
    out += std::to_string(static_cast<int64_t>(LoadBigEndian(digits) << spare) >> spare);
  } else if (tag == kJsonbDouble && digits.size() == 8) {
    SpellJsonDouble(std::bit_cast<double>(LoadBigEndian(digits)), out);
  } else {
    throw CorruptError("a JSONB number has the tag {} and {} bytes", tag, digits.size());
  }
}

void SpellJsonString(Bytes bytes, std::string& out) {
  constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  if (!IsUtf8(bytes)) throw CorruptError("a JSONB string is not valid UTF-8");
  out += '"';
  for (const char c : AsText(bytes)) {
    if (static_cast<uint8_t>(c) >= ' ' && c != '"' && c != '\\') {
      out += c;
    } else if (const size_t at = kEscaped.find(c); at != std::string_view::npos) {
      out += {'\\', kLetters[at]};
    } else {
      out += Format("\\u{:04x}", static_cast<uint8_t>(c));
    }
  }
  out += '"';
}

// Items, and the entries that tell their types and sizes.
class JsonbItems {
 public:
  JsonbItems(Bytes entries, ByteReader& rest)
      : entries_(entries, "a JSONB value"),
        bytes_(rest.Take(TotalSize(entries)), "a JSONB value") {}

  std::pair<JsonbType, Bytes> Next() {
    const uint64_t entry = LoadBigEndian(entries_.Take(4));
    return {static_cast<JsonbType>(entry >> kJsonbSizeBits), bytes_.Take(SizeOf(entry))};
  }

 private:
  static uint64_t SizeOf(uint64_t entry) { return entry % (uint64_t{1} << kJsonbSizeBits); }
  static uint64_t TotalSize(Bytes entries) {
    uint64_t size = 0;
    for (size_t at = 0; at < entries.size(); at += 4) {
      size += SizeOf(LoadBigEndian(entries.subspan(at, 4)));
    }
    return size;
  }

  ByteReader entries_;
  ByteReader bytes_;
};

void SpellJsonDocument(Bytes jsonb, size_t depth, std::string& out);

void SpellJsonItem(JsonbItems& items, size_t depth, std::string& out) {
  const auto [type, bytes] = items.Next();
  switch (type) {
    case JsonbType::kNull:
      return void(out += "null");
    case JsonbType::kFalse:
      return void(out += "false");
    case JsonbType::kTrue:
      return void(out += "true");
    case JsonbType::kString:
      return SpellJsonString(bytes, out);
    case JsonbType::kNumber:
      return SpellJsonNumber(bytes, out);
    case JsonbType::kDocument:
      return SpellJsonDocument(bytes, depth + 1, out);
  }
  throw CorruptError("a JSONB value has the unknown type {}", static_cast<int>(type));
}

void SpellJsonDocument(Bytes jsonb, size_t depth, std::string& out) {
  CheckJsonDepth(depth);
  ByteReader in(jsonb, "a JSONB value");
  const uint64_t header = LoadBigEndian(in.Take(4));
  const auto kind = static_cast<JsonbKind>(header >> kJsonbCountBits);
  const bool is_object = kind == JsonbKind::kObject;
  if (kind == JsonbKind::kScalar) {
    JsonbItems only(in.Take(4), in);
    return SpellJsonItem(only, depth, out);
  }
  if (!is_object && kind != JsonbKind::kArray) throw CorruptError("a value is not JSONB");

  const uint64_t count = header % (uint64_t{1} << kJsonbCountBits);
  const Bytes key_entries = in.Take(is_object ? 4 * count : 0);
  const Bytes value_entries = in.Take(4 * count);
  JsonbItems keys(key_entries, in);
  JsonbItems values(value_entries, in);
  out += is_object ? '{' : '[';
  for (uint64_t i = 0; i < count; ++i) {
    if (i != 0) out += ',';
    if (is_object) {
      SpellJsonString(keys.Next().second, out);
      out += ':';
    }
    SpellJsonItem(values, depth, out);
  }
  out += is_object ? '}' : ']';
}

}  // namespace

void CheckJsonDepth(size_t depth) {
  constexpr size_t kMaxDepth = 256;
  if (depth > kMaxDepth)
    throw LimitError("a JSON value is nested more than {} levels deep", kMaxDepth);
}

void EncodeJsonb(std::string_view text, std::string& out) {
  // The parser would take a zero byte for the end.
  if (const size_t zero = text.find('\0'); zero != std::string_view::npos) {
    throw InvalidArgumentError("a value is not valid JSON, at byte {}", zero + 1);
  }
  JsonbEncoder encoder;
  nlohmann::json::sax_parse(text.begin(), text.end(), &encoder);
  encoder.Finish(out);
}

void DecodeJsonb(Bytes jsonb, std::string& out) { SpellJsonDocument(jsonb, 1, out); }

Array TextToJsonb(const Array& texts, const Bitmap& shown, Memory& memory) {
  const auto documents = MakeOffsetTextBuilder(MakeType(TypeId::kLargeBinary), memory);
  std::string jsonb;
  for (uint64_t row = 0; row < texts.length; ++row) {
    jsonb.clear();
    if (shown[row] && texts.IsValid(row)) EncodeJsonb(texts.BytesAt(row), jsonb);
    documents->AppendString(jsonb);
  }
  documents->ApplyValidity(texts.CopyValidity(memory));
  return documents->Finish();
}

Array JsonbToText(const Array& documents, Memory& memory) {
  const auto texts = MakeOffsetTextBuilder(MakeType(TypeId::kString), memory);
  std::string text;
  for (uint64_t row = 0; row < documents.length; ++row) {
    // A deleted row, or one beneath a null, may have no bytes.
    const std::string_view jsonb = documents.IsValid(row) ? documents.BytesAt(row) : "";
    text = jsonb.empty() && documents.IsValid(row) ? "null" : "";
    if (!jsonb.empty()) DecodeJsonb(AsBytes(jsonb), text);
    texts->AppendString(text);
  }
  texts->ApplyValidity(documents.CopyValidity(memory));
  return texts->Finish();
}

}  // namespace wimble
