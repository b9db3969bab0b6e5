"""The codes and measures of events: nothing is shown that marks fewer than k people."""

import numpy as np
import pandas as pd
import pyarrow as pa

from privnb._data._texts import distinct_texts, matching
from privnb.study._release._columns._cells import count_holders, distinct_pairs, texts_at
from privnb.study._release._treatment import RARE
from privnb.study._structure._quantities import read_quantities

# A record bill is data, and a blank would mark its row as well. What lies this far out is a slip.
_SPREADS = 100
_CLOCK = r"^\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?$"
_YES_OR_NO = [{"true", "false"}, {"0", "1"}, {"yes", "no"}, {"y", "n"}, {"t", "f"}]


def pool_codes(column: pd.Series, people: np.ndarray, k: int) -> tuple[pd.Series, np.ndarray]:
    """Replace what fewer than k people have by ``(rare)``, and say in which rows.

    A description is pooled by the same count as its code, so one cannot spell out the other.

    >>> pool_codes(pd.Series([7, 7, 8, 8]), np.array([0, 1, 2, 2]), 2)[0].tolist()
    ['7', '7', '(rare)', '(rare)']
    """
    codes, texts = distinct_texts(column)
    rare = count_holders(codes, len(texts), people) < k
    if rare.any() and len(texts) == 2 and {t.lower() for t in texts.to_pylist()} in _YES_OR_NO:
        rare[:] = True  # what is not "no" would be "yes"
    pooled = np.append(rare, False)[codes]
    if not pooled.any() and column.dtype.kind in "biufm":
        return column, pooled
    labels = pa.concat_arrays([texts, pa.array([RARE], texts.type)])
    return texts_at(labels, np.where(pooled, len(texts), codes)), pooled


def spelling_out(column: pd.Series, code: pd.Series, people: np.ndarray, k: int) -> np.ndarray:
    """The rows whose value few people have, if each code has its own, as with a list price."""
    values, distinct = distinct_texts(column)
    codes, labels = distinct_texts(code)
    repeats = np.count_nonzero((values >= 0) & (codes >= 0))
    if len(distinct) <= 2 * len(labels):
        of_code = distinct_pairs(codes, values)[0]
        used = len(np.unique(of_code))
        if len(of_code) - used <= 0.1 * (repeats - used) and repeats > used:
            return np.append(count_holders(values, len(distinct), people) < k, False)[values]
    return np.zeros(len(column), bool)


def treat_measure(column: pd.Series, people: np.ndarray, k: int) -> tuple[pd.Series, np.ndarray]:
    """The column, and the rows to hide. Words among numbers, such as ``<5``, count as codes."""
    if column.dtype.kind in "biufm":
        return column, find_extremes(column, people, k)
    codes, texts = distinct_texts(column)
    cells = pd.Series([*texts.to_pylist(), None], dtype=object)
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(float)
    bare = ~np.isnan(numbers)
    numbers = np.where(bare, numbers, read_quantities(cells.mask(bare)))
    extreme = find_extremes(pd.Series(numbers[codes]), people, k)
    if bare[:-1].all():
        return pd.Series(numbers[codes]), extreme
    words = np.isnan(numbers[:-1])
    rare = words & ~matching(texts, _CLOCK) & (count_holders(codes, len(texts), people) < k)
    return texts_at(texts, codes), extreme | np.append(rare, False)[codes]


def find_extremes(column: pd.Series, people: np.ndarray, k: int) -> np.ndarray:
    """The rows that lie far beyond the values which k people reach, as a phone number among fees.

    >>> find_extremes(pd.Series([10, 12, 15, 19, 5550104477]), np.arange(5), 2).tolist()
    [False, False, False, False, True]
    """
    numbers = column.dt.total_seconds() if column.dtype.kind == "m" else column
    values = numbers.to_numpy(float, na_value=np.nan)
    known = np.isfinite(values)
    ends = []
    for sign in (1, -1):
        furthest = np.full(people.max(initial=0) + 1, -np.inf)
        np.maximum.at(furthest, people[known], sign * values[known])
        reached = np.sort(furthest[np.isfinite(furthest)])
        if len(reached) < k:
            return known
        ends.append(sign * reached[-k])
    low, high = sorted(ends)
    # Among a handful of people the two ends are close, though no value stands out.
    if len(reached) < 4 * k and known.any():
        low, high = (
            min(low, np.quantile(values[known], 0.25)),
            max(high, np.quantile(values[known], 0.75)),
        )
    margin = _SPREADS * (high - low)
    return known & ((values > high + margin) | (values < low - margin))


def blank_out(column: pd.Series, rows: np.ndarray) -> pd.Series:
    """Make cells missing, and keep whole numbers whole."""
    if not rows.any():
        return column
    return (column.convert_dtypes() if column.dtype.kind in "biu" else column).mask(rows)
