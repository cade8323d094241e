"""Writing rows to a table: `write_dataset`, `write_fragments`, and a handle's own changes."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

from wimble import _arguments, _native, _storage
from wimble._table.handle import Handle, commit_properties, line_at, nanoseconds, string_pairs
from wimble._table.operations import DatasetBasePath, LanceOperation, Transaction
from wimble._table.pieces import FragmentMetadata, decode_fragments
from wimble._unsupported import refuse
from wimble.errors import InvalidArgumentError, also
from wimble.optimize import AutoCleanupConfig, auto_cleanup_settings
from wimble.schema import LanceSchema

if TYPE_CHECKING:
    import pyarrow as pa

    from wimble.dataset import LanceDataset
    from wimble.progress import FragmentWriteProgress

Destination: TypeAlias = "_storage.Path | Handle"

MAX_ROWS_PER_FILE = 1024 * 1024
MAX_BYTES_PER_FILE = 90 * 1024**3
_MODES = ("create", "append", "overwrite")


class DeleteResult(TypedDict):
    num_deleted_rows: int


class UpdateResult(TypedDict):
    num_rows_updated: int


def write_dataset(
    data_obj: Any,
    uri: Destination | None = None,
    schema: pa.Schema | None = None,
    mode: str = "create",
    *,
    max_rows_per_file: int = MAX_ROWS_PER_FILE,
    max_rows_per_group: int | None = 1024,
    max_bytes_per_file: int = MAX_BYTES_PER_FILE,
    data_cache_bytes: int | None = None,
    max_page_bytes: int | None = None,
    commit_lock: object = None,
    progress: FragmentWriteProgress | None = None,
    storage_options: _storage.StorageOptions | None = None,
    data_storage_version: str | None = None,
    use_legacy_format: bool | None = None,
    enable_v2_manifest_paths: bool = True,
    enable_stable_row_ids: bool = False,
    auto_cleanup_options: AutoCleanupConfig | None = None,
    commit_message: str | None = None,
    transaction_properties: Mapping[str, str] | None = None,
    initial_bases: Iterable[Any] | None = None,
    target_bases: object = None,
    target_all_bases: object = None,
    base_store_params: object = None,
    external_blob_mode: Literal["reference", "ingest"] = "reference",
    allow_external_blob_outside_bases: bool = False,
    blob_pack_file_size_threshold: int | None = None,
    namespace_client: object = None,
    table_id: object = None,
    session: object = None,
    data_format: Literal["lance", "vortex"] | None = None,
    durable: bool | None = None,
) -> LanceDataset:
    """Streams rows into a table in one commit, and returns the version that it made.

    Args:
        data_obj: What `write_file` takes, or a table or a scanner.
        uri: A path, a URL or an open table.
        schema: The types to convert the rows to.
        mode: "create", "append" or "overwrite". Each makes the table if there is none.
        max_rows_per_file: The most rows in a fragment.
        max_bytes_per_file: About the most bytes in a data file.
        progress: Told as each fragment begins and is complete.
        data_storage_version: "2.0", "2.1" or "2.2". By default the table's, or 2.2 for a new one.
        data_format: "vortex" makes a table of Vortex files, which only Wimble opens.
        enable_stable_row_ids: A row keeps its ID for life. This, `enable_v2_manifest_paths`,
            `auto_cleanup_options` and `initial_bases` apply only to a new table.
        external_blob_mode: Whether a blob that is given by its URI stays there, or is copied.
        allow_external_blob_outside_bases: Lets it stay anywhere.
        durable: Syncs before returning. True by default, unless WIMBLE_DURABLE=0.

    `max_rows_per_group`, `data_cache_bytes`, `max_page_bytes` and `session` tune pylance's writer,
    and are unused.
    """
    from wimble.dataset import LanceDataset

    refuse(
        commit_lock=commit_lock,
        target_bases=target_bases,
        target_all_bases=target_all_bases,
        base_store_params=base_store_params,
        namespace_client=namespace_client,
        table_id=table_id,
    )
    properties = commit_properties(commit_message, transaction_properties)
    table = open_target(
        uri, storage_options, durable, enable_stable_row_ids, enable_v2_manifest_paths
    )
    version = file_version(data_storage_version, use_legacy_format)
    request = make_request(
        table, mode, data_format, version, max_rows_per_file, max_bytes_per_file, progress
    )
    _set_blobs(
        request,
        external_blob_mode,
        allow_external_blob_outside_bases,
        blob_pack_file_size_threshold,
    )
    if initial_bases is not None:
        bases = _arguments.instances("initial_bases", initial_bases, DatasetBasePath)
        request.set_bases(
            [
                (id_, name, is_root, path)
                for path, name, is_root, id_ in map(DatasetBasePath._parts, bases)
            ]
        )
    if auto_cleanup_options is not None:
        request.set_config(string_pairs("config", auto_cleanup_settings(auto_cleanup_options)))
    rows = open_rows(data_obj, schema)
    with also(OSError):
        table = _native.write_rows(table, *rows, request, properties)
    if isinstance(uri, Handle):
        storage_options = uri._storage_options
    return LanceDataset._of(table, storage_options)


def write_fragments(
    data: Any,
    dataset_uri: Destination,
    schema: pa.Schema | None = None,
    *,
    return_transaction: bool = False,
    mode: str = "append",
    max_rows_per_file: int = MAX_ROWS_PER_FILE,
    max_rows_per_group: int | None = 1024,
    max_bytes_per_file: int = MAX_BYTES_PER_FILE,
    data_cache_bytes: int | None = None,
    max_page_bytes: int | None = None,
    progress: FragmentWriteProgress | None = None,
    data_storage_version: str | None = None,
    use_legacy_format: bool | None = None,
    storage_options: _storage.StorageOptions | None = None,
    enable_stable_row_ids: bool = False,
    target_bases: object = None,
    target_all_bases: object = None,
    initial_bases: object = None,
    base_store_params: object = None,
    external_blob_mode: Literal["reference", "ingest"] = "reference",
    allow_external_blob_outside_bases: bool = False,
    namespace_client: object = None,
    table_id: object = None,
    session: object = None,
    data_format: Literal["lance", "vortex"] | None = None,
    durable: bool | None = None,
) -> Any:
    """Writes the files that `write_dataset` would, and leaves them for `LanceDataset.commit`.

    Returns a list of `FragmentMetadata`, or with `return_transaction` a `Transaction`.
    """
    refuse(
        target_bases=target_bases,
        target_all_bases=target_all_bases,
        initial_bases=initial_bases,
        base_store_params=base_store_params,
        namespace_client=namespace_client,
        table_id=table_id,
    )
    _arguments.flag("return_transaction", return_transaction)
    table = open_target(dataset_uri, storage_options, durable, enable_stable_row_ids)
    version = file_version(data_storage_version, use_legacy_format)
    request = make_request(
        table, mode, data_format, version, max_rows_per_file, max_bytes_per_file, progress
    )
    _set_blobs(request, external_blob_mode, allow_external_blob_outside_bases, None)
    rows = open_rows(data, schema)
    with also(OSError):
        messages, fields = _native.stage_rows(table, *rows, request)
    fragments = decode_fragments(messages)
    if not return_transaction:
        return fragments
    if fields is None:
        return Transaction(table.version(), LanceOperation.Append(fragments))
    return Transaction(table.version(), LanceOperation.Overwrite(LanceSchema(fields), fragments))


class Writing(Handle):
    def insert(self, data: Any, *, mode: str = "append", **kwargs: Any) -> None:
        """Appends rows. It takes the arguments of `write_dataset`."""
        if not kwargs:  # Checking the defaults would slow a small append.
            limits = MAX_ROWS_PER_FILE, MAX_BYTES_PER_FILE
            request = make_request(self._table, mode, None, None, *limits, None)
            rows = open_rows(data)
            with also(OSError):
                self._table = _native.write_rows(self._table, *rows, request, [])
            return
        table = write_dataset(data, self, mode=mode, **kwargs)._table
        self._table = _on_line(table, self._table.line()) if "durable" in kwargs else table

    def delete(
        self,
        predicate: _arguments.Filter,
        *,
        conflict_retries: int = 10,
        retry_timeout: timedelta = timedelta(seconds=30),
    ) -> DeleteResult:
        """Deletes the rows that pass. If another writer changes them first, it starts again."""
        retry = _retry(conflict_retries, retry_timeout)
        with also(OSError):
            filter_ = _arguments.expression("predicate", predicate)
            text = str(predicate).encode(errors="replace")
            self._table, count = _native.delete_rows(self._table, filter_, text, *retry)
        return {"num_deleted_rows": count}

    def update(
        self,
        updates: Mapping[str, _arguments.Filter],
        where: _arguments.Filter | None = None,
        conflict_retries: int = 10,
        retry_timeout: timedelta = timedelta(seconds=30),
        data_storage_version: str | None = None,
    ) -> UpdateResult:
        """Sets columns to SQL values, which are cast to their types. The rows move to the end."""
        self._table, count = _native.update_rows(
            self._table,
            named_expressions("updates", updates),
            None if where is None else _arguments.expression("where", where),
            file_version(data_storage_version, None),
            *_retry(conflict_retries, retry_timeout),
        )
        return {"num_rows_updated": count}

    def truncate_table(self) -> None:
        """Deletes every row, and keeps the schema."""
        self._table = _native.truncate_table(self._table)


def open_rows(data: Any, schema: Any = None) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
    """Whatever a caller wants written, as a schema and batches. A table's blobs come whole."""
    from wimble import _data

    if isinstance(data, Handle):
        from wimble._table.blobs import read_with_payloads

        data = read_with_payloads(data)
    elif _arguments.is_a(data, "polars", "DataFrame"):
        data = data.to_arrow()  # With large strings, so that pylance can append the same frames.
    return _data.to_batches(data, _arguments.schema(schema))


