"""Every function and cast of docs/expressions.md, beside DuckDB's or pyarrow's."""

import ast
import io
import itertools
import math
import random
import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pytest

import wimble
from support import ROOT

ZONE = "America/New_York"
MOMENTS = [
    datetime(1969, 12, 31, 23, 59, 59, 999_999),
    datetime(1970, 1, 1),
    datetime(1903, 6, 7, 1, 2, 3, 4),
    datetime(2021, 1, 3, 4, 59, 59, 500_000),
    datetime(2024, 2, 29, 12, 30, 5, 123_456),
    datetime(2024, 3, 10, 2, 30),
    datetime(2024, 3, 10, 7, 0),
    datetime(2024, 11, 3, 1, 30),
    datetime(2024, 11, 3, 7, 30),
    datetime(2024, 12, 30, 23, 0),
]
TEXTS = [
    "",
    " ",
    "a",
    "  Two words ",
    "a,b,,c",
    "naïve ÉCOLE",
    "日本語",
    "50%_\\",
    "aaa\nAb",
    "x1y22",
]
DOCUMENTS = [
    '{"a": [1, {"b c": "x\\n\\u00e9"}], "n": 7, "f": 1.5, "t": true, "s": "text"}',
    '{"n": -3, "f": 2e3, "t": false, "s": "", "a": []}',
    "[10, 20]",
    "{}",
]
VALUES = {
    "i": (pa.int64(), [0, 1, -1, 2, 7, -7, 15, 25, -250, 1000, 123_456_789]),
    "n": (pa.int32(), [-3, -1, 0, 1, 2, 3, 9]),
    "u": (pa.uint8(), [0, 1, 2, 5, 200, 255]),
    "f": (pa.float64(), [0.0, -0.0, 0.5, -2.5, 1.25, 1e15, -77.125, math.inf, math.nan]),
    "g": (pa.float32(), [0.0, 0.1, -1.5, 2.5, 300.75]),
    "d": (
        pa.decimal128(9, 3),
        [Decimal(x) for x in ["0", ".35", ".5", "-.5", "2.345", "-2.345", "999.999", "12"]],
    ),
    "w": (pa.decimal256(50, 7), [Decimal(f"{(-7) ** n}e-7") for n in range(58)]),
    "p": (pa.bool_(), [True, False]),
    "q": (pa.bool_(), [True, False]),
    "s": (pa.string(), TEXTS),
    "t": (pa.string(), ["", "a", ",", "aa", " T", "本", "%a%", "_"]),
    "numeral": (pa.string(), ["0", "-12", "+7", "300", "99999999999", "x", ""]),
    "fraction": (pa.string(), ["1.5", "-0.125", "1e3", ".5", "x"]),
    "written": (pa.string(), [str(moment) for moment in MOMENTS] + ["2024-01-02"]),
    "j": (pa.string(), DOCUMENTS),
    "b": (pa.binary(), [b"", b"a", b"abc"]),
    "day": (pa.date32(), [moment.date() for moment in MOMENTS]),
    "ts": (pa.timestamp("us"), MOMENTS),
    "tz": (pa.timestamp("us", ZONE), [moment.replace(tzinfo=UTC) for moment in MOMENTS]),
    "clock": (pa.time64("us"), [moment.time() for moment in MOMENTS]),
    "span": (pa.duration("us"), [timedelta(0), timedelta(hours=5), timedelta(0, -1, 5)]),
    "l": (pa.list_(pa.int32()), [[], [1], [2, None, 3], [3, 1, 2], [None]]),
    "m": (pa.list_(pa.int32()), [[], [1], [3, 2], [9, 1]]),
    "st": (pa.struct({"x": pa.int64()}), [{"x": 1}, {"x": None}, {"x": -4}]),
}
PARTS = [
    "year",
    "isoyear",
    "quarter",
    "month",
    "week",
    "day",
    "doy",
    "dow",
    "isodow",
    "hour",
    "minute",
    "second",
]
PERIODS = [
    "year",
    "quarter",
    "month",
    "week",
    "day",
    "hour",
    "minute",
    "second",
    "millisecond",
    "microsecond",
]
INTEGERS = ["tinyint", "smallint", "int", "bigint"]

