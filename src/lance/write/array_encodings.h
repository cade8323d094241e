// The pages of version 2.0, which hold Arrow's buffers much as they are. Every field has a column.
#pragma once

#include <span>

#include "array/array.h"
#include "base/function_ref.h"
#include "lance/write/page.h"
#include "lance/write/settings.h"

namespace wimble::lance {

// The pages of a field and its descendants, but for blobs, which go to `visit_blobs`. `rows` is
// canonical, and `settings` is by column. Throws UnsupportedError for a null struct.
std::vector<EncodedPage> EncodeArrays(
    const SchemaField& field, const Array& rows, std::span<const Settings> settings, Memory& memory,
    FunctionRef<void(const SchemaField&, const Array&)> visit_blobs);

// Of fields that lie side by side in buffer 0.
std::string PackedArrayEncoding(std::span<const uint64_t> field_bits);

}  // namespace wimble::lance
