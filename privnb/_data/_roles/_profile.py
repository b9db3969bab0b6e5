"""What the guesses at a column's role read: its different values, and how many people hold each."""

import copy
import functools
from collections.abc import Callable, Hashable

import numpy as np
import pandas as pd
import pyarrow as pa

from privnb._data._codes import distinct_counts
from privnb._data._texts import distinct_texts, matching
from privnb._data._variable_labels import label_of

RARE = 5  # people
_MOST_ROWS = 100  # of one person
_INSPECTED = 300
_LONGEST = 500  # characters of a value that are inspected
_SAMPLED_NUMBERS = 10_000
_OWN_TYPES = {"boolean": "boolean", "integer": "Int64"}
_OWN_TYPES |= dict.fromkeys(("floating", "mixed-integer-float", "decimal"), "float64")
_BLANK = r"^\s*(?:nan|NaN|NaT|<NA>|N/?A|n/a|NULL|null|None|[-.?]*)\s*$"


def _sample(positions: np.ndarray, most: int) -> np.ndarray:
    """Draw at random, as evenly spaced positions would fall in step with a table that repeats."""
    if len(positions) <= most:
        return positions
    return np.random.default_rng(0).choice(positions, most, replace=False)


class Profile:
    """One column, summarised on demand. Blanks count for nothing.

    ``people`` has each row's person, or -1 for nobody; without it each row is a person.
    """

    def __init__(self, name: Hashable, column: pd.Series, people: np.ndarray | None = None) -> None:
        self.name, self.label, self.people = name, label_of(column, name), people
        dtype = column.dtype
        if isinstance(dtype, pd.CategoricalDtype) and dtype.categories.dtype.kind != "O":
            column = pd.Series(np.asarray(column))
        if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
            column = _infer_type(column)
        self.column = column.rename(name)
        long_integers = column.dtype == object and pd.api.types.infer_dtype(column) == "integer"
        self.is_text = column.dtype.kind in "OSU" and not long_integers

    def with_name(self, name: str) -> "Profile":
        """The same values under another name."""
        other = copy.copy(self)
        other.name = name
        return other

    @functools.cached_property
    def numbers(self) -> np.ndarray:
        """Up to 10,000 of the cells of a numeric column, taken from those that are filled."""
        if self.column.dtype.kind not in "iuf":
            return np.empty(0)
        numbers = self.column.to_numpy(dtype=float, na_value=np.nan)
        return numbers[_sample(np.flatnonzero(np.isfinite(numbers)), _SAMPLED_NUMBERS)]

    @property
    def is_whole(self) -> bool:
        """Whether none of ``numbers`` has a fraction."""
        return bool((self.numbers == np.rint(self.numbers)).all())

    @functools.cached_property
    def _value_counts(self) -> tuple[pa.Array | None, np.ndarray, np.ndarray]:
        """Each different value's text, if it is text, its rows and the people who hold it."""
        if self.is_text:
            codes, texts = distinct_texts(self.column)
            filled = ~matching(texts, _BLANK)
            texts = texts.filter(pa.array(filled))
        else:
            cells = self.column.to_numpy() if self.column.dtype == object else self.column
            codes, values = pd.factorize(cells)
            texts, filled = None, np.ones(len(values), dtype=bool)
        rows = holders = np.bincount(codes[codes >= 0], minlength=len(filled))
        if self.people is not None:
            known = (codes >= 0) & (self.people >= 0)
            holders = distinct_counts(codes[known], len(filled), self.people[known])
        return texts, rows[filled], holders[filled]

    @property
    def rows(self) -> np.ndarray:
        """The rows of each different value."""
        return self._value_counts[1]

    @property
    def holders(self) -> np.ndarray:
        """The people who hold each different value."""
        return self._value_counts[2]

    @property
    def distinct(self) -> int:
        return len(self.rows)

    @property
    def variety(self) -> float:
        """Different values for each filled cell."""
        return self.distinct / max(int(self.rows.sum()), 1)

    @functools.cached_property
    def texts(self) -> list[str]:
        """Up to 300 of the different values of a text column."""
        return self._texts_like("")[0]

    @functools.cached_property
    def word_values(self) -> tuple[list[str], np.ndarray]:
        """As ``texts``, but of the values with words in them, and the people who hold each."""
        return self._texts_like(r"[A-Za-z][^ -@]|[^\x00-\x7f]")

    def _texts_like(self, pattern: str) -> tuple[list[str], np.ndarray]:
        texts = self._value_counts[0] if self.is_text else None
        if texts is None:
            return [], np.empty(0, dtype=np.intp)
        chosen = _sample(np.flatnonzero(matching(texts, pattern)), _INSPECTED)
        starts = [text.strip()[:_LONGEST] for text in texts.take(chosen).to_pylist()]
        return starts, self.holders[chosen]

    def mostly(self, test: Callable[[str], object], share: float = 0.5) -> bool:
        """Whether more than ``share`` of the different texts pass."""
        return sum(bool(test(text)) for text in self.texts) > share * len(self.texts)

    @functools.cached_property
    def uncommon(self) -> np.ndarray:
        """Which ``word_values`` could be one person's, whose rows may not be known as theirs."""
        rows = len(self.column) if self.people is None else 0
        return self.word_values[1] < max(RARE, min(0.05 * rows, _MOST_ROWS))

    def all_match(self, pattern: str) -> bool:
        """Whether it is text, and every filled cell holds the pattern."""
        texts = self._value_counts[0] if self.is_text else None
        return texts is not None and len(texts) > 0 and bool(matching(texts, pattern).all())

    def rare_share(self, k: int) -> float:
        """The share of the filled cells whose value fewer than k people hold."""
        return float(self.rows[self.holders < k].sum()) / max(int(self.rows.sum()), 1)


def _infer_type(column: pd.Series) -> pd.Series:
    """Numbers and dates that are stored as objects, in a type of their own where one fits."""
    kind = pd.api.types.infer_dtype(column)
    try:
        if kind in ("date", "datetime", "datetime64"):
            return pd.to_datetime(column, utc=True)
        return column.astype(_OWN_TYPES[kind]) if kind in _OWN_TYPES else column
    except (TypeError, ValueError, ArithmeticError):
        return column
