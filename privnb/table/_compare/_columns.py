"""Read a released column on the raw column's scale, whichever tool or file it came through."""

import re
import warnings
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from privnb._data._people import class_sizes
from privnb._data._texts import cell_text, distinct_texts
from privnb._data._values import canonical_text
from privnb._io._saving import unguard_formula
from privnb.table._hierarchy._labels import ANY, RARE, meanings_of

_YES = {"1", "true", "t", "yes", "y", "ja", "oui", "si", "sí", "sim", "是"}
_NO = {"0", "false", "f", "no", "n", "nein", "nee", "non", "não", "否"}
_ISO_DATE = r"\d{4}-\d\d-\d\d(?:[T ]\d[\d:.+Z-]*)?"
_RANGE = re.compile(r"[\[(](.+), ?(.+)[\])]|[<>]=? ?(.+)|([\d.]+) ?(?:-|\u2013|to|\+) ?([\d.]*)")
_SECONDS = {"year": 365.2425 * 86_400, "day": 86_400}
_MOST_BLANK_SPELLINGS = 2  # such as "." and "?"; more words than that are labels
_FEW_VALUES = 20


@dataclass(frozen=True, eq=False)
class PairedColumn:
    """One column of every table, the raw one first.

    ``cells`` are floats, with NaN for a blank. For a category they are places in ``levels``, whose
    first ``known`` are the raw table's. Dates are counted in years and durations in days, which is
    the ``unit``. ``labelled`` counts each table's cells that stand for several values: a range is
    read as its middle, and ``members`` says which levels are in a set. Ranges that do not overlap
    are not counted: the release is ``banded``, and models use the middles.
    """

    name: Hashable
    cells: Sequence[np.ndarray]
    labelled: Sequence[int]
    levels: Sequence[str] | None = None
    known: int = 0
    unit: str = ""
    members: Mapping[int, Sequence[int]] = field(default_factory=dict)
    banded: bool = False


@dataclass(frozen=True, eq=False)
class Holders:
    """The rule for what a report may show: nothing that under ``k`` people of the input hold."""

    k: int
    people: np.ndarray | None

    def count(self, codes: np.ndarray, size: int) -> np.ndarray:
        """How many people hold each code, given one for each raw row, or NaN."""
        held = ~np.isnan(codes)
        if self.people is None:
            return np.bincount(codes[held].astype(np.intp), minlength=size)
        return class_sizes(codes[held].astype(np.intp), size, self.people[held])

    def are_enough(self, rows: np.ndarray) -> bool:
        """Whether the raw rows at these positions belong to ``k`` people."""
        if self.people is None:
            return len(rows) >= self.k
        tried = (self.people[rows[:1_000]], self.people[rows])
        return any(np.count_nonzero(pd.unique(each) >= 0) >= self.k for each in tried)


def yes_or_no(text: str) -> int | None:
    """Read an answer in any spelling.

    >>> [yes_or_no(text) for text in ("Yes ", "FALSE", "1.0", "maybe")]
    [1, 0, 1, None]
    """
    word = canonical_text(text)
    return 1 if word in _YES else 0 if word in _NO else None


