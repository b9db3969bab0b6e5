"""Compiled local search over which edges to keep, guided by a hash of each neighbourhood.

The hashes only guide: `_search` decides with the exact classes. `try_moves` calls nearly all of
this, and numba caches by file, so it cannot be divided.
"""

import math
from typing import NamedTuple

import numpy as np

from privnb._jit import kernel, kernel_step

WAYS = 8  # rows of the class table in which one hash may sit
SINGLE, BLOCK, TWINS = range(3)  # the kinds of move at an edge
_MOST_AFFECTED = 48
_ODD = np.uint64(0xD6E8FEB86659FD93)
_SHIFT = np.uint64(29)


class CandidateEdges(NamedTuple):
    """Every edge that may be present, as adjacency lists and lists of triangles."""

    ends: np.ndarray
    starts: np.ndarray
    neighbours: np.ndarray
    edge_numbers: np.ndarray
    side_starts: np.ndarray  # an edge's rows of ``sides``
    sides: np.ndarray  # a triangle's other two edges: at the first end, and at the second
    tokens: np.ndarray  # two random numbers for each count of common neighbours
    key_tokens: np.ndarray  # by node: a random odd number for its key, as its neighbours see it


class CurrentGraph(NamedTuple):
    """Which candidate edges are present, and the hash of each node's neighbourhood."""

    present: np.ndarray
    common: np.ndarray  # by edge: its ends' common neighbours
    hashes: np.ndarray
    degrees: np.ndarray
    inner: np.ndarray  # by node: its neighbourhood's edges, other than its own
    place: np.ndarray  # the rest is scratch space, and this is -1 between uses
    members: np.ndarray
    colours: np.ndarray
    reads: np.ndarray  # one count, of list entries: it ends a slice, but is no part of the schedule


class MoveBuffers(NamedTuple):
    """Room for one move. ``marked`` and ``tally`` are zero between uses."""

    move: np.ndarray  # the edges to toggle
    group: np.ndarray  # the nodes that move together
    marked: np.ndarray
    tally: np.ndarray  # by node: its possible, present and original edges to the group


class ClassTable(NamedTuple):
    """A hash table of the classes, with the size of each and its penalty if it is too small."""

    hashes: np.ndarray
    counts: np.ndarray
    weights: np.ndarray
    row: np.ndarray  # from here on, by node
    weight: np.ndarray
    pressure: np.ndarray
    false_hash: np.ndarray  # a hash that this node was caught sharing with unlike nodes
    salt: np.ndarray


@kernel_step
def _scramble(value: np.uint64) -> np.uint64:
    value = (value + _ODD) * _ODD
    value = (value ^ (value >> _SHIFT)) * _ODD
    return value ^ (value >> _SHIFT)


@kernel_step
def _toggle_edge(graph: CandidateEdges, state: CurrentGraph, edge: int, rehash: bool) -> int:
    """Add or remove an edge and update the counts and 1-hop hashes. Gives the work done.

    With ``c`` for common neighbours, the hash of ``v`` sums ``f(c(v, a)) * key(a)`` over its
    neighbours and ``g(c(v, a)) * g(c(v, b))`` over its triangles.
    """
    ends, side_starts, sides, tokens = graph.ends, graph.side_starts, graph.sides, graph.tokens
    present, common, hashes, inner = state.present, state.common, state.hashes, state.inner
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
                hashes[u] += sign * tokens[common[edge], 1] * tokens[common[left], 1]
                hashes[v] += sign * tokens[common[edge], 1] * tokens[common[right], 1]
                hashes[apex] += sign * tokens[common[left], 1] * tokens[common[right], 1]
                continue
            common[edge] += 1
            for end in range(2):
                side = sides[at, end]
                old = common[side]
                common[side] += step
                if rehash:
                    first = second = np.uint64(0)
                    for far in range(side_starts[side], side_starts[side + 1]):
                        both = np.uint64(present[sides[far, 0]] & present[sides[far, 1]])
                        first += both * tokens[common[sides[far, 0]], 1]
                        second += both * tokens[common[sides[far, 1]], 1]
                    work += side_starts[side + 1] - side_starts[side]
                    alone = tokens[old + step, 0] - tokens[old, 0]
                    paired = tokens[old + step, 1] - tokens[old, 1]
                    low, high = ends[side, 0], ends[side, 1]
                    hashes[low] += alone * graph.key_tokens[high] + paired * first
                    hashes[high] += alone * graph.key_tokens[low] + paired * second
    for end in range(2):
        hashes[ends[edge, end]] += (
            sign * tokens[common[edge], 0] * graph.key_tokens[ends[edge, 1 - end]]
        )
        state.degrees[ends[edge, end]] += step
    present[edge] = step > 0
    return int(work)


