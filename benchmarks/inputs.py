"""The files that the workloads read. Each is made when it is first wanted."""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa

from formats import Format
from sides import Parquet, Side
from tables import Table, load, make


class Inputs:
    def __init__(self, folder: Path, scale: float, reuse: bool) -> None:
        self.folder = folder / f"scale-{scale:g}"
        self._scale = scale
        self._reuse = reuse
        self._made: set[str] = set()

    def make(self, name: str, write: Callable[[Path], object]) -> Path:
        path = make(self.folder / name, write, self._reuse or name in self._made)
        self._made.add(name)
        return path

    def generated(self, table: Table, times: int = 1) -> Path:
        scale = self._scale * times
        return self.make(f"{table.name}-{times}x.parquet", lambda path: table.generate(path, scale))

    def written(self, table: Table, format_: Format) -> Path:
        """Writes the rows for each side, and returns the path of their Arrow file."""
        rows = functools.cache(lambda: load(self.generated(table)))

        def write_arrow(path: Path) -> None:
            with pa.ipc.new_file(path, rows().schema) as writer:
                writer.write_table(rows())

        def write_original(path: Path) -> None:
            format_.original().write_input(rows(), path, compact=table.compact)

        self.make(table.name + format_.original.suffix, write_original)
        self.make(f"{table.name}.parquet", lambda path: Parquet().write(rows(), path))
        return self.make(f"{table.name}.arrow", write_arrow)

    def own(
        self, table: Table, format_: Format, infix: str = ".wimble", **options: str
    ) -> Callable[[], Side]:
        """Wimble as the reader of what it wrote itself."""
        suffix = infix + format_.original.suffix
        side = functools.partial(format_.ours, suffix, **options)
        self.make(table.name + suffix, lambda path: side().write(load(self.generated(table)), path))
        return side
