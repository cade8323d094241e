#include "native/table/module.h"
#include "base/context.h"
#include "native/bindings.h"
#include "native/devices.h"
#include "native/errors.h"
#include "native/gil.h"
#include "native/shuffles.h"
#include "native/storage.h"

NB_MODULE(_native, module) {
  using wimble::Context;
  namespace python = wimble::python;

  // A daemon thread, or a stream that another library holds, may rightly outlive the interpreter.
  nanobind::set_leak_warnings(false);
  python::SleepRatherThanAbortAtExit();
  python::RegisterErrors();

  module.attr("version") = WIMBLE_VERSION;
  module.def("set_threads", [](size_t count) { Context::Default()->set_threads(count); });
  module.def("set_memory_limit", [](uint64_t size) { Context::Default()->set_memory_limit(size); });
  python::BindScans(module);
  python::BindFiles(module);
  python::BindDevices(module);
  python::BindLanceFiles(module);
  python::BindTables(module);
  python::BindUrls(module);
  python::BindShuffles(module);
}
