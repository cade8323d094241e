"""Cleanup, dropping a table, and the way to `optimize` and `stats`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from wimble import _arguments, _native, _storage
from wimble._table.handle import Handle, line_at, nanoseconds
from wimble._table.stats import LanceStats, inspect
from wimble._unsupported import Unsupported, refuse
from wimble.errors import NotFoundError, also
from wimble.optimize import DatasetOptimizer


@dataclass(frozen=True)
class CleanupStats:
    bytes_removed: int
    old_versions: int
    data_files_removed: int
    transaction_files_removed: int
    index_files_removed: int
    deletion_files_removed: int
    failed_deletes: int


@dataclass(frozen=True)
class CleanupCandidateFile:
    path: str
    kind: str
    unverified: bool  # No manifest names it.
    size_bytes: int


@dataclass(frozen=True)
class CleanupReferencedBranch:
    name: str
    referenced_version: int
    cleanup_candidate: bool = False  # Each branch is cleaned only through a handle of its own.


@dataclass(frozen=True)
class CleanupExplanation:
    read_version: int
    stats: CleanupStats
    candidate_files: list[CleanupCandidateFile]
    candidate_files_truncated: bool
    candidate_file_limit: int
    referenced_branches: list[CleanupReferencedBranch]
    warnings: list[str]


class Upkeep(Handle):
    @property
    def optimize(self) -> DatasetOptimizer:
        return DatasetOptimizer(self)

    @property
    def stats(self) -> LanceStats:
        return LanceStats(self)

    def inspect(self) -> dict[str, Any]:
        """A JSON-ready account of this version: its fragments, and the size of each column."""
        return inspect(self)

    def cleanup_old_versions(
        self,
        older_than: timedelta | None = None,
        retain_versions: int | None = None,
        *,
        delete_unverified: bool = False,
        error_if_tagged_old_versions: bool = True,
        delete_rate_limit: int | None = None,
        versions: Iterable[int] | None = None,
        delete_concurrency: int | None = None,
        keep_one: object = None,
        policy: object = None,
        progress: Callable[[int, int], object] | None = None,
    ) -> CleanupStats:
        """Removes old versions of this handle's branch, and the files that only they need.

        A version goes only if it meets each of `older_than`, `retain_versions` and `versions` that
        is given; with none, if it is two weeks old. The newest stays, and so does any that a tag
        names or a branch began at.

        Args:
            older_than: The least age of a version that goes.
            retain_versions: This many of the newest stay.
            delete_unverified: Also removes files that no version names and that are under a week
                old. Safe only while nothing else is writing to the table.
            error_if_tagged_old_versions: Fails, before removing anything, if a version would go
                but for its tag.
            delete_rate_limit: The most files to delete in a second.
            versions: Only these may go.
            delete_concurrency: Unused: `wimble.configure` sets the threads.
            progress: Called with the files done and their total.
        """
        refuse(keep_one=keep_one, policy=policy)
        return self._clean_up(
            older_than,
            retain_versions,
            versions,
            delete_unverified,
            error_if_tagged_old_versions,
            dry_run=False,
            rate=delete_rate_limit,
            progress=progress,
        ).stats

    def explain_cleanup_old_versions(
        self,
        older_than: timedelta | None = None,
        retain_versions: int | None = None,
        *,
        delete_unverified: bool = False,
        error_if_tagged_old_versions: bool = True,
        delete_rate_limit: int | None = None,
        versions: Iterable[int] | None = None,
        include_files: bool = False,
        max_files: int = 1000,
        keep_one: object = None,
        policy: object = None,
    ) -> CleanupExplanation:
        """What `cleanup_old_versions` would remove, with up to `max_files` of it if asked."""
        refuse(keep_one=keep_one, policy=policy)
        return self._clean_up(
            older_than,
            retain_versions,
            versions,
            delete_unverified,
            error_if_tagged_old_versions,
            dry_run=True,
            include_files=_arguments.flag("include_files", include_files),
            max_files=_arguments.count("max_files", max_files, 1),
        )

    @staticmethod
    def drop(
        base_uri: _storage.Path,
        storage_options: _storage.StorageOptions | None = None,
        ignore_not_found: bool | None = None,
    ) -> None:
        """Deletes a table, and anything else in its folder. Refuses a folder that is no table."""
        try:
            _native.drop_table(line_at(base_uri, storage_options))
        except NotFoundError:
            if not ignore_not_found:
                raise

    expire_versions = Unsupported(advice="use cleanup_old_versions")
    explain_expire_versions = Unsupported(advice="use cleanup_old_versions")

    def _clean_up(
        self,
        older_than: timedelta | None,
        retain_versions: int | None,
        versions: Iterable[int] | None,
        delete_unverified: bool,
        fail_if_tagged: bool,
        *,
        dry_run: bool,
        rate: int | None = None,
        progress: Callable[[int, int], object] | None = None,
        include_files: bool = False,
        max_files: int = 0,
    ) -> CleanupExplanation:
        with also(OSError):
            newest, files, failed, branches = _native.clean_up(
                self._table.line(),
                None if older_than is None else nanoseconds("older_than", older_than) // 1000,
                _arguments.optional_count("retain_versions", retain_versions),
                None if versions is None else _arguments.counts("versions", versions),
                _arguments.flag("delete_unverified", delete_unverified),
                _arguments.flag("error_if_tagged_old_versions", fail_if_tagged),
                dry_run,
                _arguments.optional_count("delete_rate_limit", rate),
                _arguments.callback("progress", progress),
            )
        counts = Counter(kind for _, kind, _, _ in files)
        stats = CleanupStats(
            bytes_removed=sum(size for _, _, _, size in files),
            old_versions=counts["manifest"],
            data_files_removed=counts["data"],
            transaction_files_removed=counts["transaction"],
            index_files_removed=counts["index"],
            deletion_files_removed=counts["deletion"],
            failed_deletes=failed,
        )
        listed = files[:max_files] if include_files else []
        return CleanupExplanation(
            read_version=newest,
            stats=stats,
            candidate_files=[
                CleanupCandidateFile(f"{self.uri}/{file[0]}", *file[1:]) for file in listed
            ],
            candidate_files_truncated=include_files and len(files) > max_files,
            candidate_file_limit=max_files,
            referenced_branches=[CleanupReferencedBranch(*branch) for branch in branches],
            warnings=[],
        )
