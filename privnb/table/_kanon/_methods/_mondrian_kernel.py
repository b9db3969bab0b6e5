"""Mondrian's greedy cuts, compiled: a table has thousands of tiny parts.

A part is a stretch of ``PackedKeys.ranks``. Its values are renumbered from 0 before it is cut, so
every tally is a dense array no longer than the part, and numbers never need sorting again.
"""

import math
from typing import NamedTuple

import numpy as np

from privnb._jit import kernel, kernel_step

MOST_CUTS = 128  # a column with more is tried at this many evenly spaced ones
_PRICED = 16_384  # a part with many more keys is priced on about this many of them


class PackedKeys(NamedTuple):
    """Keys by columns. The columns are, in order: ranges, trees, sets, person, sensitive.

    Arrays by value hold all columns end to end: column ``c`` starts at ``offsets[c]``.
    """

    codes: np.ndarray
    rows: np.ndarray
    ranks: np.ndarray  # a working copy of the codes, reordered along with ``order``
    order: np.ndarray
    offsets: np.ndarray
    first_tree: int
    first_set: int
    first_count: int
    first_sensitive: int
    in_order: np.ndarray  # by column: cut in the values' own order, not the commonest first
    widths: np.ndarray  # by value: how many it stands for; 0 for a blank id or secret
    spans: np.ndarray  # by column: the sum of its widths
    lows: np.ndarray  # by value of a range: where its label starts
    highs: np.ndarray
    ancestors: np.ndarray  # by level and value of a tree, counted from the first tree's offset
    prices: np.ndarray  # likewise


class Demands(NamedTuple):
    """What both sides of a cut must meet. A demand that is not made is 0, or 2 for ``t``."""

    k: int
    least: np.ndarray  # by column: the fewest different people or values, else 0
    entropy: float
    l: int
    c: float
    t: float
    ordered: np.ndarray  # by column: t takes the ordered distance
    shares: np.ndarray  # by sensitive value, counted from the first such column's offset
    cumulative: np.ndarray
    area: np.ndarray  # the running sum of ``cumulative``
    thrifty: bool  # prefer cuts that leave room for the most classes


class Scratch(NamedTuple):
    distinct: np.ndarray  # by column
    code: np.ndarray  # by value of the part
    value_rows: np.ndarray
    bucket: np.ndarray  # the cut after bucket b leaves buckets 0 to b on the left
    first: np.ndarray  # by value of one set
    last: np.ndarray
    buffer: np.ndarray  # as long as the widest column
    low: np.ndarray  # by bucket and column
    high: np.ndarray
    cuts: np.ndarray  # by column
    tally: np.ndarray  # by side and bucket
    penalty: np.ndarray
    bucket_rows: np.ndarray
    costs: np.ndarray  # by column and cut


@kernel_step
def _sort(buffer: np.ndarray, size: int) -> None:
    """Shell's sort, which compiles in a fraction of the time of numpy's and allocates nothing."""
    gap = 1
    while gap < size // 3:
        gap = 3 * gap + 1
    while gap:
        for i in range(gap, size):
            item, place = buffer[i], i
            while place >= gap and buffer[place - gap] > item:
                buffer[place] = buffer[place - gap]
                place -= gap
            buffer[place] = item
        gap //= 3


@kernel_step
def _renumber(table: PackedKeys, scratch: Scratch, start: int, end: int) -> int:
    """Rank the part's own values, note their codes and rows, and return the part's rows."""
    ranks, offsets, distinct = table.ranks, table.offsets, scratch.distinct
    count, code, renumbered = scratch.value_rows, scratch.code, scratch.bucket
    rows, order, codes = table.rows, table.order, table.codes
    width = ranks.shape[1]
    for c in range(width):
        distinct[c] = 0
    for i in range(start, end):
        for c in range(width):
            distinct[c] = max(distinct[c], ranks[i, c] + 1)
    for c in range(width):
        for at in range(offsets[c], offsets[c] + distinct[c]):
            count[at] = 0
    total = 0
    for i in range(start, end):
        key = order[i]
        total += rows[key]
        for c in range(width):
            count[offsets[c] + ranks[i, c]] += rows[key]
            code[offsets[c] + ranks[i, c]] = codes[key, c]
    for c in range(width):
        kept = offsets[c]
        for at in range(offsets[c], offsets[c] + distinct[c]):
            if count[at]:
                renumbered[at] = kept - offsets[c]
                count[kept], code[kept] = count[at], code[at]
                kept += 1
        distinct[c] = kept - offsets[c]
    for i in range(start, end):
        for c in range(width):
            ranks[i, c] = renumbered[offsets[c] + ranks[i, c]]
    return total


