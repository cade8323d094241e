"""Runs ray_cases.py in a network namespace that has loopback alone.

Ray asks cloud providers' metadata addresses about the machine as it starts, so it starts only where
nothing can be reached.
"""

import importlib.util
import shutil
import subprocess
import sys
from pathlib import Path

from support import child_environment, need

ISOLATED = ["unshare", "--map-root-user", "--net"]


def test_on_a_local_cluster(tmp_path):
    need(importlib.util.find_spec("ray"), "Ray is not installed")
    can_isolate = shutil.which("unshare") and subprocess.run([*ISOLATED, "true"]).returncode == 0
    need(can_isolate, "no network namespace can be made here, so Ray is not started")
    cases = Path(__file__).with_name("ray_cases.py")
    pytest = [sys.executable, "-m", "pytest", "-q", "--tb=short", f"--basetemp={tmp_path}", cases]
    result = subprocess.run(
        [*ISOLATED, *pytest], env=child_environment(), capture_output=True, text=True, timeout=900
    )
    assert result.returncode == 0, result.stdout[-10_000:] + result.stderr[-3000:]
    assert "skipped" not in result.stdout.splitlines()[-1]
