"""The check of typed values and of weights, in plain pandas over the columns being returned.

Nothing here is shared with the code that writes them, so that one fault cannot hide in both.
"""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from privnb._data._values import point, value_text
from privnb.table._verify import InputColumn, group_numbers, number_values, require

_CLEARLY = 1.5  # times the gap that makes an outlier, so that rounding decides nothing


def _holdings(source: InputColumn) -> tuple[pd.DataFrame, pd.Index]:
    """Each ``value``'s place among the distinct values, with a ``person`` or a count ``n``."""
    places, values = number_values(source.values)
    table = pd.DataFrame({"value": places, "n": 1 if source.rows is None else source.rows})
    if source.people is not None:
        table = table.assign(person=source.people, n=(source.people >= 0) * 1).drop_duplicates()
    return table[table["value"] >= 0], values


def _as_numbers(values: pd.Index) -> np.ndarray:
    if isinstance(values, pd.DatetimeIndex | pd.TimedeltaIndex):
        return values.asi8 * (np.timedelta64(1, values.unit) / np.timedelta64(1, "ns"))
    if values.dtype.kind in "iuf":
        return values.to_numpy(dtype=float)
    return np.array([(point(value_text(value)) or (0, np.nan))[1] for value in values], float)


def _check_top(table: pd.DataFrame, shown: np.ndarray, k: int, fault: str) -> None:
    """If under k people lie far above all others, nothing may be released from above those."""
    table = table.sort_values("number", ascending=False)
    new = table["n"].where(~table["person"].duplicated(), 0) if "person" in table else table["n"]
    people, holdings = new.cumsum().to_numpy()[:-1], table["n"].cumsum().to_numpy()[:-1]
    halves = table["number"].to_numpy() / 2
    apart = (halves[:-1] - halves[1:]) / _CLEARLY > halves[1:] - halves[-1]
    rest = 2 * halves[1:][apart & (people < k) & (2 * holdings < table["n"].sum())]
    if len(rest):
        require((shown <= rest[-1] + 1e-6 * abs(rest[-1])).all(), fault)


def check_typed_values(column: pd.Series, source: InputColumn, k: int, *, averaged: bool) -> None:
    """Raise ``CheckFailed`` if a typed column shows a rare value, or an outlier moves its means.

    A mean is nobody's value, even where someone happens to have the same.
    """
    table, values = _holdings(source)
    shown = number_values(column)[1]
    if not averaged:
        holders = np.bincount(table["value"], table["n"], len(values))
        rare = {*values[holders < k].tolist()} - {"(rare)"}
        fault = f"a value of {column.name!r} that fewer than {k} people hold"
        require(rare.isdisjoint(shown.tolist()), fault)
        return
    numbers, means = _as_numbers(values), _as_numbers(shown)
    require(not np.isnan(numbers).any(), f"means of {column.name!r}, which has none")
    table = table.assign(number=numbers[table["value"]])
    table, means = table[np.isfinite(table["number"])], means[np.isfinite(means)]
    fault = f"a mean of {column.name!r} that gives an outlier away"
    for sign in (1, -1) if len(table) else ():
        _check_top(table.assign(number=sign * table["number"]), sign * means, k, fault)


def check_class_weights(
    release: pd.DataFrame,
    qi: Sequence[Hashable],
    weights: pd.Series,
    total: float,
    rows: np.ndarray | None = None,
) -> None:
    """Raise ``CheckFailed`` unless each class has one weight, and they add up to ``total``."""
    table = pd.DataFrame(
        {"weight": weights.to_numpy(dtype=float), "n": 1 if rows is None else rows}
    )
    by_class = table.groupby(group_numbers(release, qi))
    require((by_class["weight"].nunique() == 1).all(), "weights that differ within a class")
    rounding = by_class["n"].sum().max() if weights.dtype.kind in "iu" else 0
    error = abs((table["weight"] * table["n"]).sum() - total)
    require(error <= rounding + 1e-3 * total, "weights that lost their total")
