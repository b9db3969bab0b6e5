"""How often a column's ids repeat, and which rows to look at. Arrays in, arrays out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

SAMPLE_ROWS = 2_000
_FIRST_ROWS, _RANDOM_ROWS = 2, 3  # of each id that is inspected
_NEVER = np.iinfo(np.int64).max


@dataclass(frozen=True, eq=False)
class Repeats:
    """Counts over the whole column, and a few rows of some of the ids that repeat."""

    rows: int  # that have an id
    ids: int
    repeated_ids: int
    largest: int  # the rows of the commonest id
    positions: np.ndarray  # of the rows to inspect
    firsts: np.ndarray  # for each of those, the position of its id's first row
    sizes: np.ndarray  # and the number of rows that its id has

    @property
    def repeated_share(self) -> float:
        """The share of rows whose id has another row."""
        return 1 - (self.ids - self.repeated_ids) / max(self.rows, 1)


def random_keys(positions: np.ndarray) -> np.ndarray:
    """A number for each position that is as good as random, and the same on every engine."""
    return (pd.util.hash_array(positions.astype(np.int64) + 1) >> np.uint64(2)).astype(np.int64)


def sample_positions(length: int) -> np.ndarray:
    """One row from each stretch. Evenly spaced rows would fall in step with a panel."""
    edges = np.linspace(0, length, min(length, SAMPLE_ROWS) + 1).round().astype(np.int64)
    return edges[:-1] + random_keys(edges[:-1]) % np.diff(edges)


def ids_to_inspect(candidates: int) -> int:
    """Fewer of each where there are many candidates, so that the work stays linear."""
    return int(np.clip(4_000 // max(candidates, 1), 6, 250))


def _mark_least(ids: np.ndarray, keys: np.ndarray, count: int) -> np.ndarray:
    """Mark each id's ``count`` rows of least key, without sorting."""
    keys, marked = keys.copy(), np.zeros(len(ids), bool)
    for _ in range(count):
        lowest = np.full(ids.max(initial=0) + 1, _NEVER)
        np.minimum.at(lowest, ids, keys)
        marked |= keys == lowest[ids]
        keys[marked] = _NEVER
    return marked


def representatives(ids: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Mark each id's first rows and a few at random.

    Marking the parts of a table, and then what was marked, gives the same as marking the whole.
    """
    return _mark_least(ids, positions, _FIRST_ROWS) | _mark_least(
        ids, random_keys(positions), _RANDOM_ROWS
    )


def _draw_ids(firsts: np.ndarray, most: int) -> np.ndarray:
    return (
        firsts if len(firsts) <= most else firsts[np.argpartition(random_keys(firsts), most)[:most]]
    )


def count_repeats(
    ids: np.ndarray, positions: np.ndarray, most: int, weights: np.ndarray | None = None
) -> Repeats:
    """Count ids (codes from 0, or -1 for a blank), and pick rows of up to ``most`` that repeat.

    ``weights`` says how many rows each stands for.

    >>> found = count_repeats(np.array([0, 1, -1, 1, -1]), np.arange(5), most=10)
    >>> found.ids, found.repeated_ids, found.positions.tolist()
    (2, 1, [1, 3])
    """
    ids = ids + 1
    sizes = np.bincount(ids, weights, minlength=1).astype(np.int64)
    sizes[0] = 0
    firsts = np.full(len(sizes), _NEVER)
    np.minimum.at(firsts, ids, positions)
    inspected = np.flatnonzero(np.isin(firsts, _draw_ids(firsts[sizes > 1], most))[ids])
    inspected = inspected[representatives(pd.factorize(ids[inspected])[0], positions[inspected])]
    return Repeats(
        rows=int(sizes.sum()),
        ids=int(np.count_nonzero(sizes)),
        repeated_ids=int(np.count_nonzero(sizes > 1)),
        largest=int(sizes.max()),
        positions=positions[inspected],
        firsts=firsts[ids[inspected]],
        sizes=sizes[ids[inspected]],
    )


def merge_repeats(parts: Sequence[Repeats], most: int) -> Repeats:
    """Add up the counts of parts that share no id."""
    firsts = np.concatenate([part.firsts for part in parts])
    kept = np.isin(firsts, _draw_ids(np.unique(firsts), most))
    return Repeats(
        rows=sum(part.rows for part in parts),
        ids=sum(part.ids for part in parts),
        repeated_ids=sum(part.repeated_ids for part in parts),
        largest=max(part.largest for part in parts),
        positions=np.concatenate([part.positions for part in parts])[kept],
        firsts=firsts[kept],
        sizes=np.concatenate([part.sizes for part in parts])[kept],
    )


def rows_to_inspect(repeats: Sequence[Repeats], length: int) -> np.ndarray:
    """The positions of the sample, and of the rows picked for each candidate."""
    picked = [each.positions for each in repeats]
    return np.unique(np.concatenate([sample_positions(length), *picked]))
