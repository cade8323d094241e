"""What each library does for each kind of workload.

A side offers one or more ways to do a job, by name. The harness tries them all, and measures the
fastest. A way is a function that does its set-up and returns the call to time.
"""

from __future__ import annotations

import functools
import itertools
import operator
import shutil
from collections.abc import Callable, Iterable
from datetime import date, datetime
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from tables import Query, Term

Call = Callable[..., Any]
Ways = dict[str, Callable[[], Call]]

_COMPARE = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">=": operator.ge}


def sql_of(query: Query) -> str | None:
    def spell(term: Term) -> str:
        if term.operator == "contains":
            return f"{term.column} LIKE '%{term.value}%'"
        quoted = {str: "'{}'", date: "date '{}'", datetime: "timestamp '{}'"}
        literal = quoted.get(type(term.value), "{}").format(term.value)
        return f"{term.column} {term.operator} {literal}"

    return " AND ".join(map(spell, query.terms)) or None


def arrow_filter_of(query: Query) -> pc.Expression | None:
    def spell(term: Term) -> pc.Expression:
        if term.operator == "contains":
            return pc.match_substring(pc.field(term.column), term.value)
        return _COMPARE[term.operator](pc.field(term.column), term.value)

    return functools.reduce(operator.and_, map(spell, query.terms)) if query.terms else None


def for_engine(file: Any, engine: str) -> Any:
    return file.to_polars() if engine == "Polars" else file.to_dataset()


def with_zstd(table: pa.Table) -> pa.Table:
    """Asks pylance for its smallest files."""
    keys = ("lance-encoding:compression", "lance-encoding:dict-values-compression")
    fields = [field.with_metadata(dict.fromkeys(keys, "zstd")) for field in table.schema]
    return pa.table(table.columns, pa.schema(fields))


class Side:
    """`scan` gives a table, `stream` batches, and `take` a table for the positions passed."""

    suffix: str  # Of the files that it reads and writes.

    def scan(self, path: Path, query: Query, schema: pa.Schema) -> Ways:
        return {}

    def stream(self, path: Path) -> Ways:
        return {}

    def take(self, path: Path, count: int) -> Ways:
        return {}

    def positions(self, rows: list[int]) -> Any:
        """Ascending positions, in the form that `take` likes best. This is not timed."""
        return rows

    def write(self, table: pa.Table, path: Path, *, compact: bool = False) -> None:
        raise NotImplementedError

    def write_input(self, table: pa.Table, path: Path, *, compact: bool = False) -> None:
        """Writes the file that reads are timed on."""
        self.write(table, path, compact=compact)

    def source(self, path: Path, engine: str) -> Ways:
        """Opens the rows for "DuckDB" or "Polars"."""
        return {}

    def write_ways(self, table: pa.Table, path: Path) -> Ways:
        return {"": lambda: lambda: self.write(table, path)}

    def read(self, path: Path) -> pa.Table:
        raise NotImplementedError


class Wimble(Side):
    """Always at its defaults."""

    def __init__(
        self, suffix: str = ".vortex", *, threads: int | None = None, durable: bool = False
    ) -> None:
        import wimble

        wimble.configure(threads=threads)
        self.suffix = suffix
        self._wimble = wimble
        self._durable = durable

    def scan(self, path: Path, query: Query, schema: pa.Schema) -> Ways:
        sql = sql_of(query)
        return {"": lambda: lambda: self._wimble.open_file(path).to_table(query.columns, sql)}

    def stream(self, path: Path) -> Ways:
        return {"": lambda: lambda: self._wimble.open_file(path).to_batches()}

    def take(self, path: Path, count: int) -> Ways:
        return {"": lambda: self._wimble.open_file(path).take}

    def source(self, path: Path, engine: str) -> Ways:
        return {"": lambda: lambda: for_engine(self._wimble.open_file(path), engine)}

    def write(self, table: pa.Table, path: Path, *, compact: bool = False) -> None:
        self._wimble.write_file(table, path, compact=compact, durable=self._durable)

    def read(self, path: Path) -> pa.Table:
        return self._wimble.open_file(path).to_table()


