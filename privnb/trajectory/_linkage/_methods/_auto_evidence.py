"""Scores of pairs of users under a given mismatch, for ``auto``."""

import numpy as np

from privnb._data._slices import slices_by_work, sums_between
from privnb.trajectory._linkage._methods._auto_crowd import Crowd
from privnb.trajectory._linkage._methods._auto_mismatch import (
    DAY,
    HALF_HOUR,
    LAG_HOURS,
    NARROWNESS,
    TIMINGS,
    TOLERANCES,
    Mismatch,
)
from privnb.trajectory._linkage._ranking import Scorer
from privnb.trajectory._traces._arrays import pair_slices
from privnb.trajectory._traces._records import Records

_CONCENTRATION = 30  # of the Dirichlet process of a known user's places
_OUTING = DAY / 2  # records closer in time than this are not independent
_Novelty = tuple[np.ndarray, np.ndarray]


def _side(records: Records) -> tuple[np.ndarray, np.ndarray]:
    return records.start, np.column_stack([records.xyz, np.floor(records.seconds)])


def estimate_novelty(known: Records, in_space: np.ndarray) -> _Novelty:
    """Return the chance that each record's place is new, at each scale, and that its outing is.

    People return to their places, as in a Dirichlet process. Taken as independent, four records at
    home would make one stray record near that home look like proof, and EM would learn from it.
    """
    from privnb.trajectory._linkage._methods._auto_kernels import count_earlier_visits

    earlier = np.zeros_like(in_space)
    start, rows = _side(known)
    for users in slices_by_work(np.diff(start) ** 2 * len(NARROWNESS)):
        count_earlier_visits(earlier, (start[users.start : users.stop + 1], rows), NARROWNESS)
    gap = np.diff(known.seconds, prepend=0)
    gap[known.start[:-1]] = np.inf
    outing = np.clip(np.ptp(known.seconds) / 28, 1, _OUTING)  # shorter where the data is short
    return in_space / (in_space + earlier / _CONCENTRATION), np.minimum(gap / outing, 1)


class Evidence:
    """All that the kernel reads but the model, which changes from round to round."""

    def __init__(self, shard: Records, known: Records, crowd: Crowd, novelty: _Novelty) -> None:
        self.users, self.shard, self.known = len(shard.ids), _side(shard.in_order()), _side(known)
        self.crowd, self.novelty = crowd, novelty

    def weigh(
        self,
        users: np.ndarray,
        seats: np.ndarray,
        model: Mismatch,
        discount_returns: bool = False,
        counting: bool = False,
    ) -> np.ndarray:
        """Score each pair under each row of weights, or else return EM's counts."""
        from privnb.trajectory._linkage._methods._auto_kernels import likelihood

        mixtures = np.atleast_2d(model.weights)
        scores = np.zeros((len(users), len(mixtures)))
        counts = np.zeros((len(users) if counting else 0, sum(map(len, model))))
        novelty = self.novelty if discount_returns else (np.empty((0, 0)), np.empty(0))
        usual = (
            self.crowd.at_lags((2 * LAG_HOURS).astype(int), model.lags),
            self.crowd.at_lags(np.arange(48), model.daily_lags),
        )
        (start, mine), their_start = self.known, self.shard[0]
        given = mine, self.shard, self.crowd[:3], usual, novelty, (mixtures, *model[1:])
        widths, scratch = (NARROWNESS, TOLERANCES), np.empty(mixtures.shape[1])
        steps = 8 * (their_start[seats + 1] - their_start[seats]) + mixtures.size
        for pairs, spans in pair_slices(start, users, steps):
            likelihood(scores[pairs], counts[pairs], spans, seats[pairs], *given, widths, scratch)
        return counts if counting else scores

    def score(self, users: np.ndarray, seats: np.ndarray, model: Mismatch) -> np.ndarray:
        """Score pairs by the log likelihood ratio of the whole mixture."""
        return self.weigh(users, seats, model)[:, 0]


class VisitScorer(Scorer):
    """Scores everyone by "same visit" alone, within ``window`` seconds of the likeliest lag."""

    def __init__(self, evidence: Evidence, model: Mismatch, window: int) -> None:
        (start, rows), self._known = evidence.shard, evidence.known
        sizes, order = np.diff(start), np.argsort(rows[:, 3], kind="stable")
        self.seats = len(sizes)
        self._shard = sizes, np.repeat(np.arange(self.seats), sizes)[order], rows[order]

        longest = int(LAG_HOURS[model.lags.argmax()] * 3600) + window
        opens = self._known[1][:, 3].astype(np.int64) - longest
        first, end = np.searchsorted(rows[order, 3], [opens, opens + 2 * window + 1])
        self._windows = np.column_stack([first, end, opens])
        self._steps = 8 * sums_between(end - first, self._known[0])

        delay = longest - np.arange(2 * window + 1)
        error = np.abs(delay - np.rint(delay / HALF_HOUR) * HALF_HOUR)
        density = model.precision * DAY / (2 * TOLERANCES + 1)
        sharpness = (error[:, None] <= TOLERANCES) @ density
        self._by_delay = np.interp(delay / 3600, LAG_HOURS, model.lags) * sharpness
        in_space, in_time, *_ = evidence.crowd
        visits = model.weights[1:].reshape(-1, len(TIMINGS))[:, TIMINGS.index("same visit")]
        self._worth = visits / (1 - visits.sum()) / in_space / in_time[:, None]

    def rows(self, users: np.ndarray) -> np.ndarray:
        from privnb.trajectory._linkage._methods._auto_kernels import add_simultaneous_visits

        scores = np.zeros((len(users), self.seats))
        given = self._known, self._windows, self._shard, self._worth, NARROWNESS, self._by_delay
        for some in slices_by_work(self._steps[users]):
            add_simultaneous_visits(scores[some], users[some], *given)
        return scores
