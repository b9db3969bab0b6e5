"""Compiled local search over which edges to keep, guided by a hash of each neighbourhood.

A ``Graph`` lists every edge that may be present. The hashes only guide: `_search` decides with the
exact classes.
"""

import math
from typing import NamedTuple

import numpy as np

from privnb._jit import kernel

WAYS = 8  # rows of the class table in which one key may sit
_MOST_TOUCHED = 48
_ODD = np.uint64(0xD6E8FEB86659FD93)
_SHIFT = np.uint64(29)


class Graph(NamedTuple):
    ends: np.ndarray
    starts: np.ndarray
    neighbours: np.ndarray
    edge_numbers: np.ndarray
    side_starts: np.ndarray  # an edge's rows of ``sides``
    sides: np.ndarray  # a triangle's other two edges: at the first end, and at the second
    tokens: np.ndarray  # two random numbers for each count of common neighbours


class State(NamedTuple):
    present: np.ndarray
    common: np.ndarray  # by edge: its ends' common neighbours
    keys: np.ndarray
    degrees: np.ndarray
    inner: np.ndarray  # by node: its neighbourhood's edges, other than its own
    place: np.ndarray  # the rest is scratch space, and this is -1 between uses
    members: np.ndarray
    colours: np.ndarray


class Table(NamedTuple):
    keys: np.ndarray
    counts: np.ndarray
    weights: np.ndarray
    row: np.ndarray  # from here on, by node
    weight: np.ndarray
    pressure: np.ndarray
    false_key: np.ndarray  # a key that this node was caught sharing with unlike nodes
    salt: np.ndarray


@kernel
def list_sides(graph: Graph) -> None:
    """Fill in the graph's triangles."""
    ends, starts, neighbours, numbers, side_starts, sides, _ = graph
    filled = 0
    for edge in range(len(ends)):
        left, right = starts[ends[edge, 0]], starts[ends[edge, 1]]
        while left < starts[ends[edge, 0] + 1] and right < starts[ends[edge, 1] + 1]:
            gap = neighbours[left] - neighbours[right]
            if gap == 0:
                sides[filled, 0], sides[filled, 1] = numbers[left], numbers[right]
                filled += 1
            left += gap <= 0
            right += gap >= 0
        side_starts[edge + 1] = filled


@kernel
def thin_triangles(graph: Graph, present: np.ndarray, draws: np.ndarray, chance: float) -> None:
    """Anneal a graph with no triangles: put an edge back, and break those that it closes."""
    side_starts, sides = graph.side_starts, graph.sides
    for edge in range(len(present)):
        if present[edge]:
            continue
        most = 1 + int(math.log(1 - draws[edge]) / math.log(chance))
        closed = 0
        for at in range(side_starts[edge], side_starts[edge + 1]):
            closed += present[sides[at, 0]] & present[sides[at, 1]]
            if closed > most:
                break
        if closed <= most:
            present[edge] = True
            for at in range(side_starts[edge], side_starts[edge + 1]):
                if present[sides[at, 0]] & present[sides[at, 1]]:
                    present[sides[at, int(draws[edge] * 1e9) & 1]] = False


@kernel
def flip_sides(graph: Graph, side: np.ndarray, thresholds: np.ndarray) -> None:
    """One sweep of annealing towards a cut, with ``side`` 1 or -1, that most edges cross."""
    for node in range(len(side)):
        loss = 0
        for at in range(graph.starts[node], graph.starts[node + 1]):
            loss -= side[node] * side[graph.neighbours[at]]
        if loss <= thresholds[node]:
            side[node] = -side[node]


@kernel
def _scramble(value: np.uint64) -> np.uint64:
    value = (value + _ODD) * _ODD
    value = (value ^ (value >> _SHIFT)) * _ODD
    return value ^ (value >> _SHIFT)


