"""What every part of `LanceDataset` builds on: one version of a table, and where it is."""

from __future__ import annotations

import os
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, Self

from wimble import _arguments, _config, _native, _storage
from wimble.errors import ConflictError, InvalidArgumentError, UnsupportedError

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def line_at(
    uri: object,
    storage_options: _storage.StorageOptions | None,
    durable: bool | None = None,
    verify: bool = True,
) -> _native.Line:
    """Where a table is or is to be, given its path or URL, or an open table."""
    if isinstance(uri, Handle):
        line = uri._table.line()
        return line if durable is None else line.with_durability(_config.is_durable(durable))
    if uri is None:
        raise InvalidArgumentError("uri must be given")
    if not _storage.is_path(uri):
        raise _arguments.wrong_type("uri", "a path, a URL or an open table", uri)
    options = _storage.options(storage_options)
    sync, verify = _config.is_durable(durable), _arguments.flag("verify", verify)
    return _native.Line.make(
        _storage.encode_path(_storage.table_location(uri)), options, sync, verify
    )


def string_pairs(name: str, values: Mapping[str, str] | None) -> list[tuple[bytes, bytes]]:
    if values is None:
        return []
    return [
        (_arguments.text(f"a key of {name}", key), _arguments.text(f"{name}[{key!r}]", value))
        for key, value in _arguments.mapping(name, values).items()
    ]


def commit_properties(
    message: str | None, properties: Mapping[str, str] | None
) -> list[tuple[bytes, bytes]]:
    pairs = string_pairs("transaction_properties", properties)
    if message is not None:
        pairs.append((b"__lance_commit_message", _arguments.text("commit_message", message)))
    return pairs


def nanoseconds(name: str, duration: object) -> int:
    if not isinstance(duration, timedelta):
        raise _arguments.wrong_type(name, "a timedelta", duration)
    if duration < timedelta(0):
        raise InvalidArgumentError(f"{name} must not be negative")
    return min(duration // timedelta(microseconds=1) * 1000, 2**62)


def table_of(dataset: object) -> _native.Table:
    if not isinstance(dataset, Handle):
        raise _arguments.wrong_type("dataset", "an open table", dataset)
    return dataset._table


class Handle:
    """Holds one version. A change moves the handle by assigning to `_table`."""

    _table: _native.Table
    _storage_options: dict[str, str] | None = None
    _default_scan_options: dict[str, Any] | None = None

    @classmethod
    def _of(
        cls,
        table: _native.Table,
        storage_options: _storage.StorageOptions | None = None,
        default_scan_options: Mapping[str, Any] | None = None,
    ) -> Self:
        handle = cls.__new__(cls)
        handle._attach(table, storage_options, default_scan_options)
        return handle

    def _attach(
        self,
        table: _native.Table,
        storage_options: _storage.StorageOptions | None,
        default_scan_options: Mapping[str, Any] | None,
    ) -> None:
        """Every handle is set up here, however it was made."""
        self._table = table
        if storage_options is not None:
            self._storage_options = dict(_arguments.mapping("storage_options", storage_options))
        if default_scan_options is not None:
            defaults = _arguments.mapping("default_scan_options", default_scan_options)
            self._default_scan_options = dict(defaults)

    def _at(self, table: _native.Table) -> Self:
        """A new handle with the same options."""
        return self._of(table, self._storage_options, self._default_scan_options)

    def _plain(self) -> Self:
        """A new handle without the default scan options."""
        return self._of(self._table, self._storage_options)

    @property
    def uri(self) -> str:
        """The table's folder, or its branch's."""
        return os.fsdecode(self._table.line().uri())

    @property
    def version(self) -> int:
        """The version that this handle reads."""
        return self._table.version()

    def __copy__(self) -> Self:
        return self._at(self._table)

    def __deepcopy__(self, memo: object) -> Self:
        return self._at(self._table)

    def __reduce__(self) -> tuple[Any, ...]:
        line = self._table.line()
        root = os.fsdecode(line.root_uri())
        if _storage.is_in_memory(root):
            raise UnsupportedError("a table in memory cannot be pickled")
        place = (root, self._storage_options, line.is_durable(), line.verifies())
        version = (line.branch(), self.version, self._table.fingerprint())
        return _reopen, (type(self), place, version, self._default_scan_options)


def _reopen(
    cls: type[Handle],
    place: tuple[str, dict[str, str] | None, bool, bool],
    version: tuple[str | None, int, int],
    default_scan_options: dict[str, Any] | None,
) -> Handle:
    branch, number, fingerprint = version
    table = line_at(*place).on_branch(None if branch is None else branch.encode()).open(number)
    if table.fingerprint() != fingerprint:
        raise ConflictError(f"{place[0]}: the table has been replaced since it was opened")
    return cls._of(table, place[1], default_scan_options)
