"""What Mondrian's kernel reads, and the space in which it works."""

from typing import NamedTuple

from privnb._pointers import Pointer

MOST_CUTS = 128  # a column with more is tried at this many evenly spaced ones
BUCKETS = MOST_CUTS + 1
MOST_PRICED_COLUMNS = 32  # pricing every column's cuts on every column takes quadratic time
SCREENED_KEYS = 64
UNIT = 4_096  # the distance across a whole column, in screening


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
