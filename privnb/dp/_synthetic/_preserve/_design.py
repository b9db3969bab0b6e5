"""A formula's terms as a matrix, with levels and scales that come from synthetic rows alone.

Only the space that the terms span decides a fit, so every level has its indicator and codings are
ignored. Matrices here have a row for each term and a column for each of the table's rows.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from privnb._data._formula import Formula
from privnb.dp._synthetic._preserve._terms import EvaluatedRows

MOST_TERMS = 100
_MOST_OUTCOMES = 8
_LARGEST = 1e100  # its square is finite
_FARTHEST = 1e6  # standard deviations


@dataclass(frozen=True)
class DesignColumn:
    """The product of some expressions' ``numbers``, in the rows that have these ``levels``."""

    numbers: tuple[str, ...]
    levels: tuple[tuple[str, int], ...] = ()


def _codes_among(cells: np.ndarray, levels: Mapping[Any, int]) -> np.ndarray:
    """By a dictionary: how pandas matches text can depend on the other rows."""
    return np.array([levels.get(cell, -1) for cell in cells.tolist()], dtype=np.int32)


@dataclass(frozen=True, repr=False)
class DesignMatrices:
    """``x`` and ``y`` for the table's rows at ``places``. ``logistic`` outcomes are 0 or 1."""

    x: np.ndarray
    y: np.ndarray
    places: np.ndarray
    logistic: bool

    def take(self, rows: slice) -> "DesignMatrices":
        return replace(self, x=self.x[:, rows], y=self.y[:, rows], places=self.places[rows])


@dataclass(frozen=True, repr=False)
class PoolDesign:
    """The outcomes' columns, then the terms'. ``left_out`` counts those that found no room."""

    levels: Mapping[str, Mapping[Any, int]]
    columns: Sequence[DesignColumn]
    outcomes: int
    logistic: bool
    left_out: int
    centres: Any = 0.0
    spreads: Any = 1.0

    @np.errstate(all="ignore")
    def _cells(self, rows: EvaluatedRows) -> tuple[np.ndarray, np.ndarray]:
        codes = {
            code: _codes_among(rows.values[code].cells, each) for code, each in self.levels.items()
        }
        places = np.flatnonzero(np.all([rows.usable, *(each >= 0 for each in codes.values())], 0))
        matrix = np.ones((len(self.columns), len(places)))
        for cells, column in zip(matrix, self.columns, strict=True):
            for code in column.numbers:
                cells[:] = np.clip(cells * rows.values[code].cells[places], -_LARGEST, _LARGEST)
            for code, level in column.levels:
                cells *= codes[code][places] == level
        return matrix, places

    @np.errstate(all="ignore")
    def matrices(self, rows: EvaluatedRows) -> DesignMatrices:
        """Always finite. A row with a level that the pool lacks is left out, as if blank."""
        cells, places = self._cells(rows)
        cells = np.clip((cells - self.centres) / self.spreads, -_FARTHEST, _FARTHEST)
        return DesignMatrices(cells[self.outcomes :], cells[: self.outcomes], places, self.logistic)


def _combinations(
    term: Sequence[str], codes: Mapping[str, np.ndarray], size: int
) -> list[tuple[int, DesignColumn]]:
    """A term's columns, each with the number of the pool's rows that it covers; most first."""
    numbers = tuple(code for code in term if code not in codes)
    labels = [code for code in term if code in codes]
    if not labels:
        return [(size, DesignColumn(numbers))]
    counts = pd.DataFrame({code: codes[code] for code in labels}).value_counts()
    return [
        (count, DesignColumn(numbers, tuple(zip(labels, levels, strict=True))))
        for levels, count in counts.items()
    ]


def plan_design(formula: Formula, pool: EvaluatedRows) -> PoolDesign | None:
    """Take the levels and scales from synthetic rows. None if their outcome does not vary."""
    cells = {code: each.cells[pool.usable] for code, each in pool.values.items()}
    distinct = len(set(cells[formula.outcome].tolist()))
    if distinct < 2:
        return None
    logistic = pool.values[formula.outcome].labels or distinct == 2
    labels = [code for code in formula.factors if pool.values[code].labels]
    levels = {
        code: {level: at for at, level in enumerate(dict.fromkeys(cells[code].tolist()))}
        for code in labels + [formula.outcome] * logistic
    }
    codes = {code: _codes_among(cells[code], each) for code, each in levels.items()}
    size = int(pool.usable.sum())
    outcomes = [column for _, column in _combinations([formula.outcome], codes, size)]
    outcomes = outcomes[1:] if distinct == 2 else outcomes[:_MOST_OUTCOMES]
    found = [each for term in formula.terms for each in _combinations(term, codes, size)]
    terms = [column for _, column in sorted(found, key=lambda each: -each[0])]
    room = MOST_TERMS // len(outcomes)
    columns = [*outcomes, *terms[:room]]
    design = PoolDesign(levels, columns, len(outcomes), logistic, len(terms[room:]))

    matrix, _ = design._cells(pool)
    varies = np.ptp(matrix, axis=1, keepdims=True) > 0
    varies[: len(outcomes)] &= not logistic
    # Without an intercept, a shift would change the model.
    centres = matrix.mean(axis=1, keepdims=True) * (varies & (() in formula.terms))
    spreads = np.sqrt(np.mean((matrix - centres) ** 2, axis=1, keepdims=True))
    return replace(design, centres=centres, spreads=np.where(varies & (spreads > 0), spreads, 1))
