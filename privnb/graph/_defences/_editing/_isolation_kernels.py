"""Colour refinement, kept up to date as nodes are cut off one by one.

Row 0 of ``colours`` hashes the degrees and keys within each node's 1-hop neighbourhood, or only its
own at ``depth`` 0. Each later row adds the neighbours' colours, and so looks one hop further. Nodes
with isomorphic neighbourhoods share a colour, so whoever has a rare colour is certainly exposed.
"""

import numpy as np

from privnb._jit import kernel

_ODD = np.uint64(0xD6E8FEB86659FD93)
_SHIFT = np.uint64(29)


@kernel
def _scramble(value: int | np.uint64) -> np.uint64:
    mixed = (np.uint64(value) + _ODD) * _ODD
    mixed = (mixed ^ (mixed >> _SHIFT)) * _ODD
    return mixed ^ (mixed >> _SHIFT)


@kernel
def _hash_neighbour(common: int, key: int, depth: int) -> np.uint64:
    return _scramble(common + (key << 32) if depth else 0)


@kernel
def count_common(
    starts: np.ndarray,
    neighbours: np.ndarray,
    numbers: np.ndarray,
    common: np.ndarray,
    first: int,
    end: int,
) -> None:
    """Count the common neighbours of each edge whose busier end is one of these nodes."""
    near = np.full(len(starts) - 1, -1)
    for node in range(first, end):
        for at in range(starts[node], starts[node + 1]):
            near[neighbours[at]] = node
        for at in range(starts[node], starts[node + 1]):
            other = neighbours[at]  # the end with the shorter list is the one that is read
            if (starts[other + 1] - starts[other], other) < (starts[node + 1] - starts[node], node):
                for far in range(starts[other], starts[other + 1]):
                    common[numbers[at]] += near[neighbours[far]] == node


@kernel
def hash_neighbourhoods(
    starts: np.ndarray,
    neighbours: np.ndarray,
    numbers: np.ndarray,
    keys: np.ndarray,
    common: np.ndarray,
    sums: np.ndarray,
    colours: np.ndarray,
    depth: int,
) -> None:
    """Fill in, by row and node, the ``sums`` and their ``colours``.

    A node's sum holds its own colour and its neighbours' from the row before.
    """
    n = len(starts) - 1
    for row in range(len(sums)):
        for node in range(n):
            sums[row, node] = (colours[row - 1, node] if row else _scramble(keys[node])) * _ODD
            for at in range(starts[node], starts[node + 1]):
                other = neighbours[at]
                if row:
                    sums[row, node] += colours[row - 1, other]
                else:
                    sums[row, node] += _hash_neighbour(common[numbers[at]], keys[other], depth)
            colours[row, node] = _scramble(sums[row, node])


@kernel
def cut_in_turn(
    starts: np.ndarray,
    neighbours: np.ndarray,
    numbers: np.ndarray,
    keys: np.ndarray,
    common: np.ndarray,
    sums: np.ndarray,
    colours: np.ndarray,
    order: np.ndarray,
    k: int,
    depth: int,
    exposed: np.ndarray,
    most_work: int,
) -> int:
    """Cut off nodes, noting after each how many have a colour that fewer than ``k`` share.

    A removed edge has -1 in ``common``. Stops in time to hear an interrupt, and gives how many.
    """
    rows, n = colours.shape
    sizes = {colours[-1, 0]: 0}
    for colour in colours[-1]:
        sizes[colour] = sizes.get(colour, 0) + 1
    rare = 0
    for size in sizes.values():
        rare += size if size < k else 0
    stale, stale_at = np.empty(n, dtype=np.int64), np.full(n, -1)
    work = 0
    for turn in range(len(order)):
        node = order[turn]
        stale[0], stale_at[node], count = node, turn, 1
        for at in range(starts[node], starts[node + 1]):
            other, edge = neighbours[at], numbers[at]
            if common[edge] >= 0:
                for end, far_end in ((node, other), (other, node)):
                    sums[0, end] -= _hash_neighbour(common[edge], keys[far_end], depth)
                    for row in range(1, rows):
                        sums[row, end] -= colours[row - 1, far_end]
                common[edge] = -1
                stale[count], stale_at[other] = other, turn
                count += 1

        # Edges among its neighbours each lose a common neighbour.
        for member in stale[1 : count if depth and count > 2 else 1]:
            work += starts[member + 1] - starts[member]
            for at in range(starts[member], starts[member + 1]):
                other, edge = neighbours[at], numbers[at]
                if member < other and stale_at[other] == turn and common[edge] >= 0:
                    for end, far_end in ((member, other), (other, member)):
                        sums[0, end] -= _hash_neighbour(common[edge], keys[far_end], depth)
                        sums[0, end] += _hash_neighbour(common[edge] - 1, keys[far_end], depth)
                    common[edge] -= 1

        for row in range(rows):
            for member in stale[:count]:
                old, new = colours[row, member], _scramble(sums[row, member])
                colours[row, member] = new
                if row == rows - 1:
                    work += 20
                    for colour, step in ((old, -1), (new, 1)):
                        size = sizes.get(colour, 0)
                        rare += (size + step) * (size + step < k) - size * (size < k)
                        sizes[colour] = size + step
                    continue
                sums[row + 1, member] += (new - old) * _ODD
                work += starts[member + 1] - starts[member]
                for at in range(starts[member], starts[member + 1]):
                    other = neighbours[at]
                    if common[numbers[at]] >= 0:
                        sums[row + 1, other] += new - old
                        if stale_at[other] != turn:
                            stale[count], stale_at[other] = other, turn
                            count += 1
        exposed[turn] = rare
        if 2 * work > most_work:
            return turn + 1
    return len(order)
