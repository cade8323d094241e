"""How files from vortex-data are cut into splits."""

import itertools

import numpy as np
import pyarrow as pa

import wimble
from support import assert_same_rows


def _original_splits(path):
    import vortex

    return [tuple(split) for split in vortex.open(path).splits()]


def test_one_flat_chunk_gives_three_even_splits(vortex_data, tmp_path):
    table = pa.table({"n": np.random.default_rng(1).integers(0, 2**20, 250_000, dtype="i4")})
    file = wimble.open_file(vortex_data.write(table, tmp_path / "flat.vortex"))
    assert "vortex.chunked" not in file.inspect()["columns"]["n"]["encodings"]
    assert file.splits() == [(0, 83_334), (83_334, 166_668), (166_668, 250_000)]
    assert file.splits(rows=33_333)[-2:] == [(199_998, 233_331), (233_331, 250_000)]
    assert file.splits(rows=300_000) == [(0, 250_000)]
    scanner = file.scanner()
    for start, stop in file.splits() + file.splits(rows=33_333):
        assert_same_rows(scanner.to_table(row_range=(start, stop)), table[start:stop])


def test_long_strings_keep_their_natural_splits(vortex_data, tmp_path):
    letters = np.random.default_rng(2).integers(97, 123, (40_000, 120), dtype="u1")
    table = pa.table({"s": pa.array(letters.view("S120").ravel()).cast(pa.string())})
    path = vortex_data.write(table, tmp_path / "strings.vortex")
    splits = wimble.open_file(path).splits()
    assert splits == list(itertools.pairwise([*range(0, 40_000, 8192), 40_000]))
    assert splits == vortex_data.call(_original_splits, str(path))
