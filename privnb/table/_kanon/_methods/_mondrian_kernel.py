"""Mondrian's greedy cuts, compiled: a table has thousands of tiny parts.

A part is a stretch of ``PackedKeys.cells``. Its values are ranked anew before it is cut, so every
tally is a dense array no longer than the part, and numbers never need sorting again. A cut reads
and writes only its own part, so parts may be cut in any order, or at once.

numba leaves out the steps for an argument that is None, so a first call compiles only what it uses.
"""

import math
from typing import NamedTuple

from privnb._jit import kernel, kernel_step
from privnb._pointers import Pointer

MOST_CUTS = 128  # a column with more is tried at this many evenly spaced ones
BUCKETS = MOST_CUTS + 1
MOST_PRICED_COLUMNS = 32  # pricing every column's cuts on every column takes quadratic time
SCREENED_KEYS = 64
UNIT = 4_096  # the distance across a whole column, in screening
_PRICED_KEYS = 16_384  # a part with many more keys is priced on about this many of them
_UNPRICED = 1e30  # times a number from 1 to 2: dearer than any cut that was priced


class PackedKeys(NamedTuple):
    """Keys by columns. The columns are, in order: ranges, trees, sets, person, sensitive.

    Values are numbered through all the columns: those of column ``c`` start at ``offsets[c]``.
    ``cells``, ``rows`` and ``order`` are by key, and are reordered together.
    """

    cells: Pointer  # a key's values as ranked within its part, and then as they came
    rows: Pointer
    order: Pointer
    offsets: Pointer
    first_tree: int
    first_set: int
    first_count: int
    first_sensitive: int
    width: int
    in_order: Pointer  # by column: cut in the values' own order, not the commonest first
    widths: Pointer  # by value: how many it stands for; 0 for a blank id or secret
    each: Pointer  # by column: the price of one more value in a set
    lows: Pointer  # by value of a range: where its label starts
    highs: Pointer
    k: int
    least: Pointer  # by column: the fewest different people or values a side, else 0
    thrifty_rows: int  # in a part of up to so many, prefer cuts that leave room for most classes


class Trees(NamedTuple):
    """The hierarchies, by value and level. Values are counted from ``shift``."""

    ancestors: Pointer
    prices: Pointer
    depth: int
    shift: int


class Shares(NamedTuple):
    """What each side's sensitive values must meet. A demand not made is 0, or 2 for ``t``."""

    entropy: float
    l: int
    c: float
    t: float
    ordered: Pointer  # by column: t takes the ordered distance
    spans: Pointer  # by column: its values, the blank aside
    shares: Pointer  # by sensitive value, counted from the first such column's offset
    cumulative: Pointer
    area: Pointer  # the running sum of ``cumulative``


class Scratch(NamedTuple):
    """One thread's working space."""

    stop: Pointer  # by column: where the part's ranks end
    code: Pointer  # by rank
    value_rows: Pointer
    bucket: Pointer  # the cut after bucket b leaves buckets 0 to b on the left
    first: Pointer
    last: Pointer
    buffer: Pointer  # as long as the widest column
    low: Pointer  # by bucket and column
    high: Pointer
    tally: Pointer  # by bucket and side
    penalty: Pointer
    cuts: Pointer  # by column
    best: Pointer
    unpriced: Pointer
    left: Pointer  # by column and cut: the rows on its left
    costs: Pointer


class Screen(NamedTuple):
    """One thread's further space for a wide table."""

    places: Pointer  # by sampled key and column
    caps: Pointer  # by column: the furthest that two values lie apart
    distances: Pointer  # by pair of sampled keys
    buckets: Pointer  # by sampled key
    sums: Pointer  # by bucket: its keys, and the distances that lie wholly left or right of it


@kernel_step
def _sort(buffer: Pointer, size: int) -> None:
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
def _rank(table: PackedKeys, scratch: Scratch, start: int, end: int) -> int:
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
def _common_level(trees: Trees, low: int, high: int, level: int) -> int:
    """The lowest level, from this one up, at which two values of a tree have one ancestor."""
    low, high = (low - trees.shift) * trees.depth, (high - trees.shift) * trees.depth
    while trees.ancestors[low + level] != trees.ancestors[high + level]:
        level += 1
    return level


@kernel_step
def _fill_buckets(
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
        _sort(buffer, values)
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


@kernel_step
def _weigh_branches(trees: Trees, scratch: Scratch, base: int, values: int, total: int) -> None:
    """Have the values under each branch of their common ancestor sort as one."""
    code = scratch.code
    top = _common_level(trees, code[base], code[base + values - 1], 0)
    start = rows = 0
    for place in range(values):
        rank = base + place
        rows += scratch.value_rows[rank]
        if place == values - 1 or _common_level(trees, code[rank], code[rank + 1], 0) == top:
            for member in range(start, place + 1):
                scratch.buffer[member] = (total - rows) * values + member
            start, rows = place + 1, 0


@kernel_step
def _price_spans(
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
                    level = _common_level(trees, lowest, greatest, level)
                    price = trees.prices[(lowest - trees.shift) * trees.depth + level]
                scratch.penalty[2 * (b - side) + side] += price


@kernel_step
def _price_sets(
    table: PackedKeys, scratch: Scratch, start: int, end: int, j: int, counted: bool
) -> None:
    """Add the penalties of sets; or else forbid sides with too few people or sensitive values."""
    cells, cuts = table.cells, scratch.cuts[j]
    first, last, tally = scratch.first, scratch.last, scratch.tally
    since = table.first_count if counted else table.first_set
    until = table.width if counted else table.first_count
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
def _screen(table: PackedKeys, scratch: Scratch, screen: Screen, start: int, end: int) -> None:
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
        _sort(rows, values)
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
        while cross < limit:  # not np.searchsorted, for the same reasons as in _sort
            middle = (cross + limit) // 2
            cross, limit = (middle + 1, limit) if cumulative[middle] < level else (cross, middle)
        distance += level * (2 * cross - low - high) + area[low] + area[high] - 2 * area[cross]
        low, seen = high, seen + (rows[rank] if rank < values else 0)
    return float(distance / max(width - 1, 1))


@kernel_step
def _shares_pass(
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
        _rank(table, scratch, start, end)
        for j in range(columns):
            scratch.cuts[j] = _fill_buckets(table, trees, scratch, j, total)
        if screen is not None:
            _screen(table, scratch, screen, start, end)
        for j in range(columns):
            cuts = scratch.cuts[j]
            for at in range(2 * cuts):
                penalty[at] = 0.0
            if cuts and columns < table.width:
                _price_sets(table, scratch, start, end, j, columns > 0)
            if cuts and not scratch.unpriced[j]:
                _price_spans(table, trees, scratch, start, end, j)
                _price_sets(table, scratch, start, end, j, columns == 0)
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
            if costs[best[j]] == math.inf or _shares_pass(table, shares, scratch, start, end, j):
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
