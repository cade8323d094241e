"""Columns that draw each compression scheme from the writer, and columns of each type."""

import decimal
import uuid

import numpy as np
import pyarrow as pa

ROWS = 20_000  # Two zones and a part, and no whole number of blocks.


def words(random: np.random.Generator, count: int, vocabulary: int, length: int) -> list[str]:
    letters = np.array(list("etaoinshrdlucmfwypé世"))
    known = ["".join(random.choice(letters, random.integers(2, 9))) for _ in range(vocabulary)]
    return [
        " ".join(known[i] for i in row) for row in random.integers(0, vocabulary, (count, length))
    ]


def decimals(unscaled: list[int], type_: pa.DataType) -> pa.Array:
    raw = b"".join(int(n).to_bytes(type_.byte_width, "little", signed=True) for n in unscaled)
    return pa.Array.from_buffers(type_, len(unscaled), [None, pa.py_buffer(raw)])


def with_nulls(column: pa.Array, share: float, seed: int = 1) -> pa.Array:
    """Leaves the values in place beneath the nulls."""
    valid = pa.array(np.random.default_rng(seed).random(len(column)) >= share).buffers()[1]
    if pa.types.is_struct(column.type):
        children = [column.field(i) for i in range(column.type.num_fields)]
    else:
        children = [column.values] if column.type.num_fields else None
    own = column.buffers()[1 : None if children is None else column.type.num_buffers]
    return pa.Array.from_buffers(column.type, len(column), [valid, *own], children=children)


