#include "base/protobuf.h"

#include <algorithm>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

namespace wimble {
namespace {

template <class Action>
void TranslateErrors(const Action& action) {
  try {
    action();
  } catch (const protozero::exception& error) {
    throw CorruptError("malformed protobuf: {}", error.what());
  }
}

[[noreturn]] void ThrowWrongType(uint32_t field) {
  throw CorruptError("protobuf field {} has the wrong wire type", field);
}

}  // namespace

Message::Message(Bytes bytes) : begin_(bytes.data()) {
  if (bytes.empty()) return;
  fields_.reserve(8);
  TranslateErrors([&] {
    for (protozero::pbf_reader in(AsText(bytes).data(), bytes.size()); in.next();) {
      Entry& entry = fields_.emplace_back();
      entry.number = in.tag();
      if (in.wire_type() == protozero::pbf_wire_type::varint) {
        entry.value = in.get_uint64();
      } else if (in.wire_type() == protozero::pbf_wire_type::fixed32) {
        entry.value = in.get_fixed32();
      } else if (in.wire_type() == protozero::pbf_wire_type::fixed64) {
        entry.value = in.get_fixed64();
      } else {
        const protozero::data_view view = in.get_view();
        entry.is_blob = true;
        entry.blob = AsBytes({view.data(), view.size()});
      }
      entry.end = bytes.data() + (bytes.size() - in.length());
    }
  });
}

bool Message::Has(uint32_t field) const {
  return std::any_of(fields_.begin(), fields_.end(),
                     [&](const Entry& entry) { return entry.number == field; });
}

const Message::Entry* Message::FindLast(uint32_t field, bool is_blob) const {
  const auto found = std::find_if(fields_.rbegin(), fields_.rend(),
                                  [&](const Entry& entry) { return entry.number == field; });
  if (found == fields_.rend()) return nullptr;
  if (found->is_blob != is_blob) ThrowWrongType(field);
  return &*found;
}

uint64_t Message::Number(uint32_t field) const {
  const Entry* entry = FindLast(field, false);
  return entry == nullptr ? 0 : entry->value;
}

Bytes Message::Blob(uint32_t field) const {
  const Entry* entry = FindLast(field, true);
  return entry == nullptr ? Bytes() : entry->blob;
}

std::optional<uint64_t> Message::OptionalNumber(uint32_t field) const {
  const Entry* entry = FindLast(field, false);
  return entry == nullptr ? std::nullopt : std::optional(entry->value);
}

std::vector<uint64_t> Message::Numbers(uint32_t field) const {
  std::vector<uint64_t> values;
  for (const Entry& entry : fields_) {
    if (entry.number != field) continue;
    if (!entry.is_blob) values.push_back(entry.value);
    const char* at = AsText(entry.blob).data();
    const char* end = at + entry.blob.size();
    TranslateErrors([&] {
      while (at != end) values.push_back(protozero::decode_varint(&at, end));
    });
  }
  return values;
}

std::vector<Bytes> Message::Blobs(uint32_t field) const {
  std::vector<Bytes> blobs;
  for (const Entry& entry : fields_) {
    if (entry.number != field) continue;
    if (!entry.is_blob) ThrowWrongType(field);
    blobs.push_back(entry.blob);
  }
  return blobs;
}

std::string Message::FieldsOtherThan(std::initializer_list<uint32_t> known) const {
  std::string others;
  const uint8_t* begin = begin_;
  for (const Entry& entry : fields_) {
    if (std::ranges::find(known, entry.number) == known.end()) others += AsText({begin, entry.end});
    begin = entry.end;
  }
  return others;
}

MessageWriter& MessageWriter::Number(uint32_t field, uint64_t value) {
  return value == 0 ? *this : Present(field, value);
}

MessageWriter& MessageWriter::Present(uint32_t field, uint64_t value) {
  protozero::pbf_writer(bytes_).add_uint64(field, value);
  return *this;
}

MessageWriter& MessageWriter::Fixed32(uint32_t field, uint32_t bits) {
  protozero::pbf_writer(bytes_).add_fixed32(field, bits);
  return *this;
}

MessageWriter& MessageWriter::Fixed64(uint32_t field, uint64_t bits) {
  protozero::pbf_writer(bytes_).add_fixed64(field, bits);
  return *this;
}

MessageWriter& MessageWriter::Packed(uint32_t field, std::span<const uint64_t> values) {
  protozero::pbf_writer(bytes_).add_packed_uint64(field, values.begin(), values.end());
  return *this;
}

MessageWriter& MessageWriter::Blob(uint32_t field, std::string_view bytes) {
  protozero::pbf_writer(bytes_).add_bytes(field, bytes.empty() ? "" : bytes.data(), bytes.size());
  return *this;
}

}  // namespace wimble
