"""Versions, tags and branches."""

from __future__ import annotations

import builtins
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, Self, TypeAlias, TypedDict

from wimble import _arguments, _native, _storage
from wimble._table.handle import EPOCH, Handle, line_at, string_pairs
from wimble.errors import InvalidArgumentError, NotFoundError, also

# A version's number, a tag, or a branch and a number; None in the pair is main, or the newest.
Reference: TypeAlias = "int | str | tuple[str | None, int | None]"

_MICROSECOND = timedelta(microseconds=1)


class Version(TypedDict):
    version: int
    timestamp: datetime
    metadata: dict[str, str]
    manifest_size: int


def open_reference(line: _native.Line, reference: object) -> _native.Table:
    if isinstance(reference, str):
        return line.open_tag(_arguments.text("tag", reference))
    if isinstance(reference, tuple) and len(reference) == 2:
        branch, reference = reference
        line = line.on_branch(_arguments.optional_text("branch", branch))
    return line.open(_arguments.optional_count("version", reference))


def open_as_of(line: _native.Line, moment: object) -> _native.Table:
    """A time without a zone is local, as those of `versions` are."""
    if isinstance(moment, str):
        try:
            moment = datetime.fromisoformat(moment)
        except ValueError:
            raise InvalidArgumentError(f"asof must be in ISO 8601, not {moment!r}") from None
    if not isinstance(moment, datetime):
        raise _arguments.wrong_type("asof", "a datetime or a string", moment)
    if hasattr(moment, "to_pydatetime"):
        return open_as_of(line, moment.to_pydatetime(warn=False))
    if moment.tzinfo is None:
        moment = moment.astimezone() if 1970 < moment.year < 9999 else moment.replace(tzinfo=UTC)
    # To the end of its microsecond, so that a version's own time finds that version.
    nanos = (moment - EPOCH) // _MICROSECOND * 1000 + 999
    return line.open_as_of(max(-(2**63), min(nanos, 2**63 - 1)))


class History(Handle):
    def versions(
        self, *, offset: int = 0, limit: int | None = None, descending: bool = False
    ) -> list[Version]:
        """Each version's number, local time and counts, oldest first."""
        numbers = self._table.line().versions()
        if _arguments.flag("descending", descending):
            numbers.reverse()
        start = _arguments.count("offset", offset)
        return self._describe(numbers[start:][: _arguments.optional_count("limit", limit)])

    def get_version(self) -> Version:
        """This version's entry in `versions`."""
        for entry in self._describe([self.version]):
            return entry
        raise NotFoundError(f"{self.uri}: version {self.version} has been removed")

    def version_refs(self) -> list[dict[str, int]]:
        """The versions' numbers, without reading their manifests."""
        return [{"version": number} for number in self._table.line().versions()]

    def count_versions(self) -> int:
        return len(self._table.line().versions())

    @property
    def latest_version(self) -> int:
        """The newest version in the store, whichever this handle reads."""
        number = self._table.line().latest_version()
        if number is None:
            raise NotFoundError(f"{self.uri}: no table was found there")
        return number

    def checkout_version(self, version: Reference) -> Self:
        """A new handle, on a version, a tag or a (branch, version) pair."""
        with also(OSError):
            return self._at(open_reference(self._table.line(), version))

    def checkout_latest(self) -> None:
        """Moves this handle to the newest version."""
        self._table = self._table.refresh()

    def restore(self) -> None:
        """Makes a new version with this one's rows and schema."""
        operation = _native.restore_operation(self.version)
        self._table = _native.commit(self._table.refresh(), operation, (), None, None, None)

    @property
    def tags(self) -> Tags:
        return Tags(self)

    @property
    def branches(self) -> Branches:
        return Branches(self)

    def create_branch(
        self,
        branch: str,
        reference: Reference | None = None,
        storage_options: _storage.StorageOptions | None = None,
    ) -> Self:
        """Starts a line of versions that shares the files so far, and returns a handle on it."""
        if storage_options is not None and storage_options != self._storage_options:
            raise InvalidArgumentError("a branch has the storage_options of its table")
        with also(OSError):
            return self._at(
                self._resolve(reference).create_branch(_arguments.text("branch", branch))
            )

    def shallow_clone(
        self,
        target_path: _storage.Path,
        reference: Reference,
        storage_options: _storage.StorageOptions | None = None,
    ) -> Self:
        """Makes a table elsewhere that reads this one's files, which cleanup here does not know."""
        return self._clone(target_path, reference, storage_options, deep=False)

    def deep_clone(
        self,
        target_path: _storage.Path,
        reference: Reference,
        storage_options: _storage.StorageOptions | None = None,
    ) -> Self:
        """Makes a table elsewhere with its own copy of one version's files and indexes."""
        return self._clone(target_path, reference, storage_options, deep=True)

    def _clone(
        self,
        path: _storage.Path,
        reference: Reference,
        options: _storage.StorageOptions | None,
        deep: bool,
    ) -> Self:
        options = self._storage_options if options is None else options
        target = line_at(path, options, self._table.line().is_durable())
        return self._of(self._resolve(reference).clone(target, deep), options)

    def _resolve(self, reference: Reference | None) -> _native.Table:
        return self._table if reference is None else open_reference(self._table.line(), reference)

    def _describe(self, numbers: list[int]) -> list[Version]:
        return [_version_entry(*summary) for summary in self._table.line().summarize(numbers)]


