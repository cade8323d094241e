"""Runs the fuzzers from fresh seeds, and from the inputs that once found a fault.

Usage: run.py FUZZER FOLDER SECONDS [TARGET...]

FOLDER keeps each target's corpus, log and findings. An input that found a fault belongs in
tests/fuzz/found/TARGET/ once the fault is fixed.
"""

import hashlib
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path[:0] = [str(HERE.parent / "python"), str(HERE.parents[1] / "python")]

from seeds import TARGETS  # noqa: E402

# The budget is 64 MiB, so a larger allocation has escaped it.
LIMITS = ["-malloc_limit_mb=80", "-rss_limit_mb=2000", "-timeout=60", "-len_control=0"]


def sow(target: str, corpus: Path) -> None:
    make_seeds, largest = TARGETS[target]
    corpus.mkdir(parents=True, exist_ok=True)
    found = map(Path.read_bytes, HERE.glob(f"found/{target}/*"))
    for seed in [*(seed for seed in make_seeds() if len(seed) <= largest), *found]:
        (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


def fuzz(fuzzer: str, folder: Path, seconds: str, target: str) -> bool:
    log = folder / f"{target}.log"
    options = [f"-max_total_time={seconds}", f"-max_len={TARGETS[target][1]}", *LIMITS]
    options += [f"-artifact_prefix={folder}/{target}-", f"-seed={os.environ.get('SEED', 0)}"]
    environment = {"ASAN_OPTIONS": "handle_sigill=1:quarantine_size_mb=32", **os.environ}
    started = time.monotonic()
    with log.open("wb") as output:
        command = [fuzzer, f"--target={target}", *options, folder / target]
        child = subprocess.Popen(command, stderr=output, env=environment)
        _, child.returncode, usage = os.wait4(child.pid, 0)
    text = log.read_text(errors="replace")
    runs, edges = (re.findall(r"^#(\d+).*? cov: (\d+)", text, re.MULTILINE) or [(0, 0)])[-1]
    print(
        f"{target}: {runs} runs reached {edges} edges in {time.monotonic() - started:.0f} s"
        f" ({usage.ru_utime + usage.ru_stime:.0f} s of CPU)",
        flush=True,
    )
    if child.returncode != 0:
        print(re.split(r"^#\d+\t.*\n", text, flags=re.MULTILINE)[-1][:8000], flush=True)
    return child.returncode == 0


def main(fuzzer: str, folder: str, seconds: str, *targets: str) -> int:
    with ThreadPoolExecutor(int(os.environ.get("JOBS") or os.cpu_count() or 1)) as pool:
        runs = []
        for target in targets or TARGETS:
            sow(target, Path(folder, target))
            runs.append(pool.submit(fuzz, fuzzer, Path(folder), seconds, target))
    return 0 if all(run.result() for run in runs) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
