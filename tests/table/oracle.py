"""The definitions in plain Python, slow and separate from privnb, and odd frames to try them on."""

import datetime as dt
import json
import math
import re
from collections import Counter, defaultdict
from decimal import Decimal
from fractions import Fraction
from itertools import accumulate

import numpy as np
import pandas as pd
from hypothesis import strategies as st

MISSING = object()
_DAY = pd.Timestamp("1999-12-30")
_AWKWARD = ["a", "b, c", "missing", "{x}", "[1, 2]", "*", 'say "hi"', " pad ", "日本", "a\nb", "7"]

# By kind: the values to draw from, and the dtype.
KINDS = {
    "int": ([-3, 0, 1, 2, 7, 30, 2**62, 2**62 + 1], "int64"),
    "unsigned": ([0, 5, 2**63 + 1, 2**63 + 2], "uint64"),
    "nullable": ([1, 2, 3, 50, None], "Int64"),
    "float": ([0.0, -0.0, 0.1, 2.0, 1e300, -1e300, math.inf, None], "float64"),
    "float32": ([0.1, 0.2, 7.0, None], "float32"),
    "float16": ([0.5, 3.0, 8.0], "float16"),
    "arrow_float": ([0.5, 1.5, 4.0, None], "double[pyarrow]"),
    "decimal": ([Decimal("1.10"), Decimal("2.5"), Decimal("-4"), None], object),
    "bool": ([True, False], "bool"),
    "boolean": ([True, False, None], "boolean"),
    "text": ([*_AWKWARD, None, np.nan, pd.NA], object),
    "string": ([*_AWKWARD, None], "string[pyarrow]"),
    "mixed": ([1, "one", 2.5, _DAY, None], object),
    "category": (["z", "m", "a", None], pd.CategoricalDtype(["z", "unused", "m", "a"])),
    "ordered": (["low", "mid", "top"], pd.CategoricalDtype(["low", "mid", "no", "top"], True)),
    "date": ([_DAY + pd.Timedelta(days=n) for n in (0, 1, 3, 90, 900)] + [None], "datetime64[s]"),
    "zoned": (
        [_DAY.tz_localize("Europe/Oslo") + pd.Timedelta(hours=n) for n in (0, 5, 5000)] + [None],
        "datetime64[ns, Europe/Oslo]",
    ),
    "arrow_date": ([dt.date(year, 2, 29) for year in (1980, 1992, 2020)], "date32[pyarrow]"),
    "far_date": ([dt.date(1500, 1, 1), dt.date(2000, 6, 1), dt.date(9999, 12, 31), None], object),
    "duration": ([pd.Timedelta(hours=n) for n in (-2, 1, 50)] + [None], "timedelta64[ns]"),
    "constant": (["same"], object),
    "blank": ([None], "float64"),
}  # fmt: skip
ORDERED = {*KINDS} - {"bool", "boolean", "text", "string", "mixed", "category", "constant"}


@st.composite
def odd_tables(draw, kinds=tuple(KINDS), most_rows=40):
    """A frame with ``row`` and ``who`` columns; its quasi-identifiers; the kind of ``secret``."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    size = int(rng.integers(4, most_rows))

    def column(kind):
        values, dtype = KINDS[kind]
        return pd.Series([values[i] for i in rng.integers(len(values), size=size)], dtype=dtype)

    qi = ["age", 0, ("a", "b")][: rng.integers(1, 4)]
    secret = str(rng.choice(list(KINDS)))
    columns = [column(rng.choice(kinds)) for _ in qi] + [column(secret), pd.Series(range(size))]
    columns.append(pd.Series(rng.integers(size // 2 + 1, size=size)).replace(0, np.nan))
    frame = pd.concat(columns, axis=1)
    frame.columns = pd.Index([*qi, "secret", "row", "who"], tupleize_cols=False)
    frame.index = [
        pd.Index(rng.integers(3, size=size)),
        pd.MultiIndex.from_arrays([rng.integers(2, size=size), rng.permutation(size)]),
    ][rng.integers(2)]
    return frame, qi, secret


def cells(frame, name):
    return [MISSING if pd.isna(value) else value for value in dict(frame.items())[name].tolist()]


def classes(frame, qi):
    """The positions of each class's rows."""
    found = defaultdict(list)
    for position, key in enumerate(zip(*(cells(frame, name) for name in qi), strict=True)):
        found[key].append(position)
    return list(found.values())


def entropy_l(values):
    return math.exp(
        -sum(n / len(values) * math.log(n / len(values)) for n in Counter(values).values())
    )