# Our text, with DuckDB's after `=>` where it differs.
SQL = [
    *"""
    i + n | i - u | i * n | -i | +n | i % nullif(n, 0) | i / nullif(n, 0) => i // nullif(n, 0)
    d + i | d * d | d - 0.0005 | d % 0.3 | d / 4 | i * 0.1 => (i * 0.1)::double | -d
    f + g | f * i | f / g | g * 2 | f - d | g % 2
    u::int << 3 | i >> 2 | day + n | day - n | day - date '2000-01-01'
    ts - timestamp '2000-01-01' | ts + span | ts - span
    s || t | s ~ '[a-c]{2}' => regexp_matches(s, '[a-c]{2}') | s !~ '^a' => NOT s ^@ 'a'
    s ~* 'école' => s ILIKE '%école%' | s !~* 'TWO' => s NOT ILIKE '%two%'
    s LIKE t | s NOT ILIKE t | s LIKE '%\\%\\_\\\\' => ends_with(s, '%_\\') | s LIKE '___'
    i IN (n, u, 7) | f BETWEEN g AND i | p IS TRUE | p IS NOT FALSE | i IS DISTINCT FROM n
    p AND q | p OR NOT q | p < q | l = m | l <> [2, NULL, 3] | ts < tz | day <= tz | day = ts
    n <> 0 AND i / n > 2 => n <> 0 AND i // nullif(n, 0) > 2
    CASE WHEN p THEN i WHEN q THEN d END | CASE n WHEN 1 THEN s WHEN 2 THEN t ELSE 'x' END
    l[1] | l[-1] | l[n] | st.x | st['x'] | [i, n] | "s" | `s` => s | "text" => 'text'
    lower(s) | upper(s) | length(s) | octet_length(s) => strlen(s) | octet_length(b)
    substr(s, 2) | substr(s, 0, 2) | substring(s, abs(n) + 1, u)
    substr(s, -1, 4) => left(s, 2)
    btrim(s) => trim(s) | trim(s, t) | ltrim(s) | ltrim(s, t) | rtrim(s) | rtrim(s, 'c, ')
    concat(s, t, i, p, d, day) | replace(s, t, '<>') | split_part(s, ',', nullif(n, 0))
    starts_with(s, t) | ends_with(s, t) | contains(s, t) | md5(s) | md5(j || j)
    regexp_like(s, '^A', 'i') => regexp_matches(s, '^A', 'i')
    regexp_like(s, '^Ab$', 'm') => regexp_matches(s, '(?m)^Ab$')
    regexp_like(s, 'a.A', 's') => regexp_matches(s, 'a.A', 's')
    regexp_match(s, 'a+', 'U')[1] => nullif(regexp_extract(s, 'a+?'), '')
    regexp_match(s, '(\\d)y(\\d+)') => CASE WHEN s = 'x1y22' THEN ['1', '22'] END
    contains_tokens(s, 'c b') => list_has_all(regexp_extract_all(s, '[\\pL\\pN]+'), ['c', 'b'])
    abs(i) | abs(f) | abs(d) | floor(f) | floor(d) | ceil(g) | ceil(d) | floor(i)
    round(f) | round(f, 1) | round(d) | round(d, 2) | round(i, -1) | round(g, -2)
    sqrt(abs(f)) | sqrt(u) | power(g, n) | pow(u, 0.5) | isnan(f) | is_valid(s) => s IS NOT NULL
    greatest(i, n, d) | least(f, g) | greatest(f, g) | least(s, t) | greatest(day, ts)
    coalesce(n, i, 5) | nvl(s, t) => ifnull(s, t) | ifnull(f, 0) | nullif(s, t) | nullif(f, 0)
    random() BETWEEN 0 AND 1 | now() > tz | current_date > day
    date_part('millisecond', ts) | date_part('microsecond', ts) | date_part('hour', clock)
    date_part('epoch', day) | date_part('epoch', ts) | date_part('epoch', tz) => epoch_us(tz) / 1e6
    date_part('nanosecond', ts) => date_part('microsecond', ts) * 1000
    to_timestamp(written) => written::timestamp | to_timestamp(day) => day::timestamp
    to_timestamp(i) => make_timestamp(i * 1000000)
    make_array(s, t) => [s, t] | array_length(l) | array_contains(l, 3)
    array_has(l, n) => CASE WHEN n IS NOT NULL THEN array_has(l, n) END
    array_has_any(l, m) | array_has_all(l, m)
    json_extract(j, '$.a[0]') | json_extract(j, '$[1]') | json_exists(j, '$.a[1]')
    json_exists(j, '$.a[1][''b c'']') => json_exists(j, '$.a[1]."b c"')
    json_get(j, 's') => j -> 's' | json_get_string(j, 's') => j ->> 's'
    json_get_string(json_get(json_get(j, 'a'), 1), 'b c') => j ->> '$.a[1]."b c"'
    json_get_int(j, 'n') => (j -> 'n')::int | json_get_int(j, 1) => (j -> 1)::int
    json_get_float(j, 'f') => (j -> 'f')::double | json_get_bool(j, 't') => (j -> 't')::boolean
    i::float | i::double | d::double | d::float | f::float | g::double | p::int | n::boolean
    CAST(d AS decimal(6, 2)) | TRY_CAST(d AS decimal(3, 1)) | TRY_CAST(i AS decimal(5, 1))
    TRY_CAST(f AS decimal(9, 2)) | TRY_CAST(fraction AS decimal(9, 2))
    TRY_CAST(fraction AS double) | TRY_CAST('true' AS boolean) | decimal(15,2) '2.50' => 2.50
    i::string | d::text | p::varchar | day::string | g::string | t::binary => encode(t)
    b::string | clock::string::time => clock | ts::string::timestamp => ts
    f::string::double => f | written::timestamp | day::string::date => day
    ts::date | tz::date | ts::time | tz::time => tz::timestamp::time | day::timestamp
    tz::timestamp => timezone('UTC', tz) | ts::timestamp(3) => date_trunc('millisecond', ts)
    ts::timestamp(0) => date_trunc('second', ts) | time '12:30:05' > clock
    arrow_cast(u, 'UInt16') => u | arrow_cast(s, 'LargeUtf8') => s
    arrow_cast(d, 'Decimal256(50, 2)') => d::decimal(9, 2)
    arrow_cast(n, 'Duration(Second)') => to_seconds(n)
    arrow_cast(ts, 'Timestamp(Microsecond, Some("America/New_York"))') => ts::timestamptz
    """.replace(" | ", "\n")
    .strip()
    .split("\n"),
    *(f"date_part('{part}', {x})" for part in PARTS for x in ("day", "ts", "tz")),
    *(f"date_trunc('{period}', {x})" for period in PERIODS for x in ("ts", "tz")),
    *(
        f"TRY_CAST({x} AS {type_}{sign}) => TRY_CAST({whole} AS {prefix}{type_})"
        for x, whole in [("i", "i"), ("f", "trunc(f)"), ("d", "trunc(d)"), ("numeral", "numeral")]
        for type_, (sign, prefix) in itertools.product(INTEGERS, [("", ""), (" unsigned", "u")])
    ),
]
SQL = [case.strip().replace("uint)", "uinteger)") for case in SQL]


