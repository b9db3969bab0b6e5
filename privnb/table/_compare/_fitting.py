"""Fit a regression with statsmodels, and say which coefficients the rows cannot settle.

statsmodels gives a number for a collinear or separated term too, so it is handed an orthonormal
basis of the terms, and only the coefficients that have one solution are mapped back.
"""

import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from privnb._reporting._progress import Progress

_CHUNK = 10_000
_DEPENDENT = 1e-9  # what is left of a column of length 1 that others explain
_MOST_STEPS = 25
_SETTLED = 1e-3  # the slope of the log likelihood
_CERTAIN = 1e-7  # a fitted chance this near to the outcome may be on its way there


@dataclass(frozen=True, eq=False)
class Sample:
    """How a table's rows were drawn: their weights, and a code for each row's cluster."""

    weights: np.ndarray
    is_weighted: bool = False
    clusters: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> "Sample":
        clusters = None if self.clusters is None else pd.factorize(self.clusters[rows])[0]
        return Sample(self.weights[rows], self.is_weighted, clusters)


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


def _triangle(design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The R of a QR decomposition with columns of length 1 or 0, and what they were divided by."""
    triangle: Any = np.zeros((0, design.shape[1]))
    for start in range(0, len(design), _CHUNK):
        triangle = np.linalg.qr(np.vstack([triangle, design[start : start + _CHUNK]]), mode="r")
    lengths = np.linalg.norm(triangle, axis=0)
    lengths[lengths == 0] = 1
    return triangle / lengths, lengths


def find_redundant(design: np.ndarray) -> np.ndarray:
    """Mark the terms that have rows and repeat earlier terms, which R and Stata leave out.

    >>> find_redundant(np.array([[1.0, 0, 0, 1], [1, 1, 0, 0], [1, 1, 0, 0]])).tolist()
    [False, False, False, True]
    """
    triangle, _ = _triangle(design)
    redundant = np.zeros(design.shape[1], dtype=bool)
    for at in np.flatnonzero(triangle.any(axis=0)):
        length = np.linalg.norm(rest := triangle[:, at])
        redundant[at] = length < _DEPENDENT
        if not redundant[at]:
            triangle[:, at + 1 :] -= np.outer(rest, rest @ triangle[:, at + 1 :]) / length**2
    return redundant


def _whiten(design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A map to orthonormal columns, and which coefficients have only one solution."""
    triangle, lengths = _triangle(design)
    _, sizes, directions = np.linalg.svd(triangle)
    rank = np.count_nonzero(sizes > _DEPENDENT)
    determined = np.linalg.norm(directions[rank:], axis=0) < 1e-6
    return directions[:rank].T / sizes[:rank] / lengths[:, None], determined


def _solve(
    basis: np.ndarray, outcome: np.ndarray, sample: Sample, logistic: bool, progress: Progress
) -> Any:
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM
    from statsmodels.regression.linear_model import WLS

    weights = sample.weights / sample.weights.mean()
    errors: dict[str, Any] = {}
    if sample.clusters is not None and sample.clusters.any():
        errors = {"cov_type": "cluster", "cov_kwds": {"groups": sample.clusters}}
    elif sample.is_weighted:
        errors = {"cov_type": "HC0" if logistic else "HC1"}
    if not logistic:
        return WLS(outcome, basis, weights, hasconst=False).fit(**errors)
    model = GLM(outcome, basis, Binomial(), var_weights=weights, hasconst=False)
    with suppress(np.linalg.LinAlgError, ValueError):
        steps = {"maxiter": _MOST_STEPS, "callback": lambda _: progress.advance()}
        found = model.fit(method="newton", max_start_irls=0, disp=False, **steps, **errors)
        if np.isfinite(found.bse).all() and np.abs(model.score(found.params)).max() < _SETTLED:
            return found
    # Newton's method is the quicker, but overflows where terms all but separate the outcome.
    return model.fit(maxiter=4 * _MOST_STEPS, **errors)


def fit(
    design: np.ndarray, outcome: np.ndarray, sample: Sample, logistic: bool, progress: Progress
) -> Fit:
    """Fit one regression. Weights and clusters get sandwich errors, whatever the weights' scale.

    >>> line = np.array([[1.0, 0, 0], [1, 1, 0], [1, 2, 0], [1, 3, 0]])
    >>> found = fit(line, np.array([1.0, 3, 5, 7]), Sample(np.ones(4)), False, Progress(""))
    >>> found.estimates.round(6)
    array([ 1.,  2., nan])
    """
    if not len(design):
        return no_fit(design.shape[1])
    whitening, determined = _whiten(design)
    rows, rank = len(design), whitening.shape[1]
    if not 0 < rank < rows:
        return no_fit(design.shape[1])
    progress.advance()
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        try:
            found = _solve(
                design @ (whitening * np.sqrt(rows)), outcome, sample, logistic, progress
            )
            solution, covariance = found.params * np.sqrt(rows), found.cov_params() * rows
        except (np.linalg.LinAlgError, ValueError):
            return no_fit(design.shape[1])
        rest = ~(np.abs(outcome - found.fittedvalues) < _CERTAIN)
    del found
    if logistic and not rest.all() and (not rest.any() or _whiten(design[rest])[0].shape[1] < rank):
        others = fit(design[rest], outcome[rest], sample.take(rest), logistic, progress)
        return replace(others, separated=others.separated + int((~rest).sum()))
    errors = np.sqrt(np.maximum(np.sum(whitening @ covariance * whitening, axis=1), 0))
    # The floor keeps rounding errors from making a term significant, where a fit is exact.
    errors = np.maximum(errors, 1e-9 * np.abs(outcome).mean() * np.linalg.norm(whitening, axis=1))
    freedom = rows - rank if sample.clusters is None else max(sample.clusters.max(), 1)
    return Fit(
        np.where(determined, whitening @ solution, np.nan),
        np.where(determined, errors, np.nan),
        np.inf if logistic else freedom,
    )