@kernel_step
def _line_up(table: PackedKeys, scratch: Scratch, j: int, total: int) -> None:
    """Put column j's ranks into ``buffer`` in cutting order: commonest value or branch first."""
    buffer, count, code = scratch.buffer, scratch.value_rows, scratch.code
    base, values = table.offsets[j], scratch.distinct[j]
    if table.in_order[j]:
        for rank in range(values):
            buffer[rank] = rank
        return
    ancestors, shift, level = table.ancestors, base - table.offsets[table.first_tree], 0
    if j < table.first_set:
        low, high = shift + code[base], shift + code[base + values - 1]
        while ancestors[level + 1, low] != ancestors[level + 1, high]:
            level += 1
    start = rows = 0
    for rank in range(values):
        rows += count[base + rank]
        if (
            level == 0
            or rank == values - 1
            or ancestors[level, shift + code[base + rank]]
            != ancestors[level, shift + code[base + rank + 1]]
        ):
            for member in range(start, rank + 1):
                buffer[member] = (total - rows) * values + member
            start, rows = rank + 1, 0
    _sort(buffer, values)
    for place in range(values):
        buffer[place] %= values


@kernel_step
def _fill_buckets(table: PackedKeys, scratch: Scratch, j: int, total: int, k: int) -> int:
    """Group the lined-up values between the cuts that leave k rows a side. Returns the cuts."""
    buffer, count = scratch.buffer, scratch.value_rows
    bucket, rows = scratch.bucket, scratch.bucket_rows
    base, values = table.offsets[j], scratch.distinct[j]
    first = last = -1
    left = 0
    for place in range(values - 1):
        left += count[base + buffer[place]]
        if left >= k and total - left >= k:
            first, last = place if first < 0 else first, place
    if first < 0:
        return 0
    if table.first_tree <= j < table.first_set:
        # A wide, flat tree would otherwise shed one leaf at a time, in quadratic time.
        margin = (last - first) // MOST_CUTS
        first, last = first + margin, last - margin
    cuts = min(last - first + 1, MOST_CUTS)
    for b in range(cuts + 1):
        rows[b] = 0
    b, bucket_end = 0, first
    for place in range(values):
        if place > bucket_end:
            b += 1
            bucket_end = values if b == cuts else first + b * (last - first) // (cuts - 1)
        bucket[base + buffer[place]] = b
        rows[b] += count[base + buffer[place]]
    return cuts


@kernel_step
def _stride(keys: int) -> int:
    """Odd, so as not to fall in step with a column of two values."""
    return keys // _PRICED | 1


@kernel_step
def _price_spans(
    table: PackedKeys, scratch: Scratch, start: int, end: int, j: int, cuts: int
) -> None:
    """Add the penalties of ranges and trees, which depend only on a side's least and greatest."""
    ranks, offsets, spans = table.ranks, table.offsets, table.first_set
    lows, highs, ancestors, prices = table.lows, table.highs, table.ancestors, table.prices
    low, high, penalty = scratch.low, scratch.high, scratch.penalty
    bucket, code, base = scratch.bucket, scratch.code, offsets[j]
    for b in range(cuts + 1):
        for c in range(spans):
            low[b, c], high[b, c] = scratch.distinct[c] - 1, 0
    for i in range(start, end, _stride(end - start)):
        b = bucket[base + ranks[i, j]]
        for c in range(spans):
            low[b, c] = min(low[b, c], ranks[i, c])
            high[b, c] = max(high[b, c], ranks[i, c])
    for c in range(spans):
        own, shift = offsets[c], offsets[c] - offsets[table.first_tree]
        for side in range(2 if scratch.distinct[c] > 1 else 0):
            least, greatest, level = end - start, 0, 0
            for step in range(cuts):
                b = cuts - step if side else step
                least, greatest = min(least, low[b, c]), max(greatest, high[b, c])
                lowest, highest = code[own + min(least, greatest)], code[own + greatest]
                if c < table.first_tree:
                    price = min(highs[own + highest] - lows[own + lowest], 1.0)
                else:
                    while ancestors[level, shift + lowest] != ancestors[level, shift + highest]:
                        level += 1
                    price = prices[level, shift + lowest]
                penalty[side, b - side] += price


