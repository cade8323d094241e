"""A seeded table whose columns lead a compressor to each encoding, and mislead careless statistics.

Most columns change character from one stretch of rows to the next, so that zones and chunks differ.
"""

import functools

import numpy as np
import pyarrow as pa

ROWS = 150_001
ZONE = "America/New_York"
# Longer than the bounds that a zone keeps.
LONG_PREFIX = "https://example.org/" + "a-rather-long-folder/" * 4

_STRETCH = 16_384
_WORDS = [
    *[
        "the",
        "final",
        "ironic",
        "deposits",
        "sleep",
        "quickly",
        "among",
        "pending",
        "Requests",
        "furiously",
        "EXPRESS",
    ],
    *["100%", "a_b", "back\\slash", "it's", "naïve", "ÉCOLE", "日本語", "wow!", "\U0010ffff"],
]


class _Draw:
    def __init__(self) -> None:
        self.random = np.random.default_rng(5)
        self.row = np.arange(ROWS)
        self.stretch = self.row // _STRETCH

    def integers(self, low, high):
        return self.random.integers(low, high, ROWS)

    def some(self, share):
        return self.random.random(ROWS) < share

    def nulls(self):
        """Stretches with a few nulls, with none, and with nothing else."""
        return np.select([self.stretch == 2, self.stretch % 2 == 1], [True, self.some(0.1)], False)

    def runs(self, values, length):
        return values[np.cumsum(self.some(1 / length))]

    def sprinkle(self, values, odd_ones, share):
        return np.where(self.some(share), self.random.choice(odd_ones, ROWS), values)

    def sentences(self, length):
        return [" ".join(row) for row in self.random.choice(_WORDS, (ROWS, length)).tolist()]


def _decimals(unscaled, mask, precision, scale):
    whole = pa.array(unscaled, mask=mask).cast(pa.decimal128(38, 0))
    return whole.view(pa.decimal128(precision, scale))


def _integers(draw):
    outliers = draw.sprinkle(draw.integers(0, 2**17), [2**20, 2**30, 2**31 - 1], 0.003)
    rare = np.where(draw.some(0.02), draw.integers(-(10**6), 10**6), 42)
    return {
        "packed": pa.array(outliers, pa.int32(), mask=draw.nulls()),
        "shifted": pa.array(10**12 + 3000 * draw.stretch + draw.integers(0, 4000)),
        "signed": pa.array(draw.integers(-128, 128), pa.int8(), mask=draw.nulls()),
        "small": pa.array(draw.sprinkle(draw.integers(-20, 20), [-32768, 32767], 0.001), "int16"),
        "huge": pa.array(np.uint64(2**64 - 1) - draw.integers(0, 900).astype(np.uint64)),
        "few": pa.array(draw.random.choice([-(2**63), -5, 0, 10**15, 2**63 - 1], ROWS)),
        "runs": pa.array(draw.runs(draw.integers(0, 10**5), 300), "uint32", mask=draw.stretch == 4),
        "falling": pa.array(1_000_000 - 7 * draw.row),
        "same": pa.array(np.full(ROWS, 7)),
        "rare": pa.array(rare),
        "absent": pa.array(draw.integers(0, 10**6), mask=~draw.some(0.02)),
    }


def _fractions(draw):
    odd_ones = [np.nan, -np.nan, 0.0, -0.0, np.inf, -np.inf, np.pi, 5e-324]
    cents = draw.integers(-2000, 90_000) + 50_000 * (draw.stretch % 3)
    prices = np.where(
        draw.stretch % 4 == 0, cents / 100, draw.sprinkle(cents / 100, odd_ones, 0.004)
    )
    levels = draw.random.choice([*odd_ones, 0.1, 2.5], ROWS)
    plateaus = np.array([-0.0, 0.0, 1.0, np.nan, -1.5])[draw.stretch % 5]
    return {
        "price": pa.array(prices, mask=draw.nulls()),
        "single": pa.array(draw.sprinkle(cents // 7 / 10, odd_ones, 0.002).astype(np.float32)),
        "noise": pa.array(draw.sprinkle(draw.random.normal(0, 1, ROWS), odd_ones, 0.001)),
        "level": pa.array(levels, mask=draw.nulls()),
        "plateau": pa.array(plateaus, mask=draw.some(0.001)),
        "money": _decimals(cents, draw.nulls(), 15, 2),
        "wide": _decimals(draw.integers(-(2**62), 2**62), None, 30, 6),
    }


def _times(draw):
    # From February 2024, across both of the year's changes of clock.
    seconds = 1_707_000_000 + 170 * draw.row + draw.integers(0, 170)
    around_1970 = draw.integers(-400 * 86_400, 400 * 86_400)
    return {
        "dated": pa.array((seconds // 86_400).astype(np.int32), pa.date32(), mask=draw.nulls()),
        "zoned": pa.array(seconds * 10**6, pa.timestamp("us", ZONE), mask=draw.nulls()),
        "coarse": pa.array(seconds, pa.timestamp("s")),
        "fine": pa.array(around_1970 * 10**9, pa.timestamp("ns"), mask=draw.nulls()),
        "clock": pa.array(draw.integers(0, 86_400) * 10**6, pa.time64("us")),
    }


def _texts(draw):
    codes = draw.random.bytes(4 * ROWS).hex()
    links = [f"{LONG_PREFIX}{n // 40:05}/{n % 7}" for n in range(ROWS)]
    # A truncated upper bound cannot simply add one to its last character.
    tops = ["\U0010ffff" * 30, "\U0010ffff" * 30 + "a", "z" + "é" * 70, "z" + "\ud7ff" * 40, ""]
    blobs = [b"", b"\0", b"\0\0", b"a\xff", b"b", b"\xff" * 70, b"\xff" * 70 + b"\1"]
    return {
        "word": pa.array(draw.random.choice(["", *_WORDS], ROWS), mask=draw.nulls()),
        "prose": pa.array(draw.sentences(5), mask=draw.nulls()),
        "code": pa.array([f"k{n // 9000:02}-{codes[8 * n : 8 * n + 8]}" for n in range(ROWS)]),
        "link": pa.array(links, mask=draw.some(0.001)),
        "tall": pa.array(tops).take((draw.stretch + draw.some(0.01)) % len(tops)),
        "fixed": pa.array(["always"] * ROWS),
        "raw": pa.array(blobs).take((draw.stretch + draw.integers(0, 2)) % len(blobs)),
    }


def _others(draw):
    # The fields keep values beneath the null structs, which no filter may see.
    inner = pa.StructArray.from_arrays(
        [pa.array(draw.integers(0, 50) / 4)], ["y"], mask=pa.array(draw.some(0.2))
    )
    names = pa.array(draw.random.choice(_WORDS, ROWS), mask=draw.some(0.1))
    fields = [pa.array(draw.row // 100), names, inner]
    return {
        "flag": pa.array(draw.some(0.3) | (draw.stretch == 6), mask=draw.nulls()),
        "st": pa.StructArray.from_arrays(fields, ["x", "s", "sub"], mask=pa.array(draw.nulls())),
    }


@functools.cache
def table() -> pa.Table:
    draw = _Draw()
    columns = {"id": pa.array(draw.row)}
    for group in _integers, _fractions, _times, _texts, _others:
        columns |= group(draw)
    return pa.table(columns)


@functools.cache
def leaves() -> dict[str, pa.Array]:
    """Each column and struct field by its dotted path, null where a struct above it is."""
    flat = table().flatten().flatten()
    return {name: flat[name].combine_chunks() for name in flat.column_names}
