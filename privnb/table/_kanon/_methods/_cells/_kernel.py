"""Placing keys in candidate classes, compiled: a greedy start, and then simulated annealing.

A class is open if it has keys. Between moves, every open class has what it ``needs``. Classes are
cast to 64 bits as they are read, or each step would be compiled twice.
"""

import math
from typing import NamedTuple

import numpy as np

from privnb._jit import kernel, kernel_step
from privnb.table._kanon._methods._cells._candidates import Candidates

_MOVES, _COST, _WORK, _RANDOM = range(4)  # the places in ``Placement.counters``
_NEVER = 1 << 60


class Placement(NamedTuple):
    """Keys and their classes. A trait is what a class needs several of: people, or a secret."""

    profile: np.ndarray  # by key
    key_starts: np.ndarray  # by profile
    rows: np.ndarray  # by key
    heads: np.ndarray  # by key: its people, if they have no ids
    traits: np.ndarray  # by key and trait: a code that no other trait uses, or -1
    needs: np.ndarray  # by trait
    class_of: np.ndarray  # by key, or -1
    links: np.ndarray  # by key: the next in its class and the one before, or -1
    first: np.ndarray  # by class: a key, or -1
    has: np.ndarray  # by class and trait
    tallies: np.ndarray  # a hash table: a class and a code, and how many keys have both
    journal: np.ndarray  # by move: the key, and the class that it left
    pool: np.ndarray  # room for the keys that are weighed to fill a class
    counters: np.ndarray


@kernel_step
def _draw(state: Placement, below: int) -> int:
    state.counters[_RANDOM] = state.counters[_RANDOM] * 6364136223846793005 + 1442695040888963407
    return (((state.counters[_RANDOM] >> 33) & 0x7FFFFFFF) * below) >> 31


@kernel_step
def _slot(tallies: np.ndarray, pair: int) -> int:
    slot = ((pair * 0x2545F4914F6CDD1D) >> 32) & (len(tallies) - 1)
    while tallies[slot, 1] and tallies[slot, 0] != pair:
        slot = (slot + 1) & (len(tallies) - 1)
    return slot


@kernel_step
def _tally(tallies: np.ndarray, group: int, code: int, step: int) -> int:
    """Add ``step`` to the keys of a class that have a code, and return how many there were."""
    pair = (np.int64(group) << 32) + code
    slot = _slot(tallies, pair)
    before = tallies[slot, 1]
    tallies[slot, 0], tallies[slot, 1] = pair, before + step
    if before and not before + step:  # the entries after a gap must be found again
        slot = (slot + 1) & (len(tallies) - 1)
        while tallies[slot, 1]:
            pair, keys, tallies[slot, 1] = tallies[slot, 0], tallies[slot, 1], 0
            anew = _slot(tallies, pair)
            tallies[anew, 0], tallies[anew, 1] = pair, keys
            slot = (slot + 1) & (len(tallies) - 1)
    return before


@kernel_step
def _count(state: Placement, key: int, group: int, step: int) -> None:
    state.has[group, 0] += step * state.heads[key]
    for trait in range(len(state.needs)):
        code = state.traits[key, trait]
        if code >= 0 and _tally(state.tallies, group, code, step) == (step < 0):
            state.has[group, trait] += step


@kernel_step
def _put(state: Placement, key: int, group: int) -> None:
    old, links = state.class_of[key], state.links
    if old >= 0:
        _count(state, key, old, -1)
        after, before = links[key, 0], links[key, 1]
        if after >= 0:
            links[after, 1] = before
        if before >= 0:
            links[before, 0] = after
        else:
            state.first[old] = after
    state.class_of[key] = group
    if group >= 0:
        _count(state, key, group, 1)
        links[key, 0], links[key, 1] = state.first[group], -1
        if state.first[group] >= 0:
            links[state.first[group], 1] = key
        state.first[group] = key


@kernel_step
def _is_short(state: Placement, group: int) -> bool:
    short = False
    for trait in range(len(state.needs)):
        short |= state.has[group, trait] < state.needs[trait]
    return short and state.first[group] >= 0


