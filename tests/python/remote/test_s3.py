"""Files on a real S3 server, through a proxy that can misbehave."""

import io
import os
import pickle
import random
import signal
import threading
import time

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import trips
import wimble
from faulty_proxy import Answer, s3_error
from s3_server import BUCKET, KEY_ID, SECRET
from support import assert_same_rows, run_python
from wimble.file import LanceFileReader, LanceFileWriter

SMALL = pa.table({"a": [1, 2, 3]})


def noise(megabytes: float) -> pa.Table:
    return pa.table({"a": np.random.default_rng(1).integers(0, 2**63, int(megabytes * 2**17))})


def key_of(url: str) -> str:
    return url.removeprefix(f"s3://{BUCKET}")


def failing_first(count: int, matches, fault):
    """A rule that gives the first `count` matching calls to `fault`."""
    left = [count]

    def rule(call):
        if matches(call) and left[0] > 0:
            left[0] -= 1
            return fault(call)
        return call.forward()

    return rule


def lose_reply(call):
    call.forward()
    return s3_error(500, "InternalError")


@pytest.mark.parametrize("suffix", ["vortex", "lance"])
class TestFiles:
    def test_the_object_is_the_file_and_reads_as_it(self, server, options, folder, suffix):
        url, table = f"{folder}/trips.{suffix}", trips.plain_table()
        wimble.write_file(table, url, storage_options=options)
        local = io.BytesIO()
        wimble.write_file(table, local, format=suffix)
        assert server.get(key_of(url)) == (200, local.getvalue())

        file = pickle.loads(pickle.dumps(wimble.open_file(url, storage_options=options)))
        assert_same_rows(file.to_table(), table)
        rows = [7, trips.ROWS - 1, 7, 0]
        assert_same_rows(file.take(rows), table.take(rows))
        wanted = pc.field("riders") > 5
        assert_same_rows(file.to_table(filter=wanted), table.filter(wanted))

    def test_opening_takes_one_round_or_two_for_a_long_footer(self, proxy, options, folder, suffix):
        wide = pa.table({f"column number {i}": [i] for i in range(2500)})
        for table, rounds in ((noise(1), 1), (wide, 2)):
            wimble.write_file(table, f"{folder}/a.{suffix}", storage_options=options)
            proxy.forget()
            proxy.rule = lambda call: time.sleep(0.2) or call.forward()
            assert wimble.open_file(f"{folder}/a.{suffix}", storage_options=options).schema
            assert proxy.rounds == rounds

    def test_errors_and_cut_connections_change_no_row(self, proxy, options, folder, suffix):
        chance, seen = random.Random(5), set()

        def rule(call):
            request = (call.method, call.target, call.headers["Range"])
            if request in seen:
                return call.forward()
            seen.add(request)
            fault = chance.randrange(4)
            if fault == 3:
                answer = call.forward()
                answer.cut_after = len(answer.body) // 2
                return answer
            return [None, s3_error(503, "SlowDown"), s3_error(400, "RequestTimeout")][fault]

        proxy.rule = rule
        table = noise(9)
        wimble.write_file(table, f"{folder}/a.{suffix}", storage_options=options)
        file = wimble.open_file(f"{folder}/a.{suffix}", storage_options=options)
        assert_same_rows(file.to_table(), table)


@pytest.mark.parametrize("name", ["a b+c", "year=2024/ü?#&", "100%20~(x)*", "<&>'", "a\x01\rb"])
def test_a_key_is_taken_literally(options, folder, name):
    wimble.write_file(SMALL, f"{folder}/{name}.vortex", storage_options=options)
    (file,) = wimble.open_files(f"{folder}/**/*.vortex", storage_options=options).files
    assert repr(f"{folder}/{name}.vortex") in repr(file)
    assert_same_rows(file.to_table(), SMALL)


