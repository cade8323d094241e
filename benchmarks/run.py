"""Measures Wimble beside vortex-data, pylance and Parquet, and prints each ratio by its goal.

Wimble runs at its defaults, and the others in their fastest way. Each side has a process of its
own; they take turns, and the median counts. Reads use one file, which the original wrote, and scans
include opening it. The run fails if any side gives a wrong row.
"""

from __future__ import annotations

import argparse
import functools
import importlib
import itertools
import os
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from sides import Parquet, Pylance, Side, VortexData, Wimble
from table_sides import PylanceTables, WimbleTables
from tables import LINEITEM, TABLES, Query, Table, load, make
from timing import Effort, Timing, compare, first_calls
from trial_timing import Entrant, race
from trials import GROWTH_TRIALS, Trial, trials_at
from workers import Job

ROOT = Path(__file__).resolve().parents[1]


class Format(NamedTuple):
    name: str
    original_name: str
    original: type[Side]
    mean_size_goals: tuple[float, float | None] | None  # Ours over theirs: default, and compact.
    ours: Callable[..., Side] = Wimble

    def wimble(self, *, durable: bool = False) -> Callable[[], Side]:
        return functools.partial(self.ours, self.original.suffix, durable=durable)


FORMATS = {
    "vortex": Format("vortex", "vortex-data", VortexData, (1.00, 1.05)),
    "lance": Format("lance", "pylance", Pylance, (0.90, None)),
    "table": Format("table", "pylance", PylanceTables, None, WimbleTables),
}
WORST_SIZE_GOAL = 1.25


class Workload(NamedTuple):
    title: str
    goals: dict[str, float]  # The original's time over ours. Tables have those of Lance files.
    kind: str
    count: int = 0


WORKLOADS = {
    "scan": Workload("Scan into one table", {"vortex": 2, "lance": 3}, "scan"),
    "stream": Workload("Stream every batch", {"vortex": 3, "lance": 3}, "stream"),
    "range": Workload("Filter by ranges", {"vortex": 3, "lance": 5}, "scan"),
    "text": Workload("Filter by text", {"vortex": 3, "lance": 5}, "scan"),
    "key": Workload("Filter by one key", {"vortex": 3, "lance": 5}, "scan"),
    "take1": Workload("Take 1 row", {"vortex": 5, "lance": 10}, "take", 1),
    "take1000": Workload("Take 1,000 rows", {"vortex": 3, "lance": 5}, "take", 1000),
    "write": Workload("Write", {"vortex": 2, "lance": 2}, "write"),
}
OWN_LANCE_KEY_GOAL = 20  # Our Lance files have zone maps, where pylance's have none.
FIRST_CALLS = ("scan", "range", "take1")
OTHERS = ("first", "threads", "memory", "size")
OF_TABLES = (*trials_at(1), "vortex-table", "growth")
VORTEX_TABLE_WORKLOADS = ("scan", "range", "take1000", "write")
GROWTH_COUNTS = (1000, 10_000)
GROWTH_GOAL = 12.5  # Ten times the work, and room for the processor's caches.

