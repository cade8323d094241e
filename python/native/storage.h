// Python's buffers and file objects, as the engine's files.
#pragma once

#include <memory>
#include <string>

#include "io/location.h"
#include "native/gil.h"

namespace wimble::python {

// `view` is a contiguous memoryview, which is kept.
std::shared_ptr<InputFile> OpenMemoryView(nb::handle view, std::string name);

// `read(offset, size)` returns exactly that many bytes.
std::shared_ptr<InputFile> OpenCallback(nb::handle read, uint64_t size, std::string name);

// `write(bytes)` takes them all.
std::unique_ptr<OutputFile> CreateCallback(nb::handle write);

// A list of pairs of bytes, from wimble._storage.options.
StorageOptions OptionsFromPython(nb::handle pairs);

// A file that takes the path or URL once it is committed. Call it without the GIL.
std::unique_ptr<OutputFile> CreateAt(const std::string& uri, const StorageOptions& options,
                                     bool durable);

void BindUrls(nb::module_& module);

}  // namespace wimble::python