def test_one_thread_keeps_many_requests_in_flight(proxy, options, folder, configure):
    urls = [f"{folder}/{i:02}.lance" for i in range(8)]
    for i, url in enumerate(urls):
        wimble.write_file(pa.table({"a": [i]}), url, storage_options=options)
    wimble.write_file(noise(24), f"{folder}/large.vortex", storage_options=options)
    large = wimble.open_file(f"{folder}/large.vortex", storage_options=options)
    configure(threads=1)
    together = threading.Barrier(4, timeout=20)
    proxy.rule = failing_first(4, bool, lambda call: (together.wait(), call.forward())[1])
    files = wimble.open_files(urls, storage_options=options)
    assert files.to_table()["a"].to_pylist() == list(range(8))
    proxy.rule = failing_first(4, bool, lambda call: (together.wait(), call.forward())[1])
    assert_same_rows(large.to_table(), noise(24))
    assert not together.broken


@pytest.mark.parametrize("suffix", ["vortex", "lance"])
def test_takes_keep_what_they_fetch_as_far_as_the_limit_allows(
    proxy, options, folder, configure, suffix
):
    url, table, chance = f"{folder}/a.{suffix}", noise(3.3), random.Random(2)
    wimble.write_file(table, url, storage_options=options)
    for limit, has_room in ((24 << 20, False), (1 << 30, True)):
        configure(memory_limit=limit)
        with wimble.open_file(url, storage_options=options) as file:
            for count in (1, 1, 5, 5, 5000, 20):
                proxy.forget()
                rows = chance.sample(range(len(table)), count)
                assert_same_rows(file.take(rows), table.take(rows))
        assert (proxy.calls == []) == has_room


def test_a_listing_follows_its_pages(proxy, options, folder):
    for i in range(5):
        wimble.write_file(pa.table({"a": [i]}), f"{folder}/{i}.vortex", storage_options=options)

    def short_pages(call):
        call.target = call.target.replace("max-keys=1000", "max-keys=2")
        del call.headers["Authorization"]
        return call.forward()

    proxy.rule = short_pages
    files = wimble.open_files(f"{folder}/*.vortex", storage_options=options)
    assert files.to_table()["a"].to_pylist() == [0, 1, 2, 3, 4]
    assert sum("list-type" in call.target for call in proxy.calls) == 3


class TestParts:
    def test_a_failed_upload_is_aborted(self, server, proxy, options, folder):
        proxy.rule = failing_first(
            1, lambda call: "partNumber=2" in call.target, lambda _: s3_error(403, "AccessDenied")
        )
        with pytest.raises(wimble.StorageError, match="cannot write it: AccessDenied"):
            wimble.write_file(noise(9), f"{folder}/a.vortex", storage_options=options)
        assert proxy.calls[-1].method == "DELETE"
        assert server.get(key_of(f"{folder}/a.vortex"))[0] == 404
        status, uploads = server.get("?uploads")
        assert status == 200 and key_of(folder)[1:].encode() + b"/" not in uploads

    @pytest.mark.parametrize("fault", [lose_reply, lambda _: s3_error(200, "InternalError")])
    def test_a_doubtful_completion_is_settled(self, proxy, options, folder, fault):
        def completes(call):
            return call.method == "POST" and "uploadId" in call.target

        proxy.rule = failing_first(1, completes, fault)
        wimble.write_file(noise(9), f"{folder}/a.vortex", storage_options=options)
        file = wimble.open_file(f"{folder}/a.vortex", storage_options=options)
        assert_same_rows(file.to_table(), noise(9))


