"""What the hardware allows a scan: reading its input, and filling warm memory with its output."""

from __future__ import annotations

import ctypes
import os
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from tables import files_of

READ_SIZE = 512 << 10  # Each read lands in the processor's cache.


def seconds_to_move(source: Path, output_bytes: int) -> float:
    """Every core takes an equal share of both."""
    cores = len(os.sched_getaffinity(0))
    files = files_of(source)
    shares = [np.ones(output_bytes // cores, np.uint8) for _ in range(cores)]  # On huge pages.

    def move(core: int) -> None:
        buffer = [bytearray(READ_SIZE)]
        for file in files:
            with file.open("rb") as opened:
                for offset in range(core * READ_SIZE, file.stat().st_size, cores * READ_SIZE):
                    os.preadv(opened.fileno(), buffer, offset)
        ctypes.memset(shares[core].ctypes.data, 7, shares[core].size)

    times = []
    with ThreadPoolExecutor(cores) as pool:
        for _ in range(7):
            started = time.perf_counter()
            list(pool.map(move, range(cores)))
            times.append(time.perf_counter() - started)
    return statistics.median(times)
