"""A fragment as a manifest lists it, in plain values that pickle and turn into JSON."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from wimble import _arguments, _native
from wimble._table.handle import Handle, table_of
from wimble._unsupported import refuse
from wimble.errors import InvalidArgumentError, UnsupportedError, also


@contextmanager
def parsing(what: str) -> Iterator[None]:
    """Turns whatever goes wrong in taking JSON apart into one error."""
    try:
        yield
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
        raise InvalidArgumentError(f"not the JSON of {what}: {error!r}") from None


def _hidden() -> Any:
    """For protobuf fields that Wimble does not know, and only carries."""
    return field(default=b"", repr=False, compare=False, kw_only=True)


@dataclass
class DataFile:
    """Some columns of a fragment. Field `fields[i]` is the file's column `column_indices[i]`."""

    path: str
    fields: list[int]
    column_indices: list[int] | None = None
    file_major_version: int = 0
    file_minor_version: int = 0
    file_size_bytes: int | None = None
    base_id: int | None = None
    file_metadata_size_bytes: int | None = field(default=None, repr=False)
    _unknown: bytes = _hidden()

    def __post_init__(self) -> None:
        self.column_indices = self.column_indices or []

    @staticmethod
    def create(dataset: Handle, path: str, *, base_id: int | None = None) -> DataFile:
        """Describes a file in the table's `data` folder, or in a base, by its columns' names."""
        return fragment_of_file(dataset, path, base_id).files[0]

    def field_ids(self) -> list[int]:
        return self.fields

    def _parts(self) -> tuple[Any, ...]:
        path = _arguments.text("a data file's path", self.path)
        columns = self.column_indices or []
        if len(columns) != len(self.fields) and self.file_major_version:
            raise InvalidArgumentError(f"{self.path}: fields and column_indices differ in length")
        version = self.file_major_version, self.file_minor_version
        size = self.file_size_bytes or 0
        return path, self.fields, columns, *version, size, self.base_id, self._unknown

    @classmethod
    def _of(cls, parts: tuple[Any, ...]) -> Self:
        path, fields, columns, major, minor, size, base, unknown = parts
        text = path.decode(errors="replace")
        return cls(text, fields, columns, major, minor, size or None, base, _unknown=unknown)


@dataclass
class DeletionFile:
    """All the deletions of a fragment so far. `file_type` is "array" or "bitmap"."""

    read_version: int
    id: int
    file_type: str
    num_deleted_rows: int
    base_id: int | None = None
    inline: bytes | None = field(default=None, repr=False)
    _unknown: bytes = _hidden()

    def path(self, fragment_id: int, base_uri: str | None = None) -> str:
        suffix = "arrow" if self.file_type == "array" else "bin"
        path = f"_deletions/{fragment_id}-{self.read_version}-{self.id}.{suffix}"
        return path if base_uri is None else f"{base_uri.rstrip('/')}/{path}"

    @property
    def stored_path(self) -> None:
        """Explicit paths are not supported."""

    def asdict(self) -> dict[str, Any]:
        inline = None if self.inline is None else list(self.inline)
        return {**_public(self), "path": None, "inline": inline}

    def json(self) -> str:
        return json.dumps(self.asdict())

    @classmethod
    def from_json(cls, text: str) -> Self:
        with parsing("a deletion file"):
            return cls._from_dict(json.loads(text))

    @classmethod
    def _from_dict(cls, values: dict[str, Any]) -> Self:
        if values.get("path") is not None:
            raise UnsupportedError("explicit deletion file paths are not supported")
        inline = None if values.get("inline") is None else bytes(values["inline"])
        required = (values[key] for key in ("read_version", "id", "file_type", "num_deleted_rows"))
        version, id_, kind, count = required
        return cls(version, id_, kind, count or 0, values.get("base_id"), inline)

    def _parts(self) -> tuple[Any, ...]:
        if self.file_type not in ("array", "bitmap"):
            raise InvalidArgumentError(f"{self.file_type!r} is not a type of deletion file")
        name = self.file_type == "bitmap", self.read_version, self.id
        return *name, self.num_deleted_rows, self.base_id, self.inline, self._unknown

    @classmethod
    def _of(cls, parts: tuple[Any, ...]) -> Self:
        is_bitmap, version, id_, count, base, inline, unknown = parts
        kind = "bitmap" if is_bitmap else "array"
        return cls(version, id_, kind, count, base, inline, _unknown=unknown)


@dataclass(frozen=True)
class _Sequence:
    """A number for each row of a fragment: encoded here, or else in a hidden column."""

    _KEYS: ClassVar[tuple[str, str]]
    _inline: bytes | None = field(repr=False)

    def asdict(self) -> dict[str, Any]:
        inline, column = self._KEYS
        return {column: None} if self._inline is None else {inline: list(self._inline)}

    def json(self) -> str:
        return json.dumps(self.asdict())

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        inline, column = cls._KEYS
        with parsing(f"a {cls.__name__}"):
            return cls(None if column in values else bytes(values[inline]))

    @classmethod
    def from_json(cls, text: str) -> Self:
        with parsing(f"a {cls.__name__}"):
            return cls.from_dict(json.loads(text))

    @classmethod
    def _of(cls, parts: tuple[bytes, bool]) -> Self | None:
        inline, in_column = parts
        return cls(None) if in_column else cls(inline) if inline else None


