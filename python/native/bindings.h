// The module's parts. The Python package checks every argument's type before it gets here, and
// passes text as bytes; wimble/_native.pyi has the signatures.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "file/file.h"
#include "native/gil.h"

namespace wimble::python {

// What Python knows as a Source.
struct SourceHandle {
  std::shared_ptr<const Source> source;
};

// What Python knows as a File.
struct FileHandle {
  std::shared_ptr<const File> file;
  std::shared_ptr<InputFile> input;
};

inline std::string_view ViewOf(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
inline std::string CopyOf(const nb::bytes& bytes) { return std::string(ViewOf(bytes)); }

// Text that may quote a file, and so need not be UTF-8.
inline nb::object TextToPython(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), text.size(), "replace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal(decoded);
}

void BindScans(nb::module_& module);
void BindFiles(nb::module_& module);
void BindLanceFiles(nb::module_& module);

}  // namespace wimble::python
