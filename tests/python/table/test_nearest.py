"""Exact nearest-neighbour search, against NumPy and pylance."""

import tarfile
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pytest

import wimble


def as_column(vectors: np.ndarray) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(pa.array(vectors.ravel()), vectors.shape[1])


def distances(metric: str, vectors: np.ndarray, query: np.ndarray) -> np.ndarray:
    vectors, query = vectors.astype(np.float64), query.astype(np.float64)
    if metric == "l2":
        return ((vectors - query) ** 2).sum(axis=1)
    lengths = np.linalg.norm(vectors, axis=1) * np.linalg.norm(query)
    return 1 - vectors @ query / (lengths if metric == "cosine" else 1)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("version", ["2.0", "2.2", "vortex"])
def test_agrees_with_numpy(tmp_path: Path, dtype: Any, version: str) -> None:
    rng = np.random.default_rng(1)
    vectors, queries = (rng.normal(size=(n, 37)).astype(dtype) for n in (3000, 3))
    ids = np.arange(len(vectors))
    rows = pa.table({"id": ids, "in": pa.StructArray.from_arrays([as_column(vectors)], ["v"])})
    form = {"data_format" if version == "vortex" else "data_storage_version": version}
    table = wimble.write_dataset(rows, tmp_path, max_rows_per_file=700, **form)
    table.create_scalar_index("id", "BTREE")
    table.delete("id % 5 = 0")
    live = ids[(ids % 5 != 0) & (ids > 800)]
    for metric in ("l2", "cosine", "dot"):
        nearest = {"column": "in.v", "q": queries, "k": 20, "metric": metric}
        found = table.to_table(nearest=nearest, filter="id > 800", prefilter=True)
        assert found["query_index"].to_pylist() == np.repeat(range(3), 20).tolist()
        for number, query in enumerate(queries):
            exact = distances(metric, vectors, query)
            best = live[np.argsort(exact[live], kind="stable")[:20]]
            own = found.slice(20 * number, 20)
            assert own.select(["id", "in"]).to_pylist() == rows.take(best).to_pylist()
            np.testing.assert_allclose(own["_distance"].to_numpy(), exact[best], 1e-5, 1e-5)


SCANS: list[tuple[dict[str, Any], dict[str, Any]]] = [
    ({}, {}),
    ({"metric": "dot", "nprobes": 3}, {"with_row_id": True, "with_row_address": True}),
    ({"metric": "Cosine", "k": 1}, {"columns": []}),
    ({"q": [[1, 1], [3, 3]], "k": 2}, {"limit": 3}),
    ({"q": [[1, 1]], "k": 2}, {"columns": ["_distance", "name"]}),
    ({"q": pa.array([1, 1], pa.float32()), "distance_range": (1, 8)}, {}),
    (
        {"q": np.ones(2, np.float32), "distance_range": (2, None)},
        {"columns": {"twice": "_distance * 2"}},
    ),
    ({"k": 3}, {"filter": "id > 0"}),
    ({"k": 3}, {"filter": "_distance > 1"}),
    ({"k": 3}, {"filter": "id > 0", "prefilter": True}),
    ({"k": 3}, {"filter": "id > 99", "prefilter": True}),
    ({}, {"limit": 2}),
    ({"k": 4}, {"limit": 2, "offset": 1}),
    ({"k": 3}, {"order_by": ["id"], "columns": ["id"]}),
    ({}, {"columns": ["id"], "disable_scoring_autoprojection": True}),
]


def search_all(table: Any) -> list[Any]:
    scanners = [
        table.scanner(nearest={"column": "v", "q": [1, 1]} | nearest, **options)
        for nearest, options in SCANS
    ]
    return [(one.to_table().schema, one.to_table().to_pylist()) for one in scanners]


def search_in_pylance(path: Path) -> list[Any]:
    import lance

    return search_all(lance.dataset(path))


@pytest.fixture
def small(tmp_path: Path) -> Any:
    vectors = [[1, 0], [0, 0], None, [3, 4], [float("nan"), 1], [1, 0], [-1, -1], [4, 4]]
    rows = {"id": range(8), "name": list("abcdefgh")}
    column = pa.array(vectors, pa.list_(pa.float32(), 2))
    return wimble.write_dataset(pa.table(rows | {"v": column}), tmp_path, max_rows_per_file=3)


def test_options_act_as_in_pylance(small: Any, tmp_path: Path, pylance: Any) -> None:
    theirs = pylance.call(search_in_pylance, tmp_path)
    for scan, ours, expected in zip(SCANS, search_all(small), theirs, strict=True):
        assert ours[0] == expected[0], scan
        assert ours[1] == [
            pytest.approx(row, abs=1e-6) if "v" not in row else row for row in expected[1]
        ], scan
    scanner = small.scanner(nearest={"column": "v", "q": [1, 1]}, limit=4)
    assert scanner.count_rows() == sum(map(len, scanner.to_batches())) == 4
    assert "Nearest: column=v" in scanner.explain_plan()
    last = small.scanner(nearest={"column": "v", "q": [1, 1]}, fragments=small.get_fragments()[2:])
    assert last.to_table()["id"].to_pylist() == [6, 7]


