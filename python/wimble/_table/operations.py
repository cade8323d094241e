"""What a commit does, as values that pickle: for writers that work on many machines."""

from __future__ import annotations

import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, Self

from wimble import _arguments, _native
from wimble._table.handle import EPOCH
from wimble._table.pieces import DataFile, FragmentMetadata, decode_fragments, encode_fragments
from wimble._unsupported import Unsupported, refuse
from wimble.bitmap import Bitmap
from wimble.errors import InvalidArgumentError, UnsupportedError, _ArgumentTypeError
from wimble.schema import LanceSchema

if TYPE_CHECKING:
    import pyarrow as pa

_MILLISECOND = timedelta(milliseconds=1)


@dataclass
class DatasetBasePath:
    """Another place where files of a table lie. An `id` of 0 is given when it is committed."""

    path: str
    name: str | None = None
    is_dataset_root: bool = False
    id: int = 0

    def _parts(self) -> tuple[Any, ...]:
        name = _arguments.optional_text("name", self.name)
        is_root = _arguments.flag("is_dataset_root", self.is_dataset_root)
        id_ = _arguments.optional_count("id", self.id, bits=32) or 0
        return _arguments.text("path", self.path), name, is_root, id_


@dataclass
class IndexFile:
    path: str
    size_bytes: int


@dataclass
class Index:
    """One segment of an index. `index_details` is a type URL and a protobuf message."""

    uuid: str
    name: str
    fields: list[int]
    dataset_version: int
    fragment_ids: set[int] | None
    index_version: int
    created_at: datetime | None = None
    base_id: int | None = None
    files: list[IndexFile] | None = None
    index_details: tuple[str, bytes] | None = None
    covering_fields: list[int] = field(default_factory=list)
    # These two are not supported, and must stay empty.
    clustering_id: int | None = field(default=None, repr=False)
    metadata: dict[str, str] = field(default_factory=dict, repr=False)

    def _parts(self) -> tuple[Any, ...]:
        refuse(clustering_id=self.clustering_id, metadata=self.metadata or None)
        type_url, details = self.index_details or ("", b"")
        created = self.created_at and (self.created_at.astimezone() - EPOCH) // _MILLISECOND
        return (
            *(self.uuid.encode(), self.name.encode(), self.fields, self.dataset_version),
            None if self.fragment_ids is None else sorted(self.fragment_ids),
            *(self.index_version, created, self.base_id),
            [(file.path.encode(), file.size_bytes) for file in self.files or ()],
            *(type_url.encode(), details, self.covering_fields),
        )

    @classmethod
    def _of(cls, parts: tuple[Any, ...]) -> Self:
        id_, name, fields, version, ids, index_version, millis, base, files, *rest = parts
        type_url, details, covering = rest
        return cls(
            *(id_.decode(), name.decode(errors="replace"), fields, version),
            None if ids is None else Bitmap(ids),
            index_version,
            None if millis is None else EPOCH + millis * _MILLISECOND,
            base,
            [IndexFile(path.decode(errors="replace"), size) for path, size in files] or None,
            (type_url.decode(errors="replace"), details) if type_url else None,
            covering,
        )


def _fields(schema: LanceSchema | pa.Schema) -> _native.Fields:
    return (schema if isinstance(schema, LanceSchema) else LanceSchema.from_pyarrow(schema))._fields


