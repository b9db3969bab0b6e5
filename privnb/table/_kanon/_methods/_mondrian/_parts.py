"""Lay keys out for Mondrian's kernel, and have their parts cut on every core."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait

import numpy as np

from privnb._pointers import Pointer
from privnb._reporting._progress import Progress
from privnb._threads import thread_count, thread_pool
from privnb.table._core._diversity import Overall
from privnb.table._core._guarantee import ROUNDING, Guarantee
from privnb.table._core._keys import KeyCounts
from privnb.table._hierarchy._rare_values._bins import RangeBins
from privnb.table._hierarchy._rare_values._pools import CategoryPools
from privnb.table._hierarchy._tree import Tree
from privnb.table._kanon._methods._mondrian._kernel import cut_some
from privnb.table._kanon._methods._mondrian._layout import (
    BUCKETS,
    MOST_PRICED_COLUMNS,
    SCREENED_KEYS,
    UNIT,
    PackedKeys,
    Scratch,
    Screen,
    Shares,
    Trees,
)
from privnb.table._kanon._recoding import Scheme

_PRICES_PER_SLICE = 10_000_000  # of a cell under a cut; some hundredths of a second
_THRIFTY_CLASSES = 24
_FAR = 3.0  # where missing lies, so that a range which includes it costs the full price


def _joined(arrays: Sequence[np.ndarray], dtype: type) -> Pointer:
    return Pointer(np.concatenate([np.empty(0, dtype), *arrays], dtype=dtype))


def _trees(given: Sequence[Tree], loss: str, shift: int) -> Trees:
    depth = max(tree.height for tree in given) + 1
    ancestors, prices = [], []
    for tree in given:
        # In the order of the leaves, a set's common ancestor is that of its first and last.
        at = np.minimum(np.arange(depth), tree.height), np.lexsort(tree.nodes)[:, None]
        ancestors.append(tree.nodes[at].ravel())
        prices.append(tree.penalties(loss)[at].ravel())
    return Trees(_joined(ancestors, np.int32), _joined(prices, np.float64), depth, shift)


def _pack(
    keys: KeyCounts, guarantee: Guarantee, schemes: Sequence[Scheme], loss: str, order: np.ndarray
) -> tuple[PackedKeys, Trees | None]:
    pairs = list(zip(keys.qi, schemes, strict=True))
    ranges = [(column, bins) for column, bins in pairs if isinstance(bins, RangeBins)]
    sets = [(column, pools) for column, pools in pairs if isinstance(pools, CategoryPools)]
    bound = [(column, tree) for column, tree in pairs if isinstance(tree, Tree)]
    columns = [
        *(bins.of_code[column.codes] for column, bins in ranges),
        *(np.argsort(np.lexsort(tree.nodes))[column.codes] for column, tree in bound),
        *(pools.of_code[column.codes] for column, pools in sets),
        *([] if keys.person is None else [keys.person + 1]),
        *(column.codes for column in keys.sensitive),
    ]
    ends = [
        [np.append(side, [_FAR] * column.domain.has_missing) for side in bins.reach(loss)]
        for column, bins in ranges
    ]
    widths: list[np.ndarray] = [np.ones(len(lows)) for lows, _ in ends]
    widths += [np.ones(column.domain.size) for column, _ in bound]
    widths += [pools.widths for _, pools in sets]
    if keys.person is not None:
        widths.append(np.arange(keys.person.max() + 2) > 0)
    widths += [np.arange(domain.size) < len(domain.values) for _, domain in keys.sensitive]
    offsets = np.cumsum([0, *map(len, widths)])
    cells = np.empty((len(keys), 2, len(columns)), np.int32)
    for start in range(0, len(keys), step := 8_192):  # so that the turning stays in the cache
        block = np.array([codes[order[start : start + step]] for codes in columns], np.int32).T
        cells[start : start + step] = (block + offsets[:-1])[:, None]
    counted, first_sensitive = len(pairs), len(columns) - len(keys.sensitive)
    least, each = np.zeros(len(columns), np.int64), np.zeros(len(columns))
    least[counted:], least[first_sensitive:] = guarantee.k, guarantee.l or 1
    each[:counted] = [1 / max(width.sum() - 1, 1) for width in widths[:counted]]
    in_order = [True] * len(ranges) + [False] * len(bound)
    in_order += [column.domain.kind == "ordered" for column, _ in sets]
    # Smaller classes more than make up for the cuts that a wide table leaves unpriced.
    last_cuts = _THRIFTY_CLASSES * guarantee.k if counted > MOST_PRICED_COLUMNS else 0
    table = PackedKeys(
        cells=Pointer(cells),
        rows=Pointer(keys.rows.astype(np.int64)[order]),
        order=Pointer(order),
        offsets=Pointer(offsets),
        first_tree=len(ranges),
        first_set=len(ranges) + len(bound),
        first_count=counted,
        first_sensitive=first_sensitive,
        width=len(columns),
        in_order=Pointer(np.array(in_order, np.uint8)),
        widths=Pointer(np.concatenate(widths).astype(np.int64)),
        each=Pointer(each),
        lows=_joined([lows for lows, _ in ends], np.float64),
        highs=_joined([highs for _, highs in ends], np.float64),
        k=guarantee.k,
        least=Pointer(least),
        thrifty_rows=int(keys.rows.sum()) if loss == "discernibility" else last_cuts,
    )
    given = [tree for _, tree in bound]
    return table, _trees(given, loss, int(offsets[len(ranges)])) if given else None


def _shares(table: PackedKeys, guarantee: Guarantee, overall: Sequence[Overall]) -> Shares | None:
    if guarantee.t is None and guarantee.diversity != "entropy" and not guarantee.c:
        return None
    offsets, l = table.offsets.array, guarantee.l or 1
    sizes = np.diff(offsets[table.first_sensitive :])
    overall = overall[: len(sizes)]  # by row
    shares = [np.pad(o.shares, (0, n - len(o.shares))) for o, n in zip(overall, sizes, strict=True)]
    cumulative = _joined([np.cumsum(each) for each in shares], np.float64)
    return Shares(
        entropy=l * (1 - ROUNDING) if guarantee.diversity == "entropy" else 0.0,
        l=l,
        c=(guarantee.c or 0.0) * (1 - ROUNDING),
        t=2.0 if guarantee.t is None else guarantee.t + ROUNDING,
        ordered=Pointer(
            np.pad([o.ordered for o in overall], (table.first_sensitive, 0)).view(np.uint8)
        ),
        spans=Pointer(np.add.reduceat(table.widths.array, offsets[:-1])),
        shares=_joined(shares, np.float64),
        cumulative=cumulative,
        area=Pointer(np.append(0.0, np.cumsum(cumulative.array))),
    )


def _zeros(size: int, dtype: type) -> Pointer:
    return Pointer(np.zeros(size, dtype))


def _scratch(table: PackedKeys) -> Scratch:
    offsets, columns = table.offsets.array, table.first_count
    return Scratch(
        stop=_zeros(table.width, np.int64),
        code=_zeros(offsets[-1], np.int32),
        value_rows=_zeros(offsets[-1], np.int64),
        bucket=_zeros(offsets[-1], np.int32),
        first=_zeros(offsets[-1], np.int32),
        last=_zeros(offsets[-1], np.int32),
        buffer=_zeros(np.diff(offsets).max(), np.int64),
        low=_zeros(BUCKETS * table.first_set, np.int32),
        high=_zeros(BUCKETS * table.first_set, np.int32),
        tally=_zeros(2 * BUCKETS, np.int64),
        penalty=_zeros(2 * BUCKETS, np.float64),
        cuts=_zeros(columns, np.int64),
        best=_zeros(columns, np.int64),
        unpriced=_zeros(columns, np.float64),
        left=_zeros(columns * BUCKETS, np.int64),
        costs=_zeros(columns * BUCKETS, np.float64),
    )


def _screen(table: PackedKeys) -> Screen | None:
    columns = table.first_count
    if columns <= MOST_PRICED_COLUMNS:
        return None
    caps = np.where(np.arange(columns) < table.first_tree, 1, table.each.array[:columns])
    return Screen(
        places=_zeros(SCREENED_KEYS * columns, np.int64),
        caps=Pointer(np.ceil(UNIT * caps).astype(np.int64)),
        distances=_zeros(SCREENED_KEYS**2, np.float64),
        buckets=_zeros(SCREENED_KEYS, np.int64),
        sums=_zeros(3 * BUCKETS, np.float64),
    )


def _share_out(cut: Callable[[int, int], int], ends: np.ndarray, progress: Progress) -> None:
    """Cut every part, a slice at a time. While a thread lacks work, a stretch is halved for it.

    This thread only waits, so it hears an interrupt even while one vast part is cut.
    """
    waiting = [(0, len(ends))]
    running: dict[Future[int], tuple[int, int]] = {}
    with thread_pool() as pool:
        while waiting or running:
            running |= {pool.submit(cut, *stretch): stretch for stretch in waiting}
            waiting = []
            for done in wait(running, timeout=0.25, return_when=FIRST_COMPLETED).done:
                (start, stop), reached = running.pop(done), done.result()
                progress.advance(reached - start)
                if reached < stop and len(running) + len(waiting) + 1 < thread_count():
                    starts = reached + np.flatnonzero(ends[reached:stop])
                    middle = int(starts[np.abs(2 * starts - reached - stop).argmin()])
                    waiting += [(reached, middle)] * (reached < middle)
                    reached = middle
                waiting += [(reached, stop)] * (reached < stop)
            progress.advance(0)


def cut_parts(
    keys: KeyCounts,
    guarantee: Guarantee,
    overall: Sequence[Overall],
    schemes: Sequence[Scheme],
    loss: str,
    parts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cut ``parts`` for as long as the guarantee allows.

    Gives the keys in the order of their classes, the place at which each class starts, and by
    place the length of the part that was cut there.
    """
    table, trees = _pack(keys, guarantee, schemes, loss, np.argsort(parts, kind="stable"))
    shares, own = _shares(table, guarantee, overall), threading.local()
    ends, parted = _zeros(len(keys), np.int64), Pointer(np.full(len(keys), len(keys) + 1))
    sizes = np.bincount(parts)
    ends.array[np.cumsum(sizes) - sizes] = np.cumsum(sizes)
    work = _PRICES_PER_SLICE // (table.width * min(table.first_count, MOST_PRICED_COLUMNS)) + 1

    def cut(start: int, stop: int) -> int:
        if not hasattr(own, "scratch"):
            own.scratch, own.screen = _scratch(table), _screen(table)
        return cut_some(
            table, trees, shares, own.scratch, own.screen, ends, parted, start, stop, work
        )

    with Progress("Forming classes", total=len(keys)) as progress:
        # A small table needs no thread. For a large one this only compiles, which can be stopped.
        if cut(0, len(keys) if len(keys) <= work else 0) < len(keys):
            _share_out(cut, ends.array, progress)
    return table.order.array, np.flatnonzero(ends.array), parted.array