def named_expressions(name: str, values: object) -> list[tuple[bytes, _native.Expression]]:
    return [
        (_arguments.text("a column name", key), _arguments.expression(f"{name}[{key!r}]", value))
        for key, value in _arguments.mapping(name, values).items()
    ]


def open_target(
    uri: Destination | None,
    storage_options: _storage.StorageOptions | None,
    durable: bool | None,
    stable_row_ids: bool = False,
    descending_names: bool = True,
) -> _native.Table:
    """The version that a write starts from, which is 0 where there is no table."""
    _arguments.flag("enable_stable_row_ids", stable_row_ids)
    _arguments.flag("enable_v2_manifest_paths", descending_names)
    if isinstance(uri, Handle):
        return uri._table if durable is None else _on_line(uri._table, line_at(uri, None, durable))
    line = line_at(uri, storage_options, durable)
    return _native.prepare_table(line, stable_row_ids, descending_names)


def file_version(version: str | None, legacy: bool | None) -> bytes | None:
    if legacy is not None:
        message = "use_legacy_format is deprecated; use data_storage_version"
        warnings.warn(message, DeprecationWarning, stacklevel=3)
        version = "legacy" if legacy else "stable"
    return _arguments.optional_text("data_storage_version", version)


def make_request(
    table: _native.Table,
    mode: str,
    data_format: str | None,
    version: bytes | None,
    max_rows: int,
    max_bytes: int,
    progress: FragmentWriteProgress | None,
    fragment_id: int = 0,
) -> _native.WriteRequest:
    mode = _arguments.choice("mode", mode.lower() if isinstance(mode, str) else mode, _MODES)
    request = _native.WriteRequest.make(
        table,
        _MODES.index(mode),
        _arguments.optional_text("data_format", data_format),
        version,
        min(_arguments.count("max_rows_per_file", max_rows), 2**32 - 1),
        _arguments.count("max_bytes_per_file", max_bytes),
    )
    if progress is None:
        return request
    if not (hasattr(progress, "begin") and hasattr(progress, "complete")):
        raise _arguments.wrong_type("progress", "a FragmentWriteProgress", progress)

    def decode(message: bytes) -> FragmentMetadata:
        fragment = FragmentMetadata._decode(message)
        fragment.id = fragment_id
        return fragment

    request.set_hooks(
        lambda message: progress.begin(decode(message)),
        lambda message: progress.complete(decode(message)),
    )
    return request


def _on_line(table: _native.Table, line: _native.Line) -> _native.Table:
    return table if line.is_durable() == table.line().is_durable() else line.open(table.version())


def _retry(retries: int, timeout: timedelta) -> tuple[int, int]:
    return _arguments.count("conflict_retries", retries), nanoseconds("retry_timeout", timeout)


def _set_blobs(
    request: _native.WriteRequest, mode: str, anywhere: bool, pack_bytes: int | None
) -> None:
    _arguments.choice("external_blob_mode", mode, ("reference", "ingest"))
    if _arguments.flag("allow_external_blob_outside_bases", anywhere) and mode == "ingest":
        with also(OSError):
            raise InvalidArgumentError("allow_external_blob_outside_bases is only for references")
    pack_bytes = _arguments.optional_count("blob_pack_file_size_threshold", pack_bytes, 1)
    request.set_blobs(2 if mode == "ingest" else int(anywhere), pack_bytes)
