"""Servers on loopback, and an environment that leads nowhere else."""

import itertools
import os
from collections.abc import Iterator

import pytest

import s3_server
from faulty_proxy import FaultyProxy
from support import need

_FOLDERS = itertools.count()


@pytest.fixture(autouse=True)
def _no_account(monkeypatch: pytest.MonkeyPatch, tmp_path) -> None:
    for name in list(os.environ):
        if name.startswith("AWS_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")  # For the originals.


@pytest.fixture(scope="session")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[s3_server.S3Server]:
    need(s3_server.WEED.exists(), "SeaweedFS is absent; `make test` installs it with micromamba")
    running = s3_server.S3Server(tmp_path_factory.mktemp("s3"))
    yield running
    running.close()


@pytest.fixture
def proxy(server: s3_server.S3Server) -> Iterator[FaultyProxy]:
    running = FaultyProxy(server.port)
    yield running
    running.close()


@pytest.fixture
def mock() -> Iterator[FaultyProxy]:
    """A server with nothing behind it, whose `rule` the test sets."""
    running = FaultyProxy()
    yield running
    running.close()


@pytest.fixture
def options(proxy: FaultyProxy) -> dict[str, str]:
    return s3_server.options_for(proxy.endpoint)


@pytest.fixture
def folder() -> str:
    """A URL that no other test uses."""
    return f"s3://{s3_server.BUCKET}/folder{next(_FOLDERS)}"
