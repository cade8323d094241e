#include "native/gil.h"

#include <unistd.h>

#include <chrono>
#include <cstdlib>

#include "base/format.h"

namespace wimble::python {
namespace {

// Often enough to feel immediate, and seldom enough that waiting for a busy GIL costs little.
constexpr std::chrono::milliseconds kSignalInterval{40};

// As SleepAtExit. It is never inlined, since nothing may unwind into a destructor.
template <class Acquire>
[[gnu::noinline]] void AcquireOrSleep(const Acquire& acquire) {
  struct Sleeper {
    bool unwinding = true;
    ~Sleeper() {
      while (unwinding) pause();
    }
  } sleeper;
  acquire();
  sleeper.unwinding = false;
}

bool IsMainThread() { return gettid() == getpid(); }

void SleepIfExiting() {
  while (Py_IsInitialized() == 0 && !IsMainThread()) pause();
}

void DropReference(PyObject* object) {
  if (Py_IsInitialized() == 0) return;
  const GilAcquire acquire;
  const SleepAtExit guard;
  Py_DECREF(object);
}

}  // namespace

SleepAtExit::~SleepAtExit() { SleepIfExiting(); }

void SleepRatherThanAbortAtExit() {
  static const std::terminate_handler previous = std::set_terminate([] {
    if (!std::current_exception()) SleepIfExiting();
    if (previous != nullptr) previous();
    std::abort();
  });
}

GilRelease::GilRelease()
    : state_(Py_IsInitialized() != 0 && PyGILState_Check() != 0 ? PyEval_SaveThread() : nullptr) {}

GilRelease::~GilRelease() {
  if (state_ != nullptr) AcquireOrSleep([&] { PyEval_RestoreThread(state_); });
}

GilAcquire::GilAcquire() {
  SleepIfExiting();
  AcquireOrSleep([&] { state_ = PyGILState_Ensure(); });
}

SharedObject::SharedObject(nb::handle object) : object_(object.inc_ref().ptr(), DropReference) {}

CallbackError::CallbackError(const nb::python_error& error)
    : exception_(error.value()),
      summary_(std::make_shared<const std::string>(
          Format("Python raised {}", Py_TYPE(error.value().ptr())->tp_name))) {}

std::function<void()> MakeSignalPoll() {
  using Clock = std::chrono::steady_clock;
  return [due = Clock::now() + kSignalInterval]() mutable {
    const Clock::time_point now = Clock::now();
    if (now < due) return;
    due = now + kSignalInterval;
    if (!IsMainThread()) return;
    WithGil([] {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    });
  };
}

}  // namespace wimble::python
