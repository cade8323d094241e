"""Opening files."""

from __future__ import annotations

import errno
import functools
import io
import os
from collections.abc import Iterable
from typing import IO, TYPE_CHECKING, Any

from wimble import _arguments, _native, _storage
from wimble._device import DeviceBatch
from wimble._scanner import Scannable
from wimble.errors import ConflictError, InvalidArgumentError, NotFoundError, StorageError

if TYPE_CHECKING:
    import pyarrow as pa
    from typing_extensions import Buffer

_BUFFER_NAME = "<buffer>"


class File(Scannable):
    """An open file, from `open_file`. It keeps its contents even if its path is overwritten.

    It works after `fork`. Pickling keeps the path, or the URL and its `storage_options`, or the
    bytes of a file that has neither.
    """

    def __init__(
        self,
        native: _native.File,
        origin: str | memoryview | _storage.StreamReader,
        name: str,
        verify: bool,
        storage_options: _storage.StorageOptions | None = None,
    ) -> None:
        super().__init__(native.source())
        self._contents: tuple[_native.File, Any] | None = (native, origin)
        self._name = name
        self._verify = verify
        self._storage_options = dict(storage_options or {})

    def _opened(self) -> tuple[_native.File, Any]:
        if self._contents is None:
            raise InvalidArgumentError("the file is closed")
        return self._contents

    def close(self) -> None:
        super().close()
        self._contents = None

    @property
    def format(self) -> str:
        """The name of the file's format."""
        return self._opened()[0].format()

    @property
    def metadata(self) -> dict[str, bytes]:
        """The bytes that the writer stored by key."""
        return self._opened()[0].metadata()

    def inspect(self) -> dict[str, Any]:
        """Describes the file and each column's size and encodings, in values that JSON can hold."""
        import json

        report: dict[str, Any] = json.loads(self._opened()[0].inspect())
        return report

    def to_device(
        self,
        columns: _arguments.Columns | None = None,
        row_range: _arguments.Bounds | None = None,
        *,
        schema: pa.Schema | None = None,
        device: int = 0,
        memory_limit: int | None = None,
    ) -> DeviceBatch:
        """Returns the rows that `to_table` would, in GPU memory, decoding them there if it can.

        Args:
            columns: Names. By default, all.
            row_range: The (start, stop) of the rows to read.
            schema: Other layouts for the columns that it names, such as string for string_view.
            device: The GPU, as CUDA numbers them.
            memory_limit: The most bytes to take on the GPU, for the result and the work together.
        """
        return DeviceBatch(
            _native.to_device(
                self._source,
                None if columns is None else _arguments.columns(columns),
                _arguments.row_range(row_range),
                _arguments.schema(schema),
                min(_arguments.count("device", device), 2**31 - 1),
                _arguments.optional_count("memory_limit", memory_limit, 1),
            )
        )

    def __reduce__(self) -> tuple[Any, ...]:
        native, origin = self._opened()
        if isinstance(origin, str):
            return _reopen, (origin, self._verify, native.fingerprint(), self._storage_options)
        contents = (
            origin.tobytes() if isinstance(origin, memoryview) else origin.read(0, origin.size)
        )
        return functools.partial(open_file, verify=self._verify), (contents,)

    def __repr__(self) -> str:
        state = "closed" if self._contents is None else f"{self.format}, {len(self):,} rows"
        return f"<wimble.File {self._name!r}: {state}>"


class FileSet(Scannable):
    """Several files scanned as one, from `open_files`."""

    def __init__(self, files: Iterable[File]) -> None:
        self._files = tuple(_arguments.instances("files", files, File))
        super().__init__(_native.join_files([file._opened()[0] for file in self._files]))

    @property
    def files(self) -> tuple[File, ...]:
        """The files, in the order of their rows."""
        return self._files

    def close(self) -> None:
        super().close()
        for file in self._files:
            file.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return FileSet, (self._files,)

    def __repr__(self) -> str:
        return f"<wimble.FileSet of {len(self._files):,} files>"


def open_file(
    source: _storage.Path | Buffer | IO[bytes],
    *,
    verify: bool = True,
    storage_options: _storage.StorageOptions | None = None,
) -> File:
    """Opens a file, telling its format from its bytes.

    Args:
        source: A path, a URL (s3, http, https or file), a buffer, or a seekable binary file
            object, which must stay open and is read only on the threads that call Wimble.
        verify: Checks the checksums of the data that is read, if the file has them.
        storage_options: Settings for an object store or a web server.
    """
    _arguments.flag("verify", verify)
    if _storage.is_remote(source):
        return _open_urls([str(source)], verify, storage_options)[0]
    if _storage.is_path(source):
        path = _storage.local_path(source)
        _storage.refuse_options(storage_options)
        native = _native.File.from_path(_storage.encode_path(path), verify)
        absolute = path if path[0] == os.sep else os.path.join(os.getcwd(), path)
        return File(native, absolute, path, verify)
    _storage.refuse_options(storage_options)
    if hasattr(source, "read") and hasattr(source, "seek"):
        return _open_stream(source, verify)
    return _open_buffer(source, verify)


