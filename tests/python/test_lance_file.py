"""Wimble's additions to Lance files, and the ways in which programs and people reach the format."""

import json
import struct

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import wimble
import wimble.file
from wimble.cli import run

SMALL = pa.table({"n": [1, None, 3], "text": ["a", "bb", None]})


def test_no_flipped_bit_gives_a_wrong_row(tmp_path):
    table = SMALL.append_column("view", pa.array(["x", "y", "z"], pa.string_view()))
    wimble.write_file(table, tmp_path / "t.lance", metadata={"key": b"value"})
    data, refused = (tmp_path / "t.lance").read_bytes(), 0
    for at in range(len(data)):
        damaged = bytearray(data)
        damaged[at] ^= 1 << at % 8
        try:
            file = wimble.open_file(bytes(damaged))
            found = file.to_table(), file.to_table(filter="n > 1"), file.metadata
        except (wimble.CorruptError, wimble.UnsupportedError):
            refused += 1
        else:  # Padding.
            assert found == (table, table[2:], {"key": b"value"}), at
    assert refused > len(data) // 2


def test_checksums_cannot_be_hidden_but_can_be_waived(tmp_path):
    table = pa.table({"x": np.random.default_rng(1).normal(size=100)})
    wimble.write_file(table, tmp_path / "t.lance")
    data = bytearray((tmp_path / "t.lance").read_bytes())
    data[data.index(struct.pack("d", table["x"][50].as_py()))] ^= 1
    with pytest.raises(wimble.CorruptError, match="column 'x'.*checksum"):
        wimble.open_file(data).to_table()
    assert wimble.open_file(data, verify=False).to_table()[:50] == table[:50]
    for without_seal in data[:-64] + data[-40:], data[:-64] + bytes(24) + data[-40:]:
        with pytest.raises(wimble.CorruptError, match="record of the file's checksums"):
            wimble.open_file(without_seal)


@pytest.mark.parametrize("version", ["2.0", "2.2"])
def test_zones_prune(tmp_path, version):
    n = pa.array(np.arange(100_000))
    text = pc.utf8_lpad(n.cast("string"), 6, "0")
    point = pa.StructArray.from_arrays([n], ["x"])
    wimble.write_file({"n": n, "text": text, "point": point}, tmp_path / "t.lance", version=version)
    file = wimble.open_file(tmp_path / "t.lance")
    for filter in "n = 70000", "text = '070000'", "point.x = 70000":
        scanner = file.scanner(["n"], filter)
        assert scanner.to_table()["n"].to_pylist() == [70_000]
        assert "zones=13 zones_pruned=12" in scanner.analyze_plan()


@pytest.mark.parametrize(("numbers", "name"), [((0, 2), "0.1"), ((2, 3), "2.3")])
def test_other_versions_are_refused_by_name(tmp_path, numbers, name):
    with pytest.raises(wimble.UnsupportedError, match=f"version {name}"):
        wimble.open_file(bytes(100) + struct.pack("HH4s", *numbers, b"LANC"))
    with pytest.raises(wimble.UnsupportedError, match=f"version {name}"):
        wimble.write_file(SMALL, tmp_path / "t.lance", version=name)


@pytest.mark.parametrize("options", [{"version": "3"}, {"edition": None}, {"target": "cuda"}])
def test_options_that_do_not_apply(tmp_path, options):
    with pytest.raises(wimble.InvalidArgumentError, match=next(iter(options))):
        wimble.write_file(SMALL, tmp_path / "t.lance", **options)
    assert list(tmp_path.iterdir()) == []


def write_with(module, path: str) -> list[object]:
    with module.LanceFileWriter(path, version="2.1", data_cache_bytes=1 << 20) as writer:
        writer.write_batch(SMALL)
        writer.add_schema_metadata("key", "value")
        answers = [writer.add_global_buffer(b"first"), writer.add_global_buffer(b"second")]
        writer.write_batch(SMALL.to_batches()[0])
        return [*answers, writer.close(), writer.close(), module.stable_version()]


def read_with(module, path: str) -> list[object]:
    reader = module.LanceFileReader(path)
    metadata = reader.metadata()
    return [
        reader.num_rows(),
        reader.read_all().to_table().to_pydict(),
        [len(batch) for batch in reader.read_all(batch_size=4).to_batches()],
        reader.read_range(2, 3).to_table().to_pydict(),
        reader.take_rows([0, 2, 5]).to_table().to_pydict(),
        module.LanceFileReader(path, columns=["text"]).read_all().to_table().to_pydict(),
        reader.read_global_buffer(2),
        (metadata.num_rows, metadata.major_version, metadata.minor_version),
        (metadata.schema.names, metadata.schema.metadata, metadata.num_global_buffer_bytes),
        [(buffer.position, buffer.size) for buffer in metadata.global_buffers],
        [[b.size for page in column.pages for b in page.buffers] for column in metadata.columns],
        [(column.num_pages, column.size_bytes) for column in reader.file_statistics().columns],
    ]


def in_pylance(function, path: str) -> list[object]:
    import lance.file

    return function(lance.file, path)


def test_a_program_for_pylance_gets_the_same_answers(tmp_path, pylance):
    ours, theirs = str(tmp_path / "ours"), str(tmp_path / "theirs")
    assert write_with(wimble.file, ours) == pylance.call(in_pylance, write_with, theirs)
    for path in ours, theirs:
        assert read_with(wimble.file, path) == pylance.call(in_pylance, read_with, path)


def test_the_reader_refuses_rows_that_it_cannot_give(tmp_path):
    wimble.write_file(SMALL, tmp_path / "t.lance")
    reader = wimble.file.LanceFileReader(tmp_path / "t.lance")
    for call, message in [
        (lambda: reader.take_rows([2, 1]), "ascending"),
        (lambda: reader.read_range(2, 2), "the file has 3"),
        (lambda: reader.read_global_buffer(1), "no global buffer 1"),
    ]:
        with pytest.raises(wimble.InvalidArgumentError, match=message):
            call()


def test_a_writer_that_fails_leaves_no_file(tmp_path):
    path = tmp_path / "t.lance"
    with pytest.raises(KeyError), wimble.file.LanceFileWriter(path, SMALL.schema) as writer:
        writer.write_batch(SMALL)
        raise KeyError
    writer = wimble.file.LanceFileWriter(path, SMALL.schema)
    with pytest.raises(wimble.InvalidArgumentError):
        writer.write_batch(pa.table({"other": [1]}))
    with pytest.raises(wimble.InvalidArgumentError, match="failed earlier"):
        writer.close()
    with pytest.raises(wimble.InvalidArgumentError, match="no schema"):
        wimble.file.LanceFileWriter(path).close()
    assert list(tmp_path.iterdir()) == []


def test_convert_goes_both_ways(tmp_path, capsys):
    first, middle, last = (str(tmp_path / name) for name in ("a.vortex", "b.lance", "c.vortex"))
    wimble.write_file(SMALL, first)
    assert run(["convert", first, middle, "--to", "lance-file", "--file-version", "2.1"]) == 0
    assert run(["convert", middle, last]) == 0
    assert wimble.open_file(last).to_table() == SMALL
    assert run(["inspect", middle]) == 0
    assert "lance 2.1, 3 rows" in capsys.readouterr().out
    assert run(["inspect", middle, "--json"]) == 0
    assert "lance.variable" in json.loads(capsys.readouterr().out)["columns"]["text"]["encodings"]
