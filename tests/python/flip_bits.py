"""Flips single bits in files, and checks that each read gives valid Arrow or a typed error.

    python flip_bits.py FLIPS_PER_FILE SEED FILE...

It prints each flip before it tries it, so the last line names the one that crashed or hung.
"""

import collections
import faulthandler
import random
import re
import sys
from pathlib import Path

import pyarrow as pa

import wimble

# A flipped length can claim any number of rows; a reader with a limit must still finish.
MOST_ROWS = 300_000
# Numbers come back as they are stored, as from vortex-data, whatever range their type implies.
OUT_OF_DOMAIN = re.compile("whole number of days|does not fit in precision|acceptable range")
TEXTS = (pa.string(), pa.string_view())
REFUSALS = (wimble.CorruptError, wimble.UnsupportedError, wimble.LimitError)


def _descriptions(data: bytes) -> list[range]:
    """Roughly where the FlatBuffers lie, since most bytes are values that any flip leaves valid."""
    ends = [match.end() for match in re.finditer(rb"\x00\x00[\x20-\xff][\x00-\x07]\x00\x00", data)]
    sized = [(end, int.from_bytes(data[end - 4 : end], "little")) for end in ends]
    trees = [range(e - 4 - n, e) for e, n in sized if n % 4 == 0 and (e - 4 - n) % 8 == 0 and n < e]
    return [tree for tree in trees if 4 <= data[tree.start] <= 32 and not data[tree.start + 1]]


def _buffer_starts(data: bytes) -> list[range]:
    """In a Lance file, tables and headers begin where padding, of the letter H, ends."""
    ends = [match.end() for match in re.finditer(rb"HHHH(?!H)", data)]
    return [range(len(data))[end : end + 24] for end in [0, *ends] if end % 64 == 0]


def _validate(table: pa.Table) -> None:
    for column in table.columns:
        try:
            column.validate(full=True)
        except pa.ArrowInvalid as error:
            if not OUT_OF_DOMAIN.search(str(error)):
                raise


def _read(data: bytes, draw: random.Random) -> collections.Counter[str]:
    outcomes: collections.Counter[str] = collections.Counter()

    def attempt(action):
        try:
            result = action()
        except REFUSALS as error:
            outcomes[type(error).__name__] += 1
            return None
        outcomes["read"] += 1
        if isinstance(result, pa.Table):
            _validate(result)
        return result

    file = attempt(lambda: wimble.open_file(data))
    if file is None:
        return outcomes
    span = (0, min(len(file), MOST_ROWS))
    rows = [draw.randrange(len(file)) for _ in range(5)] if len(file) else []
    attempt(lambda: file.to_table(row_range=span))
    attempt(lambda: file.take(rows))
    attempt(file.inspect)
    for field in draw.sample(list(file.schema), min(3, len(file.schema))):
        if (
            re.fullmatch(r"[a-z]\w*", field.name, re.ASCII)
            and file.schema.names.count(field.name) == 1
        ):
            numeric = pa.types.is_integer(field.type) or pa.types.is_floating(field.type)
            test = "> 5" if numeric else "= 'ka'" if field.type in TEXTS else "IS NULL"
            attempt(lambda t=f"`{field.name}` {test}": file.to_table([], t, row_range=span))
    return outcomes


def main(flips: int, seed: int, paths: list[Path]) -> None:
    wimble.configure(threads=1, memory_limit=1 << 30)
    outcomes: collections.Counter[str] = collections.Counter()
    for path in paths:
        draw, data = random.Random(f"{seed} {path.name}"), path.read_bytes()
        find = _buffer_starts if data.endswith(b"LANC") else _descriptions
        trees = find(data) or [range(len(data))]
        for _ in range(flips):
            places = [range(len(data)), range(len(data))[-4096:], draw.choice(trees)]
            byte, bit = draw.choice(draw.choice(places)), draw.randrange(8)
            print(path.name, byte, bit, flush=True)
            faulthandler.dump_traceback_later(30, exit=True)
            damaged = bytearray(data)
            damaged[byte] ^= 1 << bit
            outcomes += _read(bytes(damaged), draw)
    print(dict(outcomes))


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), [Path(name) for name in sys.argv[3:]])
