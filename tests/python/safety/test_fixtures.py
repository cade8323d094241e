"""Every release reads and changes what the earlier ones wrote.

tests/fixtures/ has an archive from each. Never write one again: add a new release's with

    PYTHONPATH=python:tests/python python tests/python/safety/test_fixtures.py
"""

import tarfile
import tempfile
from pathlib import Path

import pyarrow as pa
import pytest

import wimble
from support import ROOT, assert_same_rows
from trials import each_format, history_rows, rows, write_history
from write_cases import nested_table, scheme_table

FIXTURES = ROOT / "tests" / "fixtures"
FILES = {
    "default.vortex": {},
    "compact.vortex": {"compact": True, "edition": None},
    "2.0.lance": {"version": "2.0"},
    "2.1.lance": {"version": "2.1", "compact": True},
    "2.2.lance": {"version": "2.2"},
}
PAYLOADS = [b"small", None, b"0123456789" * 10_000]


def held_by(name: str, table: pa.Table) -> pa.Table:
    """Version 2.0 has no null structs."""
    kept = [f.name for f in table.schema if name != "2.0.lance" or "struct" not in str(f.type)]
    return table.select(kept)


def write_fixtures(folder: Path) -> None:
    table = scheme_table(0.1, 100)
    for field, column in zip(nested_table(100).schema, nested_table(100).columns, strict=True):
        table = table.append_column(field, column)
    table = table.replace_schema_metadata({"a": "b"})
    with pa.ipc.new_file(folder / "rows.arrow", table.schema) as writer:
        writer.write_table(table)
    for name, options in FILES.items():
        wimble.write_file(
            held_by(name, table), folder / name, metadata={"key": b"value"}, **options
        )
    blobs = pa.table([wimble.blob_array(PAYLOADS)], schema=pa.schema([wimble.blob_field("b")]))
    for format in "lance", "vortex":
        write_history(folder / format, format)
        wimble.write_dataset(blobs, folder / f"{format}-blobs", data_format=format)


@pytest.fixture(params=sorted(FIXTURES.glob("*.tar.xz")), ids=lambda path: path.name)
def release(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path)
    return tmp_path


def assert_sound(path):
    report = wimble.verify(path)
    assert (report.problems, report.files_without_checksums) == ([], 0)


def test_this_release_has_fixtures():
    assert (FIXTURES / f"{wimble.__version__}.tar.xz").exists()


def test_files(release):
    expected = pa.ipc.open_file(release / "rows.arrow").read_all()
    for name in FILES:
        file = wimble.open_file(release / name)
        assert_same_rows(file.to_table(), held_by(name, expected))
        assert (file.metadata, file.schema.metadata) == ({"key": b"value"}, {b"a": b"b"})
        assert_sound(release / name)


@each_format
def test_tables(release, format):
    table, expected = wimble.dataset(release / format), history_rows()
    assert table.to_table() == expected
    assert table.to_table([], with_row_id=True)["_rowid"].to_pylist() == expected["id"].to_pylist()
    assert table.checkout_version("first").to_table() == rows(0, 300)
    lookup = table.scanner(filter="id IN (7, 13)")
    assert "id_idx" in lookup.explain_plan()
    assert lookup.to_table() == rows(7, 8)

    table.delete("id = 0")
    table.optimize.compact_files()
    assert table.to_table() == expected[1:]
    assert_sound(release / format)

    blobs = wimble.dataset(release / f"{format}-blobs").scanner(blob_handling="all_binary")
    assert blobs.to_table()["b"].to_pylist() == PAYLOADS


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as scratch,
        tarfile.open(FIXTURES / f"{wimble.__version__}.tar.xz", "x:xz") as new_archive,
    ):
        write_fixtures(Path(scratch))
        for entry in sorted(Path(scratch).iterdir()):
            new_archive.add(entry, entry.name)