class RowIdMeta(_Sequence):
    """The stable IDs of a fragment's rows."""

    _KEYS = ("Inline", "Column")


class RowDatasetVersionMeta(_Sequence):
    """The version in which each row of a fragment was made, or last changed."""

    _KEYS = ("inline", "column")


_SEQUENCES: dict[str, type[_Sequence]] = {
    "row_id_meta": RowIdMeta,
    "created_at_version_meta": RowDatasetVersionMeta,
    "last_updated_at_version_meta": RowDatasetVersionMeta,
}


@dataclass
class FragmentMetadata:
    """What a commit needs to know of a fragment."""

    id: int
    files: list[DataFile]
    physical_rows: int
    deletion_file: DeletionFile | None = None
    row_id_meta: RowIdMeta | None = None
    created_at_version_meta: RowDatasetVersionMeta | None = None
    last_updated_at_version_meta: RowDatasetVersionMeta | None = None
    # These three are not supported, and must stay empty.
    overlays: list[Any] = field(default_factory=list, repr=False)
    clustering_id: int | None = field(default=None, repr=False)
    metadata: dict[str, str] = field(default_factory=dict, repr=False)
    _unknown: bytes = _hidden()

    @property
    def num_deletions(self) -> int:
        return 0 if self.deletion_file is None else self.deletion_file.num_deleted_rows

    @property
    def num_rows(self) -> int:
        return self.physical_rows - self.num_deletions

    def data_files(self) -> list[DataFile]:
        return self.files

    def to_json(self) -> dict[str, Any]:
        """Values that `json.dumps` takes."""
        values = {
            key: value.asdict() if hasattr(value, "asdict") else value
            for key, value in _public(self).items()
        }
        return {**values, "files": [_public(file) for file in self.files]}

    @classmethod
    def from_json(cls, json_data: str | dict[str, Any]) -> Self:
        """Takes what `to_json` gave, or that as text."""
        with parsing("a fragment"):
            values = json.loads(json_data) if isinstance(json_data, str | bytes) else json_data
            _refuse_extras(values)
            files = [DataFile(**file) for file in values["files"]]
            fragment = cls(values["id"], files, values["physical_rows"])
            if values.get("deletion_file") is not None:
                fragment.deletion_file = DeletionFile._from_dict(values["deletion_file"])
            for name, kind in _SEQUENCES.items():
                if values.get(name) is not None:
                    setattr(fragment, name, kind.from_dict(values[name]))
        return fragment

    def _encode(self) -> bytes:
        """The form that the native module takes."""
        _refuse_extras(vars(self))
        try:
            files = [file._parts() for file in self.files]
            deletions = self.deletion_file and self.deletion_file._parts()
            sequences = [
                (b"", False) if each is None else (each._inline or b"", each._inline is None)
                for each in (getattr(self, name) for name in _SEQUENCES)
            ]
            parts = self.id, files, deletions, self.physical_rows, *sequences, self._unknown
            return _native.join_fragment(parts)
        except (AttributeError, TypeError):
            raise InvalidArgumentError(
                f"a fragment holds a value that does not fit: {self}"
            ) from None

    @classmethod
    def _decode(cls, message: bytes) -> Self:
        id_, files, deletions, rows, ids, created, updated, unknown = _native.split_fragment(
            message
        )
        return cls(
            id_,
            [DataFile._of(file) for file in files],
            rows,
            deletions and DeletionFile._of(deletions),
            RowIdMeta._of(ids),
            RowDatasetVersionMeta._of(created),
            RowDatasetVersionMeta._of(updated),
            _unknown=unknown,
        )


def _refuse_extras(fragment: dict[str, Any]) -> None:
    refuse(
        overlays=fragment.get("overlays") or None,
        clustering_id=fragment.get("clustering_id"),
        metadata=fragment.get("metadata") or None,
    )


def fragment_of_file(dataset: Handle, path: str, base_id: int | None) -> FragmentMetadata:
    table, name = table_of(dataset), _arguments.text("path", path)
    base = _arguments.optional_count("base_id", base_id, bits=32)
    with also(OSError):
        return FragmentMetadata._decode(_native.fragment_of_file(table, name, base))


def encode_fragments(name: str, fragments: Iterable[Any]) -> list[bytes]:
    """Takes each fragment's metadata, or the fragment itself."""
    listed = _arguments.items(name, fragments, "FragmentMetadata")
    described = [each.metadata if hasattr(each, "fragment_id") else each for each in listed]
    return [each._encode() for each in _arguments.instances(name, described, FragmentMetadata)]


def decode_fragments(messages: Iterable[bytes]) -> list[FragmentMetadata]:
    return [FragmentMetadata._decode(message) for message in messages]


def _public(piece: object) -> dict[str, Any]:
    return {key: value for key, value in vars(piece).items() if not key.startswith("_")}
