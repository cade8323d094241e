"""vortex-data agrees about the files that the C++ conformance suite builds by hand.

That suite shows that Wimble reads each to the rows that it was built from. This shows that the
files mean the same to the original, so that the two do not share a misreading of the format.
"""

import os
import subprocess

import pytest

import wimble
from support import ROOT, assert_same_rows
from vortex_data import VortexDataError

SUITE = ROOT / "build" / "release" / "tests" / "vortex_test"
# vortex-data parses these, but cannot turn a constant variant into Arrow.
CONSTANT_VARIANTS = ("VariantConstant", "VariantWithConstantField")


def test_vortex_data_reads_the_same_rows(vortex_data, tmp_path):
    if not SUITE.exists():
        pytest.skip("vortex_test is not built")
    subprocess.run(
        [SUITE, "--gtest_filter=Cases.*"],
        env={**os.environ, "WIMBLE_CASES_FOLDER": str(tmp_path)},
        check=True,
    )
    paths = sorted(tmp_path.glob("*.vortex"))
    assert len(paths) > 100
    problems = {}
    for path in paths:
        try:
            assert_same_rows(wimble.open_file(path).to_table(), vortex_data.read(path))
        except (AssertionError, VortexDataError) as error:
            if not (path.stem.startswith(CONSTANT_VARIANTS) and "cannot export" in str(error)):
                problems[path.stem] = repr(error)[:300]
    assert problems == {}
