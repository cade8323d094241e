"""Small, valid inputs for each fuzzer to start from, made anew on each run."""

import io
import itertools
import os
import struct
import subprocess
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pcodec
import pcodec.wrapped
import pyarrow as pa

import test_functions
import wimble
from lance_pages import VERSIONS, to_ipc, with_hints, write_with_pylance
from random_tables import TableMaker
from support import ROOT
from test_lance_read import HINTS
from trials import files_of, rows
from write_cases import nested_table, scheme_table

GOLDEN = ROOT.parent / "shared" / "data"
Seeds = Iterator[bytes]


def _columns() -> Iterator[pa.Table]:
    """One column at a time, so that a mutation is likelier to land in what describes it."""
    tables = [scheme_table(0, 1100), scheme_table(0.1, 300), nested_table(100)]
    tables += [TableMaker(seed).table().slice(0, 70) for seed in range(12)]
    for table in tables:
        for index in range(table.num_columns):
            yield table.select([index]).rename_columns(["v"])
    yield pa.table({"v": np.arange(20_000) // 900, "w": ["zones"] * 20_000})


def _written(**choices: list[object]) -> Seeds:
    options = itertools.cycle(itertools.product(*choices.values()))
    for table in _columns():
        for _ in range(3):
            sink = io.BytesIO()
            try:
                wimble.write_file(table, sink, **dict(zip(choices, next(options), strict=True)))
            except (wimble.UnsupportedError, wimble.InvalidArgumentError):
                continue
            yield sink.getvalue()


def vortex() -> Seeds:
    yield from _written(edition=["default", None], compact=[False, True])
    with tempfile.TemporaryDirectory() as folder:
        suite = [ROOT / "build/sanitize/tests/vortex_test", "--gtest_filter=Cases.*"]
        environment = {**os.environ, "WIMBLE_CASES_FOLDER": folder}
        subprocess.run(suite, env=environment, check=True, capture_output=True)
        yield from map(Path.read_bytes, Path(folder).iterdir())
    yield from map(Path.read_bytes, GOLDEN.glob("vortex-golden/*.vortex"))


def _golden_members(suffixes: tuple[str, ...]) -> Seeds:
    """The last few such files of each golden table."""
    for path in sorted(GOLDEN.glob("lance-golden/*.tar.gz")):
        with tarfile.open(path) as archive:
            for member in [each for each in archive if each.name.endswith(suffixes)][-6:]:
                if member.isfile():
                    yield archive.extractfile(member).read()


def lance() -> Seeds:
    yield from _written(format=["lance"], compact=[False, True], version=VERSIONS)
    # pylance has encodings that Wimble only reads.
    tables = [scheme_table(0.1, 300), nested_table(100)]
    columns = [table.select([name]) for table in tables for name in table.column_names]
    hints = itertools.cycle(HINTS)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "seed.lance")
        for column, version in itertools.product(columns, VERSIONS):
            try:
                write_with_pylance(to_ipc(with_hints(column, **next(hints))), str(path), version)
            except (OSError, ValueError):
                continue
            yield path.read_bytes()
    yield from _golden_members((".lance",))


def pco() -> Seeds:
    random = np.random.default_rng(0)
    shapes = [
        random.integers(0, 900, 300),
        random.integers(0, 90, 600) * 37,
        np.cumsum(np.cumsum(random.integers(0, 3, 270))),
        np.tile(random.integers(0, 30_000, 40), 20),
        random.integers(0, 9000, 300) / 100,
        random.normal(0, 9, 260).astype("f2"),
    ]
    deltas = pcodec.DeltaSpec
    configs = [
        pcodec.ChunkConfig(delta_spec=spec) for spec in (deltas.auto(), deltas.try_lookback())
    ]
    configs += [
        pcodec.ChunkConfig(delta_spec=deltas.try_conv1(3)),
        pcodec.ChunkConfig(mode_spec=pcodec.ModeSpec.try_dict()),
    ]
    types = enumerate(f"{kind}{width}" for width in (2, 4, 8) for kind in "uif")
    for (choice, type_), shape, config in itertools.product(types, shapes, configs):
        file = pcodec.wrapped.FileCompressor()
        try:
            chunk = file.chunk_compressor(shape.astype(type_), config)
        except RuntimeError:  # Not every delta suits every type.
            continue
        header, metadata = file.write_header(), chunk.write_meta()
        sizes = struct.pack("<BHBH", choice, len(shape), len(header), len(metadata))
        yield sizes + header + metadata + chunk.write_page(0)


def sql() -> Seeds:
    for case in test_functions.SQL:
        yield case.partition(" => ")[0].encode()
    for left, right in itertools.pairwise(["i > 5", "f <= 0.1", "d IN (1, 2.5)", "s < 'b'", "p"]):
        yield f"NOT ({left} OR {right}) AND tz >= timestamp '2024-03-10 02:30' -- why".encode()


def arrow() -> Seeds:
    for expression in test_functions.ARROW:
        yield bytes(expression.__reduce__()[1][0])


def roaring() -> Seeds:
    """An array, a bitmap and runs, in both of the format's headers."""
    yield struct.pack("<2I2HI3H", 12346, 1, 0, 2, 16, 1, 5, 900)
    yield struct.pack("<2I2HI", 12346, 1, 7, 32767, 16) + b"\x55" * 8192
    yield struct.pack("<2HB4H5HH", 12347, 1, 1, 0, 13, 9, 0, 2, 3, 9, 70, 3, 8)
    yield from _golden_members((".bin",))


def _message(**fields: int | bytes) -> bytes:
    """A protobuf message, from `f1=`, `f2=` and so on."""

    def varint(number: int) -> bytes:
        return (
            bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)
        )

    return b"".join(
        varint(int(name[1:]) << 3) + varint(value)
        if isinstance(value, int)
        else varint(int(name[1:]) << 3 | 2) + varint(len(value)) + value
        for name, value in fields.items()
    )