def calls(names, *argument_lists, options=None):
    return [
        pc.Expression._call(name, [argument(x) for x in arguments.split()], options)
        for name in names.split()
        for arguments in argument_lists
    ]


def argument(text):
    return pc.field(text) if text in VALUES else pc.scalar(ast.literal_eval(text))


ARROW = [
    *calls("and_kleene or_kleene and_not_kleene and or and_not xor", "p q"),
    *calls("invert", "p"),
    *calls("equal not_equal less less_equal greater greater_equal", "f g", "i d", "s t", "day ts"),
    *calls("is_in", "f", "n", options=pc.SetLookupOptions(pa.array([0.0, None, 2.0]))),
    *calls("is_null is_valid true_unless_null", "f", "l", "st"),
    *calls("is_nan is_finite is_inf", "f", "i"),
    *calls("if_else", "p i n", "p s t", "q f 1"),
    *calls("coalesce min_element_wise max_element_wise", "i n", "f g", "s t"),
    *calls("min_element_wise", "i n", options=pc.ElementWiseAggregateOptions(skip_nulls=False)),
    *calls("add subtract multiply", "u u", "u 100", "i n", "f g", "d d", "d n", "d f"),
    *calls("add_checked subtract_checked multiply_checked", "i u", "g 2", "d d"),
    *calls("add subtract", "ts span", "span span"),
    *calls("subtract", "ts ts", "day day"),
    *calls("divide divide_checked", "i -2", "f 3", "u 2"),
    *calls("divide", "f g"),
    *calls("negate negate_checked abs abs_checked", "i", "f", "d"),
    *calls("negate abs", "u"),
    *calls("power power_checked", "n 3", "g n"),
    *calls("sqrt floor ceil trunc round", "f", "g", "u"),
    *calls("sqrt", "d"),
    *calls("floor ceil trunc", "d"),
    *calls("round", "f", "d", options=pc.RoundOptions(1)),
    *calls("round", "f", "d", options=pc.RoundOptions(2, "half_towards_infinity")),
    *calls("bit_wise_and bit_wise_or bit_wise_xor shift_left shift_right", "i n", "u u"),
    *calls("match_like", "s", "b", options=pc.MatchSubstringOptions("a%_")),
    *calls(
        "match_substring match_substring_regex starts_with ends_with",
        "s",
        options=pc.MatchSubstringOptions("A", ignore_case=True),
    ),
    *calls("utf8_lower utf8_upper ascii_lower ascii_upper utf8_length binary_length", "s"),
    *calls("utf8_trim_whitespace utf8_ltrim_whitespace utf8_rtrim_whitespace", "s"),
    *calls("utf8_trim utf8_ltrim utf8_rtrim", "s", options=pc.TrimOptions(" a語")),
    *calls("utf8_slice_codeunits", "s", options=pc.SliceOptions(1, -1)),
    *calls("utf8_slice_codeunits", "s", options=pc.SliceOptions(-2)),
    *calls("replace_substring", "s", options=pc.ReplaceSubstringOptions("a", "日")),
    *calls("binary_join_element_wise", "s t '-'", "s s t"),
    *calls("year iso_year quarter month iso_week day day_of_year day_of_week", "day", "ts", "tz"),
    *calls("hour minute second millisecond microsecond nanosecond", "ts", "tz", "clock"),
    *calls("day_of_week", "tz", options=pc.DayOfWeekOptions(count_from_zero=False, week_start=7)),
    *calls("struct_field", "st", options=pc.StructFieldOptions("x")),
    *calls("list_value_length", "l"),
    pc.list_element(pc.if_else(pc.field("p"), pc.scalar([4, 5]), pc.scalar([6, 7, 8])), 1),
    *(pc.field(x).cast(to) for x, to in [("n", "int8"), ("i", "string")]),
    *(pc.field(x).cast(to) for x in ("d", "w") for to in ("float", "double")),
    *calls("equal less", "d 0.35", "d 0.35000000000000003", "w 0.35"),
    *(pc.field(x).cast(to) for x, to in [("written", "timestamp[us]"), ("tz", "date32")]),
    *(pc.field(x).cast(to, safe=False) for x, to in [("i", "uint8"), ("g", "int32")]),
    *(pc.field(x).cast(to, safe=False) for x, to in [("d", "int32"), ("ts", "timestamp[s]")]),
]


