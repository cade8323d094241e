"""Workloads away from the usual ones, where the goal is only to be no slower than the original."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from engines import ENGINE_QUERIES
from tables import EVENTS, LINEITEM, Query, Table, Term, generate_events, generate_lineitem
from workers import Hardship


def _wide(random: Any, scale: float) -> pa.Table:
    rows = int(10_000 * scale)
    makers = [
        lambda: random.integers(0, 1000, rows),
        lambda: random.lognormal(3, 1, rows).round(2),
        lambda: pa.array([f"value-{n}" for n in range(50)]).take(random.integers(0, 50, rows)),
        lambda: pa.array(random.random(rows, np.float32), mask=random.random(rows) < 0.5),
    ]
    return pa.table({f"c{n}": makers[n % len(makers)]() for n in range(2000)})


def _long_text(random: Any, scale: float) -> pa.Table:
    """Documents of about 8 kB, in words of a skewed frequency."""
    letters = random.integers(ord("a"), ord("z") + 1, (30_000, 12), np.uint8)
    words = pa.array([bytes(word[: random.integers(2, 12)]).decode() for word in letters])
    ends = np.append(0, random.lognormal(6.6, 0.9, int(10_000 * scale)).astype(np.int32).cumsum())
    chosen = words.take((random.zipf(1.15, ends[-1]) - 1) % len(words))
    text = pc.binary_join(pa.ListArray.from_arrays(ends.astype(np.int32), chosen), " ")
    return pa.table({"id": np.arange(len(text)), "text": text})


def _nested(random: Any, scale: float) -> pa.Table:
    """Four lists of structs, one within another."""

    def level(rows: int, depth: int) -> pa.Array:
        numbers = pa.array(random.integers(0, 10_000, rows), mask=random.random(rows) < 0.1)
        if depth == 0:
            return numbers
        ends = np.append(0, random.integers(0, 5, rows).cumsum()).astype(np.int32)
        inner = pa.ListArray.from_arrays(ends, level(ends[-1], depth - 1))
        return pa.StructArray.from_arrays([numbers, inner], ["number", "inner"])

    return pa.table({"tree": level(int(200_000 * scale), 4)})


def _one_chunk(random: Any, scale: float) -> pa.Table:
    """vortex-data ends a chunk at about 1 MiB, so a million one-byte values stay in one."""
    return pa.table({f"c{n}": random.integers(0, 60, 1_000_000, np.int8) for n in range(64)})


def _generate(rows: Callable[[Any, float], pa.Table], path: Path, scale: float) -> None:
    pq.write_table(rows(np.random.default_rng(0), scale), path, row_group_size=1 << 20)


def _table(name: str, rows: Callable[[Any, float], pa.Table]) -> Table:
    return Table(name, functools.partial(_generate, rows))


ONE_CHUNK = _table("one-chunk", _one_chunk)
SHAPES = {
    "2,000 columns": _table("wide", _wide),
    "100 rows": Table("tiny", lambda path, _: generate_events(path, 100 / 3_000_000)),
    "long text": _table("long-text", _long_text),
    "deep nesting": _table("nested", _nested),
}
COMPACT = Table("compact", lambda path, scale: generate_lineitem(path, scale / 4), compact=True)
HALF = Query(None, (Term("l_quantity", "<=", Decimal("25.00")),))


class Corner(NamedTuple):
    title: str
    table: Table
    job: dict[str, Any]  # The arguments of a Job, but for its rows.
    needs_table: bool = False  # pylance's files cannot do it.


def _shapes() -> Iterator[Corner]:
    for title, table in SHAPES.items():
        yield Corner(f"Scan, {title}", table, {"kind": "scan"})
        yield Corner(f"Take 1, {title}", table, {"kind": "take", "count": 1})
        yield Corner(f"Write, {title}", table, {"kind": "write"})
    yield Corner("Scan, compact", COMPACT, {"kind": "scan"})
    yield Corner("Take 1, compact", COMPACT, {"kind": "take", "count": 1})
    yield Corner("Filter that keeps half", LINEITEM, {"kind": "scan", "query": HALF})


def _hardships() -> Iterator[Corner]:
    for hardship in (Hardship.ONE_CORE, Hardship.AVX2, Hardship.COLD):
        scan = {"kind": "scan", "hardship": hardship}
        yield Corner(f"Scan, {hardship.value}", EVENTS, scan)
        yield Corner(f"Filter, {hardship.value}", EVENTS, scan | {"query": EVENTS.queries["range"]})
    cold_take = {"kind": "take", "count": 100, "hardship": Hardship.COLD}
    yield Corner("Take 100, cold page cache", EVENTS, cold_take)


# By the names that --only takes.
CORNERS = {
    "shapes": list(_shapes()),
    "hardships": list(_hardships()),
    "engines": [Corner(name, LINEITEM, {"kind": name}, True) for name in ENGINE_QUERIES],
}