@pytest.mark.parametrize(
    ("error", "message", "nearest"),
    [
        (ValueError, "has 3 values", {"q": [1, 2, 3]}),
        (ValueError, "has 0 values", {"q": []}),
        (ValueError, "differ in length", {"q": [[1, 2], [1]]}),
        (ValueError, "NaN", {"q": [1, float("nan")]}),
        (TypeError, "vector of numbers", {"q": "ab"}),
        (TypeError, "fixed-size list", {"column": "name"}),
        (ValueError, "nowhere", {"column": "nowhere"}),
        (ValueError, "k must", {"k": 0}),
        (ValueError, "metric must", {"metric": "far"}),
        (ValueError, "distance_range", {"distance_range": 3}),
        (TypeError, "no key 'kk'", {"kk": 3}),
        (NotImplementedError, "refine_column", {"refine_column": "v"}),
    ],
)
def test_mistakes(
    small: Any, error: type[Exception], message: str, nearest: dict[str, Any]
) -> None:
    with pytest.raises(error, match=message) as raised:
        small.to_table(nearest={"column": "v", "q": [1, 1]} | nearest)
    assert isinstance(raised.value, wimble.Error)


def test_is_exact_beside_a_vector_index(tmp_path: Path, shared: Path) -> None:
    with tarfile.open(shared / "data" / "lance-golden" / "search-w15.0.0-f2.2.tar.gz") as archive:
        archive.extractall(tmp_path)
    table = wimble.dataset(tmp_path / "search-w15.0.0-f2.2.lance")
    kinds = [index.index_type for index in table.describe_indices()]
    (column,) = next(i.field_names for i in table.describe_indices() if "Vector" in i.type_url)
    vectors = np.array(table.to_table([column])[column].to_pylist())
    table.optimize.optimize_indices()
    found = table.to_table([], nearest={"column": column, "q": vectors[5], "k": 7})
    exact = np.sort(distances("l2", vectors, vectors[5]))[:7]
    np.testing.assert_allclose(found["_distance"].to_numpy(), exact, 1e-5)
    assert [index.index_type for index in table.describe_indices()] == kinds


def search_indexes(path: Path, query: list[float], create: bool) -> list[list[int]]:
    import lance

    table = lance.dataset(path)
    if create:
        table.create_index("v", "IVF_FLAT", num_partitions=2)
        table.create_scalar_index("text", "INVERTED")
    near = table.to_table(nearest={"column": "v", "q": query, "k": 20, "nprobes": 2})
    matching = table.to_table(full_text_query="elm")
    return [near["id"].to_pylist(), sorted(matching["id"].to_pylist())]


@pytest.mark.parametrize("stable", [False, True])
def test_pylances_vector_and_text_indexes_stay_right(
    tmp_path: Path, pylance: Any, stable: bool
) -> None:
    vectors = np.random.default_rng(2).random((400, 8), np.float32)
    query = vectors[5].tolist()
    rows = {"id": range(400), "text": ["elm", "oak"] * 200, "v": as_column(vectors)}
    table = wimble.write_dataset(
        pa.table(rows), tmp_path, max_rows_per_file=100, enable_stable_row_ids=stable
    )
    pylance.call(search_indexes, tmp_path, query, True)
    table.checkout_latest()
    swapped = {"id": range(40), "text": ["oak", "elm"] * 20, "v": as_column(vectors[-40:])}
    for change in (
        lambda: table.delete("id < 150 AND id % 3 = 0"),
        lambda: table.merge_insert("id").when_matched_update_all().execute(pa.table(swapped)),
        lambda: table.optimize.compact_files(target_rows_per_fragment=100),
        lambda: table.cleanup_old_versions(retain_versions=1),
    ):
        change()
        now = table.to_table()
        exact = distances("l2", np.array(now["v"].to_pylist()), vectors[5])
        found, matching = pylance.call(search_indexes, tmp_path, query, False)
        by_id = dict(zip(now["id"].to_pylist(), exact, strict=True))
        assert [by_id[id_] for id_ in found] == sorted(exact)[:20]
        assert len(set(found)) == 20
        assert matching == sorted(row["id"] for row in now.to_pylist() if row["text"] == "elm")
    assert len(table.describe_indices()) == 2


def test_ties_go_to_the_earlier_row_and_nulls_to_nobody(tmp_path: Path) -> None:
    vectors = [[1, 0], None, [0, 1], [None, 0], [float("nan"), 0]] * 40
    rows = pa.table({"id": range(200), "v": pa.array(vectors, pa.list_(pa.float32(), 2))})
    table = wimble.write_dataset(rows, tmp_path, max_rows_per_file=30)
    table.delete("id < 6")
    tied = [id_ for id_ in range(6, 200) if id_ % 5 in (0, 2)]
    for k in (1, 25, 200):
        found = table.to_table(["id"], nearest={"column": "v", "q": [0, 0], "k": k})
        assert found["id"].to_pylist() == tied[:k]