def _texts(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    codes, texts = distinct_texts(column)
    return codes, [text or "" for text in texts.to_pylist()]


def _unit_of(raw: pd.Series) -> str | None:
    """What a column is measured in: "" for plain numbers, and None for a category."""
    if isinstance(raw.dtype, pd.CategoricalDtype):
        return None
    if raw.dtype.kind in "iufmM":
        return {"M": "year", "m": "day"}.get(raw.dtype.kind, "")
    held = pd.api.types.infer_dtype(raw)
    if held in ("integer", "floating", "mixed-integer-float", "decimal"):
        return ""
    if held == "string":
        present = raw.dropna()
        tried = (present[:20], present)
        dated = len(present) and all(each.str.fullmatch(_ISO_DATE).all() for each in tried)
        return "year" if dated else None
    return {"date": "year", "datetime": "year", "timedelta": "day"}.get(held)


def _measure(cells: pd.Series, unit: str) -> np.ndarray:
    if not unit:
        numbers = pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
        return np.where(np.isfinite(numbers), numbers, np.nan)
    with warnings.catch_warnings(action="ignore"):
        if unit == "day":
            times = pd.TimedeltaIndex(pd.to_timedelta(cells, errors="coerce"))
        else:
            read = pd.to_datetime(cells, errors="coerce", utc=True, format="ISO8601")
            times = pd.DatetimeIndex(read)
    seconds = np.where(times.isna(), np.nan, times.as_unit("ms").asi8 / 1_000)
    return seconds / _SECONDS[unit] + (1970 if unit == "year" else 0)


def _is_blank(text: str) -> bool:
    return not text.strip(f"{ANY} ") or canonical_text(text) is None


def _ends(labels: Sequence[str], unit: str) -> tuple[np.ndarray, np.ndarray]:
    """Each range's ends, one of which is infinite if it is open; NaN for any other text."""
    found = [_RANGE.fullmatch(label.removesuffix(" or missing")) for label in labels]
    ends = [[end for end in each.groups() if end] if each else [""] for each in found]
    low, high = (
        _measure(pd.Series([each[side] for each in ends], dtype=object), unit) for side in (0, -1)
    )
    below = [label.startswith("<") for label in labels]
    above = [label.startswith(">") or label.endswith("+") for label in labels]
    return np.where(below, low - np.inf, low), np.where(above, high + np.inf, high)


def _read_ranges(labels: Sequence[str], others: np.ndarray, unit: str) -> tuple[np.ndarray, bool]:
    """Each range's middle, and whether they are bands: ranges that no other value falls within.

    An open band is taken to be as wide as the one beside it. Any other open range is its end.
    """
    low, high = _ends(labels, unit)
    starts, stops = np.append(low, others), np.append(high, others)
    order = np.lexsort([stops, starts])
    are_bands = not np.isnan(starts).any() and (starts[order][1:] >= stops[order][:-1]).all()
    widths = (high - low)[np.argsort(low)]
    widths = widths[np.isfinite(widths)]
    first, last = widths[[0, -1]] if are_bands and len(widths) else (0, 0)
    middles = np.where(np.isinf(low), high - first / 2, low + last / 2)
    closed = np.isfinite(low) & np.isfinite(high)
    middles[closed] = (low[closed] + high[closed]) / 2
    return middles, bool(are_bands)


def _read_numbers(column: pd.Series, unit: str) -> tuple[np.ndarray, int, bool]:
    """The numbers, how many cells are labels that no model can use, and whether any are bands."""
    if column.dtype.kind in {"": "biuf", "year": "M", "day": "m"}[unit]:
        return _measure(column, unit), 0, False
    codes, texts = _texts(column)
    numbers = _measure(pd.Series(texts, dtype=object), unit)
    unread = [at for at in np.flatnonzero(np.isnan(numbers)) if not _is_blank(texts[at])]
    labels = [unguard_formula(texts[at]) for at in unread]
    answers, banded = [yes_or_no(label) for label in labels], False
    if not unit and None not in answers:
        numbers[unread], unread = answers, []
    elif (
        len(labels) <= _MOST_BLANK_SPELLINGS
        and not np.isnan(numbers).all()
        and not any(sign.isdigit() for sign in "".join(labels))
    ):
        unread = []
    else:
        numbers[unread], banded = _read_ranges(labels, numbers[~np.isnan(numbers)], unit)
    return (
        np.append(numbers, np.nan)[codes],
        0 if banded else int(np.isin(codes, unread).sum()),
        banded,
    )


def _raw_levels(raw: pd.Series) -> tuple[np.ndarray, list[str], dict[str, int]]:
    """Each row's level; the levels, in statsmodels' order; and the level of each spelling."""
    codes, texts = _texts(raw)
    levels = sorted(text for text in set(texts) if text.strip())
    if isinstance(raw.dtype, pd.CategoricalDtype):
        order = {cell_text(value): at for at, value in enumerate(raw.cat.categories)}
        levels.sort(key=lambda text: order.get(text, 0))
    places = {text: place for place, text in enumerate(levels)}
    if len(levels) <= _FEW_VALUES:
        answers = {text: yes_or_no(text) for text in levels if canonical_text(text) is not None}
        if set(answers.values()) == {0, 1}:
            places = {text: answer or 0 for text, answer in answers.items()}
            rows = dict(zip(texts, np.bincount(codes[codes >= 0]), strict=False))
            usual = {places[text]: text for text in sorted(places, key=rows.__getitem__)}
            levels = [usual[0], usual[1]]
    return np.array([*(places.get(text, np.nan) for text in texts), np.nan])[codes], levels, places


def _pair_categories(name: Hashable, columns: Sequence[pd.Series]) -> PairedColumn:
    raw, levels, places = _raw_levels(columns[0])
    known = len(levels)
    two_answers = known == 2 and [*map(yes_or_no, levels)] == [0, 1]
    loose: dict[str | None, int] = {}
    members: dict[int, list[int]] = {}

    def find(text: str) -> int | None:
        if text in places:
            return places[text]
        if two_answers and (answer := yes_or_no(text)) is not None:
            return answer
        if not loose:
            loose.update({canonical_text(each): at for at, each in enumerate(levels[:known])})
        return loose.get(canonical_text(unguard_formula(text)))

    def place_of(text: str) -> float:
        if text not in places and _is_blank(text):
            return np.nan
        if (place := find(text)) is not None:
            return place
        if text != RARE and (text[0] in "[{<>" or text.endswith(ANY)):
            meaning = meanings_of([text])[0]
            if text not in meaning.members:
                found = [find(each) for each in meaning.members if each is not None]
                inside = [each for each in found if each is not None]
                if len(inside) == len(meaning.members) == 1 and not meaning.examples:
                    return inside[0]
                members[len(levels)] = inside
        places[text] = len(levels)
        levels.append(text)
        return places[text]

    cells = [raw]
    for column in columns[1:]:
        codes, texts = _texts(column)
        cells.append(np.array([*map(place_of, texts), np.nan])[codes])
    labelled = [int(np.isin(each, list(members)).sum()) for each in cells]
    return PairedColumn(name, cells, labelled, levels, known, members=members)


def pair_column(name: Hashable, columns: Sequence[pd.Series]) -> PairedColumn:
    """Read a column of each table as the first one's kind.

    >>> pair_column("age", [pd.Series([50, 53]), pd.Series(["[50, 52]", "*", "53"])]).cells[1]
    array([51., nan, 53.])
    """
    unit = _unit_of(columns[0])
    if unit is None:
        return _pair_categories(name, columns)
    cells, labelled, banded = zip(*(_read_numbers(column, unit) for column in columns), strict=True)
    if getattr(columns[0].dtype, "numpy_dtype", columns[0].dtype) == np.float32:
        cells = tuple(each.astype(np.float32).astype(float) for each in cells)  # as before a CSV
    return PairedColumn(name, cells, labelled, unit=unit, banded=any(banded[1:2]))


def as_category(column: PairedColumn) -> PairedColumn:
    """Take each of a column's numbers as a level."""
    if column.levels is not None:
        return column
    own = pd.Index(np.unique(column.cells[0])).dropna()
    values = own.append(pd.Index(np.unique(np.concatenate(column.cells))).dropna().difference(own))
    found = (values.get_indexer(each) for each in column.cells)
    cells = [np.where(each < 0, np.nan, each) for each in found]
    levels = [f"{value:.15g}" for value in values]
    return PairedColumn(column.name, cells, column.labelled, levels, len(own))
