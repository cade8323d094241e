"""Tables on a real S3 server, which pylance shares."""

import functools
import os
import pickle
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import manual
import wimble
from faulty_proxy import s3_error
from s3_server import SECRET
from support import ROOT
from wimble.cli import run


def rows(*values):
    return pa.table({"a": pa.array(values, pa.int64())})


def values(table):
    return table.to_table()["a"].to_pylist()


def commits(call):
    return call.method == "PUT" and call.target.endswith(".manifest")


def _pylance_appends(url, options, value):
    import lance

    before = values(lance.dataset(url, storage_options=options))
    lance.write_dataset(rows(value), url, mode="append", storage_options=options)
    return before


def test_a_tables_life_beside_pylance(pylance, options, folder):
    table = wimble.write_dataset(
        rows(*range(6)), folder, max_rows_per_file=2, storage_options=options
    )
    table.tags.create("first", 1)
    table.delete("a = 1")
    assert pylance.call(_pylance_appends, folder, options, 6) == [0, 2, 3, 4, 5]
    table.insert(rows(7))  # From a version that is no longer the newest.
    table.create_scalar_index("a", "BTREE")
    table.optimize.compact_files()
    table.cleanup_old_versions(timedelta(0), error_if_tagged_old_versions=False)
    assert pylance.call(_pylance_appends, folder, options, 8) == [0, 2, 3, 4, 5, 6, 7]

    table = pickle.loads(pickle.dumps(wimble.dataset(folder, storage_options=options)))
    assert table.to_table(filter="a IN (4, 8)") == rows(4, 8)
    assert table.take([7, 0]) == rows(8, 0)
    assert values(table.checkout_version("first")) == list(range(6))
    assert len(table.versions()) == 3
    assert SECRET not in repr(table) + table.scanner(filter="a > 1").analyze_plan()


def test_racing_writers_all_land(options, folder):
    wimble.write_dataset(rows(), folder, storage_options=options)

    def append(value):
        wimble.write_dataset(rows(value), folder, mode="append", storage_options=options)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(append, range(12)))
    assert sorted(values(wimble.dataset(folder, storage_options=options))) == list(range(12))


class TestCommits:
    @pytest.fixture
    def table(self, options, folder):
        return wimble.write_dataset(
            rows(0), folder, storage_options=options | {"client_max_retries": "2"}
        )

    @pytest.mark.parametrize("reply", [None, s3_error(500, "InternalError")])
    def test_a_lost_reply_is_settled_by_reading_back(self, proxy, table, reply):
        def rule(call):
            answer = call.forward()
            return reply if commits(call) else answer

        proxy.rule = rule
        table.insert(rows(1))
        assert (table.version, table.latest_version, values(table)) == (2, 2, [0, 1])
        assert all(call.headers["If-None-Match"] == "*" for call in filter(commits, proxy.calls))

    def test_a_lost_request_may_lose_the_race(self, proxy, table, options):
        def rule(call):
            if not commits(call):
                return call.forward()
            proxy.rule = lambda call: call.forward()
            wimble.write_dataset(rows(1), table.uri, mode="append", storage_options=options)
            return s3_error(500, "InternalError")

        proxy.rule = rule
        table.insert(rows(2))
        assert (table.version, values(table)) == (3, [0, 1, 2])

    def test_an_unknown_outcome_is_said_and_its_files_are_kept(self, proxy, table):
        held = []
        proxy.rule = lambda call: held.append(call) if commits(call) else call.forward()
        with pytest.raises(wimble.CommitUnknownError):
            table.insert(rows(1))
        assert held[0].forward().status == 200  # It arrives after all.
        table.checkout_latest()
        assert values(table) == [0, 1]

    def test_a_failure_before_the_commit_is_no_doubt_about_it(self, proxy, table):
        proxy.rule = lambda call: None if call.method == "PUT" else call.forward()
        with pytest.raises(wimble.StorageError, match="cannot write it") as error:
            table.insert(rows(1))
        assert not isinstance(error.value, wimble.CommitUnknownError)

    def test_ctrl_c_ends_the_wait_for_a_data_file(self, proxy, table):
        released = threading.Event()

        def rule(call):
            if call.method != "PUT":
                return call.forward()
            os.kill(os.getpid(), signal.SIGINT)
            timed_out.append(not released.wait(20))
            return s3_error(403, "AccessDenied")

        proxy.rule, timed_out = rule, []
        with pytest.raises(KeyboardInterrupt):
            table.insert(rows(1))
        assert timed_out == [] and table.latest_version == 1
        released.set()

    def test_ctrl_c_lets_a_commit_land(self, proxy, table):
        def rule(call):
            if commits(call):
                os.kill(os.getpid(), signal.SIGINT)
            time.sleep(0.15)
            return call.forward()

        proxy.rule = rule
        with pytest.raises(KeyboardInterrupt):
            table.insert(rows(1))
        proxy.rule = lambda call: call.forward()
        table.checkout_latest()
        assert values(table) == [0, 1]

    def test_a_gateway_that_sends_a_commit_twice_doubles_no_row(self, proxy, table):
        proxy.rule = lambda call: [call.forward() for _ in range(1 + commits(call))][-1]
        table.insert(rows(1))
        assert (table.latest_version, values(table)) == (2, [0, 1])

    def test_a_refused_commit_leaves_nothing(self, server, proxy, table):
        listing = f"?list-type=2&prefix={table.uri.rpartition('/')[2]}/"
        before = server.get(listing)[1].count(b"<Key>")
        proxy.rule = lambda call: s3_error(403, "AccessDenied") if commits(call) else call.forward()
        with pytest.raises(wimble.StorageError, match="AccessDenied"):
            table.insert(rows(1))
        assert server.get(listing)[1].count(b"<Key>") == before


