"""The classes that blanking could form: each is some kept values, and the profiles that have them.

A profile is a distinct combination of quasi-identifiers. They are split by one column after
another, as in Beyer and Ramakrishnan (1999), "Bottom-up computation of sparse and iceberg cubes".
The classes double with each column, so they are sampled. A sample also anneals better than the
full list, most of which is of no use.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from privnb._data._slices import steps_per_slice
from privnb._jit import kernel, kernel_step
from privnb._reporting._progress import Progress

_MOST_MEMBERS = 20_000_000  # sampling stops here, which bounds the memory
_SAMPLES = 48
_MIXING = 0.5


class Candidates(NamedTuple):
    """Classes in order of their ``blanks``. The last holds every profile."""

    blanks: np.ndarray
    member_starts: np.ndarray  # by class
    members: np.ndarray
    option_starts: np.ndarray  # by profile
    options: np.ndarray  # the classes that it could join, in order


class _Walk(NamedTuple):
    codes: np.ndarray  # by profile and column; -1 if missing
    people: np.ndarray  # by profile
    wanted: np.ndarray  # by profile: it is risky, and has not yet come to the last column
    columns: np.ndarray  # in the order of splitting
    order: np.ndarray  # the profiles, of which each class in hand is a stretch
    stack: np.ndarray  # start, stop, place in ``columns``, and whether it is yet to be recorded
    spare: np.ndarray
    tally: np.ndarray  # by code, from -1
    met: np.ndarray


class _Found(NamedTuple):
    blanks: np.ndarray
    stops: np.ndarray
    members: np.ndarray
    marks: np.ndarray  # a hash table of the classes' kept values


@kernel_step
def _is_shared(walk: _Walk, start: int, stop: int, column: int) -> bool:
    value = walk.codes[walk.order[start], column]
    while start < stop and walk.codes[walk.order[start], column] == value:
        start += 1
    return start == stop and value >= 0


@kernel_step
def _enter(marks: np.ndarray, mark: int) -> bool:
    """Add to a hash table, and say whether it was new."""
    slot = (mark >> 24) & (len(marks) - 1)
    while marks[slot] and marks[slot] != mark:
        slot = (slot + 1) & (len(marks) - 1)
    is_new = marks[slot] == 0
    marks[slot] = mark
    return is_new


@kernel
def _enter_all(marks: np.ndarray, old: np.ndarray) -> None:
    for mark in old:
        _enter(marks, mark)


@kernel_step
def _record(walk: _Walk, found: _Found, count: int, start: int, stop: int) -> int:
    """Record a class, unless it is known. It keeps every value that all its members share."""
    blanks, mark = 0, 1
    for column in range(len(walk.columns)):
        value = walk.codes[walk.order[start], column]
        if not _is_shared(walk, start, stop, column):
            blanks, value = blanks + 1, -1
        mark = ((mark ^ (mark >> 29)) + value + 2) * 0x2545F4914F6CDD1D
    if not _enter(found.marks, mark | 1):
        return count
    for i in range(start, stop):
        found.members[found.stops[count] + i - start] = walk.order[i]
    found.blanks[count], found.stops[count + 1] = blanks, found.stops[count] + stop - start
    return count + 1


@kernel_step
def _push(walk: _Walk, depth: int, start: int, stop: int, place: int, is_new: int) -> int:
    stack = walk.stack
    stack[depth, 0], stack[depth, 1], stack[depth, 2], stack[depth, 3] = start, stop, place, is_new
    return depth + 1


@kernel_step
def _split(walk: _Walk, depth: int, start: int, stop: int, place: int, k: int) -> int:
    """Sort a stretch by one column, and stack each value's part that may have k people."""
    order, tally, column, values = walk.order, walk.tally, walk.columns[place], 0
    for i in range(start, stop):
        value = walk.codes[order[i], column] + 1
        if not tally[value]:
            walk.met[values] = value
            values += 1
        tally[value] += 1
        walk.spare[i] = order[i]
    edge = start
    for value in walk.met[:values]:
        edge, tally[value] = edge + tally[value], edge
    for profile in walk.spare[start:stop]:
        value = walk.codes[profile, column] + 1
        order[tally[value]] = profile
        tally[value] += 1
    for value in walk.met[:values]:
        people = 0
        for i in range(start, tally[value]):
            people += walk.people[order[i]]
        if value and people >= k:
            depth = _push(walk, depth, start, tally[value], place + 1, 1)
        start, tally[value] = tally[value], 0
    return depth