class LanceOperation:
    """The operations that `LanceDataset.commit` takes, and `read_transaction` gives back."""

    class BaseOperation:
        """Itself stands for an operation that Wimble does not know."""

        def __post_init__(self) -> None:
            for name, value in vars(self).items():
                if name.endswith("fragments") and name != "num_fragments":
                    setattr(self, name, _arguments.instances(name, value, FragmentMetadata))

        def _encode(self) -> _native.Operation:
            raise UnsupportedError(f"a {type(self).__name__} cannot be committed")

        @classmethod
        def _of(cls, *parts: Any) -> LanceOperation.BaseOperation:
            return cls(*parts)

    @dataclass
    class Append(BaseOperation):
        fragments: Iterable[FragmentMetadata]

        def _encode(self) -> _native.Operation:
            return _native.append_operation(encode_fragments("fragments", self.fragments))

        @classmethod
        def _of(cls, *parts: Any) -> Self:
            return cls(decode_fragments(parts[0]))

    @dataclass
    class Overwrite(BaseOperation):
        """Also creates a table."""

        new_schema: LanceSchema | pa.Schema
        fragments: Iterable[FragmentMetadata]
        initial_bases: list[DatasetBasePath] | None = None

        def _encode(self) -> _native.Operation:
            schema = self.new_schema
            return _native.overwrite_operation(
                schema._fields if isinstance(schema, LanceSchema) else _arguments.schema(schema),
                encode_fragments("fragments", self.fragments),
                [base._parts() for base in self.initial_bases or ()],
            )

        @classmethod
        def _of(cls, *parts: Any) -> Self:
            bases = [DatasetBasePath(*base) for base in parts[2]]
            return cls(LanceSchema(parts[0]), decode_fragments(parts[1]), bases or None)

    @dataclass
    class Delete(BaseOperation):
        updated_fragments: Iterable[FragmentMetadata]
        deleted_fragment_ids: Iterable[int]
        predicate: str

        def _encode(self) -> _native.Operation:
            return _native.delete_operation(
                encode_fragments("updated_fragments", self.updated_fragments),
                list(self.deleted_fragment_ids),
                _arguments.text("predicate", self.predicate),
            )

        @classmethod
        def _of(cls, *parts: Any) -> Self:
            return cls(decode_fragments(parts[0]), *parts[1:])

    @dataclass
    class Update(BaseOperation):
        """Moves rows into new fragments, or rewrites columns of the updated ones in place."""

        removed_fragment_ids: list[int] = field(default_factory=list)
        updated_fragments: list[FragmentMetadata] = field(default_factory=list)
        new_fragments: list[FragmentMetadata] = field(default_factory=list)
        fields_modified: list[int] = field(default_factory=list)
        fields_for_preserving_frag_bitmap: list[int] = field(default_factory=list)
        update_mode: str = ""
        updated_fragment_offsets: dict[int, bytes] | None = None
        compacted_sstables: list[Any] = field(default_factory=list, repr=False)
        mem_wal_dir_id: str | None = field(default=None, repr=False)
        inserted_rows_filter: bytes | None = field(default=None, repr=False)

        def _encode(self) -> _native.Operation:
            refuse(
                compacted_sstables=self.compacted_sstables or None,
                mem_wal_dir_id=self.mem_wal_dir_id,
            )
            if self.update_mode not in ("", "rewrite_rows", "rewrite_columns"):
                raise InvalidArgumentError(f"{self.update_mode!r} is not an update_mode")
            return _native.update_operation(
                list(self.removed_fragment_ids),
                encode_fragments("updated_fragments", self.updated_fragments),
                encode_fragments("new_fragments", self.new_fragments),
                list(self.fields_modified),
                list(self.fields_for_preserving_frag_bitmap),
                self.update_mode == "rewrite_columns"
                or (not self.update_mode and bool(self.fields_modified)),
                self.inserted_rows_filter or b"",
                self.updated_fragment_offsets or {},
            )

        @classmethod
        def _of(cls, *parts: Any) -> Self:
            removed, updated, added, rewritten, changed, in_place, keys, rows = parts
            mode = "rewrite_columns" if in_place else "rewrite_rows"
            return cls(
                removed,
                decode_fragments(updated),
                decode_fragments(added),
                rewritten,
                changed,
                mode,
                rows or None,
                inserted_rows_filter=keys or None,
            )

    @dataclass
    class Merge(BaseOperation):
        """Adds columns. It lists every fragment of the table."""

        fragments: Iterable[FragmentMetadata]
        schema: LanceSchema | pa.Schema
        preserves_nullability: bool = False

        def _encode(self) -> _native.Operation:
            fragments = encode_fragments("fragments", self.fragments)
            lax = self.preserves_nullability
            return _native.merge_operation(fragments, _fields(self.schema), lax)

        @classmethod
        def _of(cls, *parts: Any) -> Self:
            return cls(decode_fragments(parts[0]), LanceSchema(parts[1]), parts[2])

    @dataclass
    class Project(BaseOperation):
        """Drops or renames columns."""

        schema: LanceSchema
        preserves_nullability: bool = False

        def _encode(self) -> _native.Operation:
            return _native.project_operation(_fields(self.schema), self.preserves_nullability)

        @classmethod
        def _of(cls, *parts: Any) -> Self:
            return cls(LanceSchema(parts[0]), parts[1])

    @dataclass
    class Restore(BaseOperation):
        version: int

        def _encode(self) -> _native.Operation:
            return _native.restore_operation(_arguments.count("version", self.version))

    @dataclass
    class ReserveFragments(BaseOperation):
        num_fragments: int

        def _encode(self) -> _native.Operation:
            return _native.reserve_operation(self.num_fragments)

    @dataclass
    class Clone(BaseOperation):
        """The first commit of a branch or a clone."""

        is_shallow: bool
        ref_name: str | None
        ref_version: int
        ref_path: str
        branch_name: str | None

    @dataclass
    class UpdateBases(BaseOperation):
        new_bases: list[DatasetBasePath]

        def _encode(self) -> _native.Operation:
            return _native.bases_operation([base._parts() for base in self.new_bases])

        @classmethod
        def _of(cls, *parts: Any) -> Self:
            return cls([DatasetBasePath(*base) for base in parts[0]])

    @dataclass
    class RewriteGroup:
        old_fragments: Iterable[FragmentMetadata]
        new_fragments: Iterable[FragmentMetadata]

    @dataclass
    class RewrittenIndex:
        old_id: str
        new_id: str
        new_details_type_url: str
        new_details_value: bytes
        new_index_version: int

        def _parts(self) -> tuple[bytes, tuple[Any, ...]]:
            details = self.new_details_type_url, self.new_details_value
            index = Index(
                self.new_id, "", [], 0, None, self.new_index_version, index_details=details
            )
            return self.old_id.encode(), index._parts()

        @classmethod
        def _of(cls, old_id: bytes, parts: tuple[Any, ...]) -> Self:
            index = Index._of(parts)
            type_url, details = index.index_details or ("", b"")
            return cls(old_id.decode(), index.uuid, type_url, details, index.index_version)

    @dataclass
    class Rewrite(BaseOperation):
        """Puts the same rows in other fragments."""

        groups: Iterable[LanceOperation.RewriteGroup]
        rewritten_indices: Iterable[LanceOperation.RewrittenIndex]
        frag_reuse_index: Index | None = None

        def _encode(self) -> _native.Operation:
            refuse(frag_reuse_index=self.frag_reuse_index)
            groups = [
                (
                    encode_fragments("old_fragments", group.old_fragments),
                    encode_fragments("new_fragments", group.new_fragments),
                )
                for group in self.groups
            ]
            indexes = [index._parts() for index in self.rewritten_indices]
            return _native.rewrite_operation(groups, indexes)

        @classmethod
        def _of(cls, *parts: Any) -> Self:
            return cls(
                [LanceOperation.RewriteGroup(*map(decode_fragments, group)) for group in parts[0]],
                [LanceOperation.RewrittenIndex._of(*index) for index in parts[1]],
            )

    @dataclass
    class CreateIndex(BaseOperation):
        new_indices: list[Index]
        removed_indices: list[Index]

        def _encode(self) -> _native.Operation:
            added = [index._parts() for index in self.new_indices]
            return _native.index_operation(added, [old._parts() for old in self.removed_indices])

        @classmethod
        def _of(cls, *parts: Any) -> Self:
            return cls(list(map(Index._of, parts[0])), list(map(Index._of, parts[1])))

    @dataclass
    class DataReplacementGroup:
        fragment_id: int
        new_file: DataFile

    @dataclass
    class DataReplacement(BaseOperation):
        """Each file takes over its fields in its fragment."""

        replacements: list[LanceOperation.DataReplacementGroup]
        data_change: bool = True

        def _encode(self) -> _native.Operation:
            if not self.data_change:
                raise UnsupportedError("data_change=False is not supported")
            holders = [FragmentMetadata(x.fragment_id, [x.new_file], 0) for x in self.replacements]
            return _native.replacement_operation(encode_fragments("replacements", holders))

        @classmethod
        def _of(cls, *parts: Any) -> Self:
            group = LanceOperation.DataReplacementGroup
            return cls([group(each.id, each.files[0]) for each in decode_fragments(parts[0])])

    @dataclass
    class UpdateMap:
        """A value of None removes its key."""

        updates: Mapping[str, str | None]
        replace: bool = False

        def _parts(self) -> tuple[Any, ...]:
            entries = [
                (
                    _arguments.text("a key", key),
                    _arguments.optional_text(f"the value of {key!r}", value),
                )
                for key, value in _arguments.mapping("values", self.updates).items()
            ]
            return entries, _arguments.flag("replace", self.replace)

    @dataclass
    class UpdateConfig(BaseOperation):
        config_updates: LanceOperation.UpdateMap | None = None
        table_metadata_updates: LanceOperation.UpdateMap | None = None
        schema_metadata_updates: LanceOperation.UpdateMap | None = None
        field_metadata_updates: dict[int, LanceOperation.UpdateMap] | None = None

        def _encode(self) -> _native.Operation:
            maps = self.config_updates, self.table_metadata_updates, self.schema_metadata_updates
            fields = self.field_metadata_updates or {}
            return _native.config_operation(
                [None if edit is None else edit._parts() for edit in maps],
                {id_: edit._parts() for id_, edit in fields.items()},
            )

        @classmethod
        def _of(cls, *parts: Any) -> Self:
            edit = LanceOperation.UpdateMap
            config, table, schema = (each and edit(*each) for each in parts[0])
            fields = {id_: edit(*each) for id_, each in parts[1].items()}
            return cls(config, table, schema, fields or None)

    DataOverlay = Unsupported()
    DataOverlayFile = Unsupported()
    DataOverlayGroup = Unsupported()
    UpdateMemWalState = Unsupported()


@dataclass
class Transaction:
    """An operation, and the version that it was worked out from."""

    read_version: int
    operation: LanceOperation.BaseOperation
    uuid: str = field(default_factory=lambda: str(uuid.uuid4()))
    transaction_properties: dict[str, str] | None = field(default_factory=dict)
    tag: str | None = None  # Not supported.


def to_native(operation: object) -> _native.Operation:
    if not isinstance(operation, LanceOperation.BaseOperation):
        raise _arguments.wrong_type("operation", "a LanceOperation or a Transaction", operation)
    try:
        return operation._encode()
    except (AttributeError, OverflowError, TypeError, ValueError) as error:
        if isinstance(error, InvalidArgumentError):
            raise
        name = type(operation).__name__
        raise _ArgumentTypeError(f"the {name} holds a value of the wrong type or size") from error


def transaction_of(operation: _native.Operation, read_version: int) -> Transaction:
    name, parts = _native.split_operation(operation)
    known: Any = getattr(LanceOperation, name, None)
    is_known = isinstance(known, type)
    return Transaction(
        read_version, known._of(*parts) if is_known else LanceOperation.BaseOperation()
    )
