"""The text of a released cell: writing it, and reading back which raw values it stands for.

A label is a lone value; a range, ``[30, 39]``, ``>= 90`` or ``<= 19``, perhaps ``or missing``; a
prefix ``476**``; ``(rare)``, for any value that the column names nowhere; a set of these, such as
``{cook, (rare), missing}``; ``*``; or a label of the user's hierarchy.
The text alone is enough, so a release that went through a CSV file can still be attacked.
"""

import json
import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from privnb._data._codes import Domain
from privnb._data._values import Point, is_missing, point, value_text

ANY = "*"
RARE = "(rare)"
MISSING = "missing"
_UNNAMED = "privnb: a value that no label names"
_NEEDS_QUOTES = re.compile(r'[,"{}\[\]*\r\n]|^\s|\s\Z|\A\Z')
_RANGE = re.compile(r"(?:\[([^,]+), ?([^,]+)\]|>= ([^,]+?)|<= ([^,]+?))( or missing)?")
_MEMBER = re.compile(r'\s*(?:("(?:[^"\\]|\\.)*")|([^,]+))\s*(?:,|\Z)', re.S)


def lone_label(value: Any) -> str:
    """A value that a whole class shares. One that would read as a label becomes a set of one."""
    text = value_text(value)
    return set_label([text]) if text.startswith(("[", "{", ANY)) or text == RARE else text


def lone_labels(domain: Domain, codes: np.ndarray) -> list[str | None]:
    """The ``lone_label`` of each code, and None for missing."""
    present = codes < len(domain.values)
    labels = np.full(len(codes), None, dtype=object)
    labels[present] = [lone_label(value) for value in domain.values.take(codes[present]).tolist()]
    return list(labels)


def range_label(low: Any, high: Any, missing: bool = False) -> str:
    """Everything from ``low`` to ``high``, both included. None is an open end.

    >>> range_label(30, 39.0), range_label(0.5, None, missing=True), range_label(7, 7)
    ('[30, 39]', '>= 0.5 or missing', '7')
    """
    if low is None and high is None:
        return ANY
    if low is None or high is None:
        text = f"<= {value_text(high)}" if low is None else f">= {value_text(low)}"
    elif low == high and not missing:
        return value_text(low)
    else:
        text = f"[{value_text(low)}, {value_text(high)}]"
    return f"{text} or {MISSING}" if missing else text


def range_labels(lows: np.ndarray, highs: np.ndarray, missing: np.ndarray) -> np.ndarray:
    """The ``range_label`` of each pair of texts. Most are plain ranges, and are written at once."""
    labels = np.empty(len(lows), object)
    odd = missing | pd.isna(lows) | pd.isna(highs) | (lows == highs)
    labels[odd] = [*map(range_label, lows[odd], highs[odd], missing[odd])]
    labels[~odd] = [f"[{low}, {high}]" for low, high in zip(lows[~odd], highs[~odd], strict=True)]
    return labels


def join_bands(bands: Sequence[str], missing: bool = False) -> str | None:
    """The one range that covers bands; None unless all are ranges, each above the last.

    >>> join_bands(["<= 17", "[18, 39]"]), join_bands(["[18, 39]"]), join_bands(["low"])
    ('<= 39', '[18, 39]', None)
    """
    meanings = [_parse(band) for band in bands]
    ends = [end for each in meanings if each.span and not each.members for end in each.span]
    if not bands or len(ends) < 2 * len(bands) or ends != sorted(ends) or ends[0][0] != ends[-1][0]:
        return None
    low = None if bands[0].startswith("<=") else meanings[0].examples[0]
    high = None if bands[-1].startswith(">=") else meanings[-1].examples[-1]
    return range_label(low, high, missing)


def set_label(values: Iterable[Any], missing: bool = False, pooled: Iterable[str] = ()) -> str:
    """A set of values, in the order given, and of ``pooled`` ones: prefixes or ``RARE``.

    >>> set_label(["cook", "nurse, retired"], missing=True, pooled=[RARE])
    '{cook, "nurse, retired", (rare), missing}'
    """
    return braced([*map(member_text, values), *pooled, *[MISSING] * missing])


def member_text(value: Any) -> str:
    """A value as it stands in a set: quoted, if it would read as anything else."""
    text = value_text(value)
    is_plain = text not in (MISSING, RARE) and not _NEEDS_QUOTES.search(text)
    return text if is_plain else json.dumps(text, ensure_ascii=False)


def braced(members: Iterable[str]) -> str:
    return "{" + ", ".join(members) + "}"


def prefix_label(value: Any, keep: int) -> str:
    """Mask all but the first ``keep`` characters.

    >>> prefix_label("47677", 3), prefix_label("47677", 0)
    ('476**', '*')
    """
    text = value_text(value)
    return text[:keep].ljust(len(text), ANY) if keep > 0 else ANY


