"""Times the sides of a workload in turns, having checked that they give the same rows."""

from __future__ import annotations

import random
import statistics
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import NamedTuple

import pyarrow as pa

from engines import ENGINE_QUERIES
from sides import Side, arrow_filter_of
from workers import CHECKED_SEED, Job, Runner, Worker

_FIRST_CALLS = 3


class Effort(NamedTuple):
    turns: int
    seconds: float  # That a turn lasts at least.


class Timing(NamedTuple):
    seconds: float
    way: str
    schema: pa.Schema  # Of the result.
    result_bytes: int


def compare(sides: Mapping[str, Callable[[], Side]], job: Job, effort: Effort) -> dict[str, Timing]:
    expected = _expected_rows(job)
    with ExitStack() as stack:
        workers = {
            name: stack.enter_context(Worker(Runner, side, job)) for name, side in sides.items()
        }
        ways = {name: run("choose_fastest", effort.seconds / 2) for name, run in workers.items()}
        results = {name: _check(name, run, job, expected) for name, run in workers.items()}
        times: dict[str, list[float]] = {name: [] for name in sides}
        for _ in range(effort.turns):
            for name, run in workers.items():
                times[name] += run("repeat", effort.seconds, 1)
    return {
        name: Timing(statistics.median(times[name]), ways[name], *results[name]) for name in sides
    }


def first_calls(
    sides: Mapping[str, Callable[[], Side]], job: Job, warm: Mapping[str, Timing]
) -> dict[str, Timing]:
    """Each call is in a fresh process that has done its imports, in the way that was fastest."""
    times: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(_FIRST_CALLS):
        for name, side in sides.items():
            with Worker(Runner, side, job) as run:
                run("choose", warm[name].way)
                times[name] += run("repeat", 0, 1)
    return {name: warm[name]._replace(seconds=statistics.median(times[name])) for name in sides}


def _expected_rows(job: Job) -> pa.Table:
    table = job.table()
    if query := ENGINE_QUERIES.get(job.kind):
        return query.run(query.source_of(table))
    if job.kind == "take":
        table = table.take(job.draw(table.num_rows, random.Random(CHECKED_SEED)))
    if job.query.terms:
        table = table.filter(arrow_filter_of(job.query))
    if table.num_rows == 0:
        raise SystemExit("A filter keeps no rows: raise --scale.")
    return table.select(job.query.columns or table.column_names)


def _check(name: str, run: Worker, job: Job, expected: pa.Table) -> tuple[pa.Schema, int]:
    path = job.rows.with_name("result.arrows")
    run("save_result", path)
    found = pa.ipc.open_stream(pa.memory_map(str(path))).read_all()
    path.unlink()
    if found.column_names != expected.column_names or not all(
        column.cast(wanted.type).equals(wanted)
        for column, wanted in zip(found.columns, expected.columns, strict=True)
    ):
        raise SystemExit(f"{name} gave the wrong rows for {job}")
    return found.schema, found.get_total_buffer_size()
