"""What each side of a column's cuts would lose, over all the columns."""

import math

from privnb._jit import kernel_step
from privnb.table._kanon._methods._mondrian._buckets import common_level
from privnb.table._kanon._methods._mondrian._layout import (
    PackedKeys,
    Scratch,
    Trees,
)

_PRICED_KEYS = 16_384  # a part with many more keys is priced on about this many of them


@kernel_step
def price_spans(
    table: PackedKeys, trees: Trees | None, scratch: Scratch, start: int, end: int, j: int
) -> None:
    """Add the penalties of ranges and trees, which depend only on a side's least and greatest."""
    cells, width, spans, cuts = table.cells, table.width, table.first_set, scratch.cuts[j]
    low, high, code = scratch.low, scratch.high, scratch.code
    for b in range(cuts + 1):
        for c in range(spans):
            low[b * spans + c] = code[scratch.stop[c] - 1]
            high[b * spans + c] = code[table.offsets[c]]
    # The stride is odd, so as not to fall in step with a column of two values.
    for i in range(start, end, (end - start) // _PRICED_KEYS | 1):
        key = 2 * width * i
        at = scratch.bucket[cells[key + j]] * spans
        for c in range(spans):
            value, least, greatest = cells[key + width + c], low[at + c], high[at + c]
            low[at + c] = value if value < least else least
            high[at + c] = value if value > greatest else greatest
    for c in range(spans):
        for side in range(2 if scratch.stop[c] > table.offsets[c] + 1 else 0):
            least, greatest = low[side * cuts * spans + c], high[side * cuts * spans + c]
            level = 0
            for step in range(cuts):
                b = cuts - step if side else step
                lower, higher = low[b * spans + c], high[b * spans + c]
                least = lower if lower < least else least
                greatest = higher if higher > greatest else greatest
                lowest = least if least < greatest else greatest  # if no key was sampled
                price = 0.0
                if c < table.first_tree:
                    price = table.highs[greatest] - table.lows[lowest]
                    price = price if price < 1.0 else 1.0
                elif trees is not None:
                    level = common_level(trees, lowest, greatest, level)
                    price = trees.prices[(lowest - trees.shift) * trees.depth + level]
                scratch.penalty[2 * (b - side) + side] += price


@kernel_step
def price_sets(
    table: PackedKeys, scratch: Scratch, start: int, end: int, j: int, since: int, until: int
) -> None:
    """Add the penalties of these columns' sets, or forbid sides with too few people or secrets."""
    cells, cuts = table.cells, scratch.cuts[j]
    first, last, tally = scratch.first, scratch.last, scratch.tally
    counted = since == table.first_count
    for c in range(since, until):
        for rank in range(table.offsets[c], scratch.stop[c]):
            first[rank], last[rank] = cuts, 0
    for i in range(start, end, 1 if counted else (end - start) // _PRICED_KEYS | 1):
        key = 2 * table.width * i
        b = scratch.bucket[cells[key + j]]
        for c in range(since, until):
            rank = cells[key + c]
            first[rank] = b if b < first[rank] else first[rank]
            last[rank] = b if b > last[rank] else last[rank]
    for c in range(since, until):
        if counted or scratch.stop[c] > table.offsets[c] + 1:
            for at in range(2 * cuts + 2):
                tally[at] = 0
            for rank in range(table.offsets[c], scratch.stop[c]):
                tally[2 * first[rank]] += table.widths[scratch.code[rank]]
                tally[2 * last[rank] + 1] += table.widths[scratch.code[rank]]
            for side in range(2):
                seen = 0
                for step in range(cuts):
                    b = cuts - step if side else step
                    seen += tally[2 * b + side]
                    price = (seen - 1 if seen else 0) * table.each[c]
                    scratch.penalty[2 * (b - side) + side] += (
                        price if seen >= table.least[c] else math.inf
                    )
