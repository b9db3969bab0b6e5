"""Compiled hashing and certificates of rooted neighbourhoods.

Every kernel takes the graph as ``AdjacencyLists``, and works in the arrays of ``new_scratch``.
"""

import numpy as np

from privnb._jit import kernel

_HASH_ROUNDS = 3
_ODD = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_WEIGHTS = np.array([0, 0xD6E8FEB86659FD93, 0xBF58476D1CE4E5B9, 1], dtype=np.uint64)  # by direction

# A `Network`'s starts, neighbours, neighbour_directions and keys.
AdjacencyLists = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
Scratch = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def new_scratch(n: int, m: int) -> Scratch:
    """Room for one neighbourhood: each node's place in it, its members, its graph, its colours."""
    return (
        np.full(n, -1, dtype=np.int64),
        np.empty(n, dtype=np.int64),
        np.zeros(n + 1, dtype=np.int64),
        np.empty(2 * m, dtype=np.int64),
        np.empty(2 * m, dtype=np.uint8),
        np.empty(n, dtype=np.uint64),
        np.empty(n, dtype=np.uint64),
    )


@kernel
def _mix(value: np.uint64) -> np.uint64:
    value = (value ^ (value >> _HALF)) * _ODD + _ODD
    value = (value ^ (value >> _HALF)) * _ODD
    return value ^ (value >> _HALF)


@kernel
def _extract(graph: AdjacencyLists, root: int, d: int, scratch: Scratch) -> int:
    """Copy a neighbourhood into ``scratch``, coloured by distance and key. Gives its size."""
    starts, neighbours, directions, keys = graph
    place, members, inner_starts, inner, inner_directions, colours, _ = scratch
    place[root], members[0], colours[0] = 0, root, 0
    size, head = 1, 0  # breadth first, by hand, as a kernel cannot call scipy
    while head < size and colours[head] < d:
        for at in range(starts[members[head]], starts[members[head] + 1]):
            if place[neighbours[at]] < 0:
                place[neighbours[at]], members[size] = size, neighbours[at]
                colours[size] = colours[head] + np.uint64(1)
                size += 1
        head += 1

    filled = 0
    for member in range(size):
        start, stop = starts[members[member]], starts[members[member] + 1]
        if stop - start < 16 * size:
            for at in range(np.uint64(start), np.uint64(stop)):  # unsigned indices are quicker
                other = place[np.uint64(neighbours[at])]
                if other >= 0:
                    inner[filled], inner_directions[filled] = other, directions[at]
                    filled += 1
        else:  # a hub on the rim: look the few members up, and do not read its whole list
            for other in range(size):
                low = start + np.searchsorted(neighbours[start : stop - 1], members[other])
                if neighbours[low] == members[other]:
                    inner[filled], inner_directions[filled] = other, directions[low]
                    filled += 1
        inner_starts[member + 1] = filled
    for member in range(size):
        place[members[member]] = -1
        colours[member] += np.uint64(keys[members[member]]) << _HALF
    return size


@kernel
def _refine(size: int, scratch: Scratch) -> np.uint64:
    """Recolour each node by its own and its neighbours' colours. Gives the sum of the colours."""
    _, _, inner_starts, inner, inner_directions, colours, mixed = scratch
    for node in range(size):
        mixed[node] = _mix(colours[node])
    total = np.uint64(0)
    for node in range(size):
        colour = _mix(mixed[node])
        for at in range(np.uint64(inner_starts[node]), np.uint64(inner_starts[node + 1])):
            colour += mixed[np.uint64(inner[at])] * _WEIGHTS[inner_directions[at]]
        colours[node] = colour
        total += _mix(colour)
    return total


@kernel
def fingerprints(
    graph: AdjacencyLists, roots: np.ndarray, d: int, scratch: Scratch, most_work: int
) -> np.ndarray:
    """Hashes that differ only where the neighbourhoods do, for the roots that fit ``most_work``."""
    starts, members = graph[0], scratch[1]
    hashes, done, work = np.empty(len(roots), dtype=np.uint64), 0, 0
    while done < len(roots) and work < most_work:
        size = _extract(graph, roots[done], d, scratch)
        for _ in range(_HASH_ROUNDS):
            hashes[done] = _refine(size, scratch)
        for at in range(size):
            work += 8 + 2 * min(starts[members[at] + 1] - starts[members[at]], 16 * size)
        done += 1
    return hashes[:done]


@kernel
def _sort_by(nodes: np.ndarray, colours: np.ndarray) -> None:
    """Shell's sort, which compiles in a tenth of the time that numpy's takes."""
    gap = len(nodes)
    while gap > 1:
        gap = max(gap * 5 // 11, 1)
        for start in range(gap, len(nodes)):
            node, at = nodes[start], start
            while at >= gap and colours[nodes[at - gap]] > colours[node]:
                nodes[at] = nodes[at - gap]
                at -= gap
            nodes[at] = node


@kernel
def certificate(graph: AdjacencyLists, root: int, d: int, scratch: Scratch) -> np.ndarray:
    """Write a neighbourhood out in an order that nearly always depends on its shape alone.

    Equal certificates are the same rooted graph, whatever the order. Unequal ones prove nothing.
    """
    _, members, inner_starts, inner, inner_directions, colours, _ = scratch
    size = _extract(graph, root, d, scratch)
    waiting = np.empty(size + inner_starts[size], dtype=np.int64)
    rank = np.empty(size, dtype=np.int64)
    order = np.empty(size, dtype=np.int64)
    for node in range(size):
        waiting[node], rank[node] = node, -1

    distinct, before = 1, 0
    while before < distinct < size:
        _refine(size, scratch)
        _sort_by(waiting[:size], colours)
        distinct, before = 1, distinct
        for at in range(1, size):
            distinct += colours[waiting[at]] != colours[waiting[at - 1]]

    ranked = 0
    for at in range(size):
        node = waiting[at]
        tied_below = at > 0 and colours[waiting[at - 1]] == colours[node]
        if not (tied_below or (at + 1 < size and colours[waiting[at + 1]] == colours[node])):
            rank[node], order[ranked] = ranked, node
            ranked += 1

    # Ties are broken depth first, so that one arbitrary choice settles all that hangs on it.
    top = size
    while top:
        top -= 1
        node = waiting[top]
        if rank[node] < 0:
            rank[node], order[ranked] = ranked, node
            ranked += 1
            bottom = top
            for at in range(inner_starts[node], inner_starts[node + 1]):
                if rank[inner[at]] < 0:
                    colours[inner[at]] = _mix(colours[inner[at]] + np.uint64(ranked))
                    waiting[top] = inner[at]
                    top += 1
            _sort_by(waiting[bottom:top], colours)

    # The size, the root's rank, each node's key, where its list begins, and then the sorted lists.
    # An entry is four times a neighbour's rank, plus the edge's direction from that neighbour.
    written = np.empty(2 + 2 * size + inner_starts[size], dtype=np.int32)
    written[0], written[1] = size, rank[0]
    cursor = 2 + 2 * size
    for at in range(size):
        node = order[at]
        written[2 + at] = graph[3][members[node]]
        written[2 + size + at] = waiting[node] = cursor
        cursor += inner_starts[node + 1] - inner_starts[node]
    for at in range(size):
        for link in range(inner_starts[order[at]], inner_starts[order[at] + 1]):
            written[waiting[inner[link]]] = 4 * at + inner_directions[link]
            waiting[inner[link]] += 1
    return written
