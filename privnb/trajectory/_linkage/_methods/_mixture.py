"""GM, the Gaussian mixture of Wang et al. (NDSS 2018), and its relatives SM, TM and GM-B.

A known point may show where its owner was some slots earlier or later, a little way off. Where
the release has no record of that slot, the candidate's habits stand in for one.
"""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from privnb._data._slices import slices_by_work
from privnb._reporting._progress import Progress
from privnb.trajectory._linkage._methods._published import Gridded
from privnb.trajectory._linkage._ranking import PairScorer
from privnb.trajectory._traces._arrays import offsets, pair_slices, spans
from privnb.trajectory._traces._grid import in_space, pairs_within
from privnb.trajectory._traces._points import LONGEST_GAP, Points, Timeline
from privnb.trajectory._traces._shards import Shards

Pairs = tuple[np.ndarray, np.ndarray]  # known users, and the codes of their partners

_REACH = 24
_EM_ROUNDS = 30
# The defaults count as this many observations, so that rare offsets do not collapse.
_PRIOR_POINTS = 10
_PRIOR_ERRORS = 5


class Mixture(NamedTuple):
    """For each offset, its chance and its error in km; and the error around habits."""

    pi: np.ndarray
    sigma: np.ndarray
    habit_sigma: float

    @property
    def offsets(self) -> np.ndarray:
        return np.arange(len(self.pi)) - len(self.pi) // 2


def _window_slices(
    shard: Points, users: np.ndarray, seats: np.ndarray, known: Timeline, slots: int
) -> Iterator[tuple[slice, np.ndarray]]:
    """Slices for a kernel that reads so many of the shard's ``slots`` for each known point."""
    in_window = np.minimum(shard.sizes[seats], slots * shard.fullest_slot[seats])
    return pair_slices(known.start, users, 4 * in_window, shard.sizes[seats])


def _expectations(
    shard: Points, users: np.ndarray, seats: np.ndarray, known: Timeline, model: Mixture
) -> np.ndarray:
    from privnb.trajectory._linkage._methods._published_kernels import gm_expectations

    sums = np.zeros((len(users), 2, len(model.pi)))
    for pairs, own in _window_slices(shard, users, seats, known, len(model.pi)):
        gm_expectations(sums[pairs], own, seats[pairs], known, shard.timeline, *model[:2])
    return sums


def fit_mixture(method: str, sides: Gridded, pairs: Pairs | None) -> Mixture:
    """Return the default mixture, refined by EM if there are pairs to learn from."""
    reach = 0 if method == "sm" else _REACH
    grid_km = sides.known.grid.cells.metres / 1000
    prior = 1 / (1 + np.abs(np.arange(-reach, reach + 1)))
    prior /= prior.sum()
    model = Mixture(prior, np.full(len(prior), grid_km), grid_km)
    if pairs is None or not reach:
        return model
    with Progress("Fitting the mixture", total=_EM_ROUNDS) as progress:
        for _ in range(_EM_ROUNDS):
            expect = functools.partial(_expectations, known=sides.known.timeline, model=model)
            points, squared = sides.release.per_pair(sides.shards, expect, *pairs).sum(axis=0)
            pi = (points + _PRIOR_POINTS * prior) / (points.sum() + _PRIOR_POINTS)
            variance = (squared / 2 + _PRIOR_ERRORS * grid_km**2) / (points + _PRIOR_ERRORS)
            variance = np.maximum(variance, grid_km**2 / 4)
            model = Mixture(pi, np.sqrt(variance), float(np.sqrt((pi * variance).sum())))
            progress.advance()
    return model


def _density_of_everyone(sides: Gridded, sigma: float) -> np.ndarray:
    """At each known point."""
    known, points = sides.known, sides.census
    centres = in_space(*known.grid.cells.centres(points.index.to_numpy()))
    place, grid_cell, km = pairs_within(known.xyz, centres, 4.5 * sigma)
    gauss = np.exp(-(km**2) / (2 * sigma**2))
    density = points.to_numpy()[grid_cell] * gauss / (2 * np.pi * sigma**2)
    return np.bincount(place, density, minlength=len(known.cells))[known.place] / points.sum()