def is_recursive(values, c, l):
    counts = sorted(Counter(values).values(), reverse=True)
    return counts[0] < c * sum(counts[l - 1 :])


def distance(values, everyone, order, column):
    """``order`` sorts the values of the whole ``column``, for the ordered distance."""
    own, whole = Counter(values), Counter(everyone)
    keys = list(whole) if order is None else sorted({*column} - {MISSING}, key=order)
    gaps = [Fraction(own[key], len(values)) - Fraction(whole[key], len(everyone)) for key in keys]
    if order is None:
        return float(sum(map(abs, gaps)) / 2)
    return float(sum(map(abs, accumulate(gaps))) / max(len(keys) - 1, 1))


def order_of(kind):
    if kind not in ORDERED:
        return None
    return KINDS[kind][0].index if kind == "ordered" else lambda value: value


def crowd(people):
    return len({*people} - {MISSING})


def views(people, values):
    """A class's secrets by row, and once for each person who has them. A blank is no value."""
    pairs = [pair for pair in zip(people, values, strict=True) if pair[1] is not MISSING]
    return [value for _, value in pairs], [value for who, value in {*pairs} if who is not MISSING]


def distinct_l(people, values):
    """The commonest values are taken until their holders add up to everyone who has one."""
    left = crowd(who for who, value in zip(people, values, strict=True) if value is not MISSING)
    taken = 0
    for _, holders in Counter(views(people, values)[1]).most_common():
        left, taken = left - holders, taken + (left > 0)
    return taken


def passes(rows, people, secrets, order, k, l=None, t=None, diversity="distinct", c=None):
    """``rows`` are a class's positions among ``people`` and ``secrets``."""
    members, values = [people[row] for row in rows], [secrets[row] for row in rows]
    if crowd(members) < k or ((l, t) != (None, None) and distinct_l(members, values) < (l or 1)):
        return False
    return all(
        (diversity != "entropy" or entropy_l(own) >= l - 1e-9)
        and (diversity != "recursive" or is_recursive(own, c, l))
        and (t is None or distance(own, everyone, order, secrets) <= t + 1e-9)
        for own, everyone in zip(views(members, values), views(people, secrets), strict=True)
    )


_RANGE = re.compile(r"(?:\[(.+), (.+)\]|>= (.+?)|<= (.+?))( or missing)?")


def _like(text, value):
    """Read text as the type of ``value``, or return None."""
    try:
        if isinstance(value, dt.date):
            return (
                pd.Timestamp(text)
                if isinstance(value, dt.datetime)
                else dt.date.fromisoformat(text)
            )
        return text == "True" if isinstance(value, bool) else type(value)(text)
    except (ValueError, ArithmeticError):
        return None


def ends(label):
    """A range's two ends as text, None where it is open; or None if the label is no range."""
    found = isinstance(label, str) and _RANGE.fullmatch(label)
    return (found[1] or found[3], found[2] or found[4]) if found else None


def _members(label):
    """As written, so that a quoted one is never taken for (rare), a prefix or missing."""
    if label.startswith("{"):
        return re.findall(r'"(?:[^"\\]|\\.)*"|[^,\s][^,]*', label[1:-1])
    return [label if label == "(rare)" or label.endswith("*") else json.dumps(label)]


def names(label, value):
    """Whether the label is the value, or a set that lists it."""
    if label is MISSING or not isinstance(label, str):
        return label is value or (value is not MISSING and label == value)
    if ends(label) or value is MISSING:
        return False
    listed = [m for m in _members(label) if m not in ("missing", "(rare)") and m[-1] != "*"]
    return any(_like(json.loads(m) if m[0] == '"' else m, value) == value for m in listed)


def covers(label, value, column=()):
    """``(rare)`` stands for what no label of the released ``column`` names."""
    if label == "*" or names(label, value):
        return True
    if not isinstance(label, str):
        return False
    if found := ends(label):
        if value is MISSING:
            return label.endswith(" or missing")
        low, high = (value if end is None else _like(end, value) for end in found)
        return low <= value <= high
    members = _members(label)
    if value is MISSING:
        return "missing" in members
    if any(m[-1] == "*" and str(value).startswith(m.rstrip("*")) for m in members):
        return True
    return "(rare)" in members and not any(names(other, value) for other in column)


def rare_values(values, people, k):
    holders = defaultdict(list)
    for value, who in zip(values, people, strict=True):
        holders[value].append(who)
    return [value for value in holders if value is not MISSING and crowd(holders[value]) < k]
