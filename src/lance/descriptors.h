// The messages that describe a page: their arms, and constructors for those that Wimble writes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/protobuf.h"

namespace wimble::lance {

// The arms of PageLayout and CompressiveEncoding, from version 2.1 on.
enum class LayoutArm : uint32_t { kMiniBlock = 1, kConstant, kFullZip, kBlob };
enum class CodecArm : uint8_t {
  kFlat = 1,
  kVariable,
  kConstant,
  kOutOfLinePacking,
  kInlinePacking,
  kFsst,
  kDictionary,
  kRuns,
  kByteSplit,
  kGeneral,
  kFixedList,
  kPackedStruct,
  kVariablePackedStruct,
};
enum class Compression : uint8_t { kNone, kLz4, kZstd };

// The arms of ArrayEncoding, in version 2.0.
enum class ArrayArm : uint8_t {
  kFlat = 1,
  kNullable,
  kFixedList,
  kList,
  kStruct,
  kBinary,
  kDictionary,
  kFsst,
  kPackedStruct,
};

// A message that holds one arm of a one-of.
template <class Arm>
std::string OneOf(Arm arm, MessageWriter& fields) {
  return MessageWriter().Blob(static_cast<uint32_t>(arm), fields.Finish()).Finish();
}

inline std::string FlatCodec(uint64_t bits) {
  return OneOf(CodecArm::kFlat, MessageWriter().Number(1, bits));
}

inline std::string VariableCodec(size_t offset_width) {
  return OneOf(CodecArm::kVariable, MessageWriter().Blob(1, FlatCodec(8 * offset_width)));
}

inline std::string RunsCodec(size_t width) {
  return OneOf(CodecArm::kRuns,
               MessageWriter().Blob(1, FlatCodec(8 * width)).Blob(2, FlatCodec(8)));
}

}  // namespace wimble::lance
