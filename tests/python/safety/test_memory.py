"""Work on far more data than the memory limit allows. Under `make soak` it is 2 GB against 256 MiB,
and the resident memory that the work adds must stay within 1.25 times the limit."""

import numpy as np
import pyarrow as pa
import pytest

import wimble
from support import run_python
from trials import each_format

PRELUDE = """
import re, sys
import numpy as np, pyarrow as pa, wimble
folder, format, limit, count = sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
wimble.configure(memory_limit=limit)
STEP = 8000
noise = np.random.default_rng(0).integers(97, 123, STEP * 184, np.uint8)
text = pa.array(noise.view("S184")).cast(pa.string())

def stream(first):  # 200 bytes a row.
    def batch(start):
        ids = np.arange(start, start + STEP)
        return pa.record_batch({"id": ids, "key": ids * 2_654_435_761 % 2**32, "text": text})
    batches = map(batch, range(first, first + count, STEP))
    return pa.RecordBatchReader.from_batches(batch(0).schema, batches)

def drain(batches):
    return sum(map(len, batches))

def mebibytes(name):
    return int(re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024

table = lambda: wimble.dataset(folder + "/table")
drain(stream(0))
before = mebibytes("VmRSS")
"""

WORK = {
    "write file": "wimble.write_file(stream(0), folder + '/f', format=format)",
    "scan file": "assert drain(wimble.open_file(folder + '/f').to_batches()) == count",
    "write table": "wimble.write_dataset(stream(0), folder + '/table', data_format=format,"
    " max_rows_per_file=count // 10)",
    "scan table": "assert drain(table().to_batches()) == count",
    "sort": "assert drain(table().to_batches(order_by=['key'])) == count",
    "upsert": "done = table().merge_insert('id').when_matched_update_all()"
    ".when_not_matched_insert_all().execute(stream(count // 2));"
    " assert done['num_updated_rows'] == done['num_inserted_rows'] == count // 2",
    "compact": "table().optimize.compact_files(target_rows_per_fragment=2 * count);"
    " assert len(table().get_fragments()) == 1",
    "verify": "assert wimble.verify(folder + '/f').ok",
}


@each_format
def test_work_completes_within_a_small_limit(tmp_path, format):
    result = run_python(PRELUDE + "\n".join(WORK.values()), tmp_path, format, 48 << 20, 320_000)
    assert (result.returncode, result.stderr) == (0, "")


def uneven_rows(shape):
    """32 MB whose size no schema tells: in large rows, or in large ones among many small."""
    lengths = np.full(1600, 20_000) if shape == "large" else np.tile([3] * 9000 + [20_000] * 800, 2)
    offsets = np.append(0, np.cumsum(lengths))
    letters = np.random.default_rng(0).integers(97, 123, offsets[-1], np.uint8)
    text = pa.Array.from_buffers(
        pa.large_binary(), len(lengths), [None, *map(pa.py_buffer, [offsets, letters])]
    )
    return pa.table({"id": np.arange(len(lengths)), "text": text})


@pytest.mark.parametrize(
    ("format", "shape", "threads"),
    [("lance", "large", 1), ("lance", "mixed", 8), ("vortex", "large", 8)],
)
def test_a_scan_leaves_room_for_what_it_feeds(tmp_path, configure, format, shape, threads):
    rows = uneven_rows(shape)
    configure(memory_limit=16 << 20, threads=threads)
    options = {"data_format": format, "max_rows_per_file": len(rows) // 2, "durable": False}
    table = wimble.write_dataset(rows, tmp_path, **options)
    assert table.to_table(order_by=["text"]) == rows.sort_by("text")
    assert table.optimize.compact_files().fragments_added == 1
    table.add_columns({"copy": "text"})
    assert table.to_table(["copy"])["copy"] == rows["text"]


@pytest.mark.soak
@each_format
def test_resident_memory_follows_the_limit(tmp_path, format):
    peaks = {}
    for name, work in WORK.items():
        code = f"{PRELUDE}{work}\nprint(before, mebibytes('VmHWM'))"
        result = run_python(code, tmp_path, format, 256 << 20, 10_000_000, timeout=1800)
        assert (result.returncode, result.stderr) == (0, "")
        before, peak = map(float, result.stdout.split())
        print(f"{format}, {name}: from {before:.0f} MiB to a peak of {peak:.0f} MiB")
        peaks[name] = peak
    assert max(peaks.values()) <= 1.25 * 256, peaks
