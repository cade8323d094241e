"""The tables that are measured, their filters, and the files that hold them."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq


class Term(NamedTuple):
    column: str
    operator: str  # A comparison as SQL spells it, or "contains".
    value: Any


class Query(NamedTuple):
    """The rows for which every term holds. Each side spells it in its own way."""

    columns: list[str] | None = None
    terms: tuple[Term, ...] = ()


@dataclass(frozen=True)
class Table:
    name: str
    generate: Callable[[Path, float], None]
    queries: dict[str, Query] = field(default_factory=dict)
    compact: bool = False  # How the original writes it.


def generate_lineitem(path: Path, scale: float) -> None:
    program = Path(sys.executable).with_name("tpchgen-cli")
    command = [program, "parquet", "--scale-factor", str(scale), "--tables", "lineitem", "--stdout"]
    with path.open("wb") as out:
        subprocess.run(command, stdout=out, check=True)


def generate_events(path: Path, scale: float) -> None:
    """Web events: nulls, floats, timestamps, skewed URLs, a list and a struct."""
    import numpy as np

    rows = int(3_000_000 * scale)
    random = np.random.default_rng(0)

    def nulls(share: float) -> Any:
        return random.random(rows) < share

    def choose(words: list[str], count: int, skew: float) -> pa.Array:
        return pa.array(words).take((random.zipf(skew, count) - 1) % len(words))

    sections = ["news", "sport", "shop", "search", "video", "help", "special-offers", "account"]
    pages = pa.array(random.zipf(1.15, rows) % 2_000_000).cast(pa.string())
    hosts = choose([f"https://www.site{n}.example" for n in range(500)], rows, 1.4)
    tag_ends = np.concatenate([[0], random.integers(0, 5, rows).cumsum()]).astype(np.int32)
    start = np.datetime64("2024-01-01", "us").astype(np.int64)
    gaps = random.exponential(365 * 86_400e6 / rows, rows).astype(np.int64)
    place = {
        "latitude": pa.array(random.uniform(-60, 70, rows).round(4)),
        "longitude": pa.array(random.uniform(-180, 180, rows).round(4)),
    }
    columns = {
        "id": np.arange(rows) * 3 + 1,
        "time": pa.array(start + gaps.cumsum(), pa.timestamp("us")),
        "visitor": pa.array(random.zipf(1.2, rows) % 1_000_000, pa.int32(), mask=nulls(0.2)),
        "method": choose(["GET", "POST", "PUT", "HEAD", "DELETE"], rows, 2.0),
        "url": pc.binary_join_element_wise(hosts, choose(sections, rows, 1.3), pages, "/"),
        "price": pa.array(random.lognormal(3, 1, rows).round(2), mask=nulls(0.1)),
        "score": random.standard_normal(rows),
        "cached": pa.array(random.random(rows) < 0.3, mask=nulls(0.05)),
        "tags": pa.ListArray.from_arrays(
            tag_ends, choose([f"tag-{n}" for n in range(200)], int(tag_ends[-1]), 1.5)
        ),
        "place": pa.StructArray.from_arrays(place.values(), list(place), mask=pa.array(nulls(0.3))),
    }
    pq.write_table(pa.table(columns), path, row_group_size=131_072)


LINEITEM = Table(
    "lineitem",
    generate_lineitem,
    {
        "range": Query(
            ["l_extendedprice", "l_discount"],
            (
                Term("l_shipdate", ">=", date(1994, 1, 1)),
                Term("l_shipdate", "<", date(1995, 1, 1)),
                Term("l_discount", ">=", Decimal("0.05")),
                Term("l_discount", "<=", Decimal("0.07")),
                Term("l_quantity", "<", Decimal("24.00")),
            ),
        ),
        "text": Query(
            ["l_orderkey", "l_comment"],
            (Term("l_shipmode", "=", "AIR"), Term("l_comment", "contains", "special")),
        ),
        "key": Query(None, (Term("l_orderkey", "=", 30_017),)),
    },
)

EVENTS = Table(
    "events",
    generate_events,
    {
        "range": Query(
            ["id", "price"],
            (
                Term("time", ">=", datetime(2024, 3, 1)),
                Term("time", "<", datetime(2024, 9, 1)),
                Term("price", ">=", 50.0),
                Term("price", "<=", 80.0),
                Term("score", "<", 0.0),
            ),
        ),
        "text": Query(
            ["id", "url"], (Term("method", "=", "PUT"), Term("url", "contains", "special"))
        ),
        "key": Query(None, (Term("id", "=", 30_001),)),
    },
)

TABLES = {table.name: table for table in (LINEITEM, EVENTS)}


def load(path: Path) -> pa.Table:
    """With plain strings, which is how most tables arrive."""
    table = pq.read_table(path)
    fields = [f.with_type(pa.string()) if f.type == pa.string_view() else f for f in table.schema]
    return table.cast(pa.schema(fields))


def files_of(path: Path) -> list[Path]:
    """A file, or those of a table."""
    return [file for file in (path, *path.rglob("*")) if file.is_file()]


def warm(path: Path) -> None:
    """A virtual machine may take back page cache that has gone unused for some seconds."""
    buffer = bytearray(1 << 20)
    for file in files_of(path):
        with file.open("rb", buffering=0) as opened:
            while opened.readinto(buffer):
                pass


def evict(path: Path) -> None:
    for file in files_of(path):
        with file.open("rb") as opened:
            os.fsync(opened.fileno())
            os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def remove(path: Path) -> None:
    """A file or a table, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def make(path: Path, write: Callable[[Path], object], reuse: bool = True) -> Path:
    """Writes a file unless it is there, so that an interrupted run leaves nothing to reuse."""
    if not (reuse and path.exists()):
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"partial-{path.name}")
        remove(partial)
        write(partial)
        remove(path)
        partial.rename(path)
    return path
