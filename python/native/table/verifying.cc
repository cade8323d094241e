// Verdicts cross to Python as tuples, in the order of the dataclasses of _table/verifying.py.

#include "native/table/handles.h"
#include "native/table/module.h"
#include "table/verify/verify.h"

namespace wimble::python {
namespace {

const char* ProblemKind(ErrorCode code) {
  return code == ErrorCode::kNotFound      ? "missing"
         : code == ErrorCode::kUnsupported ? "unsupported"
         : code == ErrorCode::kLimit       ? "limit"
                                           : "corrupt";
}

nb::tuple VerdictToPython(const table::TableVerdict& verdict) {
  nb::list problems;
  for (const table::TableProblem& problem : verdict.problems) {
    std::optional<std::pair<uint64_t, uint64_t>> rows;
    if (problem.rows) rows.emplace(problem.rows->begin, problem.rows->end);
    problems.append(nb::make_tuple(TextToPython(problem.file), ProblemKind(problem.code),
                                   TextToPython(problem.message),
                                   OptionalTextToPython(problem.column), rows, problem.fragment,
                                   problem.version, OptionalTextToPython(problem.branch)));
  }
  return nb::make_tuple(problems, verdict.newest_version, verdict.newest_sound_version,
                        verdict.files, verdict.files_without_checksums);
}

template <class Verify>
nb::tuple RunVerify(const Verify& verify) {
  return VerdictToPython(Interruptibly(verify));
}

}  // namespace

void BindVerifying(nb::module_& module) {
  module.def("verify_file_or_table", [](const LineHandle& place) {
    return RunVerify(
        [&](const StopToken& stop) { return VerifyFileOrTable(place.line.home, stop); });
  });
  module.def("verify_table", [](const LineHandle& self) {
    return RunVerify([&](const StopToken& stop) { return VerifyTable(self.line, stop); });
  });
  module.def("verify_version", [](const TableHandle& self) {
    return RunVerify([&](const StopToken& stop) { return VerifyVersion(*self.table, stop); });
  });
}

}  // namespace wimble::python
