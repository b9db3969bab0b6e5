"""What else the cells of one released column may stand for, and how far they lie from a value."""

from functools import cached_property

import numpy as np
import pandas as pd

from privnb._data._codes import encode, group_representatives
from privnb._data._values import Point, is_missing, point, value_text
from privnb.table._attacks._covers import Cover, MatchingVariable
from privnb.table._hierarchy._labels import meanings_of

_MOST_MERGED_NAMES = 50
_RARE_CODE = -1  # what typed output shows for rare numeric codes
_NOWHERE: tuple[Point, Point] = ((-1, 0), (-1, 0))


def _spans(cells: pd.Series, *, are_labels: bool) -> tuple[np.ndarray, np.ndarray]:
    """Find each cell's axis, as `point` numbers them or else -1, and its two ends on that axis."""
    if cells.dtype.kind in "iuf":
        numbers = cells.to_numpy(dtype=float, na_value=np.nan)
        return np.where(np.isfinite(numbers), 0, -1), np.column_stack([numbers, numbers])
    if cells.dtype.kind in "mM" and not isinstance(cells.dtype, pd.ArrowDtype):
        times = cells.array
        numbers = times.asi8 * (np.timedelta64(1, times.unit) / np.timedelta64(1, "ns"))
        axis = 1 if cells.dtype.kind == "M" else 2
        return np.where(cells.isna(), -1, axis), np.column_stack([numbers, numbers])
    found, values = [], cells.tolist()
    meanings = meanings_of(values) if are_labels else None
    for place, cell in enumerate(values):
        at = None if is_missing(cell) else point(value_text(cell))
        if at is not None and abs(at[1]) < 1e300:
            found.append((at, at))
        else:
            found.append((meanings and meanings[place].span) or _NOWHERE)
    ends = np.array([(low[1], high[1]) for low, high in found], dtype=float)
    return np.array([low[0] for low, _ in found]), ends


