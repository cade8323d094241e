// The engine runs without the GIL, and takes it only to call back into Python.
#pragma once

#include <nanobind/nanobind.h>

#include <exception>
#include <functional>
#include <memory>
#include <string>

namespace wimble::python {

namespace nb = nanobind;

// An interpreter that is exiting ends any other thread that asks for the GIL, by unwinding its
// stack, which aborts the process at the first destructor or catch-all that needs Python. Such a
// thread sleeps in this guard's destructor. Any call into Python may drop the GIL, and so needs
// one.
struct SleepAtExit {
  ~SleepAtExit();
};

// The same where no guard can stand: pyarrow asks for the GIL within destructors, such as the one
// that a table inherits. Any other call of std::terminate goes on to the previous handler.
void SleepRatherThanAbortAtExit();

// Drops the GIL for a scope, if this thread holds it.
class GilRelease {
 public:
  GilRelease();
  ~GilRelease();
  GilRelease(const GilRelease&) = delete;
  GilRelease& operator=(const GilRelease&) = delete;

 private:
  PyThreadState* state_;
};

// Holds the GIL for a scope, on any thread.
class GilAcquire {
 public:
  GilAcquire();
  ~GilAcquire() { PyGILState_Release(state_); }
  GilAcquire(const GilAcquire&) = delete;
  GilAcquire& operator=(const GilAcquire&) = delete;

 private:
  PyGILState_STATE state_;
};

// A reference that any thread may copy or drop, with or without the GIL.
class SharedObject {
 public:
  explicit SharedObject(nb::handle object);
  nb::handle get() const { return object_.get(); }

 private:
  std::shared_ptr<PyObject> object_;
};

// Carries a Python exception through the engine. Unlike nb::python_error it can be raised again and
// again, as a failed stream does.
class CallbackError : public std::exception {
 public:
  explicit CallbackError(const nb::python_error& error);

  const char* what() const noexcept override { return summary_->c_str(); }
  nb::handle exception() const { return exception_.get(); }

 private:
  SharedObject exception_;
  std::shared_ptr<const std::string> summary_;
};

template <class Action>
auto WithoutGil(const Action& action) {
  const GilRelease release;
  return action();
}

// How the engine calls Python. The result must hold no nb::object.
template <class Action>
auto WithGil(const Action& action) {
  const GilAcquire acquire;
  try {
    const SleepAtExit guard;
    return action();
  } catch (const nb::python_error& error) {
    throw CallbackError(error);
  }
}

// A poll for a StopToken. It runs Python's signal handlers, and throws what they raise.
std::function<void()> MakeSignalPoll();

}  // namespace wimble::python
