// The two kinds of blob field, whose payloads lie apart from their rows.
//
//                    in the schema                       in a data file
//   before 2.2       large_binary                        struct<position, size>, within that file
//   blob v2          struct<data, uri, position, size>   struct<kind, position, size, blob_id,
//                                                               blob_uri>
#pragma once

#include <string>

#include "array/array.h"
#include "base/function_ref.h"
#include "table/format/manifest.h"

namespace wimble::table {

inline constexpr std::string_view kBlobExtension = "lance.blob.v2";

enum class BlobKind : uint8_t {
  kInline,     // A range of the data file.
  kPacked,     // A range of the sidecar blob_id.
  kDedicated,  // The whole of it.
  kExternal,   // A range of the object at blob_uri, which is within a base unless blob_id is 0.
  kManaged,    // The same, but the base may be 0, and the table owns the object.
};

struct BlobDescriptor {
  BlobKind kind = BlobKind::kInline;
  uint64_t position = 0;
  uint64_t size = 0;  // 0 for the whole of an external object.
  uint32_t blob_id = 0;
  std::string uri;
};

bool IsBlobV2(const SchemaField& field);
// Whether it or any descendant is a blob of either kind.
bool HasBlobs(const SchemaField& field);
bool HasBlobs(const FieldList& list);

// These are blob v2's.
const TypePtr& BlobValueType();
const TypePtr& BlobV2DescriptorType();
// The field as a data file has it. Its parts have the ID -1.
SchemaField DescriptorField(const SchemaField& blob);

// Whether it is the type of either kind of descriptor.
bool IsDescriptorType(const Type& type);
// Nothing for a null. Throws UnsupportedError for a kind that Wimble does not know.
std::optional<BlobDescriptor> DescriptorAt(const Array& descriptors, uint64_t row);
Array MakeDescriptors(std::span<const BlobDescriptor> descriptors, const Bitmap& valid);

// For each value of a nested array, the row that it is part of, or kNoOwner if it is hidden:
// beneath a null, or in no list.
using Owners = std::span<const uint32_t>;
inline constexpr uint32_t kNoOwner = UINT32_MAX;

// The column, with what `replace` returns in place of each array of blobs within it.
Array ReplaceBlobs(const SchemaField& column, const Array& rows, Memory& memory,
                   FunctionRef<Array(const SchemaField&, const Array&, Owners)> replace);

}  // namespace wimble::table
