"""Fixtures for all the Python tests."""

import os
import signal
from collections.abc import Iterator
from pathlib import Path

import pytest

import trips
import wimble
from child_process import ChildProcess
from support import ROOT, need
from vortex_data import VortexData


def pytest_configure() -> None:
    """A script's background job ignores Ctrl-C, and so would the children that tests interrupt."""
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _skip_syncs(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("WIMBLE_DURABLE", "0")


@pytest.fixture(scope="session")
def shared() -> Path:
    """The folder of public data beside the checkout: `shared / "data" / "real"`, and so on."""
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("../shared/data is absent")
    return folder


@pytest.fixture(scope="session")
def vortex_data() -> Iterator[VortexData]:
    """The original implementation, in a child process."""
    original = VortexData()
    yield original
    original.close()


@pytest.fixture(scope="session")
def pylance() -> Iterator[ChildProcess]:
    """A child process in which to `call` functions that import `lance`."""
    child = ChildProcess()
    yield child
    child.close()


@pytest.fixture
def emulator(monkeypatch: pytest.MonkeyPatch) -> None:
    """Makes `to_device` run the kernels on the host."""
    plug_in = ROOT / "build" / "release" / "tests" / "libwimble_emulated_cuda.so"
    need(plug_in.exists(), "the emulator is not built; run `make test`")
    monkeypatch.setenv("WIMBLE_CUDA_LIBRARY", str(plug_in))


@pytest.fixture
def configure() -> Iterator[object]:
    """`wimble.configure`, undone after the test."""
    yield wimble.configure
    wimble.configure(threads=len(os.sched_getaffinity(0)), memory_limit=2**64 - 1)


@pytest.fixture(scope="session")
def trips_path(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """`trips.table()`, as Wimble writes it."""
    path = tmp_path_factory.mktemp("trips") / "trips.vortex"
    wimble.write_file(trips.table(), path, durable=False)
    return path
