"""The workloads of files, through tables. One class serves both libraries, as one API does."""

from __future__ import annotations

import functools
import importlib
from pathlib import Path
from typing import Any

import pyarrow as pa

from sides import Call, Pylance, Side, Ways, sql_of
from tables import Query


class TableSide(Side):
    suffix = ".table"  # One that pylance wrote, at its defaults.

    def __init__(self, module: str, **write_options: object) -> None:
        self._library = importlib.import_module(module)
        importlib.import_module(f"{module}.dataset")  # Wimble would leave it to the first call.
        self._write_options = write_options

    def _at_every_size(self, api: Call) -> Ways:
        return {"": lambda: api}

    def scan(self, path: Path, query: Query, schema: pa.Schema) -> Ways:
        sql = sql_of(query)
        return self._at_every_size(
            lambda **size: self._library.dataset(path).to_table(query.columns, sql, **size)
        )

    def stream(self, path: Path) -> Ways:
        return self._at_every_size(lambda **size: self._library.dataset(path).to_batches(**size))

    def take(self, path: Path, count: int) -> Ways:
        return {"": lambda: self._library.dataset(path).take}

    def write(self, table: pa.Table, path: Path, *, compact: bool = False) -> None:
        self._library.write_dataset(table, path, **self._write_options)

    def read(self, path: Path) -> pa.Table:
        return self._library.dataset(path).to_table()


class WimbleTables(TableSide):
    def __init__(self, suffix: str = ".table", *, durable: bool = False, **options: Any) -> None:
        super().__init__("wimble", durable=durable, **options)
        self.suffix = suffix

    def source(self, path: Path, engine: str) -> Ways:
        def open_() -> Any:
            table = self._library.dataset(path)
            return table.to_polars() if engine == "Polars" else table

        return {"": lambda: open_}


class PylanceTables(TableSide):
    def __init__(self) -> None:
        super().__init__("lance")

    def source(self, path: Path, engine: str) -> Ways:
        import polars

        def open_(batch_size: int) -> Any:
            table = self._library.dataset(path, default_scan_options={"batch_size": batch_size})
            if engine == "Polars":
                return polars.scan_pyarrow_dataset(table, batch_size=batch_size)
            return table

        return self._at_every_size(open_)

    def _at_every_size(self, api: Call) -> Ways:
        return {
            f"batches of {size}": functools.partial(functools.partial, api, batch_size=size)
            for size in Pylance.BATCH_SIZES
        }
