"""Real processes on a real disk: killed, out of space, and watched as they sync."""

import os
import random
import re
import shutil
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

import wimble
from support import ROOT, child_environment, need, run_python
from trials import each_format, files_of, rows, sizes, write_history

# Forks a writer for each line that it reads, so that a trial does not pay for a new interpreter.
NURSERY = """
import os, sys, warnings
import pyarrow as pa, wimble
warnings.simplefilter("ignore")
path, format = sys.argv[1:]
wimble.write_dataset(pa.table({{"imports": [1]}}), "memory://")

def marked(mark, count):
    return pa.table({{"mark": pa.repeat(mark, count), "n": pa.arange(0, count)}})

def say(number):
    os.write(1, b"%d\\n" % number)

for line in sys.stdin:
    if (child := os.fork()) == 0:
        say(os.getpid())
{work}
        os._exit(1)
    say(-1 if os.waitpid(child, 0)[1] == 9 else -2)
"""


def kill_writers(work, path, format, kills):
    """Starts `work` and kills it, again and again. Yields the numbers that it had printed."""
    code = NURSERY.format(work=textwrap.indent(textwrap.dedent(work), " " * 8))
    command, draw = [sys.executable, "-c", code, path, format], random.Random(3)
    with subprocess.Popen(
        command, env=child_environment(), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as nursery:
        for _ in range(kills):
            print(file=nursery.stdin, flush=True)
            writer = int(nursery.stdout.readline())
            said = [int(nursery.stdout.readline())]
            time.sleep(draw.random() * 0.03)
            os.kill(writer, 9)
            while said[-1] >= 0:
                said.append(int(nursery.stdout.readline()))
            assert said.pop() == -1, "the writer failed by itself"
            yield said


@each_format
@sizes("kills", 5, 200)
def test_a_killed_overwrite_leaves_the_old_file_or_the_new(tmp_path, format, kills):
    work = """
        for mark in range(10**9):
            wimble.write_file(marked(mark, 100_000), path, format=format)
            say(mark)
    """
    for *_, last in kill_writers(work, tmp_path / "f", format, kills):
        marks = wimble.open_file(tmp_path / "f").to_table()["mark"]
        assert len(marks) == 100_000
        assert marks.unique().to_pylist() in ([last], [last + 1])


@each_format
@sizes("kills", 8, 200)
def test_a_killed_writer_loses_no_commit(tmp_path, format, kills):
    work = """
        table = wimble.dataset(path)
        for mark in range(max(table.to_table()["mark"].to_pylist()) + 1, 10**9):
            table.insert(marked(mark, 10))
            say(mark)
            table.update({"n": "n"}, f"mark = {mark - 1}")
            table.merge_insert(["mark", "n"]).when_matched_update_all().execute(marked(mark, 4))
            table.optimize.compact_files()
            table.cleanup_old_versions(retain_versions=2)
    """
    wimble.write_dataset({"mark": [0] * 10, "n": list(range(10))}, tmp_path, data_format=format)
    for *_, last in kill_writers(work, tmp_path, format, kills):
        found = sorted(zip(*wimble.dataset(tmp_path).to_table().to_pydict().values(), strict=True))
        assert found[-1][0] in (last, last + 1)
        assert found == [(mark, n) for mark in range(found[-1][0] + 1) for n in range(10)]
        assert wimble.verify(tmp_path).problems == []


@each_format
def test_running_out_of_space_changes_nothing(tmp_path, format):
    code = """
        import os, resource, signal, sys, wimble
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        file, table = sys.argv[1], wimble.dataset(sys.argv[2])
        rows = table.to_table()
        calls = [
            lambda: wimble.write_file(rows, file),
            lambda: table.insert(rows),
            lambda: table.insert(rows, mode="overwrite"),
            lambda: table.delete("id % 3 = 0"),
            lambda: table.update({"price": "0"}),
            lambda: table.add_columns({"twice": "id * 2"}),
            lambda: table.merge_insert("id").when_matched_update_all().execute(rows),
            lambda: table.create_scalar_index("note", "BTREE"),
            lambda: table.optimize.compact_files(),
        ]
        for most_bytes in 0, 100, 700:
            resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, resource.RLIM_INFINITY))
            for call in calls:
                try:
                    call()
                except wimble.StorageError as error:
                    print(str(error).rpartition(": ")[2])
    """
    wimble.write_file(rows(0, 5), tmp_path / f"f.{format}")
    write_history(tmp_path / "table", format)
    before = {path: path.read_bytes() for path in files_of(tmp_path)}
    result = run_python(code, tmp_path / f"f.{format}", tmp_path / "table")
    assert (result.stderr, result.stdout) == ("", "File too large\n" * 27)
    assert {path: path.read_bytes() for path in files_of(tmp_path)} == before


def test_everything_is_synced_before_a_manifest_names_it_and_before_a_call_returns(tmp_path):
    unpacked = ROOT / "build/tools/strace.unpacked"
    need(shutil.which("strace") or unpacked.exists(), "strace is absent; `make test` unpacks it")
    strace = ["sh", ROOT / "cmake/with-tool.sh", "strace", "strace"]
    strace += ["strace", "-fqqy", "-o", tmp_path / "trace", "-e", "status=successful", "-e"]
    strace += ["trace=/^(fsync|linkat|unlink.*|mkdir.*|rename.*|getsid)$"]
    need(subprocess.run([*strace, "true"], check=False).returncode == 0, "strace may not trace")
    code = """
        import os, sys, wimble
        os.chdir(sys.argv[1])
        rows = {"id": [1, 2, 3]}
        for call in [
            lambda: wimble.write_file(rows, os.path.abspath("f.vortex")),
            lambda: wimble.write_dataset(rows, "a/table", max_rows_per_file=2),
            lambda: wimble.write_dataset(wimble.dataset("a/table").head(0), "b/empty"),
            lambda: wimble.dataset("a/table").delete("id = 1"),
            lambda: wimble.dataset("a/table").create_scalar_index("id", "BTREE"),
            lambda: wimble.dataset("a/table").tags.create("tag", 1),
            lambda: wimble.dataset("a/table").create_branch("branch"),
            lambda: wimble.dataset("a/table").optimize.compact_files(),
            lambda: wimble.dataset("a/table").tags.delete("tag"),
            lambda: wimble.dataset("a/table").branches.delete("branch"),
            lambda: wimble.dataset("a/table").cleanup_old_versions(retain_versions=1),
        ]:
            call()
            os.getsid(0)
    """
    (root := tmp_path.resolve() / "root").mkdir()
    environment = child_environment() | {"WIMBLE_DURABLE": "1"}
    command = [*strace, sys.executable, "-B", "-c", textwrap.dedent(code), root]
    subprocess.run(command, env=environment, check=True)

    synced, unsynced_folders, named = set(), set(), set()
    for call, arguments in re.findall(r"(\w+)\((.*)\) += ", (tmp_path / "trace").read_text()):
        paths = [Path(name) for name in re.findall(r'"(.*?)"', arguments)]
        if call.startswith("unlink"):
            if paths[0].suffix != ".manifest":
                assert all(folder.name != "_versions" for folder in unsynced_folders)
            if paths[0].suffix == ".manifest" or "_refs" in paths[0].parts:
                unsynced_folders.add(paths[0].parent)
        elif "/_transactions" in arguments and call != "fsync":
            named.add(paths[-1])  # Each manifest has a copy, so these need not last.
        elif call == "getsid":
            assert unsynced_folders == set()
        elif call == "fsync":
            descriptor, path = re.match(r"(\d+)<(.*?)>", arguments).groups()
            unsynced_folders.discard(Path(path))
            if not Path(path).is_dir():
                synced |= {Path("/proc/self/fd", descriptor), Path(path)}
        else:
            if not call.startswith("mkdir"):
                synced.remove(paths[0])
                synced.add(paths[1])
            if paths[-1].suffix == ".manifest":
                assert unsynced_folders == set()
            unsynced_folders.add(paths[-1].parent)
            named.add(paths[-1])
    assert set(root.rglob("*")) <= named


@each_format
def test_a_file_that_is_truncated_under_a_reader_gives_an_error(tmp_path, format):
    wimble.write_file(rows(0, 30_000), tmp_path / f"f.{format}")
    table = wimble.write_dataset(rows(0, 30_000), tmp_path / "table", data_format=format)
    readers = [wimble.open_file(tmp_path / f"f.{format}"), table]
    for reader in readers:
        reader.take([0])
    for path in tmp_path.rglob(f"*.{format}"):
        os.truncate(path, 100)
    for reader in readers:
        with pytest.raises((wimble.StorageError, wimble.CorruptError)):
            reader.to_table()