def row_ids() -> Seeds:
    """Each form of segment, in pairs as row IDs, and alone as lineage."""
    arrays = [
        _message(f1=_message(f1=1000, f2=struct.pack("<3H", 1, 5, 9))),
        _message(f2=_message(f1=1000, f2=struct.pack("<3I", 2, 3, 40))),
        _message(f3=_message(f2=struct.pack("<2Q", 1011, 1090))),
    ]
    segments = [_message(f1=_message(f1=5, f2=300))]
    segments += [_message(f3=_message(f1=400, f2=464, f3=b"\xb7" * 8))]
    for array in arrays:
        segments += [_message(f2=_message(f1=990, f2=1100, f3=array))]
        segments += [_message(f4=array), _message(f5=array)]
    for first, second in itertools.product(segments, repeat=2):
        yield _message(f1=first) + _message(f1=second)
    for segment in segments:
        yield _message(f1=_message(f1=segment, f2=3))


def deletions() -> Seeds:
    for compression, count in itertools.product([None, "zstd", "lz4"], [1, 200]):
        rows = pa.table({"row_id": pa.array(range(0, 3 * count, 3), pa.uint32())})
        sink, options = io.BytesIO(), pa.ipc.IpcWriteOptions(compression=compression)
        with pa.ipc.new_file(sink, rows.schema, options=options) as writer:
            writer.write_table(rows, max_chunksize=150)
        yield sink.getvalue()
    yield from _golden_members((".arrow",))


def jsonb() -> Seeds:
    yield from map(str.encode, test_functions.DOCUMENTS)
    yield bytes.fromhex("40000001 10000001 50000012 61 80000003 40000000 20000002 00000000 5007")


def _tables() -> Iterator[dict[str, bytes]]:
    """The files of small tables, by name. Each has been through one more change."""
    for format, stable, index in [
        ("lance", True, ("id", "BTREE")),
        ("vortex", True, ("kind", "BITMAP")),
        ("lance", False, ("tags", "LABEL_LIST")),
        ("vortex", False, ("price", "ZONEMAP")),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            options = {"data_format": format, "enable_stable_row_ids": stable, "durable": False}
            table = wimble.write_dataset(rows(0, 24), folder, **options)
            for method, *arguments in [
                (table.create_scalar_index, *index),
                (table.delete, "id % 5 = 1"),
                (table.update, {"price": "1"}, "id % 7 = 0"),
                (table.add_columns, {"twice": "id * 2"}),
                (table.update_config, {"key": "value"}),
                (table.optimize.compact_files,),
                (table.tags.create, "tag"),
                (table.create_branch, "branch"),
            ]:
                method(*arguments)
                table.cleanup_old_versions(retain_versions=1)
                paths = files_of(Path(folder))
                yield {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def table() -> Seeds:
    for files in _tables():
        # Mutations favour the end, so each kind of file has its turn there.
        for last in "_versions", "_indices", "_refs", "_deletions":
            names = [name for name in files if not name.startswith(("tree", "_transactions"))]
            names.sort(key=lambda name: name.startswith(last))
            yield b"".join(b"\n#FILE %b\n%b" % (name.encode(), files[name]) for name in names)


def manifest() -> Seeds:
    for files in _tables():
        yield from (data for name, data in files.items() if name.endswith((".manifest", ".txn")))
    yield from _golden_members((".manifest",))
    yield from _golden_members((".txn",))


# By target: its seeds, and the size of its largest input.
TARGETS: dict[str, tuple[Callable[[], Seeds], int]] = {
    "vortex": (vortex, 48 << 10),
    "lance": (lance, 48 << 10),
    "pco": (pco, 8 << 10),
    "sql": (sql, 400),
    "arrow": (arrow, 4 << 10),
    "roaring": (roaring, 20 << 10),
    "row_ids": (row_ids, 1 << 10),
    "deletions": (deletions, 4 << 10),
    "jsonb": (jsonb, 1 << 10),
    "manifest": (manifest, 8 << 10),
    "table": (table, 32 << 10),
}