def _open_urls(
    urls: list[str], verify: bool, storage_options: _storage.StorageOptions | None
) -> list[File]:
    encoded = [_storage.encode_path(url) for url in urls]
    opened = _native.open_urls(encoded, _storage.options(storage_options), verify)
    return [
        File(native, url, _storage.shown(url), verify, storage_options)
        for native, url in zip(opened, urls, strict=True)
    ]


def _reopen(
    path: str, verify: bool, fingerprint: int, storage_options: _storage.StorageOptions
) -> File:
    file = open_file(path, verify=verify, storage_options=storage_options)
    if file._opened()[0].fingerprint() != fingerprint:
        raise ConflictError(f"{file._name}: the file has been replaced since it was opened")
    return file


def _open_stream(stream: Any, verify: bool) -> File:
    _storage.check_stream("source", stream, "readable", "seekable")
    if type(stream) is io.BytesIO:
        # This shares the bytes too, but unlike getbuffer() it lets the stream be closed.
        return _open_buffer(stream.getvalue(), verify)
    reader = _storage.StreamReader(stream)
    name = _storage.encode_path(reader.name)
    native = _native.File.from_callback(reader.read, reader.size, name, verify)
    return File(native, reader, reader.name, verify)


def _open_buffer(buffer: Any, verify: bool) -> File:
    try:
        view = memoryview(buffer)
    except (TypeError, ValueError):
        expected = "a path, a buffer or a seekable binary file object"
        raise _arguments.wrong_type("source", expected, buffer) from None
    native = _native.File.from_buffer(view, _BUFFER_NAME.encode(), verify)
    return File(native, view, _BUFFER_NAME, verify)


def open_files(
    paths_or_glob: _storage.Path | Iterable[_storage.Path | Buffer | IO[bytes]],
    *,
    verify: bool = True,
    storage_options: _storage.StorageOptions | None = None,
) -> FileSet:
    """Opens many files as one, in the order given, or by name for a glob.

    The first file gives the schema. The others must have the same columns, in any order.
    """
    sources: list[Any]
    if _storage.is_remote(paths_or_glob):
        sources = _expand_url(str(paths_or_glob), storage_options)
    elif _storage.is_path(paths_or_glob):
        sources = _expand(_storage.local_path(paths_or_glob))
    elif isinstance(paths_or_glob, Iterable) and not isinstance(paths_or_glob, bytes):
        sources = list(paths_or_glob)
    else:
        raise _arguments.wrong_type("paths_or_glob", "a glob or a list of paths", paths_or_glob)
    if not sources:
        raise InvalidArgumentError("paths_or_glob is empty")
    if all(map(_storage.is_remote, sources)):
        return FileSet(_open_urls(sources, _arguments.flag("verify", verify), storage_options))
    try:
        return FileSet(
            open_file(each, verify=verify, storage_options=storage_options) for each in sources
        )
    except StorageError as error:
        if not str(error).endswith(os.strerror(errno.EMFILE)):
            raise
        raise StorageError(
            f"cannot keep {len(sources):,} files open: the process may have only "
            f"{os.sysconf('SC_OPEN_MAX'):,} descriptors; raise that limit with `ulimit -n`"
        ) from None


def _expand(pattern: str) -> list[str]:
    import glob

    if os.path.isdir(pattern):
        example = os.path.join(pattern, "*.vortex")
        raise InvalidArgumentError(f"{pattern} is a folder; give a glob such as {example}")
    if os.path.lexists(pattern):
        return [pattern]
    paths = sorted(path for path in glob.glob(pattern, recursive=True) if not os.path.isdir(path))
    if not paths:
        raise NotFoundError(f"no file matches {pattern}")
    return paths


def _expand_url(pattern: str, storage_options: object) -> list[str]:
    """Lists an object store from the last folder before the first wildcard."""
    import re

    wildcard = re.search(r"[*?[]", pattern)
    if wildcard is None or pattern.lower().startswith("http"):
        return [pattern]
    folder = pattern[: pattern.rfind("/", 0, wildcard.start()) + 1]
    names = _native.list_url(_storage.encode_path(folder), _storage.options(storage_options))
    if pattern[len(folder) :] in names:
        return [pattern]
    parts = pattern[len(folder) :].split("/")
    urls = [folder + name for name in names if _matches(name.split("/"), parts)]
    if not urls:
        raise NotFoundError(f"no file matches {pattern}")
    return urls


def _matches(path: list[str], pattern: list[str]) -> bool:
    from fnmatch import fnmatchcase

    if not path or not pattern:
        return path == pattern
    if pattern[0] == "**":
        return any(_matches(path[skip:], pattern[1:]) for skip in range(len(path) + 1))
    return fnmatchcase(path[0], pattern[0]) and _matches(path[1:], pattern[1:])
