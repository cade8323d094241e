"""Converts a table to Vortex and queries it, showing each command, then prints sizes and times.

Usage: demo.py [FILE]    By default the table is TPC-H lineitem at scale 1.
"""

import os
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa

import wimble
from tables import generate_lineitem, make

FOLDER = Path(os.path.relpath(Path(__file__).resolve().parents[1] / "build" / "demo"))


def command(*arguments: object) -> None:
    words = [str(argument) for argument in arguments]
    shown = [f'"{word}"' if "'" in word else shlex.quote(word) for word in words]
    print(f"\n$ wimble {' '.join(shown)}", flush=True)
    if status := subprocess.run([sys.executable, "-m", "wimble", *words]).returncode:
        sys.exit(status)


def some_filter(file: wimble.File) -> str | None:
    """Looks for the middle row's value in a column of integers, if there is one."""
    for field in file.schema:
        if len(file) and pa.types.is_integer(field.type) and "`" not in field.name:
            value = file.take([len(file) // 2], [field.name]).column(0)[0].as_py()
            return f"`{field.name}` " + ("IS NULL" if value is None else f"= {value}")
    return None


def show_time(title: str, call: Callable[[], pa.Table]) -> None:
    times = []
    for _ in range(5):
        started = time.perf_counter()
        rows = call().num_rows
        times.append(time.perf_counter() - started)
    print(f"  {title:<24}{1000 * statistics.median(times):>12,.2f} ms{rows:>14,} rows")


def main(given: str | None = None) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    if given is None:
        print("Generating TPC-H lineitem at scale 1", flush=True)
        source = make(FOLDER / "lineitem.parquet", lambda path: generate_lineitem(path, 1))
    else:
        source = Path(given).expanduser()
    path = FOLDER / f"{source.stem}.vortex"
    command("convert", source, path)
    command("inspect", path)

    file = wimble.open_file(path)
    if given is None:
        columns, where = ["l_orderkey", "l_comment"], "l_quantity < 24 AND l_shipmode = 'AIR'"
    else:
        columns, where = file.schema.names[:4], some_filter(file)
    filtering = ["--filter", where] if where else []
    command("scan", path, "--columns", ",".join(columns), *filtering, "--limit", 5)
    command("scan", path, *filtering, "--count")

    print("\nSizes")
    plain_bytes = sum(batch.nbytes for batch in file.to_batches())
    sizes = [
        ("in memory, as Arrow", plain_bytes),
        *((p.name, p.stat().st_size) for p in (source, path)),
    ]
    for title, size_bytes in sizes:
        print(f"  {title:<24}{size_bytes / 1e6:>12,.2f} MB")

    print("\nTimes from Python (median of 5)")
    if plain_bytes < 4e9:
        show_time("open, and read it all", lambda: wimble.open_file(path).to_table())
    show_time("open, and run the scan", lambda: wimble.open_file(path).to_table(columns, where))
    if len(file):
        show_time("take one row", lambda: file.take([len(file) // 3]))


if __name__ == "__main__":
    main(*sys.argv[1:])
