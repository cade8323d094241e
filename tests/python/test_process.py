"""Living in a Python process: imports, forks, signals, other threads and exit."""

import os

import numpy as np
import pyarrow as pa
import pytest

import wimble
from support import run_python

# A count that takes far longer than any test waits, without a large file.
ENDLESS_SCAN = """
import os, signal, sys, threading, time
import pyarrow as pa
import wimble
files = wimble.FileSet([wimble.open_file(sys.argv[1])] * 20_000)
scanner = files.scanner(["id"], "id % 7 + riders = 99")
"""


def assert_prints(expected, code, *arguments):
    result = run_python(code, *arguments)
    assert (result.returncode, result.stderr, result.stdout) == (0, "", expected + "\n")


def test_importing_and_counting_load_no_other_library(trips_path):
    code = """
        import sys, wimble
        print(wimble.open_file(sys.argv[1]).count_rows("id < 5"))
        print(sys.modules.keys() & {"click", "numpy", "pandas", "polars", "pyarrow", "rich"})
    """
    assert_prints("5\nset()", code, trips_path)


def test_too_many_files_name_the_limit_and_leave_none_open(trips_path):
    code = """
        import resource, sys, wimble
        resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100))
        try:
            wimble.open_files([sys.argv[1]] * 2000)
        except wimble.StorageError as error:
            print(str(error).split(";")[0], len(wimble.open_files([sys.argv[1]] * 90).files))
    """
    expected = "cannot keep 2,000 files open: the process may have only 100 descriptors 90"
    assert_prints(expected, code, trips_path)


def test_a_file_works_after_fork_with_a_stream_under_way(trips_path):
    code = """
        import os, sys, warnings, wimble
        warnings.simplefilter("ignore")
        wimble.configure(threads=3)
        file = wimble.open_file(sys.argv[1])
        columns = ["id", "vendor", "fare"]
        expected = file.to_table(columns)
        for _ in range(5):
            batches = file.to_batches(batch_size=1000)
            next(batches)
            if (child := os.fork()) == 0:
                del batches
                same = file.to_table(columns) == expected and file.take([7])["id"][0].as_py() == 7
                os._exit(0 if same else 1)
            assert os.waitpid(child, 0)[1] == 0
            assert sum(map(len, batches)) == len(file) - 1000
        print("done")
    """
    assert_prints("done", code, trips_path)


@pytest.mark.parametrize(
    "call",
    [
        "scanner.count_rows()",
        "scanner.to_table()",
        "next(scanner.to_batches())",
        "pa.table(scanner)",
    ],
)
def test_ctrl_c_stops_a_scan(call, trips_path):
    # The timer's thread runs only if the scan drops the GIL.
    code = f"""{ENDLESS_SCAN}
signal.signal(signal.SIGINT, signal.default_int_handler)
pa.table({{"imports": [1]}})
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    try:
        {call}
    finally:
        time.sleep(0)
except KeyboardInterrupt:
    print("interrupted", len(files.head(2)))
"""
    assert_prints("interrupted 2", code, trips_path)


def test_exit_while_threads_are_in_callbacks(trips_path):
    code = """
        import io, sys, threading, time, wimble
        waiting = threading.Semaphore(0)

        def linger(*_):
            waiting.release()
            while True:
                time.sleep(0.001)

        class Slow(io.FileIO):
            read = linger

        class SlowToExit:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)

        calls = [
            lambda: wimble.open_file(Slow(sys.argv[1])),
            lambda: wimble.open_file(sys.argv[1]).take(map(linger, [0])),
            lambda: wimble.write_file({"a": [1]}, io.BytesIO(), progress=linger),
        ]
        for call in calls:
            threading.Thread(target=call, daemon=True).start()
            waiting.acquire()
        sys.last_words = SlowToExit()
        print("leaving")
    """
    assert_prints("leaving", code, trips_path)


def test_exit_while_threads_drop_tables(tmp_path):
    """A table is a pyarrow dataset, whose destructor lets go of the GIL and asks for it again."""
    code = """
        import sys, threading, time, wimble
        wimble.write_dataset({"id": [1]}, sys.argv[1])
        shares = [[wimble.dataset(sys.argv[1]) for _ in range(300)] for _ in range(8)]
        together = threading.Barrier(len(shares) + 1)

        def drop(tables):
            together.wait()
            tables.clear()

        class SlowToExit:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)

        sys.last_words = SlowToExit()
        print("leaving", flush=True)
        for share in shares:
            threading.Thread(target=drop, args=(share,), daemon=True).start()
        together.wait()
        while all(shares):
            time.sleep(0)
    """
    assert_prints("leaving", code, tmp_path)


def test_exit_with_streams_half_read_and_threads_scanning(trips_path):
    code = f"""{ENDLESS_SCAN}
file = wimble.open_file(open(sys.argv[1], "rb").read())
streams = [file.to_batches(), file.scanner().to_reader(), pa.RecordBatchReader.from_stream(file)]
kept = [next(iter(stream)) for stream in streams]
unread = file.__arrow_c_stream__()

def again_and_again(call):
    while True:
        call()

stream = open(sys.argv[1], "rb", buffering=0)
for call in scanner.count_rows, lambda: file.take([1]), wimble.open_file(stream).to_table:
    threading.Thread(target=again_and_again, args=(call,), daemon=True).start()
time.sleep(0.2)
print("leaving")
"""
    assert_prints("leaving", code, trips_path)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("suffix", ["vortex", "lance"])
def test_tasks_that_wait_for_the_disk_take_turns(tmp_path, configure, suffix, threads):
    draw = np.random.default_rng(0).integers
    rows = pa.table({f"c{bits}": draw(0, 2**bits, 600_000) for bits in range(8, 64, 8)})
    wimble.write_file(rows, path := tmp_path / f"t.{suffix}", durable=True)
    configure(threads=threads)

    def cold():
        with path.open("rb") as opened:
            os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        return wimble.open_file(path)

    positions = draw(0, len(rows), 300)
    assert cold().take(positions) == rows.take(positions)
    assert cold().to_table() == rows
    assert cold().to_table(filter="c8 = 7", limit=999) == rows.filter(
        pa.array(rows["c8"].to_numpy() == 7)
    ).slice(0, 999)
    assert next(cold().to_batches(batch_size=5)).to_pylist() == rows[:5].to_pylist()
