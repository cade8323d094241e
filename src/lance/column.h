// Decodes a field's pages, for the scan's seam.
#pragma once

#include <memory>

#include "lance/container.h"
#include "scan/column.h"

namespace wimble::lance {

// The container's row_count() rows of `field`, whose `column`s say where it and its descendants
// are. The field need not be of the container's own schema, nor outlive the call. The result keeps
// the container alive, and has no zones.
std::shared_ptr<const Column> MakeColumn(std::shared_ptr<const Container> container,
                                         const SchemaField& field);

// The field's type, in which each dictionary has the categories that its pages list.
TypePtr TypeWithCategories(const Container& container, const SchemaField& field, Memory& memory);

}  // namespace wimble::lance
