"""Mondrian's greedy cuts, compiled: a table has thousands of tiny parts.

A part is a stretch of ``PackedKeys.cells``. Its values are ranked anew before it is cut, so every
tally is a dense array no longer than the part, and numbers never need sorting again. A cut reads
and writes only its own part, so parts may be cut in any order, or at once.

numba leaves out the steps for an argument that is None, so a first call compiles only what it uses.
"""

import math

from privnb._jit import kernel
from privnb._pointers import Pointer
from privnb.table._kanon._methods._mondrian._buckets import fill_buckets, rank_values
from privnb.table._kanon._methods._mondrian._layout import (
    BUCKETS,
    PackedKeys,
    Scratch,
    Screen,
    Shares,
    Trees,
)
from privnb.table._kanon._methods._mondrian._prices import price_sets, price_spans
from privnb.table._kanon._methods._mondrian._screening import screen_columns
from privnb.table._kanon._methods._mondrian._shares import shares_pass


@kernel
def cut_some(
    table: PackedKeys,
    trees: Trees | None,
    shares: Shares | None,
    scratch: Scratch,
    screen: Screen | None,
    ends: Pointer,
    parted: Pointer,
    start: int,
    stop: int,
    work: int,
) -> int:
    """Cut the parts from ``start`` to ``stop`` until about ``work`` keys were read.

    Returns where to resume. ``ends[i]`` is the end of the part that starts at i, which makes a
    stack needless. ``parted[i]`` is the length of the part that was cut there.
    """
    cells, costs, best, penalty = table.cells, scratch.costs, scratch.best, scratch.penalty
    k, columns, length = table.k, table.first_count, 2 * table.width
    while start < stop and work > 0:
        end = ends[start]
        work -= end - start
        total = 0
        for i in range(start, end):
            total += table.rows[i]
        if total < 2 * k or end - start < 2:
            start = end
            continue
        rank_values(table, scratch, start, end)
        for j in range(columns):
            scratch.cuts[j] = fill_buckets(table, trees, scratch, j, total)
        if screen is not None:
            screen_columns(table, scratch, screen, start, end)
        for j in range(columns):
            cuts = scratch.cuts[j]
            for at in range(2 * cuts):
                penalty[at] = 0.0
            if cuts and columns < table.width:
                price_sets(table, scratch, start, end, j, columns, table.width)
            if cuts and not scratch.unpriced[j]:
                price_spans(table, trees, scratch, start, end, j)
                if table.first_set < columns:
                    price_sets(table, scratch, start, end, j, table.first_set, columns)
            best[j] = j * BUCKETS + cuts
            costs[best[j]] = math.inf
            for b in range(cuts):
                at = j * BUCKETS + b
                left, right = scratch.left[at], total - scratch.left[at]
                # Among equal costs the most even cut wins, which keeps the recursion shallow.
                costs[at] = (
                    left * penalty[2 * b] + right * penalty[2 * b + 1] + 1e-9 * abs(left - right)
                )
                if total <= table.thrifty_rows and left % k + right % k >= k:
                    costs[at] += total * columns
                if scratch.unpriced[j]:
                    costs[at] += scratch.unpriced[j] * (1 + abs(left - right) / total)
                if costs[at] < costs[best[j]]:
                    best[j] = at
        while True:
            j = 0
            for column in range(columns):
                j = column if costs[best[column]] < costs[best[j]] else j
            if shares is None:
                break
            if costs[best[j]] == math.inf or shares_pass(table, shares, scratch, start, end, j):
                break
            work -= (end - start) // columns
            costs[best[j]] = math.inf
            for at in range(j * BUCKETS, j * BUCKETS + scratch.cuts[j]):
                best[j] = at if costs[at] < costs[best[j]] else best[j]
        for c in range(table.width):
            for rank in range(table.offsets[c], scratch.stop[c]):
                scratch.value_rows[rank] = 0
        if costs[best[j]] == math.inf:
            start = end
            continue
        middle, rows, order = start, table.rows, table.order
        for i in range(start, end):
            if scratch.bucket[cells[length * i + j]] <= best[j] - j * BUCKETS:
                order[i], order[middle] = order[middle], order[i]
                rows[i], rows[middle] = rows[middle], rows[i]
                for c in range(length):
                    one, other = length * i + c, length * middle + c
                    cells[one], cells[other] = cells[other], cells[one]
                middle += 1
        ends[start], ends[middle], parted[middle] = middle, end, end - start
    return start
