"""Installs a wheel outside the checkout, checks what it holds, and runs the main job there."""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

LARGEST_SIZE = 15_000_000
SYSTEM_LIBRARIES = ("linux-vdso", "ld-linux", "libc.", "libm.", "libgcc_s", "libstdc++")

JOB = """
import time
import pyarrow
started = time.thread_time()
import wimble
print(f"import wimble adds {(time.thread_time() - started) * 1000:.0f} ms of processor time")

trips = wimble.open_file("trips.vortex")
table = wimble.write_dataset(trips, "trips.lance")
table.delete("tip = 0")
found = wimble.dataset("trips.lance").to_table(["id"], "vendor LIKE '%T%'")
assert found["id"].to_pylist() == [1], found
assert wimble.verify("trips.lance").ok
"""


def main(wheel: Path) -> None:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def run(*command: object) -> str:
            return subprocess.check_output(command, cwd=folder, env=environment, text=True)

        venv.create(folder)
        python = folder / "bin" / "python"
        pip = [sys.executable, "-m", "pip", "--python", python, "--disable-pip-version-check"]
        run(*pip, "install", "--quiet", "--no-compile", wheel.resolve())
        (package,) = folder.glob("lib/*/site-packages/wimble")
        run(python, "-m", "compileall", "-q", package)

        files = [path for path in package.parent.glob("wimble*/**/*") if path.is_file()]
        size = sum(path.stat().st_size for path in files)
        print(f"{wheel.name}: {size / 1e6:.1f} MB installed")
        assert size <= LARGEST_SIZE
        assert {package / "py.typed", package / "_native.pyi"} <= set(files)
        for line in run("ldd", *package.glob("*.so")).splitlines():
            assert str(folder) in line or any(each in line for each in SYSTEM_LIBRARIES), line

        (folder / "trips.csv").write_text("id,vendor,tip\n1,CMT,2.5\n2,VTS,0\n3,DDS,1\n")
        run(folder / "bin" / "wimble", "convert", "trips.csv", "trips.vortex")
        print(run(python, "-c", JOB), end="")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