@kernel_step
def _price_sets(
    table: PackedKeys, least: np.ndarray, scratch: Scratch, start: int, end: int, j: int, cuts: int
) -> None:
    """Add the penalties of sets, and forbid sides with too few people or sensitive values."""
    ranks, offsets, distinct = table.ranks, table.offsets, scratch.distinct
    first, last, tally, penalty = scratch.first, scratch.last, scratch.tally, scratch.penalty
    bucket, base, widths, code = scratch.bucket, offsets[j], table.widths, scratch.code
    for c in range(table.first_set, ranks.shape[1]):
        if c < table.first_count and distinct[c] == 1:
            continue
        for rank in range(distinct[c]):
            first[rank], last[rank] = cuts, 0
        for i in range(start, end, _stride(end - start) if c < table.first_count else 1):
            b, rank = bucket[base + ranks[i, j]], ranks[i, c]
            first[rank], last[rank] = min(first[rank], b), max(last[rank], b)
        for b in range(cuts + 1):
            tally[0, b] = tally[1, b] = 0
        for rank in range(distinct[c]):
            width = widths[offsets[c] + code[offsets[c] + rank]]
            tally[0, first[rank]] += width
            tally[1, last[rank]] += width
        each = 1 / max(table.spans[c] - 1, 1) if c < table.first_count else 0.0
        for side in range(2):
            seen = 0
            for step in range(cuts):
                b = cuts - step if side else step
                seen += tally[side, b]
                penalty[side, b - side] += max(seen - 1, 0) * each if seen >= least[c] else math.inf


@kernel_step
def _is_varied(rows: np.ndarray, values: int, total: int, demands: Demands) -> bool:
    """Entropy or recursive l-diversity of one side. Reorders ``rows``."""
    if demands.entropy:
        entropy = 0.0
        for rank in range(values):
            if rows[rank]:
                entropy -= rows[rank] / total * math.log(rows[rank] / total)
        return math.exp(entropy) >= demands.entropy
    if demands.c:
        _sort(rows, values)
        for place in range(1, demands.l):
            total -= rows[values - place]
        return rows[values - 1] < demands.c * total
    return True


@kernel_step
def _distance(table: PackedKeys, demands: Demands, scratch: Scratch, c: int, total: int) -> float:
    """How far the side whose rows by value are in ``buffer`` lies from the whole table."""
    rows, code, base, values = scratch.buffer, scratch.code, table.offsets[c], scratch.distinct[c]
    shift, width = base - table.offsets[table.first_sensitive], table.spans[c]
    shares, cumulative, area = demands.shares, demands.cumulative, demands.area
    distance = 0.0
    if not demands.ordered[c]:
        for rank in range(values):
            distance += max(rows[rank] / total - shares[shift + code[base + rank]], 0.0)
        return distance
    low, seen = shift, 0
    for rank in range(values + 1):
        if rank < values and not rows[rank]:
            continue
        high = shift + (code[base + rank] if rank < values else width)
        level, cross, limit = seen / total, low, high
        while cross < limit:  # not np.searchsorted, for the same reasons as in _sort
            middle = (cross + limit) // 2
            cross, limit = (middle + 1, limit) if cumulative[middle] < level else (cross, middle)
        distance += level * (2 * cross - low - high) + area[low] + area[high] - 2 * area[cross]
        low, seen = high, seen + (rows[rank] if rank < values else 0)
    return distance / max(width - 1, 1)


