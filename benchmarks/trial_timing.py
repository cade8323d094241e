"""Times a trial on each side in turns, in processes of their own, having checked its result."""

from __future__ import annotations

import importlib
import os
import random
import shutil
import statistics
import time
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from tables import warm
from timing import Effort
from trials import Trial
from workers import CHECKED_SEED, Worker


class Entrant(NamedTuple):
    trial: Trial
    path: Path  # Of the table that the trial starts from.
    module: str
    durable: bool = False


class _TrialRunner:
    """The child's half."""

    def __init__(self, entrant: Entrant) -> None:
        os.environ["WIMBLE_DURABLE"] = str(int(entrant.durable))
        self._trial = trial = entrant.trial
        self._scratch = entrant.path.with_name(f"changed-{os.getpid()}.table")
        self._clock = time.process_time if trial.counts_cpu else time.perf_counter
        self._random = random.Random(CHECKED_SEED)
        self._sizes = trial.batch_sizes if entrant.module == "lance" else (None,)
        self._batch_size = self._sizes[0]
        trial.start(importlib.import_module(entrant.module), entrant.path, self._scratch)

    def choose_fastest(self, seconds: float) -> None:
        def trial(batch_size: int | None) -> float:
            self._batch_size = batch_size
            return statistics.median(self.repeat(seconds))

        if len(self._sizes) > 1:
            self._batch_size = min(self._sizes, key=trial)

    def check(self) -> bool:
        self._trial.prepare(self._random)
        return self._trial.is_right(self._trial.call(self._batch_size))

    def repeat(self, seconds: float) -> list[float]:
        times: list[float] = []
        warm(self._trial.path)
        deadline = time.perf_counter() + seconds
        while not times or time.perf_counter() < deadline:
            self._trial.prepare(self._random)
            started = self._clock()
            result = self._trial.call(self._batch_size)
            times.append(self._clock() - started)
            del result
        return times

    def clean_up(self) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)


def race(entrants: Mapping[str, Entrant], effort: Effort) -> dict[str, float]:
    """The median seconds of each."""
    times: dict[str, list[float]] = {name: [] for name in entrants}
    with ExitStack() as stack:
        workers = {}
        for name, entrant in entrants.items():
            workers[name] = run = stack.enter_context(Worker(_TrialRunner, entrant))
            stack.callback(run, "clean_up")
            run("choose_fastest", effort.seconds / 2)
            if not run("check"):
                raise SystemExit(f"{name} gave the wrong rows for: {entrant.trial.title}")
        for _ in range(effort.turns):
            for name, run in workers.items():
                times[name] += run("repeat", effort.seconds)
    return {name: statistics.median(own) for name, own in times.items()}
