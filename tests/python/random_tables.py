"""Seeded tables of random Arrow types, laid out awkwardly, and a way to compare their rows.

Nothing here knows a file format. Every level of every array is a slice of a longer one and keeps
values beneath its nulls. Values follow patterns, so that they draw each kind of compression.
"""

import itertools
from collections.abc import Callable, Sequence
from random import Random
from typing import Any

import numpy as np
import pyarrow as pa

INTEGERS = [pa.type_for_alias(f"{u}int{bits}") for u in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = [pa.float16(), pa.float32(), pa.float64()]
TEXTS = [pa.string(), pa.large_string(), pa.string_view()]
BINARIES = [pa.binary(), pa.large_binary(), pa.binary_view()]
DECIMALS = [
    pa.decimal32(1, 0),
    pa.decimal32(9, 9),
    pa.decimal64(18, -5),
    pa.decimal128(19, 2),
    pa.decimal128(38, 38),
    pa.decimal128(38, -128),
    pa.decimal256(20, 3),
    pa.decimal256(39, 0),
    pa.decimal256(76, 76),
]
TEMPORALS = [
    pa.date32(),
    pa.date64(),
    pa.time32("s"),
    pa.time32("ms"),
    pa.time64("us"),
    pa.time64("ns"),
    pa.timestamp("s"),
    pa.timestamp("ms", "+05:30"),
    pa.timestamp("us", "UTC"),
    pa.timestamp("ns", "America/Santiago"),
]
EXTENSIONS = [pa.uuid(), pa.json_(), pa.bool8(), pa.fixed_shape_tensor(pa.float32(), [1, 2])]
RARITIES = [pa.binary(0), pa.binary(5), pa.duration("ns"), pa.month_day_nano_interval()]
# A family is drawn first, and then one of its types.
COMMON_LEAVES = [INTEGERS, FLOATS, TEXTS, BINARIES, DECIMALS, TEMPORALS, [pa.bool_(), pa.null()]]
ALL_LEAVES = [*COMMON_LEAVES, EXTENSIONS, RARITIES]

# Around the sizes of words, blocks, zones and chunks, and the reach of narrow offsets.
_NESTED_ROWS = [0, 1, 2, 7, 64, 127, 128, 255, 256, 257, 700, 1023, 1024, 1025]
_FLAT_ROWS = [2048, 5000, 8192, 8193, 20_000, 65_537]
_MOST_ELEMENTS = 3000
_NAMES = ["a", "b", "item", "key", "", "a.b", "世界", "two words", "A"]
_WORDS = ["", "a", "the ", "é", "世界", "\0", "\U0010ffff", "https://example.org/", "twelve bytes"]
_DAY = {"s": 86_400, "ms": 86_400 * 10**3, "us": 86_400 * 10**6, "ns": 86_400 * 10**9}


class TableMaker:
    def __init__(self, seed: int, leaves: Sequence[Sequence[pa.DataType]] = ALL_LEAVES) -> None:
        self.random = Random(seed)
        self._numbers = np.random.default_rng(seed)
        self._leaves = leaves

    def table(self) -> pa.Table:
        """One or two batches, which share no buffer and no dictionary."""
        flat = self.random.random() < 0.25
        fields = self._fields(self.random.randint(3, 6), 0 if flat else 3)
        schema = pa.schema(fields, self._metadata())
        counts = [self.random.choice(_FLAT_ROWS if flat else _NESTED_ROWS)]
        counts += [self.random.choice(_NESTED_ROWS)] * (self.random.random() < 0.3)
        batches = [
            pa.RecordBatch.from_arrays([self._child(field, n) for field in fields], schema=schema)
            for n in counts
        ]
        return pa.Table.from_batches(batches)

    def rebatched(self, table: pa.Table) -> pa.Table:
        """The same rows in other batches, some of them empty."""
        if not len(table):  # It has no batches, but may have categories.
            return table
        batches = []
        for batch in table.to_batches():
            cuts = self.random.choices(range(len(batch) + 1), k=self.random.choice([1, 3, 40]))
            spans = itertools.pairwise([0, 0, *sorted(cuts), len(batch)])
            batches += [batch.slice(start, stop - start) for start, stop in spans]
        return pa.Table.from_batches(batches, table.schema)

    def _metadata(self) -> dict[str, str] | None:
        return self.random.choice([None, None, {"": "", "é\0": self.random.randbytes(9).hex()}])

    def _fields(self, count: int, depth: int) -> list[pa.Field]:
        return [self._field(name, depth) for name in self.random.sample(_NAMES, count)]

    def _field(self, name: str, depth: int) -> pa.Field:
        type_ = self._type(depth)
        encoded = pa.types.is_dictionary(type_) or pa.types.is_run_end_encoded(type_)
        only_nulls = (type_.value_type if encoded else type_) == pa.null()
        return pa.field(name, type_, only_nulls or self.random.random() < 0.7, self._metadata())

    def _type(self, depth: int) -> pa.DataType:
        random = self.random
        if depth == 0 or random.random() < 0.25:
            return random.choice(random.choice(self._leaves))

        def element() -> pa.Field:
            return self._field(random.choice(_NAMES), depth - 1)

        def values() -> pa.DataType:
            type_ = self._type(depth - 1)
            encoded = pa.types.is_dictionary(type_) or pa.types.is_run_end_encoded(type_)
            return type_.value_type if encoded else type_

        def key() -> pa.DataType:
            return random.choice([pa.string(), pa.int16(), pa.binary_view(), pa.float64()])

        makers: list[Callable[[], pa.DataType]] = [
            lambda: pa.struct(self._fields(random.randint(0, 3), depth - 1)),
            lambda: pa.struct(self._fields(random.randint(1, 2), depth - 1)),
            lambda: random.choice([pa.list_, pa.large_list])(element()),
            lambda: random.choice([pa.list_view, pa.large_list_view])(element()),
            lambda: pa.list_(element(), random.randint(0, 3)),
            lambda: pa.map_(key(), self._field("value", depth - 1), random.random() < 0.3),
            lambda: pa.dictionary(random.choice(INTEGERS), values(), random.random() < 0.3),
            lambda: pa.run_end_encoded(random.choice(INTEGERS[1:4]), values()),
        ]
        return random.choice(makers)()

    def _child(self, field: pa.Field, count: int) -> pa.Array:
        return self._array(field.type, count, field.nullable)

    def _array(self, type_: pa.DataType, count: int, nullable: bool) -> pa.Array:
        before, after = self.random.choices([0, 0, 1, 8, 13], k=2)
        return self._whole_array(type_, before + count + after, nullable).slice(before, count)

    def _whole_array(self, type_: pa.DataType, n: int, nullable: bool) -> pa.Array:
        types = pa.types
        if isinstance(type_, pa.BaseExtensionType):
            storage = self._array(type_.storage_type, n, nullable)
            return pa.ExtensionArray.from_storage(type_, storage)
        if types.is_null(type_):
            return pa.nulls(n)
        if types.is_run_end_encoded(type_):
            ends = sorted({*self.random.choices(range(n + 1), k=1 + n // 4), n} - {0})
            values = self._array(type_.value_type, len(ends), nullable)
            return pa.RunEndEncodedArray.from_arrays(ends, values, type_)
        valid = self._validity(n) if nullable else None
        if types.is_dictionary(type_):
            values = self._array(type_.value_type, self.random.choice([1, 5, 60]), nullable)
            codes = pa.array(self._picks(n, len(values)), type_.index_type).buffers()[1]
            return pa.DictionaryArray.from_buffers(type_, n, [valid, codes], values)
        if types.is_struct(type_):
            buffers, children = [], [self._child(field, n) for field in type_]
        elif types.is_fixed_size_list(type_):
            buffers, children = [], [self._child(type_.value_field, n * type_.list_size)]
        elif type_.num_fields:
            buffers, children = self._lists(type_, n)
        else:
            buffers, children = self._leaf(type_, n).buffers()[1:], None
        return pa.Array.from_buffers(type_, n, [valid, *buffers], children=children)

    def _validity(self, n: int) -> pa.Buffer | None:
        share = self.random.choice([None, 0, 0.01, 0.3, 0.3, 0.97, 1])
        if share is None:
            return None
        run = self.random.choice([1, 1, 300])
        return pa.array(np.repeat(self._numbers.random(n // run + 1) >= share, run)).buffers()[1]

    def _lists(self, type_: pa.DataType, n: int) -> tuple[list[pa.Buffer], list[pa.Array]]:
        large = pa.types.is_large_list(type_) or pa.types.is_large_list_view(type_)
        total = self.random.choice([0, 127, 128, 255, 256, min(2 * n, _MOST_ELEMENTS)])
        offsets = np.sort(self._numbers.integers(0, total + 1, n + 1, "i8" if large else "i4"))
        offsets[-1] = total
        offsets[0] *= self.random.random() < 0.3
        parts = [offsets]
        if pa.types.is_list_view(type_) or pa.types.is_large_list_view(type_):
            rows = self._picks(n, n)  # Views then overlap, and come in any order.
            parts = [offsets[rows], np.diff(offsets)[rows].clip(0, 4)]
        return [pa.py_buffer(part) for part in parts], [self._child(type_.field(0), total)]

    def _picks(self, n: int, choices: int) -> np.ndarray:
        """`n` numbers below `choices`: even, in runs, mostly one, or in turn."""
        picks = self._numbers.integers(0, max(choices, 1), n + 1)
        pattern = self.random.randrange(5)
        if pattern == 0:
            picks = picks[np.cumsum(self._numbers.random(n) < self.random.choice([0.01, 0.2]))]
        elif pattern == 1:
            picks = np.where(self._numbers.random(n + 1) < 0.03, picks, 0)
        elif pattern == 2:
            picks = np.arange(n) % max(choices, 1)
        return picks[:n]

    def _leaf(self, type_: pa.DataType, n: int) -> pa.Array:
        count = self.random.choice([1, 2, 40, n + 1, n + 1, n + 1])
        if type_ == pa.bool_():
            return pa.array(self._picks(n, 2) == self.random.randrange(2))
        if type_ in TEXTS or type_ in BINARIES:
            pool = self._strings(min(count, 5000), type_ in TEXTS)
            return pa.array([pool[i] for i in self._picks(n, len(pool))], type_)
        width = type_.byte_width
        if type_ in FLOATS:
            raw = self._floats(count, width).tobytes()
        elif bounds := _integer_bounds(type_):
            signed, values = bounds.start < 0, self._integers(count, bounds)
            raw = b"".join(value.to_bytes(width, "little", signed=signed) for value in values)
        else:
            raw = self.random.randbytes(count * width)
        rows = np.frombuffer(raw, "u1").reshape(count, width)[self._picks(n, count)]
        return pa.Array.from_buffers(type_, n, [None, pa.py_buffer(rows.tobytes())])

    def _integers(self, count: int, bounds: range) -> list[int]:
        """A ramp and some noise, from near 0 or near an edge, with a few outliers."""
        random, unit = self.random, bounds.step
        low, high = bounds.start // unit, (bounds.stop - 1) // unit
        edges = [sign * 2**bits - (sign > 0) for sign in (-1, 1) for bits in (7, 8, 31, 63, 127)]
        specials = [low, high, 0, *(edge for edge in edges if low <= edge <= high)]
        base = random.choice([0, 0, random.choice(specials), random.randint(low, high)])
        step = random.choice([0, 0, 0, 1, -1, 1000])
        noise = random.choice([0, 2, 7, 11, random.randint(0, high.bit_length() + 1)])
        base -= random.choice([0, 2**noise // 2])
        values = [base + step * i + random.getrandbits(noise) for i in range(count)]
        for row in random.choices(range(count), k=random.choice([0, 0, 1, count // 50])):
            values[row] = random.choice(specials)
        grain = random.choice([1, 1, 1, 1000, 10**9])
        return [unit * min(max(value * grain, low), high) for value in values]

    def _floats(self, count: int, width: int) -> np.ndarray:
        float_, bits = f"f{width}", f"u{width}"
        values = self._numbers.normal(0, self.random.choice([1, 1000]), count)
        values = values.round(self.random.choice([0, 2, 2, 20])).astype(float_)
        limits = np.finfo(float_)
        specials = [0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf, limits.max, limits.tiny / 4]
        # The last is a NaN with a payload.
        patterns = [*np.array(specials, float_).view(bits), 2 ** (8 * width - 1) - 1]
        odd = self._numbers.random(count) < self.random.choice([0, 0.02, 0.5, 1])
        chosen = np.array(self.random.sample(patterns, self.random.choice([2, 9])), bits)
        values.view(bits)[odd] = self._numbers.choice(chosen, odd.sum())
        return values

    def _strings(self, count: int, utf8: bool) -> list[bytes]:
        random = self.random
        words = [word.encode() for word in _WORDS] + [b"\xff", b"\xc3"] * (not utf8)
        prefix = random.choice([b"", b"", random.choice(words) * 70])[:2000]
        most_words, most_digits = random.choice([0, 1, 8]), random.choice([0, 1, 6])
        return [
            prefix
            + b"".join(random.choices(words, k=random.randint(0, most_words)))
            + random.randbytes(random.randint(0, most_digits)).hex().encode()
            for _ in range(count)
        ]


def _integer_bounds(type_: pa.DataType) -> range | None:
    """The valid values of a type that is stored as one integer."""
    types = pa.types
    if types.is_decimal(type_):
        return range(1 - 10**type_.precision, 10**type_.precision)
    if types.is_time(type_):
        return range(_DAY[type_.unit])
    if types.is_unsigned_integer(type_):
        return range(2**type_.bit_width)
    if types.is_interval(type_) or not (types.is_integer(type_) or types.is_temporal(type_)):
        return None
    half, unit = 2 ** (type_.bit_width - 1), _DAY["ms"] if type_ == pa.date64() else 1
    return range(-(half // unit) * unit, half, unit)


def plain_rows(array: pa.Array | pa.ChunkedArray) -> list[Any]:
    """Python values that are equal just if the rows are, whatever the layout or the type's width.

    Floats are their bits, decimals and times their integers, structs tuples, and maps lists.
    """
    if isinstance(array, pa.ChunkedArray):
        return [row for chunk in array.chunks for row in plain_rows(chunk)]
    types, type_, start, n = pa.types, array.type, array.offset, len(array)
    if n == 0:
        return []
    if isinstance(type_, pa.BaseExtensionType):
        return plain_rows(array.storage)
    if types.is_dictionary(type_):
        values = plain_rows(array.dictionary)
        return [None if code is None else values[code] for code in array.indices.to_pylist()]
    if types.is_run_end_encoded(type_):
        values = plain_rows(array.values)
        return [values[i] for i in np.searchsorted(array.run_ends, start + np.arange(n), "right")]
    if types.is_struct(type_):
        fields = [plain_rows(array.field(i)) for i in range(type_.num_fields)]
        rows = list(zip(*fields, strict=True)) if fields else [()] * n
    elif type_.num_fields:
        values = plain_rows(array.values)
        rows = [values[first : first + size] for first, size in _spans(array)]
    elif type_ in FLOATS or (_integer_bounds(type_) and not types.is_integer(type_)):
        raw, width = array.buffers()[1].to_pybytes(), type_.byte_width
        places = range(start * width, (start + n) * width, width)
        rows = [int.from_bytes(raw[at : at + width], "little", signed=True) for at in places]
    else:
        return array.to_pylist()
    valid = array.is_valid().to_pylist()
    return [row if present else None for row, present in zip(rows, valid, strict=True)]


def _spans(lists: pa.Array) -> list[tuple[int, int]]:
    if pa.types.is_fixed_size_list(lists.type):
        size = lists.type.list_size
        return [((lists.offset + row) * size, size) for row in range(len(lists))]
    offsets = lists.offsets.to_numpy()
    sizes = lists.sizes.to_numpy() if hasattr(lists, "sizes") else np.diff(offsets)
    return list(zip(offsets[: len(lists)].tolist(), sizes.tolist(), strict=True))


def columns_of(table: pa.Table) -> dict[str, list[Any]]:
    return dict(zip(table.column_names, map(plain_rows, table.columns), strict=True))


def assert_holds(table: pa.Table, expected: dict[str, list[Any]], rows: Sequence[int]) -> None:
    """Checks that `table` is valid, and holds those `rows` of the expected plain rows."""
    table.validate(full=True)
    assert table.column_names == list(expected)
    assert table.num_rows == len(rows)
    for column, (name, values) in zip(table.columns, expected.items(), strict=True):
        for row, found in zip(rows, plain_rows(column), strict=True):
            if found != values[row]:
                shown = f"{found!r:.200} for {values[row]!r:.200}"
                raise AssertionError(f"column {name!r} of {column.type}, row {row}: {shown}")
