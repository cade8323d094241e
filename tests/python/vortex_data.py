"""Runs vortex-data in a child process, since it aborts on some inputs."""

import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any

import pyarrow as pa


class VortexDataError(Exception):
    """vortex-data raised an exception, panicked or aborted."""


class VortexData:
    """The child is kept between calls, and replaced if it dies."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Runs a module-level function, which should import `vortex` itself."""
        if self._pool is None:
            self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        try:
            return self._pool.submit(_guarded, function, *arguments).result()
        except BrokenProcessPool:
            self.close()
            raise VortexDataError("the process aborted") from None

    def read(self, path: Path, columns: list[str] | None = None) -> pa.Table:
        return _from_ipc(self.call(_read, str(path), columns))

    def write(self, table: pa.Table, path: Path, *, compact: bool = False) -> Path:
        self.call(_write, _to_ipc(table), str(path), compact)
        return path

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown()
            self._pool = None


def _guarded(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except BaseException as error:  # A Rust panic is no Exception, and cannot be pickled.
        raise VortexDataError(f"{type(error).__name__}: {error}") from None


def _read(path: str, columns: list[str] | None) -> bytes:
    import vortex

    return _to_ipc(vortex.open(path).to_arrow(columns).read_all())


def _write(ipc: bytes, path: str, compact: bool) -> None:
    import vortex

    options = vortex.io.VortexWriteOptions
    (options.compact() if compact else options.default()).write(_from_ipc(ipc), path)


def _to_ipc(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


def _from_ipc(ipc: bytes) -> pa.Table:
    return pa.ipc.open_stream(ipc).read_all()
