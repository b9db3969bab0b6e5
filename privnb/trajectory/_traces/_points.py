"""Traces on a grid. A point is a distinct (user, slot, cell): repeats collapse."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from privnb._data._codes import group
from privnb.trajectory._traces._arrays import count_rows, offsets, run_starts, spans
from privnb.trajectory._traces._grid import Grid, in_space, slots_of
from privnb.trajectory._traces._records import Records

LONGEST_GAP = 6  # slots, beyond which a Markov chain has forgotten where it was


class Timeline(NamedTuple):
    """Each user's points in time order. The weights of one user's slot add up to 1."""

    start: np.ndarray
    slot: np.ndarray
    cell: np.ndarray
    xyz: np.ndarray
    weight: np.ndarray


class Habits(NamedTuple):
    """Each user's distinct cells, in order, with the points in each and their share."""

    start: np.ndarray
    cell: np.ndarray
    xyz: np.ndarray
    points: np.ndarray
    share: np.ndarray


class Chain(NamedTuple):
    """Each user's Markov chain over their habits: the moves seen, and a restart from ``share``."""

    start: np.ndarray
    source: np.ndarray
    target: np.ndarray
    chance: np.ndarray
    restart: np.ndarray


class Points:
    """``user``, ``moment`` and ``place`` describe each point; the last two index ``slots`` and
    ``cells``, whose values mean the same in every data set."""

    def __init__(self, records: Records, grid: Grid) -> None:
        self.grid = grid
        self.users = len(records.ids)
        place, self.cells = pd.factorize(grid.cells.of(records.lat, records.lon), sort=True)
        moment, self.slots = pd.factorize(slots_of(records.time, grid.slot), sort=True)
        self.user, self.moment, self.place, _ = count_rows(records.user, moment, place)
        self.start = offsets(self.user, self.users)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.diff(self.start)

    @cached_property
    def xyz(self) -> np.ndarray:
        """The centre of each of ``cells``."""
        return in_space(*self.grid.cells.centres(self.cells))

    @cached_property
    def visits(self) -> tuple[np.ndarray, ...]:
        """The distinct (user, place), and the number of points in each."""
        return count_rows(self.user, self.place)

    @cached_property
    def habit(self) -> np.ndarray:
        """Each point's position in ``visits`` and ``habits``."""
        return group([self.user, self.place])[0]

    @cached_property
    def slot_start(self) -> np.ndarray:
        """Where each (user, slot) starts among the points, and where the last ends."""
        return np.append(np.flatnonzero(run_starts(self.user, self.moment)), len(self.user))

    @cached_property
    def active_slots(self) -> np.ndarray:
        return np.bincount(self.user[self.slot_start[:-1]], minlength=self.users)

    @cached_property
    def fullest_slot(self) -> np.ndarray:
        """The most points that each user has in one slot."""
        most = np.zeros(self.users, dtype=np.int64)
        np.maximum.at(most, self.user[self.slot_start[:-1]], np.diff(self.slot_start))
        return most

    @cached_property
    def chain_sizes(self) -> np.ndarray:
        """The work of one step of each user's Markov chain."""
        return np.asarray(4 * np.diff(self.habits.start) + np.diff(self.chain.start))

    @cached_property
    def timeline(self) -> Timeline:
        sharing = np.diff(self.slot_start)
        slot, cell = self.slots[self.moment], self.cells[self.place]
        weight = np.repeat(1 / sharing, sharing)
        return Timeline(self.start, slot, cell, self.xyz[self.place], weight)

    @cached_property
    def habits(self) -> Habits:
        user, place, points = self.visits
        start = offsets(user, self.users)
        return Habits(start, self.cells[place], self.xyz[place], points, points / self.sizes[user])

    @cached_property
    def slots_by_habit(self) -> tuple[np.ndarray, np.ndarray]:
        """Where each habit's slots start, and those slots in order."""
        habit, moment, _ = count_rows(self.habit, self.moment)
        return offsets(habit, len(self.visits[0])), self.slots[moment]

    @cached_property
    def chain(self) -> Chain:
        first, sharing = self.slot_start[:-1], np.diff(self.slot_start)
        slot, weight = self.timeline.slot, self.timeline.weight
        follows = (np.diff(self.user[first]) == 0) & (np.diff(slot[first]) == 1)
        successors = np.repeat(np.append(sharing[1:] * follows, 0), sharing)
        before = np.repeat(np.arange(len(slot)), successors)
        after = spans(np.repeat(self.slot_start[1:], sharing), successors)
        owner, moves = self.visits[0], (self.habit[before], self.habit[after])
        source, target, _ = count_rows(*moves)
        seen = np.bincount(group(moves)[0], weight[before] * weight[after])
        restart = 1 / (np.bincount(source, seen, minlength=len(owner)) + 1)
        start = offsets(owner[source], self.users)
        return Chain(start, source, target, seen * restart[source], restart)
