"""The command line, as a person or a script uses it."""

import csv
import io
import json
import os
import pty
import signal
import subprocess
import sys
import time
import uuid
from datetime import date
from decimal import Decimal

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import trips
import wimble
from support import assert_same_rows, child_environment
from wimble.cli import run

COMMAND = [sys.executable, "-m", "wimble"]
HOSTILE = "\x1b[2J\x9b[bold]x[/]\u202e"


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli(capsys):
    """Runs a command that must succeed, and returns what it printed."""

    def succeed(*arguments):
        status = run([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert (status, err) == (0, "")
        return out

    return succeed


def on_terminal(*arguments):
    """Returns all that a command sends to a terminal."""
    ours, theirs = pty.openpty()
    environment = {**child_environment(), "TERM": "xterm", "COLUMNS": "120"}
    with subprocess.Popen([*COMMAND, *arguments], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        shown = b""
        with open(ours, "rb", buffering=0) as screen:
            try:
                while piece := screen.read(65536):
                    shown += piece
            except OSError:  # This is how a terminal ends.
                pass
    return shown.decode()


def convert_csv(cli, text, *options):
    with open("in.csv", "w") as out:
        out.write(text)
    cli("convert", "in.csv", "out.vortex", *options)
    return wimble.open_file("out.vortex").to_table()


class TestConvert:
    @pytest.mark.parametrize("suffix", ["parquet", "arrow", "arrows", "vortex"])
    def test_there_and_back(self, cli, suffix, trips_path):
        summary = json.loads(cli("convert", trips_path, f"other.{suffix}", "--json"))
        assert (summary["rows"], summary["bytes"]) == (trips.ROWS, os.path.getsize(summary["path"]))
        assert "250,000 rows" in cli("convert", f"other.{suffix}", "back.vortex")
        found = wimble.open_file("back.vortex").to_table()
        assert_same_rows(found.cast(trips.table().schema), trips.table())
        assert sorted(os.listdir()) == ["back.vortex", f"other.{suffix}"]

    @pytest.mark.parametrize("suffix", ["csv", "jsonl"])
    def test_text_there_and_back(self, cli, suffix):
        table = pa.table({"n": [1, None], "x": [0.1, -1e300], "s": ['a,"b"\nc\\', "é\x01"]})
        wimble.write_file(table, "a.vortex")
        cli("convert", "a.vortex", f"a.{suffix}")
        cli("convert", f"a.{suffix}", "b", "--to", "vortex")
        assert_same_rows(wimble.open_file("b").to_table(), table)

    def test_an_arrow_file_takes_changing_dictionaries(self, cli):
        words = pa.chunked_array([pa.array(w).dictionary_encode() for w in ("ab", "cb", "a")])
        with pa.ipc.new_stream("in.arrows", pa.schema({"w": words.type})) as writer:
            writer.write_table(pa.table({"w": words}))
        cli("convert", "in.arrows", "out.arrow")
        assert pa.ipc.open_file("out.arrow").read_all()["w"].to_pylist() == list("abcba")

    @pytest.mark.parametrize("suffix", ["parquet", "arrow"])
    def test_awkward_types_keep_their_values(self, cli, suffix):
        def part(number):
            words = pa.array([f"word {number} of {n}" for n in range(100)])
            codes, ends = pa.array(range(100), pa.int8()), pa.array([40, 100], pa.int16())
            runs = pa.RunEndEncodedArray.from_arrays(ends, words[:2].cast(pa.string_view()))
            narrow = pa.DictionaryArray.from_arrays(codes, words)
            lists = pa.ListArray.from_arrays(range(101), words)
            columns = {
                "runs": runs,
                "narrow": narrow,
                "views": pa.DictionaryArray.from_arrays(codes, words.cast(pa.string_view())),
                "lists": pa.DictionaryArray.from_arrays(codes, lists),
                "null": pa.DictionaryArray.from_arrays(codes, [None, *words[1:].to_pylist()]),
                "inner": pa.StructArray.from_arrays([runs, narrow], ["runs", "narrow"]),
                "items": pa.ListArray.from_arrays(range(101), narrow),
                "pairs": pa.MapArray.from_arrays(range(101), words, runs),
                "hundreds": pa.array([Decimal("12E2")] * 100, pa.decimal128(37, -2)),
            }
            return pa.table(columns)

        table = pa.concat_tables(map(part, range(4)))
        with pa.ipc.new_stream("in.arrows", table.schema) as writer:
            writer.write_table(table)
        cli("convert", "in.arrows", f"out.{suffix}")
        cli("convert", f"out.{suffix}", "back.vortex")
        assert wimble.open_file("back.vortex").to_table().to_pylist() == table.to_pylist()

    def test_what_a_format_cannot_hold_is_named(self, capsys, tmp_path):
        wimble.write_file(
            {"gap": pa.array([[(1, 2, 3)]], pa.list_(pa.month_day_nano_interval()))}, "a.vortex"
        )
        assert run(["convert", "a.vortex", "a.parquet"]) == 1
        assert "column 'gap': Parquet cannot hold month_day_nano" in capsys.readouterr().err
        grades = [pa.DictionaryArray.from_arrays([0], list(o), ordered=True) for o in ("ac", "abc")]
        with pa.ipc.new_stream("a.arrows", pa.schema({"grade": grades[0].type})) as writer:
            writer.write_table(pa.table({"grade": pa.chunked_array(grades)}))
        assert run(["convert", "a.arrows", "a.arrow"]) == 1
        assert "column 'grade': an Arrow file cannot reorder" in capsys.readouterr().err
        (tmp_path / "a.jsonl").write_text(f'{{"id":{"7" * 80}.5}}')
        assert run(["convert", "a.jsonl", "b.vortex"]) == 1
        assert "'id' without rounding" in capsys.readouterr().err

    @pytest.mark.parametrize(
        ("numbers", "type_"),
        [
            (["1", "18446744073709551615"], pa.uint64()),
            (["-1", "18446744073709551615"], pa.decimal128(20, 0)),
            (["0.5", "9007199254740993"], pa.decimal128(17, 1)),
            (["1e-3", "12345678901234567890.12"], pa.decimal128(23, 3)),
            (["1", "7" * 50 + ".5"], pa.decimal256(51, 1)),
            (["1", "9223372036854775807"], pa.int64()),
            (["0.5", "1e300", "1700000000000000"], pa.float64()),
        ],
    )
    def test_long_json_numbers_are_kept(self, cli, tmp_path, numbers, type_):
        lines = [f'{{"id":{n},"in":{{"list":[{n},null]}},"x":0.1,"no":null}}\n' for n in numbers]
        (tmp_path / "in.jsonl").write_text("".join(lines))
        cli("convert", "in.jsonl", "out.vortex")
        table = wimble.open_file("out.vortex").to_table()
        inner = pa.struct({"list": pa.list_(type_)})
        assert table.schema.types == [type_, inner, pa.float64(), pa.null()]
        expected = list(map(float if type_ == pa.float64() else Decimal, numbers))
        assert table["id"].to_pylist() == expected
        assert table["in"].to_pylist() == [{"list": [n, None]} for n in expected]

    def test_no_rows_and_user_metadata(self, cli):
        grade = pa.DictionaryArray.from_arrays(pa.array([], "i1"), ["lo", "hi"], ordered=True)
        wimble.write_file({"grade": grade}, "a.vortex", metadata={"origin": b"\xff"})
        cli("convert", "a.vortex", "b.vortex")
        file = wimble.open_file("b.vortex")
        assert file.metadata == {"origin": b"\xff"}
        assert file.to_table()["grade"].chunks == [grade]
        for suffix in ("jsonl", "csv", "parquet", "arrow"):
            cli("convert", "a.vortex", f"a.{suffix}")
            assert ": 0 rows" in cli("convert", f"a.{suffix}", "c.vortex")

    def test_vortex_options(self, cli):
        pq.write_table(pa.table({"w": [f"word {n * n} of {n}" for n in range(9999)]}), "a.parquet")

        def uses_zstd(*options):
            cli("convert", "a.parquet", "a.vortex", *options)
            return "vortex.zstd" in cli("inspect", "a.vortex")

        assert uses_zstd("--compact", "--edition", "none")
        assert not uses_zstd("--compact", "--edition", "core2025.05.0")
        assert not uses_zstd("--target", "cuda")

    @pytest.mark.parametrize(
        ("early", "late", "expected"),
        [
            ("1", "2.5", [1.0, 2.5]),
            ("01", "x", ["01", "x"]),
            ("", "7", [None, 7]),
            ("true", "perhaps", ["true", "perhaps"]),
            ("2024-01-02", "soon", ["2024-01-02", "soon"]),
            ("1", "123456789012345678901", ["1", "123456789012345678901"]),
            ("0.5", "9007199254740993", ["0.5", "9007199254740993"]),
            ("0.5", "12345678901234567890.12", ["0.5", "12345678901234567890.12"]),
            ("0.5", "1234567890123456.78", ["0.5", "1234567890123456.78"]),
            ("0.5", "1234567890123456.75", [0.5, 1234567890123456.75]),
            ("0.5", "1e300", [0.5, 1e300]),
        ],
    )
    def test_a_csv_column_that_changes_late_is_widened(self, cli, early, late, expected):
        rows = f"2024-01-02,{'x' * 200},{early}\n" * 12_000
        table = convert_csv(cli, f"day,filler,value\n{rows}2024-01-03,x,{late}\n")
        assert table["value"].to_pylist() == expected[:1] * 12_000 + expected[1:]
        assert table["day"][-1].as_py() == date(2024, 1, 3)

    def test_csv_corners(self, cli):
        assert convert_csv(cli, "n\n1\n\n3\n")["n"].to_pylist() == [1, None, 3]
        assert convert_csv(cli, "n\n007\n", "--column-type", "n=int8")["n"][0] == pa.scalar(7, "i1")
        long = "line\n" * 700_000
        assert convert_csv(cli, f'a,b\n1,"{long}"\n')["b"].to_pylist() == [long]

    @pytest.mark.parametrize("suffix", ["vortex", "parquet", "arrow", "csv"])
    def test_a_late_failure_leaves_the_old_output(self, suffix, tmp_path, capsys):
        (tmp_path / "in.csv").write_text("a,b\n" + f"1,{'x' * 200}\n" * 12_000 + "1,2,3\n")
        (tmp_path / f"out.{suffix}").write_text("old")
        assert run(["convert", "in.csv", f"out.{suffix}"]) == 1
        assert "in.csv: cannot read it" in capsys.readouterr().err
        assert (tmp_path / f"out.{suffix}").read_text() == "old"
        assert len(os.listdir()) == 2

    @pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
    def test_a_signal_leaves_nothing(self, number, trips_path):
        command = [*COMMAND, "convert", trips_path, "out.jsonl"]
        with subprocess.Popen(command, env=child_environment(), stderr=subprocess.PIPE) as process:
            while not os.listdir() and process.poll() is None:
                time.sleep(0.002)
            process.send_signal(number)
            assert process.stderr.read().count(b"\n") <= 1
        assert (process.returncode, os.listdir()) == (128 + number, [])

    def test_a_terminal_gets_a_progress_bar(self, trips_path):
        assert "100%" in on_terminal("convert", trips_path, "out.arrow")


class TestPrinting:
    CELLS = (
        (pa.array([-1]), "-1", -1),
        (pa.array([float("nan")]), "nan", "NaN"),
        (pa.array([float("-inf")], pa.float32()), "-inf", "-Infinity"),
        (pa.array([1.5], pa.float16()), "1.5", Decimal("1.5")),
        (
            pa.array([Decimal("12345678901234567890.10")]),
            "12345678901234567890.10",
            Decimal("12345678901234567890.1"),
        ),
        (pa.array([True]), "true", True),
        (pa.array(['é,"\\']), 'é,"\\', 'é,"\\'),
        (pa.array([b"\0\xff"], pa.binary_view()), "\\x00ff", "\\x00ff"),
        (pa.array([1], pa.timestamp("ns")), *["1970-01-01 00:00:00.000000001"] * 2),
        (pa.array([0], pa.timestamp("s", "Asia/Tokyo")), *["1970-01-01 09:00:00+0900"] * 2),
        (pa.array([1], pa.time64("ns")), *["00:00:00.000000001"] * 2),
        (pa.array([-5], pa.duration("ms")), "-5ms", "-5ms"),
        (pa.array([uuid.UUID(int=1).bytes], pa.uuid()), *[str(uuid.UUID(int=1))] * 2),
        (pa.array(["a"]).dictionary_encode(), "a", "a"),
        (pa.array([[1, None]]), "[1,null]", [1, None]),
        (pa.array([{"a": [float("nan")]}]), '{"a":["NaN"]}', {"a": ["NaN"]}),
        (
            pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int8())),
            '[{"key":"k","value":1}]',
            [{"key": "k", "value": 1}],
        ),
    )

    @pytest.mark.parametrize(
        ("array", "text", "value"), CELLS, ids=lambda cell: str(getattr(cell, "type", ""))
    )
    def test_each_type_in_each_format(self, cli, array, text, value):
        column = pa.concat_arrays([array, pa.nulls(1, array.type)])
        wimble.write_file({"n": [0, 1], "v": column}, "a.vortex")
        assert [line[1:].strip() for line in cli("scan", "a.vortex").splitlines()[2:]] == [
            text,
            "null",
        ]
        rows = csv.reader(io.StringIO(cli("scan", "a.vortex", "--format", "csv")))
        assert list(rows) == [["n", "v"], ["0", text], ["1", ""]]
        lines = cli("scan", "a.vortex", "--format", "jsonl").splitlines()
        assert [json.loads(line, parse_float=Decimal)["v"] for line in lines] == [value, None]

    def test_every_arrow_type_becomes_json_and_csv(self, cli, shared):
        paths = sorted((shared / "data" / "arrow-integration").glob("*.arrow_file"))
        assert paths
        for path in paths:
            table = pa.ipc.open_file(path).read_all()
            for suffix in "jsonl", "csv":
                cli("convert", path, f"out.{suffix}", "--from", "arrow")
            with open("out.jsonl") as lines, open("out.csv", newline="") as rows:
                assert (
                    len(list(map(json.loads, lines)))
                    == len(table)
                    == len(list(csv.reader(rows))) - 1
                )

    def test_scan_and_take(self, cli, trips_path):
        kept = trips.plain_table().filter(pa.compute.field("riders") == 2).select(["fare", "id"])
        options = ["--columns", "fare, id", "--filter", "riders = 2"]
        printed = cli("scan", trips_path, *options, "--format", "csv")
        types = pyarrow.csv.ConvertOptions(column_types=kept.schema)
        assert pyarrow.csv.read_csv(io.BytesIO(printed.encode()), convert_options=types) == kept
        assert cli("scan", trips_path, *options, "--count") == f"{len(kept)}\n"
        assert (
            cli("scan", trips_path, "--columns", "id", "--offset", 9, "--limit", 2)
            == "id\n--\n 9\n10\n"
        )
        assert cli("take", trips_path, 7, 3, "--columns", "id", "--json") == '{"id":7}\n{"id":3}\n'

    def test_wide_characters_line_up(self, cli):
        wimble.write_file({"word": ["日本語", "a"], "n": [1, 22]}, "a.vortex")
        assert cli("scan", "a.vortex") == "word     n\n------  --\n日本語   1\na       22\n"

    def test_inspect(self, cli, trips_path):
        report = wimble.open_file(trips_path).inspect()
        assert json.loads(cli("inspect", trips_path, "--json")) == report
        printed = cli("inspect", trips_path)
        for name, column in report["columns"].items():
            assert all(word in printed for word in [name, column["type"], *column["encodings"]])

    def test_spreadsheets_get_no_formulas(self, cli):
        texts = ["=1+1", "+1", "-1", "@a", "\t=1", " =1", "a;=1", "fine"]
        wimble.write_file({"=name": texts, "n": [-1] * len(texts)}, "a.vortex")
        cli("convert", "a.vortex", "a.csv", "--spreadsheet")
        printed = cli("scan", "a.vortex", "--spreadsheet")
        with open("a.csv") as written:
            assert written.read() == printed
        expected = ["'" + text for text in texts[:-2]] + texts[-2:]
        rows = list(csv.reader(io.StringIO(printed)))
        assert rows == [["'=name", "n"], *([text, "-1"] for text in expected)]
        assert '"a;=1"' in printed

    @pytest.mark.parametrize(
        "arguments",
        [
            ["scan"],
            ["scan", "--format", "csv"],
            ["scan", "--format", "jsonl"],
            ["scan", "--columns", HOSTILE + "y"],
            ["inspect"],
        ],
    )
    def test_nothing_takes_over_the_terminal(self, arguments):
        wimble.write_file(
            {HOSTILE: [HOSTILE], "nested": [{HOSTILE: [HOSTILE]}]}, HOSTILE[:5] + ".vortex"
        )
        shown = on_terminal(*arguments, HOSTILE[:5] + ".vortex")
        assert "[bold]x[/]" in shown
        assert not any(control in shown for control in ("\x1b[2J", "\x9b", "\u202e"))

    def test_a_glob_is_read_as_one_file(self, cli):
        for n in 2, 1:
            wimble.write_file({"n": [n]}, f"part {n}.vortex")
        assert cli("scan", "part *.vortex", "--json") == '{"n":1}\n{"n":2}\n'
        assert cli("take", "part ?.vortex", 1, "--json") == '{"n":2}\n'

    def test_a_terminal_gets_the_first_rows(self, trips_path):
        lines = on_terminal("scan", trips_path, "--columns", "id").splitlines()
        assert lines[-2] == "39"
        assert "--limit" in lines[-1]

    @pytest.mark.parametrize("command", ["scan", "inspect"])
    def test_a_closed_pipe_is_quiet(self, command, trips_path):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(
            [*COMMAND, command, trips_path], env=child_environment(), **pipes
        ) as process:
            process.stdout.close()
            assert process.stderr.read() == b""
        assert process.returncode == 0


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("scan missing.vortex", 1, "missing.vortex"),
        ("scan cut.vortex", 1, "cut.vortex"),
        ("inspect foreign.parquet", 1, "foreign.parquet"),
        ("inspect .", 1, "."),
        ("scan a.vortex --columns nmae", 1, "nmae"),
        ("scan a.vortex --filter name=", 1, ""),
        ("scan a.vortex --filter name=1 --format csv", 1, "name"),
        ("scan a.vortex --filter nope(name)", 1, "nope"),
        ("take a.vortex 2", 1, "row 2 is out of range"),
        ("take a.vortex -1", 1, "row -1 is out of range"),
        ("take a.vortex 1 --colums name", 2, "No such option"),
        ("convert missing.csv b.vortex", 1, "missing.csv: No such file"),
        ("convert foreign.parquet b.vortex", 1, "foreign.parquet"),
        ("convert foreign.parquet b.vortex --from arrow", 1, "foreign.parquet"),
        ("convert a.vortex nowhere/b.csv", 1, "nowhere/b.csv"),
        ("convert a.vortex b.vortex --edition core1999", 1, "core1999"),
        ("convert a.vortex b.csv --mode append", 2, "table"),
        ("convert a.vortex b.xlsx", 2, "--to"),
        ("convert a.vortex b.csv --compact", 2, "Vortex or Lance output"),
        ("scan a.vortex --limit -1", 2, "--limit"),
        ("scan a.vortex --format xml", 2, "--format"),
        ("scan a.vortex --json --format csv", 2, "conflicts"),
        ("scan", 2, "IN"),
        ("take a.vortex x", 2, "integer"),
        ("sacn", 2, "sacn"),
    ],
)
def test_an_error_is_one_line(arguments, status, words, tmp_path, capfd):
    wimble.write_file({"name": ["a", "b"]}, "a.vortex")
    (tmp_path / "cut.vortex").write_bytes((tmp_path / "a.vortex").read_bytes()[:-9])
    (tmp_path / "foreign.parquet").write_text("Just some words.\n" * 9)
    assert run(arguments.split()) == status
    out, err = capfd.readouterr()
    assert out == ""
    assert err.startswith("wimble: ") and err.count("\n") == 1 and words in err
    assert len(os.listdir()) == 3


def test_a_plain_size_counts_the_bitmap_of_nulls(cli):
    table = pa.table({"some": [True, None] * 4000, "none": [True, False] * 4000})
    wimble.write_file(table, "a.vortex")
    columns = json.loads(cli("inspect", "a.vortex", "--json"))["columns"]
    assert [column["plain_bytes"] for column in columns.values()] == [2000, 1000]


def test_help_and_version(cli):
    assert all(command in cli() for command in ("convert", "scan", "take", "inspect"))
    assert cli("--version") == f"wimble {wimble.__version__}\n"