@pytest.mark.parametrize("threads", [1, 2])
def test_fragments_are_not_read_one_after_another(proxy, options, folder, configure, threads):
    table = wimble.write_dataset(
        rows(*range(48)), folder, max_rows_per_file=3, storage_options=options
    )
    table.delete("a % 3 = 0")
    live = [value for value in range(48) if value % 3]
    configure(threads=threads)
    proxy.rule = lambda call: time.sleep(0.1) or call.forward()
    for read in (lambda table: table.to_table(filter="a > 0"), lambda table: table.take(range(32))):
        table = wimble.dataset(folder, storage_options=options)
        proxy.forget()
        assert read(table) == rows(*live)
        assert proxy.rounds <= 12 < 32 <= len(proxy.calls)


def test_the_command_line(proxy, options, folder, monkeypatch, tmp_path, capsys):
    for name, value in options.items():
        monkeypatch.setenv(f"AWS_{name.removeprefix('aws_').upper()}", value)
    (tmp_path / "a.csv").write_text("a\n1\n2\n")
    steps = [tmp_path / "a.csv", *(f"{folder}/a.{x}" for x in ("tsv", "parquet", "vortex"))]
    for source, dest in zip(steps, [*steps[1:], tmp_path / "a.parquet"], strict=True):
        assert run(["convert", str(source), str(dest)]) == 0
    assert pq.read_table(tmp_path / "a.parquet") == rows(1, 2)
    capsys.readouterr()
    assert run(["scan", f"{folder}/*.vortex", "--count"]) == 0
    assert capsys.readouterr().out == "2\n"

    table, file = f"{folder}/t.lance", f"{folder}/f.lance"
    for command in (
        f"convert {steps[0]} {table}",
        f"convert {table} {table} --mode append",
        f"table tag {table} first 1",
        f"table index {table} --create a",
        f"table compact {table}",
        f"table cleanup {table} --keep 1",
        f"table diff {table} first",
        f"inspect {table}",
        f"verify {table}",
        f"convert {table} {file} --to lance-file",
    ):
        assert run(command.split()) == 0, command
    capsys.readouterr()
    assert run(["scan", table, "--version", "first", "--count"]) == 0
    proxy.rule = lambda call: s3_error(403, "Denied") if "?" in call.target else call.forward()
    assert run(["scan", file, "--count"]) == 0
    assert capsys.readouterr().out == "2\n4\n"


def test_a_table_on_a_web_server(tmp_path, capsys):
    wimble.write_dataset(rows(0, 1), tmp_path / "t").delete("a = 0")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as web:
        threading.Thread(target=web.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{web.server_port}/t"
        table = wimble.dataset(url)
        assert (values(table), values(wimble.dataset(url, 1))) == ([1], [0, 1])
        with pytest.raises(wimble.UnsupportedError, match="read-only"):
            table.insert(rows(2))
        secret = url.replace("//", "//me:hunter2@") + "?hunter3"
        for command in ("verify", "inspect", "table versions", "scan --count"):
            assert run([*command.split(), secret]) == 0
        printed = capsys.readouterr().out
        assert printed.endswith("\n1\n") and "hunter" not in printed
        web.shutdown()


def test_the_manual_example(options, monkeypatch):
    for name, value in options.items():
        monkeypatch.setenv("AWS_" + name.removeprefix("aws_").upper(), value)
    manual.run(manual.examples(ROOT / "docs" / "object-stores.md"))
