"""Samejima's graded response model, fitted by marginal maximum likelihood.

With ability t and the sigmoid S, ``P(X >= k | t) = S(a t - c_k)``. An item's parameters are one
row, ``a, c_1, c_2, ...``, padded with infinity, so that all items take each step together.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from privnb._reporting._progress import Progress
from privnb.preference._irt._patterns import BLANK, Patterns

NODES = np.linspace(-6, 6, 61)
WEIGHTS = np.exp(-(NODES**2) / 2) / np.exp(-(NODES**2) / 2).sum()
STEEPEST = 8.0
MOST_ROUNDS = 1000

_LEAST_LOG = -600.0
_BLOCK = 1024
_HALVINGS = 20
_MEMORY = 6


@dataclass(frozen=True)
class GradedFit:
    """``levels`` lists each item's observed codes; ``abilities`` has one value per pattern."""

    levels: list[np.ndarray]
    slopes: np.ndarray
    thresholds: np.ndarray
    log_likelihood: float
    abilities: np.ndarray
    converged: bool

    def difficulties(self) -> np.ndarray:
        """The ability at which each step is as likely as not; NaN where there is none."""
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = self.thresholds / self.slopes[:, None]
        return np.where(np.isfinite(ratios), ratios, np.nan)

    def mean_percentiles(self) -> np.ndarray:
        """The mean percentile of ability of those who choose each category, by item."""
        from scipy.special import ndtr

        joint = np.exp(_log_curves(np.column_stack([self.slopes, self.thresholds]))[0]) * WEIGHTS
        return joint @ ndtr(NODES) / joint.sum(axis=2)