@kernel_step
def _matters(state: Placement, key: int, group: int) -> bool:
    """Whether the class would be short without a key of its own, or less short with another."""
    own = state.class_of[key] == group
    for trait in range(len(state.needs)):
        code, adds = state.traits[key, trait], 0 if trait else state.heads[key]
        if code >= 0 and state.has[group, trait] - own < state.needs[trait]:
            adds = _tally(state.tallies, group, code, 0) == own
        if adds and state.has[group, trait] - own * adds < state.needs[trait]:
            return True
    return False


@kernel
def open_classes(state: Placement, found: Candidates, start: int, stop: int) -> None:
    """Open each of these classes for which there are enough keys without one. The last must."""
    for group in range(start, stop):
        for profile in found.members[found.member_starts[group] : found.member_starts[group + 1]]:
            if state.class_of[state.key_starts[profile]] < 0:
                for key in range(state.key_starts[profile], state.key_starts[profile + 1]):
                    _put(state, key, group)
        if group < len(found.blanks) - 1 and _is_short(state, group):
            while state.first[group] >= 0:
                _put(state, state.first[group], np.int64(-1))


@kernel
def fill_last_class(state: Placement, keys: np.ndarray) -> None:
    """Fill it with the first of ``keys`` that can be spared, and if need be with whole classes."""
    last = len(state.first) - 1
    for whole in (False, True):
        for key in keys:
            old = state.class_of[key]
            if old == last or not _matters(state, key, last) or state.first[last] < 0:
                continue
            if whole or not _matters(state, key, old):
                _put(state, key, last)
                while _is_short(state, old) or (whole and state.first[old] >= 0):
                    _put(state, state.first[old], last)


@kernel_step
def _price(state: Placement, found: Candidates, key: int, group: int) -> int:
    return state.rows[key] * (found.blanks[group] - found.blanks[state.class_of[key]])


@kernel_step
def _move(state: Placement, found: Candidates, key: int, group: int) -> bool:
    """Move a key so that it can be undone, unless too many have moved already."""
    moves = state.counters[_MOVES]
    if moves == len(state.journal):
        return False
    state.journal[moves, 0], state.journal[moves, 1] = key, state.class_of[key]
    state.counters[_MOVES] += 1
    state.counters[_WORK] += 4
    state.counters[_COST] += _price(state, found, key, group)
    _put(state, key, group)
    return True


@kernel_step
def _undo(state: Placement, found: Candidates, moves: int) -> None:
    for move in range(state.counters[_MOVES] - 1, moves - 1, -1):
        key, group = state.journal[move, 0], state.journal[move, 1]
        state.counters[_COST] += _price(state, found, key, group)
        _put(state, key, group)
    state.counters[_MOVES] = moves


