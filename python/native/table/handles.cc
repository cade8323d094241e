#include "native/table/handles.h"

namespace wimble::python {

std::optional<std::string> CopyOf(const std::optional<nb::bytes>& bytes) {
  return bytes ? std::optional(CopyOf(*bytes)) : std::nullopt;
}

nb::object OptionalTextToPython(const std::optional<std::string>& text) {
  return text ? TextToPython(*text) : nb::none();
}

table::StringMap MapFromPython(const BytePairs& pairs) {
  table::StringMap map;
  for (const auto& [key, value] : pairs) map[CopyOf(key)] = CopyOf(value);
  return map;
}

nb::dict MapToPython(const table::StringMap& map) {
  nb::dict entries;
  for (const auto& [key, value] : map) entries[TextToPython(key)] = TextToPython(value);
  return entries;
}

table::FragmentEntry FragmentFromPython(const nb::bytes& message) {
  return table::FragmentEntry::Parse(Buffer::Own(CopyOf(message)));
}

table::FragmentEntries FragmentsFromPython(const std::vector<nb::bytes>& messages) {
  table::FragmentEntries fragments;
  for (const nb::bytes& message : messages) fragments.push_back(FragmentFromPython(message));
  return fragments;
}

nb::list FragmentsToPython(const table::FragmentEntries& fragments) {
  nb::list messages;
  for (const table::FragmentEntry& fragment : fragments) {
    messages.append(BytesToPython(fragment.Serialize()));
  }
  return messages;
}

}  // namespace wimble::python
