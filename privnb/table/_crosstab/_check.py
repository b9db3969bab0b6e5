"""The check of a table before it is returned: the attack, on the published figures."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from privnb._reporting._notices import count_of
from privnb.errors import CheckFailed, InputError
from privnb.table._attacks._crosstab._attack import crosstab_attack
from privnb.table._attacks._crosstab._bounds import find_bounds
from privnb.table._attacks._crosstab._equations import table_equations
from privnb.table._attacks._crosstab._propagation import Contradiction, LinearSystem
from privnb.table._crosstab._labels import TOTAL
from privnb.table._crosstab._request import COUNT, SUM

_SOLVER_ERROR = 1e-9  # of the largest sum
_SHORTFALL = 1e-5  # of the doubt
_SCALE = 2.0**17


@dataclass(frozen=True)
class Doubt:
    """By row of the table: the ``true`` figure, and how far either way a reader's must range."""

    true: np.ndarray
    below: np.ndarray
    above: np.ndarray


def _by_attack(data: pd.DataFrame, codes: np.ndarray) -> dict[str, np.ndarray]:
    """Labels go in as codes, so that none can be mistaken for a total or a mark."""
    by = [f"column {at}" for at in range(codes.shape[1])]
    labels = pd.DataFrame(codes, columns=by).map(lambda code: TOTAL if code < 0 else f"c{code}")
    figures = {name: data[name].astype(float) for name in (COUNT, SUM) if name in data}
    found = labels.merge(crosstab_attack(labels.assign(**figures), by).intervals, "left", on=by)
    ends = {COUNT: ["low", "high"], SUM: ["sum_low", "sum_high"]}
    return {name: found[ends[name]].to_numpy(float).T for name in figures}


def _by_informed_attack(
    data: pd.DataFrame, codes: np.ndarray, name: str, doubt: Doubt
) -> np.ndarray:
    """The attack's equations and solver, for what it cannot tell from the table.

    That is that hidden sums may be negative, and how far people who are in several cells may make
    counts exceed their totals.
    """
    from scipy.sparse import block_array, csr_array, eye_array

    equations = table_equations(
        codes, list(codes.max(axis=0) + 1), data[COUNT].eq(0).fillna(False).to_numpy(bool)
    )
    matrix, cells, whole = equations.matrix, equations.cell_of, name == COUNT
    unit = 1.0 if whole else max(np.abs(doubt.true).max(), 1e-300) / _SCALE
    shown = data[name].to_numpy(float, na_value=np.nan) / unit
    floor = 0 if doubt.true.min() >= 0 else -np.inf
    low, high = np.full(matrix.shape[1], float(floor)), np.full(matrix.shape[1], np.inf)
    low[cells] = np.where(np.isnan(shown), 1 if whole else floor, shown)
    high[cells] = np.where(np.isnan(shown), np.inf, shown)
    if whole:
        true = np.full(matrix.shape[1], np.nan)
        true[cells] = doubt.true
        overlap = np.nan_to_num(matrix @ true, nan=np.inf)
        line, part = (matrix > 0).nonzero()
        line, part = line[overlap[line] > 0], part[overlap[line] > 0]
        cell = eye_array(len(true), format="csr")
        gaps = cell[equations.total_of[line]] - cell[part]
        blocks = [[matrix, -eye_array(len(overlap)), None], [gaps, None, -eye_array(len(part))]]
        matrix = csr_array(block_array(blocks))
        low = np.append(low, np.zeros(matrix.shape[0]))
        high = np.concatenate([high, overlap, np.full(len(part), np.inf)])
    rows, terms = map(np.arange, matrix.shape)
    system = LinearSystem(matrix, np.zeros(len(rows)), low, high, whole, rows, terms)
    bounds = find_bounds(system, np.isin(terms, cells[doubt.below + doubt.above > 0]))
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
    data: pd.DataFrame,
    by: Sequence[Hashable],
    threshold: int,
    doubts: dict[str, Doubt],
    *,
    adds_up: bool,
) -> None:
    """Raise `CheckFailed` if a figure is wrong or small, or if a reader can narrow a primary."""
    labels = data.iloc[:, : len(by)].to_numpy(object)
    codes = np.column_stack(
        [
            pd.factorize(np.array([None if each == TOTAL else ascii(each) for each in column]))[0]
            for column in labels.T
        ]
    )
    faults = int(data[COUNT].between(1, threshold - 1).sum())
    try:
        if not data[COUNT].isna().any():
            ends = dict.fromkeys(doubts, np.zeros((2, len(data))))
        elif adds_up and all(doubt.true.min() >= 0 for doubt in doubts.values()):
            ends = _by_attack(data, codes)
        else:
            ends = {n: _by_informed_attack(data, codes, n, doubt) for n, doubt in doubts.items()}
    except (Contradiction, InputError):
        problem = "its attack could not be completed"
    else:
        faults += sum(_faults(data, name, doubt, ends[name]) for name, doubt in doubts.items())
        if not faults:
            return
        problem = f"{count_of(faults, 'cell')} failed its check"
    raise CheckFailed(f"The table was withheld, as {problem}. This is a fault in privnb.")
