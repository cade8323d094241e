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

// The IDs of the primary key's fields, in its own order. Empty if none is declared.
std::vector<int32_t> PrimaryKeyOf(const FieldList& fields);

// A field and its ancestors, outermost first.
using FieldChain = std::vector<const SchemaField*>;

// Empty if there is none.
FieldChain FindField(const FieldList& list, int32_t id);
// The same for the column with exactly this name, or else for a dotted path, whose parts may be in
// backticks.
FieldChain FindField(const FieldList& list, std::string_view path);
// As FindField, but throws InvalidArgumentError, with a suggestion, if there is none.
FieldChain RequireField(const FieldList& list, std::string_view path);
// The same, but as in a filter, the path may differ in case if that leaves no doubt.
FieldChain RequireFieldInAnyCase(const FieldList& list, std::string_view path);
// The path that finds the field again.
std::string FieldPathText(std::span<const SchemaField* const> chain);

// Gives the field's Arrow type the children that the field now has.
void FollowChildren(SchemaField& field);
// Calls `edit` on each field, children first, and drops those for which it returns false. Each
// parent's Arrow type then follows its children, before `edit` sees it.
FieldList EditFields(FieldList list, FunctionRef<bool(SchemaField&)> edit);

}  // namespace wimble::table
