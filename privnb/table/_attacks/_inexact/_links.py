"""Whether a known row that nothing covers is absent or disguised, and if so which rows it has."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from privnb._data._codes import distinct_counts, group, group_representatives
from privnb.table._attacks._indexing import InvertedIndex, Pairs
from privnb.table._attacks._inexact._nearest import (
    LinkageWeights,
    find_nearest,
    first_weights,
    learnt_weights,
)
from privnb.table._attacks._inexact._readings import ColumnReading
from privnb.table._attacks._join import covering_pairs

_SAMPLE = 2000
_FEWEST_TO_LEARN_FROM = 30
_MOST_PICKS = 20_000
_DEVIATIONS = 4


@dataclass(frozen=True, eq=False)
class LinkageGaps:
    """What an exact join left. Each class has one of its ``rows``, and each key a known row.

    ``covered`` keys have a class, and ``claims`` counts the known rows under each class.
    """

    rows: np.ndarray
    known_rows: np.ndarray
    class_sizes: np.ndarray
    key_sizes: np.ndarray
    covered: np.ndarray
    claims: np.ndarray

    @property
    def crowded(self) -> bool:
        return bool(self.class_sizes.min() > 1)


@dataclass(frozen=True, eq=False)
class InexactLinks:
    """Keys that look alike share one of the ``targets``, or -1. ``found`` has their classes."""

    targets: np.ndarray
    found: Pairs
    by_distance: bool = False

    @classmethod
    def none(cls, key_count: int) -> "InexactLinks":
        return cls(np.full(key_count, -1), (np.arange(0), np.arange(0)))

    def linked(self) -> np.ndarray:
        return np.isin(self.targets, self.found[0])

    def pairs(self) -> Iterator[Pairs]:
        keys = np.flatnonzero(self.targets >= 0)
        index = InvertedIndex(self.found[0], self.targets.max() + 1)
        for asked, places in index.join(self.targets[keys]):
            yield keys[asked], self.found[1][places]

    @cached_property
    def _pair_codes(self) -> pd.Index:
        return pd.Index(self.found[1].astype(np.int64) * len(self.targets) + self.found[0])

    def holds(self, keys: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """For each i: is ``keys[i]`` linked with ``classes[i]``?"""
        targets = self.targets[keys]
        codes = classes.astype(np.int64) * len(self.targets) + targets
        return (targets >= 0) & (self._pair_codes.get_indexer(codes) >= 0)


def link_the_rest(columns: Sequence[ColumnReading], gaps: LinkageGaps, moved: bool) -> InexactLinks:
    """Link by masking rules if they explain everybody, or else by distance if values were moved."""
    targets, left = np.full(len(gaps.covered), -1), ~gaps.covered
    targets[left], count = group(each.folded.values[gaps.known_rows[left]] for each in columns)
    known_rows = gaps.known_rows[left][group_representatives(targets[left], count)]

    masked = InexactLinks(targets, _masked_pairs(columns, gaps.rows, known_rows))
    if not moved and masked.linked()[left].all():
        return masked
    if not any(each.has_line or each.chance for each in columns):
        return masked  # every row would be as near as any other

    weights = first_weights(columns)
    sample = _sample(np.repeat(gaps.known_rows, gaps.key_sizes))
    if len(sample) >= _FEWEST_TO_LEARN_FROM:
        places, classes = _one_each(find_nearest(columns, weights, gaps.rows, sample)[0])
        weights = learnt_weights(columns, gaps.crowded, gaps.rows[classes], sample[places])
    lost = ~gaps.covered & ~masked.linked()
    if not (moved or _looks_typed(columns, gaps) or _own_the_rest(columns, weights, gaps, lost)):
        return masked
    return InexactLinks(targets, find_nearest(columns, weights, gaps.rows, known_rows)[0], True)


def _sample(rows: np.ndarray, most: int = _SAMPLE) -> np.ndarray:
    return rows[:: len(rows) // most + 1]


def _one_each(pairs: Pairs) -> Pairs:
    """Break ties by a fixed lot, so that the result repeats."""
    order = np.random.default_rng(0).permutation(len(pairs[0]))
    chosen = order[np.unique(pairs[0][order], return_index=True)[1]]
    return pairs[0][chosen], pairs[1][chosen]


def _looks_typed(columns: Sequence[ColumnReading], gaps: LinkageGaps) -> bool:
    """Whether every row has a twin, some row is nobody's, and no label is a class's own range."""
    if not gaps.crowded or (gaps.claims >= gaps.class_sizes).all():
        return False
    if any(each.is_recoded_locally for each in columns):
        return False
    has_bands = any((each.lows < each.highs).any() for each in columns)
    return not has_bands or bool(gaps.class_sizes.sum() == gaps.key_sizes.sum())


def _own_the_rest(
    columns: Sequence[ColumnReading], weights: LinkageWeights, gaps: LinkageGaps, lost: np.ndarray
) -> bool:
    """Whether the unclaimed rows are those of the ``lost`` keys, changed, or these are strangers.

    Strangers are no nearer to such rows than the other known people are, and pick one at random.
    """
    unclaimed = gaps.rows[gaps.claims == 0]
    if not len(unclaimed) or not lost.any():
        return False
    asked = _sample(gaps.known_rows[lost], _MOST_PICKS)
    pairs, ours = find_nearest(columns, weights, unclaimed, asked)
    if _seldom_collide(_one_each(pairs)[1], len(unclaimed)):
        return True
    if not gaps.covered.any():
        return False
    others = find_nearest(columns, weights, unclaimed, _sample(gaps.known_rows[gaps.covered]))[1]
    return _is_clearly_less(ours, others)


def _seldom_collide(picks: np.ndarray, choices: int) -> bool:
    """Whether more different choices were picked than chance allows: the occupancy problem."""
    load = len(picks) / choices
    expected = choices * (1 - (1 - 1 / choices) ** len(picks))
    variance = choices * np.exp(-load) * (1 - (1 + load) * np.exp(-load))
    return bool(len(np.unique(picks)) > expected + _DEVIATIONS * np.sqrt(max(variance, 0)))


def _is_clearly_less(first: np.ndarray, second: np.ndarray) -> bool:
    """Mann and Whitney's test."""
    ordered, pairs = np.sort(second), len(first) * len(second)
    above = sum(np.searchsorted(ordered, first, side).sum() for side in ("left", "right")) / 2
    deviation = np.sqrt(pairs * (len(first) + len(second) + 1) / 12)
    return bool(pairs / 2 - above > _DEVIATIONS * deviation)


