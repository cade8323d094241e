"""Runs clang-tidy over a build's sources: in parallel, each once, on precompiled headers.

Usage: tidy.py BUILD_FOLDER [PATH...]
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = ["src", "tests", "python", "benchmarks"]
COMMON = "algorithm array cmath functional memory mutex optional span string unordered_map vector"
PRECOMPILED = {
    "src": [*COMMON.split(), "fmt/core.h"],
    "tests": [*COMMON.split(), "fmt/core.h", "random", "gtest/gtest.h"],
}


def parse_flags(command: str) -> list[str]:
    """Keeps what bears on parsing. Without NDEBUG, assertions are checked too."""
    words = shlex.split(command)
    flags = []
    for word, following in zip(words, [*words[1:], ""], strict=True):
        if word == "-isystem":
            flags += [word, following]
        elif word.startswith(("-D", "-I", "-m", "-std=")) and word != "-DNDEBUG":
            flags.append(word)
    return flags


def group_of(source: Path, flags: list[str]) -> str | None:
    """A header precompiled for the baseline does not suit another instruction set."""
    if any(flag.startswith("-m") for flag in flags):
        return None
    return "tests" if source.is_relative_to(ROOT / "tests") else "src"


def precompile(group: str, flags: list[str], folder: str) -> Path:
    header = Path(folder, f"{group}.h")
    header.write_text("".join(f"#include <{name}>\n" for name in PRECOMPILED[group]))
    output = header.with_suffix(".pch")
    shared = [flag for flag in flags if not flag.startswith("-D")]
    options = ["-x", "c++-header", "-fpch-instantiate-templates", "-w", *shared]
    subprocess.run(["clang++-22", *options, header, "-o", output], check=True)
    return output


def check(source: Path, flags: list[str]) -> bool:
    # The compiler's own warnings are the build's business.
    command = ["clang-tidy-22", "--quiet", source, "--", "-w", *flags]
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
        if any(map((source := Path(entry["file"]).resolve()).is_relative_to, wanted))
    }
    with tempfile.TemporaryDirectory() as folder:
        headers: dict[str, Path] = {}
        for source, flags in sources.items():
            if group := group_of(source, flags):
                if group not in headers:
                    headers[group] = precompile(group, flags, folder)
                flags += ["-include-pch", str(headers[group])]
        with ThreadPoolExecutor(int(os.environ.get("JOBS") or os.cpu_count() or 1)) as pool:
            failed = list(pool.map(check, sources, sources.values())).count(False)
    print(f"clang-tidy: {len(sources)} files, {failed} with findings")
    return 1 if failed or not sources else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
