"""Find every equivalence class that covers each known key, without trying all pairs.

Columns whose labels do not overlap are joined on equality. On the others, the known keys go into a
k-d tree, and a class follows only the halves that its label touches. scipy's KDTree will not do: it
is searched with balls, and a label is any union of ranges.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from privnb._data._codes import group
from privnb._reporting._progress import Progress
from privnb.table._attacks._covers import MatchingVariable
from privnb.table._attacks._indexing import CHUNK, InvertedIndex, Pairs

_LEAF_KEYS = 3


@dataclass(frozen=True, eq=False)
class _KdLevel:
    """Node i has ``halves[2i]`` and ``halves[2i + 1]`` (-1 if empty), of ``width`` values each."""

    column: MatchingVariable
    width: int
    halves: np.ndarray
    lows: np.ndarray

    def descend(self, classes: np.ndarray, nodes: np.ndarray) -> Pairs:
        halves = self.halves.reshape(-1, 2)[nodes].ravel()
        filled = np.flatnonzero(halves >= 0)
        classes, halves = classes[filled // 2], halves[filled]
        lows = self.lows[halves]
        touched = self.column.cover.touches(self.column.labels[classes], lows, lows + self.width)
        return classes[touched], halves[touched]


def _build_tree(
    columns: Sequence[MatchingVariable], nodes: np.ndarray, count: int
) -> tuple[list[_KdLevel], np.ndarray]:
    """Halve the nodes until they are small. Return the levels and each key's leaf."""
    bits = np.array([(column.cover.size - 1).bit_length() for column in columns])
    label_widths = np.array([1 + each.widths()[each.labels].mean() for each in columns])
    levels = []
    while bits.any() and np.bincount(nodes)[nodes].mean() > _LEAF_KEYS:
        # Cut where nodes are widest beside the labels, so that few classes follow both halves.
        widest = int(np.argmax(np.where(bits > 0, 2.0**bits / label_widths, 0)))
        bits[widest] -= 1
        column, bit = columns[widest], int(bits[widest])
        upper = column.values >> bit
        children = 2 * nodes + (upper & 1)
        filled = np.bincount(children, minlength=2 * count) > 0
        halves = np.where(filled, np.cumsum(filled) - 1, -1).astype(np.int32)
        nodes, count = halves[children].astype(np.intp), int(filled.sum())
        lows = np.empty(count, dtype=np.int32)
        lows[nodes] = upper << bit
        levels.append(_KdLevel(column, 1 << bit, halves, lows))
    return levels, nodes


def covering_pairs(columns: Sequence[MatchingVariable]) -> Iterator[Pairs]:
    """Yield, in chunks, the positions of (values, labels) that agree in every column."""
    class_count, key_count = len(columns[0].labels), len(columns[0].values)
    disjoint, overlapping = [np.zeros(class_count + key_count, dtype=np.intp)], []
    for column in columns:
        owners = column.cover.owners()
        if owners is None:
            overlapping.append(column)
        else:
            disjoint.append(np.concatenate([column.labels, owners[column.values]]) + 1)
    roots, count = group(disjoint)
    levels, leaves = _build_tree(overlapping, roots[class_count:], count)
    by_leaf = InvertedIndex(leaves, 0 if levels else count)

    pending = [(0, np.arange(class_count), roots[:class_count], 1.0)]
    with Progress("Linking", total=1) as progress:
        while pending:
            depth, classes, nodes, share = pending.pop()
            if len(classes) > CHUNK:
                for half in (slice(len(classes) // 2), slice(len(classes) // 2, None)):
                    pending.append((depth, classes[half], nodes[half], share / 2))
            elif depth < len(levels):
                pending.append((depth + 1, *levels[depth].descend(classes, nodes), share))
            else:
                for pair, keys in by_leaf.join(nodes):
                    found = classes[pair]
                    for column in overlapping:
                        covered = column.covers(found, keys)
                        keys, found = keys[covered], found[covered]
                    yield keys, found
                progress.advance(share)
