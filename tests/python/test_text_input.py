"""CSV and JSON as people save them."""

import gzip
import json
import os
import subprocess
import sys
from datetime import date, datetime, time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import wimble
from support import assert_same_rows, child_environment
from wimble.cli import run

PLAIN = 'town,zip,price,day\n"Orléans, “old”",01234,1234.5,2024-01-31\nLille,59000,,2024-02-01\n'
TABLE = pa.table(
    {
        "town": ["Orléans, “old”", "Lille"],
        "zip": ["01234", "59000"],
        "price": [1234.5, None],
        "day": [date(2024, 1, 31), date(2024, 2, 1)],
    }
)
EUROPEAN = "town;zip;price;day\nOrléans, “old”;01234;1.234,5;31.01.2024\nLille;59000;;1.2.2024\n"
SAVED = {
    "plain": PLAIN,
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "unended": PLAIN.rstrip(),
    "bom": PLAIN.encode("utf-8-sig"),
    "utf-16": PLAIN.encode("utf-16"),
    "utf-16-be": PLAIN.encode("utf-16-be"),
    "cp1252": PLAIN.encode("cp1252"),
    "gzip": gzip.compress(PLAIN.encode("utf-16")),
    "european": EUROPEAN,
    "tabs": EUROPEAN.replace(";", "\t").replace("1.234", "1\u00a0234"),
    "told": "sep=|\n" + EUROPEAN.replace(";", "|"),
    "title": "Prices, by town\n\n" + PLAIN,
    "padded title": '"Prices\nby town";;;\nMade by;me;;\n;;;\n' + EUROPEAN,
    "blank rows": PLAIN.replace("\nLille", "\n\n  \n,,,\nLille") + ",,,\n\n",
    "trailing separator": PLAIN.replace("\n", ",\n"),
    "spaces": 'zip, town, price, day\n01234, "Orléans, “old”", 1234.5, 31 Jan 2024\n'
    "59000, Lille, n/a, 1 February 2024\n",
    "american": PLAIN.replace("1234.5,2024-01-31", '"1,234.5",1/31/2024').replace(
        "2024-02-01", "2/1/2024"
    ),
}


@pytest.fixture
def convert(tmp_path, capsys, monkeypatch):
    """Returns the table, or the error's text. `convert.detected` is the last report."""
    monkeypatch.chdir(tmp_path)

    def call(*contents, name="in.csv", options=""):
        names = [f"{index}{name}" for index in range(len(contents))]
        for each, text in zip(names, contents, strict=True):
            (tmp_path / each).write_bytes(text.encode() if isinstance(text, str) else text)
        status = run(["convert", *names, "out.vortex", "--json", *options.split()])
        out, error = capsys.readouterr()
        if status != 0:
            return error
        call.detected = json.loads(out)["detected"]
        return wimble.open_file("out.vortex").to_table()

    return call


@pytest.mark.parametrize("way", SAVED)
def test_a_table_is_the_same_however_it_was_saved(convert, way):
    table = convert(SAVED[way])
    assert sorted(table.column_names) == sorted(TABLE.column_names)
    assert_same_rows(table.select(TABLE.column_names), TABLE)


def test_what_was_detected_is_reported(convert):
    convert(SAVED["padded title"].encode("cp1252") + b";;;\n")
    assert convert.detected == [
        "cp1252",
        "separated by semicolons",
        "3 rows skipped above the table",
        "1 blank rows dropped",
        "decimal commas",
        "dates with the day first",
    ]
    convert("n,m\n1,1\n2,2\n3,3\nca. 5,4\n")
    assert "'n' is text because of 'ca. 5'" in convert.detected