def scheme_columns(n: int = ROWS) -> dict[str, tuple[pa.Array, str]]:
    """By name: a column without nulls, and an ID that it must be written with by default."""
    random = np.random.default_rng(7)
    rare = random.random(n) < 0.01

    def below(limit: int) -> np.ndarray:
        return random.integers(0, limit, n)

    def runs(values: np.ndarray) -> np.ndarray:
        return values[np.cumsum(random.random(n) < 0.02)]

    wide = random.integers(-(2**62), 2**62, n)
    cents = below(100_000) / 100
    specials = np.array([np.nan, -0.0, np.inf, -np.inf, np.pi, 5e-324])[below(6)]
    modes = np.array(["AIR", "RAIL", "", "a mode too long to fit thirty-two bytes", "REG AIR"])
    sentences = words(random, n, 1500, 5)
    columns = {
        "constant": (np.full(n, -7), "vortex.constant"),
        "constant_text": (["the same"] * n, "vortex.constant"),
        "sequence": (np.arange(n) * 3 + 11, "vortex.sequence"),
        "descending": (-np.arange(n, dtype="i4"), "vortex.sequence"),
        "descending_unsigned": (np.arange(n, dtype="u4")[::-1], "fastlanes.bitpacked"),
        "packed": (below(1000), "fastlanes.bitpacked"),
        "packed_bytes": (below(8).astype("u1"), "fastlanes.bitpacked"),
        "patched": (np.where(rare, wide >> 2 & (2**60 - 1), below(1024)), "fastlanes.bitpacked"),
        "negative_patches": (np.where(rare, wide, below(1024)), "fastlanes.bitpacked"),
        "offset": (below(1000) - 10**12, "fastlanes.for"),
        "offset_top": (np.uint64(2**64 - 1) - below(1000).astype("u8"), "fastlanes.for"),
        "zigzag": (np.where(rare, wide, below(2048) - 1024), "vortex.zigzag"),
        "drifting": (np.arange(n) * 2 + below(4), "vortex.chunked"),
        "few": (wide[below(50)], "vortex.dict"),
        "sparse": (np.where(rare, wide, 2**40), "vortex.sparse"),
        "runs": (runs(wide), "vortex.runend"),
        "random": (wide * 2 + below(2), "vortex.primitive"),
        "cents": (cents, "vortex.alp"),
        "cents_patched": (np.where(rare, specials, cents - 500), "vortex.alp"),
        "cents32": ((below(100_000) / 100).astype("f4"), "vortex.alp"),
        "real": (np.where(rare, specials, random.normal(size=n)), "vortex.alprd"),
        "real32": (random.normal(size=n).astype("f4"), "vortex.alprd"),
        "few_floats": (specials, "vortex.dict"),
        "float_runs": (runs(random.normal(size=n)), "vortex.runend"),
        "sparse_floats": (np.where(rare, cents, -0.0), "vortex.sparse"),
        "halves": ((below(9) / 4).astype("f2"), "vortex.dict"),
        "flags": (below(2) == 0, "vortex.bool"),
        "rare_flags": (rare, "vortex.sparse"),
        "flag_runs": (np.arange(n) // 1000 % 2 == 0, "vortex.runend"),
        "modes": (modes[below(5)], "vortex.dict"),
        "rare_text": (np.where(rare, sentences, "none"), "vortex.sparse"),
        "sentences": (sentences, "vortex.onpair"),
        "long_prefix": (["é" * 31 + "ÿ世" + text for text in sentences], "vortex.onpair"),
        "blobs": ([text.encode() + b"\xff\0" for text in sentences], "vortex.fsst"),
        "noise": ([random.bytes(size) for size in below(20)], "vortex.varbin"),
        "no_bound": ([b"\xff" * 70 + bytes([i]) for i in below(3)], "vortex.dict"),
        "price": (decimals(below(10**7) - 500, pa.decimal128(15, 2)), "vortex.decimal_byte_parts"),
        "tax": (decimals(below(9), pa.decimal128(38, 2)), "vortex.decimal_byte_parts"),
        "wide": (decimals([int(x) << 60 for x in wide], pa.decimal128(38, 0)), "vortex.decimal"),
        "seconds": (
            pa.array((below(10**8) - 10**7) * 10**9, pa.timestamp("ns")),
            "vortex.datetimeparts",
        ),
        "instants": (pa.array(below(10**12), pa.timestamp("us")), "vortex.ext"),
        "days": (pa.array(below(2000).astype("i4") + 9000, pa.date32()), "fastlanes.for"),
        "short_runs": (wide[np.cumsum(random.random(n) < 0.5)], "fastlanes.rle"),
    }
    return {name: (pa.array(values), id_) for name, (values, id_) in columns.items()}


def scheme_table(null_share: float = 0, n: int = ROWS) -> pa.Table:
    columns = {name: column for name, (column, _) in scheme_columns(n).items()}
    if null_share:
        columns = {name: with_nulls(column, null_share) for name, column in columns.items()}
    return pa.table(columns)


def nested_table(n: int = ROWS) -> pa.Table:
    """Types that vortex-data gives back much as they are, with values hidden beneath nulls."""
    random = np.random.default_rng(11)
    offsets = np.concatenate([[0], np.cumsum(random.integers(0, 4, n))]).astype("i4")

    def numbers(count: int = n) -> pa.Array:
        return pa.array(random.integers(0, 500, count))

    def text(count: int = n) -> pa.Array:
        return pa.array(words(random, count, 40, 2))

    point = pa.StructArray.from_arrays(
        [numbers(), with_nulls(text(), 0.2, 2)],
        fields=[pa.field("x", pa.int64(), False), pa.field("label", pa.string())],
    )
    lists = pa.ListArray.from_arrays(offsets, with_nulls(text(offsets[-1]), 0.1))
    outer = pa.StructArray.from_arrays([with_nulls(point, 0.3, 3), lists], ["point", "tags"])
    points = pa.ListArray.from_arrays(np.arange(n + 1, dtype="i4"), with_nulls(point, 0.1, 4))
    return pa.table(
        {
            "point": with_nulls(point, 0.2),
            "outer": with_nulls(outer, 0.2),
            "lists": with_nulls(lists, 0.2),
            "points": with_nulls(points, 0.2),
            "empty_lists": pa.array([[]] * n, pa.list_(pa.float32())),
            "all_null": pa.nulls(n, pa.string()),
            "no_dates": pa.nulls(n, pa.date32()),
            "nothing": pa.nulls(n),
            "clock": pa.array(random.integers(0, 86_400, n).astype("i4"), pa.time32("s")),
        }
    )


def stand_in_columns() -> dict[str, tuple[pa.Array, list[object]]]:
    """Types that some editions lack, each with the values that vortex-data shows in the oldest."""
    id_ = uuid.UUID(int=2**100 + 5).bytes
    pairs = [{"key": 7, "value": 1}, {"key": 8, "value": None}]
    price = decimal.Decimal("1.25")
    return {
        "fixed": (pa.array([b"abc", None], pa.binary(3)), [b"abc", None]),
        "uuid": (pa.array([id_, None], pa.uuid()), [id_, None]),
        "json": (pa.array(["{}", None], pa.json_()), ["{}", None]),
        "duration": (pa.array([-5, None], pa.duration("ms")), [-5, None]),
        "interval": (
            pa.array([(1, 2, 3), None], pa.month_day_nano_interval()),
            [{"months": 1, "days": 2, "nanoseconds": 3}, None],
        ),
        "map": (
            pa.array([[(7, 1), (8, None)], None], pa.map_(pa.int64(), pa.int8())),
            [pairs, None],
        ),
        "vector": (pa.array([None, [1, 2]], pa.list_(pa.int16(), 2)), [None, [1, 2]]),
        "mars": (pa.array([9, None], pa.timestamp("s", "Mars/Olympus_Mons")), [9, None]),
        "category": (pa.array(["b", None]).dictionary_encode(), ["b", None]),
        "small": (pa.array([price, None], pa.decimal32(5, 2)), [price, None]),
        "views": (pa.array([[1], None], pa.large_list_view(pa.int8())), [[1], None]),
    }