@kernel
def _toggle(graph: Graph, state: State, edge: int, rekey: bool) -> int:
    """Add or remove an edge and update the counts and 1-hop keys. Gives the work done.

    With ``c`` for common neighbours, the key of ``v`` sums ``f(c(v, a))`` over its neighbours
    and ``g(c(v, a)) * g(c(v, b))`` over its triangles.
    """
    ends, side_starts, sides, tokens = graph.ends, graph.side_starts, graph.sides, graph.tokens
    present, common, keys, inner = state.present, state.common, state.keys, state.inner
    u, v = ends[edge, 0], ends[edge, 1]
    step = -1 if present[edge] else 1
    sign = np.uint64(step)
    present[edge] = False
    work = side_starts[edge + 1] - side_starts[edge]
    # The edge's own triangles are counted after the recount when adding, and before when removing.
    for phase in range(2):
        recount = (phase == 0) == (step > 0)
        if recount:
            common[edge] = 0
        for at in range(side_starts[edge], side_starts[edge + 1]):
            left, right = sides[at, 0], sides[at, 1]
            if not (present[left] and present[right]):
                continue
            if not recount:
                apex = ends[left, 0] + ends[left, 1] - u
                inner[u] += step
                inner[v] += step
                inner[apex] += step
                keys[u] += sign * tokens[common[edge], 1] * tokens[common[left], 1]
                keys[v] += sign * tokens[common[edge], 1] * tokens[common[right], 1]
                keys[apex] += sign * tokens[common[left], 1] * tokens[common[right], 1]
                continue
            common[edge] += 1
            for end in range(2):
                side = sides[at, end]
                old = common[side]
                common[side] += step
                if rekey:
                    first = second = np.uint64(0)
                    for far in range(side_starts[side], side_starts[side + 1]):
                        both = np.uint64(present[sides[far, 0]] & present[sides[far, 1]])
                        first += both * tokens[common[sides[far, 0]], 1]
                        second += both * tokens[common[sides[far, 1]], 1]
                    work += side_starts[side + 1] - side_starts[side]
                    alone = tokens[old + step, 0] - tokens[old, 0]
                    paired = tokens[old + step, 1] - tokens[old, 1]
                    keys[ends[side, 0]] += alone + paired * first
                    keys[ends[side, 1]] += alone + paired * second
    for end in range(2):
        keys[ends[edge, end]] += sign * tokens[common[edge], 0]
        state.degrees[ends[edge, end]] += step
    present[edge] = step > 0
    return int(work)


@kernel
def _reach(graph: Graph, state: State, root: int, d: int) -> int:
    """List the nodes within ``d`` hops in ``members``, and mark their ``place``. Gives how many."""
    starts, neighbours, numbers = graph.starts, graph.neighbours, graph.edge_numbers
    present, place, members, depth = state.present, state.place, state.members, state.colours[0]
    place[root], members[0], depth[0] = 0, root, 0
    size, head = 1, 0
    while head < size and depth[head] < d:
        for at in range(starts[members[head]], starts[members[head] + 1]):
            if present[numbers[at]] and place[neighbours[at]] < 0:
                place[neighbours[at]], members[size] = size, neighbours[at]
                depth[size] = depth[head] + np.uint64(1)
                size += 1
        head += 1
    return size


@kernel
def _rekey(graph: Graph, state: State, root: int, d: int) -> int:
    """Hash a neighbourhood of two or more hops afresh. Gives the work done."""
    starts, neighbours, numbers = graph.starts, graph.neighbours, graph.edge_numbers
    present, place, members, colours = state.present, state.place, state.members, state.colours
    size = _reach(graph, state, root, d)
    work = links = 0
    key = np.uint64(0)
    for member in range(size):
        colours[0, member] = _scramble(colours[0, member])
    for turn in range(2):
        for member in range(size):
            colour = colours[turn, member] * _ODD
            for at in range(starts[members[member]], starts[members[member] + 1]):
                if place[neighbours[at]] >= 0 and present[numbers[at]]:
                    colour += colours[turn, place[neighbours[at]]]
                    links += 1
            work += starts[members[member] + 1] - starts[members[member]]
            colours[1 - turn, member] = _scramble(colour)
            key += colours[1 - turn, member]
    for member in range(size):
        place[members[member]] = -1
    state.keys[root], state.inner[root] = key, links // 4 - state.degrees[root]
    return work