# Peak resident memory. The kernel's usual figure for a child includes its parent's.
CONVERT_AND_REPORT = """
import re, sys
from wimble.cli import run
if run(["convert", *sys.argv[1:]]):
    sys.exit(1)
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


class Report:
    """Prints a Markdown table, a row at a time."""

    def __init__(self, title: str, *headings: str) -> None:
        self._widths = [30, *(max(len(heading), 10) for heading in headings[1:])]
        print(f"\n## {title}\n")
        self.row(*headings)
        self.row("-" * self._widths[0], *("-" * (width - 1) + ":" for width in self._widths[1:]))

    def row(self, *cells: str) -> None:
        padded = [cell.rjust(width) for cell, width in zip(cells, self._widths, strict=True)]
        print(f"| {' | '.join([cells[0].ljust(self._widths[0]), *padded[1:]])} |", flush=True)


def verdict(goal: str, met: bool) -> str:
    return f"{goal} {'met' if met else 'MISSED'}"


def milliseconds(timing: Timing | float | None) -> str:
    if timing is None:
        return ""
    value = 1000 * (timing.seconds if isinstance(timing, Timing) else timing)
    return f"{value:,.0f} ms" if value >= 100 else f"{value:.3g} ms"


class Harness:
    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self._folder = options.data / f"scale-{options.scale:g}"
        self._effort = Effort(options.turns, options.seconds)
        self._made: set[str] = set()

    def _make(self, name: str, write: Callable[[Path], object]) -> Path:
        path = make(self._folder / name, write, self._options.reuse or name in self._made)
        self._made.add(name)
        return path

    def _generated(self, table: Table, times: int = 1) -> Path:
        scale = self._options.scale * times
        return self._make(
            f"{table.name}-{times}x.parquet", lambda path: table.generate(path, scale)
        )

    def _files(self, name: str, format_: Format, read: Callable[[], pa.Table]) -> Path:
        """Writes the rows for each side, and returns the path of their Arrow file."""
        rows = functools.cache(read)

        def write_arrow(path: Path) -> None:
            with pa.ipc.new_file(path, rows().schema) as writer:
                writer.write_table(rows())

        original = format_.original
        self._make(name + original.suffix, lambda path: original().write_input(rows(), path))
        self._make(f"{name}.parquet", lambda path: Parquet().write(rows(), path))
        return self._make(f"{name}.arrow", write_arrow)

    def times(
        self, format_: Format, table: Table, names: list[str], with_first_calls: bool
    ) -> None:
        rows = self._files(table.name, format_, lambda: load(self._generated(table)))
        original = format_.original_name
        sides = {"Wimble": format_.wimble(), original: format_.original}
        if self._options.parquet and format_.name != "table":
            sides["Parquet"] = Parquet
        title = f"{table.name} as {format_.name}, {Job('scan', rows).table().num_rows:,} rows"
        report = Report(title, "Workload", "Wimble", original, "Parquet", "Ratio", "Goal")
        notes = []

        def show(title: str, timings: dict[str, Timing], goal: float | None = None) -> None:
            ratio = timings[original].seconds / timings["Wimble"].seconds
            cells = [milliseconds(timings.get(name)) for name in ("Wimble", original, "Parquet")]
            report.row(
                title, *cells, f"{ratio:.2f}x", verdict(f"{goal}x", ratio >= goal) if goal else ""
            )

        for name in names:
            workload = WORKLOADS[name]
            job = Job(workload.kind, rows, table.queries.get(name, Query()), workload.count)
            variants = {}
            if name == "write":
                variants["durable"] = format_.wimble(durable=True)
            if name == "key" and format_.name != "vortex":
                variants["own"] = self._reader_of_own(job, format_)
            timings = compare(sides | variants, job, self._effort)
            if name != "write" and timings["Wimble"].schema.types != timings[original].schema.types:
                raise SystemExit(f"Wimble and {original} gave different types for {job}")
            show(workload.title, timings, workload.goals.get(format_.name, workload.goals["lance"]))
            if "durable" in variants:
                show("  and sync (Wimble only)", timings | {"Wimble": timings["durable"]})
            if "own" in variants:
                show(
                    "  in Wimble's own file",
                    timings | {"Wimble": timings["own"]},
                    OWN_LANCE_KEY_GOAL,
                )
            if with_first_calls and name in FIRST_CALLS:
                show("  first call in a process", first_calls(sides, job, timings))
            ways = [f"{side} with {timing.way}" for side, timing in timings.items() if timing.way]
            notes.append(f"- {workload.title}: {'; '.join(ways)}")
        print("\nThe fastest ways:\n", *notes, sep="\n")

    def _reader_of_own(
        self, job: Job, format_: Format, infix: str = ".wimble", **options: str
    ) -> Callable[[], Side]:
        suffix = infix + format_.original.suffix
        side = functools.partial(format_.ours, suffix, **options)
        self._make(job.rows.stem + suffix, lambda path: side().write(job.table(), path))
        return side

    def _entrant(self, trial: Trial, module: str, writer: str = "lance") -> Entrant:
        name = f"{trial.source}-by-{writer}.table"
        path = self._make(name, lambda path: trial.write(importlib.import_module(writer), path))
        return Entrant(trial, path, module)

    def trials(self, trials: list[Trial]) -> None:
        report = Report("Tables", "Workload", "Wimble", "pylance", "Ratio", "Goal")
        for trial in trials:
            ours = self._entrant(trial, "wimble")
            entrants = {"pylance": self._entrant(trial, "lance"), trial.title: ours}
            if trial.syncs:
                entrants["  and sync (Wimble only)"] = ours._replace(durable=True)
            seconds = race(entrants, self._effort)
            theirs = seconds.pop("pylance")
            for title, own in seconds.items():
                ratio, goal = theirs / own, title == trial.title and trial.goal
                judged = verdict(f"{goal}x", ratio >= goal) if goal else ""
                report.row(title, milliseconds(own), milliseconds(theirs), f"{ratio:.2f}x", judged)

    def growth(self) -> None:
        os.environ["WIMBLE_DURABLE"] = "0"  # For writing the inputs.
        for unit, kinds in GROWTH_TRIALS.items():
            headings = [f"{count:,} {unit}" for count in GROWTH_COUNTS]
            report = Report(f"Growth with {unit}", "Workload", *headings, "Ratio", "Goal")
            for kind in kinds:
                trials = dict(zip(headings, map(kind, GROWTH_COUNTS), strict=True))
                entrants = {
                    name: self._entrant(t, "wimble", "wimble") for name, t in trials.items()
                }
                few, many = race(entrants, self._effort).values()
                title = trials[headings[0]].title.replace(f"{headings[0]}, ", "and ")
                judged = verdict(f"{GROWTH_GOAL}", many <= GROWTH_GOAL * few)
                report.row(
                    title, milliseconds(few), milliseconds(many), f"{many / few:.1f}", judged
                )

    def vortex_tables(self, table: Table) -> None:
        """Wimble alone, on tables that it wrote."""
        format_ = FORMATS["table"]
        rows = self._files(table.name, format_, lambda: load(self._generated(table)))
        sides = {
            "Lance": self._reader_of_own(Job("scan", rows), format_),
            "Vortex": self._reader_of_own(Job("scan", rows), format_, ".vx", data_format="vortex"),
        }
        report = Report(f"{table.name} in a table of either kind", "Workload", *sides, "Ratio")
        lance, vortex = (
            sum(file.stat().st_size for file in rows.with_suffix(side().suffix).rglob("*.*"))
            for side in sides.values()
        )
        report.row(
            "Size", f"{lance / 1e6:.1f} MB", f"{vortex / 1e6:.1f} MB", f"{vortex / lance:.2f}"
        )
        for name in VORTEX_TABLE_WORKLOADS:
            workload = WORKLOADS[name]
            job = Job(workload.kind, rows, table.queries.get(name, Query()), workload.count)
            one, other = compare(sides, job, self._effort).values()
            ratio = f"{other.seconds / one.seconds:.2f}"
            report.row(workload.title, milliseconds(one), milliseconds(other), ratio)

    def threads(self) -> None:
        rows = self._files("one-chunk", FORMATS["vortex"], one_chunk_table)
        sides = {f"{count}": functools.partial(Wimble, threads=count) for count in (1, 2)}
        one, two = compare(sides, Job("scan", rows), self._effort).values()
        ratio = one.seconds / two.seconds
        report = Report("A file of one chunk", "Workload", "1 thread", "2 threads", "Ratio", "Goal")
        cells = milliseconds(one), milliseconds(two), f"{ratio:.2f}x", verdict("1.7x", ratio >= 1.7)
        report.row("Scan into one table", *cells)

    def memory(self) -> None:
        def peak_bytes(times: int) -> int:
            out = self._folder / "converted.vortex"
            command = [
                sys.executable,
                "-c",
                CONVERT_AND_REPORT,
                self._generated(LINEITEM, times),
                out,
            ]
            printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
            out.unlink()
            return 1024 * int(printed.split()[-1])

        small, large = peak_bytes(1), peak_bytes(10)
        report = Report("Peak memory", "Workload", "1x rows", "10x rows", "Ratio", "Goal")
        cells = f"{small / 1e6:.0f} MB", f"{large / 1e6:.0f} MB", f"{large / small:.2f}"
        report.row("Convert lineitem from Parquet", *cells, verdict("1.10", large <= 1.1 * small))

    def _tables_to_size(self, tables: list[Table]) -> Iterator[tuple[str, pa.Table]]:
        for table in tables:
            yield table.name, load(self._generated(table))
        real = sorted((ROOT.parent / "shared" / "data" / "real").glob("*.parquet"))
        for path in real:
            yield path.stem, load(path)
        if not real:
            print("The real tables are left out: ../shared/data/real is absent.", file=sys.stderr)

    def sizes(self, format_: Format, tables: list[Table]) -> None:
        if format_.mean_size_goals is None:
            return

        def size(side: Side, table: pa.Table, compact: bool = False) -> int:
            path = self._folder / f"sized{side.suffix}"
            side.write(table, path, compact=compact)
            size_bytes = path.stat().st_size
            path.unlink()
            return size_bytes

        ours, theirs, parquet = format_.wimble()(), format_.original(), Parquet()
        plain = "Wimble", format_.original_name, "Ratio"
        compacted = "Wimble compact", "Their compact", "Ratio"
        report = Report(f"Size as {format_.name}, in kB", "Table", *plain, *compacted, "Parquet")
        ratios: dict[bool, list[float]] = {False: [], True: []}
        for name, table in self._tables_to_size(tables):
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


def one_chunk_table() -> pa.Table:
    """vortex-data ends a chunk at about 1 MiB, so a million one-byte values stay in one."""
    import numpy as np

    random = np.random.default_rng(0)
    return pa.table({f"c{n}": random.integers(0, 60, 1_000_000, np.int8) for n in range(64)})


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    everything = [*WORKLOADS, *OTHERS, *OF_TABLES]
    add = parser.add_argument
    add(
        "--only",
        nargs="+",
        choices=[*everything, "tables"],
        default=everything,
        help='what to measure; "tables" is all that concerns them',
    )
    add("--formats", nargs="+", choices=FORMATS, default=list(FORMATS))
    add("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    add("--scale", type=float, default=1, help="1 gives 6 million line items and 3 million events")
    add(
        "--data", type=Path, default=ROOT / "build" / "bench", help="the folder for generated files"
    )
    add("--reuse", action="store_true", help="keep the files that an earlier run generated")
    add("--no-parquet", dest="parquet", action="store_false", help="leave Parquet's times out")
    add("--turns", type=int, default=5, help="how many turns each side takes")
    add("--seconds", type=float, default=0.5, help="how long a turn lasts at least")
    options = parser.parse_args()
    if "tables" in options.only:
        options.only, options.formats = [*options.only, *WORKLOADS, *OF_TABLES], ["table"]
    return options


def main() -> None:
    options = parse_options()
    harness = Harness(options)
    tables = [TABLES[name] for name in options.tables]
    with_first_calls = "first" in options.only
    timed = [name for name in WORKLOADS if name in options.only]
    if with_first_calls and not set(timed) & set(FIRST_CALLS):
        timed += FIRST_CALLS
    formats = [FORMATS[name] for name in options.formats]
    for format_, table in itertools.product(formats, tables if timed else ()):
        harness.times(format_, table, timed, with_first_calls)
    chosen = [own for name, own in trials_at(options.scale).items() if name in options.only]
    if chosen:
        harness.trials(list(itertools.chain(*chosen)))
    for table in tables if "vortex-table" in options.only else ():
        harness.vortex_tables(table)
    if "growth" in options.only:
        harness.growth()
    if "threads" in options.only:
        harness.threads()
    if "memory" in options.only:
        harness.memory()
    for format_ in formats if "size" in options.only else ():
        harness.sizes(format_, tables)


if __name__ == "__main__":
    main()
