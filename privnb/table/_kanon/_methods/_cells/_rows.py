"""Telling equal rows apart, so that two of a thousand can be blanked to hide a rare one.

Which two is left to chance. Were it the first two, or those with the lowest of some other value,
a reader could tell them from the row that they hide.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from privnb._data._people import NOBODY
from privnb.table._core._guarantee import Guarantee
from privnb.table._core._keys import KeyCounts


def _hashes(column: pd.Series) -> np.ndarray:
    try:
        return pd.util.hash_pandas_object(column, index=False).to_numpy()
    except (TypeError, ValueError, NotImplementedError):  # lists and the like
        return pd.util.hash_array(np.array([*map(ascii, column)], dtype=object))


def _ranks(*sort_keys: np.ndarray) -> np.ndarray:
    """Each one's place in the order of ``sort_keys``, of which the last counts most."""
    ranks = np.empty(len(sort_keys[0]), dtype=np.intp)
    ranks[np.lexsort(sort_keys)] = np.arange(len(ranks))
    return ranks


def _sums_by_person(people: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    sums = np.zeros(people.max() + 2, np.uint64)  # the last is for blank ids
    np.add.at(sums, people, hashes)
    return sums[:-1]


def _renumber(keys: KeyCounts, numbers: np.ndarray) -> tuple[KeyCounts, np.ndarray]:
    return replace(keys, person=np.append(numbers, NOBODY)[keys.person]).merge_equal()


def sort_people(keys: KeyCounts) -> tuple[KeyCounts, np.ndarray]:
    """Number people by their keys, not by where their rows come. Also gives where each key went."""
    if keys.person is None:
        return keys, np.arange(len(keys))
    keys, into = keys.merge_equal()
    people, hashes = np.asarray(keys.person), pd.util.hash_array(keys.rows)
    for codes, _ in (*keys.qi, *keys.sensitive):
        hashes = pd.util.hash_array(hashes + codes.astype(np.uint64))
    keys, then = _renumber(keys, _ranks(_sums_by_person(people, hashes)))
    return keys, then[into]


def split_keys(
    frame: pd.DataFrame,
    keys: KeyCounts,
    key_of_row: np.ndarray,
    guarantee: Guarantee,
    rng: np.random.Generator,
    weights: np.ndarray | None = None,
) -> tuple[KeyCounts, np.ndarray]:
    """Give each row a key of its own, with equal ones in a random order.

    People have keys of their own already, and are only shuffled. The order follows from ``rng``
    and from what the rows hold, not from where they come.
    """
    hashes = pd.util.hash_array(keys.classes()[0])[key_of_row]
    qi = {domain.name for _, domain in keys.qi}
    for name, column in frame.items():
        if name not in qi:
            hashes = pd.util.hash_array(hashes + _hashes(column))
    if keys.person is not None:
        ranks = _ranks(_sums_by_person(keys.person[key_of_row], hashes))
        keys, into = _renumber(keys, rng.permutation(len(ranks))[ranks])
        return keys, into[key_of_row]
    alike = key_of_row if guarantee.reads_values else keys.classes()[0][key_of_row]
    places = _ranks(rng.permutation(len(frame))[_ranks(hashes)], alike)
    rows = np.argsort(places)
    return replace(
        keys.take(key_of_row[rows]),
        rows=np.ones(len(rows), dtype=np.int64),
        weights=None if weights is None else weights[rows],
    ), places
