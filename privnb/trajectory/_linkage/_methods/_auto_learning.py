"""EM for ``auto``: learn the mismatch from the data's own likely matches."""

import functools
from typing import NamedTuple

import numpy as np

from privnb._reporting._progress import Progress
from privnb.trajectory._linkage._methods._auto_evidence import Evidence
from privnb.trajectory._linkage._methods._auto_mismatch import (
    SCALES_KM,
    TIMINGS,
    Mismatch,
    flat_mismatch,
    starting_mismatches,
)
from privnb.trajectory._traces._shards import ShardedRelease, Shards

_ROUNDS = 5
_BLEND_ROUNDS = 200
_RIVALS = 20  # the best candidates of each user, who take part in EM
_LEAST_PULL, _MOST_PULL = 0.02, 0.25  # the flat model's share in the fitted weights
_LEAST_CHANCE = 0.001
_PRIOR_LAGS = _PRIOR_TOLERANCES = 10
_PRIOR_DAILY_LAGS = 50


class MismatchFit(NamedTuple):
    """The fitted model, the known records that it matches at its commonest lag, and the share of
    matched people's records that each scale and timing explains.

    The model's own weights are no measurement, since they are pulled towards a flat start.
    """

    model: Mismatch
    at_peak: float
    explained: np.ndarray


def _refit(counts: np.ndarray, pull: float) -> MismatchFit:
    """Take EM's maximisation step, pulled towards the flat model."""
    flat = flat_mismatch()
    shares, lags, daily, precision = np.split(counts, np.cumsum([*map(len, flat[:-1])]))
    shares = shares / shares.sum()
    at_peak = float(lags.max())
    explained = shares[1:].reshape(len(SCALES_KM), -1)
    lags = lags + _PRIOR_LAGS * flat.lags
    smoothed = sum(np.roll(daily, step) * (3 - abs(step)) / 9 for step in range(-2, 3))
    daily = smoothed + np.full(len(daily), _PRIOR_DAILY_LAGS / len(daily))
    precision = precision + _PRIOR_TOLERANCES * flat.precision
    weights = (1 - pull) * shares + pull * flat.weights
    model = Mismatch(weights, lags / lags.sum(), daily / daily.mean(), precision / precision.sum())
    return MismatchFit(model, at_peak, explained)


def _score_rivals(
    release: ShardedRelease, evidence: Shards, model: Mismatch, users: np.ndarray, codes: np.ndarray
) -> np.ndarray:
    """Score each user's row of ``codes`` under each row of weights, with returns discounted."""
    weigh = functools.partial(Evidence.weigh, model=model, discount_returns=True)
    scores = release.per_pair(evidence, weigh, users.repeat(codes.shape[1]), codes.ravel())
    return scores.reshape(*codes.shape, -1)


def _log_marginal(scores: np.ndarray, release: ShardedRelease) -> np.ndarray:
    """Sum over each user's candidates, and the chance that they are not in the release at all."""
    return np.asarray(np.logaddexp(np.log(release.users), np.logaddexp.reduce(scores, axis=1)))


def _blend_starts(log_marginal: np.ndarray) -> np.ndarray:
    """Find by EM the shares of the starting models that maximise the marginal likelihood."""
    likelihood = np.exp(log_marginal - log_marginal.max(axis=1, keepdims=True))
    shares = np.full(likelihood.shape[1], 1 / likelihood.shape[1])
    for _ in range(_BLEND_ROUNDS):
        joint = likelihood * shares
        shares = (joint / joint.sum(axis=1, keepdims=True)).mean(axis=0) + 1e-12
    return shares


def learn_mismatch(
    release: ShardedRelease,
    evidence: Shards,
    users: np.ndarray,
    codes: np.ndarray,
    paired: np.ndarray,
) -> MismatchFit:
    """Fit by EM. Where a user is ``paired``, the first of their ``codes`` is right."""
    starts = starting_mismatches()
    with Progress("Learning the mismatch", total=_ROUNDS + 1) as progress:
        scores = _score_rivals(release, evidence, starts, users, codes)
        scores[paired, 1:] = -np.inf
        shares = _blend_starts(_log_marginal(scores, release))
        scores = np.logaddexp.reduce(scores + np.log(shares), axis=2)
        rivals = np.argsort(-scores, axis=1, kind="stable")[:, :_RIVALS]
        codes, scores = (np.take_along_axis(each, rivals, axis=1) for each in (codes, scores))
        model = starts._replace(weights=shares @ starts.weights)
        # The more people the flat model suits, the more they differ from any one fit.
        pull = min(_LEAST_PULL + 2 * shares[0], _MOST_PULL)
        fit = MismatchFit(model, 0.0, np.zeros((len(SCALES_KM), len(TIMINGS))))
        progress.advance()
        for done in range(_ROUNDS):
            if done:
                scores = _score_rivals(release, evidence, fit.model, users, codes)[..., 0]
            chance = np.exp(scores - _log_marginal(scores, release)[:, None])
            chance[paired] = np.arange(codes.shape[1]) == 0
            row, column = np.nonzero(chance >= _LEAST_CHANCE)
            if not len(row):
                break
            count = functools.partial(Evidence.weigh, model=fit.model, counting=True)
            counts = release.per_pair(evidence, count, users[row], codes[row, column])
            fit = _refit((counts * chance[row, column, None]).sum(axis=0), pull)
            progress.advance()
    return fit
