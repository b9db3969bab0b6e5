"""Least squares and logistic regression that say which coefficients the rows cannot settle.

The figures are statsmodels' own, as the tests check. It is not called because it gives a number
for a collinear or separated term too, and takes minutes and gigabytes over a million rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from privnb._reporting._progress import Progress

_CHUNK = 10_000
_DEPENDENT = 1e-9  # what is left of a column of length 1 that others explain
_MOST_STEPS = 100
_SETTLED = 1e-7
_RUNNING_AWAY = 0.05


@dataclass(frozen=True, eq=False)
class Fit:
    """Coefficients and their standard errors, both NaN where the rows do not determine them.

    ``freedom`` is that of the t distribution of an estimate. ``separated`` counts the rows whose
    outcome some terms predict perfectly, which say nothing about the other terms.
    """

    estimates: np.ndarray
    errors: np.ndarray
    freedom: float = np.inf
    separated: int = 0


def no_fit(terms: int) -> Fit:
    return Fit(np.full(terms, np.nan), np.full(terms, np.nan))


def _chunks(rows: int) -> Iterator[slice]:
    return (slice(start, start + _CHUNK) for start in range(0, rows, _CHUNK))


def _whiten(design: np.ndarray, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """A map to orthonormal columns, and which coefficients have only one solution."""
    triangle: Any = np.zeros((0, design.shape[1]))
    for rows in _chunks(len(design)):
        triangle = np.linalg.qr(np.vstack([triangle, design[rows]]), mode="r")
        progress.advance()
    lengths = np.linalg.norm(triangle, axis=0)
    lengths[lengths == 0] = 1
    _, sizes, directions = np.linalg.svd(triangle / lengths)
    rank = np.count_nonzero(sizes > _DEPENDENT)
    determined = np.linalg.norm(directions[rank:], axis=0) < 1e-6
    return directions[:rank].T / sizes[:rank] / lengths[:, None], determined


def _gram(basis: np.ndarray, weights: np.ndarray) -> np.ndarray:
    parts = (basis[rows] * np.sqrt(weights[rows, None]) for rows in _chunks(len(basis)))
    return sum((part.T @ part for part in parts), np.zeros((basis.shape[1],) * 2))


def _newton(
    basis: np.ndarray, outcome: np.ndarray, weights: np.ndarray, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """Maximise the logistic likelihood. Also mark the rows whose odds grow without end."""
    from scipy.special import expit

    def loss(odds: np.ndarray) -> float:
        return float(weights @ (np.logaddexp(0, odds) - outcome * odds))

    solution, odds = np.zeros(basis.shape[1]), np.zeros(len(basis))
    least = loss(odds)
    for _ in range(_MOST_STEPS):
        chance = expit(odds)
        slope = (weights * (outcome - chance)) @ basis
        step = np.linalg.lstsq(_gram(basis, weights * chance * (1 - chance)), slope, 1e-15)[0]
        move, size = basis @ step, 1.0
        if slope @ step < _SETTLED:
            break
        while (tried := loss(odds + size * move)) > least * (1 + 1e-12) and size > 1e-6:
            size /= 2
        solution, odds, least = solution + size * step, odds + size * move, tried
        progress.advance()
    return solution + step, np.abs(move) > _RUNNING_AWAY


def fit(
    design: np.ndarray,
    outcome: np.ndarray,
    weights: np.ndarray | None,
    logistic: bool,
    progress: Progress,
) -> Fit:
    """Fit one regression. Sampling ``weights`` get sandwich errors, whatever their scale.

    >>> line = np.array([[1.0, 0, 0], [1, 1, 0], [1, 2, 0], [1, 3, 0]])
    >>> fit(line, np.array([1.0, 3, 5, 7]), None, False, Progress("")).estimates.round(6)
    array([ 1.,  2., nan])
    """
    from scipy.special import expit

    if not len(design):
        return no_fit(design.shape[1])
    whitening, determined = _whiten(design, progress)
    rows, rank = len(design), whitening.shape[1]
    if not 0 < rank < rows:
        return no_fit(design.shape[1])
    basis = design @ whitening
    scaled = np.ones(rows) if weights is None else weights / weights.mean()
    if logistic:
        solution, separated = _newton(basis, outcome, scaled, progress)
        if separated.any():
            del basis
            rest = ~separated
            kept = None if weights is None else weights[rest]
            found = fit(design[rest], outcome[rest], kept, logistic, progress)
            return replace(found, separated=found.separated + int(separated.sum()))
        chance = expit(basis @ solution)
        bread = np.linalg.pinv(_gram(basis, scaled * chance * (1 - chance)))
        residuals, dispersion = outcome - chance, 1.0
    else:
        bread = np.linalg.inv(_gram(basis, scaled))
        solution = bread @ ((scaled * outcome) @ basis)
        # The floor keeps rounding errors from making a term significant, where a fit is exact.
        residuals = np.maximum(np.abs(outcome - basis @ solution), 1e-9 * np.abs(outcome).mean())
        dispersion = residuals @ residuals / (rows - rank)
    if weights is None:
        covariance = bread * dispersion
    else:
        covariance = bread @ _gram(basis, (scaled * residuals) ** 2) @ bread
        covariance *= 1 if logistic else rows / (rows - rank)
    errors = np.sqrt(np.maximum(np.sum(whitening @ covariance * whitening, axis=1), 0))
    return Fit(
        np.where(determined, whitening @ solution, np.nan),
        np.where(determined, errors, np.nan),
        np.inf if logistic else rows - rank,
    )
