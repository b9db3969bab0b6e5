"""From noisy counts to one distribution that agrees with them all. It sees no data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from privnb.dp._synthetic._model._junction_tree import JunctionTree
from privnb.dp._synthetic._model._views import Scope, Views

# Ridges, in sigmas of the noise, by the number of columns in a marginal.
_RIDGES = {1: 0.3, 2: 0.9, 3: 3.0}
_USUAL_SURPRISE = 0.12  # the squared error of a cell, relative to its size


def project_to_simplex(
    noisy: np.ndarray, total: float, variance: np.ndarray | float = 1.0
) -> np.ndarray:
    """Find the nearest counts of 0 or more that add up to ``total``; the least sure move most.

    >>> project_to_simplex(np.array([7.0, 5.0, -3.0]), total=10)
    array([6., 4., 0.])
    """
    give = np.broadcast_to(variance, noisy.shape).ravel()
    room = noisy.ravel() / give
    order = np.argsort(-room)
    shifts = (np.cumsum(noisy.ravel()[order]) - total) / np.cumsum(give[order])
    return np.maximum(noisy - shifts.max() * variance, 0)


@dataclass
class _Factor:
    """Noisy counts, and the log weights ``theta`` that fit them, which ``ridge`` holds near 0."""

    counts: np.ndarray
    ridge: np.ndarray
    base: np.ndarray
    theta: np.ndarray


class MarkovField:
    """The distribution of most entropy that comes near the noisy marginals of ``rows`` rows."""

    def __init__(self, views: Sequence[Views], rows: float) -> None:
        self.views, self.rows = views, rows
        self.factors: dict[Scope, _Factor] = {}
        self._tree: JunctionTree | None = None

    def add_column(self, column: int, counts: np.ndarray, sigma: np.ndarray) -> None:
        """Start a column off with its own counts, unrelated to the others."""
        base = np.log(counts + 0.05 * sigma)
        scope = ((column, self.views[column].finest),)
        self.factors[scope] = _Factor(counts, _RIDGES[1] * sigma, base, np.zeros(len(counts)))

    def add_marginal(
        self, scope: Scope, noisy: np.ndarray, sigma: float, expected: np.ndarray
    ) -> None:
        """Add a measurement. The further it is from what was ``expected``, the more it counts.

        So a rule between columns is kept sharp, while noise alone makes up few links.
        """
        counts = noisy + (self.rows - noisy.sum()) / len(noisy)
        surprise = ((counts - expected) ** 2 - sigma**2).sum() / (expected**2 + sigma**2).sum()
        doubt = np.clip(_USUAL_SURPRISE / max(surprise, 1e-9), 0.2, 1.5)
        ridge = np.full(len(noisy), _RIDGES[len(scope)] * sigma * doubt)
        if known := self.factors.get(scope):
            known.counts += (counts - known.counts) * known.ridge / (known.ridge + ridge)
            known.ridge = 1 / (1 / known.ridge + 1 / ridge)
        else:
            self.factors[scope] = _Factor(counts, ridge, *np.zeros((2, len(noisy))))
            self._tree = None

    @property
    def tree(self) -> JunctionTree:
        self._tree = self._tree or JunctionTree(list(self.factors), self.views)
        return self._tree

    def conditionals(self) -> list[np.ndarray]:
        return self.tree.conditionals(
            np.concatenate([each.base + each.theta for each in self.factors.values()])
        )

    def fit(self, steps: int) -> None:
        """Minimise ``n log Z - theta . counts + ridge theta^2 / 2``, from the last solution."""
        from scipy.optimize import minimize

        factors = self.factors.values()
        counts, ridge, base, start = np.hstack(
            [(each.counts, each.ridge, each.base, each.theta) for each in factors]
        )
        expected = self.rows * self.tree.marginals(base + start)[1]
        scale = (np.maximum(counts, 0) / 2 + expected / 2 + ridge) ** -0.5  # evens the curvature

        def loss(moved: np.ndarray) -> tuple[float, np.ndarray]:
            theta = start + scale * moved
            log_z, chances = self.tree.marginals(base + theta)
            value = self.rows * log_z + theta @ (ridge * theta / 2 - counts)
            return value, scale * (self.rows * chances - counts + ridge * theta)

        options = {"maxiter": steps, "maxfun": 2 * steps, "gtol": 0.03, "ftol": 0, "maxcor": 6}
        best = minimize(loss, np.zeros(len(start)), jac=True, method="L-BFGS-B", options=options)
        ends = np.cumsum([len(each.theta) for each in factors])
        for factor, theta in zip(factors, np.split(start + scale * best.x, ends), strict=False):
            factor.theta = theta
