"""The check that a released column shows no rare value. It reads the labels as a recipient would.

Nothing here is shared with the code that writes them, so that one fault cannot hide in both.
"""

import json
import re
from decimal import Decimal, InvalidOperation
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from privnb._data._values import value_texts
from privnb.table._verify import InputColumn, number_values, require

_RANGE = re.compile(r"(?:\[(.+), (.+)\]|>= (.+?)|<= (.+?))(?: or missing)?")
_PLAIN_RANGE = r"^\[[^,\n]+, [^,\n]+\]$"
_MEMBER = re.compile(r'("(?:[^"\\]|\\.)*")(?:, |\Z)|(.+?)(?:, |\Z)', re.S)
_WHOLE_DAY = re.compile(r"[\d-]+( days \+?00:00:00)?")
_DIGITS_OF_A_FLOAT = 15


def _plain_ranges(labels: list[str]) -> tuple[set[str], set[str], list[str]]:
    """The ends of those like ``[30, 39]``, of which a long table has very many, and the rest."""
    texts = pa.array([label if label.isascii() else "" for label in labels], pa.large_string())
    is_plain = pc.match_substring_regex(texts, _PLAIN_RANGE)
    ends = pc.split_pattern(pc.utf8_slice_codeunits(texts.filter(is_plain), 1, -1), ", ")
    lows, highs = ({*pc.list_element(ends, side).unique().to_pylist()} for side in (0, 1))
    return lows, highs, [labels[at] for at in np.flatnonzero(~np.asarray(is_plain))]


def _values_named(labels: list[str]) -> tuple[set[str], set[str], set[str]]:
    """The values that the labels name: as lower ends, as upper ends, and outright."""
    lows, highs, labels = _plain_ranges(labels)
    others = set()
    for label in labels:
        if found := _RANGE.fullmatch(label):
            lows.add(found[1] or found[3])
            highs.add(found[2] or found[4])
        else:
            others.add(label)
    sets = {label for label in others if label.startswith("{") and label.endswith("}")}
    members = {member for label in sets for member in _MEMBER.findall(label[1:-1])}
    bare = {text for quoted, text in members if not quoted and text != "missing"} | others - sets
    outright = {text for text in bare if text != "(rare)" and not text.endswith("*")}
    outright |= {json.loads(quoted) for quoted, _ in members if quoted}
    return lows - {None}, highs - {None}, outright


class _Roundness:
    """Tells an edge from a value: it falls on five of the column's units, or on the calendar."""

    def __init__(self, values: pd.Index) -> None:
        self._values = values
        self._is_finer = cache(self._any_finer)
        self._has_hours = cache(self._any_hours)

    def _any_finer(self, power: int) -> bool:
        """Whether some value is no multiple of ten to that power."""
        if self._values.inferred_type == "integer":
            return power > 0 and any(number % 10**power for number in self._values.tolist())
        numbers = self._values.to_numpy(dtype=float)
        with np.errstate(all="ignore"):
            return bool((np.round(numbers, -power) != numbers).any())

    def _any_hours(self) -> bool:
        if isinstance(self._values, pd.DatetimeIndex) and self._values.tz is None:
            return not self._values.is_normalized
        return not all(map(_WHOLE_DAY.fullmatch, value_texts(self._values)))

    def __call__(self, text: str, is_upper: bool) -> bool:
        try:
            number = Decimal(text)
        except InvalidOperation:
            return self._of_time(text, is_upper)
        if not number.is_finite():
            return False
        sign, digits, exponent = number.as_tuple()
        whole = int("".join(map(str, digits))) * (-1 if sign else 1)
        for edge in map(str, (whole, whole + 1)[: 1 + is_upper]):
            lead = edge.rstrip("0")
            power = int(exponent) + len(edge) - len(lead)
            is_short = power >= 0 or len(lead.lstrip("-")) <= _DIGITS_OF_A_FLOAT
            if not lead or lead.endswith("5") or (is_short and self._is_finer(power)):
                return True
        return False

    def _of_time(self, text: str, is_upper: bool) -> bool:
        time = pd.Timedelta(text) if "days" in text else pd.Timestamp(text)
        unit = "s" if self._has_hours() else "D"
        whole = time.asm8.astype(f"{time.asm8.dtype.kind}8[{unit}]")
        if whole != time.asm8:
            return False
        for edge in (whole, whole + 1)[: 1 + is_upper]:
            if unit == "s" or edge.dtype.kind == "m":
                if edge.astype(np.int64) % 5 == 0:
                    return True
            elif edge == edge.astype("M8[M]") or np.is_busday(edge, weekmask="Mon"):
                return True
        return False


def check_rare_values(labels: pd.Series, source: InputColumn, k: int) -> None:
    """Raise ``CheckFailed`` if a label names a value that under k people of ``source`` hold.

    A round end of a range is no value, even where someone happens to lie on it.
    """
    if labels.dtype.kind in "biufmM":
        return  # released as it came, so that each value is a whole class's
    places, values = number_values(source.values)
    held = places >= 0
    if source.people is None:
        holders = np.bincount(places[held], None if source.rows is None else source.rows[held])
    else:
        pairs = pd.DataFrame({"value": places, "person": source.people})
        holders = np.bincount(pairs[held & (source.people >= 0)].drop_duplicates()["value"])
    common = values.take(np.flatnonzero(holders >= k))
    allowed = {*value_texts(common)}
    is_listed = isinstance(labels.dtype, pd.CategoricalDtype)
    cells = labels.cat.categories.tolist() if is_listed else {*labels.tolist()}
    texts = [label for label in cells if isinstance(label, str) and label not in allowed]
    if common.dtype.kind not in "biufmM":  # Bands that were joined end where a common band ends.
        allowed = allowed.union(*_values_named([v for v in common if isinstance(v, str)])[:2])
    lows, highs, doubtful = (named - allowed for named in _values_named(texts))
    is_round = _Roundness(values)
    for is_upper, ends in ((False, lows), (True, highs)):
        doubtful |= {text for text in ends if not is_round(text, is_upper)}
    shown = doubtful and not doubtful.isdisjoint(value_texts(values))
    require(not shown, f"a value of {labels.name!r} that fewer than {k} people hold")
