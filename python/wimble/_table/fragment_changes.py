"""Changes to one fragment. Each writes its files, and returns what a commit of them needs."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from wimble import _arguments, _native, _storage
from wimble._table import writing
from wimble._table.columns import column_values, join_arguments
from wimble._table.handle import Handle
from wimble._table.pieces import FragmentMetadata, fragment_of_file
from wimble._unsupported import refuse
from wimble.errors import InvalidArgumentError, also
from wimble.schema import LanceSchema
from wimble.udf import BatchUDF

if TYPE_CHECKING:
    import pyarrow as pa

    from wimble.progress import FragmentWriteProgress


class FragmentChanges:
    _dataset: Handle

    if TYPE_CHECKING:

        @property
        def metadata(self) -> FragmentMetadata: ...

    @staticmethod
    def create(
        dataset_uri: writing.Destination,
        data: Any,
        fragment_id: int | None = None,
        schema: pa.Schema | None = None,
        max_rows_per_group: int | None = 1024,
        progress: FragmentWriteProgress | None = None,
        mode: str = "append",
        *,
        data_storage_version: str | None = None,
        use_legacy_format: bool | None = None,
        storage_options: _storage.StorageOptions | None = None,
        namespace_client: object = None,
        table_id: object = None,
        session: object = None,
        data_format: Literal["lance", "vortex"] | None = None,
        durable: bool | None = None,
    ) -> FragmentMetadata:
        """Writes all the rows as one fragment: in the table's fields if `mode` is "append"."""
        refuse(namespace_client=namespace_client, table_id=table_id)
        id_ = _arguments.optional_count("fragment_id", fragment_id, bits=32) or 0
        table = writing.open_target(dataset_uri, storage_options, durable)
        version = writing.file_version(data_storage_version, use_legacy_format)
        mode = "overwrite" if mode == "create" else mode
        no_limit = 2**64 - 1
        request = writing.make_request(
            table, mode, data_format, version, no_limit, no_limit, progress, id_
        )
        rows = writing.open_rows(data, schema)
        with also(OSError):
            messages, _ = _native.stage_rows(table, *rows, request)
            if len(messages) != 1:
                raise InvalidArgumentError("a fragment must have from 1 to 2^32 - 1 rows")
        fragment = FragmentMetadata._decode(messages[0])
        fragment.id = id_
        return fragment

    @staticmethod
    def create_from_file(filename: str, dataset: Handle, fragment_id: int) -> FragmentMetadata:
        """A fragment of a file that is already in the table's `data` folder."""
        fragment = fragment_of_file(dataset, filename, None)
        fragment.id = _arguments.count("fragment_id", fragment_id, bits=32)
        return fragment

    def delete(self, predicate: _arguments.Filter) -> FragmentMetadata | None:
        """The fragment without the rows that pass, or None if no row is left."""
        with also(OSError):
            return self._without(_arguments.expression("predicate", predicate), [])

    def delete_rows(self, offsets: Iterable[int]) -> FragmentMetadata | None:
        """The same for rows by their offsets, which count deleted rows too."""
        rows = sorted(_arguments.counts("offsets", offsets))
        if rows and rows[-1] >= self.metadata.physical_rows:
            raise InvalidArgumentError(f"fragment {self.metadata.id} has no row {rows[-1]}")
        return self._without(None, rows)

    def merge_columns(
        self,
        value_func: Any,
        columns: list[str] | None = None,
        batch_size: int | None = None,
        reader_schema: pa.Schema | None = None,
        return_cleanup: bool = False,
    ) -> tuple[FragmentMetadata, LanceSchema]:
        """As `LanceDataset.add_columns`, for `LanceOperation.Merge`."""
        refuse(return_cleanup=return_cleanup)
        if isinstance(value_func, BatchUDF) and value_func.checkpoint_file is not None:
            raise InvalidArgumentError("a checkpoint file is only for a whole table")
        return self._with(column_values(value_func, self, columns, reader_schema, batch_size))

    def merge(
        self,
        data_obj: Any,
        left_on: str,
        right_on: str | None = None,
        schema: pa.Schema | None = None,
    ) -> tuple[FragmentMetadata, LanceSchema]:
        """As `LanceDataset.merge`, for `LanceOperation.Merge`."""
        join = join_arguments(data_obj, left_on, right_on, schema)
        return self._with(_native.ColumnValues.of_join(*join))

    def update_columns(
        self,
        data_obj: Any,
        left_on: str = "_rowid",
        right_on: str | None = None,
        schema: pa.Schema | None = None,
        *,
        with_offsets: bool = False,
        strategy: str = "auto",
        max_hash_rows: int | None = None,
        max_hash_bytes: int | None = None,
        external_memory_pool_bytes: int | None = None,
        max_temp_directory_bytes: int | None = None,
    ) -> tuple[Any, ...]:
        """Gives the rows that match their values in `data_obj`, for `LanceOperation.Update`.

        Returns the fragment and the IDs of the fields that changed, and with `with_offsets` those
        rows as a Roaring set. The other keywords tune pylance's join, and are unused.
        """
        join = join_arguments(data_obj, left_on, right_on, schema)
        with also(OSError):
            message, fields, rows = _native.update_fragment_columns(
                self._dataset._table, self.metadata._encode(), *join
            )
        fragment = FragmentMetadata._decode(message)
        return (fragment, fields, rows) if with_offsets else (fragment, fields)

    def _without(
        self, filter_: _native.Expression | None, offsets: list[int]
    ) -> FragmentMetadata | None:
        table, fragment = self._dataset._table, self.metadata._encode()
        message = _native.delete_from_fragment(table, fragment, filter_, offsets)
        return None if message is None else FragmentMetadata._decode(message)

    def _with(self, values: _native.ColumnValues) -> tuple[FragmentMetadata, LanceSchema]:
        table, fragment = self._dataset._table, self.metadata._encode()
        with also(OSError):
            message, fields = _native.add_fragment_columns(table, fragment, values)
        return FragmentMetadata._decode(message), LanceSchema(fields)
