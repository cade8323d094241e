"""Runs ray_cases.py in a network namespace that has loopback alone.

Ray asks cloud providers' metadata addresses about the machine as it starts, so it starts only where
nothing can be reached.
"""

import importlib.util
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import child_environment, need

LIST_INTERFACES = "import socket; print(*(name for _, name in socket.if_nameindex()))"


def isolation() -> list[str]:
    """The words to put before a command. Root needs no user namespace, and may be denied one."""
    for words in (["unshare", "--map-root-user", "--net"], ["unshare", "--net"]):
        probe = [*words, sys.executable, "-c", LIST_INTERFACES]
        if shutil.which("unshare") and subprocess.run(probe, capture_output=True).stdout == b"lo\n":
            return words
    pytest.skip("no network namespace with loopback alone can be made, so Ray is not started")


def test_on_a_local_cluster(tmp_path):
    need(importlib.util.find_spec("ray"), "Ray is not installed")
    cases = Path(__file__).with_name("ray_cases.py")
    run = [sys.executable, "-m", "pytest", "-q", "--tb=short", f"--basetemp={tmp_path}", cases]
    result = subprocess.run(
        [*isolation(), *run], env=child_environment(), capture_output=True, text=True, timeout=900
    )
    assert result.returncode == 0, result.stdout[-10_000:] + result.stderr[-3000:]
    assert "skipped" not in result.stdout.splitlines()[-1]
