// Arrow's C data and stream interfaces, through which all data enters and leaves.
#pragma once

#include <memory>

#include "array/array.h"

struct ArrowArray;
struct ArrowArrayStream;
struct ArrowSchema;

namespace wimble {

// Each import takes ownership of its argument, even if it throws, and copies only what array.h's
// rules require. Unions give UnsupportedError, and malformed input InvalidArgumentError.
Field ImportField(ArrowSchema* schema);
Array ImportArray(ArrowArray* array, const TypePtr& type, Memory& memory);
// The stream must be of structs.
std::unique_ptr<BatchReader> ImportStream(ArrowArrayStream* stream, std::shared_ptr<Memory> memory);

// An exported array leaves the budget, and may be released on any thread, at any time.
void ExportField(const Field& field, ArrowSchema* out);
void ExportArray(Array array, ArrowArray* out);
void ExportStream(std::unique_ptr<BatchReader> reader, ArrowArrayStream* out);

}  // namespace wimble
