"""The demands that read how often each sensitive value occurs: entropy, recursive l and t."""

import math

from privnb._jit import kernel_step
from privnb._pointers import Pointer
from privnb.table._kanon._methods._mondrian._buckets import sort
from privnb.table._kanon._methods._mondrian._layout import (
    BUCKETS,
    PackedKeys,
    Scratch,
    Shares,
)


@kernel_step
def _is_varied(rows: Pointer, values: int, total: int, shares: Shares) -> bool:
    """Entropy or recursive l-diversity of one side. Reorders ``rows``."""
    if shares.entropy:
        entropy = 0.0
        for rank in range(values):
            if rows[rank]:
                entropy -= rows[rank] / total * math.log(rows[rank] / total)
        return math.exp(entropy) >= shares.entropy
    if shares.c:
        sort(rows, values)
        for place in range(1, shares.l):
            total -= rows[values - place]
        return bool(rows[values - 1] < shares.c * total)
    return True


@kernel_step
def _distance(table: PackedKeys, shares: Shares, scratch: Scratch, c: int, total: int) -> float:
    """How far the side whose rows by value are in ``buffer`` lies from the whole table."""
    rows, code, base = scratch.buffer, scratch.code, table.offsets[c]
    values, shift, width = (
        scratch.stop[c] - base,
        table.offsets[table.first_sensitive],
        shares.spans[c],
    )
    cumulative, area = shares.cumulative, shares.area
    distance = 0.0
    if not shares.ordered[c]:
        for rank in range(values):
            distance += max(rows[rank] / total - shares.shares[code[base + rank] - shift], 0.0)
        return distance
    low, seen = base - shift, 0
    for rank in range(values + 1):
        if rank < values and not rows[rank]:
            continue
        high = (code[base + rank] if rank < values else base + width) - shift
        level, cross, limit = seen / total, low, high
        while cross < limit:  # not np.searchsorted, for the same reasons as in sort
            middle = (cross + limit) // 2
            cross, limit = (middle + 1, limit) if cumulative[middle] < level else (cross, middle)
        distance += level * (2 * cross - low - high) + area[low] + area[high] - 2 * area[cross]
        low, seen = high, seen + (rows[rank] if rank < values else 0)
    return float(distance / max(width - 1, 1))


@kernel_step
def shares_pass(
    table: PackedKeys, shares: Shares, scratch: Scratch, start: int, end: int, j: int
) -> bool:
    """Whether both sides of column j's best cut meet the demands on sensitive values."""
    cells, rows, cut = table.cells, scratch.buffer, scratch.best[j] - j * BUCKETS
    for c in range(table.first_sensitive, table.width):
        base, last = table.offsets[c], scratch.stop[c] - 1
        blank = -1 if table.widths[scratch.code[last]] else last
        for side in range(2):
            for rank in range(last + 1 - base):
                rows[rank] = 0
            total = 0
            for i in range(start, end):
                key = 2 * table.width * i
                if (scratch.bucket[cells[key + j]] > cut) == side and cells[key + c] != blank:
                    rows[cells[key + c] - base] += table.rows[i]
                    total += table.rows[i]
            if shares.t < 1 and _distance(table, shares, scratch, c, total) > shares.t:
                return False
            if not _is_varied(rows, last + 1 - base, total, shares):
                return False
    return True
