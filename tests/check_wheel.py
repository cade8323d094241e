"""Installs a wheel outside the checkout, checks what it holds, and runs the main job there."""

import os
import re
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LARGEST_SIZE = 15_000_000
SYSTEM_LIBRARIES = ("linux-vdso", "ld-linux", "libc.", "libm.", "libgcc_s", "libstdc++")
# Wimble's own, the compiler's, and that of the plug-in, which the wheel leaves out.
HEADERS_WITHOUT_NOTICE = re.compile(r"wimble/|sanitizer/|cxxabi|std\w+\.h|\w+intrin\.h|cuda_")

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


def included_libraries() -> set[str]:
    """Read from the sources, so that a library which the build does not declare is seen too."""
    libc = subprocess.check_output(["dpkg-query", "-L", "libc6-dev", "linux-libc-dev"], text=True)
    sources = [*ROOT.glob("src/**/*.*"), *ROOT.glob("python/native/**/*.*")]
    return {
        re.split(r"[/_.]", header)[0]
        for source in sources
        for header in re.findall(r"#\s*include <(\S+\.\w+)>", source.read_text())
        if not re.search(rf"/include/([\w-]+-gnu/)?{re.escape(header)}\n", libc)
        and not HEADERS_WITHOUT_NOTICE.match(header)
    }


def check_notices(package: Path) -> None:
    folder = package / "notices"
    notices = {path.stem: path.read_text() for path in folder.glob("*.txt")}
    for library in package.parent.glob("wimble*/lib*.so*"):
        name = re.split(r"-[0-9a-f]{8}\.|[_.]", library.name)[0]  # auditwheel adds a hash.
        assert name in notices, f"{library.name} is bundled without its licence notice"
    for name in sorted(included_libraries() | {"tsl"}):
        assert any(re.match(rf"(lib)?{name}\d*(-|$)", each) for each in notices), (
            f"{name} is compiled in without its licence notice; see cmake/Dependencies.cmake"
        )
    for name, text in notices.items():
        assert "copyright" in text.lower(), f"the notice of {name} names no copyright"
        for licence in re.findall(r"common-licenses/[-.\w]*\w", text):
            assert (folder / licence).is_file(), f"{name} refers to {licence}, which is missing"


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
        check_notices(package)

        (folder / "trips.csv").write_text("id,vendor,tip\n1,CMT,2.5\n2,VTS,0\n3,DDS,1\n")
        run(folder / "bin" / "wimble", "convert", "trips.csv", "trips.vortex")
        print(run(python, "-c", JOB), end="")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
