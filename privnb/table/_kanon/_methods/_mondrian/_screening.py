"""Which of a wide table's columns are worth pricing, judged in time linear in their number."""

import math

from privnb._jit import kernel_step
from privnb.table._kanon._methods._mondrian._layout import (
    MOST_PRICED_COLUMNS,
    SCREENED_KEYS,
    UNIT,
    PackedKeys,
    Scratch,
    Screen,
)

_UNPRICED = 1e30  # times a number from 1 to 2: dearer than any cut that was priced


@kernel_step
def _measure_sample(table: PackedKeys, screen: Screen, start: int, end: int) -> None:
    """Note the distances between some keys, spread evenly through the part."""
    columns, places, size = table.first_count, screen.places, min(end - start, SCREENED_KEYS)
    for a in range(size):
        codes = (2 * (start + a * (end - start) // size) + 1) * table.width
        for c in range(columns):
            value = table.cells[codes + c]
            places[a * columns + c] = UNIT * (table.lows[value] if c < table.first_tree else value)
        for other in range(a):
            distance = 0
            for c in range(columns):
                apart = abs(places[a * columns + c] - places[other * columns + c])
                distance += min(apart, screen.caps[c])
            screen.distances[a * size + other] = distance


@kernel_step
def screen_columns(
    table: PackedKeys, scratch: Scratch, screen: Screen, start: int, end: int
) -> None:
    """Leave to be priced the columns whose cuts best keep the sample's near keys together.

    The other columns' cuts are tried only if none of those is allowed.
    """
    size, sums, buckets = min(end - start, SCREENED_KEYS), screen.sums, screen.buckets
    _measure_sample(table, screen, start, end)
    whole = 1.0
    for a in range(size):
        for other in range(a):
            whole += screen.distances[a * size + other]
    for j in range(table.first_count):
        cuts = scratch.cuts[j]
        scratch.unpriced[j] = math.inf if cuts else 0.0
        for at in range(3 * cuts + 3):
            sums[at] = 0.0
        for a in range(size if cuts else 0):
            key = 2 * table.width * (start + a * (end - start) // size)
            b = buckets[a] = scratch.bucket[table.cells[key + j]]
            sums[3 * b] += 1
            for other in range(a):
                sums[3 * max(b, buckets[other]) + 1] += screen.distances[a * size + other]
                sums[3 * min(b, buckets[other]) + 2] += screen.distances[a * size + other]
        for b in range(cuts - 1, 0, -1):
            sums[3 * b + 2] += sums[3 * b + 5]
        keys = within = 0.0
        for b in range(cuts):
            keys, within = keys + sums[3 * b], within + sums[3 * b + 1]
            spread = within / max(keys, 1.0) + sums[3 * b + 5] / max(size - keys, 1.0)
            scratch.unpriced[j] = min(scratch.unpriced[j], _UNPRICED * (1 + spread / whole))
    for _ in range(MOST_PRICED_COLUMNS):
        nearest = 0
        for j in range(table.first_count):
            if not 0 < scratch.unpriced[nearest] <= (scratch.unpriced[j] or math.inf):
                nearest = j
        scratch.unpriced[nearest] = 0.0