@pytest.fixture(scope="module")
def table():
    choose = random.Random(3).choice
    columns = {
        name: pa.array([choose([*values, None]) for _ in range(1000)], type_)
        for name, (type_, values) in VALUES.items()
    }
    return pa.table({"id": range(1000), **columns})


@pytest.fixture(scope="module")
def file(table):
    sink = io.BytesIO()
    wimble.write_file(table, sink)
    return wimble.open_file(sink)


@pytest.fixture(scope="module")
def database(table):
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.execute(f"SET TimeZone = '{ZONE}'")
        connection.from_arrow(table.drop_columns("w")).create("stored")
        yield connection


def comparable(value):
    if isinstance(value, pa.MonthDayNano):
        return timedelta(value.days, 0, value.nanoseconds // 1000)
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC)
    return "NaN" if value != value else value


def check(file, table, expression, expected):
    found = file.to_table({"x": expression})["x"]
    found.validate(full=True)
    for row, pair in enumerate(zip(found.to_pylist(), expected.to_pylist(), strict=True)):
        ours, theirs = map(comparable, pair)
        assert ours == theirs, table.select(inputs_of(expression)).to_pylist()[row]
    if pa.types.is_boolean(expected.type):
        assert file.to_table(["id"], expression)["id"] == table["id"].filter(expected)
    return found