@kernel_step
def _gather(state: Placement, found: Candidates, group: int) -> int:
    """Pool some keys that could join a class, from a random place on. Returns how many."""
    start, pooled = found.member_starts[group], 0
    size = found.member_starts[group + 1] - start
    at = _draw(state, size)
    for _ in range(min(size, len(state.pool))):
        at = at + 1 if at + 1 < size else 0
        profile = found.members[start + at]
        low, high = state.key_starts[profile], state.key_starts[profile + 1]
        key = low + _draw(state, high - low)
        for _ in range(min(high - low, len(state.pool) // 8, len(state.pool) - pooled)):
            key = key + 1 if key + 1 < high else low
            if state.class_of[key] != group:
                state.pool[pooled] = key
                pooled += 1
        state.counters[_WORK] += 1
    state.counters[_WORK] += pooled
    return pooled


@kernel_step
def _fill(state: Placement, found: Candidates, group: int, may_break: bool) -> bool:
    """Bring a class up to its needs with the cheapest keys, and let in any that gain by it."""
    pooled = _gather(state, found, group)
    toll = _draw(state, 12)  # for breaking another class, in quarters of a blank
    at, last_price = 0, -_NEVER
    while _is_short(state, group):
        best, least = -1, _NEVER
        for _ in range(pooled):
            if least <= last_price:  # as good as the last one; to look further would take k squared
                break
            key, at = state.pool[at], at + 1 if at + 1 < pooled else 0
            state.counters[_WORK] += 1
            old, price = state.class_of[key], 4 * _price(state, found, key, group)
            if old == group or price - 2 >= least or not _matters(state, key, group):
                continue
            if _is_short(state, old):
                price -= 2
            elif _matters(state, key, old):
                price = price + toll if may_break else _NEVER
            if price < least:
                best, least = key, price
        last_price = least
        if best < 0 or not _move(state, found, best, group):
            return False
    for key in state.pool[:pooled]:
        if _price(state, found, key, group) < 0 and not _matters(state, key, state.class_of[key]):
            _move(state, found, key, group)
    return True


@kernel_step
def _dissolve(state: Placement, found: Candidates, group: int) -> bool:
    """Send each key of a class to the best other one that is open."""
    while state.first[group] >= 0:
        key, best = state.first[group], -1
        profile = state.profile[key]
        for option in found.options[
            found.option_starts[profile] : found.option_starts[profile + 1]
        ]:
            state.counters[_WORK] += 1
            if option != group and state.first[option] >= 0:
                best = int(np.int64(option))
                break
        if best < 0 or not _move(state, found, key, best):
            return False
    return True


@kernel_step
def _mend(state: Placement, found: Candidates, group: int) -> bool:
    """Refill a class that is short, or dissolve it, whichever is cheaper."""
    moves = state.counters[_MOVES]
    dissolved = state.counters[_COST] if _dissolve(state, found, group) else _NEVER
    _undo(state, found, moves)
    if _fill(state, found, group, dissolved == _NEVER) and state.counters[_COST] < dissolved:
        return True
    _undo(state, found, moves)
    return _dissolve(state, found, group)


@kernel_step
def _propose(state: Placement, found: Candidates, key: int) -> int:
    """Another class for a key: nearly always one with no more blanks, and mostly an early one."""
    start, stop = (
        found.option_starts[state.profile[key]],
        found.option_starts[state.profile[key] + 1],
    )
    most = found.blanks[state.class_of[key]] + (_draw(state, 8) == 0)
    low, high = start + 1, stop
    while low < high:
        middle = (low + high) // 2
        low, high = (
            (middle + 1, high) if found.blanks[found.options[middle]] <= most else (low, middle)
        )
    return int(np.int64(found.options[start + _draw(state, low - start)]))


@kernel
def anneal(state: Placement, found: Candidates, risky: np.ndarray, heat: float, work: int) -> int:
    """Try moves of the ``risky`` keys and their classmates. Returns the change in blanks."""
    counters, change, at = state.counters, 0, _draw(state, len(risky))
    counters[_WORK] = 0
    while counters[_WORK] < work:
        counters[_MOVES] = counters[_COST] = 0
        counters[_WORK] += 4
        at = (at + _draw(state, 2)) % len(risky)  # in turn, as neighbours share the cache
        key = risky[at]
        if _draw(state, 4) == 0:  # one of the latest to join, which may have come only to fill
            key = state.first[state.class_of[key]]
            for _ in range(_draw(state, len(state.pool) // 8)):
                key = key if state.links[key, 0] < 0 else state.links[key, 0]
        group = _propose(state, found, key)
        if group == state.class_of[key]:
            continue
        _move(state, found, key, group)
        valid, move = not _is_short(state, group) or _fill(state, found, group, True), 0
        while valid and move < counters[_MOVES]:
            left = state.journal[move, 1]
            valid = not _is_short(state, left) or _mend(state, found, left)
            move += 1
        if valid and counters[_COST] <= -heat * math.log((_draw(state, 1 << 30) + 1) / (1 << 30)):
            change += counters[_COST]
        else:
            _undo(state, found, 0)
    return change
