"""Functions that compute new columns, a batch at a time."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from wimble import _arguments, _storage
from wimble.errors import InvalidArgumentError, StorageError

if TYPE_CHECKING:
    import pyarrow as pa

__all__ = ["BatchUDF", "batch_udf"]

_CHECKPOINT_ROWS = 1024


class BatchUDF:
    """What `batch_udf` makes. Calling it calls the function."""

    def __init__(
        self,
        func: Callable[[pa.RecordBatch], Any],
        output_schema: pa.Schema | None = None,
        checkpoint_file: _storage.Path | None = None,
    ) -> None:
        if not callable(func):
            raise _arguments.wrong_type("func", "callable", func)
        self.func = func
        self.output_schema = _arguments.schema(output_schema)
        self.checkpoint_file = (
            None if checkpoint_file is None else _storage.local_path(checkpoint_file)
        )

    def __call__(self, batch: pa.RecordBatch) -> Any:
        return self.func(batch)

    def _apply(self, source: Any, columns: Any, batch_size: int | None) -> Iterator[pa.Table]:
        """Yields a result for each batch of a table or a fragment, and at least one."""
        if self.checkpoint_file is None:
            scanner = source.scanner(columns=columns, batch_size=batch_size)
            yield from map(self._compute, self._batches(scanner))
            return
        batch_size = batch_size or _CHECKPOINT_ROWS
        scanner = source.scanner(columns=columns, batch_size=batch_size, strict_batch_size=True)
        job = repr((source._table.fingerprint(), columns, batch_size, str(self.output_schema)))
        with contextlib.closing(_Checkpoint(self.checkpoint_file, job)) as checkpoint:
            for number, batch in enumerate(self._batches(scanner)):
                result = checkpoint.get(number)
                if result is None:
                    result = self._compute(batch)
                    checkpoint.put(number, result)
                yield result

    def _batches(self, scanner: Any) -> Iterator[pa.RecordBatch]:
        """Where there is no row, only an empty batch can tell the result's schema."""
        import pyarrow as pa

        is_told = self.output_schema is not None
        for batch in scanner.to_batches():
            is_told = True
            yield batch
        if not is_told:
            yield pa.RecordBatch.from_struct_array(pa.nulls(0, pa.struct(scanner.projected_schema)))

    def _compute(self, batch: pa.RecordBatch) -> pa.Table:
        import pyarrow as pa

        from wimble import _data

        result = self.func(batch)
        if _arguments.is_a(result, "pandas", "DataFrame"):
            result = result.reset_index(drop=True)
        schema, batches = _data.to_batches(result, self.output_schema)
        table = pa.Table.from_batches(batches, schema)
        if len(table) != len(batch):
            raise InvalidArgumentError(f"the function gave {len(table)} rows for {len(batch)}")
        return table

    def _remove_checkpoint(self) -> None:
        if self.checkpoint_file is not None:
            with contextlib.suppress(FileNotFoundError):
                os.remove(self.checkpoint_file)


def batch_udf(
    output_schema: pa.Schema | None = None, checkpoint_file: _storage.Path | None = None
) -> Callable[[Callable[[pa.RecordBatch], Any]], BatchUDF]:
    """Decorates a function for `LanceDataset.add_columns`.

    Args:
        output_schema: The types to convert its results to; by default those of the first.
        checkpoint_file: A local file that keeps each result, so that the same call on the same
            version goes on where a failed one stopped. It is removed once the columns are added.
    """
    return lambda function: BatchUDF(function, output_schema, checkpoint_file)


class _Checkpoint:
    """One job's results by batch number, as Arrow streams in an SQLite file."""

    def __init__(self, path: _storage.Path, job: str) -> None:
        import sqlite3

        try:
            self._database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        except sqlite3.Error as error:
            raise StorageError(f"{os.fsdecode(path)}: {error}") from None
        try:
            run = self._database.execute
            run("CREATE TABLE IF NOT EXISTS results (batch INTEGER PRIMARY KEY, job, rows)")
            other = run("SELECT 1 FROM results WHERE job != ? LIMIT 1", (job,)).fetchone()
        except sqlite3.DatabaseError as error:
            self.close()
            raise InvalidArgumentError(f"{os.fsdecode(path)}: not a checkpoint: {error}") from None
        if other is not None:
            self.close()
            raise InvalidArgumentError(
                f"{os.fsdecode(path)}: the checkpoint is of another version, columns or batch size"
            )
        self._job = job

    def get(self, batch: int) -> pa.Table | None:
        import pyarrow as pa

        query = "SELECT rows FROM results WHERE batch = ?"
        found = self._database.execute(query, (batch,)).fetchone()
        return None if found is None else pa.ipc.open_stream(found[0]).read_all()

    def put(self, batch: int, result: pa.Table) -> None:
        import pyarrow as pa

        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, result.schema) as writer:
            writer.write_table(result)
        row = (batch, self._job, memoryview(sink.getvalue()))
        self._database.execute("INSERT INTO results VALUES (?, ?, ?)", row)

    def close(self) -> None:
        self._database.close()