def _bridge_gaps(shard: Points, seats: np.ndarray) -> Timeline:
    """The timeline of ``seats``, with each short gap bridged by the user's own Markov chain."""
    from privnb.trajectory._linkage._methods._published_kernels import fill_gaps

    line, habits, bounds = shard.timeline, shard.habits, shard.slot_start
    seen = spans(line.start[seats], line.start[seats + 1] - line.start[seats])
    seen_by = shard.user[seen]
    length = np.diff(line.slot[seen])
    opens = (np.diff(seen_by) == 0) & (length > 1) & (length <= LONGEST_GAP)
    following = np.searchsorted(bounds, seen[1:][opens])
    seat, empty = seen_by[1:][opens], length[opens] - 1
    gaps = np.column_stack([seat, *(bounds[following + step] for step in (-1, 0, 1))])

    owner = np.repeat(seat, empty)
    grid_cells = habits.start[owner + 1] - habits.start[owner]
    slot = np.repeat(spans(line.slot[gaps[:, 1]] + 1, empty), grid_cells)
    habit = spans(habits.start[owner], grid_cells)
    weight = np.empty(len(habit))
    ahead, behind = np.empty((2, LONGEST_GAP, len(shard.cells)))
    filled = np.append(0, np.cumsum(empty * np.diff(habits.start)[seat]))
    for some in slices_by_work(2 * empty * shard.chain_sizes[seat]):
        rest = weight[filled[some.start] :]
        fill_gaps(rest, gaps[some], line, shard.habit, habits, shard.chain, ahead, behind)

    user = np.append(seen_by, np.repeat(owner, grid_cells))
    slot = np.append(line.slot[seen], slot)
    order = np.lexsort([slot, user])
    habit, weight = np.append(shard.habit[seen], habit)[order], np.append(line.weight[seen], weight)
    start = offsets(user, shard.users)
    return Timeline(start, slot[order], habits.cell[habit], habits.xyz[habit], weight[order])


def _count_activity(
    shard: Points, users: np.ndarray, seats: np.ndarray, known: Points, offset: int
) -> np.ndarray:
    """For each pair, the slots in which both are active, the known user is, and the other is."""
    from privnb.trajectory._linkage._methods._published_kernels import active_together

    both = np.zeros(len(users), dtype=np.int64)
    lines = known.timeline, shard.timeline
    for pairs in slices_by_work(known.sizes[users] + shard.sizes[seats]):
        active_together(both[pairs], users[pairs], seats[pairs], *lines, offset)
    return np.column_stack([both, known.active_slots[users], shard.active_slots[seats]])


class _Behaviour(NamedTuple):
    """GM-B's chances that a known user is active in a slot, with their partner and without."""

    offset: int
    slots: int
    together: float
    alone: float

    def evidence(self, activity: np.ndarray) -> np.ndarray:
        both, mine, theirs = activity.T
        return np.asarray(
            both * np.log(self.together)
            + (theirs - both) * np.log1p(-self.together)
            + (mine - both) * np.log(self.alone)
            + (self.slots - mine - theirs + both) * np.log1p(-self.alone)
        )


def _fit_behaviour(sides: Gridded, model: Mixture, pairs: Pairs | None) -> _Behaviour:
    offset = int(model.offsets[model.pi.argmax()])
    slots = int(np.ptp(np.append(sides.known.slots, sides.slots))) + 1
    if pairs is None:
        alone = (sides.known.active_slots.mean() + 1) / (slots + 2)
        return _Behaviour(offset, slots, 10 * alone / (1 + 9 * alone), alone)
    count = functools.partial(_count_activity, known=sides.known, offset=offset)
    both, mine, theirs = sides.release.per_pair(sides.shards, count, *pairs).sum(axis=0)
    # An offset moves some slots off the end of the span, which must not make a chance exceed 1.
    idle = max(slots * len(pairs[0]) - theirs, mine - both)
    return _Behaviour(offset, slots, (both + 1) / (theirs + 2), (mine - both + 1) / (idle + 2))


def _score_tm(
    shard: Points, users: np.ndarray, seats: np.ndarray, known: Timeline, pi: np.ndarray
) -> np.ndarray:
    from privnb.trajectory._linkage._methods._published_kernels import tm

    scores = np.zeros(len(users))
    for pairs, own in _window_slices(shard, users, seats, known, len(pi)):
        tm(scores[pairs], own, seats[pairs], known, shard.timeline, pi)
    return scores


class _Gm(NamedTuple):
    known: Points
    model: Mixture
    everyone: np.ndarray
    order: int
    behaviour: _Behaviour | None

    def score(self, shard: Points, users: np.ndarray, seats: np.ndarray) -> np.ndarray:
        from privnb.trajectory._linkage._methods._published_kernels import gm

        known, scores = self.known, np.zeros(len(users))
        line = _bridge_gaps(shard, np.unique(seats)) if self.order else shard.timeline
        given = known.timeline, line, shard.habits, (*self.model,), self.everyone
        grid_cells, sizes = np.diff(shard.habits.start)[seats], np.diff(line.start)[seats]
        steps = 4 * (grid_cells + np.minimum(sizes, len(self.model.pi) * grid_cells))
        for pairs, own in pair_slices(known.start, users, steps, sizes):
            gm(scores[pairs], own, seats[pairs], *given)
        if self.behaviour is not None:
            activity = _count_activity(shard, users, seats, known, self.behaviour.offset)
            scores += self.behaviour.evidence(activity)
        return scores


def mixture_scorers(
    method: str, sides: Gridded, model: Mixture, pairs: Pairs | None, order: int
) -> Shards:
    known = sides.known
    if method == "tm":
        return sides.shards.map(PairScorer, score=_score_tm, known=known.timeline, pi=model.pi)
    everyone = _density_of_everyone(sides, model.habit_sigma)
    behaviour = _fit_behaviour(sides, model, pairs) if method == "gm-b" else None
    return sides.shards.map(PairScorer, score=_Gm(known, model, everyone, order, behaviour).score)