@kernel_step
def _list_neighbourhood(graph: CandidateEdges, state: CurrentGraph, root: int, d: int) -> int:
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
        state.reads[0] += 2 * (starts[members[head] + 1] - starts[members[head]])
        head += 1
    return size


@kernel_step
def _hash_neighbourhood(graph: CandidateEdges, state: CurrentGraph, root: int, d: int) -> int:
    """Hash a neighbourhood of two or more hops afresh. Gives the work done."""
    starts, neighbours, numbers = graph.starts, graph.neighbours, graph.edge_numbers
    present, place, members, colours = state.present, state.place, state.members, state.colours
    size = _list_neighbourhood(graph, state, root, d)
    work = links = 0
    digest = np.uint64(0)
    for member in range(size):
        colours[0, member] = _scramble(colours[0, member] + graph.key_tokens[members[member]])
    for turn in range(2):
        for member in range(size):
            colour = colours[turn, member] * _ODD
            for at in range(starts[members[member]], starts[members[member] + 1]):
                if place[neighbours[at]] >= 0 and present[numbers[at]]:
                    colour += colours[turn, place[neighbours[at]]]
                    links += 1
            work += starts[members[member] + 1] - starts[members[member]]
            colours[1 - turn, member] = _scramble(colour)
            digest += colours[1 - turn, member]
    for member in range(size):
        place[members[member]] = -1
    state.hashes[root], state.inner[root] = digest, links // 4 - state.degrees[root]
    return work


@kernel_step
def _list_affected_nodes(
    graph: CandidateEdges, state: CurrentGraph, edge: int, d: int, affected: np.ndarray
) -> int:
    """List the nodes whose neighbourhood holds, or would hold, an edge. Gives how many."""
    ends, sides, present, place = graph.ends, graph.sides, state.present, state.place
    count = 0
    if d < 2:
        affected[0], affected[1], count = ends[edge, 0], ends[edge, 1], 2
        for at in range(graph.side_starts[edge], graph.side_starts[edge + 1]):
            if present[sides[at, 0]] and present[sides[at, 1]]:
                affected[count] = ends[sides[at, 0], 0] + ends[sides[at, 0], 1] - affected[0]
                count += 1
        return count
    was, present[edge] = present[edge], True
    for end in range(2):
        size = _list_neighbourhood(graph, state, ends[edge, end], d)
        near, count = count, 0
        for at in range(near if end else size):
            node = affected[at] if end else state.members[at]
            if place[node] >= 0:
                affected[count] = node
                count += 1
        for member in range(size):
            place[state.members[member]] = -1
    present[edge] = was
    return count


@kernel
def load_edges(
    graph: CandidateEdges,
    state: CurrentGraph,
    present: np.ndarray,
    d: int,
    step: int,
    most_work: int,
) -> int:
    """Bring ``state`` to the given edges, from ``step`` on. Gives the next step, or 0 if done."""
    work, steps = 0, len(present) + (len(state.hashes) if d > 1 else 0)
    while step < steps and work < most_work:
        if step >= len(present):
            work += 2 * _hash_neighbourhood(graph, state, step - len(present), d)
        elif present[step] != state.present[step]:
            work += 8 + 2 * _toggle_edge(graph, state, step, d == 1)
        step += 1
    return step if step < steps else 0


