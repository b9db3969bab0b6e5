"""The check of a table before it is returned: the attack, on the published figures."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from privnb._reporting._notices import count_of
from privnb.errors import CheckFailed, InputError
from privnb.table._attacks._crosstab._bounds import find_bounds
from privnb.table._attacks._crosstab._equations import table_equations, with_overlaps
from privnb.table._attacks._crosstab._propagation import Contradiction, LinearSystem
from privnb.table._crosstab._labels import TOTAL
from privnb.table._crosstab._request import COUNT

_SOLVER_ERROR = 1e-9  # of the largest sum
_SHORTFALL = 1e-5  # of the doubt
_SCALE = 2.0**17


@dataclass(frozen=True)
class Doubt:
    """By row of the table: the ``true`` figure, and how far either way a reader's must range.

    The reader knows that it is at least ``floor``.
    """

    true: np.ndarray
    below: np.ndarray
    above: np.ndarray
    floor: np.ndarray


def _attack(data: pd.DataFrame, name: str, doubt: Doubt, *, adds_up: bool) -> np.ndarray | None:
    """The least and most of each guarded figure, or None if they may be wider than the truth.

    These are the equations and solver of `crosstab_attack`, for a reader who also knows our rules.
    """
    labels = data.iloc[:, : data.columns.get_loc(COUNT)].to_numpy(object)
    texts = [[None if each == TOTAL else ascii(each) for each in column] for column in labels.T]
    codes = np.column_stack([pd.factorize(np.array(column, object))[0] for column in texts])
    is_zero = data[COUNT].eq(0).fillna(False).to_numpy(bool)
    equations = table_equations(codes, list(codes.max(axis=0) + 1), is_zero)
    cells, size, whole = equations.cell_of, equations.matrix.shape[1], name == COUNT
    unit = 1.0 if whole else max(np.abs(doubt.true).max(), 1e-300) / _SCALE
    shown = data[name].to_numpy(float, na_value=np.nan) / unit
    low, high = np.full(size, min(doubt.floor.min(), 0.0)), np.full(size, np.inf)
    low[cells] = np.where(np.isnan(shown), doubt.floor, shown)
    high[cells] = np.where(np.isnan(shown), np.inf, shown)
    if whole and not adds_up:  # the reader knows how far at most each line exceeds its total
        counts = np.full(size, np.nan)
        counts[cells] = doubt.true
        excess = np.nan_to_num(equations.matrix @ counts, nan=np.inf)
        equations = with_overlaps(equations, excess > 0)
        more = (0, len(equations.codes) - size)
        low, high = np.pad(low, more), np.pad(high, more, constant_values=np.inf)
        high[size : size + (excess > 0).sum()] = excess[excess > 0]
    rows, terms = map(np.arange, equations.matrix.shape)
    system = LinearSystem(equations.matrix, np.zeros(len(rows)), low, high, whole, rows, terms)
    wanted = np.isin(terms, cells[doubt.below + doubt.above > 0])
    try:
        bounds = find_bounds(system, wanted)
    except (Contradiction, InputError):
        return None
    if bounds.fractional or not equations.complete:
        return None
    return np.array([bounds.low[cells], bounds.high[cells]]) * unit


def _faults(data: pd.DataFrame, name: str, doubt: Doubt, ends: np.ndarray) -> int:
    error = 0 if name == COUNT else _SOLVER_ERROR * np.abs(doubt.true).max()
    error += _SHORTFALL * np.maximum(doubt.below, doubt.above)
    shown = data[name].to_numpy(float, na_value=np.nan)
    guarded = doubt.below + doubt.above > 0
    low, high = ends
    wide = (low <= doubt.true - doubt.below + error) & (high >= doubt.true + doubt.above - error)
    return int(np.where(np.isnan(shown), guarded & ~wide, guarded | (shown != doubt.true)).sum())


def check_crosstab(
    data: pd.DataFrame, threshold: int, doubts: dict[str, Doubt], *, adds_up: bool
) -> None:
    """Raise `CheckFailed` if a figure is wrong or small, or if a reader can narrow a primary."""
    faults = int(data[COUNT].between(1, threshold - 1).sum())
    for name, doubt in doubts.items():
        if (ends := _attack(data, name, doubt, adds_up=adds_up)) is None:
            raise CheckFailed(
                "The table was withheld, as its attack could not be completed. Group a column's "
                "labels, or ask for fewer columns."
            )
        faults += _faults(data, name, doubt, ends)
    if faults:
        raise CheckFailed(
            f"The table was withheld, as {count_of(faults, 'cell')} failed its check. This is a "
            "fault in privnb."
        )
