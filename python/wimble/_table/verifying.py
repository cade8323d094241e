"""Checking a file or a table in full."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from wimble import _native, _storage
from wimble._table.handle import Handle, line_at
from wimble.errors import CorruptError


@dataclass(frozen=True)
class Problem:
    """One piece of damage. What does not apply is None."""

    file: str
    kind: str
    """One of corrupt and missing; or unsupported or limit, for what could not be checked."""
    message: str
    column: str | None
    rows: tuple[int, int] | None
    """A half-open range of the file's rows, deleted ones counted."""
    fragment: int | None
    version: int | None
    """The newest version that uses the file."""
    branch: str | None

    def __str__(self) -> str:
        parts = [self.file]
        if self.column is not None:
            rows = f", rows {self.rows[0]:,} to {self.rows[1] - 1:,}" if self.rows else ""
            parts.append(f"column '{self.column}'{rows}")
        return ": ".join([*parts, self.message])


@dataclass(frozen=True)
class VerifyReport:
    """What `verify` found. A lone file has no versions."""

    problems: list[Problem]
    newest_version: int | None
    newest_sound_version: int | None
    files: int
    files_without_checksums: int
    """Other writers' files, in which damage that leaves them well formed goes unseen."""

    @property
    def ok(self) -> bool:
        return not self.problems

    def __bool__(self) -> bool:
        return self.ok


def _report(verdict: tuple[Any, ...]) -> VerifyReport:
    problems, *rest = verdict
    return VerifyReport([Problem(*problem) for problem in problems], *rest)


def verify(
    path: _storage.Path, *, storage_options: _storage.StorageOptions | None = None
) -> VerifyReport:
    """Decodes and checks all of a file, or of every version, tag and branch of a table.

    Damage is reported, not raised. A failure of the store is raised, as is `NotFoundError` if
    there is nothing at `path`.
    """
    return _report(_native.verify_file_or_table(line_at(path, storage_options)))


class Verifying(Handle):
    def verify(self) -> VerifyReport:
        """As `wimble.verify`. On a branch, it checks the versions of that branch alone."""
        return _report(_native.verify_table(self._table.line()))

    def validate(self) -> None:
        """Checks this version in full, and raises `CorruptError` at any problem."""
        if problems := _report(_native.verify_version(self._table)).problems:
            more = f" (and {len(problems) - 1:,} more problems)" if problems[1:] else ""
            raise CorruptError(f"{problems[0]}{more}")
