// Small protobuf messages, by field number, over protozero.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace wimble {

// Borrows its bytes. Malformed ones, or a field of the wrong wire type, throw CorruptError.
class Message {
 public:
  explicit Message(Bytes bytes);

  bool Has(uint32_t field) const;
  // The number of the last field, which is how a one-of is told; 0 if there is none.
  uint32_t LastField() const { return fields_.empty() ? 0 : fields_.back().number; }

  // A varint, or the bits of a fixed-size field. These two give zero or nothing if it is absent.
  uint64_t Number(uint32_t field) const;
  Bytes Blob(uint32_t field) const;
  std::optional<uint64_t> OptionalNumber(uint32_t field) const;
  std::string Text(uint32_t field) const { return std::string(AsText(Blob(field))); }

  std::vector<uint64_t> Numbers(uint32_t field) const;  // Varints, packed or not.
  std::vector<Bytes> Blobs(uint32_t field) const;

  // The bytes of every field but these, for MessageWriter::Raw to carry forward.
  std::string FieldsOtherThan(std::initializer_list<uint32_t> known) const;

 private:
  struct Entry {
    uint32_t number;
    bool is_blob;
    uint64_t value;
    Bytes blob;
    const uint8_t* end;  // Where the next field begins.
  };

  const Entry* FindLast(uint32_t field, bool is_blob) const;

  const uint8_t* begin_;
  std::vector<Entry> fields_;
};

class MessageWriter {
 public:
  // Leaves out a zero, as protobuf does.
  MessageWriter& Number(uint32_t field, uint64_t value);
  // Writes even a zero, for a field whose presence matters.
  MessageWriter& Present(uint32_t field, uint64_t value);
  MessageWriter& Fixed32(uint32_t field, uint32_t bits);
  MessageWriter& Fixed64(uint32_t field, uint64_t bits);
  MessageWriter& Packed(uint32_t field, std::span<const uint64_t> values);
  MessageWriter& Blob(uint32_t field, std::string_view bytes);
  // Leaves out an empty string, as protobuf does.
  MessageWriter& Text(uint32_t field, std::string_view text) {
    return text.empty() ? *this : Blob(field, text);
  }
  MessageWriter& Optional(uint32_t field, std::optional<uint64_t> value) {
    return value ? Present(field, *value) : *this;
  }
  // Appends whole fields as they are.
  MessageWriter& Raw(std::string_view fields) {
    bytes_ += fields;
    return *this;
  }

  std::string Finish() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

}  // namespace wimble
