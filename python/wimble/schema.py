"""A table's schema with the ID of each field, by which data files name their columns."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from wimble import _arguments, _native
from wimble._table.schema_json import json_to_schema, schema_to_json

if TYPE_CHECKING:
    import pyarrow as pa

__all__ = ["LanceField", "LanceSchema", "json_to_schema", "schema_to_json"]


class LanceField:
    """One numbered field. It keeps its ID when it is renamed."""

    def __init__(self, arrow: pa.Field, numbers: tuple[int, bool, int, int, list[Any]]) -> None:
        self._arrow = arrow
        self._id, self._in_key, self._key_position, self._cluster_position, self._below = numbers

    def name(self) -> str:
        return str(self._arrow.name)

    def id(self) -> int:
        return self._id

    def children(self) -> list[LanceField]:
        type_ = getattr(self._arrow.type, "storage_type", self._arrow.type)
        return [LanceField(type_.field(i), child) for i, child in enumerate(self._below)]

    @property
    def metadata(self) -> dict[str, str]:
        stored = (self._arrow.metadata or {}).items()
        return {key.decode(): value.decode(errors="replace") for key, value in stored}

    def to_arrow(self) -> pa.Field:
        return self._arrow

    def is_unenforced_primary_key(self) -> bool:
        return self._in_key or self._key_position != 0

    def unenforced_primary_key_position(self) -> int | None:
        return self._key_position or None

    def is_unenforced_clustering_key(self) -> bool:
        return self._cluster_position != 0

    def unenforced_clustering_key_position(self) -> int | None:
        return self._cluster_position or None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LanceField) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return f"LanceField({self._id}, {self.name()!r}, {self._arrow.type})"


class LanceSchema:
    """Numbered fields. A commit needs these, not an Arrow schema, to keep a table's own IDs."""

    def __init__(self, fields: _native.Fields) -> None:
        self._fields = fields

    @staticmethod
    def from_pyarrow(schema: pa.Schema) -> LanceSchema:
        """Numbers the fields depth first from 0, as a new table does."""
        if schema is None:
            raise _arguments.wrong_type("schema", "a pyarrow schema", schema)
        return LanceSchema(_native.Fields.from_arrow(_arguments.schema(schema)))

    def to_pyarrow(self) -> pa.Schema:
        return self._fields.to_arrow()

    def fields(self) -> list[LanceField]:
        return list(map(LanceField, self.to_pyarrow(), self._fields.describe()))

    def field(self, name: str) -> LanceField | None:
        """The field with this name or dotted path."""
        ids = self._fields.find(_arguments.text("name", name))
        return next((each for _, each in self._walk() if [each.id()] == ids[-1:]), None)

    def field_case_insensitive(self, name: str) -> LanceField | None:
        found = self.field(name)
        alike = (each for path, each in self._walk() if path.lower() == name.lower())
        return found or next(alike, None)

    def unenforced_primary_key(self) -> list[LanceField]:
        keys = [each for _, each in self._walk() if each.is_unenforced_primary_key()]
        return sorted(keys, key=lambda key: (key._key_position == 0, key._key_position, key.id()))

    def unenforced_clustering_key(self) -> list[LanceField]:
        keys = [each for _, each in self._walk() if each.is_unenforced_clustering_key()]
        return sorted(keys, key=lambda key: key._cluster_position)

    def _walk(self) -> Iterator[tuple[str, LanceField]]:
        """Every field with its path, each parent ahead of its children."""
        pending = [(each.name(), each) for each in reversed(self.fields())]
        while pending:
            path, field = pending.pop()
            yield path, field
            pending += [(f"{path}.{each.name()}", each) for each in reversed(field.children())]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LanceSchema) and self.fields() == other.fields()

    def __reduce__(self) -> tuple[Any, ...]:
        return _decode, (self._fields.encode(),)

    def __repr__(self) -> str:
        return f"LanceSchema({self.fields()})"


def _decode(message: bytes) -> LanceSchema:
    return LanceSchema(_native.Fields.decode(message))
