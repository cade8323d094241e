"""The part of `LanceDataset` that creates, describes and drops indexes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any

from wimble import _arguments, _native
from wimble._table.handle import EPOCH, Handle
from wimble._unsupported import NO_VECTOR_INDEX, Unsupported, refuse
from wimble.bitmap import Bitmap
from wimble.errors import UnsupportedError, _InvalidKeyError, _NotFoundRuntimeError
from wimble.indices import IndexConfig, IndexDescription, IndexSegmentDescription


class Indexes(Handle):
    def create_scalar_index(
        self,
        column: str,
        index_type: str | IndexConfig,
        name: str | None = None,
        *,
        replace: bool = True,
        train: bool = True,
        fragment_ids: list[int] | None = None,
        index_uuid: str | None = None,
        progress_callback: object = None,
        format_version: int | str | None = None,
        document_granularity: str = "row",
        **parameters: Any,
    ) -> None:
        """Builds an index that filters on the column then use. Rows added later are still found.

        Args:
            column: A name, or the dotted path of a struct's field.
            index_type: "BTREE" for many distinct values, "BITMAP" for few, "LABEL_LIST" for the
                elements of lists, or "ZONEMAP" for values that are nearly in order.
            name: By default, the column's with "_idx".
            replace: Takes the place of an index of this name on this column.
            train: If false, the index covers nothing until `optimize.optimize_indices`.
        """
        refuse(
            fragment_ids=fragment_ids,
            progress_callback=progress_callback,
            format_version=format_version,
            document_granularity=document_granularity != "row",
        )
        if isinstance(column, list) and len(column) != 1:
            raise UnsupportedError("an index can have only one column")
        if isinstance(index_type, IndexConfig):
            parameters = {**_arguments.mapping("parameters", index_type.parameters), **parameters}
            index_type = index_type.index_type
        kind = _arguments.text("index_type", index_type)
        self._table = _native.create_index(
            self._table,
            _arguments.text("column", column[0] if isinstance(column, list) else column),
            kind,
            _arguments.optional_text("name", name),
            _arguments.flag("replace", replace),
            _arguments.flag("train", train),
            _arguments.optional_text("index_uuid", index_uuid),
            _numbers(parameters),
        )

    def prewarm_index(
        self, name: str, *, with_position: bool = False, index_segments: object = None
    ) -> None:
        """Only checks the name: an index is read as far as lookups need it, and then kept."""
        _arguments.text("name", name)
        if all(index.name != name for index in self.describe_indices()):
            raise _NotFoundRuntimeError(f"index {name!r} was not found")

    def drop_index(self, name: str) -> None:
        """Removes an index of any kind. Its files stay until old versions are cleaned up."""
        self._table = _native.drop_index(self._table, _arguments.text("name", name))

    def describe_indices(self) -> list[IndexDescription]:
        """Every index, in order of name."""
        described = []
        for name, kind, url, fields, columns, parts in _native.describe_indexes(self._table):
            segments = [
                IndexSegmentDescription(
                    uuid, at, Bitmap(ids), form, _time(made), size, base, carried
                )
                for uuid, at, ids, form, made, size, base, carried, _ in parts
            ]
            sizes = [part.size_bytes for part in segments if part.size_bytes is not None]
            total = sum(sizes) if len(sizes) == len(segments) else None
            rows = sum(part[-1] for part in parts)
            described.append(
                IndexDescription(name, kind, url, rows, fields, columns, segments, total)
            )
        return described

    def list_indices(self) -> list[dict[str, Any]]:
        """A dict for each segment of each index."""
        return [
            {
                "name": index.name,
                "type": index.index_type,
                "uuid": segment.uuid,
                "fields": index.field_names,
                "version": segment.dataset_version_at_last_update,
                "fragment_ids": segment.fragment_ids,
                "base_id": segment.base_id,
            }
            for index in self.describe_indices()
            for segment in index.segments
        ]

    @property
    def has_index(self) -> bool:
        return bool(_native.describe_indexes(self._table))

    def index_statistics(self, index_name: str) -> dict[str, Any]:
        """How much of the table the index covers, and what each of its segments holds."""
        encoded = _arguments.text("index_name", index_name)
        found = [one for one in _native.describe_indexes(self._table) if one[0] == index_name]
        if not found:
            raise _InvalidKeyError(f"index {index_name!r} was not found")
        _, kind, *_, segments = found[0]
        figures = _native.index_statistics(self._table, encoded)
        rows = [segment[-1] for segment in segments]
        fragments = sum(len(segment[2]) for segment in segments)
        return {
            "index_type": kind,
            "name": index_name,
            "num_indices": len(segments),
            "num_segments": len(segments),
            "indices": figures,
            "segments": figures,
            "num_indexed_fragments": fragments,
            "num_indexed_rows": sum(rows),
            "num_unindexed_fragments": len(_native.fragment_ids(self._table)) - fragments,
            "num_unindexed_rows": self._table.count_rows() - sum(rows),
            "num_indexed_rows_per_delta": rows,
            "updated_at_timestamp_ms": max(segment[4] or 0 for segment in segments) or None,
        }

    centroids = Unsupported(advice=NO_VECTOR_INDEX)
    create_index = Unsupported(advice=NO_VECTOR_INDEX)
    get_ivf_model = Unsupported(advice=NO_VECTOR_INDEX)
    commit_existing_index_segments = Unsupported()
    create_index_uncommitted = Unsupported()
    merge_existing_index_segments = Unsupported()
    merge_index_metadata = Unsupported()

    def _optimize_indices(
        self, names: Iterable[str] | None, merged: int | None, segment_rows: int | None
    ) -> None:
        self._table = _native.optimize_indexes(
            self._table,
            None if names is None else _arguments.names("index_names", names),
            _arguments.optional_count("num_indices_to_merge", merged),
            _arguments.optional_count("max_rows_per_segment", segment_rows, 1),
        )


def _numbers(parameters: Mapping[str, Any]) -> list[tuple[bytes, int]]:
    """Any other value goes as 0, which the engine refuses once it has judged the index's kind."""
    return [
        (
            _arguments.text("a parameter", key),
            value if type(value) is int and 0 < value < 2**64 else 0,
        )
        for key, value in parameters.items()
    ]


def _time(millis: int | None) -> datetime | None:
    return None if millis is None else EPOCH + timedelta(milliseconds=millis)