class TestFailures:
    def test_missing_empty_and_replaced_files(self, options, folder):
        url = f"{folder}/a.vortex"
        with pytest.raises(wimble.NotFoundError, match=f"{url}: cannot open it"):
            wimble.open_file(url, storage_options=options)
        wimble.write_file(noise(1), url, storage_options=options)
        file = wimble.open_file(url, storage_options=options)
        empty = wimble._native.UrlOutput(url.encode(), wimble._storage.options(options))
        empty.commit()
        with pytest.raises(wimble.ConflictError, match="replaced"):
            file.to_table()
        with pytest.raises(wimble.CorruptError, match="it is empty"):
            wimble.open_file(url, storage_options=options)

    def test_retries_end(self, proxy, options, folder):
        proxy.rule = lambda _: s3_error(503, "SlowDown")
        with pytest.raises(wimble.StorageError, match="SlowDown"):
            wimble.open_file(f"{folder}/a", storage_options=options | {"client_max_retries": "2"})
        assert len(proxy.calls) == 3

    def test_the_wrong_range_is_refused(self, proxy, options, folder):
        wimble.write_file(noise(1), f"{folder}/a.lance", storage_options=options)
        file = wimble.open_file(f"{folder}/a.lance", storage_options=options)

        def shifted(call):
            answer = call.forward()
            answer.headers["Content-Range"] = answer.headers["Content-Range"].replace(" ", " 1")
            return answer

        proxy.rule = shifted
        with pytest.raises(wimble.StorageError, match="did not send the range"):
            file.to_table()

    def test_no_error_shows_a_secret(self, proxy, options, folder):
        with pytest.raises(wimble.StorageError, match="SignatureDoesNotMatch") as wrong:
            secret = {"aws_secret_access_key": SECRET + "!"}
            wimble.write_file(SMALL, f"{folder}/a.vortex", storage_options=options | secret)
        proxy.rule = lambda call: s3_error(400, "InvalidToken", f"{KEY_ID} {SECRET} a-token\n")
        with pytest.raises(wimble.StorageError, match="InvalidToken") as quoted:
            wimble.open_file(f"{folder}/a", storage_options=options | {"session_token": "a-token"})
        for secret in (KEY_ID, SECRET, "a-token", "\n"):
            assert secret not in f"{wrong.value} {quoted.value}"

    def test_a_server_may_name_the_region(self, proxy, options, folder):
        def rule(call):
            if "/eu-north-1/" in call.headers["Authorization"]:
                return call.forward()
            return Answer(301, headers={"x-amz-bucket-region": "eu-north-1"})

        proxy.rule = rule
        wimble.write_file(SMALL, f"{folder}/a.vortex", storage_options=options)
        assert len(wimble.open_file(f"{folder}/a.vortex", storage_options=options)) == 3


class TestProcess:
    @pytest.mark.parametrize("threads", [1, 2])
    @pytest.mark.parametrize("action", ["open", "scan", "take", "write"])
    def test_ctrl_c_ends_a_wait(self, proxy, options, folder, configure, threads, action):
        url = f"{folder}/a.lance"
        wimble.write_file(noise(3), url, storage_options=options)
        file = wimble.open_file(url, storage_options=options)
        configure(threads=threads)
        released, first = threading.Event(), threading.Lock()

        def hang(_):
            if first.acquire(blocking=False):
                os.kill(os.getpid(), signal.SIGINT)
            released.wait()

        proxy.rule = hang
        with pytest.raises(KeyboardInterrupt):
            {
                "open": lambda: wimble.open_file(url, storage_options=options),
                "scan": file.to_table,
                "take": lambda: file.take(range(0, len(file), 1000)),
                "write": lambda: wimble.write_file(SMALL, url, storage_options=options),
            }[action]()
        proxy.rule = lambda call: call.forward()
        assert_same_rows(file.to_table(), noise(3))
        released.set()

    def test_no_thread_starts_and_a_fork_keeps_reading(self, server, options, folder):
        wimble.write_file(noise(2), f"{folder}/a.vortex", storage_options=options)
        options["aws_endpoint"] = f"http://localhost:{server.port}"
        result = run_python(
            f"""
            import os, wimble
            wimble.configure(threads=1)
            threads = len(os.listdir("/proc/self/task"))
            file = wimble.open_file("{folder}/a.vortex", storage_options={options})
            count = file.count_rows("a % 3 = 0")
            assert len(os.listdir("/proc/self/task")) == threads
            child = os.fork()
            assert all(file.count_rows("a % 3 = 0") == count for _ in range(5))
            assert child == 0 or os.waitpid(child, 0)[1] == 0
            """
        )
        assert (result.returncode, result.stderr) == (0, "")


def _pylance_copies(source, dest, options):
    from lance import file

    table = file.LanceFileReader(source, storage_options=options).read_all().to_table()
    with file.LanceFileWriter(dest, storage_options=options) as writer:
        writer.write_batch(table)


def test_pylance_shares_the_bucket(pylance, options, folder):
    with LanceFileWriter(f"{folder}/our file.lance", storage_options=options) as writer:
        writer.write_batch(noise(1))
    pylance.call(_pylance_copies, f"{folder}/our file.lance", f"{folder}/a=b c.lance", options)
    theirs = LanceFileReader(f"{folder}/a=b c.lance", storage_options=options)
    assert_same_rows(theirs.read_all().to_table(), noise(1))
