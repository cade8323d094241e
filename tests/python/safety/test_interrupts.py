"""Tables in a Python process: Ctrl-C, forks and exit. test_process.py has the same for files."""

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
    "table.optimize.compact_files()",
    "wimble.write_file(table, sys.argv[1] + '/copy.vortex')",
    "wimble.FileSet([file] * 60_000).splits()",
]


@pytest.fixture(scope="module")
def endless(tmp_path_factory):
    """A table of 600 million rows, whose fragments all have the same file."""
    path = tmp_path_factory.mktemp("endless")
    table = wimble.write_dataset(rows(0, 30_000), path, durable=False)
    append = wimble.LanceOperation.Append([table.get_fragments()[0].metadata] * 20_000)
    wimble.LanceDataset.commit(table, append, read_version=1)
    return path


def test_ctrl_c_stops_every_long_call_and_leaves_nothing(endless):
    code = """
        import glob, signal, sys, time
        import pyarrow as pa, wimble
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        table = wimble.dataset(sys.argv[1])
        file = wimble.open_file(glob.glob(sys.argv[1] + "/data/*")[0])
        table.merge_insert, table.optimize, table.head(1), pa.table({"imports": [1]})
        for call in sys.argv[2:]:
            run = eval("lambda: " + call)  # An interrupt within eval() sets Python's exit status.
            due = time.monotonic() + 0.15
            signal.setitimer(signal.ITIMER_REAL, 0.15)
            try:
                run()
                print("finished", call)
                time.sleep(1)
            except KeyboardInterrupt:
                print(f"stopped {1000 * (time.monotonic() - due):.0f} ms later:", call)
    """
    before = files_of(endless)
    result = run_python(code, endless, *ENDLESS_CALLS)
    print(result.stdout)
    assert (result.returncode, result.stderr) == (0, "")
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["stopped"] * len(
        ENDLESS_CALLS
    )
    assert files_of(endless) == before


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
