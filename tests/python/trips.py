"""A seeded table of ordinary columns, large enough for several splits."""

import functools
from decimal import Decimal

import numpy as np
import pyarrow as pa

ROWS = 250_000


@functools.cache
def table() -> pa.Table:
    random = np.random.default_rng(7)

    def nulls(share):
        return random.random(ROWS) < share

    def choose(values, share_of_nulls=0.0):
        picks = pa.array(random.integers(0, len(values), ROWS), mask=nulls(share_of_nulls))
        return values.take(picks)

    tip = random.uniform(-1, 20, ROWS).round(2)
    tip[nulls(0.01)] = np.nan
    tip[nulls(0.01)] = -0.0
    fares = pa.array([Decimal(cents) / 100 for cents in range(5000)], pa.decimal128(9, 2))
    zones = pa.array([f"zone {n} of the city, in full" for n in range(300)], pa.string_view())
    seconds = 1_700_000_000 + 30 * np.arange(ROWS)
    place = [pa.array(random.integers(0, 100, ROWS)), choose(zones.cast("string")).cast(zones.type)]
    return pa.table(
        {
            "id": np.arange(ROWS),
            "vendor": choose(pa.array(["CMT", "VTS", "DDS", "it's"]), 0.05),
            "riders": pa.array(random.integers(0, 7, ROWS, np.int8), mask=nulls(0.1)),
            "fare": choose(fares, 0.02),
            "tip": pa.array(tip, mask=nulls(0.05)),
            "paid": pa.array(nulls(0.7), mask=nulls(0.1)),
            "day": pa.array((seconds // 86_400).astype(np.int32), pa.date32()),
            "at": pa.array(seconds * 10**6, pa.timestamp("us", "Asia/Tokyo")),
            "note": choose(zones.cast("string"), 0.2).cast(zones.type),
            "place": pa.StructArray.from_arrays(place, ["x", "name"], mask=pa.array(nulls(0.1))),
            "stops": choose(pa.array([[], [1], [2, None, 3]], pa.list_(pa.int32())), 0.1),
        },
        metadata={"source": "made up"},
    )


@functools.cache
def plain_table() -> pa.Table:
    """Without string views, which few of pyarrow's kernels take."""
    place = pa.struct({"x": pa.int64(), "name": pa.string()})
    types = {"note": pa.string(), "place": place}
    fields = [field.with_type(types.get(field.name, field.type)) for field in table().schema]
    return table().cast(pa.schema(fields, table().schema.metadata))
