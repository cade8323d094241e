"""Damage gives a typed error, or rows that are at least valid Arrow."""

import subprocess
import sys
import tarfile
from pathlib import Path

from support import child_environment


def flip_bits(count, paths):
    child = subprocess.run(
        [sys.executable, Path(__file__).with_name("flip_bits.py"), str(count), "0", *paths],
        env=child_environment(),
        capture_output=True,
        text=True,
        check=False,
    )
    last_line = child.stdout.splitlines()[-1:]
    assert child.returncode == 0, f"{last_line}\n{child.stderr}"
    assert "'read'" in last_line[0]
    assert "'CorruptError'" in last_line[0]


def test_flipped_bits_in_vortex_files_without_checksums(shared):
    flip_bits(5, sorted((shared / "data" / "vortex-golden").glob("*.vortex")))


def test_flipped_bits_in_lance_files_without_checksums(shared, tmp_path):
    for kind in "blobs", "corners", "encodings", "nested", "pages", "types", "wide":
        for path in (shared / "data" / "lance-golden").glob(f"{kind}-*.tar.gz"):
            with tarfile.open(path) as archive:
                archive.extractall(tmp_path)
    flip_bits(30, sorted(tmp_path.glob("*/data/*.lance")))
