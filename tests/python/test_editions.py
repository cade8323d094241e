"""Editions, wide decimals and the CUDA target.

The tests of old readers run only if WIMBLE_OLD_READERS names a folder. They install each release of
vortex-data there with pip, once.
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import original_reader
import wimble
from original_reader import save
from support import assert_same_rows
from write_cases import decimals, nested_table, scheme_table, stand_in_columns, with_nulls

V1, V2 = "vortex.decimal_byte_parts", "vortex.decimal_byte_parts.v2"

# Each core edition's oldest reader, and the IDs that we write and that the next edition adds.
CORE = {
    "core2025.05.0": ("0.36.0", {"vortex.sequence"}),
    "core2025.06.0": (
        "0.40.0",
        {"fastlanes.rle", "vortex.fixed_size_list", "vortex.masked", "vortex.pco", "vortex.zstd"},
    ),
    "core2025.10.0": ("0.54.0", {"vortex.zoned"}),
    "core2026.08.0": ("0.84.0", {"vortex.onpair"}),
    "core2026.08.1": ("0.84.0", {"vortex.map"}),
    "core2026.08.2": ("0.85.0", set()),
    "core2026.08.3": ("0.85.0", {"fastlanes.delta", V2}),
}


@pytest.fixture(scope="module")
def everything() -> pa.Table:
    parts = {"": scheme_table(), "null_": scheme_table(0.2), "nested_": nested_table()}
    return pa.table(
        {prefix + name: part[name] for prefix, part in parts.items() for name in part.column_names}
    )


def write(table: pa.Table, path: Path, **options) -> set[str]:
    """Checks that the rows come back, and returns the IDs used."""
    wimble.write_file(table, path, **options)
    file = wimble.open_file(path)
    assert_same_rows(file.to_table(), table)
    return {id_ for column in file.inspect()["columns"].values() for id_ in column["encodings"]}


@pytest.mark.parametrize("edition", CORE)
def test_a_core_edition_uses_nothing_later(everything, tmp_path, edition):
    later = set().union(*(ids for name, (_, ids) in CORE.items() if name >= edition))
    for compact in (False, True):
        assert (
            not write(everything, tmp_path / "t.vortex", edition=edition, compact=compact) & later
        )


def test_the_current_reader_takes_the_oldest_forms(everything, tmp_path, vortex_data):
    path = tmp_path / "t.vortex"
    write(everything, path, edition="core2025.05.0")
    expected = save(everything, tmp_path / "t.arrow")
    assert vortex_data.call(original_reader.problems, str(path), expected) == []


def test_an_unknown_edition_leaves_no_file(tmp_path):
    with pytest.raises(wimble.InvalidArgumentError, match="'core2030'.*core2026.08.3"):
        wimble.write_file({"a": [1]}, tmp_path / "t.vortex", edition=["default", "core2030"])
    assert not list(tmp_path.iterdir())


def test_cuda_keeps_to_its_list(everything, tmp_path):
    used = write(everything, tmp_path / "t.vortex", edition=None, target="cuda", compact=True)
    denied = "alprd sparse onpair masked pco zstd decimal_byte_parts.v2 rle delta"
    assert not {id_.partition(".")[2] for id_ in used} & set(denied.split())
    assert {"vortex.alp", "vortex.fsst", "vortex.runend", V1} <= used


def wide_decimals(type_: pa.DataType, bits: int, nullable: bool) -> pa.Table:
    largest = min(10**type_.precision - 1, 2**bits - 1)
    random = np.random.default_rng(bits)
    values = [int(x) * largest // 1000 for x in random.integers(-1000, 1000, 3000)]
    column = decimals([largest, -largest, 0, -1, *values], type_)
    column = pa.concat_arrays([column, with_nulls(column, 0.3)]) if nullable else column
    return pa.table([column], pa.schema([pa.field("d", type_, nullable)]))


@pytest.mark.parametrize("nullable", [False, True])
@pytest.mark.parametrize(
    ("type_", "bits"),
    [
        (pa.decimal128(38, 4), 63),
        (pa.decimal128(38, 4), 64),
        (pa.decimal128(38, -3), 127),
        (pa.decimal256(76, 9), 20),
        (pa.decimal256(76, 9), 127),
        (pa.decimal256(76, 9), 128),
        (pa.decimal256(76, 76), 255),
    ],
)
def test_wide_decimals(tmp_path, vortex_data, type_, bits, nullable):
    table, path = wide_decimals(type_, bits, nullable), tmp_path / "t.vortex"
    for options, if_wide in [
        ({}, "vortex.decimal"),
        ({"edition": "preview2026.11.0"}, V2),
        ({"edition": None}, V2),
        ({"edition": None, "target": "cuda"}, "vortex.decimal"),
    ]:
        used = write(table, path, **options) & {"vortex.decimal", V1, V2}
        assert used == {V1 if bits <= 63 else if_wide}, options
        assert_same_rows(vortex_data.read(path), table)


@pytest.mark.parametrize(("bits", "parts"), [(63, 1), (64, 2), (127, 2), (128, 4), (255, 4)])
def test_decimals_are_narrowed_before_they_are_split(tmp_path, bits, parts):
    def array(**options) -> dict:
        write(wide_decimals(pa.decimal256(76, 0), bits, False), tmp_path / "t.vortex", **options)
        (node,) = wimble.open_file(tmp_path / "t.vortex").inspect()["columns"]["d"]["tree"]
        while node["role"] != "array":
            node = node["children"][0]
        return node

    split, plain = array(edition=None), array()
    assert sum(child["count"] for child in split["children"]) == parts * split["count"]
    assert plain["bytes"] <= 8 * parts * plain["count"]


def test_rewriting_follows_the_new_edition(tmp_path):
    table = wide_decimals(pa.decimal256(76, 0), 200, nullable=True)
    write(table, tmp_path / "0.vortex", edition=None)
    for step, (edition, id_) in enumerate([("default", "vortex.decimal"), (None, V2)]):
        source, copy = (
            wimble.open_file(tmp_path / f"{step}.vortex"),
            tmp_path / f"{step + 1}.vortex",
        )
        wimble.write_file(source, copy, edition=edition)
        assert id_ in wimble.open_file(copy).inspect()["columns"]["d"]["encodings"]
        assert_same_rows(wimble.open_file(copy).to_table(), table)


def old_reader(version: str) -> Path:
    if not os.environ.get("WIMBLE_OLD_READERS"):
        pytest.skip("set WIMBLE_OLD_READERS to a folder in which to install old releases")
    folder = Path(os.environ["WIMBLE_OLD_READERS"]) / version
    if not folder.exists():
        # They share this environment's pyarrow, but 0.54.0 needs the substrait of its day.
        packages = [f"vortex-data=={version}", *(["substrait==0.24.2"] * (version == "0.54.0"))]
        install = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", str(folder)]
        subprocess.run([*install, *packages], check=True)
    return folder


@pytest.mark.parametrize("compact", [False, True])
@pytest.mark.parametrize("edition", CORE)
def test_the_oldest_reader_of_each_edition(everything, tmp_path, vortex_data, edition, compact):
    environment = {**os.environ, "PYTHONPATH": str(old_reader(CORE[edition][0]))}
    path = tmp_path / "t.vortex"

    def read_as(expected: pa.Table) -> None:
        if edition == "core2025.05.0":  # Release 0.36.0 cannot decode a struct that has null rows.
            structs = {"nested_point", "nested_outer", "nested_points", "interval"}
            expected = expected.drop_columns(list(structs & {*expected.column_names}))
        command = [sys.executable, original_reader.__file__, path, save(expected, tmp_path / "e")]
        result = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr[-2000:]

    write(everything, path, edition=edition, compact=compact)
    read_as(everything)
    stand_ins = pa.table({name: column for name, (column, _) in stand_in_columns().items()})
    wimble.write_file(stand_ins, path, edition=edition, compact=compact)
    current = vortex_data.read(path)
    plain = {pa.string_view(): pa.string(), pa.binary_view(): pa.binary()}
    read_as(current.cast(pa.schema(f.with_type(plain.get(f.type, f.type)) for f in current.schema)))