@pytest.mark.parametrize(
    ("text", "option", "value", "expected"),
    [
        ("a,b\n01/02/2024,x\n", "--dates", "day-first", date(2024, 2, 1)),
        ("a,b\n01/02/2024 3:04,x\n", "--dates", "month-first", datetime(2024, 1, 2, 3, 4)),
        ("a;b\n1.234;x\n", "--decimal", ",", 1234),
        ("a;b\n1.234;x\n", "--decimal", ".", 1.234),
        ('a,b\n"1,234",x\n', "--decimal", ",", 1.234),
        ('a,b\n1.234,"1,5"\n', "--decimal", ".", 1.234),
        ("1,2\n3,4\n", "--no-header", "", 1),
        ("2023,2024\n3,4\n", "--skip-rows", "0", 3),
        ("a,b\n東京都,x\n".encode("shift-jis"), "--encoding", "shift-jis", "東京都"),
        ("a,b\nМосква,x\n".encode("cp1251"), "--encoding", "cp1251", "Москва"),
    ],
)
def test_a_doubt_names_the_option_that_settles_it(convert, text, option, value, expected):
    assert option in convert(text)
    found = convert(text, options=f"{option} {value}")[0][0].as_py()
    assert (found, type(found)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a\n1,5\n2\n", {"a": [1.5, 2.0]}),
        ("a,b\n1.234,+49123\n", {"a": [1.234], "b": ["+49123"]}),
        ("a;b\n1.234;0,5\n", {"a": [1234], "b": [0.5]}),
        ("a,b\n1/2/2024,1/13/2024\n", {"a": [date(2024, 1, 2)], "b": [date(2024, 1, 13)]}),
        ("a,b\n30/02/2024,5e999\n", {"a": ["30/02/2024"], "b": ["5e999"]}),
        ("a,b\nNA,12:30:00\n", {"a": ["NA"], "b": [time(12, 30)]}),
        ("a,b\nTRUE,\nFalse,\n", {"a": [True, False], "b": [None, None]}),
        (",a\n0,x\n1,y\n", {"column_1": [0, 1], "a": ["x", "y"]}),
        ("a,b\ninf,x\n1,y\n", {"a": [float("inf"), 1.0], "b": ["x", "y"]}),
        ("a,a\nx,y\n", {"a": ["x"], "a_2": ["y"]}),
        ("a,,\nx,y,3\n", {"a": ["x"], "column_2": ["y"], "column_3": [3]}),
        ("Sales\na,2024\nx,1\n", {"a": ["x"], "2024": [1]}),
        ("name\nSmith, J\nJones\n", {"name": ["Smith, J", "Jones"]}),
        ("a,b\n", {"a": [], "b": []}),
        ("", {}),
    ],
)
def test_values(convert, text, expected):
    assert convert(text).to_pydict() == expected


def test_nan_is_no_doubt_and_totals_are_pointed_out(convert):
    assert convert("a,b\nx,NaN\nTotal,1\n")["b"].type == pa.float64()
    assert "the last row looks like totals, and is kept" in convert.detected


def test_a_row_of_another_width_is_named(convert):
    assert "row 3 has 2 fields, not 3" in convert("a,b,c\n1,2,3\n4,5\n6,7,8\n")
    assert "row 2 has 4 fields, not 3" in convert("a,b,c\nw,x,y,z\nw,x,y,z\n")


def test_several_files_make_one_table(convert, tmp_path):
    table = convert("a,b\n1,x\n", "b;a;c\ny;2,5;007\n".encode("utf-16"))
    assert table.to_pydict() == {"a": [1.0, 2.5], "b": ["x", "y"], "c": [None, "007"]}
    assert "0in.csv lacks 'c'" in convert.detected
    parts = []
    for part in (TABLE, TABLE.select([3, 2, 1, 0]), TABLE.select([0])):
        pq.write_table(part, tmp_path / "part")
        parts.append((tmp_path / "part").read_bytes())
    assert_same_rows(convert(*parts[:2], name=".parquet"), pa.concat_tables([TABLE, TABLE]))
    assert "2.parquet: its columns are not" in convert(*parts, name=".parquet")


