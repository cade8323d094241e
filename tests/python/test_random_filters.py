"""Random filters select the rows that DuckDB and pyarrow select, however a file is scanned.

WIMBLE_FILTER_ROUNDS=100 runs more of them.
"""

import os
import random
import re

import datafusion
import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pytest

import filter_table
import wimble
from random_filters import ArrowFilters, SqlFilters
from support import assert_same_rows
from test_lance_write import write_with_pylance

ROUNDS = range(int(os.environ.get("WIMBLE_FILTER_ROUNDS", "10")))

LANCE_CODECS = {"lance.dictionary", "lance.fsst", "lance.inline_bitpacking", "lance.rle"}
ENCODINGS = {
    "fastlanes.bitpacked",
    "fastlanes.for",
    "vortex.alp",
    "vortex.alprd",
    "vortex.constant",
    "vortex.datetimeparts",
    "vortex.decimal_byte_parts",
    "vortex.dict",
    "vortex.fsst",
    "vortex.onpair",
    "vortex.runend",
    "vortex.sequence",
    "vortex.sparse",
}


@pytest.fixture(scope="module")
def files(tmp_path_factory, vortex_data, pylance):
    """The table as each writer stores it."""
    folder, table = tmp_path_factory.mktemp("filters"), filter_table.table()
    wimble.write_file(table, folder / "wimble", format="vortex", durable=False)
    wimble.write_file(table, folder / "lance", format="lance", durable=False)
    vortex_data.write(table, folder / "vortex-data")
    pylance.call(write_with_pylance, table, str(folder / "pylance"), "2.1")
    return {path.name: wimble.open_file(path) for path in sorted(folder.iterdir())}


@pytest.fixture(scope="module")
def database():
    """The table in DuckDB's own storage, so that no filter is handed to pyarrow."""
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.execute(f"SET TimeZone = '{filter_table.ZONE}'")
        connection.from_arrow(filter_table.table()).create("stored")
        yield connection


def for_duckdb(sql):
    """It spells bytes otherwise, and ignores a plain timestamp's offset."""
    sql = re.sub(r"timestamp (?='[^']*[+-]\d\d:\d\d')", "timestamptz ", sql)
    return re.sub(r"X'(\w*)'", r"unhex('\1')", sql)


def check(files, filter, expected_ids, seed):
    choose = random.Random(seed).choice
    other_ways = [
        {"_use_zones": False, "_use_shortcuts": False},
        {"_use_zones": False, "_split_rows": choose([1000, 4097, 33_333, 300_000])},
    ]
    for writer, file in files.items():
        for options in {}, choose(other_ways):
            found = file.scanner(["id"], filter, **options).to_table()["id"]
            assert found == expected_ids, f"seed {seed}, {writer}, {options}: {filter}"
    # The survivors of another column, which is often decoded a row at a time.
    name = choose(list(filter_table.leaves()))
    expected = pa.table({name: filter_table.leaves()[name].take(expected_ids[:3000])})
    file = choose(list(files.values()))
    assert_same_rows(file.to_table([name], filter, limit=3000, schema=expected.schema), expected)


def run_round(files, round, count, filters, select, refusals):
    telling = 0
    for seed in range(round * count, (round + 1) * count):
        filter = filters(seed).draw()
        try:
            expected_ids = select(filter)["id"]
        except refusals:
            continue
        check(files, filter, expected_ids, seed)
        telling += 0 < len(expected_ids) < filter_table.ROWS
    assert telling > count // 2


@pytest.mark.parametrize("round", ROUNDS)
def test_sql_agrees_with_duckdb(round, files, database):
    def select(sql):
        return database.sql(
            f"SELECT id FROM stored WHERE {for_duckdb(sql)} ORDER BY id"
        ).to_arrow_table()

    run_round(files, round, 120, SqlFilters, select, duckdb.ConversionException)


@pytest.mark.parametrize("round", ROUNDS)
def test_expressions_agree_with_pyarrow(round, files):
    def select(expression):
        return ds.dataset(filter_table.table()).to_table(["id"], expression, use_threads=False)

    run_round(files, round, 80, ArrowFilters, select, pa.ArrowException)


def test_what_duckdb_pushes_down_agrees_with_its_own_table(files, database):
    database.register("pushed", files["vortex-data"].to_dataset())
    for seed in range(10 * len(ROUNDS)):
        query = f"SELECT count(*), sum(id) FROM @ WHERE {for_duckdb(SqlFilters(seed).draw())}"
        ours, theirs = (database.sql(query.replace("@", name, 1)) for name in ("pushed", "stored"))
        assert ours.fetchall() == theirs.fetchall(), query


def test_what_datafusion_pushes_down_agrees_with_its_own_table(tmp_path):
    # It orders NaNs by their sign, and sees the values that a null struct hides.
    columns = {}
    for name, column in filter_table.leaves().items():
        if pa.types.is_floating(column.type):
            column = pc.if_else(pc.is_nan(column), pc.abs(column), column)
        columns[name.replace(".", "_")] = column
    wimble.write_file(columns, tmp_path / "flat.vortex")
    context = datafusion.SessionContext()
    context.register_table("pushed", wimble.open_file(tmp_path / "flat.vortex").to_dataset())
    context.register_record_batches("stored", [[pa.record_batch(columns)]])
    answered = 0
    for seed in range(15 * len(ROUNDS)):
        where = re.sub(
            r"\bst(\.\w+)+", lambda path: path[0].replace(".", "_"), SqlFilters(seed).draw(seed % 2)
        )
        query = "SELECT count(*) AS rows, sum(id) AS total FROM @ WHERE " + where
        try:
            expected = context.sql(query.replace("@", "stored", 1)).to_pylist()
        except Exception:  # Its dialect is narrower, and its errors have no type.
            continue
        assert context.sql(query.replace("@", "pushed", 1)).to_pylist() == expected, query
        answered += 1
    assert answered > 10 * len(ROUNDS)


@pytest.mark.parametrize("writer", ["wimble", "vortex-data", "lance"])
def test_the_files_hold_what_the_filters_are_meant_to_meet(writer, files):
    file = files[writer]
    used = {name for column in file.inspect()["columns"].values() for name in column["encodings"]}
    assert (LANCE_CODECS if writer == "lance" else ENCODINGS) - used == set()
    assert len(file.splits()) > (1 if writer == "lance" else 2)
    assert re.search(r"zones_pruned=[1-9]", file.scanner(["id"], "code < 'k03'").explain_plan())
