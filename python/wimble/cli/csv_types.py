"""Finds the one type that all of a column's cells spell, however people write numbers and dates.

A column starts with every reading possible, and each batch rules out those that a cell does not
fit. With none left the column is text. With two that disagree, the user must choose.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from wimble.cli.inference import LONG_DIGITS, is_rounded

_NULL_WORDS = pa.array(["", "#N/A", "N/A", "n/a", "NA", "NULL", "null"])
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_MONTH = (
    "((?i:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?))"
)
_GAPS = "\u00a0\u202f'\u2019"  # Between thousands. A plain space may be a telephone number's.
_WHOLE = r"(0|[1-9]\d*)"  # With a leading zero or a plus, digits are a code and not a number.
_NOT_FINITE = "-?(?i:nan|inf|infinity)"
_CLOCK = r" \d\d?:\d\d(:\d\d)?"
_ISO_TIME = r"\d{4}-\d\d-\d\d([ T]\d\d(:\d\d(:\d\d%s)?)?)%s"
_ZONE = r"(Z|[+-]\d\d(:?\d\d)?)"


@dataclass(frozen=True)
class Reading:
    type: pa.DataType
    pattern: str
    respell: Callable[[pa.Array], pa.Array] = lambda cells: cells  # As pyarrow would write them.
    convention: str | None = None  # The value of --decimal or --dates that it follows.

    def fits(self, cells: pa.Array) -> bool:
        if not all(pc.all(self.matches(some)).as_py() for some in (cells[:1], cells)):
            return False
        spelt = self.respell(cells)
        try:
            values = cast(spelt, self.type)
        except pa.ArrowInvalid:
            return False
        if self.type != pa.float64():
            return True
        long = spelt.filter(pc.greater_equal(pc.abs(values), 10.0 ** (LONG_DIGITS - 1)))
        return not any(map(_is_lost, long.to_pylist()))

    def matches(self, cells: pa.Array) -> pa.Array:
        return pc.match_substring_regex(cells, f"^(?:{self.pattern})$")


def cast(cells: pa.Array, type_: pa.DataType) -> pa.Array:
    if pa.types.is_time(type_):
        moments = pc.binary_join_element_wise("1970-01-01", cells, " ")
        return moments.cast(pa.timestamp(type_.unit)).cast(type_)
    return cells.cast(type_)


def values_of(cells: pa.Array) -> pa.Array:
    """Without spaces around them, and null where they say so."""
    trimmed = pc.utf8_trim_whitespace(cells)
    is_null = pc.is_in(trimmed, _NULL_WORDS)
    return pc.if_else(is_null, None, trimmed) if is_null.true_count else trimmed


def _is_lost(number: str) -> bool:
    """Rounded, or a code such as 5e999 that is no double."""
    return is_rounded(number) or (number[-1].isdigit() and abs(float(number)) == float("inf"))


def _numbers(mark: str, other: str) -> list[Reading]:
    def respell(cells: pa.Array) -> pa.Array:
        return pc.replace_substring(pc.replace_substring_regex(cells, gap, ""), mark, ".")

    gap = f"[{other}{_GAPS}]"
    whole = rf"-?({_WHOLE}|[1-9]\d{{0,2}}({gap}\d{{3}})+)"
    return [
        Reading(pa.int64(), whole, respell, mark),
        Reading(
            pa.float64(), rf"{whole}([{mark}]\d+)?([eE][+-]?\d+)?|{_NOT_FINITE}", respell, mark
        ),
    ]


def _dates(pattern: str, order: str, convention: str | None = None) -> list[Reading]:
    def respell(cells: pa.Array) -> pa.Array:
        cells = pc.replace_substring_regex(cells, f"^{pattern}", order)
        if _MONTH in pattern:
            for number, name in enumerate(_MONTHS, 1):
                cells = pc.replace_substring_regex(cells, f"(?i){name}[a-z]*", str(number))
        for _ in range(2):  # Neighbours share the mark between them.
            cells = pc.replace_substring_regex(cells, r"([- ])(\d)($|[- :])", r"\10\2\3")
        return cells

    return [
        Reading(pa.date32(), pattern, respell, convention),
        Reading(pa.timestamp("s"), f"{pattern}({_CLOCK})?", respell, convention),
    ]


_FRACTION = r"(\.\d+)?"
_FLOAT = rf"-?({_WHOLE}(\.\d*)?|\.\d+)([eE][+-]?\d+)?|{_NOT_FINITE}"
# In order of preference.
_READINGS = [
    Reading(pa.bool_(), "(?i:true|false)"),
    Reading(pa.int64(), f"-?{_WHOLE}"),
    Reading(pa.float64(), _FLOAT, convention="."),
    *_numbers(".", ","),
    *_numbers(",", "."),
    Reading(pa.date32(), r"\d{4}-\d\d-\d\d"),
    Reading(pa.timestamp("s"), _ISO_TIME % ("", "?")),
    Reading(pa.timestamp("ns"), _ISO_TIME % (_FRACTION, "?")),
    Reading(pa.timestamp("us"), _ISO_TIME % (_FRACTION, "?")),
    Reading(pa.timestamp("s", "UTC"), _ISO_TIME % ("", _ZONE)),
    Reading(pa.timestamp("ns", "UTC"), _ISO_TIME % (_FRACTION, _ZONE)),
    Reading(pa.timestamp("us", "UTC"), _ISO_TIME % (_FRACTION, _ZONE)),
    Reading(pa.time32("s"), r"\d\d:\d\d:\d\d"),
    *_dates(r"(\d{4})[/.](\d\d?)[/.](\d\d?)", r"\1-\2-\3"),
    *_dates(rf"(\d\d?)[ -]{_MONTH}[ -](\d{{4}})", r"\3-\2-\1"),
    *_dates(rf"{_MONTH} (\d\d?), (\d{{4}})", r"\3-\1-\2"),
    *_dates(r"(\d\d?)[/.-](\d\d?)[/.-](\d{4})", r"\3-\2-\1", "day-first"),
    *_dates(r"(\d\d?)[/-](\d\d?)[/-](\d{4})", r"\3-\1-\2", "month-first"),
]
_RIVALS = {".": ",", ",": ".", "day-first": "month-first", "month-first": "day-first"}


class ColumnSurvey:
    def __init__(self, given: set[str]) -> None:
        """`given` holds the conventions that the user has chosen."""
        ruled_out = {_RIVALS[convention] for convention in given}
        self._readings = [each for each in _READINGS if each.convention not in ruled_out]
        self.has_values = False
        self.is_blank = True
        self.doubtful: str | None = None  # A cell that two readings disagree on.
        self.spoiler: str | None = None  # The odd cell that made the column text.

    def add(self, cells: pa.Array) -> None:
        if not self._readings:
            return
        cells = pc.unique(cells)
        self.is_blank &= not pc.any(pc.not_equal(pc.utf8_trim_whitespace(cells), "")).as_py()
        cells = values_of(cells).drop_null()
        if len(cells) == 0:
            return
        before = self._readings
        # Whatever else reads plain integers reads them alike, so one test serves for all.
        if before[0].convention is None and before[0].type == pa.int64() and _are_small(cells):
            return
        self._readings = [each for each in before if each.fits(cells)]
        if not self._readings:
            self._find_spoiler(before, cells)
        self.has_values = True
        if self.doubtful is None and len(choices := self.choices()) == 2:
            first, second = (_comparable(cast(each.respell(cells), each.type)) for each in choices)
            differing = cells.filter(pc.or_(pc.less(first, second), pc.greater(first, second)))
            self.doubtful = differing[0].as_py() if len(differing) else None

    def choices(self) -> list[Reading]:
        """The best reading, and the best of the rival convention if that fits too."""
        if not self._readings or not self.has_values:
            return []
        best = self._readings[0]
        rival = _RIVALS.get(best.convention or "")
        return [best, *[each for each in self._readings if rival and each.convention == rival][:1]]

    def _find_spoiler(self, readings: list[Reading], cells: pa.Array) -> None:
        sample = cells[:1000]
        nearest = max(readings, key=lambda each: each.matches(sample).true_count)
        misfits = cells.filter(pc.invert(nearest.matches(cells)))
        if len(misfits) and (self.has_values or 2 * len(misfits) < len(cells)):
            self.spoiler = misfits[0].as_py()


_SMALL_INTEGER = Reading(pa.int64(), r"-?(0|[1-9]\d{0,12})")


def _comparable(values: pa.Array) -> pa.Array:
    return values.cast(pa.float64(), safe=False) if values.type == pa.int64() else values


def _are_small(cells: pa.Array) -> bool:
    return bool(pc.all(_SMALL_INTEGER.matches(cells)).as_py())