@kernel
def _touched(graph: Graph, state: State, edge: int, d: int, touched: np.ndarray) -> int:
    """List the nodes whose neighbourhood holds, or would hold, an edge. Gives how many."""
    ends, sides, present, place = graph.ends, graph.sides, state.present, state.place
    count = 0
    if d < 2:
        touched[0], touched[1], count = ends[edge, 0], ends[edge, 1], 2
        for at in range(graph.side_starts[edge], graph.side_starts[edge + 1]):
            if present[sides[at, 0]] and present[sides[at, 1]]:
                touched[count] = ends[sides[at, 0], 0] + ends[sides[at, 0], 1] - touched[0]
                count += 1
        return count
    was, present[edge] = present[edge], True
    for end in range(2):
        size = _reach(graph, state, ends[edge, end], d)
        near, count = count, 0
        for at in range(near if end else size):
            node = touched[at] if end else state.members[at]
            if place[node] >= 0:
                touched[count] = node
                count += 1
        for member in range(size):
            place[state.members[member]] = -1
    present[edge] = was
    return count


@kernel
def load(graph: Graph, state: State, present: np.ndarray, d: int) -> int:
    """Bring ``state`` to the given edges. Gives the work done."""
    work = 0
    for edge in range(len(present)):
        if present[edge] != state.present[edge]:
            work += _toggle(graph, state, edge, d == 1)
    for node in range(len(state.keys) if d > 1 else 0):
        work += _rekey(graph, state, node, d)
    return work


@kernel
def _file(table: Table, k: int, node: int, key: np.uint64, bulk: float) -> float:
    """Move a node to the class of ``key``. Gives the change in the penalty for small classes."""
    keys, counts, weights = table.keys, table.counts, table.weights
    row, change = table.row[node], 0.0
    if key == table.false_key[node]:
        key += table.salt[node]
    for step in range(-1 if row >= 0 else 1, 2, 2):
        if step > 0:
            first = (np.int64(_scramble(key) >> _SHIFT) * WAYS) & (len(keys) - 1)
            row = first
            for way in range(first, first + WAYS):
                if keys[way] == key:
                    row = way
                    break
                if counts[row]:
                    row = way
            keys[row], table.row[node] = key, row
            table.weight[node] = table.pressure[node] * bulk
        change -= weights[row] * (counts[row] < k)
        counts[row] += step
        weights[row] += step * table.weight[node]
        change += weights[row] * (counts[row] < k)
    return change


@kernel
def sweep(
    graph: Graph,
    state: State,
    table: Table,
    k: int,
    original: np.ndarray,
    d: int,
    edges: np.ndarray,
    thresholds: np.ndarray,
    spare_edits: int,
    bulkiness: float,
) -> int:
    """File every node afresh, then try toggling each of ``edges``. Gives the work done.

    A toggle stays if edits plus penalties rise by no more than its threshold.
    """
    keys, degrees, inner = state.keys, state.degrees, state.inner
    touched = np.empty(len(keys), dtype=np.int64)
    old_inner = np.empty(len(keys), dtype=np.int64)
    old_keys = np.empty(len(keys), dtype=np.uint64)
    for node in range(len(keys)):
        table.counts[table.row[node]], table.weights[table.row[node]] = 0, 0.0
        table.row[node] = -1
    for node in range(len(keys)):
        bulk = 1 + bulkiness * (math.sqrt(inner[node]) + 0.1 * degrees[node])
        _file(table, k, node, keys[node], bulk)

    work = 0
    for turn in range(len(edges)):
        edge = edges[turn]
        edits = 1 if state.present[edge] == original[edge] else -1
        if edits > spare_edits:
            continue
        count = _touched(graph, state, edge, d, touched)
        work += 40 * count
        if d > 1 and count > _MOST_TOUCHED:
            continue
        for at in range(count):
            old_keys[at], old_inner[at] = keys[touched[at]], inner[touched[at]]
        for undoing in range(2):
            work += _toggle(graph, state, edge, d == 1 and not undoing)
            change = float(edits)
            for at in range(count):
                node = touched[at]
                if undoing:
                    keys[node], inner[node] = old_keys[at], old_inner[at]
                elif d > 1:
                    work += _rekey(graph, state, node, d)
                bulk = 1 + bulkiness * (math.sqrt(inner[node]) + 0.1 * degrees[node])
                change += _file(table, k, node, keys[node], bulk)
            if not undoing and change <= thresholds[turn]:
                spare_edits -= edits
                break
    return work