class ColumnReading:
    """One column of both tables. Arrays go by label, or by known value.

    If the known values are numbers or times, the column ``has_line``: each has its place in
    ``points``, and each label reaches from ``lows`` to ``highs``. What has no place is NaN.
    """

    def __init__(self, released: pd.Series, known: pd.Series, exact: MatchingVariable) -> None:
        self.exact, size, count = exact, exact.cover.size, exact.labels.max() + 1
        self._label_rows = np.bincount(exact.labels)
        self.value_rows = np.bincount(exact.values, minlength=size)
        labels = released.iloc[group_representatives(exact.labels, count)]
        values = known.iloc[group_representatives(exact.values, size)]
        self._blank, self._missing = labels.isna().to_numpy(), values.isna().to_numpy()
        self._labels = labels
        self.uncovered = ~exact.cover.holds()

        self.points, (self.lows, self.highs) = np.full(size, np.nan), np.full((2, count), np.nan)
        if encode(values.dropna().infer_objects())[1].is_ranged or _holds_numbers(values):
            axes, ends = _spans(values, are_labels=False)
            axis = max(axes.max(), 0)
            self.points = np.where(axes == axis, ends[:, 0], np.nan)
            axes, ends = _spans(labels, are_labels=True)
            self.lows, self.highs = np.where(axes == axis, ends.T, np.nan)
        self.has_line = not (np.isnan(self.points).all() or np.isnan(self.lows).all())

    @cached_property
    def _beyond(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For a top code and a bottom code: the labels that may be one, and the values beyond."""
        if not self.has_line or (self.lows < self.highs).any():  # bands would be open instead
            return []
        top, bottom = np.nanmax(self.highs), np.nanmin(self.lows)
        rules = []
        for labels, end, beyond in (
            (self.highs == top, top, self.points > top),
            (self.lows == bottom, bottom, self.points < bottom),
        ):
            # Extremes may have been blanked instead, and then the last label is no fuller for them.
            excess = self._excess(labels, self.points == end)
            if self._excess(self._blank, self._missing) <= 0 or 2 * excess >= self._share(beyond):
                rules.append((labels, self.uncovered & beyond))
        return rules

    def _share(self, values: np.ndarray) -> float:
        return float(self.value_rows[values].sum() / self.value_rows.sum())

    def _excess(self, labels: np.ndarray, values: np.ndarray) -> float:
        """How much more of the release has these labels than the known rows have these values."""
        return float(self._label_rows[labels].sum() / self._label_rows.sum()) - self._share(values)

    @property
    def is_recoded_locally(self) -> bool:
        """Whether there are sets, or ranges that overlap. Typed output has neither."""
        if any(isinstance(label, str) and label.startswith("{") for label in self._labels):
            return True
        ranges = np.flatnonzero(self.lows < self.highs)
        ranges = ranges[np.argsort(self.lows[ranges])]
        return bool((self.lows[ranges][1:] < self.highs[ranges][:-1]).any())

    @property
    def may_be_means(self) -> bool:
        """Whether the column has numbers that are all shared, or that mostly nobody has."""
        return self.has_line and (self._label_rows.min() > 1 or self._share(self.uncovered) > 0.5)

    @cached_property
    def _unexplained(self) -> np.ndarray:
        return np.logical_and.reduce([self.uncovered, *(~values for _, values in self._beyond)])

    @cached_property
    def blanks(self) -> np.ndarray:
        """The labels that may hide any value: blanks, if the known rows have too few of them."""
        excess = self._excess(self._blank, self._missing)
        is_enough = excess > 0 and 2 * excess >= self._share(self._unexplained)
        return self._blank & (is_enough or not self._missing.any())

    @cached_property
    def merged(self) -> tuple[np.ndarray, np.ndarray]:
        """The labels that may be new names, and the values that they may have replaced."""
        values = self._unexplained
        labels = (self.exact.widths()[: len(self._blank)] == 0) & ~self._blank
        if self.has_line:
            labels &= np.isnan(self.lows) | (self.highs == _RARE_CODE)
        elif not labels.any() and not self.blanks.any():
            labels = ~self._blank  # a merge may keep the name of one of its values
        if not (values.any() and 0 < labels.sum() <= _MOST_MERGED_NAMES):
            return np.zeros_like(labels), np.zeros_like(values)
        return labels, values

    @cached_property
    def folded(self) -> MatchingVariable:
        """The exact cover, with one value for all that nothing tells apart, such as pseudonyms."""
        alike = self.uncovered & np.isnan(self.points) & ~self.merged[1]
        values = np.where(alike[self.exact.values], alike.argmax(), self.exact.values)
        return MatchingVariable(self.exact.labels, values, self.exact.cover)

    @cached_property
    def masked(self) -> MatchingVariable:
        """The cover that top and bottom codes, merged names and blanks would give."""
        size, runs = self.exact.cover.size, [np.array(self.exact.cover.runs())]
        recode = np.arange(size)
        # Each rule's values become one new value, so that it adds one run to each of its labels.
        for labels, values in [*self._beyond, self.merged]:
            recode[values] = size
            runs.append(_runs(labels, size, size + 1))
            size += 1
        runs.append(_runs(self.blanks, 0, size))
        cover = Cover(size, *np.concatenate(runs, axis=1))
        return MatchingVariable(self.exact.labels, recode[self.exact.values], cover)

    def resembles(self, rows: np.ndarray, known_rows: np.ndarray) -> np.ndarray:
        """For each i: does the label cover the value, or lie in the same quarter of its table?"""
        covered = self.exact.covers(rows, known_rows)
        if not self.has_line:
            return covered
        released, known = self._quarters
        return covered | (released[rows] == known[known_rows])

    @cached_property
    def _quarters(self) -> list[np.ndarray]:
        columns = self.lows[self.exact.labels], self.points[self.exact.values]
        return [np.ceil(4 * pd.Series(each).rank(pct=True).to_numpy()) for each in columns]

    @cached_property
    def chance(self) -> float:
        """How often a released row covers a known row that is picked at random."""
        labels, starts, stops = self.exact.cover.runs()
        below = np.append(0, np.cumsum(self.value_rows)) / self.value_rows.sum()
        shares = self._label_rows / self._label_rows.sum()
        return float(((below[stops] - below[starts]) * shares[labels]).sum())

    @cached_property
    def spread(self) -> float:
        """The standard deviation of the released numbers, or failing that of the known ones."""
        ends = np.where(np.isfinite(self.lows), self.lows, self.highs)
        for numbers in (ends[self.exact.labels], self.points[self.exact.values]):
            numbers = numbers[np.isfinite(numbers)]
            if len(numbers) and numbers.min() < numbers.max():
                largest = np.abs(numbers).max()
                return float((numbers / largest).std() * largest)
        return 1.0


def _holds_numbers(values: pd.Series) -> bool:
    """Whether the column is an ordered scale of numbers, or has dates as ISO text."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return bool(values.dtype.ordered and values.dtype.categories.dtype.kind in "iufmM")
    texts = values.dropna()
    return all(isinstance(text, str) and (point(text) or (0,))[0] == 1 for text in texts)


def _runs(labels: np.ndarray, start: int, stop: int) -> np.ndarray:
    chosen = np.flatnonzero(labels)
    return np.array([chosen, np.full(len(chosen), start), np.full(len(chosen), stop)])
