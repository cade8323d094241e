"""A real S3 server, SeaweedFS, on loopback."""

import http.client
import json
import socket
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path

WEED = Path(__file__).resolve().parents[2] / "build" / "tools" / "seaweedfs" / "bin" / "weed"
BUCKET = "bucket"
KEY_ID = "TESTKEYID"
SECRET = "test/secret+that:must-not-leak"


def options_for(endpoint: str, **more: str) -> dict[str, str]:
    """Everything is explicit, so that no client looks for credentials or a region elsewhere."""
    return {
        "aws_access_key_id": KEY_ID,
        "aws_secret_access_key": SECRET,
        "aws_region": "us-east-1",
        "aws_endpoint": endpoint,
        "allow_http": "true",
        **more,
    }


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in sockets]


class S3Server:
    """It has one bucket, which anyone may read and list, and one account may write."""

    def __init__(self, folder: Path) -> None:
        account = {
            "name": "tests",
            "credentials": [{"accessKey": KEY_ID, "secretKey": SECRET}],
            "actions": ["Admin", "Read", "Write", "List"],
        }
        anyone = {"name": "anonymous", "actions": ["Read", "List"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [account, anyone]}))
        names = [
            f"{part}.port{kind}"
            for part in ("master", "volume", "filer", "s3")
            for kind in ("", ".grpc")
        ]
        ports = dict(zip(names, free_ports(len(names)), strict=True))
        self.port = ports["s3.port"]
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self._sockets = [  # It has no option to put these elsewhere.
            Path(f"/tmp/seaweedfs-{name.partition('.')[0]}-grpc-{port}.sock")
            for name, port in ports.items()
            if name.endswith("grpc")
        ]
        self._log = folder / "server.log"
        arguments = [
            *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"),
            *("-master.peers=none", "-master.volumeSizeLimitMB=1024", "-volume.max=64"),
            *("-volume.minFreeSpace=10MiB", "-s3", "-s3.config=s3.json", "-s3.port.iceberg=0"),
            *("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock", "-dir=."),
            *(f"-{name}={port}" for name, port in ports.items()),
        ]
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [WEED, f"-logdir={folder}", "server", *arguments],
                cwd=folder,
                # A second volume would be made only after 15 seconds.
                env={"HOME": str(folder), "WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"},
                stdout=log,
                stderr=log,
            )
        try:
            self._await(ports["filer.port"], "POST", f"/buckets/{BUCKET}/")
            self._await(ports["filer.port"], "PUT", f"/buckets/{BUCKET}/ready", b"x" * 10_000)
            self._await(self.port, "GET", f"/{BUCKET}/ready")
        except BaseException:
            self.close()
            raise

    def get(self, target: str) -> tuple[int, bytes]:
        """An unsigned request, by a client that is not Wimble's."""
        return _ask(self.port, "GET", f"/{BUCKET}{target}")

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        for path in self._sockets:
            path.unlink(missing_ok=True)

    def _await(self, port: int, method: str, target: str, body: bytes | None = None) -> None:
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline and self._process.poll() is None:
            with suppress(OSError):
                if _ask(port, method, target, body)[0] < 300:
                    return
            time.sleep(0.1)
        raise RuntimeError(f"SeaweedFS did not start:\n{self._log.read_text()[-3000:]}")


def _ask(port: int, method: str, target: str, body: bytes | None = None) -> tuple[int, bytes]:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    try:
        connection.request(method, target, body)
        reply = connection.getresponse()
        return reply.status, reply.read()
    finally:
        connection.close()
