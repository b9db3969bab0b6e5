"""The search for classes that have k people and l different values, with the fewest blanks."""

import numpy as np

from privnb._data._codes import distinct_counts, group_representatives
from privnb._data._slices import slices_by_work, sums_between
from privnb._reporting._progress import Progress
from privnb.table._core._guarantee import Guarantee
from privnb.table._core._keys import CodedColumn, KeyCounts
from privnb.table._kanon._methods._cells import _kernel as kernel
from privnb.table._kanon._methods._cells._candidates import Candidates, find_candidates

# Work is counted in keys looked at, not in seconds, so that the answer is the same everywhere.
_WORK_PER_KEY = 8_000
_LEAST_WORK, _MOST_WORK = 200_000, 1_000_000_000
_SLICE = 2_000_000
_LEAST_SLICES = 20
_HOT, _COLD = 0.5, 0.12  # in blanks
_SEED = 0  # the user's seed decides which of several equal rows is blanked, not how many are


def _known_codes(column: CodedColumn) -> np.ndarray:
    return np.where(column.codes < len(column.domain.values), column.codes, -1)


def _traits(keys: KeyCounts, guarantee: Guarantee) -> tuple[np.ndarray, np.ndarray]:
    """By key, its person and its sensitive values; and how many of each a class needs."""
    secrets = keys.sensitive if guarantee.reads_values else ()
    people = np.full(len(keys), -1) if keys.person is None else keys.person
    traits = np.column_stack([people, *map(_known_codes, secrets)]).astype(np.int64)
    apart = np.where(traits < 0, -1, traits * traits.shape[1] + np.arange(traits.shape[1]))
    return apart, np.array([guarantee.k, *[guarantee.l or 1] * len(secrets)], np.int64)


def _nothing_placed(
    keys: KeyCounts, profile: np.ndarray, traits: np.ndarray, needs: np.ndarray, classes: int
) -> kernel.Placement:
    rows, most = keys.rows.astype(np.int64), int(needs.max())
    return kernel.Placement(
        profile=profile.astype(np.int64),
        key_starts=np.append(0, np.cumsum(np.bincount(profile))),
        rows=rows,
        heads=rows * (keys.person is None),
        traits=traits,
        needs=needs,
        class_of=np.full(len(keys), -1, np.int64),
        links=np.full((len(keys), 2), -1, np.int64),
        first=np.full(classes, -1, np.int64),
        has=np.zeros((classes, len(needs)), np.int64),
        tallies=np.zeros((4 << int((traits >= 0).sum()).bit_length(), 2), np.int64),
        journal=np.zeros((8 * most + 16, 2), np.int64),
        pool=np.zeros(8 * most + 8, np.int64),
        counters=np.zeros(4, np.int64),
    )


def _place_greedily(state: kernel.Placement, found: Candidates) -> None:
    keys = sums_between(np.diff(state.key_starts)[found.members], found.member_starts)
    for classes in slices_by_work(keys * 8 * len(state.needs)):
        kernel.open_classes(state, found, classes.start, classes.stop)
    prices = state.rows * (found.blanks[-1] - found.blanks[state.class_of])
    kernel.fill_last_class(state, np.argsort(prices, kind="stable"))


def _anneal(state: kernel.Placement, found: Candidates, risky: np.ndarray) -> np.ndarray:
    """Cool step by step, and return the best classes that any step ended with."""
    work = min(max(_WORK_PER_KEY * len(risky), _LEAST_WORK), _MOST_WORK)
    heats = np.geomspace(_HOT, _COLD, max(work // _SLICE, _LEAST_SLICES))
    heats[-len(heats) // 20 :] = 0
    best, above_best = state.class_of.copy(), 0
    unit = float(np.median(state.rows[risky]))
    with Progress("Choosing cells to blank", total=len(heats)) as progress:
        for heat in heats:
            above_best += kernel.anneal(state, found, risky, heat * unit, work // len(heats))
            if above_best < 0:
                best, above_best = state.class_of.copy(), 0
            progress.advance()
    return best


def search_classes(keys: KeyCounts, guarantee: Guarantee) -> np.ndarray:
    """Give each key a class. The whole table must have enough people and values."""
    profile, count = keys.classes()
    traits, needs = _traits(keys, guarantee)
    people = keys.sizes(profile, count)
    risky = people < guarantee.k
    for values, need in zip(traits.T[1:], needs[1:], strict=True):
        known = values >= 0
        risky |= distinct_counts(profile[known], count, values[known]) < need
    if not risky.any():
        return profile
    distinct = keys.take(group_representatives(profile, count))
    codes = np.column_stack([*map(_known_codes, distinct.qi)]).astype(np.int32)
    found = find_candidates(codes, people, risky, guarantee.k, np.random.default_rng(_SEED))
    state = _nothing_placed(keys, profile, traits, needs, len(found.blanks))
    _place_greedily(state, found)
    return _anneal(state, found, np.flatnonzero(risky[profile]))
