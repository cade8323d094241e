"""Writing one file."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import IO, TYPE_CHECKING, Any, Literal

from wimble import _arguments, _config, _native, _storage
from wimble.errors import InvalidArgumentError

if TYPE_CHECKING:
    import pyarrow as pa


def write_file(
    data: Any,
    dest: _storage.Path | IO[bytes],
    *,
    format: Literal["vortex", "lance"] | None = None,
    schema: pa.Schema | None = None,
    compact: bool = False,
    edition: str | Sequence[str] | None = "default",
    target: Literal["cpu", "cuda"] = "cpu",
    version: str = "stable",
    durable: bool | None = None,
    metadata: Mapping[str, bytes | str] | None = None,
    storage_options: _storage.StorageOptions | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> None:
    """Streams `data` into one file. At a path, the file appears whole or not at all.

    Args:
        data: Anything with `__arrow_c_stream__` or `__arrow_c_array__`, a pandas frame, a dict of
            columns, a list of dicts, or an iterable of record batches.
        dest: A path, an s3:// URL, or a binary file object, which is flushed and left open.
        format: By default from the path's suffix, and "vortex" for a file object.
        schema: The types to convert `data` to.
        compact: Trades speed for size.
        edition: The Vortex editions whose encodings may be used, or None for no restriction.
        target: "cuda" keeps to the encodings that a GPU decodes.
        version: The Lance file version: "2.0", "2.1" or "2.2", which is "stable".
        durable: Syncs a path before returning. True by default, unless WIMBLE_DURABLE=0.
        metadata: Bytes to store by key; see `File.metadata`.
        storage_options: Settings for an object store.
        progress: Called now and then with the rows and the bytes written so far.
    """
    from wimble import _data

    if _storage.is_path(dest):
        uri, store_options = _storage.destination(dest, storage_options)
        path = _storage.encode_path(_storage.shown(_storage.location(dest)))
    elif hasattr(dest, "write"):
        _storage.refuse_options(storage_options)
        _storage.check_stream("dest", dest, "writable")
        if durable:
            raise InvalidArgumentError("durable applies only to a path, not to a file object")
        path, format = b"", format or "vortex"
    else:
        raise _arguments.wrong_type("dest", "a path or a binary file object", dest)
    sync = _config.is_durable(durable)
    options = _native.WriteOptions.make(
        format=_arguments.optional_text("format", format),
        path=path,
        compact=_arguments.flag("compact", compact),
        editions=_editions(edition),
        for_cuda=_arguments.choice("target", target, ("cpu", "cuda")) == "cuda",
        version=_arguments.text("version", version),
        metadata=_metadata(metadata),
        progress=_arguments.callback("progress", progress),
    )

    schema, batches = _data.to_batches(data, _arguments.schema(schema))
    if _storage.is_path(dest):
        _native.write_to_path(schema, batches, options, uri, store_options, sync)
    else:
        write = functools.partial(_storage.write_all, dest)
        _native.write_to_callback(schema, batches, options, write)
        if hasattr(dest, "flush"):
            dest.flush()


def _editions(edition: object) -> list[bytes] | None:
    if edition is None:
        return None
    names = edition if isinstance(edition, list | tuple) else [edition]
    return [_arguments.text("edition", name) for name in names]


def _metadata(metadata: object) -> list[tuple[bytes, bytes]]:
    if metadata is None:
        return []
    return [
        (_arguments.text("a metadata key", key), _metadata_value(key, value))
        for key, value in _arguments.mapping("metadata", metadata).items()
    ]


def _metadata_value(key: str, value: object) -> bytes:
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    if isinstance(value, str):
        return _arguments.text(f"metadata[{key!r}]", value)
    raise _arguments.wrong_type(f"metadata[{key!r}]", "bytes or a string", value)
