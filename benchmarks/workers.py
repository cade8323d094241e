"""Runs one side of one workload in a process of its own, and times it there."""

from __future__ import annotations

import math
import multiprocessing
import os
import random
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any, Self

import pyarrow as pa

from engines import ENGINE_QUERIES
from sides import Side
from tables import Query, evict, remove, warm

CHECKED_SEED = 0


class Hardship(Enum):
    NONE = ""
    ONE_CORE = "one core"
    AVX2 = "Wimble on AVX2"
    COLD = "cold page cache"


@dataclass(frozen=True)
class Job:
    kind: str  # "scan", "stream", "take", "write", or a key of ENGINE_QUERIES
    rows: Path  # The table as an Arrow file, beside the files that the sides read.
    query: Query = field(default_factory=Query)
    count: int = 0  # Of the rows that a take draws.
    hardship: Hardship = Hardship.NONE

    def table(self) -> pa.Table:
        return pa.ipc.open_file(pa.memory_map(str(self.rows))).read_all()

    def draw(self, row_count: int, source: random.Random) -> list[int]:
        """Ascending, as vortex-data requires."""
        return sorted(source.sample(range(row_count), min(self.count, row_count)))


class Runner:
    """The child's half."""

    def __init__(self, make_side: Callable[[], Side], job: Job) -> None:
        if job.hardship is Hardship.ONE_CORE:
            os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        if job.hardship is Hardship.AVX2:
            os.environ["WIMBLE_ISA"] = "avx2"
        self._side = side = make_side()
        self._job = job
        self._random = random.Random(CHECKED_SEED + 1)
        table = job.table()
        self._row_count = table.num_rows
        self._path = path = job.rows.with_suffix(side.suffix)
        self._written = path.with_name(
            f"written-{multiprocessing.current_process().pid}{side.suffix}"
        )
        if job.kind == "scan":
            self._ways = side.scan(path, job.query, table.schema)
        elif job.kind == "stream":
            self._ways = side.stream(path)
        elif job.kind == "take":
            self._ways = side.take(path, job.count)
        elif job.kind in ENGINE_QUERIES:
            self._ways = side.source(path, ENGINE_QUERIES[job.kind].engine)
        else:
            in_memory = pa.ipc.open_file(pa.OSFile(str(job.rows))).read_all()
            self._ways = side.write_ways(in_memory, self._written)

    def choose(self, way: str) -> None:
        self._way = way
        self._call = call = self._ways[way]()
        if query := ENGINE_QUERIES.get(self._job.kind):
            self._call = lambda: query.run(call())

    def choose_fastest(self, seconds: float) -> str:
        medians: list[float] = []

        def trial(way: str) -> float:
            self.choose(way)
            # A way that is far behind after its second call cannot win.
            times = self.repeat(0, 1 if self._job.kind == "write" else 2)
            if self._job.kind != "write" and min(times) < 1.5 * min(medians, default=math.inf):
                times = times[1:] + self.repeat(seconds, 2)
            medians.append(statistics.median(times))
            return medians[-1]

        fastest = min(self._ways, key=trial) if len(self._ways) > 1 else next(iter(self._ways))
        self.choose(fastest)
        return fastest

    def repeat(self, seconds: float, least: int) -> list[float]:
        """Times at least `least` calls, and more until `seconds` have passed."""
        times: list[float] = []
        total = 0.0
        if self._job.kind != "write":
            warm(self._path)
        while len(times) < least or total < seconds:
            arguments = self._arguments(self._random)
            if self._job.hardship is Hardship.COLD:
                del self._call  # The pages that a handle has mapped would stay.
                evict(self._path)
                self.choose(self._way)
            started = time.perf_counter()
            result = self._call(*arguments)
            if self._job.kind == "stream":
                for _ in result:
                    pass
            times.append(time.perf_counter() - started)
            total += times[-1]
            del result
            remove(self._written)
        return times

    def save_result(self, path: Path) -> None:
        result = self._call(*self._arguments(random.Random(CHECKED_SEED)))
        if self._job.kind == "stream":
            result = pa.Table.from_batches(list(result))
        elif self._job.kind == "write":
            result = self._side.read(self._written)
            remove(self._written)
        with pa.ipc.new_stream(path, result.schema) as writer:
            writer.write_table(result)

    def _arguments(self, source: random.Random) -> tuple[Any, ...]:
        if self._job.kind != "take":
            return ()
        return (self._side.positions(self._job.draw(self._row_count, source)),)


_runner: Any


def _start(make_runner: Callable[..., object], *arguments: object) -> None:
    global _runner
    _runner = make_runner(*arguments)


def _run(method: str, *arguments: Any) -> Any:
    return getattr(_runner, method)(*arguments)


class Worker:
    """The parent's half: calls the methods of a runner in a fresh process."""

    def __init__(self, make_runner: Callable[..., object], *arguments: object) -> None:
        self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        self._pool.submit(_start, make_runner, *arguments).result()

    def __call__(self, method: str, *arguments: Any) -> Any:
        return self._pool.submit(_run, method, *arguments).result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._pool.shutdown()
