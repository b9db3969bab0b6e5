"""``auto``: how much likelier each known record is under a candidate than under everyone.

The ratio is a mixture over scales of space and kinds of timing. EM learns the mixture, and the
delay between the two clocks, from the data's own likely matches, so it needs no labels.
"""

import functools
import operator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from privnb._reporting._progress import Progress
from privnb.trajectory._linkage._methods._features import shortlist
from privnb.trajectory._linkage._methods._mixture import Pairs
from privnb.trajectory._linkage._ranking import Best, PairScorer, best_of_listed, score_listed
from privnb.trajectory._traces._arrays import thin_groups
from privnb.trajectory._traces._grid import Cells, in_space, pairs_within
from privnb.trajectory._traces._records import Records
from privnb.trajectory._traces._shards import ShardedRelease, Shards

SCALES_KM = np.array([64, 16, 4, 1, 0.25, 0.03])
TIMINGS = ("ever", "same time of day", "that week", "same visit")
LAG_HOURS = np.arange(-72, 73) / 2

_DAY = 86_400
_ROUNDS = 5
_FEWEST_RECORDS, _MOST_RECORDS = 30, 200
_PAIR_WORK = 50_000  # known records times released ones, for a typical pair
_SHORTEST_LIST, _LONGEST_LIST = 200, 2_000
_RECORD_PAIRS = 30_000_000  # the work within which a shortlist may grow
_SCREENED = 100  # candidates that are scored before anything is learnt
_RIVALS = 20  # the best of those, who take part in EM
_MOST_LEARNERS = 2_000
_LEAST_CHANCE = 0.001
_PRIOR_LAGS = 10
_PRIOR_DAILY_LAGS = 50
# Shards add densities as whole multiples of these.
_RECORD_UNIT = 2**22
_KERNEL_UNIT = 2**14


class Model(NamedTuple):
    """The share of records that anyone could have made, the weight of each scale and timing, the
    chance of each of ``LAG_HOURS``, and the relative chance of each half-hour lag within a day."""

    background: float
    weights: np.ndarray
    lags: np.ndarray
    daily_lags: np.ndarray


class Fit(NamedTuple):
    """The fitted model, the known records that it matches at its commonest lag, and the share of
    matched people's records that each scale and timing explains.

    The model's own weights are no measurement, since they are pulled towards a flat start.
    """

    model: Model
    at_peak: float
    explained: np.ndarray


def _first_model() -> Model:
    weights = np.ones((len(SCALES_KM), len(TIMINGS)))
    flat = np.full(len(LAG_HOURS), 1 / len(LAG_HOURS))
    return Model(0.5, weights / weights.sum() / 2, flat, np.ones(48))


def _record_weights(shard: Records) -> np.ndarray:
    """Every user weighs the same, however many records they have."""
    return np.ceil(_RECORD_UNIT / np.diff(shard.start))[shard.user]


def _crowd_in_space(shard: Records, places: np.ndarray) -> np.ndarray:
    crowd = np.zeros((len(SCALES_KM), len(places)), dtype=np.int64)
    weight = _record_weights(shard)
    for near, km in zip(crowd, SCALES_KM, strict=True):
        size = Cells(km * 1000)
        cell, cells = pd.factorize(size.of(shard.lat, shard.lon))
        place, pool, apart = pairs_within(places, in_space(*size.centres(cells)), 3 * km)
        closeness = np.rint((1 - (apart / (3 * km)) ** 2) ** 4 * _KERNEL_UNIT).astype(np.int64)
        np.add.at(near, place, np.bincount(cell, weight).astype(np.int64)[pool] * closeness)
    return crowd