def _masked_pairs(
    columns: Sequence[ColumnReading], rows: np.ndarray, known_rows: np.ndarray
) -> Pairs:
    """Pair places in ``known_rows`` with the places in ``rows`` that masking could have made."""
    chunks = covering_pairs([each.masked.take(rows, known_rows) for each in columns])
    pairs = np.concatenate([np.empty((2, 0), np.intp), *map(np.array, chunks)], axis=1)
    for each in columns:
        if each.merged[0].any():
            pairs = pairs[:, _likeliest_names(each, rows, known_rows, pairs)]
    targets, classes = pairs
    # A blank fits anyone, so counting every row with blanks would hide those that fit better.
    blanks = sum(each.blanks[each.exact.labels[rows]].astype(int) for each in columns)
    hidden = np.asarray(blanks)[classes]
    fewest = np.full(len(known_rows), len(columns))
    np.minimum.at(fewest, targets, hidden)
    best = hidden == fewest[targets]
    return targets[best], classes[best]


def _likeliest_names(
    column: ColumnReading, rows: np.ndarray, known_rows: np.ndarray, pairs: np.ndarray
) -> np.ndarray:
    """Say which pairs to keep. A value has one new name: the one that fits most of its holders."""
    new_names, replaced = column.merged
    held = column.exact.values[known_rows]
    values, labels = held[pairs[0]], column.exact.labels[rows[pairs[1]]]
    renamed = replaced[values] & new_names[labels]
    if 2 * len(np.unique(pairs[0, renamed])) < replaced[held].sum():
        return ~renamed  # they are strangers, and a few fit by luck
    choices, count = group([values, labels])
    votes = distinct_counts(choices, count, pairs[0])[choices] * renamed
    most = np.zeros(len(replaced), dtype=np.int64)
    np.maximum.at(most, values, votes)
    return ~renamed | (votes == most[values])
