"""The statistics of a regression that are measured, each a sum of one clipped vector for each row.

Their scales, coefficients and radius come from the synthetic pool. The pool's rows are clipped as
the real ones are, so clipping costs little bias when the two are compared.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from privnb.dp._core._calibration import Allowance
from privnb.dp._synthetic._preserve._design import DesignMatrices
from privnb.dp._synthetic._privacy_filter import PrivacyFilter

GRID = 2**16  # whole steps in the radius
_CHUNK = 2_048
_DEPENDENT = 1e-7
_NEWTON_STEPS = 30
_RIDGE = 1e-5  # keeps coefficients finite where terms separate the outcome
_HIDDEN_GAP = 0.25  # how far off the pool is taken to be, in what clipping hides
_FREE_NOISE = 0.2  # of a standard error


def _product(matrix: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """``matrix @ columns``. BLAS would round a column by its place among the others."""
    result = np.zeros((len(matrix), columns.shape[1]))
    for weights, cells in zip(matrix.T, columns, strict=True):
        result += weights[:, None] * cells
    return result


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(_product(np.ones((1, len(vectors))), vectors**2)[0])


def _whitening(columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A map to uncorrelated terms with a mean square of 1, leaving out those that others imply."""
    triangle = np.linalg.qr((columns * np.sqrt(weights)).T, mode="r")
    _, sizes, directions = np.linalg.svd(triangle, full_matrices=False)
    kept = sizes > _DEPENDENT * sizes.max()
    return directions[kept] / sizes[kept, None]


def _chance(log_odds: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(log_odds / 2)) / 2


def _fit_logistic(terms: np.ndarray, outcome: np.ndarray, weights: np.ndarray) -> np.ndarray:
    def loss(slopes: np.ndarray) -> float:
        odds = slopes @ terms
        return weights @ (np.logaddexp(0, odds) - outcome * odds) + _RIDGE * slopes @ slopes / 2

    slopes = np.zeros(len(terms))
    for _ in range(_NEWTON_STEPS):
        fitted = _chance(slopes @ terms)
        curvature = (terms * (weights * fitted * (1 - fitted))) @ terms.T
        score = terms @ (weights * (outcome - fitted)) - _RIDGE * slopes
        step = np.linalg.solve(curvature + _RIDGE * np.eye(len(terms)), score)
        if score @ step < 1e-10:
            break
        before = loss(slopes)
        while loss(slopes + step) > before:
            step /= 2
        slopes = slopes + step
    return slopes


