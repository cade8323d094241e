"""Times Wimble beside the originals on an S3 server on loopback, with each request delayed.

Both sides read what the original wrote, each in a process of its own, and must agree on the rows.
Scans include opening. Takes use an open handle, and draw fresh rows for each call.
"""

from __future__ import annotations

import argparse
import asyncio
import multiprocessing
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa

from report import Report, verdict
from run import ROOT
from sides import VortexData, sql_of
from tables import LINEITEM, Query, load

sys.path.append(str(ROOT / "tests" / "python"))
import s3_server
from child_process import ChildProcess

SOURCES = {
    "a.vortex": "Vortex file",
    "one": "Lance table of 1 fragment",
    "many": "Lance table of 200 fragments",
}
WORKLOADS: dict[str, Query | int] = {
    "Open": 0,
    "Scan": Query(),
    **{f"Filter by {name}": query for name, query in LINEITEM.queries.items()},
    "Take 1 row": 1,
    "Take 1,000 rows": 1000,
}


def relay(port: int, upstream: int, delay: float, requests: Any, sent: Any) -> None:
    """Holds back the first bytes of each request, as distance would."""

    async def serve(client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        server, to_server = await asyncio.open_connection("127.0.0.1", upstream, limit=1 << 20)
        answered = True

        async def copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            nonlocal answered
            while data := await reader.read(1 << 20):
                is_request, answered = reader is client and answered, reader is server
                if is_request:
                    requests.value += 1
                    await asyncio.sleep(delay)
                sent.value += len(data)
                writer.write(data)
                await writer.drain()
            writer.close()

        await asyncio.gather(
            copy(client, to_server), copy(server, to_client), return_exceptions=True
        )

    async def listen() -> None:
        await (await asyncio.start_server(serve, "127.0.0.1", port, backlog=1024)).serve_forever()

    asyncio.run(listen())


def vortex_store(options: dict[str, str]) -> Any:
    from vortex.store import S3Store

    config = {key: value for key, value in options.items() if key != "allow_http"}
    return S3Store(s3_server.BUCKET, config=config, client_options={"allow_http": True})


def upload(rows: Path, source: str, options: dict[str, str]) -> tuple[pa.Schema, int]:
    table = load(rows)
    if source.endswith(".vortex"):
        import vortex

        vortex.io.write(table, source, store=vortex_store(options))
    else:
        import lance

        size = -(-len(table) // (200 if source == "many" else 1))
        url = f"s3://{s3_server.BUCKET}/{source}"
        lance.write_dataset(table, url, max_rows_per_file=size, storage_options=options)
    return table.schema, len(table)


def calls_of(side: str, source: str, schema: pa.Schema, options: dict[str, str]) -> Any:
    """Returns functions that open the source, scan a handle, and take from one."""
    url = f"s3://{s3_server.BUCKET}/{source}"
    if side == "vortex":
        import vortex

        vortex.set_worker_threads(2)
        store, where = vortex_store(options), VortexData()._filter_of
        return (
            lambda: vortex.open(source, store=store),
            lambda file, query: file.to_arrow(query.columns, expr=where(query, schema)).read_all(),
            lambda file, rows: file.to_arrow(indices=vortex.array(pa.array(rows, "u8"))).read_all(),
        )
    module = __import__(side)
    open_ = module.open_file if source.endswith(".vortex") else module.dataset
    return (
        lambda: open_(url, storage_options=options),
        lambda handle, query: handle.to_table(columns=query.columns, filter=sql_of(query)),
        lambda handle, rows: handle.take(rows),
    )


def measure(side: str, source: str, shape: Any, options: Any, title: str, turns: int) -> Any:
    """Returns the median time, and some rows of the last result."""
    open_, scan, take = calls_of(side, source, shape[0], options)
    work, chance, handle = WORKLOADS[title], random.Random(1), open_()
    call: Callable[[], Any] = open_
    if isinstance(work, Query):
        call = lambda: scan(open_(), work)  # noqa: E731
    elif work:
        call = lambda: take(handle, sorted(chance.sample(range(shape[1]), work)))  # noqa: E731
    times = []
    for _ in range(turns):
        result: Any = None  # Its memory may serve the next call, as in the local benchmark.
        started = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - started)
    sample = range(0, len(result), len(result) // 100 + 1) if work != 0 else ()
    return statistics.median(times), [result.slice(row, 1).to_pylist() for row in sample]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=0.2, help="of TPC-H's lineitem")
    parser.add_argument("--delay", type=float, default=50, help="in milliseconds")
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--sources", nargs="+", choices=SOURCES, default=list(SOURCES))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rows = Path(folder, "lineitem.parquet")
        LINEITEM.generate(rows, arguments.scale)
        server, (port,) = s3_server.S3Server(Path(folder)), s3_server.free_ports(1)
        requests, sent = multiprocessing.Value("q"), multiprocessing.Value("q")
        settings = (port, server.port, arguments.delay / 1000, requests, sent)
        multiprocessing.Process(target=relay, args=settings, daemon=True).start()
        ours, theirs = ChildProcess(), ChildProcess()
        far = s3_server.options_for(f"http://127.0.0.1:{port}")
        try:
            for source in arguments.sources:
                shape = theirs.call(upload, rows, source, s3_server.options_for(server.endpoint))
                original = "vortex" if source.endswith(".vortex") else "lance"
                costs = "Requests", "MB"
                headings = "Workload", "Wimble", *costs, "Original", *costs, "Ratio", "Goal"
                report = Report(f"{SOURCES[source]}, {shape[1]:,} rows", *headings)
                for title in WORKLOADS:
                    cells, results = [], []
                    for child, side in ((ours, "wimble"), (theirs, original)):
                        requests.value = sent.value = 0
                        job = (side, source, shape, far, title, arguments.turns)
                        results.append(child.call(measure, *job))
                        each = requests.value / arguments.turns
                        cells += [f"{results[-1][0] * 1000:,.0f} ms", f"{each:,.0f}"]
                        cells.append(f"{sent.value / arguments.turns / 1e6:,.1f}")
                    if results[0][1] != results[1][1]:
                        raise SystemExit(f"The sides gave different rows for: {title}")
                    ratio = results[1][0] / results[0][0]
                    report.row(title, *cells, f"{ratio:.2f}x", verdict("1x", ratio >= 1))
        finally:
            for running in (ours, theirs, server):
                running.close()


if __name__ == "__main__":
    main()