@kernel_step
def _assign_class(
    table: ClassTable, state: CurrentGraph, k: int, node: int, bulkiness: float
) -> float:
    """Move a node to the class of its hash. Gives the change in the penalty for small classes."""
    hashes, counts, weights = table.hashes, table.counts, table.weights
    row, digest, change = table.row[node], state.hashes[node], 0.0
    # A larger neighbourhood pays more, which leads nodes towards the common, small ones.
    bulk = 1 + bulkiness * (math.sqrt(state.inner[node]) + 0.1 * state.degrees[node])
    if digest == table.false_hash[node]:
        digest += table.salt[node]
    for step in range(-1 if row >= 0 else 1, 2, 2):
        if step > 0:
            first = (np.int64(_scramble(digest) >> _SHIFT) * WAYS) & (len(hashes) - 1)
            row = first
            for way in range(first, first + WAYS):
                if hashes[way] == digest:
                    row = way
                    break
                if counts[row]:
                    row = way
            hashes[row], table.row[node] = digest, row
            table.weight[node] = table.pressure[node] * bulk
        change -= weights[row] * (counts[row] < k)
        counts[row] += step
        weights[row] += step * table.weight[node]
        change += weights[row] * (counts[row] < k)
    return change


@kernel_step
def _list_lookalikes(
    graph: CandidateEdges, state: CurrentGraph, k: int, node: int, group: np.ndarray
) -> int:
    """List a node and its neighbours with the same hash: all, or ``k`` if as many stay behind."""
    group[0], size = node, 1
    state.reads[0] += graph.starts[node + 1] - graph.starts[node]
    for at in range(graph.starts[node], graph.starts[node + 1]):
        other = graph.neighbours[at]
        if state.hashes[other] == state.hashes[node] and state.present[graph.edge_numbers[at]]:
            group[size] = other
            size += 1
    return size if size < 2 * k else k


@kernel_step
def _propose_block(
    graph: CandidateEdges, state: CurrentGraph, buffers: MoveBuffers, k: int, edge: int
) -> int:
    """List an edge and its like between the ends' lookalikes, who so stay alike. Gives how many."""
    group, marked = buffers.group, buffers.marked
    u, v = graph.ends[edge, 0], graph.ends[edge, 1]
    if state.hashes[u] == state.hashes[v]:
        return 0
    near = _list_lookalikes(graph, state, k, u, group)
    far = near + _list_lookalikes(graph, state, k, v, group[near:])
    for node in group[near:far]:
        marked[node] = True
    size = 0
    for node in group[:near]:
        state.reads[0] += graph.starts[node + 1] - graph.starts[node]
        for at in range(graph.starts[node], graph.starts[node + 1]):
            link = graph.edge_numbers[at]
            if marked[graph.neighbours[at]] and state.present[link] == state.present[edge]:
                buffers.move[size] = link
                size += 1
    for node in group[near:far]:
        marked[node] = False
    return size


@kernel_step
def _propose_twins(
    graph: CandidateEdges,
    state: CurrentGraph,
    buffers: MoveBuffers,
    original: np.ndarray,
    k: int,
    edge: int,
) -> int:
    """List the edges that give a group the same neighbours. Gives how many.

    The group is an edge's ends and the ``k - 2`` neighbours most like them.
    """
    starts, neighbours, numbers = graph.starts, graph.neighbours, graph.edge_numbers
    group, marked, tally, present = buffers.group, buffers.marked, buffers.tally, state.present
    if not present[edge]:  # it was removed since the move was drawn, so its ``common`` is stale
        return 0
    group[0], group[1] = graph.ends[edge, 0], graph.ends[edge, 1]
    marked[group[0]] = marked[group[1]] = True
    members = 2
    while members < min(k, state.common[edge] + 2):
        root, best = group[members % 2], -len(group)
        state.reads[0] += starts[root + 1] - starts[root]
        for at in range(starts[root], starts[root + 1]):
            likeness = 2 * state.common[numbers[at]] - state.degrees[neighbours[at]]
            if present[numbers[at]] and likeness > best and not marked[neighbours[at]]:
                group[members], best = neighbours[at], likeness
        marked[group[members]] = True
        members += 1

    for node in group[:members]:
        for at in range(starts[node], starts[node + 1]):
            other, link = neighbours[at], numbers[at]
            tally[0, other] += 1
            tally[1, other] += present[link]
            tally[2, other] += original[link]
    size = 0
    for node in group[:members]:
        for at in range(starts[node], starts[node + 1]):
            other, link = neighbours[at], numbers[at]
            if marked[other]:
                wanted = present[link] or node < other  # each edge within the group is added once
            else:
                favoured = tally[0, other] == members and 2 * tally[2, other] > members
                wanted = favoured or tally[1, other] == members
            if wanted != present[link]:
                buffers.move[size] = link
                size += 1
    for node in group[:members]:
        marked[node] = False
        state.reads[0] += 3 * (starts[node + 1] - starts[node])
        for other in neighbours[starts[node] : starts[node + 1]]:
            tally[0, other] = tally[1, other] = tally[2, other] = 0
    return size