@kernel_step
def _shares_pass(
    table: PackedKeys, demands: Demands, scratch: Scratch, start: int, end: int, j: int, cut: int
) -> bool:
    ranks, rows, bucket, base = table.ranks, scratch.buffer, scratch.bucket, table.offsets[j]
    key_rows, order = table.rows, table.order
    for c in range(table.first_sensitive, ranks.shape[1]):
        last = scratch.distinct[c] - 1
        is_blank = table.widths[table.offsets[c] + scratch.code[table.offsets[c] + last]] == 0
        blank = last if is_blank else -1
        for side in range(2):
            for rank in range(scratch.distinct[c]):
                rows[rank] = 0
            total = 0
            for i in range(start, end):
                if (bucket[base + ranks[i, j]] > cut) == side and ranks[i, c] != blank:
                    rows[ranks[i, c]] += key_rows[order[i]]
                    total += key_rows[order[i]]
            if demands.t < 1 and _distance(table, demands, scratch, c, total) > demands.t:
                return False
            if not _is_varied(rows, scratch.distinct[c], total, demands):
                return False
    return True


@kernel_step
def _cut(table: PackedKeys, demands: Demands, scratch: Scratch, start: int, end: int) -> int:
    """Make the part's cheapest allowed cut and return where it falls, or ``start`` if none is."""
    ranks, order, costs, penalty = table.ranks, table.order, scratch.costs, scratch.penalty
    total, k, columns = _renumber(table, scratch, start, end), demands.k, table.first_count
    cuts_of = scratch.cuts
    for j in range(columns):
        cuts = 0
        if scratch.distinct[j] > 1 and total >= 2 * k:
            _line_up(table, scratch, j, total)
            cuts = _fill_buckets(table, scratch, j, total, k)
        cuts_of[j] = cuts
        if cuts:
            for b in range(cuts):
                penalty[0, b] = penalty[1, b] = 0.0
            _price_spans(table, scratch, start, end, j, cuts)
            _price_sets(table, demands.least, scratch, start, end, j, cuts)
        left = 0
        for b in range(cuts):
            left += scratch.bucket_rows[b]
            right = total - left
            # Among equal costs the most even cut wins, which keeps the recursion shallow.
            costs[j, b] = left * penalty[0, b] + right * penalty[1, b] + 1e-9 * abs(left - right)
            if demands.thrifty and left % k + right % k >= k:
                costs[j, b] += total * columns
    while True:
        cheapest, j, cut = math.inf, 0, 0
        for column in range(columns):
            for b in range(cuts_of[column]):
                if costs[column, b] < cheapest:
                    cheapest, j, cut = costs[column, b], column, b
        if cheapest == math.inf:
            return start
        reads_shares = demands.t < 1 or demands.entropy > 0 or demands.c > 0
        if not reads_shares or _shares_pass(table, demands, scratch, start, end, j, cut):
            break
        costs[j, cut] = math.inf
    middle, bucket, base = start, scratch.bucket, table.offsets[j]
    for i in range(start, end):
        if bucket[base + ranks[i, j]] <= cut:
            order[i], order[middle] = order[middle], order[i]
            for c in range(ranks.shape[1]):
                ranks[i, c], ranks[middle, c] = ranks[middle, c], ranks[i, c]
            middle += 1
    return middle


@kernel
def cut_some(
    table: PackedKeys,
    demands: Demands,
    scratch: Scratch,
    ends: np.ndarray,
    parted: np.ndarray,
    start: int,
    work: int,
) -> int:
    """Cut parts from ``start`` on until about ``work`` keys were read; return where to resume.

    ``ends[i]`` is the end of the part that starts at i, which makes a stack needless.
    ``parted[i]`` is the length of the part that was cut there.
    """
    while start < len(ends) and work > 0:
        end = ends[start]
        work -= end - start
        middle = _cut(table, demands, scratch, start, end) if end - start > 1 else start
        if middle == start:
            start = end
        else:
            ends[start], ends[middle], parted[middle] = middle, end, end - start
    return start
