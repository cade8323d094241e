"""Where files live: paths, URLs, buffers and file objects."""

from __future__ import annotations

import io
import os
from _thread import allocate_lock
from collections.abc import Mapping
from typing import IO, TYPE_CHECKING, Any, TypeAlias

from wimble import _arguments, _native
from wimble.errors import InvalidArgumentError, StorageError, UnsupportedError

if TYPE_CHECKING:
    from typing_extensions import TypeIs

Path: TypeAlias = "str | os.PathLike[str] | os.PathLike[bytes]"
StorageOptions: TypeAlias = Mapping[str, str]


def is_path(value: object) -> TypeIs[Path]:
    return isinstance(value, (str, os.PathLike))


_REMOTE_SCHEMES = ("s3://", "s3a://", "http://", "https://")


def is_remote(uri: object) -> bool:
    return isinstance(uri, str) and uri[:8].lower().startswith(_REMOTE_SCHEMES)


def location(uri: Path) -> str:
    """Returns the URL of an object store or a web server as it is, and otherwise a local path."""
    return str(uri) if is_remote(uri) else local_path(uri)


def is_in_memory(uri: object) -> bool:
    return isinstance(uri, str) and uri.startswith("memory://")


def table_location(uri: Path) -> str:
    """As `location`, but a table may also be in memory."""
    return str(uri) if is_in_memory(uri) else location(uri)


def shown(uri: str) -> str:
    """Returns a path or a URL without its password or its query, which may be secret."""
    if not is_remote(uri):
        return uri
    scheme, _, rest = uri.partition("://")
    if scheme.lower().startswith("s3"):
        return f"{scheme}://" if "@" in rest.partition("/")[0] else uri
    return _native.public_url(encode_path(uri), [])


def local_path(location: Path) -> str:
    """Returns the path that a path or a file:// URL names, with ~ expanded."""
    if not is_path(location):
        raise _arguments.wrong_type("a path", "a string or a Path", location)
    path = location if isinstance(location, str) else os.fsdecode(location)
    scheme, separator, rest = path.partition("://")
    if separator and scheme[:1].isalpha() and scheme.replace("+", "").replace("-", "").isalnum():
        path = _path_of_url(scheme, rest)
    if not path or "\0" in path:
        raise InvalidArgumentError(f"{path!r} is not a path")
    return os.path.expanduser(path) if path[0] == "~" else path


def _path_of_url(scheme: str, rest: str) -> str:
    from urllib.parse import unquote_to_bytes

    # The rest of the URL is left out of messages, as it may hold a password.
    if scheme.lower() != "file":
        raise UnsupportedError(f"{scheme}:// URLs are not supported; use a path, s3:// or https://")
    host, slash, path = rest.partition("/")
    if host not in ("", "localhost"):
        raise UnsupportedError("a file:// URL must name no other host")
    return os.fsdecode(unquote_to_bytes(encode_path(slash + path)))


def encode_path(path: str) -> bytes:
    try:
        return os.fsencode(path)
    except UnicodeEncodeError:
        what = "the URL" if is_remote(path) else repr(path)
        raise InvalidArgumentError(f"{what} is not a path") from None


def options(storage_options: object) -> list[tuple[bytes, bytes]]:
    """Returns the options as the engine takes them. No error quotes a value."""
    if storage_options is None:
        return []
    pairs = []
    for key, value in _arguments.mapping("storage_options", storage_options).items():
        if not isinstance(value, str | int):
            raise InvalidArgumentError(f"storage_options[{key!r}] must be a string")
        name = _arguments.text("a key of storage_options", key)
        pairs.append((name, str(value).encode(errors="surrogatepass")))
    return pairs


def refuse_options(storage_options: object) -> None:
    if pairs := options(storage_options):
        keys = ", ".join(key.decode() for key, _ in pairs)
        raise InvalidArgumentError(f"storage_options apply only to object stores; got {keys}")


def destination(uri: Path, storage_options: object) -> tuple[bytes, list[tuple[bytes, bytes]]]:
    """Returns where the engine is to write a file."""
    if not is_remote(uri):
        refuse_options(storage_options)
    return encode_path(location(uri)), options(storage_options)


def name_of(stream: object) -> str:
    name = getattr(stream, "name", None)
    return name if isinstance(name, str) else f"<{type(stream).__name__}>"


def check_stream(name: str, stream: Any, *abilities: str) -> None:
    """Checks that a file object is binary, open, and (as far as it says) readable or the like."""
    if isinstance(stream, io.TextIOBase):
        raise _arguments.wrong_type(name, "opened in binary mode", stream)
    if getattr(stream, "closed", False) is True:
        raise InvalidArgumentError(f"{name} is closed")
    for ability in abilities:
        if hasattr(stream, ability) and not getattr(stream, ability)():
            raise InvalidArgumentError(f"{name} is not {ability}")


class StreamReader:
    """Reads a seekable file object by position, for any number of threads."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._lock = allocate_lock()
        self.name = name_of(stream)
        stream.seek(0, os.SEEK_END)
        self.size = stream.tell()

    def read(self, offset: int, size: int) -> bytes:
        """Returns fewer bytes only at the end of the file."""
        pieces = []
        with self._lock:
            self._stream.seek(offset)
            while size > 0 and (piece := self._stream.read(size)):
                if isinstance(piece, str):
                    raise InvalidArgumentError("source must be opened in binary mode")
                pieces.append(piece)
                size -= len(piece)
        return b"".join(pieces)


def write_all(stream: IO[bytes], data: bytes) -> None:
    """An unbuffered file may take only part of a write; a home-made one may not say how much."""
    while data:
        written: int | None = stream.write(data)
        if written is None and not isinstance(stream, io.RawIOBase):
            return
        if not written:
            raise StorageError(f"{name_of(stream)}: cannot write: it takes no more bytes")
        data = data[written:]
