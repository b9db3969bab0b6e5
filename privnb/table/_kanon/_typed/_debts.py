"""One value for each class, chosen so that what one class gets wrong the next ones make good."""

import numpy as np

from privnb._data._codes import group, group_representatives

_MOST_SIZES = 200  # of classes, among which a last pair is sought


def _large_first(mass: np.ndarray) -> np.ndarray:
    """Only small classes can settle a large one's debt. The rest stay beside their neighbours."""
    if not len(mass):
        return np.arange(0)
    return np.argsort(-np.floor(np.log2(mass / np.median(mass))).clip(1), kind="stable")


def choose_members(
    classes: np.ndarray, members: np.ndarray, mass: np.ndarray, allowed: np.ndarray
) -> np.ndarray:
    """Give each class an ``allowed`` member that it holds, or -1, keeping the members' shares.

    Always taking the commonest would inflate majorities. So each member is owed the ``mass`` that
    it has lost to others, and a class goes to the one that is owed most.

    >>> classes, members = np.repeat([0, 1, 2], 3), np.tile([0, 0, 1], 3)
    >>> choose_members(classes, members, np.ones(9), np.array([True, True])).tolist()
    [0, 1, 0]
    """
    whole = np.bincount(classes, mass)
    chosen, usable = np.full(len(whole), -1), allowed[members]
    classes, members = classes[usable], members[usable]
    pairs, count = group([classes, members])
    example = group_representatives(pairs, count)
    owners, held, amounts = classes[example], members[example], np.bincount(pairs, mass[usable])
    chosen[owners] = held
    # Those who hold no allowed member are shared out within their own class.
    amounts = amounts * whole[owners] / np.bincount(owners, amounts)[owners]
    bounds = np.searchsorted(owners, np.arange(len(whole) + 1))
    mixed = np.flatnonzero(np.diff(bounds) > 1)
    mixed = mixed[_large_first(whole[mixed])]
    owed, names, gains, paid = [0.0] * len(allowed), held.tolist(), amounts.tolist(), []
    spans = bounds[mixed].tolist(), bounds[mixed + 1].tolist(), whole[mixed].tolist()
    for start, stop, size in zip(*spans, strict=True):
        for at in range(start, stop):
            owed[names[at]] += gains[at]
        paid.append(max(names[start:stop], key=owed.__getitem__))
        owed[paid[-1]] -= size
    chosen[mixed] = paid
    return chosen


def _settle(up: np.ndarray, mass: np.ndarray, owed: float) -> None:
    """Round one more class up and one more down, if their sizes differ by about what is owed."""
    sizes, places = [], []
    for side in (np.flatnonzero(~up), np.flatnonzero(up)):
        distinct, first = np.unique(mass[side], return_index=True)
        sizes.append(np.append(0, distinct[:_MOST_SIZES]))
        places.append(np.append(-1, side[first[:_MOST_SIZES]]))
    left = np.abs(owed - sizes[0][:, None] + sizes[1])
    for side, at in zip(places, np.unravel_index(left.argmin(), left.shape), strict=True):
        if at:
            up[side[at]] ^= True


def round_keeping_total(means: np.ndarray, mass: np.ndarray, owed: float = 0.0) -> np.ndarray:
    """Round each mean up or down, so that their total by ``mass`` gains about ``owed``.

    >>> round_keeping_total(np.array([1.5, 1.5, 7.0]), np.array([2, 2, 2])).tolist()
    [1.0, 2.0, 7.0]
    """
    rounded = np.floor(means + 1e-9)
    parts = means - rounded
    between = np.flatnonzero(parts > 1e-9)
    between = between[_large_first(mass[between])]
    sizes, steps = mass[between], []
    share = owed / sizes.sum() if len(sizes) else 0.0
    owed = 0.0
    for part, size in zip((parts[between] + share).tolist(), sizes.tolist(), strict=True):
        owed += part * size
        steps.append(owed > size / 2)
        owed -= steps[-1] * size
    up = np.array(steps, dtype=bool)
    _settle(up, sizes, round(owed, 6))
    rounded[between] += up
    return rounded
