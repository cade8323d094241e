"""Seeded filters over `filter_table`, with literals on, beside and far from its values."""

import math
import operator
import random
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc

import filter_table

_COMPARISONS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_ODD_FLOATS = [math.nan, 0.0, -0.0, math.inf, -math.inf, 1e300, 0.1]
_ODD_INTEGERS = [0, -1, 127, -129, 256, 2**31, -(2**63), 2**63 - 1, 2**64 - 1]
_COMPARABLE = [
    ["id", "packed", "signed", "small", "runs", "falling", "absent", "money", "st.x"],
    ["price", "single", "noise", "level", "plateau", "signed", "st.sub.y"],
    ["word", "prose", "code", "st.s"],
    ["dated", "coarse", "fine"],
]


class _Filters:
    """Draws trees of terms. A subclass spells them."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self._last = self.pick(list(filter_table.leaves()))

    def draw(self, depth=None):
        depth = self.pick([0, 0, 0, 0, 1, 1, 1, 2, 3]) if depth is None else depth
        if depth > 0:
            drawn = self.join(self.draw(depth - 1), self.draw(self.random.randrange(depth)))
        elif self.chance(0.05):
            drawn = self.compare_columns(*self.random.sample(self.pick(_COMPARABLE), 2))
        else:
            # Terms on one column are merged, so they often come together.
            if self.chance(0.6):
                self._last = self.pick(list(filter_table.leaves()))
            drawn = self.term(self._last, filter_table.leaves()[self._last].type)
        return self.negate(drawn) if self.chance(0.2) else drawn

    def chance(self, share):
        return self.random.random() < share

    def stored(self, name):
        """A valid value, often from the edge of a zone, where a sorted column has its bounds."""
        column = filter_table.leaves()[name]
        while True:
            row = self.random.randrange(len(column))
            if self.chance(0.4):
                row = row // 8192 * 8192 - self.pick([0, 1])
            if column[row].is_valid:
                return column[row]

    def value(self, name, type_):
        """As Python holds it, but a time or an instant in nanoseconds."""
        stored = self.stored(name)
        if pa.types.is_temporal(type_):
            is_date = pa.types.is_date(type_)
            tick = 86_400 * 10**9 if is_date else 10**9 // _TICKS_PER_SECOND[type_.unit]
            nudge = self.pick([0, 0, 0, 1, -1, 1000, -1000, 5 * 10**8, -(10**9), 3600 * 10**9])
            return stored.value * tick + nudge
        value = stored.as_py()
        if isinstance(value, bool) or self.chance(0.5):
            return value
        if isinstance(value, str | bytes):
            cut = value[: self.random.randint(0, len(value))]
            tail = self.pick(["a", " ", "~", "é", "\U0010ffff"])
            tail = tail if isinstance(value, str) else self.pick([b"\0", b"\xff"])
            return self.pick([cut, cut + tail, value + tail])
        if isinstance(value, float):
            beside = math.nextafter(value, self.pick([-math.inf, math.inf]))
            short = round(value, 1) if abs(value) < 1e9 else value
            return self.pick([beside, short, self.pick(_ODD_FLOATS), self.random.randint(-2, 900)])
        step = self.pick([1, -1]) * self.pick([1, 1, Decimal("0.5"), Decimal("0.001")])
        odd = self.pick(_ODD_INTEGERS + _ODD_FLOATS)
        return self.pick([value + step, value + step, int(value), float(value), odd])

    def fragment(self, name):
        text = self.stored(name).as_py()
        start = self.pick([0, self.random.randint(0, len(text))])
        return text[start : self.pick([len(text), start + self.random.randint(0, 12), 90])]

    def like_pattern(self, name, escape):
        def spell(character):
            if self.chance(0.03):
                return self.pick("_%")
            return escape + character if character in "%_" + escape else character

        middle = "".join(map(spell, self.fragment(name)))
        return self.pick(["", "%"]) + middle + self.pick(["", "%", "%"])


class SqlFilters(_Filters):
    """Text that means the same to DuckDB, in the zone of the zoned column."""

    def join(self, left, right):
        return f"({left} {self.pick(['AND', 'OR'])} {right})"

    def negate(self, term):
        return self.pick([f"(NOT {term})"] * 3 + [f"({term} IS NOT TRUE)", f"({term} IS FALSE)"])

    def compare_columns(self, left, right):
        return f"({left} {self.pick(list(_COMPARISONS))} {right})"

    def term(self, name, type_):
        maybe_not = self.pick(["", "", "NOT "])
        compare = self.pick(list(_COMPARISONS))
        first, *others = self.literals(name, type_, self.pick([2, 2, 3, 5, 20]))
        forms = [
            *[f"{name} {compare} {first}"] * 4,
            f"{first} {compare} {name}",
            f"{name} {maybe_not}BETWEEN {first} AND {others[0]}",
            f"{name} {maybe_not}IN ({', '.join([first, *others])})",
            f"{name} {maybe_not}IN ({first}, NULL)",
            f"{name} IS {maybe_not}NULL",
            f"{name} IS {maybe_not}DISTINCT FROM {first}",
            f"coalesce({name}, {name}) {compare} {first}",
        ]
        if pa.types.is_boolean(type_):
            forms += [name] * 4
        elif pa.types.is_floating(type_):
            forms += [f"isnan({name})", f"abs({name}) {compare} {first}"]
        elif pa.types.is_string(type_):
            escape = self.pick("\\!")
            like = f"{_quoted(self.like_pattern(name, escape))} ESCAPE '{escape}'"
            search = self.pick(["starts_with", "ends_with", "contains"])
            forms += [
                *[f"{name} {maybe_not}LIKE {like}"] * 4,
                f"{name} {maybe_not}ILIKE {like}",
                *[f"{search}({name}, {_quoted(self.fragment(name))})"] * 3,
            ]
        return f"({self.pick(forms)})"

    def literals(self, name, type_, count):
        """Of one type, since DuckDB rounds all of a list to the type of its vaguest member."""
        values = [self.value(name, type_) for _ in range(count)]
        if pa.types.is_time(type_):
            return [f"time '{_moment(value, UTC):%H:%M:%S.%f}'" for value in values]
        if pa.types.is_temporal(type_):
            zone = ZoneInfo(type_.tz) if getattr(type_, "tz", None) else UTC
            if self.chance(0.2):
                return [f"date '{_moment(value, zone):%Y-%m-%d}'" for value in values]
            if zone is not UTC and self.chance(0.5):
                offset = timezone(timedelta(minutes=self.pick([0, 330, -480])))
                return [f"timestamp '{_moment(value, offset)}'" for value in values]
            return [f"timestamp '{_moment(value, zone):%Y-%m-%d %H:%M:%S.%f}'" for value in values]
        if pa.types.is_floating(type_) and self.chance(0.3):
            return [f"{value:.2f}" if abs(value) < 1e5 else "0" for value in values]
        if isinstance(values[0], float):
            return [f"'{float(value)!r}'::double" for value in values]
        return [_sql(value) for value in values if not isinstance(value, float)] * 2


def _moment(nanoseconds, zone):
    return (datetime.fromtimestamp(0, UTC) + timedelta(0, 0, nanoseconds // 1000)).astimezone(zone)


def _quoted(text):
    return "'" + text.replace("'", "''") + "'"


def _sql(value):
    if isinstance(value, bytes):
        return f"X'{value.hex()}'"
    return _quoted(value) if isinstance(value, str) else str(value)


class ArrowFilters(_Filters):
    """pyarrow expressions, a few of which pyarrow will refuse."""

    def join(self, left, right):
        others = ["and", "or", "xor", "and_not_kleene"]
        return pc.Expression._call(
            self.pick(["and_kleene", "or_kleene"] * 6 + others), [left, right]
        )

    def negate(self, term):
        return ~term if self.chance(0.9) else term.is_null()

    def compare_columns(self, left, right):
        return self.pick(list(_COMPARISONS.values()))(_field(left), _field(right))

    def term(self, name, type_):
        field = _field(name)
        compare = self.pick(list(_COMPARISONS.values()))
        literal = pc.scalar(self.literal(name, type_))
        listed = [self.stored(name) for _ in range(self.pick([0, 1, 2, 3, 20]))]
        odd = [None, *_ODD_FLOATS[:4]] if pa.types.is_floating(type_) else [None]
        listed += [pa.scalar(value, type_) for value in odd if self.chance(0.3)]
        forms = [
            *[compare(field, literal)] * 4,
            compare(literal, field),
            (field >= literal) & (field < self.literal(name, type_)),
            field.isin(pa.array(listed, type_)),
            pc.is_in(field, pa.array(listed, type_), skip_nulls=True),
            field.is_null(nan_is_null=self.chance(0.5)),
            field.is_valid(),
        ]
        if pa.types.is_boolean(type_):
            forms += [field] * 4
        elif pa.types.is_floating(type_):
            forms += [field.is_nan(), self.pick([pc.is_finite, pc.is_inf])(field)]
        elif pa.types.is_string(type_):
            search = self.pick([pc.starts_with, pc.ends_with, pc.match_substring])
            forms += [pc.match_like(field, self.like_pattern(name, "\\"))] * 3
            forms += [search(field, self.fragment(name), ignore_case=self.chance(0.1))] * 3
        return self.pick(forms)

    def literal(self, name, type_):
        value = self.value(name, type_)
        if self.chance(0.01):
            return pa.scalar(None, type_)
        if pa.types.is_time(type_):
            return pa.scalar(value % (86_400 * 10**9), pa.time64("ns"))
        if pa.types.is_temporal(type_):
            if self.chance(0.2):
                return pa.scalar(value // (86_400 * 10**9), pa.date32())
            unit = self.pick(list(_TICKS_PER_SECOND))
            zone = getattr(type_, "tz", None) and self.pick([type_.tz, "UTC", "Asia/Kolkata"])
            return pa.scalar(value * _TICKS_PER_SECOND[unit] // 10**9, pa.timestamp(unit, zone))
        is_huge = isinstance(value, int) and value >= 2**63
        if isinstance(value, int) and not -(2**63) <= value < 2**64:
            return pa.scalar(Decimal(value))
        return pa.scalar(value, pa.uint64() if is_huge else None)


def _field(name):
    return pc.field(*name.split("."))