class VortexData(Side):
    suffix = ".vortex"

    def __init__(self) -> None:
        import vortex

        self._vortex = vortex

    def _at_every_setting(self, path: Path, **apis: Callable[[Call], Call]) -> Ways:
        """Each API is given a function that opens the file, and returns the call to time."""

        def set_up(api: Callable[[Call], Call], memory_map: bool, workers: int) -> Call:
            self._vortex.set_worker_threads(workers)
            return api(lambda: self._vortex.open(str(path), memory_map=memory_map))

        return {
            f"{name}, memory_map={memory_map}, {workers} workers": functools.partial(
                set_up, api, memory_map, workers
            )
            for (name, api), memory_map, workers in itertools.product(
                apis.items(), (False, True), (0, 1, 2)
            )
        }

    def _filter_of(self, query: Query, schema: pa.Schema) -> Any:
        from vortex import expr
        from vortex.arrow.expression import arrow_to_vortex

        def spell(term: Term) -> Any:
            if term.operator == "contains":
                return expr.like(expr.column(term.column), f"%{term.value}%")
            field = schema.field(term.column)
            literal = pa.scalar(term.value, field.type)
            comparison = _COMPARE[term.operator](pc.field(term.column), literal)
            return arrow_to_vortex(comparison, pa.schema([field]))

        return expr.and_collect(map(spell, query.terms))

    def scan(self, path: Path, query: Query, schema: pa.Schema) -> Ways:
        columns, where = query.columns, self._filter_of(query, schema)
        return self._at_every_setting(
            path,
            to_arrow=lambda open_: lambda: open_().to_arrow(columns, expr=where).read_all(),
            scan=lambda open_: lambda: open_().scan(columns, expr=where).to_arrow().read_all(),
        )

    def stream(self, path: Path) -> Ways:
        return self._at_every_setting(
            path,
            to_arrow=lambda open_: lambda: open_().to_arrow(),
            scan=lambda open_: lambda: open_().scan().to_arrow(),
        )

    def take(self, path: Path, count: int) -> Ways:
        def to_arrow(open_: Call) -> Call:
            file = open_()
            return lambda rows: file.to_arrow(indices=rows[1]).read_all()

        def scan(open_: Call) -> Call:
            file = open_()
            return lambda rows: file.scan(indices=rows[1]).to_arrow().read_all()

        def repeated_scan(open_: Call) -> Call:
            execute = open_().to_repeated_scan().execute
            return lambda rows: execute(row_range=(rows[0], rows[0] + 1)).to_arrow().read_all()

        for_one_row = {"repeated_scan": repeated_scan} if count == 1 else {}
        return self._at_every_setting(path, to_arrow=to_arrow, scan=scan, **for_one_row)

    def source(self, path: Path, engine: str) -> Ways:
        return self._at_every_setting(path, file=lambda open_: lambda: for_engine(open_(), engine))

    def positions(self, rows: list[int]) -> Any:
        return rows[0], self._vortex.array(pa.array(rows, pa.uint64()))

    def write(self, table: pa.Table, path: Path, *, compact: bool = False) -> None:
        options = self._vortex.io.VortexWriteOptions
        (options.compact() if compact else options.default()).write(table, str(path))

    def write_ways(self, table: pa.Table, path: Path) -> Ways:
        def set_up(workers: int) -> Call:
            self._vortex.set_worker_threads(workers)
            return lambda: self.write(table, path)

        return {f"{workers} workers": functools.partial(set_up, workers) for workers in (0, 1, 2)}

    def read(self, path: Path) -> pa.Table:
        return self._vortex.open(str(path)).to_arrow().read_all()


