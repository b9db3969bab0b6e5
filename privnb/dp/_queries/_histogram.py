"""A private histogram: a count by bin, or by value."""

import itertools
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import as_float, check_column, check_count
from privnb.dp._core._bounds import Bounds, check_bounds
from privnb.dp._core._budget import Budget
from privnb.dp._core._calibration import Allowance
from privnb.dp._core._replay import Answer
from privnb.dp._core._tokens import is_number
from privnb.dp._queries._answers import answer_query, find_bounds, make_aggregator
from privnb.dp._queries._execution import frame_answer, key_columns, pay_for_answer
from privnb.dp._queries._query import (
    DEFAULT_CONFIDENCE,
    FIGURES,
    Query,
    QueryRequest,
    as_table,
    check_query,
)
from privnb.dp._queries._rows import KeepRows
from privnb.dp._queries._wording import spell_bounds, spent_notice
from privnb.errors import InputError

_DEFAULT_BINS = 16  # bounds that are found are powers of two, so the edges come out round
_MOST_BINS = 1_000_000


def _even_edges(bounds: Bounds, bins: int) -> tuple[float, ...]:
    return tuple(np.unique(np.linspace(*bounds, bins + 1)).tolist())


def _check_bins(bins: Any, bounds: Any, column: Hashable) -> int | tuple[float, ...]:
    """The edges, or the number of bins if the bounds are still to be found."""
    if isinstance(bins, Iterable) and not isinstance(bins, str):
        edges = tuple(map(as_float, itertools.islice(bins, _MOST_BINS + 2)))
        rising = all(left < right for left, right in itertools.pairwise(edges))
        if not (rising and 2 <= len(edges) <= _MOST_BINS + 1 and bounds is None):
            raise InputError(
                "A list of bins must hold two or more rising edges, such as [0, 18, 65, 120], "
                "and takes the place of bounds=."
            )
        return edges
    count = check_count(_DEFAULT_BINS if bins is None else bins, "bins")
    if count > _MOST_BINS:
        raise InputError(f"bins can be at most {_MOST_BINS:,}. Try bins=50.")
    if isinstance(bounds, Mapping):
        if column not in bounds:
            raise InputError(f"bounds has no range for {column!r}. Pass bounds=(low, high).")
        bounds = bounds[column]
    return count if bounds is None else _even_edges(check_bounds(bounds), count)


def _count_in_bins(
    table: Any, query: Query, edges: tuple[float, ...], allowance: Allowance | None = None
) -> Answer:
    keys = tuple((("bin", *ends),) for ends in itertools.pairwise(edges))
    selection = replace(query.selection, keys=keys, edges=edges)
    return answer_query(replace(query, selection=selection), table, allowance)


def _find_bins_and_count(table: Any, query: Query, bins: int) -> Answer:
    (column,), half = query.selection.by, query.allowance.split(2)
    values = make_aggregator(table, replace(query.selection, by=(), keys=((),), columns=(column,)))
    view = KeepRows((query.max_rows or 1) * (query.max_groups or 1))
    ranges = find_bounds(values, view, [column], half, 1 - query.confidence)
    spent = spent_notice(Fraction(1, 2), "bounds")
    if not ranges:
        advice = "Too few values stood out from the noise. Pass bounds=(low, high), or raise eps."
        return Answer([], np.empty((0, 3)), [spent, advice])
    bounds, _ = ranges[column]  # nothing is cut off, as the end bins take what lies beyond
    found = _count_in_bins(table, query, _even_edges(bounds, bins), half)
    notice = f"Found {spell_bounds(bounds)}; pass bounds= to choose them."
    return replace(found, notices=[spent, notice, *found.notices])


def _check_binning(
    dtype: Any, column: Hashable, bins: Any, bounds: Any, keys: Any
) -> int | tuple[float, ...] | None:
    """Return the edges or the number of bins, or None if the column is counted by value."""
    asked = bins is not None or bounds is not None
    if asked and (keys is not None or not is_number(dtype)):
        raise InputError(
            "bins= and bounds= cut a column of numbers into ranges, and cannot go with keys=. "
            f"Leave them out to count {column!r}, of type {dtype.name}, by value."
        )
    by_value = keys is not None or not is_number(dtype) or (dtype.kind == "b" and not asked)
    return None if by_value else _check_bins(bins, bounds, column)


def histogram(
    data: Any,
    eps: float,
    column: Hashable | None = None,
    *,
    bins: int | Iterable[float] | None = None,
    bounds: Any = None,
    keys: Any = None,
    person: Hashable | None = None,
    max_rows: int | None = None,
    max_groups: int | None = None,
    delta: float | None = None,
    confidence: float = DEFAULT_CONFIDENCE,
    budget: Budget | None = None,
    name: str | None = None,
) -> pd.DataFrame:
    """Count the rows in each range or value of a column, with eps-differential privacy.

    A row falls in one bar, so all the bars together cost ``eps``, however many there are. What
    `laplace` does not cover, this does not. See Dwork and Roth (2014), "The algorithmic foundations
    of differential privacy", example 3.2.

    Parameters
    ----------
    column : numbers are cut into bins; any other column, or one with ``keys``, is counted by value.
    bins, bounds : a list of edges, or that many equal parts of ``bounds`` (16 by default). The end
        bins take what lies beyond them, and missing values are left out. With neither edges nor
        bounds, half of ``eps`` is spent on finding bounds.
    data, eps, keys, person, max_rows, max_groups, delta, confidence, budget, name : as in
        `laplace`, with a bar for a group.

    Returns
    -------
    One row for each bar: the column, ``estimate``, ``low`` and ``high``.

    Examples
    --------
    >>> ages = pd.Series([12, 40, 40, 70] * 1000, name="age")
    >>> ages.priv.histogram(1.0, bins=[0, 18, 65, 120])[["age", "estimate"]].round(-2)
                 age  estimate
    0    [0.0, 18.0)    1000.0
    1   [18.0, 65.0)    2000.0
    2  [65.0, 120.0)    1000.0
    """
    table, schema, _ = as_table(data, person)
    if column is None and len(schema.columns) != 1:
        raise InputError("Name the column to count, as in df.priv.histogram(1.0, 'age').")
    column = check_column(schema, schema.columns[0] if column is None else column, "column")
    dtype = schema[column].dtype
    binning = _check_binning(dtype, column, bins, bounds, keys)
    if keys is None and dtype.kind == "b":  # the type lists its values, so none is withheld
        keys = [False, True] if isinstance(dtype, np.dtype) else [False, True, None]
    groups = keys if binning is None else [0]  # bins are public groups, and are filled in below
    settings = person, max_rows, max_groups, confidence, budget, name
    request = QueryRequest(eps, delta, "count", None, [column], None, groups, *settings)
    query = check_query(schema, request, series=False, reserved=FIGURES)

    def measure() -> Answer:
        if binning is None:
            return answer_query(query, table)
        if isinstance(binning, int):
            return _find_bins_and_count(table, query, binning)
        return _count_in_bins(table, query, binning)

    description = f"histogram of {column!r}"
    found = pay_for_answer(query, measure, description, function="histogram", bins=binning)
    if binning is None:
        return frame_answer(query, key_columns(query, found, schema), found)
    ends = np.array([token[1:] for (token,) in found.keys], float).reshape(-1, 2)
    bars = pd.Series(pd.IntervalIndex.from_arrays(*ends.T, "left"))
    return frame_answer(query, {column: bars}, found)
