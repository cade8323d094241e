"""Where a table's rows and bytes are."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypedDict

from wimble import _arguments, _native
from wimble._table.handle import Handle
from wimble._table.indexes import Indexes
from wimble._unsupported import Unsupported


class DatasetStats(TypedDict):
    num_deleted_rows: int
    num_fragments: int
    num_small_files: int


@dataclass
class FieldStatistics:
    id: int
    bytes_on_disk: int


@dataclass
class DataStatistics:
    fields: list[FieldStatistics]


class LanceStats:
    def __init__(self, dataset: Handle) -> None:
        self._dataset = dataset

    def dataset_stats(self, max_rows_per_group: int = 1024) -> DatasetStats:
        """A fragment is small if it has fewer than `max_rows_per_group` rows, deleted or not."""
        small = _arguments.count("max_rows_per_group", max_rows_per_group)
        fragments = _native.measure_fragments(self._dataset._table)
        return {
            "num_deleted_rows": sum(deleted for _, _, deleted, _, _ in fragments),
            "num_fragments": len(fragments),
            "num_small_files": sum(rows < small for _, rows, _, _, _ in fragments),
        }

    def index_stats(self, index_name: str) -> dict[str, Any]:
        """How much of the table an index covers, and what each of its segments holds."""
        return Indexes._of(self._dataset._table).index_statistics(index_name)

    def data_stats(self) -> DataStatistics:
        """The bytes that each field takes in this version's data files."""
        fields = _native.measure_fields(self._dataset._table)
        return DataStatistics([FieldStatistics(id_, size) for id_, _, size in fields])

    column_layout_stats = Unsupported()
    zone_statistics = Unsupported()


def inspect(dataset: Handle) -> dict[str, Any]:
    table = dataset._table
    keys = ("id", "physical_rows", "deleted_rows", "files", "bytes")
    fragments = [dict(zip(keys, each, strict=True)) for each in _native.measure_fragments(table)]
    schema = _native.declared_schema(table)
    sizes = [0] * len(schema)
    for _, column, size in _native.measure_fields(table):
        sizes[column] += size
    physical, deleted, size = (
        sum(fragment[key] for fragment in fragments)
        for key in ("physical_rows", "deleted_rows", "bytes")
    )
    return {
        "format": "lance-table",
        "version": table.version(),
        "data_storage_version": table.data_version(),
        "stable_row_ids": table.has_stable_row_ids(),
        "rows": physical - deleted,
        "deleted_rows": deleted,
        "deleted_share": deleted / physical if physical else 0.0,
        "bytes": size,
        "columns": {
            field.name: {"type": str(field.type), "nullable": field.nullable, "bytes": size}
            for field, size in zip(schema, sizes, strict=True)
        },
        "fragments": fragments,
    }
