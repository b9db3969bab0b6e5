"""Compiled annealing of the assignment that `_symmetry` turns into an automorphism.

``slots`` has a row for each slot: its cycle, its place on the cycle, the cycle's length, and the
key of the nodes that may sit there. No two cycles have more than ``width`` orbits between them.
``counts`` holds how many edges lie in each orbit. It is indexed by the orbit's key, or, where
that would take too much memory, it is the value column of a hash table of ``keys``.
"""

import math

import numpy as np

from privnb._jit import kernel


@kernel
def _orbit(slots: np.ndarray, first: int, second: int, width: int) -> tuple[int, int]:
    """The key and size of the set of pairs that a pair of slots visits as all move on."""
    low, high = np.uint64(min(first, second)), np.uint64(max(first, second))
    shift, length = slots[high, 1] - slots[low, 1], slots[high, 2]
    if slots[low, 0] == slots[high, 0]:
        shift = min(shift, length - shift)
        size = length >> (2 * shift == length)
    elif length == slots[low, 2]:
        shift, size = shift + length * (shift < 0), length
    else:  # a key's last cycle is longer
        common = max(math.gcd(slots[low, 2], length), 1)
        shift, size = shift % common, slots[low, 2] * length // common
    return (slots[high, 0] * (slots[high, 0] + 1) // 2 + slots[low, 0]) * width + shift, size


@kernel
def orbits(slots: np.ndarray, pairs: np.ndarray, width: int) -> np.ndarray:
    """The key and size of each pair's orbit."""
    found = np.empty((len(pairs), 2), dtype=np.int64)
    for at in range(len(pairs)):
        found[at, 0], found[at, 1] = _orbit(slots, pairs[at, 0], pairs[at, 1], width)
    return found


@kernel
def _row(keys: np.ndarray, key: int) -> int:
    mask = len(keys) - 1
    row = np.int64((np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)) & mask
    while keys[row] != key and keys[row] >= 0:
        row = (row + 1) & mask
    return int(row)


@kernel
def _price(count: int, size: int, sharpness: float) -> float:
    """What one more edge adds to an orbit's edits.

    The true price is blended with a slope that rewards every step towards filling the orbit.
    """
    room = size - 1 - 2 * count
    smooth = room / max(size - 1, 1)
    return smooth + sharpness * (min(max(room, -1), 1) - smooth)


@kernel
def anneal(
    starts: np.ndarray,
    neighbours: np.ndarray,
    slots: np.ndarray,
    slot_of: np.ndarray,
    node_in: np.ndarray,
    keys: np.ndarray,
    counts: np.ndarray,
    width: int,
    draws: np.ndarray,
    temperature: float,
    sharpness: float,
    most_work: int,
) -> int:
    """Try one swap of two nodes' slots for each row of six uniform ``draws``.

    Stops after ``most_work``, and gives how many rows it used.
    """
    hashed = len(keys) > 0
    used = work = 0
    for draw in range(len(draws)):
        if work >= most_work:
            return draw
        if draw == 0 or 2 * used > len(keys):  # an emptied orbit keeps its row until a rebuild
            used, work = 0, work + (4 * len(neighbours) if draw else 0)
            keys.fill(-1)
            counts.fill(0)
            for u in range(len(slot_of)):
                for at in range(starts[u], starts[u + 1]):
                    if u < neighbours[at]:
                        row = key = _orbit(slots, slot_of[u], slot_of[neighbours[at]], width)[0]
                        if hashed:
                            row = _row(keys, key)
                            used += keys[row] < 0
                            keys[row] = key
                        counts[row] += 1

        if draw % 4 == 0:  # in proportion to degree, as a hub's slot decides more than a leaf's
            u = neighbours[int(draws[draw, 0] * len(neighbours))]
        else:
            u = int(draws[draw, 0] * len(slot_of))
        degree = starts[u + 1] - starts[u]
        if degree == 0:
            continue
        friend = slot_of[neighbours[starts[u] + int(draws[draw, 1] * degree)]]
        turn = 1 + int(draws[draw, 2] * (width - 1))
        v = node_in[friend - slots[friend, 1] + (slots[friend, 1] + turn) % slots[friend, 2]]
        if draws[draw, 3] < 0.05:
            v = int(draws[draw, 4] * len(slot_of))
        elif draws[draw, 3] < 0.9 and starts[v + 1] > starts[v]:
            # The slot from which u's edge to its friend would turn into one of v's edges.
            far = slot_of[neighbours[starts[v] + int(draws[draw, 4] * (starts[v + 1] - starts[v]))]]
            v = node_in[far - slots[far, 1] + (slots[far, 1] - turn) % slots[far, 2]]
        other_degree = starts[v + 1] - starts[v]
        if slots[slot_of[u], 3] != slots[slot_of[v], 3]:
            continue
        if u == v or max(degree, other_degree) > 2 * min(degree, other_degree) + 4:
            continue

        # Hubs move many edges at once, and would freeze first if they were not kept warmer.
        warmth = temperature * max(1.0, (degree + other_degree) / 20) ** 0.7
        allowed = -warmth * math.log(1 - draws[draw, 5])

        # Most swaps are bad, so they are first priced without writing (stage 0). That price is
        # hardly ever too high, as the cost is concave. Then they are made (1), or unmade (2).
        for stage in range(3):
            change, work = 0.0, work + 4 * (degree + other_degree)
            for side in range(4):
                mover, partner = (u, v) if side % 2 else (v, u)
                here, step = (slot_of[mover], -1) if side < 2 else (slot_of[partner], 1)
                for at in range(starts[mover], starts[mover + 1]):
                    other = neighbours[np.uint64(at)]
                    if other == partner:
                        continue
                    key, size = _orbit(slots, here, slot_of[np.uint64(other)], width)
                    entry = np.uint64(_row(keys, key) if hashed else key)
                    change += step * _price(counts[entry] - (step < 0), size, sharpness)
                    if stage:
                        counts[entry] += step
                        if hashed:
                            used += keys[entry] < 0
                            keys[entry] = key
                if stage == 0 and side == 2 and change - degree > allowed:
                    break
            if stage:
                slot_of[u], slot_of[v] = slot_of[v], slot_of[u]
                node_in[slot_of[u]], node_in[slot_of[v]] = u, v
            if (change > allowed) == (stage == 0):
                break
    return len(draws)
