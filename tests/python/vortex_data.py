"""Runs vortex-data in a child process, since it aborts on some inputs."""

from pathlib import Path

import pyarrow as pa

from child_process import ChildError as VortexDataError
from child_process import ChildProcess

__all__ = ["VortexData", "VortexDataError"]


class VortexData(ChildProcess):
    def read(self, path: Path, columns: list[str] | None = None) -> pa.Table:
        return _from_ipc(self.call(_read, str(path), columns))

    def write(self, table: pa.Table, path: Path, *, compact: bool = False) -> Path:
        self.call(_write, _to_ipc(table), str(path), compact)
        return path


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
