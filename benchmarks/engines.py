"""TPC-H's first and sixth queries, end to end in the engines that read through the libraries."""

from __future__ import annotations

import functools
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

import pyarrow as pa

Q1 = """
SELECT l_returnflag, l_linestatus, sum(l_quantity) AS quantity, sum(l_extendedprice) AS price,
  sum(l_extendedprice * (1 - l_discount)) AS discounted,
  sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)) AS charged,
  avg(l_quantity) AS mean_quantity, avg(l_extendedprice) AS mean_price,
  avg(l_discount) AS mean_discount, count(*) AS orders
FROM lineitem WHERE l_shipdate <= DATE '1998-09-02' GROUP BY ALL ORDER BY ALL
"""
Q6 = """
SELECT sum(l_extendedprice * l_discount) AS revenue FROM lineitem
WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01'
  AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24
"""


@functools.cache
def _connection() -> Any:
    import duckdb

    return duckdb.connect()


def _in_duckdb(sql: str, lineitem: Any) -> pa.Table:
    return _connection().register("lineitem", lineitem).sql(sql).to_arrow_table()


def _q1_in_polars(lineitem: Any) -> pa.Table:
    import polars as pl

    quantity, price, discount = map(pl.col, ("l_quantity", "l_extendedprice", "l_discount"))
    groups = ["l_returnflag", "l_linestatus"]
    shipped = lineitem.filter(pl.col("l_shipdate") <= date(1998, 9, 2))
    totals = shipped.group_by(groups).agg(
        quantity=quantity.sum(),
        price=price.sum(),
        discounted=(price * (1 - discount)).sum(),
        charged=(price * (1 - discount) * (1 + pl.col("l_tax"))).sum(),
        # The last digits of a mean depend on the order of the batches.
        mean_quantity=quantity.mean().round(4),
        mean_price=price.mean().round(4),
        mean_discount=discount.mean().round(4),
        orders=pl.len(),
    )
    return totals.sort(groups).collect().to_arrow()


def _q6_in_polars(lineitem: Any) -> pa.Table:
    import polars as pl

    chosen = lineitem.filter(
        pl.col("l_shipdate").is_between(date(1994, 1, 1), date(1995, 1, 1), closed="left"),
        pl.col("l_discount").is_between(Decimal("0.05"), Decimal("0.07")),
        pl.col("l_quantity") < Decimal("24.00"),
    )
    revenue = (pl.col("l_extendedprice") * pl.col("l_discount")).sum()
    return chosen.select(revenue=revenue).collect().to_arrow()


class EngineQuery(NamedTuple):
    engine: str
    run: Callable[[Any], pa.Table]

    def source_of(self, rows: pa.Table) -> Any:
        import polars

        return polars.DataFrame(rows).lazy() if self.engine == "Polars" else rows


ENGINE_QUERIES = {
    "Q1 in DuckDB": EngineQuery("DuckDB", functools.partial(_in_duckdb, Q1)),
    "Q6 in DuckDB": EngineQuery("DuckDB", functools.partial(_in_duckdb, Q6)),
    "Q1 in Polars": EngineQuery("Polars", _q1_in_polars),
    "Q6 in Polars": EngineQuery("Polars", _q6_in_polars),
}