def inputs_of(expression):
    return sorted(VALUES.keys() & set(re.findall(r"\w+", str(expression))))


@pytest.mark.parametrize("case", SQL)
def test_sql_agrees_with_duckdb(case, file, table, database):
    ours, _, theirs = case.partition(" => ")
    expected = database.sql(f"SELECT {theirs or ours} FROM stored ORDER BY id").to_arrow_table()
    check(file, table, ours, expected.column(0))


@pytest.mark.parametrize("expression", ARROW, ids=lambda call: " ".join(str(call).split()))
def test_expressions_agree_with_pyarrow(expression, file, table):
    expected = ds.dataset(table).to_table({"x": expression}, use_threads=False)["x"]
    found = check(file, table, expression, expected)
    assert found.type == expected.type or all(
        pa.types.is_decimal(x.type) for x in (found, expected)
    )


def test_every_short_like_pattern_agrees_with_pyarrow():
    def spellings(alphabet):
        return ["".join(each) for n in range(5) for each in itertools.product(alphabet, repeat=n)]

    texts = pa.table({"s": spellings("a%\\\n")})
    sink = io.BytesIO()
    wimble.write_file(texts, sink)
    file = wimble.open_file(sink)
    for pattern, ignore_case in itertools.product(spellings("a%_\\"), [False, True]):
        expected = pc.match_like(texts["s"], pattern, ignore_case=ignore_case)
        like = pc.match_like(pc.field("s"), pattern, ignore_case=ignore_case)
        assert file.to_table(filter=like) == texts.filter(expected), like


def test_every_documented_function_has_a_case():
    manual = (ROOT / "docs" / "expressions.md").read_text()
    sql, arrow = manual.split("### Functions")[1].split("## What")[0].split("## pyarrow")
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", sql, re.MULTILINE))
    ours = " ".join(case.partition(" => ")[0] for case in SQL)
    assert set(re.findall(r"`(\w+)", first_cells)) - set(re.findall(r"\w+", ours)) == set()
    listed = set(re.findall(r"`([a-z]\w+)`", " ".join(re.findall(r"^\|.*", arrow, re.MULTILINE))))
    pickled = b"".join(bytes(call.__reduce__()[1][0]) for call in ARROW)
    assert {name for name in listed if b"\0" + name.encode() + b"\0" not in pickled} == set()
