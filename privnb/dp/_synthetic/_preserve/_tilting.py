"""Weigh synthetic rows so that a statistic has its measured mean, and little else changes."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from privnb.dp._core._tokens import tokenize
from privnb.dp._synthetic._columns import ColumnSpec, densify

_BINS = 12
_MOST_LABELS = 100
_STEPS = 60
_TRIALS = 8_192
_RETRIES = 6
_SLACK, _LOOSE_SLACK = 0.02, 0.15
_MOST_DRIFT = 0.2


@dataclass(frozen=True, repr=False)
class MarginalBins:
    """Coarse bins of a synthetic column: between ``edges``, or for its commonest ``labels``."""

    spec: ColumnSpec
    edges: np.ndarray
    labels: Mapping[Hashable, int]

    @classmethod
    def of(cls, spec: ColumnSpec, column: pd.Series) -> "MarginalBins":
        column = densify(spec, column)
        if spec.axis is None:
            codes, tokens = tokenize(column)
            common = np.argsort(-np.bincount(codes))[:_MOST_LABELS]
            return cls(spec, np.empty(0), {tokens[code]: at for at, code in enumerate(common)})
        points = np.sort(spec.axis.points(column))
        points = points[~np.isnan(points)]
        edges = np.unique(points)
        if len(edges) > 2 * _BINS:
            edges = np.unique(points[np.linspace(0, len(points) - 1, _BINS + 1).astype(int)[1:]])
        return cls(spec, np.append(edges[:-1], np.inf), {})

    def __len__(self) -> int:
        return len(self.edges) + len(self.labels) + 1

    def codes(self, column: pd.Series) -> np.ndarray:
        column = densify(self.spec, column)
        if self.spec.axis is not None:
            return np.searchsorted(self.edges, self.spec.axis.points(column))
        codes, tokens = tokenize(column)
        return np.array([self.labels.get(token, len(self.labels)) for token in tokens])[codes]


def indicators(codes: Sequence[np.ndarray], sizes: Sequence[int]) -> Any:
    """A sparse matrix with a row for each of the table's, and a 1 in each bin that it falls in."""
    from scipy.sparse import csr_array

    bins = (np.column_stack(codes) + np.cumsum([0, *sizes[:-1]])).ravel()
    starts = np.arange(0, len(bins) + 1, len(sizes))
    return csr_array((np.ones(len(bins)), bins, starts), shape=(len(codes[0]), sum(sizes)))


def normalize(log_weights: np.ndarray) -> np.ndarray:
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


def effective_share(log_weights: np.ndarray) -> float:
    """Kish's effective sample size, as a share of the rows."""
    weights = normalize(log_weights)
    return float(1 / (weights @ weights) / len(weights))


@dataclass(frozen=True, repr=False)
class PoolWeights:
    """A row's log weight is its own ``tilts``, plus the ``offsets`` of its ``bins``.

    ``bins`` is as from `indicators`. A tilt keeps each bin's share, the more loosely the more
    ``slack`` it has. The regression uses the rows at ``places``.
    """

    tilts: np.ndarray
    offsets: np.ndarray
    places: np.ndarray
    bins: Any
    slack: np.ndarray
    first_shares: np.ndarray
    column_of_bin: np.ndarray

    @classmethod
    def start(
        cls,
        log_weights: np.ndarray,
        places: np.ndarray,
        codes: Sequence[np.ndarray],
        sizes: Sequence[int],
        loose: Sequence[bool],
    ) -> "PoolWeights":
        """``codes``, ``sizes`` and ``loose`` have an entry for each column."""
        bins, columns = indicators(codes, sizes), np.repeat(np.arange(len(sizes)), sizes)
        slack = np.where(loose, _LOOSE_SLACK, _SLACK)[columns]
        shares = normalize(log_weights) @ bins
        return cls(log_weights, np.zeros(len(columns)), places, bins, slack, shares, columns)

    def _drift(self) -> float:
        """The most that any column has moved since the start, in total variation."""
        moved = np.abs(normalize(self.logs()) @ self.bins - self.first_shares)
        return float(np.bincount(self.column_of_bin, moved).max() / 2)

    def logs(self) -> np.ndarray:
        return self.tilts + self.bins @ self.offsets

    def of_usable(self) -> np.ndarray:
        return normalize(self.logs()[self.places])

    def _moved(self, tilts: np.ndarray, offsets: np.ndarray) -> "PoolWeights":
        summed = self.tilts.copy()
        summed[self.places] += tilts
        return replace(self, tilts=summed, offsets=self.offsets + offsets)

    def _solve(self, gaps: np.ndarray, penalty: float) -> tuple[np.ndarray, np.ndarray]:
        """Minimise the dual of entropy balancing (Hainmueller 2012), with a ridge."""
        from scipy.optimize import minimize

        before = normalize(self.logs())
        size, usable, shares = len(gaps), before[self.places].sum(), before @ self.bins
        slack = self.slack * shares + 1e-9
        ridge, tried = penalty * usable, gaps[:, :_TRIALS].astype(float)
        # The unknowns are scaled by the curvature at the start.
        square = (tried * normalize(self.logs()[self.places[:_TRIALS]])) @ tried.T
        sizes, directions = np.linalg.eigh(square * usable)
        scaling = directions / np.sqrt(np.maximum(sizes, 0) + ridge + 1e-6)
        steps = 1 / np.sqrt(shares + slack)

        def unpack(point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return scaling @ point[:size], steps * point[size:]

        def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
            slopes, offsets = unpack(point)
            logs = self._moved(slopes.astype(np.float32) @ gaps, offsets).logs()
            weights = normalize(logs)
            value = logs.max() - np.log(weights.max()) - offsets @ shares
            value += (ridge * slopes @ slopes + slack @ offsets**2) / 2
            by_slope = gaps @ weights[self.places].astype(np.float32) + ridge * slopes
            by_offset = weights @ self.bins - shares + slack * offsets
            return value, np.append(by_slope @ scaling, steps * by_offset)

        options = {"maxiter": _STEPS, "maxfun": 2 * _STEPS, "gtol": 1e-4, "ftol": 0}
        start = np.zeros(size + len(steps))
        return unpack(minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x)

    def tilted(
        self, gaps: np.ndarray, penalty: float, least: float
    ) -> tuple[np.ndarray, "PoolWeights"]:
        """Change the weights as little as possible, in relative entropy, to close the ``gaps``.

        ``gaps`` has a column for each usable row, whose tilt gains ``slopes @ gaps``. The
        ``penalty`` on the slopes leaves part of their mean, as noise calls for. It is raised as
        needed to keep an effective share of ``least``, so that no few rows take the weight, and
        to keep each column near its first shape.
        """
        least = min(least, 0.7 * effective_share(self.logs()))
        for _ in range(_RETRIES):
            slopes, offsets = self._solve(gaps, penalty)
            moved = self._moved(slopes @ gaps, offsets)
            if effective_share(moved.logs()) >= least and moved._drift() <= _MOST_DRIFT:
                return slopes, moved
            penalty = max(5 * penalty, 0.03)
        return np.zeros(len(gaps)), self