@kernel
def try_moves(
    graph: CandidateEdges,
    state: CurrentGraph,
    table: ClassTable,
    buffers: MoveBuffers,
    k: int,
    original: np.ndarray,
    d: int,
    edges: np.ndarray,
    kinds: np.ndarray,
    thresholds: np.ndarray,
    spare_edits: int,
    bulkiness: float,
    first_turn: int,
    most_work: int,
) -> tuple[int, int, int]:
    """Try a move at each of ``edges``, for a slice of work. Turn 0 assigns all classes afresh.

    A move stays if edits plus penalties rise by no more than its threshold. Gives the next turn,
    the edits still spare, and the work done.
    """
    present, hashes, inner, degrees = state.present, state.hashes, state.inner, state.degrees
    move, saved = buffers.move, np.zeros(len(hashes), dtype=np.bool_)
    affected, changed = np.empty_like(inner), np.empty_like(inner)  # by one edge, and by the move
    old_hashes, old_inner = np.empty_like(hashes), np.empty_like(inner)  # of the ``saved`` nodes
    for node in range(0 if first_turn else len(hashes)):
        table.counts[table.row[node]], table.weights[table.row[node]] = 0, 0.0
        table.row[node] = -1
    for node in range(0 if first_turn else len(hashes)):
        _assign_class(table, state, k, node, bulkiness)

    work = state.reads[0] = 0
    for turn in range(first_turn, len(edges)):
        if work + state.reads[0] >= most_work:
            return turn, spare_edits, work
        edge, kind = edges[turn], kinds[turn]
        if kind == SINGLE:
            move[0], size = edge, 1
        elif kind == BLOCK:
            size = _propose_block(graph, state, buffers, k, edge)
        else:
            size = _propose_twins(graph, state, buffers, original, k, edge)
        edits = 0
        for at in range(size):
            edits += 1 if present[move[at]] == original[move[at]] else -1
        if kind != SINGLE:  # these are slow to try, so first see whether they could pay
            at_stake = 0.0
            for end in graph.ends[edge]:
                at_stake += table.weight[end] * (table.counts[table.row[end]] < k)
                work += degrees[end]
            if size < 2 or edits > k / 2 * at_stake + thresholds[turn]:
                continue
        if edits > spare_edits:
            continue

        count = 0
        for at in range(size):
            found = _list_affected_nodes(graph, state, move[at], d, affected)
            if d > 1 and found > _MOST_AFFECTED:  # the move is this one edge, so nothing is done
                work += 40 * found
                break
            for each in range(found):
                node = affected[each]
                if not saved[node]:
                    saved[node], old_hashes[node], old_inner[node] = True, hashes[node], inner[node]
                    changed[count] = node
                    count += 1
            work += _toggle_edge(graph, state, move[at], d == 1)
        if not count:
            continue
        work += 40 * count
        change = float(edits)
        for each in range(count):
            node = changed[each]
            saved[node] = False
            if d > 1:
                work += _hash_neighbourhood(graph, state, node, d)
            change += _assign_class(table, state, k, node, bulkiness)
        if change <= thresholds[turn]:
            spare_edits -= edits
            continue
        for at in range(size):
            work += _toggle_edge(graph, state, move[at], False)
        for each in range(count):
            node = changed[each]
            hashes[node], inner[node] = old_hashes[node], old_inner[node]
            _assign_class(table, state, k, node, bulkiness)
    return len(edges), spare_edits, work
