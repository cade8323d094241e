"""Sizes on disk, and peaks of memory."""

from __future__ import annotations

import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from formats import Format
from inputs import Inputs
from report import Report, milliseconds, verdict
from sides import Parquet, Side
from tables import LINEITEM, Table, load

REAL_TABLES = Path(__file__).resolve().parents[2] / "shared" / "data" / "real"
WORST_SIZE_GOAL = 1.25
TIME_GROWTH_GOAL = 12.5  # Ten times the work, and room for the processor's caches.
MEMORY_GROWTH_GOAL = 1.1

# Prints the seconds and the peak resident memory of a statement. The kernel's usual figure for a
# child includes its parent's.
MEASURE = """
import re, sys, time, wimble, wimble.cli
source, converted = sys.argv[2:]
started = time.perf_counter()
exec(sys.argv[1])
print(time.perf_counter() - started)
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
STREAMING = {
    "Convert from Parquet": "assert not wimble.cli.run(['convert', source, converted])",
    "Stream every batch": "for _ in wimble.open_file(converted).to_batches(): pass",
    "Count by a filter": "wimble.open_file(converted).count_rows(\"l_comment LIKE '%special%'\")",
}


def report_tenfold(inputs: Inputs) -> None:
    def measure(statement: str, times: int) -> tuple[float, int]:
        paths = inputs.generated(LINEITEM, times), inputs.folder / f"converted-{times}x.vortex"
        command = [sys.executable, "-c", MEASURE, statement, *paths]
        printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
        seconds, kibibytes = printed.split()[-2:]
        return float(seconds), 1024 * int(kibibytes)

    headings = "Time", "At 10x", "Goal", "Peak memory", "At 10x", "Goal"
    report = Report("lineitem as Vortex, at ten times the rows", "Workload", *headings)
    for title, statement in STREAMING.items():
        (time, peak), (longer, higher) = measure(statement, 1), measure(statement, 10)
        report.row(
            title,
            milliseconds(time),
            milliseconds(longer),
            verdict(f"{TIME_GROWTH_GOAL}x", longer <= TIME_GROWTH_GOAL * time),
            f"{peak / 1e6:.0f} MB",
            f"{higher / 1e6:.0f} MB",
            verdict(f"{MEMORY_GROWTH_GOAL}x", higher <= MEMORY_GROWTH_GOAL * peak),
        )
    for path in inputs.folder.glob("converted-*"):
        path.unlink()


def _tables_to_size(inputs: Inputs, tables: list[Table]) -> Iterator[tuple[str, pa.Table]]:
    for table in tables:
        yield table.name, load(inputs.generated(table))
    real = sorted(REAL_TABLES.glob("*.parquet"))
    for path in real:
        yield path.stem, load(path)
    if not real:
        print("The real tables are left out: ../shared/data/real is absent.", file=sys.stderr)


def report_sizes(inputs: Inputs, format_: Format, tables: list[Table]) -> None:
    if format_.mean_size_goals is None:
        return

    def size(side: Side, table: pa.Table, compact: bool = False) -> int:
        path = inputs.folder / f"sized{side.suffix}"
        side.write(table, path, compact=compact)
        size_bytes = path.stat().st_size
        path.unlink()
        return size_bytes

    ours, theirs, parquet = format_.wimble()(), format_.original(), Parquet()
    plain = "Wimble", format_.original_name, "Ratio"
    compacted = "Wimble compact", "Their compact", "Ratio"
    report = Report(f"Size as {format_.name}, in kB", "Table", *plain, *compacted, "Parquet")
    ratios: dict[bool, list[float]] = {False: [], True: []}
    for name, table in _tables_to_size(inputs, tables):
        cells = []
        for compact, found in ratios.items():
            mine, other = size(ours, table, compact), size(theirs, table, compact)
            found.append(mine / other)
            cells += [f"{mine / 1000:,.0f}", f"{other / 1000:,.0f}", f"{mine / other:.3f}"]
        report.row(name, *cells, f"{size(parquet, table) / 1000:,.0f}")
    summaries = (
        ("Geometric mean", statistics.geometric_mean, format_.mean_size_goals),
        ("Worst", max, [goal and WORST_SIZE_GOAL for goal in format_.mean_size_goals]),
    )
    for title, summarize, goals in summaries:
        cells = []
        for value, goal in zip(map(summarize, ratios.values()), goals, strict=True):
            judged = verdict(f"{goal:.2f}", value <= goal) if goal else ""
            cells += ["", judged, f"{value:.3f}"]
        report.row(title, *cells, "")
