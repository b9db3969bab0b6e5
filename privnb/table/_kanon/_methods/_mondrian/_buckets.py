"""The kernel's first steps: a part's own values, and the cuts that each column offers."""

from privnb._jit import kernel_step
from privnb._pointers import Pointer
from privnb.table._kanon._methods._mondrian._layout import (
    BUCKETS,
    MOST_CUTS,
    PackedKeys,
    Scratch,
    Trees,
)


@kernel_step
def sort(buffer: Pointer, size: int) -> None:
    """Shell's sort, which compiles in a fraction of the time of numpy's and allocates nothing."""
    gap = size // 3 | 1
    while gap:
        for i in range(gap, size):
            item, place = buffer[i], i
            while place >= gap and buffer[place - gap] > item:
                buffer[place] = buffer[place - gap]
                place -= gap
            buffer[place] = item
        gap = gap // 3 | 1 if gap > 1 else 0


@kernel_step
def rank_values(table: PackedKeys, scratch: Scratch, start: int, end: int) -> int:
    """Rank the part's own values, note their codes and rows, and return the part's rows."""
    cells, width, stop, count = table.cells, table.width, scratch.stop, scratch.value_rows
    total = 0
    for i in range(start, end):
        rows, key = table.rows[i], 2 * width * i
        total += rows
        for c in range(width):
            rank = cells[key + c]
            count[rank] += rows
            scratch.code[rank] = cells[key + width + c]
            stop[c] = rank + 1 if i == start or rank >= stop[c] else stop[c]
    for c in range(width):
        kept = table.offsets[c]
        for rank in range(kept, stop[c]):
            rows, count[rank] = count[rank], 0
            count[kept], scratch.code[kept], scratch.bucket[rank] = rows, scratch.code[rank], kept
            kept += rows > 0
        stop[c] = kept
    for key in range(2 * width * start, 2 * width * end, 2 * width):
        for cell in range(key, key + width):
            cells[cell] = scratch.bucket[cells[cell]]
    return total


@kernel_step
def common_level(trees: Trees, low: int, high: int, level: int) -> int:
    """The lowest level, from this one up, at which two values of a tree have one ancestor."""
    low, high = (low - trees.shift) * trees.depth, (high - trees.shift) * trees.depth
    while trees.ancestors[low + level] != trees.ancestors[high + level]:
        level += 1
    return level


@kernel_step
def _weigh_branches(trees: Trees, scratch: Scratch, base: int, values: int, total: int) -> None:
    """Have the values under each branch of their common ancestor sort as one."""
    code = scratch.code
    top = common_level(trees, code[base], code[base + values - 1], 0)
    start = rows = 0
    for place in range(values):
        rank = base + place
        rows += scratch.value_rows[rank]
        if place == values - 1 or common_level(trees, code[rank], code[rank + 1], 0) == top:
            for member in range(start, place + 1):
                scratch.buffer[member] = (total - rows) * values + member
            start, rows = place + 1, 0


@kernel_step
def fill_buckets(
    table: PackedKeys, trees: Trees | None, scratch: Scratch, j: int, total: int
) -> int:
    """Group column j's values between the cuts that leave k rows a side. Returns the cuts.

    Values with no order of their own are lined up with the commonest, or its branch, first.
    """
    buffer, count, base = scratch.buffer, scratch.value_rows, table.offsets[j]
    values, is_tree = scratch.stop[j] - base, table.first_tree <= j < table.first_set
    for place in range(values):
        buffer[place] = place + (0 if table.in_order[j] else (total - count[base + place]) * values)
    if trees is not None:  # noqa: SIM102  (numba prunes only a bare test)
        if is_tree:
            _weigh_branches(trees, scratch, base, values, total)
    if not table.in_order[j]:
        sort(buffer, values)
        for place in range(values):
            buffer[place] %= values
    first = last = -1
    left = 0
    for place in range(values - 1):
        left += count[base + buffer[place]]
        if table.k <= left <= total - table.k:
            first, last = place if first < 0 else first, place
    if first < 0:
        return 0
    if is_tree:  # A wide, flat tree would otherwise shed one leaf at a time, in quadratic time.
        margin = (last - first) // MOST_CUTS
        first, last = first + margin, last - margin
    cuts = last - first + 1 if last - first < MOST_CUTS else MOST_CUTS
    b, bucket_end, left = 0, first, 0
    for place in range(values):
        if place > bucket_end:
            b += 1
            step = b if cuts < MOST_CUTS else b * (last - first) // (MOST_CUTS - 1)
            bucket_end = values if b == cuts else first + step
        left += count[base + buffer[place]]
        scratch.bucket[base + buffer[place]], scratch.left[j * BUCKETS + b] = b, left
    return cuts
