"""The nearest classes of each known row, by branch and bound in a k-d tree. Compiled.

scipy's KDTree will not do: a label is any union of ranges, and categories differ by yes or no.
A class is a box. Each column has two sides of it: its covered codes, then its place on the line.
"""

import numpy as np

from privnb._jit import kernel, kernel_step

_LEAF = 8
_TIE = 1e-9


@kernel
def build_tree(
    lows: np.ndarray, highs: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the classes in order, and by node its box and its slice. Node i has 2i and 2i + 1."""
    count, sides = lows.shape
    nodes = 2
    while nodes * _LEAF < 2 * count:
        nodes *= 2
    order, slices = np.arange(count), np.zeros((nodes, 2), np.int64)
    node_lows, node_highs = np.full((nodes, sides), np.inf), np.full((nodes, sides), -np.inf)
    slices[1, 1] = count
    for node in range(1, nodes):
        start, stop = slices[node, 0], slices[node, 1]
        widest, record = 0, -1.0
        for side in range(sides):
            least, most = np.inf, -np.inf
            for at in range(start, stop):
                low = lows[order[at], side]
                node_lows[node, side] = min(node_lows[node, side], low)
                node_highs[node, side] = max(node_highs[node, side], highs[order[at], side])
                if np.isfinite(low):
                    least, most = min(least, low), max(most, low)
            width = 0.0
            if least < most:
                width = np.log1p((most - least) ** 2 / 16) if side % 2 else weights[side // 2]
            if width > record:
                widest, record = side, width
        if 2 * node < nodes:
            part, keys = order[start:stop].copy(), np.empty(stop - start)
            for at in range(stop - start):
                keys[at] = lows[part[at], widest]
            ranked = np.argsort(keys, kind="mergesort")
            for at in range(stop - start):
                order[start + at] = part[ranked[at]]
            middle = (start + stop) // 2
            slices[2 * node, 0], slices[2 * node, 1] = start, middle
            slices[2 * node + 1, 0], slices[2 * node + 1, 1] = middle, stop
    return order, node_lows, node_highs, slices


@kernel_step
def _least_cost(
    row: np.ndarray,
    lows: np.ndarray,
    highs: np.ndarray,
    box: int,
    weights: np.ndarray,
    limit: float,
) -> float:
    """The least that anything in a box can cost; or any cost above ``limit``."""
    cost, product = 0.0, 1.0
    for column in range(len(weights)):
        code, line = 2 * column, 2 * column + 1
        if not lows[box, code] <= row[code] <= highs[box, code]:
            cost += weights[column]
            if cost > limit:
                return cost
        gap = max(lows[box, line] - row[line], row[line] - highs[box, line])
        if gap > 0:  # false of a value that has no place
            product *= 1 + gap * gap
            if product > 1e100:
                cost, product = cost + np.log(product), 1.0
    return cost + np.log(product)


@kernel
def search(
    rows: np.ndarray,
    tree: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    boxes: tuple[np.ndarray, np.ndarray],
    runs: tuple[np.ndarray, np.ndarray, np.ndarray],
    weights: np.ndarray,
    penalties: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each row's least cost, how many classes have it, and all those classes in turn.

    ``runs`` are by class and column the slice of its runs of codes, then their starts and stops.
    ``penalties`` are by class and column what a value costs that the label does not cover.
    """
    order, node_lows, node_highs, slices = tree
    lows, highs = boxes
    own, starts, stops = runs
    counts, found, used = np.zeros(len(rows), np.int64), np.empty(2 * len(order), np.int64), 0
    stack, bounds, free = np.empty(128, np.int64), np.empty(128), np.zeros(len(weights))
    costs = np.empty(len(rows))
    for index in range(len(rows)):
        if len(found) < used + len(order):
            found = np.concatenate((found, found))
        row, first, best, depth = rows[index], used, np.inf, 1
        stack[0], bounds[0] = 1, 0.0
        while depth:
            depth -= 1
            node = stack[depth]
            if bounds[depth] > best + _TIE:
                continue
            if 2 * node < len(slices):
                left = _least_cost(row, node_lows, node_highs, 2 * node, weights, best + _TIE)
                right = _least_cost(row, node_lows, node_highs, 2 * node + 1, weights, best + _TIE)
                stack[depth], bounds[depth] = 2 * node + (left <= right), max(left, right)
                stack[depth + 1], bounds[depth + 1] = 2 * node + (left > right), min(left, right)
                depth += 2
                continue
            for at in range(slices[node, 0], slices[node, 1]):
                each, cost = order[at], 0.0
                for column in range(len(weights)):
                    run, last = own[each, column, 0], own[each, column, 1]
                    while run < last and stops[run] <= row[2 * column]:
                        run += 1
                    if run == last or starts[run] > row[2 * column]:
                        cost += penalties[each, column]
                if cost <= best + _TIE:
                    cost += _least_cost(row, lows, highs, each, free, np.inf)
                if cost < best - _TIE:
                    best, used = cost, first
                if cost <= best + _TIE:
                    found[used] = each
                    used += 1
        costs[index], counts[index] = best, used - first
    return costs, counts, found[:used]