def _crowd_by_day(shard: Records) -> pd.Series:
    day = (shard.seconds // _DAY).astype(np.int64)
    return pd.Series(_record_weights(shard).astype(np.int64)).groupby(day).sum()


def _merge_days(one: pd.Series, other: pd.Series) -> pd.Series:
    return pd.concat([one, other]).groupby(level=0).sum()


def _crowd(known: Records, release: ShardedRelease) -> tuple[np.ndarray, np.ndarray]:
    """How common each known record's place is, at every scale, and how common its day is."""
    everyone = release.users * _RECORD_UNIT
    near = release.records.map(functools.partial(_crowd_in_space, places=known.xyz))
    space = near.reduce(operator.add).T / everyone / _KERNEL_UNIT + 0.2 / release.rows
    by_day = release.records.map(_crowd_by_day).reduce(_merge_days)
    day = (known.seconds // _DAY).astype(np.int64)
    nearby = sum(
        by_day.reindex(day + apart, fill_value=0).to_numpy() * ((7 - abs(apart)) / 49)
        for apart in range(-6, 7)
    )
    days = np.ptp(np.append(day, by_day.index)) + 1
    return np.ascontiguousarray(space), 0.9 * nearby / everyone + 0.1 / days


def _side(records: Records) -> tuple[np.ndarray, np.ndarray]:
    return records.start, np.column_stack([records.xyz, records.seconds])


@dataclass(eq=False, repr=False)
class _Evidence:
    """All that the kernel reads but the model, which changes from round to round."""

    shard: tuple[np.ndarray, np.ndarray]
    known: tuple[np.ndarray, np.ndarray]
    crowd: tuple[np.ndarray, np.ndarray]

    def weigh(
        self, users: np.ndarray, seats: np.ndarray, model: Model, counting: bool = True
    ) -> np.ndarray:
        """For each pair, EM's counts or else the score."""
        from privnb.trajectory._linkage._methods._auto_kernels import likelihood

        scores = np.zeros(len(users))
        width = 1 + model.weights.size + len(model.lags) + len(model.daily_lags)
        counts = np.zeros((len(users) if counting else 0, width))
        sides = (self.known, self.shard, self.crowd)
        narrowness, scratch = (3 * SCALES_KM) ** -2, np.empty_like(model.weights)
        likelihood(scores, counts, users, seats, *sides, (*model,), narrowness, scratch)
        return counts if counting else scores


def _evidence(
    shard: Records, known: tuple[np.ndarray, np.ndarray], crowd: tuple[np.ndarray, np.ndarray]
) -> _Evidence:
    return _Evidence(_side(shard.in_order()), known, crowd)


class _Scorer(PairScorer):
    def __init__(self, evidence: _Evidence, model: Model) -> None:
        self.seats = len(evidence.shard[0]) - 1
        self._evidence = evidence
        self._model = model

    def pairs(self, users: np.ndarray, seats: np.ndarray) -> np.ndarray:
        return self._evidence.weigh(users, seats, self._model, counting=False)


def _refit(counts: np.ndarray, start: Model) -> Fit:
    """EM's second step, pulled towards ``start``."""
    size = 1 + start.weights.size
    shares, lags, daily = np.split(counts, [size, size + len(start.lags)])
    explained = (shares[1:] / shares.sum()).reshape(start.weights.shape)
    shares = 0.75 * shares / shares.sum() + 0.25 * np.append(start.background, start.weights)
    at_peak = float(lags.max())
    lags = lags + _PRIOR_LAGS * start.lags
    smoothed = sum(np.roll(daily, step) * (3 - abs(step)) / 9 for step in range(-2, 3))
    daily = smoothed + np.full(len(daily), _PRIOR_DAILY_LAGS / len(daily))
    weights = shares[1:].reshape(start.weights.shape)
    model = Model(float(shares[0]), weights, lags / lags.sum(), daily / daily.mean())
    return Fit(model, at_peak, explained)


def _learn(
    release: ShardedRelease, evidence: Shards, listed: np.ndarray, partner: np.ndarray
) -> Fit:
    start = _first_model()
    # Most clocks agree, so half of the first guess lies near 0. Later rounds owe it nothing.
    near = np.exp(-np.abs(LAG_HOURS))
    model = start._replace(lags=(start.lags + near / near.sum()) / 2)
    users = np.union1d(
        thin_groups(np.array([0, len(listed)]), _MOST_LEARNERS),
        np.flatnonzero(partner >= 0)[:_MOST_LEARNERS],
    )
    scorers = evidence.map(functools.partial(_Scorer, model=model))
    codes, scores = best_of_listed(release, scorers, users, listed[users, :_SCREENED]).first(
        _RIVALS
    )
    paired = partner[users] >= 0
    codes[paired, 0] = partner[users[paired]]
    fit = Fit(model, 0.0, np.zeros_like(model.weights))
    with Progress("Learning the mismatch", total=_ROUNDS) as progress:
        for done in range(_ROUNDS):
            if done:
                scorers = evidence.map(functools.partial(_Scorer, model=model))
                scores = score_listed(release, scorers, users, codes)
            # The first term is the chance that the user is not in the release at all.
            total = np.logaddexp(np.log(release.users), np.logaddexp.reduce(scores, axis=1))
            chance = np.exp(scores - total[:, None])
            chance[paired] = np.arange(codes.shape[1]) == 0
            row, column = np.nonzero(chance >= _LEAST_CHANCE)
            if not len(row):
                break
            weigh = functools.partial(_Evidence.weigh, model=model)
            counts = release.per_pair(evidence, weigh, users[row], codes[row, column])
            counts = (counts * chance[row, column, None]).sum(axis=0)
            fit = _refit(counts, start)
            model = fit.model
            progress.advance()
    return fit


def records_used(release: ShardedRelease) -> int:
    """How many records of each known user are scored: fewer where released traces are long."""
    return int(np.clip(_PAIR_WORK * release.users / release.rows, _FEWEST_RECORDS, _MOST_RECORDS))


def shortlist_length(known: Records, release: ShardedRelease, top: int) -> int:
    """A longer list misses fewer people, so it grows while that is cheap."""
    records = np.minimum(np.diff(known.start), records_used(release)).sum()
    affordable = int(_RECORD_PAIRS / (records * release.rows / release.users))
    return max(top, _SHORTEST_LIST, min(affordable, _LONGEST_LIST))


def link_auto(
    known: Records, release: ShardedRelease, top: int, pairs: Pairs | None
) -> tuple[Best, Fit]:
    known = known.in_order()
    known = known.take(thin_groups(known.start, records_used(release)))
    listed = shortlist(known, release, shortlist_length(known, release, top))
    partner = np.full(len(known.ids), -1)
    if pairs is not None:
        partner[pairs[0]] = pairs[1]
        absent = (partner >= 0) & ~(listed == partner[:, None]).any(axis=1)
        listed[absent, -1] = partner[absent]
    gather = functools.partial(_evidence, known=_side(known), crowd=_crowd(known, release))
    evidence = release.records.map(gather).keep()
    fit = _learn(release, evidence, listed, partner)
    scorers = evidence.map(functools.partial(_Scorer, model=fit.model))
    return best_of_listed(release, scorers, np.arange(len(listed)), listed), fit
