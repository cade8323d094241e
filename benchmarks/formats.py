"""What is compared with what, and the goals."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import NamedTuple

from sides import Pylance, Side, VortexData, Wimble
from table_sides import PylanceTables, WimbleTables


class Format(NamedTuple):
    name: str
    original_name: str
    original: type[Side]
    mean_size_goals: tuple[float, float | None] | None  # Ours over theirs: default, and compact.
    ours: Callable[..., Side] = Wimble

    def wimble(self, *, durable: bool = False) -> Callable[[], Side]:
        return functools.partial(self.ours, self.original.suffix, durable=durable)

    def sides(self) -> dict[str, Callable[[], Side]]:
        return {"Wimble": self.wimble(), self.original_name: self.original}


FORMATS = {
    "vortex": Format("vortex", "vortex-data", VortexData, (0.93, 1.05)),
    "lance": Format("lance", "pylance", Pylance, (0.90, None)),
    "table": Format("table", "pylance", PylanceTables, None, WimbleTables),
}


class Workload(NamedTuple):
    title: str
    vortex_goal: float  # The original's time over ours.
    lance_goal: float  # For files and tables.
    kind: str
    count: int = 0

    def goal(self, format_: Format) -> float:
        return self.vortex_goal if format_.name == "vortex" else self.lance_goal


WORKLOADS = {
    "scan": Workload("Scan into one table", 2, 3, "scan"),
    "stream": Workload("Stream every batch", 3, 3, "stream"),
    "range": Workload("Filter by ranges", 3, 5, "scan"),
    "text": Workload("Filter by text", 3, 5, "scan"),
    "key": Workload("Filter by one key", 3, 5, "scan"),
    "take1": Workload("Take 1 row", 5, 10, "take", 1),
    "take1000": Workload("Take 1,000 rows", 3, 5, "take", 1000),
    "write": Workload("Write", 2, 2, "write"),
}