@dataclass(frozen=True, repr=False)
class RowStatistic:
    """A vector for each row, made from its whitened terms and its residuals under ``slopes``.

    With ``mixing`` it is the score, terms times residuals, whose mean is 0 just when ``slopes`` are
    the rows' coefficients. Without, it holds all the second moments of terms and residuals.
    """

    basis: np.ndarray
    slopes: np.ndarray
    spreads: Any = 1.0
    mixing: np.ndarray | None = None
    centre: Any = 0.0
    radius: float = math.inf

    def _vectors(self, rows: DesignMatrices) -> tuple[np.ndarray, np.ndarray]:
        terms = _product(self.basis, rows.x)
        fitted = _product(self.slopes, terms)
        residuals = (rows.y - (_chance(fitted) if rows.logistic else fitted)) / self.spreads
        if self.mixing is None:
            both = np.vstack([terms, residuals])
            first, second = np.triu_indices(len(both))
            vectors = both[first] * both[second] * np.where(first == second, 0.5**0.5, 1)[:, None]
        else:
            vectors = _product(self.mixing, _scores(terms, residuals))
            if not rows.logistic:  # their spread decides the standard errors
                vectors = np.vstack([vectors, np.abs(residuals)])
        vectors -= self.centre
        lengths = _lengths(vectors)
        return vectors / np.maximum(lengths / self.radius, 1), lengths

    def chunks(self, rows: DesignMatrices) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The clipped vectors, and their lengths before clipping."""
        for start in range(0, max(len(rows.places), 1), _CHUNK):
            yield self._vectors(rows.take(slice(start, start + _CHUNK)))

    def of(self, rows: DesignMatrices) -> np.ndarray:
        return np.hstack([each.astype(np.float32) for each, _ in self.chunks(rows)])


def _scores(terms: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    return np.vstack([terms * each for each in residuals])


def fit_statistic(pool: DesignMatrices, weights: np.ndarray, score: bool) -> RowStatistic:
    """Fit the regression to the weighted pool, and scale the statistic to it. It is not clipped."""
    weights = weights / weights.sum()
    basis = _whitening(pool.x, weights)
    terms = basis @ pool.x
    if pool.logistic:
        slopes = np.array([_fit_logistic(terms, each, weights) for each in pool.y])
    else:
        slopes = (pool.y * weights) @ terms.T
    residuals = pool.y - (_chance(slopes @ terms) if pool.logistic else slopes @ terms)
    spreads = np.maximum(np.sqrt(residuals**2 @ weights), 1e-3)[:, None]
    mixing = None
    if score:  # a little of each term's own scale, for groups that the pool predicts too well
        scores = _scores(terms, residuals / spreads)
        sizes, directions = np.linalg.eigh((scores * weights) @ scores.T)
        mixing = directions.T / np.sqrt(np.maximum(sizes, 0) + 0.02)[:, None]
    return RowStatistic(basis, slopes, spreads, mixing)


def clip_statistic(
    statistic: RowStatistic, vectors: np.ndarray, weights: np.ndarray, rows: float, sigma: float
) -> tuple[RowStatistic, np.ndarray]:
    """Centre the pool's ``vectors``, and clip them at the radius with the least expected error.

    A wide radius costs noise, of ``sigma`` for each unit of it. A narrow one hides part of what the
    ``rows`` real rows hold.
    """
    weights = weights / weights.sum()
    centre = (vectors @ weights.astype(np.float32))[:, None]
    vectors = vectors - centre
    lengths = np.sqrt(np.einsum("ij,ij->j", vectors, vectors, dtype=float)) + 1e-9
    size, square = len(vectors), weights @ lengths**2

    def error(radius: float) -> float:
        seen = weights @ (lengths * np.minimum(lengths, radius)) / square
        hidden = weights @ np.maximum(lengths - radius, 0) ** 2 / rows
        noise = size * (radius * sigma / rows / seen) ** 2
        return noise + hidden + square * (_HIDDEN_GAP * (1 - seen)) ** 2

    # A pool that hardly varies must not clip away the evidence against it.
    usual = max(square, 1) ** 0.5
    radius = min(usual * np.geomspace(0.5, 30, 25), key=error)
    # The real tails may be longer than the pool's, so take any room that costs next to nothing.
    radius = float(max(radius, min(_FREE_NOISE * rows**0.5 / sigma, 30 * usual)))
    vectors /= np.maximum(lengths / radius, 1).astype(np.float32)
    return replace(statistic, centre=centre.astype(float), radius=radius), vectors


def to_grid(vectors: np.ndarray) -> np.ndarray:
    """Round columns of length at most 1 to whole steps, of length at most `GRID`.

    The length is checked in integers, so that the sensitivity rests on no rounding. A column that
    fails counts as 0.

    >>> to_grid(np.array([[0.6, 3.0, np.nan], [-0.8, 0.0, 0.0]]))
    array([[ 39321,      0,      0],
           [-52428,      0,      0]])
    """
    steps = np.trunc(np.clip(np.nan_to_num(vectors), -2, 2) * GRID).astype(np.int64)
    return steps * ((steps**2).sum(axis=0) <= GRID**2)


@np.errstate(all="ignore")
def measure_sum(
    statistic: RowStatistic,
    real: Iterable[DesignMatrices],
    accountant: PrivacyFilter,
    rho: Fraction,
    far: float = math.inf,
) -> tuple[np.ndarray, Any]:
    """Sum the real rows' vectors, and count instead those longer than ``far``, both with noise.

    A row is in the sum or in the count, so it moves the two together by at most `GRID` steps.
    """
    sums = np.zeros(len(statistic.centre) + 1, dtype=np.int64)
    for rows in real:
        for vectors, lengths in statistic.chunks(rows):
            extreme = lengths > far
            sums += to_grid(np.vstack([vectors / statistic.radius * ~extreme, extreme])).sum(axis=1)
    paid = accountant.split_off(rho)
    noise = Allowance(paid.left, gaussian=True, max_rows=paid.max_rows).noise(unit=GRID)
    noisy = noise.add_to(sums) / GRID
    return noisy[..., :-1] * statistic.radius, noisy[..., -1]