class Pylance(Side):
    """Its file reader cannot filter, so each input is also the one data file of a table."""

    suffix = ".lance"
    BATCH_SIZES = (8192, 65_536)

    def __init__(self) -> None:
        import lance
        import lance.file

        self._lance = lance

    def _table_of(self, path: Path) -> Path:
        return path.with_name(f"{path.stem.removeprefix('partial-')}-table")

    def _at_every_size(self, **apis: Callable[[int], Any]) -> Ways:
        def set_up(api: Callable[[int], Any], size: int) -> Call:
            return lambda: api(size)

        return {
            f"{name}, batches of {size}": functools.partial(set_up, api, size)
            for (name, api), size in itertools.product(apis.items(), self.BATCH_SIZES)
        }

    def _read_all(self, path: Path, size: int) -> Any:
        return self._lance.file.LanceFileReader(str(path)).read_all(batch_size=size)

    def scan(self, path: Path, query: Query, schema: pa.Schema) -> Ways:
        def dataset(size: int) -> pa.Table:
            opened = self._lance.dataset(self._table_of(path))
            return opened.to_table(query.columns, sql_of(query), batch_size=size)

        if query.terms:
            return self._at_every_size(dataset=dataset)
        return self._at_every_size(
            dataset=dataset, file=lambda size: self._read_all(path, size).to_table()
        )

    def stream(self, path: Path) -> Ways:
        table = self._table_of(path)
        return self._at_every_size(
            dataset=lambda size: self._lance.dataset(table).to_batches(batch_size=size),
            file=lambda size: self._read_all(path, size).to_batches(),
        )

    def take(self, path: Path, count: int) -> Ways:
        def file() -> Call:
            reader = self._lance.file.LanceFileReader(str(path))
            return lambda rows: reader.take_rows(rows).to_table()

        return {"dataset": lambda: self._lance.dataset(self._table_of(path)).take, "file": file}

    def write(self, table: pa.Table, path: Path, *, compact: bool = False) -> None:
        self._write_file(with_zstd(table) if compact else table, path, self.BATCH_SIZES[-1])

    def _write_file(self, table: pa.Table, path: Path, size: int) -> None:
        with self._lance.file.LanceFileWriter(str(path), table.schema, version="2.2") as writer:
            for batch in table.to_batches(size):
                writer.write_batch(batch)

    def write_input(self, table: pa.Table, path: Path, *, compact: bool = False) -> None:
        table = with_zstd(table) if compact else table
        folder = self._table_of(path)
        shutil.rmtree(folder, ignore_errors=True)
        self._lance.write_dataset(table, folder, max_rows_per_file=len(table))
        (data_file,) = (folder / "data").iterdir()
        path.unlink(missing_ok=True)
        path.hardlink_to(data_file)

    def write_ways(self, table: pa.Table, path: Path) -> Ways:
        return self._at_every_size(file=functools.partial(self._write_file, table, path))

    def read(self, path: Path) -> pa.Table:
        return self._read_all(path, self.BATCH_SIZES[-1]).to_table()


class Parquet(Side):
    """With zstd, through pyarrow, or through DuckDB where that is faster."""

    suffix = ".parquet"

    def __init__(self) -> None:
        import duckdb

        self._duckdb = duckdb.connect()

    def scan(self, path: Path, query: Query, schema: pa.Schema) -> Ways:
        where = arrow_filter_of(query)
        ways: Ways = {"pyarrow": lambda: lambda: ds.dataset(path).to_table(query.columns, where)}
        if query.terms:
            columns = ", ".join(query.columns or "*")
            sql = f"SELECT {columns} FROM read_parquet(?) WHERE {sql_of(query)}"
            ways["DuckDB"] = lambda: lambda: self._duckdb.execute(sql, [str(path)]).to_arrow_table()
        return ways

    def stream(self, path: Path) -> Ways:
        def batches() -> Iterable[pa.RecordBatch]:
            return pq.ParquetFile(path).iter_batches()

        return {"pyarrow": lambda: batches}

    def take(self, path: Path, count: int) -> Ways:
        return {"pyarrow": lambda: ds.dataset(path).take}

    def write(self, table: pa.Table, path: Path, *, compact: bool = False) -> None:
        pq.write_table(table, path, compression="zstd", row_group_size=131_072)

    def read(self, path: Path) -> pa.Table:
        return pq.read_table(path)
