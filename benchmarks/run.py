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
from pathlib import Path

import chart
from corners import CORNERS, ONE_CHUNK, Corner
from footprints import TIME_GROWTH_GOAL, report_sizes, report_tenfold
from formats import FORMATS, WORKLOADS, Format
from inputs import Inputs
from limit import seconds_to_move
from report import Report, judged, milliseconds, verdict
from sides import Parquet, Wimble
from tables import TABLES, Query, Table
from timing import Effort, Timing, compare, first_calls
from trial_timing import Entrant, race
from trials import GROWTH_TRIALS, Trial, trials_at
from workers import Job

ROOT = Path(__file__).resolve().parents[1]

OWN_LANCE_KEY_GOAL = 20  # Our Lance files have zone maps, where pylance's have none.
FIRST_CALLS = ("scan", "range", "take1")
OTHERS = ("first", "threads", "tenfold", "size")
OF_TABLES = (*trials_at(1), "vortex-table", "growth")
VORTEX_TABLE_WORKLOADS = ("scan", "range", "take1000", "write")
GROWTH_COUNTS = (1000, 10_000)
PANELS = {"vortex": "Vortex file", "lance": "Lance file", "table": "Lance table"}


class Harness:
    def __init__(self, options: argparse.Namespace) -> None:
        self.inputs = Inputs(options.data, options.scale, options.reuse)
        self.ratios: list[chart.Ratio] = []
        self._with_parquet = options.parquet
        self._effort = Effort(options.turns, options.seconds)

    def _job(self, name: str, table: Table, format_: Format) -> Job:
        workload, rows = WORKLOADS[name], self.inputs.written(table, format_)
        return Job(workload.kind, rows, table.queries.get(name, Query()), workload.count)

    def times(
        self, format_: Format, table: Table, names: list[str], with_first_calls: bool
    ) -> None:
        original, sides = format_.original_name, format_.sides()
        if self._with_parquet and format_.name != "table":
            sides["Parquet"] = Parquet
        row_count = self._job("scan", table, format_).table().num_rows
        title = f"{table.name} as a {PANELS[format_.name]}, {row_count:,} rows"
        report = Report(title, "Workload", "Wimble", original, "Parquet", "Ratio", "Goal")
        notes = []

        def show(title: str, timings: dict[str, Timing], ours: str, goal: float | None) -> float:
            seconds = {name: timing.seconds for name, timing in timings.items()}
            ratio = seconds[original] / seconds[ours]
            cells = [milliseconds(seconds.get(name)) for name in (ours, original, "Parquet")]
            report.row(title, *cells, *judged(ratio, goal))
            return ratio

        for name in names:
            workload, job = WORKLOADS[name], self._job(name, table, format_)
            variants = {}
            if name == "write":
                variants["  and sync (Wimble only)"] = format_.wimble(durable=True)
            if name in ("scan", "key") and format_.name != "table":
                variants["  in Wimble's own file"] = self.inputs.own(table, format_)
            timings = compare(sides | variants, job, self._effort)
            if name != "write" and timings["Wimble"].schema.types != timings[original].schema.types:
                raise SystemExit(f"Wimble and {original} gave different types for {job}")
            goal = workload.goal(format_)
            ratio = show(workload.title, timings, "Wimble", goal)
            self.ratios.append(
                chart.Ratio(PANELS[format_.name], workload.title, table.name, ratio, goal)
            )
            if name == "scan":
                source = job.rows.with_suffix(format_.original.suffix)
                limit = seconds_to_move(source, timings["Wimble"].result_bytes)
                share = limit / timings["Wimble"].seconds
                cells = milliseconds(limit), "", "", f"{share:.0%}", verdict("50%", share >= 0.5)
                report.row("  the hardware's limit", *cells)
            for variant in variants:
                has_goal = (name, format_.name) == ("key", "lance")
                show(variant, timings, variant, OWN_LANCE_KEY_GOAL if has_goal else None)
            if with_first_calls and name in FIRST_CALLS:
                show("  first call in a process", first_calls(sides, job, timings), "Wimble", 1)
            ways = [f"{side} with {timing.way}" for side, timing in timings.items() if timing.way]
            notes.append(f"- {workload.title}: {'; '.join(ways)}")
        print("\nThe fastest ways:\n", *notes, sep="\n")

    def corners(self, format_: Format, corners: list[Corner]) -> None:
        headings = "Workload", "Wimble", format_.original_name, "Ratio", "Goal"
        report = Report(f"Corners of a {PANELS[format_.name]}", *headings)
        for corner in corners:
            own = FORMATS["table"] if corner.needs_table and format_.name == "lance" else format_
            job = Job(rows=self.inputs.written(corner.table, own), **corner.job)
            ours, theirs = (t.seconds for t in compare(own.sides(), job, self._effort).values())
            cells = milliseconds(ours), milliseconds(theirs), *judged(theirs / ours, 1)
            report.row(corner.title, *cells)

    def _entrant(self, trial: Trial, module: str, writer: str = "lance") -> Entrant:
        name = f"{trial.source}-by-{writer}.table"
        write = functools.partial(trial.write, importlib.import_module(writer))
        return Entrant(trial, self.inputs.make(name, write), module)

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
                cells = judged(theirs / own, trial.goal if title == trial.title else None)
                report.row(title, milliseconds(own), milliseconds(theirs), *cells)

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
                goal = verdict(f"{TIME_GROWTH_GOAL}", many <= TIME_GROWTH_GOAL * few)
                report.row(title, milliseconds(few), milliseconds(many), f"{many / few:.1f}", goal)

    def vortex_tables(self, table: Table) -> None:
        """Wimble alone, on tables that it wrote."""
        format_ = FORMATS["table"]
        rows = self.inputs.written(table, format_)
        sides = {
            "Lance": self.inputs.own(table, format_),
            "Vortex": self.inputs.own(table, format_, ".vx", data_format="vortex"),
        }
        report = Report(f"{table.name} in a table of either kind", "Workload", *sides, "Ratio")
        lance, vortex, theirs = (
            sum(file.stat().st_size for file in rows.with_suffix(side().suffix).rglob("*.*"))
            for side in (*sides.values(), format_.wimble())
        )
        report.row(
            "Size", f"{lance / 1e6:.1f} MB", f"{vortex / 1e6:.1f} MB", f"{vortex / lance:.2f}"
        )
        report.row("  over pylance's", f"{lance / theirs:.2f}", f"{vortex / theirs:.2f}", "")
        for name in VORTEX_TABLE_WORKLOADS:
            timings = compare(sides, self._job(name, table, format_), self._effort)
            one, other = (timing.seconds for timing in timings.values())
            cells = milliseconds(one), milliseconds(other), f"{other / one:.2f}"
            report.row(WORKLOADS[name].title, *cells)

    def threads(self) -> None:
        sides = {f"{count}": functools.partial(Wimble, threads=count) for count in (1, 2)}
        timings = compare(sides, self._job("scan", ONE_CHUNK, FORMATS["vortex"]), self._effort)
        one, two = (timing.seconds for timing in timings.values())
        report = Report("A file of one chunk", "Workload", "1 thread", "2 threads", "Ratio", "Goal")
        cells = milliseconds(one), milliseconds(two), *judged(one / two, 1.7)
        report.row("Scan into one table", *cells)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    everything = [*WORKLOADS, *OTHERS, *CORNERS, *OF_TABLES]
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
    add("--chart", type=Path, help="where to draw the main ratios, as SVG")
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
    if options.chart:
        options.chart.write_text(chart.draw(harness.ratios))
    corners = [corner for name in CORNERS if name in options.only for corner in CORNERS[name]]
    for format_ in formats:
        if corners and format_.name != "table":
            harness.corners(format_, corners)
    chosen = [own for name, own in trials_at(options.scale).items() if name in options.only]
    if chosen:
        harness.trials(list(itertools.chain(*chosen)))
    for table in tables if "vortex-table" in options.only else ():
        harness.vortex_tables(table)
    if "growth" in options.only:
        harness.growth()
    if "threads" in options.only:
        harness.threads()
    if "tenfold" in options.only:
        report_tenfold(harness.inputs)
    for format_ in formats if "size" in options.only else ():
        report_sizes(harness.inputs, format_, tables)


if __name__ == "__main__":
    main()
