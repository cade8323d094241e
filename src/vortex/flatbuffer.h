// Conveniences over the generated FlatBuffers code. It is slow to compile: include it sparingly.
#pragma once

#include <flatbuffers/flatbuffers.h>

#include <string>
#include <string_view>

#include "array/type.h"
#include "base/bytes.h"
#include "vortex/format_generated.h"

namespace wimble::vortex {

// Returns the root table, once all of `bytes`, which must be aligned to 8, has been verified.
template <class Table>
const Table& VerifiedRoot(Bytes bytes, std::string_view what) {
  // A level of a type takes two tables, and so may a level of its layout or its encoding.
  constexpr size_t kMaxDepth = 2 * kMaxTypeDepth + 32;
  // Tables can be shared, so only a limit on visits keeps the work in line with the size.
  const size_t max_visits = bytes.size() / 2 + 16;
  if (bytes.size() < sizeof(flatbuffers::uoffset_t) ||
      bytes.size() >= FLATBUFFERS_MAX_BUFFER_SIZE ||
      !flatbuffers::Verifier(bytes.data(), bytes.size(), kMaxDepth, max_visits)
           .VerifyBuffer<Table>(nullptr)) {
    throw CorruptError("{} is damaged, or nested more than {} deep", what, kMaxTypeDepth);
  }
  return *flatbuffers::GetRoot<Table>(bytes.data());
}

// An absent vector or string reads as empty.
template <class T>
uint32_t SizeOf(const flatbuffers::Vector<T>* vector) {
  return vector == nullptr ? 0 : vector->size();
}
inline Bytes BytesOf(const flatbuffers::Vector<uint8_t>* vector) {
  return vector == nullptr ? Bytes() : Bytes(vector->data(), vector->size());
}
inline std::string_view TextOf(const flatbuffers::String* text) {
  return text == nullptr ? std::string_view() : std::string_view(text->c_str(), text->size());
}

// The verifier does not check that a vector's structs are aligned, so they are copied out.
template <class Struct>
Struct StructAt(const flatbuffers::Vector<const Struct*>* vector, size_t index) {
  return LoadAt<Struct>(vector->Data() + index * sizeof(Struct));
}

inline auto AddBytes(flatbuffers::FlatBufferBuilder& builder, std::string_view bytes) {
  return builder.CreateVector(AsBytes(bytes.empty() ? "" : bytes).data(), bytes.size());
}

template <class Table>
std::string FinishFlatBuffer(flatbuffers::FlatBufferBuilder& builder,
                             flatbuffers::Offset<Table> root) {
  builder.Finish(root);
  return std::string(AsText({builder.GetBufferPointer(), builder.GetSize()}));
}

}  // namespace wimble::vortex