def _log_curves(items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Compute each category's log-probability at each node, and each sigmoid's log-derivative."""
    far = np.full((len(items), 1), np.inf)
    edges = np.hstack([-far, items[:, 1:], far])
    logits = items[:, :1, None] * NODES - edges[:, :, None]
    rest = np.log1p(np.exp(-np.abs(logits)))
    at_least, below = np.minimum(logits, 0) - rest, np.minimum(-logits, 0) - rest
    # S(x) - S(y) = S(x) S(-y) (1 - exp(y - x)), which loses nothing to cancellation.
    with np.errstate(all="ignore"):  # padding, or a trial step that is out of order
        widths = np.log(-np.expm1(-np.diff(edges)))
    logs = at_least[:, :-1] + below[:, 1:] + widths[:, :, None]
    return np.fmax(logs, _LEAST_LOG), at_least + below


def _has_ordered_thresholds(items: np.ndarray) -> np.ndarray:
    lower, upper = items[:, 1:-1], items[:, 2:]
    return np.asarray(((lower < upper) | np.isposinf(upper)).all(axis=1))


class _EmRound(NamedTuple):
    """One round of EM: ``improved`` beats ``items`` in log-likelihood by at least ``gain``."""

    items: np.ndarray
    log_likelihood: float
    improved: np.ndarray
    gain: float


class _Likelihood:
    """The two steps of Bock and Aitkin's EM for one table of answers."""

    def __init__(self, chosen: np.ndarray, counts: np.ndarray, least_slope: float) -> None:
        self._counts = counts.astype(float)
        self._least_slope = least_slope
        totals = np.einsum("r,rjk->jk", counts, chosen)
        # Where nobody left a blank, the first category follows from the others and needs no column.
        self._implied = totals.sum(axis=1) == counts.sum()
        self._listed = totals > 0
        self._listed[self._implied, 0] = False
        self._chosen = np.ascontiguousarray(chosen[:, self._listed])
        self._varied = (totals > 0).sum(axis=1) > 1
        below = totals.cumsum(axis=1)[:, :-1]
        above = totals.sum(axis=1, keepdims=True) - below
        with np.errstate(divide="ignore", invalid="ignore"):
            logits = np.where(above > 0, np.log(below / above), np.inf)
        self.start = np.column_stack([self._varied, logits])
        self._free = np.isfinite(self.start) & self._varied[:, None]

    def _joint(self, items: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        """Yield, by block of patterns: answers, counts, scaled joint probabilities, log-scale."""
        logs = _log_curves(items)[0]
        firsts = logs[:, :1] * self._implied[:, None, None]
        logs, prior = (logs - firsts)[self._listed], np.log(WEIGHTS) + firsts.sum(axis=(0, 1))
        for first in range(0, len(self._counts), _BLOCK):
            chosen = self._chosen[first : first + _BLOCK].astype(float)
            joint = logs.T @ chosen.T
            joint += prior[:, None]
            scale = joint.max(axis=0)
            joint -= scale
            yield chosen, self._counts[first : first + _BLOCK], np.exp(joint, out=joint), scale

    def abilities(self, items: np.ndarray) -> np.ndarray:
        blocks = self._joint(items)
        return np.concatenate([NODES @ joint / joint.sum(axis=0) for _, _, joint, _ in blocks])

    def em_round(self, items: np.ndarray) -> _EmRound:
        log_likelihood, people = 0.0, np.zeros(len(NODES))
        listed = np.zeros((self._chosen.shape[1], len(NODES)))
        for chosen, counts, joint, scale in self._joint(items):
            marginal = joint.sum(axis=0)
            log_likelihood += float(counts @ (np.log(marginal) + scale))
            weights = counts / marginal
            people += joint @ weights
            listed += (chosen.T * weights) @ joint.T
        expected = np.zeros((*items.shape, len(NODES)))
        expected[self._listed] = listed
        expected[self._implied, 0] = (people - expected[self._implied].sum(axis=1)).clip(0)
        improved, gain = self._maximisation_step(items, expected)
        return _EmRound(items, log_likelihood, improved, gain)

    def _maximisation_step(
        self, items: np.ndarray, expected: np.ndarray
    ) -> tuple[np.ndarray, float]:
        """Take one Fisher-scoring step for each item, halved until it does no harm."""
        logs, log_derivatives = _log_curves(items)
        step = self._fisher_step(items[:, 0], expected, logs, log_derivatives)
        before = (expected * logs).sum(axis=(1, 2))
        for _ in range(_HALVINGS):
            trial = items + step
            after = (expected * _log_curves(trial)[0]).sum(axis=(1, 2))
            better = _has_ordered_thresholds(trial) & (after >= before - 1e-13 * np.abs(before))
            if better.all():
                break
            step[~better] /= 2
        improved = self._clip_slopes(np.where(better[:, None], trial, items))
        return improved, float((after - before)[better].sum())

    def _fisher_step(
        self, slopes: np.ndarray, expected: np.ndarray, logs: np.ndarray, derivatives: np.ndarray
    ) -> np.ndarray:
        count, width, _ = logs.shape
        lower, upper = np.exp(derivatives[:, :-1] - logs), np.exp(derivatives[:, 1:] - logs)
        scores = np.zeros((count, width, *logs.shape[1:]))  # item, parameter, category, node
        steps = np.arange(1, width)
        scores[:, 0] = NODES * (lower - upper)
        scores[:, steps, steps] = -lower[:, 1:]
        scores[:, steps, steps - 1] = upper[:, :-1]
        scores = scores.reshape(count, width, -1) * self._free[:, :, None]
        fitted = (expected.sum(axis=1, keepdims=True) * np.exp(logs)).reshape(count, 1, -1)
        gradient = scores @ expected.reshape(count, -1, 1)
        information = (scores * fitted) @ scores.transpose(0, 2, 1) + 1e-9 * np.eye(width)

        wanted = slopes + np.linalg.solve(information, gradient)[:, 0, 0]
        tilt = np.where(self._varied, wanted.clip(self._least_slope, STEEPEST) - slopes, 0)
        # The best thresholds for the slope that the bounds allow.
        rest = gradient[:, 1:] - information[:, 1:, :1] * tilt[:, None, None]
        return np.column_stack([tilt, np.linalg.solve(information[:, 1:, 1:], rest)[:, :, 0]])

    def _clip_slopes(self, items: np.ndarray) -> np.ndarray:
        items[self._varied, 0] = items[self._varied, 0].clip(self._least_slope, STEEPEST)
        return items

    def anderson_step(self, history: Sequence[_EmRound]) -> np.ndarray:
        """Mix the last rounds so that their steps cancel (Anderson 1965). EM alone creeps."""
        latest = history[-1].improved
        ends = np.array([each.improved[self._free] for each in history])
        steps = ends - [each.items[self._free] for each in history]
        mix = np.linalg.lstsq(np.diff(steps, axis=0).T, steps[-1], rcond=1e-8)[0]
        shift = mix @ np.diff(ends, axis=0)
        mixed = latest.copy()
        mixed[self._free] -= shift / np.abs(shift).max(initial=1)
        # Slopes of zero are a fixed point that EM cannot leave, so no step may end there.
        flattened = np.abs(mixed[:, 0].clip(self._least_slope)) < np.abs(latest[:, 0]) / 4
        mixed[flattened] = latest[flattened]
        return self._clip_slopes(mixed) if _has_ordered_thresholds(mixed).all() else latest


def _maximise_likelihood(likelihood: _Likelihood, least_gain: float) -> tuple[_EmRound, bool]:
    history = [likelihood.em_round(likelihood.start)]
    with Progress("Fitting item responses") as progress:
        for _ in range(MOST_ROUNDS):
            last = history[-1]
            if last.gain < least_gain:
                return last, True
            trial = likelihood.em_round(likelihood.anderson_step(history))
            if trial.log_likelihood < last.log_likelihood + last.gain / 2:
                history, trial = [last], likelihood.em_round(last.improved)
            history = [*history[-_MEMORY:], trial]
            progress.advance()
    return history[-1], False


def fit_graded(
    patterns: Patterns, *, least_slope: float = -STEEPEST, tolerance: float = 1e-9
) -> GradedFit:
    """Fit until a round gains less than ``tolerance`` in log-likelihood per person."""
    levels = [np.unique(column[column != BLANK]) for column in patterns.rows.T]
    chosen = np.zeros((*patterns.rows.shape, max(2, *map(len, levels))), bool)
    for item, observed in enumerate(levels):
        chosen[:, item, : len(observed)] = patterns.rows[:, item, None] == observed
    likelihood = _Likelihood(chosen, patterns.counts, least_slope)
    # A round's known gain understates its real one, and near a flat top much is still to come.
    last, converged = _maximise_likelihood(likelihood, tolerance * patterns.counts.sum() / 10)
    items, reached = last.items, last.log_likelihood
    if items[:, 0].sum() < 0:  # the mirror image fits as well; let ability mean higher answers
        items[:, 0] *= -1
    abilities = likelihood.abilities(items)
    return GradedFit(levels, items[:, 0], items[:, 1:], min(reached, 0.0), abilities, converged)


def convergence_notices(*fits: GradedFit) -> list[str]:
    """Tell of any fit that ran out of rounds."""
    if all(fit.converged for fit in fits):
        return []
    return [
        f"The item response model was still improving after {MOST_ROUNDS:,} rounds, so its "
        "parameters are approximate. More people or fewer items would settle it."
    ]