@kernel
def _explore(
    walk: _Walk, found: _Found, k: int, depth: int, count: int, most_work: int
) -> tuple[int, int]:
    """Work off the stack for a slice of time, or until ``found`` may be full."""
    work, width = 0, len(walk.columns)
    room = len(found.members) - len(walk.order)
    while depth and work < most_work and count < len(found.blanks) and found.stops[count] <= room:
        depth -= 1
        start, stop, place = walk.stack[depth, 0], walk.stack[depth, 1], walk.stack[depth, 2]
        work += (stop - start) * (width + 8)
        seeker = start
        while seeker < stop and not walk.wanted[walk.order[seeker]]:
            seeker += 1
        if seeker == stop:
            continue
        if walk.stack[depth, 3]:
            count = _record(walk, found, count, start, stop)
        while place < width and _is_shared(walk, start, stop, walk.columns[place]):
            place += 1
        if place == width:
            for i in range(start, stop):
                walk.wanted[walk.order[i]] = False
        else:
            depth = _push(walk, depth, start, stop, place + 1, 0)  # with this column blank
            depth = _split(walk, depth, start, stop, place, k)
    return depth, count


def _with_room(found: _Found, count: int, profiles: int) -> _Found:
    if count == len(found.blanks):
        marks = np.zeros(4 * count, np.int64)
        _enter_all(marks, found.marks[found.marks != 0])
        blanks, stops = (np.pad(each, (0, count)) for each in (found.blanks, found.stops))
        found = _Found(blanks, stops, found.members, marks)
    if found.stops[count] + profiles > len(found.members):
        found = found._replace(members=np.pad(found.members, (0, len(found.members))))
    return found


def _entropies(codes: np.ndarray) -> np.ndarray:
    shares = (np.unique(column, return_counts=True)[1] / len(codes) for column in codes.T)
    return np.array([-(each * np.log(each)).sum() for each in shares])


def _indexed(found: _Found, count: int, codes: np.ndarray, risky: np.ndarray) -> Candidates:
    """Add each safe profile's own class, if it is not there yet, and index both ways."""
    blanks, stops = found.blanks[:count], found.stops[: count + 1]
    members, missing = found.members[: stops[-1]], (codes < 0).sum(axis=1).astype(np.int32)
    homeless = ~risky
    homeless[members[missing[members] == np.repeat(blanks, np.diff(stops))]] = False
    added = np.flatnonzero(homeless).astype(np.int32)
    blanks, members = np.append(blanks, missing[added]), np.append(members, added)
    stops = np.append(stops, stops[-1] + 1 + np.arange(len(added))).astype(np.int32)
    order = np.argsort(blanks, kind="stable")
    by_class = csr_array((np.ones(len(members), bool), members, stops))[order]
    by_profile = by_class.tocsc()
    arrays = by_class.indptr, by_class.indices, by_profile.indptr, by_profile.indices
    return Candidates(blanks[order], *(each.astype(np.int32, copy=False) for each in arrays))


def find_candidates(
    codes: np.ndarray, people: np.ndarray, risky: np.ndarray, k: int, rng: np.random.Generator
) -> Candidates:
    """Find classes that hold one of the ``risky`` profiles, and may have k people.

    A sample takes the columns in a random order, and each profile keeps every one that it can.
    """
    size, width = codes.shape
    # Plain columns tend to come first, since more of them can be kept together.
    orders = np.argsort((_entropies(codes) + 0.3) * rng.lognormal(0, _MIXING, (_SAMPLES, width)))
    order, tally = np.arange(size, dtype=np.int32), np.zeros(codes.max() + 2, np.int64)
    scratch = np.zeros((size + 2 * width + 2, 4), np.int64), order.copy(), tally, tally.copy()
    found = _Found(
        np.zeros(1024, np.int32),
        np.zeros(1025, np.int64),
        np.zeros(4 * size, np.int32),
        np.zeros(2048, np.int64),
    )
    count = 0
    with Progress("Listing possible classes", total=_SAMPLES) as progress:
        for columns in orders:
            walk = _Walk(codes, people, risky.copy(), columns, order, *scratch)
            walk.stack[0], depth = (0, size, 0, 1), 1
            while depth:
                found = _with_room(found, count, size)
                depth, count = _explore(walk, found, k, depth, count, steps_per_slice())
                progress.advance(not depth)
            if found.stops[count] > _MOST_MEMBERS:
                break
    return _indexed(found, count, codes, risky)
