"""A generalisation hierarchy fitted to the values that one column holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from privnb._data._codes import Domain, group, group_representatives
from privnb.table._core._keys import KeyCounts


def extremes(groups: np.ndarray, count: int, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest code in each group; -1 is the greatest of none."""
    low = np.full(count, np.iinfo(codes.dtype).max, dtype=codes.dtype)
    high = np.full(count, -1, dtype=codes.dtype)
    np.minimum.at(low, groups, codes)
    np.maximum.at(high, groups, codes)
    return low, high


def spans(
    domain: Domain, groups: np.ndarray, count: int, codes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each group's least and greatest code, missing aside, and whether it has a missing value.

    Both codes are -1 where a group has nothing else.
    """
    absent = codes == len(domain.values)
    present = ~absent if domain.has_missing else slice(None)
    low, high = extremes(groups[present], count, codes[present])
    return np.minimum(low, high), high, np.bincount(groups[absent], minlength=count) > 0


class Members(NamedTuple):
    """The different ``codes`` of each group, in order, beside their ``owners``.

    ``sets`` lists each set of codes once, and ``of_group`` has each group's place in it.
    """

    owners: np.ndarray
    codes: np.ndarray
    sets: list[tuple[int, ...]]
    of_group: np.ndarray


def members_of(groups: np.ndarray, count: int, codes: np.ndarray) -> Members:
    example = group_representatives(*group([groups, codes]))
    owners, members = groups[example].astype(np.intp), codes[example].astype(np.int32)
    bounds = np.searchsorted(owners, np.arange(count + 1)).astype(np.int64)
    # As bytes, Arrow finds the equal sets with no Python object for each group.
    buffers = [None, pa.py_buffer(bounds * members.itemsize), pa.py_buffer(members)]
    found = pa.Array.from_buffers(pa.large_binary(), count, buffers).dictionary_encode()
    of_group = found.indices.to_numpy().astype(np.intp)
    first, every = group_representatives(of_group, len(found.dictionary)), tuple(members.tolist())
    ends = zip(bounds[first].tolist(), bounds[first + 1].tolist(), strict=True)
    return Members(owners, members, [every[start:end] for start, end in ends], of_group)


def range_penalties(
    domain: Domain, low: np.ndarray, high: np.ndarray, missing: np.ndarray, loss: str
) -> np.ndarray:
    """The share of the column's range, or for ``"loss"`` of its other values, in each span."""
    mixed = missing & (high >= 0)
    if loss == "loss":
        return (high - low + mixed) / max(domain.size - 1, 1)
    line = np.append(domain.positions, 0.0)
    return np.where(mixed, 1.0, line[high] - line[low])


@dataclass(frozen=True, eq=False)
class Tree:
    """``nodes[level, code]`` numbers a value's ancestor, from the value itself to the one root.

    ``labels`` and ``leaves`` are by level and node. Leaves are the rows of the hierarchy under a
    node, which may list values that the data lacks. Level 0 has no labels: it is the raw value.
    """

    domain: Domain
    nodes: np.ndarray
    labels: Sequence[np.ndarray]
    leaves: Sequence[np.ndarray]

    @property
    def height(self) -> int:
        return len(self.nodes) - 1

    def penalties(self, loss: str) -> np.ndarray:
        """By level and code, the loss in [0, 1] of releasing that ancestor."""
        return np.array(
            [self._by_node(level, loss)[nodes] for level, nodes in enumerate(self.nodes)]
        )

    def _by_node(self, level: int, loss: str) -> np.ndarray:
        nodes, leaves = self.nodes[level], self.leaves[level]
        if loss == "loss":
            return (leaves - 1) / max(self.leaves[-1][0] - 1, 1)
        if self.domain.is_ranged:
            codes = np.arange(self.domain.size)
            return range_penalties(
                self.domain, *spans(self.domain, nodes, len(leaves), codes), loss
            )
        return (np.bincount(nodes) - 1) / max(self.domain.size - 1, 1)


def classes_at(
    keys: KeyCounts, trees: Sequence[Tree], levels: Sequence[int]
) -> tuple[np.ndarray, int]:
    """Each key's class when every column is raised to its level, and the number of classes."""
    below_the_root = [
        tree.nodes[level].take(column.codes) if level else column.codes
        for tree, level, column in zip(trees, levels, keys.qi, strict=True)
        if level < tree.height
    ]
    return group(below_the_root or [np.zeros(len(keys), dtype=np.intp)])
