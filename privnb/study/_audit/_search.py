"""Whether anybody else fits what is known of a person. Arrays only."""

import numpy as np

from privnb._data._codes import group

_BATCH = 2_000  # targets
_MOST_AT_ONCE = 2_000_000  # candidates


def draw_events(people: np.ndarray, count: int, knows: int, rng: np.random.Generator) -> np.ndarray:
    """The positions of ``knows`` different events of each person. Who has fewer repeats the last.

    Someone with no event has -1.
    """
    bits = len(people).bit_length()
    shuffled = rng.permutation(len(people))
    tagged = np.sort(people[shuffled].astype(np.int64) << bits | np.arange(len(people)))
    sizes = np.bincount(people, minlength=count)
    places = (np.cumsum(sizes) - sizes)[:, None] + np.minimum(np.arange(knows), sizes[:, None] - 1)
    drawn = np.full((count, knows), -1)
    drawn[sizes > 0] = shuffled[tagged[places[sizes > 0]] & ((1 << bits) - 1)]
    return drawn


class HolderIndex:
    """For each kind of event within each class of traits, the people who have it, in order."""

    def __init__(self, classes: np.ndarray, people: np.ndarray, events: np.ndarray) -> None:
        self._count = len(classes)
        kinds = int(events.max(initial=0)) + 1
        if (int(classes.max(initial=0)) + 1) * kinds * self._count < 2**62:  # which spares a sort
            self._lists = classes[people].astype(np.int64) * kinds + events
        else:
            self._lists = group([classes[people], events])[0]
        pairs = self._lists * self._count + people
        pairs.sort()
        self._pairs = pairs[np.append(True, pairs[1:] != pairs[:-1])[: len(pairs)]]
        self.work = 0  # candidates that were tried

    def _is_unique(self, lists: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """For each row of lists, whether only one person is in them all."""
        order = sizes.argsort(axis=1)
        lists = np.take_along_axis(lists, order, axis=1)
        starts, sizes = (each[np.arange(len(order)), order[:, 0]] for each in (starts, sizes))
        fitting = (sizes == 1).astype(np.intp)
        pending, done, step = np.flatnonzero(sizes > 1), 0, 4
        # Walk the shortest list in growing steps, since a second person who fits settles it.
        while len(pending):
            taken = np.minimum(sizes[pending] - done, step)
            rows = np.repeat(pending, taken)
            offsets = np.arange(len(rows)) - np.repeat(np.cumsum(taken) - taken, taken)
            candidates = self._pairs[starts[rows] + done + offsets] % self._count
            self.work += len(rows)
            for others in lists.T[1:]:
                sought = others[rows] * self._count + candidates
                fits = self._pairs.take(self._pairs.searchsorted(sought), mode="clip") == sought
                rows, candidates = rows[fits], candidates[fits]
            fitting += np.bincount(rows, minlength=len(lists))
            done += step
            pending = pending[(fitting[pending] < 2) & (sizes[pending] > done)]
            step = min(2 * step, max(_MOST_AT_ONCE // max(len(pending), 1), 1))
        return np.asarray(fitting == 1)

    def events_needed(self, targets: np.ndarray, known: np.ndarray) -> np.ndarray:
        """How many of their ``known`` events single each target out; one more if none do."""
        never = known.shape[1] + 1
        needed = np.full(len(targets), never)
        lists, starts, sizes = np.zeros((3, len(targets), never - 1), np.int64)
        for at in range(never - 1):
            pending = np.flatnonzero((needed == never) & (known[targets, 0] >= 0))
            lists[pending, at] = sought = self._lists[known[targets[pending], at]]
            first, end = self._pairs.searchsorted((sought[:, None] + [0, 1]) * self._count).T
            starts[pending, at], sizes[pending, at] = first, end - first
            unique = self._is_unique(*(each[pending, : at + 1] for each in (lists, starts, sizes)))
            needed[pending[unique]] = at + 1
        return needed


def count_singled_out(
    classes: np.ndarray,
    people: np.ndarray,
    events: np.ndarray,
    known: np.ndarray,
    order: np.ndarray,
    most_work: int,
) -> tuple[np.ndarray, int]:
    """Count who is singled out by their class and by 0, 1, 2, ... of their ``known`` events.

    ``people`` and ``events`` have each event's person and kind. Targets are tried in ``order``
    until ``most_work`` is spent, and the rest are estimated from them. The second result is how
    many people were not tried.

    >>> people, events = np.array([0, 0, 1, 1, 2]), np.array([7, 8, 7, 9, 7])
    >>> known = np.array([[0, 1], [2, 3], [4, 4]])
    >>> count_singled_out(np.zeros(3, int), people, events, known, np.arange(3), 100)
    (array([0, 0, 2]), 0)
    """
    crowded = order[np.bincount(classes)[classes[order]] > 1]
    counts, tried = np.zeros(known.shape[1] + 2, np.intp), 0
    if len(crowded):
        index = HolderIndex(classes, people, events)
        while tried < len(crowded) and (not tried or index.work < most_work):
            targets = crowded[tried : tried + _BATCH]
            targets = targets[np.argsort(classes[targets])]  # neighbours in the index
            counts += np.bincount(index.events_needed(targets, known), minlength=len(counts))
            tried += len(targets)
    found = np.rint(np.cumsum(counts[:-1]) * len(crowded) / max(tried, 1)).astype(np.intp)
    return len(classes) - len(crowded) + found, len(crowded) - tried
