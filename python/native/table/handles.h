// What the bindings of tables share. Fragments cross to Python as their encoded messages.
#pragma once

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "native/bindings.h"
#include "table/commit/commit.h"

namespace wimble::python {

// What Python knows as a Table.
struct TableHandle {
  table::TablePtr table;
};

// What Python knows as a Line: where a table is, or is to be.
struct LineHandle {
  table::Line line;
};

// What Python knows as Fields.
struct FieldsHandle {
  table::FieldList fields;
};

// What Python knows as an Operation.
struct OperationHandle {
  table::Operation operation;
};

using BytePairs = std::vector<std::pair<nb::bytes, nb::bytes>>;

inline nb::bytes BytesToPython(std::string_view bytes) {
  return nb::bytes(bytes.data(), bytes.size());
}
std::optional<std::string> CopyOf(const std::optional<nb::bytes>& bytes);
nb::object OptionalTextToPython(const std::optional<std::string>& text);

table::StringMap MapFromPython(const BytePairs& pairs);
nb::dict MapToPython(const table::StringMap& map);

table::FragmentEntry FragmentFromPython(const nb::bytes& message);
table::FragmentEntries FragmentsFromPython(const std::vector<nb::bytes>& messages);
nb::list FragmentsToPython(const table::FragmentEntries& fragments);

// Calls `action(stop)` without the GIL, with a token that Ctrl-C stops.
template <class Action>
auto Interruptibly(const Action& action) {
  const StopToken stop(MakeSignalPoll());
  return WithoutGil([&] { return action(stop); });
}

}  // namespace wimble::python