def _version_entry(version: int, nanos: int, manifest_size: int, *counts: int) -> Version:
    fragments, rows, deleted_rows, files, size, deletion_files = counts
    totals = {
        "total_data_file_rows": rows + deleted_rows,
        "total_data_files": files,
        "total_deletion_file_rows": deleted_rows,
        "total_deletion_files": deletion_files,
        "total_files_size": size,
        "total_fragments": fragments,
        "total_rows": rows,
    }
    seconds, rest = divmod(nanos, 10**9)
    return {
        "version": version,
        "timestamp": datetime.fromtimestamp(seconds).replace(microsecond=rest // 1000),
        "metadata": {key: str(total) for key, total in totals.items()},
        "manifest_size": manifest_size,
    }


def _is_ascending(order: str | None) -> bool:
    return order is not None and _arguments.choice("order", order, ("asc", "desc")) == "asc"


def _tag_entry(parts: tuple[Any, ...]) -> dict[str, Any]:
    branch, version, created, updated, manifest_size, metadata = parts
    return {
        "branch": branch,
        "version": version,
        "created_at": _parse_time(created),
        "updated_at": _parse_time(updated),
        "manifest_size": manifest_size,
        "metadata": metadata,
    }


def _parse_time(text: str | None) -> datetime | None:
    try:
        return None if text is None else datetime.fromisoformat(text)
    except ValueError:
        return None


class Tags:
    """Names for versions. Cleanup keeps a version that has one."""

    def __init__(self, dataset: History) -> None:
        self._dataset = dataset
        self._line = dataset._table.line()

    def list(self) -> dict[str, dict[str, Any]]:
        return {name: _tag_entry(parts) for name, parts in self._line.tags().items()}

    def list_ordered(self, order: str | None = None) -> builtins.list[tuple[str, dict[str, Any]]]:
        """By version, newest first unless `order` is "asc"."""
        sign = 1 if _is_ascending(order) else -1
        return sorted(self.list().items(), key=lambda tag: sign * tag[1]["version"])

    def get(self, tag: str) -> dict[str, Any]:
        return _tag_entry(self._line.tag(_arguments.text("tag", tag)))

    def get_version(self, tag: str) -> int:
        return self._line.tag(_arguments.text("tag", tag))[1]

    def create(self, tag: str, reference: Reference | None = None) -> None:
        """By default, on the version that the handle reads."""
        with also(OSError):
            self._dataset._resolve(reference).create_tag(_arguments.text("tag", tag))

    def update(self, tag: str, reference: Reference | None = None) -> None:
        with also(OSError):
            self._dataset._resolve(reference).move_tag(_arguments.text("tag", tag))

    def delete(self, tag: str) -> None:
        self._line.delete_tag(_arguments.text("tag", tag))

    def replace_metadata(self, tag: str, metadata: Mapping[str, str]) -> None:
        self._line.set_tag_metadata(_arguments.text("tag", tag), string_pairs("metadata", metadata))


class Branches:
    """The table's other lines of versions."""

    _KEYS = (
        "parent_branch",
        "branch_identifier",
        "parent_version",
        "create_at",
        "manifest_size",
        "metadata",
    )

    def __init__(self, dataset: History) -> None:
        self._line = dataset._table.line()

    def list(self) -> dict[str, dict[str, Any]]:
        branches = self._line.branches().items()
        return {name: dict(zip(self._KEYS, parts, strict=True)) for name, parts in branches}

    def list_ordered(self, order: str | None = None) -> builtins.list[tuple[str, dict[str, Any]]]:
        """By the version that each started from, newest first unless `order` is "asc"."""
        sign = 1 if _is_ascending(order) else -1
        return sorted(self.list().items(), key=lambda branch: sign * branch[1]["parent_version"])

    def delete(self, branch: str) -> None:
        """Deletes the branch and the files that it wrote."""
        with also(OSError):
            self._line.delete_branch(_arguments.text("branch", branch))

    def replace_metadata(self, branch: str, metadata: Mapping[str, str]) -> None:
        name = _arguments.text("branch", branch)
        self._line.set_branch_metadata(name, string_pairs("metadata", metadata))
