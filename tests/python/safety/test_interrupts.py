"""Tables in a Python process: Ctrl-C, forks and exit. test_process.py has the same for files."""

import numpy as np
import pyarrow as pa
import pytest

import wimble
from support import run_python
from trials import each_format, files_of, history_rows, rows, write_history

ENDLESS_CALLS = [
    "table.count_rows('id % 7 + price = -1')",
    "table.to_table(filter='id % 7 + price = -1')",
    "table.to_table(['id'], order_by=['price'], limit=1)",
    "next(iter(table.to_batches(['id'], order_by=['price'])))",
    "table.take(range(0, len(table), 9000))",
    "table.scanner(filter='id % 7 + price = -1').analyze_plan()",
    "table.insert(table.scanner().to_reader())",
    "table.delete('id % 7 + price = -1')",
    "table.update({'price': '0'})",
    "table.add_columns({'twice': 'id * 2'})",
    "table.alter_columns({'path': 'id', 'data_type': pa.int32()})",
    "table.merge(pa.table({'id': [1], 'new': [2]}), 'id')",
    "table.merge_insert('note').when_not_matched_insert_all().execute(table.head(1))",
    "table.create_scalar_index('price', 'BTREE')",
    "table.create_scalar_index('kind', 'BITMAP')",
    "table.create_scalar_index('price', 'ZONEMAP')",
    "table.create_scalar_index('tags', 'LABEL_LIST')",
    "table.optimize.optimize_indices()",
    "table.to_table(nearest={'column': 'vector', 'q': [1, 2], 'k': 5})",
    "table.optimize.compact_files()",
    "table.validate()",
    "wimble.verify(sys.argv[1])",
    "wimble.write_file(table, sys.argv[1] + '/copy.vortex')",
    "files.splits()",
]


@pytest.fixture(scope="module")
def endless(tmp_path_factory):
    """A table of 600 million rows, whose fragments all have the same file."""
    path = tmp_path_factory.mktemp("endless")
    vectors = pa.FixedSizeListArray.from_arrays(np.arange(60_000, dtype=np.float32), 2)
    data = rows(0, 30_000).append_column("vector", vectors)
    table = wimble.write_dataset(data, path, durable=False)
    table.create_scalar_index("note", "BTREE", train=False)
    append = wimble.LanceOperation.Append([table.get_fragments()[0].metadata] * 20_000)
    wimble.LanceDataset.commit(table, append, read_version=table.version)
    return path


def test_ctrl_c_stops_every_long_call_and_leaves_nothing(endless):
    # A call that never looks for signals lets their handler run once, when it returns. So the
    # handler raises only when it has run three times at one instruction.
    code = """
        import glob, signal, sys
        import pyarrow as pa, wimble
        table = wimble.dataset(sys.argv[1])
        files = wimble.FileSet([wimble.open_file(glob.glob(sys.argv[1] + "/data/*")[0])] * 500_000)

        def interrupt(_, frame):
            places.append((frame.f_code, frame.f_lasti))
            if places[-3:] == places[-1:] * 3:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
                raise KeyboardInterrupt

        signal.signal(signal.SIGVTALRM, interrupt)
        table.merge_insert, table.optimize, table.head(1), pa.table({"imports": [1]})
        for call in sys.argv[2:]:
            run = eval("lambda: " + call)  # An interrupt within eval() sets Python's exit status.
            places = []
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.01, 0.01)
            try:
                run()
            except KeyboardInterrupt:
                print(call)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    """
    before = files_of(endless)
    result = run_python(code, endless, *ENDLESS_CALLS)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.splitlines() == ENDLESS_CALLS
    assert files_of(endless) == before


def test_ctrl_c_stops_a_cleanup_and_the_next_one_finishes(tmp_path):
    code = """
        import signal, sys, wimble
        signal.signal(signal.SIGALRM, signal.default_int_handler)

        def press_soon(deleted, total):
            if deleted == 1:
                signal.setitimer(signal.ITIMER_REAL, 0.05)

        table = wimble.dataset(sys.argv[1])
        try:
            table.cleanup_old_versions(retain_versions=1, delete_rate_limit=1, progress=press_soon)
        except KeyboardInterrupt:
            print("stopped")
    """
    for _ in range(30):
        table = wimble.write_dataset(rows(0, 5), tmp_path, mode="overwrite")
    result = run_python(code, tmp_path)
    assert (result.returncode, result.stderr, result.stdout) == (0, "", "stopped\n")
    assert 1 < len(table.versions()) < 30
    assert wimble.verify(tmp_path).ok
    table.cleanup_old_versions(retain_versions=1, delete_unverified=True)
    assert len(files_of(tmp_path)) == 3  # A manifest, its transaction and its data.
    assert wimble.dataset(tmp_path).to_table() == rows(0, 5)


@each_format
def test_children_read_and_commit_while_their_parent_scans(tmp_path, format):
    code = """
        import os, sys, threading, warnings, wimble
        warnings.simplefilter("ignore")
        wimble.configure(threads=3)
        table = wimble.dataset(sys.argv[1])
        expected = table.to_table()

        def scan():
            while True:
                assert wimble.dataset(sys.argv[1], table.version).to_table() == table.to_table()

        threading.Thread(target=scan, daemon=True).start()
        for _ in range(10):
            if (child := os.fork()) == 0:
                same = table.to_table() == expected and table.count_rows("id = 7") == 1
                table.insert(expected[:1])
                os._exit(0 if same else 1)
            assert os.waitpid(child, 0)[1] == 0
        print(len(wimble.dataset(sys.argv[1])) - len(expected))
    """
    assert write_history(tmp_path, format).to_table() == history_rows()
    result = run_python(code, tmp_path)
    assert (result.returncode, result.stderr, result.stdout) == (0, "", "10\n")


def test_exit_with_a_tables_streams_half_read_and_changes_under_way(endless):
    code = """
        import sys, threading, time
        import pyarrow as pa, wimble
        table = wimble.dataset(sys.argv[1])
        streams = [table.to_batches(), table.scanner().to_reader()]
        streams.append(pa.RecordBatchReader.from_stream(table))
        kept = [next(iter(stream)) for stream in streams]
        for call in table.delete, table.count_rows:
            threading.Thread(target=call, args=("id % 7 + price = -1",), daemon=True).start()
        time.sleep(0.1)
        print("leaving")
    """
    result = run_python(code, endless)
    assert (result.returncode, result.stderr, result.stdout) == (0, "", "leaving\n")
