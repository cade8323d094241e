#pragma once

#include "table/format/manifest.h"

namespace wimble::table {

// The fields that a table of this format keeps for columns of this schema, numbered from
// `first_id`. They have the types that pylance would give them or, where it has none, ones that
// lose nothing. Throws UnsupportedError or InvalidArgumentError, naming the column.
FieldList NewFields(const Schema& schema, const DataFormat& format, int32_t first_id = 0);

// Makes the field and its descendants part of the keys that their metadata declares.
void ReadKeyMarks(SchemaField& field);

// Throws InvalidArgumentError for a name that is reserved or repeated, or an unfit primary key.
void CheckFields(const FieldList& list);

}  // namespace wimble::table
