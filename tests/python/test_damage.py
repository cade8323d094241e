"""Damage gives a typed error, or rows that are at least valid Arrow."""

import subprocess
import sys
from pathlib import Path

from support import child_environment


def test_flipped_bits_in_files_without_checksums(shared):
    paths = sorted((shared / "data" / "vortex-golden").glob("*.vortex"))
    child = subprocess.run(
        [sys.executable, Path(__file__).with_name("flip_bits.py"), "5", "0", *paths],
        env=child_environment(),
        capture_output=True,
        text=True,
        check=False,
    )
    last_line = child.stdout.splitlines()[-1:]
    assert child.returncode == 0, f"{last_line}\n{child.stderr}"
    assert "'read'" in last_line[0]
    assert "'CorruptError'" in last_line[0]
