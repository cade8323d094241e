"""The command line on tables."""

import json
import shlex

import pyarrow.parquet as pq
import pytest
from upkeep_support import files_in, numbered, read, with_fragments

import wimble
from wimble.cli import run


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command, and returns what it printed, parsed if it is JSON."""
    monkeypatch.chdir(tmp_path)

    def call(line, status=0):
        found = run(shlex.split(line))
        out, err = capsys.readouterr()
        assert (found, err.count("\n")) == (status, status != 0), err
        return err if status else json.loads(out) if line.endswith("--json") else out

    return call


@pytest.fixture
def table(cli):
    """Version 1 has 10 rows, 2 adds 10, 3 updates one, 4 deletes five and 5 adds a column."""
    table = with_fragments("t.lance", [10, 10], enable_stable_row_ids=True)
    table.update({"text": "'changed'"}, "id = 7")
    table.delete("id < 5")
    table.add_columns({"\x1b[2Jtwice": "id * 2"})
    return table


@pytest.mark.parametrize("data_format", ["lance", "vortex"])
def test_convert_makes_appends_to_and_reads_a_table(cli, tmp_path, pylance, data_format):
    pq.write_table(numbered(0, 100), "in.parquet")
    summary = cli(f"convert in.parquet t.lance --data-format {data_format} --json")
    (file,) = (tmp_path / "t.lance" / "data").iterdir()
    assert (file.suffix, summary["rows"]) == (f".{data_format}", 100)
    assert summary["bytes"] == file.stat().st_size
    if data_format == "lance":
        assert pylance.call(read, "lance", tmp_path / "t.lance") == numbered(0, 100)
    cli("convert in.parquet t.lance --mode create", 1)
    cli("convert in.parquet t.lance/ --mode append")
    assert cli("scan t.lance --count") == "200\n"
    cli("convert in.parquet t.lance")
    cli("convert t.lance out.parquet")
    assert pq.read_table("out.parquet") == numbered(0, 100)
    cli("convert t.lance one.lance --to lance-file")
    assert "--to lance-file" in cli("convert t.lance one.lance", 1)
    cli("convert one.lance other --to lance --stable-row-ids")
    assert wimble.dataset("other").delta(0).count_rows()["inserted"] == 100


def test_scan_and_take_read_any_version(cli, table):
    assert cli("scan t.lance --columns text --filter 'id = 7' --json") == {"text": "changed"}
    assert cli("scan t.lance --columns id --offset 1 --limit 2 --format csv").split() == [
        "id",
        "6",
        "8",
    ]
    assert cli("scan t.lance --count --limit 4") == "4\n"
    table.tags.create("first", 1)
    assert cli("take t.lance 7 --version first --json") == {"id": 7, "text": "row 7"}
    assert cli("scan t.lance --version 2 --count") == "20\n"
    assert "15" in cli("take t.lance 15", 1)
    assert "no table" in cli("scan t.lance/data", 1)


def test_inspect(cli, table):
    found = cli("inspect t.lance --json")
    assert (found["rows"], found["deleted_rows"], found["deleted_share"]) == (15, 6, 6 / 21)
    assert [(each["id"], each["deleted_rows"]) for each in found["fragments"]] == [
        (0, 6),
        (1, 0),
        (2, 0),
    ]
    assert list(found["columns"]) == table.schema.names
    assert 0 < sum(column["bytes"] for column in found["columns"].values()) < found["bytes"]
    shown = cli("inspect t.lance")
    assert "15 rows, 3 fragments, 28.6% deleted" in shown
    assert "\\x1b[2Jtwice" in shown


def test_versions_tags_and_restore(cli, table):
    assert cli("table tag t.lance good 2") == "Tagged version 2 as good.\n"
    cli("table tag t.lance good", 1)
    assert cli("table tag t.lance --json") == [{"tag": "good", "version": 2, "branch": None}]
    assert cli("table restore t.lance good --json") == {"restored": 2, "version": 6}
    assert read("wimble", "t.lance") == numbered(0, 20)
    cli("table tag t.lance good --force")
    found = cli("table versions t.lance --limit 3 --json")
    assert [(each["version"], each["operation"], each["rows"], each["tags"]) for each in found] == [
        (4, "Delete", 15, []),
        (5, "Merge", 15, []),
        (6, "Restore", 20, ["good"]),
    ]
    assert len(cli("table versions t.lance").splitlines()) == 2 + 6
    cli("table tag t.lance good --delete")
    assert table.tags.list() == {}
    cli("table tag t.lance --delete", 2)


def test_diff(cli, table):
    found = cli("table diff t.lance 1 4 --json")
    assert found["rows"] == {"inserted": 10, "updated": 1, "deleted": 5}
    assert found["operations"] == {"Append": 1, "Update": 1, "Delete": 1}
    shown = cli("table diff t.lance").splitlines()
    assert (shown[0], shown[-1]) == ("version 4 -> 5 (1 Merge)", "+ \\x1b[2Jtwice: int64")
    assert "rows: 15 -> 10\n" in cli("table diff t.lance 4 1")


def test_compact_and_cleanup(cli, table, tmp_path):
    rows, before = table.to_table(), files_in(tmp_path)
    assert cli("table compact t.lance --dry-run") == "Would rewrite 3 fragments, 15 rows.\n"
    assert cli("table cleanup t.lance --keep 2 --dry-run --json")["old_versions"] == 3
    assert cli("table cleanup t.lance --older-than 1h --json")["old_versions"] == 0
    assert "--older-than" in cli("table cleanup t.lance --older-than 7", 2)
    assert files_in(tmp_path) == before
    assert cli("table compact t.lance") == "Version 7 has 1 fragment in place of 3.\n"
    assert cli("table compact t.lance") == "Nothing needs compacting.\n"
    assert "Removed 6 versions and 6 data files" in cli("table cleanup t.lance --older-than 0")
    assert read("wimble", "t.lance") == rows
