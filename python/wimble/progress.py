"""Following a write, fragment by fragment."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wimble import _arguments, _storage

if TYPE_CHECKING:
    from wimble._table.pieces import FragmentMetadata

__all__ = ["FileSystemFragmentWriteProgress", "FragmentWriteProgress", "NoopFragmentWriteProgress"]


class FragmentWriteProgress(ABC):
    """Called on the writing thread. If a method raises, the write fails and leaves no file."""

    @abstractmethod
    def begin(self, fragment: FragmentMetadata, **kwargs: Any) -> None:
        """Before a fragment's first row, when it has no file yet."""

    @abstractmethod
    def complete(self, fragment: FragmentMetadata, **kwargs: Any) -> None:
        """Once its file is whole, though not yet committed."""


class NoopFragmentWriteProgress(FragmentWriteProgress):
    def begin(self, fragment: FragmentMetadata, **kwargs: Any) -> None:
        pass

    def complete(self, fragment: FragmentMetadata, **kwargs: Any) -> None:
        pass


class FileSystemFragmentWriteProgress(FragmentWriteProgress):
    """Keeps `fragment_ID.json` in a local folder, and `fragment_ID.in_progress` meanwhile."""

    PROGRESS_EXT = ".in_progress"

    def __init__(self, base_uri: _storage.Path, metadata: Mapping[str, str] | None = None) -> None:
        self._folder = Path(_storage.local_path(base_uri))
        self._metadata = {} if metadata is None else dict(_arguments.mapping("metadata", metadata))

    def begin(self, fragment: FragmentMetadata, **kwargs: Any) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        marker = {"fragment_id": fragment.id, "metadata": self._metadata}
        self._file(fragment, self.PROGRESS_EXT).write_text(json.dumps(marker))
        self._file(fragment, ".json").write_text(json.dumps(fragment.to_json()))

    def complete(self, fragment: FragmentMetadata, **kwargs: Any) -> None:
        self._file(fragment, self.PROGRESS_EXT).unlink(missing_ok=True)

    def _file(self, fragment: FragmentMetadata, suffix: str) -> Path:
        return self._folder / f"fragment_{fragment.id}{suffix}"
