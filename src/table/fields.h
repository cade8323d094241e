// Finding and editing the numbered fields of a table's schema.
#pragma once

#include <string>
#include <vector>

#include "base/function_ref.h"
#include "table/format/manifest.h"

namespace wimble::table {

// Each parent ahead of its children.
void VisitFields(std::span<const SchemaField> fields, FunctionRef<void(const SchemaField&)> visit);
// The IDs of the fields and of all their descendants, sorted.
std::vector<int32_t> FieldIds(std::span<const SchemaField> fields);

// The field and its ancestors, outermost first; empty if there is none.
std::vector<const SchemaField*> FindField(const FieldList& list, int32_t id);
// The same for the column with exactly this name, or else for a dotted path, whose parts may be in
// backticks.
std::vector<const SchemaField*> FindField(const FieldList& list, std::string_view path);
// As FindField, but throws InvalidArgumentError, with a suggestion, if there is none.
std::vector<const SchemaField*> RequireField(const FieldList& list, std::string_view path);
// The path that finds the field again.
std::string FieldPathText(std::span<const SchemaField* const> chain);

// Calls `edit` on each field, children first, and drops those for which it returns false. Each
// parent's Arrow type then follows its children, before `edit` sees it.
FieldList EditFields(FieldList list, FunctionRef<bool(SchemaField&)> edit);

}  // namespace wimble::table