def test_standard_input(tmp_path):
    command = [sys.executable, "-m", "wimble", "convert", "-", tmp_path / "a.tsv", "--from", "csv"]
    subprocess.run(command, input=SAVED["gzip"], env=child_environment(), check=True)
    assert (tmp_path / "a.tsv").read_text().splitlines()[2] == "Lille\t59000\t\t2024-02-01"
    assert os.listdir(tmp_path) == ["a.tsv"]


@pytest.mark.parametrize("separator", [",", ", "])
@pytest.mark.parametrize("end", ["", "\n", "\r\n"])
def test_a_quote_that_never_closes_swallows_no_rows(convert, separator, end):
    text = 'a,b\n1,w\n2,"x\n3,y'.replace(",", separator)
    assert "row at line 3 never closes" in convert(text + end)
    assert convert(f'{text}"{end}')["b"].to_pylist() == ["w", f"x\n3{separator}y"]


def test_only_a_months_name_makes_a_date(convert):
    found = convert("a,b\n5 Marathon 2024,05-SEP-2024\n")
    assert found.to_pylist() == [{"a": "5 Marathon 2024", "b": date(2024, 9, 5)}]


class TestJson:
    ROWS = ({"a": 1, "b": {"c": ["é"]}}, {"a": 2, "b": None})

    @pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    def test_layouts(self, convert, encoding):
        def spell(value, **style):
            return json.dumps(value, ensure_ascii=False, **style)

        for name, text in [
            ("a.jsonl", "\r\n\r\n".join(map(spell, self.ROWS))),
            ("a.jsonl", "".join(spell(row, indent=2) for row in self.ROWS)),
            ("a.json", "\n".join(map(spell, self.ROWS))),
            ("a.json", spell(self.ROWS, indent=2)),
            ("a.json", spell({"count": 2, "rows": self.ROWS})),
        ]:
            assert convert(text.encode(encoding), name=name).to_pylist() == list(self.ROWS)
        packed = gzip.compress(spell(self.ROWS).encode(encoding))
        assert convert(packed, packed, name="a.json.gz").to_pylist() == list(self.ROWS) * 2

    def test_floats_that_are_not_finite_as_python_writes_them(self, convert):
        nan, inf = float("nan"), float("inf")
        rows = [{"a": 0.1, "b": [{"c": -inf}, {"c": None}]}, {"a": nan, "b": [{"c": 2.0}, None]}]
        found = convert("\n".join(map(json.dumps, rows)), name="a.jsonl")
        assert_same_rows(found, pa.Table.from_pylist(rows))

    @pytest.mark.parametrize("layout", ["a.jsonl", "a.json"])
    def test_late_changes_are_widened(self, convert, layout):
        early = {"n": 1, "mixed": 1, "late": None, "day": "2024-01-02", "pad": "x" * 1000}
        late = {"n": 2.5, "mixed": {"k": "v"}, "late": [1], "day": "soon", "new": True}
        rows = [early] * 1200 + [late]
        text = json.dumps(rows) if layout == "a.json" else "\n".join(map(json.dumps, rows))
        table = convert(text, name=layout)
        assert len(table) == 1201
        assert table.take([0, 1200]).to_pylist() == [
            early | {"mixed": "1", "new": None},
            late | {"mixed": '{"k":"v"}', "pad": None},
        ]

    def test_doubts_and_faults_are_named(self, convert):
        two = '{"x": [{"a": 1}], "y": [{"a": 2}]}'
        assert "--records" in convert(two, name="a.json")
        assert convert(two, name="a.json", options="--records y").to_pydict() == {"a": [2]}
        assert "line 2 is not JSON" in convert('{"a": 1}\n{"a": }\n', name="a.jsonl")
        assert "line 1 is not JSON" in convert('[{"a": 1}, {"a": 2}', name="a.json")
        assert "record 2 is not a JSON object" in convert('[{"a": 1}, 2]', name="a.json")
