"""Find every released class that covers each known cell, without trying all pairs.

Columns whose labels do not overlap are joined by key. On the others, the known cells are halved
again and again, as in a k-d tree, and a class follows only the halves that its label touches.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from privnb._data._codes import group
from privnb._reporting._progress import Progress
from privnb.table._attacks._covers import CHUNK, Column, batches, spread

_LEAF_CELLS = 3


@dataclass(frozen=True, eq=False)
class _Level:
    """Node i has ``halves[2i]`` and ``halves[2i + 1]`` (-1 if empty), of ``width`` values each."""

    column: Column
    width: int
    halves: np.ndarray
    lows: np.ndarray

    def descend(self, classes: np.ndarray, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        halves = self.halves.reshape(-1, 2)[nodes].ravel()
        filled = np.flatnonzero(halves >= 0)
        classes, halves = classes[filled // 2], halves[filled]
        lows = self.lows[halves]
        touched = self.column.cover.touches(self.column.labels[classes], lows, lows + self.width)
        return classes[touched], halves[touched]


def _grow(
    columns: Sequence[Column], nodes: np.ndarray, count: int
) -> tuple[list[_Level], np.ndarray]:
    """Halve the nodes until they are small. Return the levels and each cell's last node."""
    bits = np.array([(column.cover.size - 1).bit_length() for column in columns])
    label_widths = np.array(
        [1 + each.cover.widths(each.labels.max() + 1)[each.labels].mean() for each in columns]
    )
    levels = []
    while bits.any() and np.bincount(nodes)[nodes].mean() > _LEAF_CELLS:
        # Cut where nodes are widest beside the labels, so that few classes follow both halves.
        widest = int(np.argmax(np.where(bits > 0, 2.0**bits / label_widths, 0)))
        bits[widest] -= 1
        column, bit = columns[widest], int(bits[widest])
        upper = column.values >> bit
        keys = 2 * nodes + (upper & 1)
        filled = np.bincount(keys, minlength=2 * count) > 0
        halves = np.where(filled, np.cumsum(filled) - 1, -1).astype(np.int32)
        nodes, count = halves[keys].astype(np.intp), int(filled.sum())
        lows = np.empty(count, dtype=np.int32)
        lows[nodes] = upper << bit
        levels.append(_Level(column, 1 << bit, halves, lows))
    return levels, nodes


def covering_pairs(columns: Sequence[Column]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield, in chunks, the positions of (values, labels) that agree in every column."""
    class_count, cell_count = len(columns[0].labels), len(columns[0].values)
    keys, loose = [np.zeros(class_count + cell_count, dtype=np.intp)], []
    for column in columns:
        owners = column.cover.owners()
        if owners is None:
            loose.append(column)
        else:
            keys.append(np.concatenate([column.labels, owners[column.values]]) + 1)
    roots, count = group(keys)
    levels, leaves = _grow(loose, roots[class_count:], count)
    by_leaf = np.argsort(leaves)
    sizes = np.bincount(leaves, minlength=0 if levels else count)
    starts = np.cumsum(sizes) - sizes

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
                for part in batches(sizes[nodes]):
                    pair, place = spread(starts[nodes[part]], sizes[nodes[part]])
                    yield _agreeing(loose, by_leaf[place], classes[part][pair])
                progress.advance(share)


def _agreeing(
    columns: Sequence[Column], cells: np.ndarray, classes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    for column in columns:
        held = column.cover.holds(column.labels[classes], column.values[cells])
        cells, classes = cells[held], classes[held]
    return cells, classes
