"""``auto``: how much likelier each known record is under a candidate than under everyone.

The ratio is a mixture over scales of space and kinds of timing. EM learns the mixture, and the
delay between the two clocks, from the data's own likely matches, so it needs no labels. It starts
from the blend of several guesses that has the highest marginal likelihood.
"""

import numpy as np

from privnb.trajectory._linkage._methods._auto_crowd import Crowd, measure_crowd
from privnb.trajectory._linkage._methods._auto_evidence import (
    Evidence,
    VisitScorer,
    estimate_novelty,
)
from privnb.trajectory._linkage._methods._auto_learning import MismatchFit, learn_mismatch
from privnb.trajectory._linkage._methods._auto_mismatch import DAY, starting_mismatches
from privnb.trajectory._linkage._methods._features import shortlist
from privnb.trajectory._linkage._methods._mixture import Pairs
from privnb.trajectory._linkage._ranking import PairScorer, Ranking, best_of_all, rank_listed
from privnb.trajectory._traces._arrays import thin_groups
from privnb.trajectory._traces._records import Records
from privnb.trajectory._traces._shards import ShardedRelease, Shards

_FEWEST_RECORDS, _MOST_RECORDS = 30, 200
_PAIR_WORK = 50_000  # known records times released ones, for a typical pair
_SHORTEST_LIST, _LONGEST_LIST = 200, 2_000
_RECORD_PAIRS = 30_000_000  # the work within which a shortlist may grow
_SIMULTANEOUS = 50  # the places on a shortlist that go by time
_WINDOW_PAIRS = 5_000_000  # the work within which their window of time may grow
_NARROWEST_WINDOW, _WIDEST_WINDOW = 60, 7_200
_SCREENED = 100  # candidates that are scored before anything is learnt
_FEWEST_LEARNERS, _MOST_LEARNERS = 300, 2_000


def _put_simultaneous_first(
    listed: np.ndarray, release: ShardedRelease, evidence: Shards, crowd: Crowd
) -> np.ndarray:
    """Put first on each list those who were about at the same times, and keep its length.

    Under heavy noise, shared places no longer bring the right person onto a list.
    """
    pairs_a_second = crowd.in_time.sum() * release.rows / DAY
    window = int(np.clip(_WINDOW_PAIRS / pairs_a_second / 2, _NARROWEST_WINDOW, _WIDEST_WINDOW))
    starts = starting_mismatches()
    guess = starts._replace(weights=starts.weights.mean(axis=0))
    scorers = evidence.map(VisitScorer, model=guess, window=window).keep()
    timed = best_of_all(release, scorers, len(listed), _SIMULTANEOUS, "Shortlisting").codes
    row = np.arange(len(listed))[:, None] * release.users
    repeated = np.isin(row + listed, row + timed)
    others = np.take_along_axis(listed, np.argsort(repeated, axis=1, kind="stable"), axis=1)
    return np.hstack([timed, others])[:, : listed.shape[1]]


def _choose_learners(known: Records, partner: np.ndarray) -> np.ndarray:
    """Choose the known users to learn from: those with a partner, and a sample of everyone."""
    enough = _MOST_LEARNERS * len(known.ids) // len(known)
    sample = thin_groups(np.array([0, len(known.ids)]), max(enough, _FEWEST_LEARNERS))
    return np.union1d(sample, np.flatnonzero(partner >= 0)[:_MOST_LEARNERS])


def _put_partner_first(listed: np.ndarray, partner: np.ndarray) -> np.ndarray:
    """Move or add each user's partner, if they have one, to the front of their list."""
    listed = listed.copy()
    absent = (partner >= 0) & ~(listed == partner[:, None]).any(axis=1)
    listed[absent, -1] = partner[absent]
    order = np.argsort(listed != partner[:, None], axis=1, kind="stable")
    return np.take_along_axis(listed, order, axis=1)


def records_used(release: ShardedRelease) -> int:
    """How many records of each known user are scored: fewer where released traces are long."""
    return int(np.clip(_PAIR_WORK * release.users / release.rows, _FEWEST_RECORDS, _MOST_RECORDS))


def shortlist_length(known: Records, release: ShardedRelease, top: int) -> int:
    """A longer list misses fewer people, so it grows while that is cheap."""
    records = np.minimum(np.diff(known.start), records_used(release)).sum()
    affordable = int(_RECORD_PAIRS / (records * release.rows / release.users))
    return max(top, _SHORTEST_LIST, min(affordable, _LONGEST_LIST)) + _SIMULTANEOUS


def link_auto(
    known: Records, release: ShardedRelease, top: int, pairs: Pairs | None
) -> tuple[Ranking, MismatchFit]:
    """Shortlist candidates, learn the mismatch from the likeliest, and rank them under it."""
    known = known.in_order()
    known = known.take(thin_groups(known.start, records_used(release)))
    by_place = shortlist(known, release, shortlist_length(known, release, top))
    partner = np.full(len(known.ids), -1)
    if pairs is not None:
        partner[pairs[0]] = pairs[1]
    crowd = measure_crowd(known, release)
    novelty = estimate_novelty(known, crowd.in_space)
    evidence = release.records.map(Evidence, known=known, crowd=crowd, novelty=novelty).keep()
    listed = _put_simultaneous_first(by_place, release, evidence, crowd)
    listed = _put_partner_first(listed, partner)
    users = _choose_learners(known, partner)
    fit = learn_mismatch(release, evidence, users, listed[users, :_SCREENED], partner[users] >= 0)
    scorers = evidence.map(PairScorer, score=Evidence.score, model=fit.model)
    return rank_listed(release, scorers, listed), fit
