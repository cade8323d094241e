"""A flipped bit in anything that Wimble wrote gives the right rows or CorruptError."""

import collections
import random

import pyarrow as pa

import wimble
from trials import each_format, files_of, rows, sizes, write_history


def flipped(data, draw):
    damaged = bytearray(data)
    damaged[draw.randrange(len(data))] ^= 1 << draw.randrange(8)
    return bytes(damaged)


def judge(reads, expected, report):
    """Each read gives what it gave before or is refused, and `verify` sees what any refuses."""
    refused = False
    for read, wanted in zip(reads, expected, strict=True):
        try:
            assert read() == wanted
        except wimble.CorruptError:
            refused = True
    assert not (refused and report.ok)
    return "refused" if refused else "right"


@each_format
@sizes("flips", 60, 500)
def test_flips_in_a_file(tmp_path, format, flips):
    path, table, draw = tmp_path / f"t.{format}", rows(0, 20_000), random.Random(1)
    wimble.write_file(table, path)
    sound = path.read_bytes()
    reads = [
        lambda: wimble.open_file(path).to_table(),
        lambda: wimble.open_file(path).to_table(filter="id >= 19990"),
        lambda: wimble.open_file(path).take([9000, 2]),
    ]
    expected = [table, table.slice(19_990), table.take([9000, 2])]
    outcomes = collections.Counter()
    for _ in range(flips):
        path.write_bytes(flipped(sound, draw))
        outcomes[judge(reads, expected, wimble.verify(path))] += 1
    print(format, dict(outcomes))
    assert outcomes["refused"] > flips // 2


@each_format
@sizes("flips", 100, 2000)
def test_flips_in_any_file_of_a_table(tmp_path, format, flips):
    write_history(tmp_path, format)
    reads = [
        lambda: wimble.dataset(tmp_path).to_table(with_row_id=True),
        lambda: wimble.dataset(tmp_path).to_table(filter="id BETWEEN 10 AND 14"),
        lambda: wimble.dataset(tmp_path).count_rows("kind = 'kind 3'"),
        lambda: wimble.dataset(tmp_path).take([200, 3]),
        lambda: wimble.dataset(tmp_path, "first").to_table(),
    ]
    expected = [read() for read in reads]
    paths, draw, outcomes = files_of(tmp_path), random.Random(2), collections.Counter()
    for flip in range(flips):
        path = paths[flip % len(paths)]
        sound = path.read_bytes()
        path.write_bytes(flipped(sound, draw))
        outcomes[judge(reads, expected, wimble.verify(tmp_path))] += 1
        path.write_bytes(sound)
    print(format, dict(outcomes))
    assert outcomes["refused"] > flips // 4


@each_format
@sizes("flips", 60, 500)
def test_flips_in_blobs_and_branches(tmp_path, format, flips):
    draw = random.Random(3)
    payloads = [draw.randbytes(size) for size in (10, 3000, 9000)]
    field = wimble.blob_field("blob", inline_size_threshold=100, dedicated_size_threshold=5000)
    blobs = pa.table([wimble.blob_array(payloads)], schema=pa.schema([field]))
    wimble.write_dataset(blobs, tmp_path, data_format=format).create_branch("b").insert(blobs)

    def payloads_in(branch):
        table = wimble.dataset(tmp_path).checkout_version((branch, None))
        return table.to_table(blob_handling="all_binary")["blob"].to_pylist()

    reads = [lambda: payloads_in(None), lambda: payloads_in("b")]
    paths, outcomes = files_of(tmp_path), collections.Counter()
    for _ in range(flips):
        sound = (path := draw.choice(paths)).read_bytes()
        path.write_bytes(flipped(sound, draw))
        outcomes[judge(reads, [payloads, payloads * 2], wimble.verify(tmp_path))] += 1
        path.write_bytes(sound)
    print(format, dict(outcomes))
    assert outcomes["refused"] > flips // 3
