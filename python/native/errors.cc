#include "native/errors.h"

#include <new>

#include "native/gil.h"
#include "table/commit/commit.h"
#include "table/index/errors.h"

namespace wimble::python {
namespace {

const char* ClassName(ErrorCode code) {
  switch (code) {
    case ErrorCode::kInvalidArgument:
      return "InvalidArgumentError";
    case ErrorCode::kNotFound:
      return "NotFoundError";
    case ErrorCode::kCorrupt:
      return "CorruptError";
    case ErrorCode::kUnsupported:
      return "UnsupportedError";
    case ErrorCode::kLimit:
      return "LimitError";
    case ErrorCode::kConflict:
      return "ConflictError";
    case ErrorCode::kStorage:
      return "StorageError";
    case ErrorCode::kCommitUnknown:
      return "CommitUnknownError";
    case ErrorCode::kCancelled:
      return "CancelledError";
  }
  return "Error";
}

// A message may quote a path or a damaged name, and so need not be UTF-8.
void Raise(const char* class_name, std::string_view message) {
  const nb::object errors = nb::steal(PyImport_ImportModule("wimble.errors"));
  if (!errors.is_valid()) return;
  const nb::object type = nb::steal(PyObject_GetAttrString(errors.ptr(), class_name));
  if (!type.is_valid()) return;
  const nb::object text =
      nb::steal(PyUnicode_DecodeUTF8(message.data(), message.size(), "backslashreplace"));
  if (text.is_valid()) PyErr_SetObject(type.ptr(), text.ptr());
}

void Translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const CallbackError& error) {
    PyErr_SetObject(error.exception().type().ptr(), error.exception().ptr());
  } catch (const RowIndexError& error) {
    Raise("_RowIndexError", error.what());
  } catch (const ArgumentTypeError& error) {
    Raise("_ArgumentTypeError", error.what());
  } catch (const table::ColumnTypeError& error) {
    Raise("_ArgumentTypeError", error.what());
  } catch (const table::UnknownColumnError& error) {
    Raise("_InvalidKeyError", error.what());
  } catch (const table::IndexNameError& error) {
    Raise("_InvalidRuntimeError", error.what());
  } catch (const table::RetryableConflict& error) {
    Raise("_RetryableConflictError", error.what());
  } catch (const Error& error) {
    Raise(ClassName(error.code()), error.what());
  } catch (const std::bad_alloc&) {
    Raise("LimitError", "out of memory");
  } catch (const std::exception& error) {
    Raise("Error", Format("internal error: {}", error.what()));
  }
}

}  // namespace

void RegisterErrors() { nb::register_exception_translator(Translate); }

}  // namespace wimble::python
