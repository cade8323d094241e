#include "native/positions.h"

#include <optional>

#include "base/numbers.h"
#include "native/errors.h"

namespace wimble::python {
namespace {

[[noreturn]] void ThrowOutOfRange(std::string_view row, uint64_t row_count) {
  throw RowIndexError("row {} is out of range: there are {} rows", row, row_count);
}

// An object's buffer, if it offers one.
class BorrowedBuffer {
 public:
  explicit BorrowedBuffer(nb::handle object) {
    if (PyObject_CheckBuffer(object.ptr()) != 0 &&
        PyObject_GetBuffer(object.ptr(), &view_, PyBUF_RECORDS_RO) != 0) {
      PyErr_Clear();
    }
  }
  ~BorrowedBuffer() { PyBuffer_Release(&view_); }
  BorrowedBuffer(const BorrowedBuffer&) = delete;
  BorrowedBuffer& operator=(const BorrowedBuffer&) = delete;

  // Nothing unless it is a vector of integers in the machine's byte order.
  std::optional<NumberType> integer_type() const {
    if (view_.obj == nullptr || view_.ndim != 1 || view_.format == nullptr) return std::nullopt;
    const std::string_view code = view_.format;
    const auto width = static_cast<uint8_t>(view_.itemsize);
    if (code.size() != 1) return std::nullopt;
    if (code.find_first_of("bhilqn") == 0) return NumberType{NumberKind::kSigned, width};
    if (code.find_first_of("BHILQN") == 0) return NumberType{NumberKind::kUnsigned, width};
    return std::nullopt;
  }

  size_t size() const { return view_.shape[0]; }
  const char* at(Py_ssize_t index) const {
    return static_cast<const char*>(view_.buf) + index * view_.strides[0];
  }

 private:
  Py_buffer view_{};
};

template <class T>
void AppendBuffer(const BorrowedBuffer& buffer, uint64_t row_count, Vec<uint64_t>& out) {
  uint64_t* positions = out.Extend(buffer.size());
  for (size_t i = 0; i < buffer.size(); ++i) {
    const Int128 row = LoadAt<T>(buffer.at(i));
    if (row < 0 || row >= row_count) ThrowOutOfRange(Format("{}", row), row_count);
    positions[i] = static_cast<uint64_t>(row);
  }
}

uint64_t ToPosition(nb::handle item, uint64_t row_count) {
  const nb::object row = nb::steal(PyBool_Check(item.ptr()) ? nullptr : PyNumber_Index(item.ptr()));
  if (!row.is_valid()) {
    if (PyErr_Occurred() != nullptr && PyErr_ExceptionMatches(PyExc_TypeError) == 0) {
      throw nb::python_error();
    }
    PyErr_Clear();
    throw ArgumentTypeError("indices must be integers, not {}", Py_TYPE(item.ptr())->tp_name);
  }
  // What does not fit comes back as the greatest value, which is never a row.
  const uint64_t position = PyLong_AsUnsignedLongLong(row.ptr());
  if (position >= row_count) {
    PyErr_Clear();
    ThrowOutOfRange(nb::str(row).c_str(), row_count);
  }
  return position;
}

}  // namespace

Vec<uint64_t> PositionsFromPython(nb::handle indices, uint64_t row_count, Memory& memory) {
  Vec<uint64_t> positions(memory);
  const BorrowedBuffer buffer(indices);
  if (const std::optional<NumberType> type = buffer.integer_type()) {
    VisitInteger(*type, [&]<class T>(T) { AppendBuffer<T>(buffer, row_count, positions); });
    return positions;
  }
  const nb::object items = nb::steal(PyObject_GetIter(indices.ptr()));
  if (!items.is_valid()) {
    if (PyErr_ExceptionMatches(PyExc_TypeError) == 0) throw nb::python_error();
    PyErr_Clear();
    throw ArgumentTypeError("indices must be a sequence of integers, not {}",
                            Py_TYPE(indices.ptr())->tp_name);
  }
  const SleepAtExit guard;
  for (const nb::handle item : items) positions.Push(ToPosition(item, row_count));
  return positions;
}

}  // namespace wimble::python
