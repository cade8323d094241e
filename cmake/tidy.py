"""Runs clang-tidy over a build's sources, in parallel and a folder at a time.

Usage: tidy.py BUILD_FOLDER [PATH...]
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = ["src", "tests", "python", "benchmarks", "examples"]


def parse_flags(command: str) -> list[str]:
    """Keeps what bears on parsing. Without NDEBUG, assertions are checked too."""
    words = shlex.split(command)
    flags = []
    for word, following in zip(words, [*words[1:], ""], strict=True):
        if word == "-isystem":
            flags += [word, following]
        elif word.startswith(("-D", "-I", "-idirafter", "-m", "-std=")) and word != "-DNDEBUG":
            flags.append(word)
    return flags


def sources_of(unit: Path) -> list[Path]:
    """A unity build's unit includes its sources."""
    if unit.parent.name != "Unity":
        return [unit]
    return [Path(name).resolve() for name in re.findall(r'#include "(.*)"', unit.read_text())]


def check(unit: Path, flags: list[str]) -> bool:
    # The compiler's own warnings are the build's business.
    options = ["--quiet", f"--config-file={ROOT / '.clang-tidy'}"]
    command = ["clang-tidy-22", *options, unit, "--", "-w", *flags]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode != 0:
        print(result.stdout, end="", flush=True)
    return result.returncode == 0


def main(build: str, *paths: str) -> int:
    wanted = [Path(path).resolve() for path in paths] or [ROOT / folder for folder in FOLDERS]
    # A kernel's last entry, which is for the widest instruction set, replaces the others.
    sources = {
        source: parse_flags(entry["command"])
        for entry in json.loads(Path(build, "compile_commands.json").read_text())
        for source in sources_of(Path(entry["file"]).resolve())
        if any(map(source.is_relative_to, wanted))
    }
    units: dict[Path, list[str]] = {}
    Path(build, "tidy").mkdir(exist_ok=True)
    for folder in sorted({source.parent for source in sources}):
        own = sorted(source for source in sources if source.parent == folder)
        if folder.name == "isa":  # Kernels are never compiled together.
            units |= {source: sources[source] for source in own}
            continue
        unit = Path(build, "tidy", "_".join(folder.relative_to(ROOT).parts) + ".cc")
        unit.write_text("".join(f'#include "{source}"\n' for source in own))
        units[unit] = max((sources[source] for source in own), key=len)  # One may define more.
    # The examples are built only against an installed library, each as a program of its own.
    for source in sorted((ROOT / "examples").glob("*.c*")):
        if any(map(source.is_relative_to, wanted)):
            standard = "-std=c99" if source.suffix == ".c" else "-std=c++20"
            units[source] = sources[source] = [standard, f"-I{ROOT / 'include'}"]
    with ThreadPoolExecutor(int(os.environ.get("JOBS") or os.cpu_count() or 1)) as pool:
        failed = list(pool.map(check, units, units.values())).count(False)
    print(f"clang-tidy: {len(sources)} files in {len(units)} units, {failed} with findings")
    return 1 if failed or not sources else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