class ValueFinder:
    """Finds raw values by their text, or as numbers and dates unless both sides are text.

    >>> ValueFinder([7.0, "07", None]).find("7"), ValueFinder([7.0, "07", None]).find(7)
    ([0], [0, 1])
    """

    def __init__(self, values: Iterable[Any]) -> None:
        self._values = list(values)
        self.texts = [None if is_missing(value) else value_text(value) for value in self._values]
        self.points = [None if text is None else point(text) for text in self.texts]
        self._places: dict[Any, list[int]] = defaultdict(list)
        for place, (text, where) in enumerate(zip(self.texts, self.points, strict=True)):
            self._places[text].append(place)
            if where is not None:
                self._places[where].append(place)

    def find(self, value: Any) -> list[int]:
        if is_missing(value):
            return self._places.get(None, [])
        text = value_text(value)
        where = point(text)
        if where is None:
            return self._places.get(text, [])
        return [
            place
            for place in self._places.get(where, [])
            if self.texts[place] == text
            or not (isinstance(value, str) and isinstance(self._values[place], str))
        ]


@dataclass(frozen=True)
class Meaning:
    """The raw values that a label stands for. ``members`` are covered outright; missing is None.

    ``examples`` are values under its range or prefixes: two labels overlap only if one covers a
    member or an example of the other.
    """

    members: Sequence[Any]
    examples: Sequence[Any] = ()
    span: tuple[Point, Point] | None = None
    prefixes: Sequence[str] = ()
    rare: bool = False
    anything: bool = False
    is_set: bool = False


def _of_members(found: Sequence[tuple[str, str]]) -> Meaning:
    """Each member is quoted, or else bare."""
    bare = [text for quoted, text in found if not quoted]
    prefixes = [text for text in bare if text.endswith(ANY)]
    members = [json.loads(quoted) for quoted, _ in found if quoted]
    members += [text for text in bare if text != RARE and not text.endswith(ANY)]
    examples = [prefix.rstrip(ANY).ljust(len(prefix), "0") for prefix in prefixes]
    return Meaning(members, examples + [_UNNAMED] * (RARE in bare), None, prefixes, RARE in bare)


def _of_range(label: str, low: str | None, high: str | None, missing: bool) -> Meaning | None:
    ends = [end for end in (low, high) if end is not None]
    points = [at for end in ends if (at := point(end)) is not None]
    if len(points) < len(ends) or points[0][0] != points[-1][0]:
        return None
    axis = points[0][0]
    start = (axis, -math.inf) if low is None else points[0]
    stop = (axis, math.inf) if high is None else points[-1]
    return Meaning([None] * missing, ends, (start, stop))


def _parse(label: Any) -> Meaning:
    if not isinstance(label, str):
        return Meaning([label])
    if label and not label.strip(ANY):
        return Meaning([None], anything=True)
    if found := _RANGE.fullmatch(label):
        meaning = _of_range(label, found[1] or found[3], found[2] or found[4], bool(found[5]))
        return meaning or Meaning([label])
    if not (label.startswith("{") and label.endswith("}")):
        return _of_members([("", label)])
    members = [(quoted, bare.strip()) for quoted, bare in _MEMBER.findall(label[1:-1])]
    present = [member for member in members if member != ("", MISSING)]
    try:
        meaning = _of_members(present)
    except ValueError:
        return Meaning([label])
    blank = [None] * (len(present) < len(members))
    return replace(meaning, members=[*meaning.members, *blank], is_set=True)


def own_texts(labels: Iterable[Any], known: Iterable[Any]) -> set[str]:
    """The labels that are the data's own text, such as ``[1, 2]`` or the grade ``A*``.

    A release quotes text that would read as a label. So where it is bare, the column is raw.

    >>> own_texts(["[1, 2]"], known=["[1, 2]"]), own_texts(['{"[1, 2]"}'], known=["[1, 2]"])
    ({'[1, 2]'}, set())
    """
    texts, values = ({each for each in side if isinstance(each, str)} for side in (labels, known))
    odd = {text for text in texts if lone_label(text) != text}
    found = odd & values
    # Any release may have these two, so by themselves they prove less.
    is_raw = bool(found - {ANY, RARE}) or (bool(found) and odd == found != texts)
    if is_raw and texts.isdisjoint(lone_label(text) for text in found):
        return texts
    return (texts & values) - odd


def meanings_of(
    labels: Iterable[Any], hierarchy: pd.DataFrame | None = None, own: Collection[str] = ()
) -> list[Meaning]:
    """Parse the distinct labels of one released column.

    ``hierarchy`` is the user's table for the column, raw value first. Its labels are looked up
    there and never parsed, since ``20-39`` may stand for anything. Nor are those that are ``own``.
    """
    under: dict[str, list[Any]] = defaultdict(list)
    for row in [] if hierarchy is None else hierarchy.itertuples(index=False, name=None):
        for text in {value_text(label) for label in row if not is_missing(label)} - {ANY}:
            under[text].append(row[0])
    return [
        Meaning(under[value_text(label)])
        if not is_missing(label) and value_text(label) in under
        else Meaning([label])
        if isinstance(label, str) and label in own
        else _parse(label)
        for label in labels
    ]
