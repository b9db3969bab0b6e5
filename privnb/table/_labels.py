"""The text of a released cell: writing it, and reading back which raw values it stands for.

A label is a lone value, a closed range ``[30, 39]``, ``[30, 39] or missing``, a set
``{cook, nurse, missing}``, a prefix ``476**``, ``*``, or a label of the user's hierarchy.
The text alone is enough, so a release that went through a CSV file can still be attacked.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from privnb._data._values import Point, is_missing, point, value_text

ANY = "*"
_MISSING = "missing"
_NEEDS_QUOTES = re.compile(r'[,"{}\[\]*\r\n]|^\s|\s\Z|\A\Z')
_RANGE = re.compile(r"\[([^,]+), ?([^,]+)\]( or missing)?")
_MEMBER = re.compile(r'\s*(?:("(?:[^"\\]|\\.)*")|([^,]+))\s*(?:,|\Z)', re.S)


def lone_label(value: Any) -> str:
    """A value that a whole class shares. One that would read as a label becomes a set of one."""
    text = value_text(value)
    return set_label([text]) if text.startswith(("[", "{", ANY)) else text


def range_label(low: Any, high: Any, missing: bool = False) -> str:
    """Everything from ``low`` to ``high``, both included.

    >>> range_label(30, 39.0), range_label(0.5, 2, missing=True), range_label(7, 7)
    ('[30, 39]', '[0.5, 2] or missing', '7')
    """
    if low == high and not missing:
        return value_text(low)
    return f"[{value_text(low)}, {value_text(high)}]{f' or {_MISSING}' if missing else ''}"


def set_label(values: Iterable[Any], missing: bool = False) -> str:
    """A set of values, in the order given.

    >>> set_label(["cook", "nurse, retired"], missing=True)
    '{cook, "nurse, retired", missing}'
    """
    members = [
        json.dumps(text, ensure_ascii=False)
        if text == _MISSING or _NEEDS_QUOTES.search(text)
        else text
        for text in map(value_text, values)
    ]
    return "{" + ", ".join([*members, _MISSING] if missing else members) + "}"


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
class _Meaning:
    """``members`` are covered outright. The least of a range or prefix is one; missing is None."""

    members: Sequence[Any]
    span: tuple[Point, Point] | None = None
    prefix: str | None = None
    anything: bool = False


def _set_members(inside: str) -> list[Any]:
    return [
        json.loads(quoted) if quoted else None if bare.strip() == _MISSING else bare.strip()
        for quoted, bare in _MEMBER.findall(inside)
    ]


def _parse(label: Any) -> _Meaning:
    if not isinstance(label, str):
        return _Meaning([label])
    if label and not label.strip(ANY):
        return _Meaning([None], anything=True)
    if found := _RANGE.fullmatch(label):
        low, high = point(found[1]), point(found[2])
        if low is not None and high is not None and low[0] == high[0]:
            ends = [label, found[1], found[2]]
            return _Meaning([*ends, None] if found[3] else ends, span=(low, high))
    if label.startswith("{") and label.endswith("}"):
        try:
            return _Meaning(_set_members(label[1:-1]))
        except ValueError:
            return _Meaning([label])
    if label.endswith(ANY):
        return _Meaning([label, label.rstrip(ANY).ljust(len(label), "0")], prefix=label)
    return _Meaning([label])


class Labels:
    """The distinct labels of one released column, parsed once.

    ``hierarchy`` is the user's table for the column, raw value first. Its labels are looked up
    there and never parsed, since ``20-39`` may stand for anything. A lone text that ends in ``*``
    cannot be told from a prefix, and is read as one.

    >>> ages = Labels(["[30, 39]", "41", "{41, missing}", "*"])
    >>> ages.covers([35, 41.0, None]).astype(int).tolist()
    [[1, 0, 0], [0, 1, 0], [0, 1, 1], [1, 1, 1]]
    >>> ages.overlaps(Labels(["[38, 40]"])).ravel().tolist()
    [True, False, False, True]
    """

    def __init__(self, labels: Iterable[Any], hierarchy: pd.DataFrame | None = None) -> None:
        under: dict[str, list[Any]] = defaultdict(list)
        for row in [] if hierarchy is None else hierarchy.itertuples(index=False, name=None):
            for text in {value_text(label) for label in row if not is_missing(label)} - {ANY}:
                under[text].append(row[0])
        self._meanings = [
            _Meaning(under[value_text(label)])
            if not is_missing(label) and value_text(label) in under
            else _parse(label)
            for label in labels
        ]

    def __len__(self) -> int:
        return len(self._meanings)

    def covers(self, values: Iterable[Any]) -> np.ndarray:
        """A boolean table, labels by ``values``. It is dense: pass many values in chunks."""
        finder = ValueFinder(values)
        ends = [end for meaning in self._meanings for end in meaning.span or ()]
        # Ranks keep the comparison exact for integers and dates that a float cannot hold.
        rank = {at: i for i, at in enumerate(sorted({*ends, *filter(None, finder.points)}))}
        ranks = np.array([-1 if at is None else rank[at] for at in finder.points], dtype=np.int64)
        masked: dict[int, dict[str, list[int]]] = {}
        table = np.zeros((len(self), len(ranks)), dtype=bool)
        for row, meaning in zip(table, self._meanings, strict=True):
            if meaning.anything:
                row[:] = True
            elif meaning.span is not None:
                row[:] = (rank[meaning.span[0]] <= ranks) & (ranks <= rank[meaning.span[1]])
            elif meaning.prefix is not None:
                keep = len(meaning.prefix.rstrip(ANY))
                if keep not in masked:
                    masked[keep] = _by_prefix(finder.texts, keep)
                row[masked[keep].get(meaning.prefix, [])] = True
            row[[place for member in meaning.members for place in finder.find(member)]] = True
        return table

    def overlaps(self, other: "Labels") -> np.ndarray:
        """A boolean table, these labels by the other's: could one raw value lie under both?"""
        return self._covers_a_member(other) | other._covers_a_member(self).T

    def _covers_a_member(self, other: "Labels") -> np.ndarray:
        """Two ranges meet only if one holds an end of the other; two prefixes likewise."""
        places: dict[Any, int] = {}
        members = [
            [places.setdefault(member, len(places)) for member in meaning.members]
            for meaning in other._meanings
        ]
        covered = np.ascontiguousarray(self.covers(places).T)
        table = np.zeros((len(other), len(self)), dtype=bool)
        for row, own in zip(table, members, strict=True):
            row[:] = covered[own].any(axis=0)
        return table.T


def _by_prefix(texts: Sequence[str | None], keep: int) -> dict[str, list[int]]:
    places = defaultdict(list)
    for place, text in enumerate(texts):
        if text is not None:
            places[prefix_label(text, keep)].append(place)
    return places
