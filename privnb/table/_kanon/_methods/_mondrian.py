"""Local recoding: cut the cells into classes, always by the cut that loses least.

After LeFevre, DeWitt and Ramakrishnan (2006), "Mondrian multidimensional k-anonymity", which cuts
at the median of the widest column. Here every cut is priced by its loss over all the columns.
"""

from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from privnb._data._codes import examples
from privnb._reporting._progress import Progress
from privnb.table._cells import Cells
from privnb.table._diversity import Overall
from privnb.table._hierarchy._rare_values._bins import Bins
from privnb.table._hierarchy._rare_values._pools import Pools
from privnb.table._hierarchy._tree import Tree
from privnb.table._kanon._guarantee import ROUNDING, Guarantee
from privnb.table._kanon._recoding import Scheme

if TYPE_CHECKING:
    from privnb.table._kanon._methods._mondrian_kernel import Demands, Scratch, Table

_CELLS_PER_SLICE = 200_000
_FAR = 3.0  # where missing lies, so that a range which includes it costs the full price


def _joined(arrays: Sequence[np.ndarray], dtype: type) -> np.ndarray:
    return np.concatenate([np.empty(0, dtype), *arrays], dtype=dtype)


def _table(cells: Cells, schemes: Sequence[Scheme], loss: str, order: np.ndarray) -> "Table":
    from privnb.table._kanon._methods._mondrian_kernel import Table

    pairs = list(zip(cells.qi, schemes, strict=True))
    ranges = [(column, bins) for column, bins in pairs if isinstance(bins, Bins)]
    sets = [(column, pools) for column, pools in pairs if isinstance(pools, Pools)]
    bound = [(column, tree) for column, tree in pairs if isinstance(tree, Tree)]
    depth = max((tree.height for _, tree in bound), default=0) + 1
    ancestors, prices, leaves = [], [], []
    for column, tree in bound:
        # In the order of the leaves, a set's common ancestor is that of its first and last.
        by_leaf = np.lexsort(tree.nodes)
        levels = np.minimum(np.arange(depth), tree.height)
        ancestors.append(tree.nodes[levels][:, by_leaf])
        prices.append(tree.penalties(loss)[levels][:, by_leaf])
        leaves.append(np.argsort(by_leaf)[column.codes])
    columns = [
        *(bins.of_code[column.codes] for column, bins in ranges),
        *leaves,
        *(pools.of_code[column.codes] for column, pools in sets),
        *([] if cells.person is None else [cells.person + 1]),
        *(column.codes for column in cells.sensitive),
    ]
    ends = [
        [np.append(side, [_FAR] * column.domain.has_missing) for side in bins.reach(loss)]
        for column, bins in ranges
    ]
    widths: list[np.ndarray] = [np.ones(len(lows)) for lows, _ in ends]
    widths += [np.ones(column.domain.size) for column, _ in bound]
    widths += [pools.widths for _, pools in sets]
    widths += [] if cells.person is None else [np.arange(cells.person.max() + 2) > 0]
    widths += [np.arange(domain.size) < len(domain.values) for _, domain in cells.sensitive]
    codes = np.stack(columns, axis=1, dtype=np.int32)
    in_order = [True] * len(ranges) + [False] * len(bound)
    return Table(
        codes=codes,
        rows=cells.rows.astype(np.int64),
        ranks=codes[order],
        order=order,
        offsets=np.cumsum([0, *map(len, widths)]),
        first_tree=len(ranges),
        first_set=len(ranges) + len(bound),
        first_count=len(cells.qi),
        first_sensitive=len(columns) - len(cells.sensitive),
        in_order=np.array(in_order + [column.domain.kind == "ordered" for column, _ in sets]),
        widths=np.concatenate(widths).astype(np.int64),
        spans=np.array([each.sum() for each in widths], np.int64),
        lows=_joined([lows for lows, _ in ends], np.float64),
        highs=_joined([highs for _, highs in ends], np.float64),
        ancestors=np.ascontiguousarray(np.hstack([np.empty((depth, 0), np.int32), *ancestors])),
        prices=np.ascontiguousarray(np.hstack([np.empty((depth, 0)), *prices])),
    )


def _demands(
    table: "Table", guarantee: Guarantee, overall: Sequence[Overall], loss: str
) -> "Demands":
    from privnb.table._kanon._methods._mondrian_kernel import Demands

    width, l = table.codes.shape[1], guarantee.l or 1
    least = np.zeros(width, dtype=np.int64)
    least[table.first_count :] = guarantee.k
    least[table.first_sensitive :] = l
    sizes = np.diff(table.offsets[table.first_sensitive :])
    overall = overall[: len(sizes)]  # by row
    shares = [np.pad(o.shares, (0, n - len(o.shares))) for o, n in zip(overall, sizes, strict=True)]
    cumulative = _joined([np.cumsum(each) for each in shares], np.float64)
    return Demands(
        k=guarantee.k,
        least=least,
        entropy=l * (1 - ROUNDING) if guarantee.diversity == "entropy" else 0.0,
        l=l,
        c=(guarantee.c or 0.0) * (1 - ROUNDING),
        t=2.0 if guarantee.t is None else guarantee.t + ROUNDING,
        ordered=np.array([False] * table.first_sensitive + [whole.ordered for whole in overall]),
        shares=_joined(shares, np.float64),
        cumulative=cumulative,
        area=np.append(0.0, np.cumsum(cumulative)),
        thrifty=loss == "discernibility",
    )


def _scratch(table: "Table") -> "Scratch":
    from privnb.table._kanon._methods._mondrian_kernel import MOST_CUTS, Scratch

    width, values = table.codes.shape[1], table.offsets[-1]
    widest, buckets = np.diff(table.offsets).max(), MOST_CUTS + 1
    return Scratch(
        distinct=np.empty(width, np.int64),
        code=np.empty(values, np.int32),
        value_rows=np.empty(values, np.int64),
        bucket=np.empty(values, np.int32),
        first=np.empty(widest, np.int32),
        last=np.empty(widest, np.int32),
        keys=np.empty(widest, np.int64),
        low=np.empty((buckets, table.first_set), np.int32),
        high=np.empty((buckets, table.first_set), np.int32),
        cuts=np.empty(width, np.int64),
        tally=np.empty((2, buckets), np.int64),
        penalty=np.empty((2, buckets)),
        bucket_rows=np.empty(buckets, np.int64),
        costs=np.empty((table.first_count, buckets)),
    )


def _undo_cuts(failing: np.ndarray, parted: np.ndarray) -> np.ndarray:
    """Which classes still start one, once each that fails has joined its nearer neighbour."""
    walls = np.concatenate([[np.inf], parted[1:], [np.inf]])
    needy = np.flatnonzero(failing)
    stands = np.ones(len(parted), dtype=bool)
    stands[needy + (walls[needy + 1] < walls[needy])] = False
    return stands


def mondrian(
    cells: Cells,
    guarantee: Guarantee,
    overall: Sequence[Overall],
    schemes: Sequence[Scheme],
    loss: str,
    parts: np.ndarray | None = None,
) -> tuple[np.ndarray, int]:
    """Each cell's class, and the number of classes.

    Cutting starts from the whole table, or from ``parts``. Each must meet the guarantee.
    """
    parts = np.zeros(len(cells), dtype=np.intp) if parts is None else parts
    if all(isinstance(s, Tree) or s.of_code.max() + 1 == len(s.of_code) for s in schemes):
        return _cut(cells, guarantee, overall, schemes, loss, parts)
    # Cells that no label could tell apart are searched as one.
    shown = (
        column.codes if isinstance(scheme, Tree) else scheme.of_code[column.codes]
        for column, scheme in zip(cells.qi, schemes, strict=True)
    )
    cells, into = cells.merged(chain([parts], shown))
    parts = parts[examples(into, len(cells))]
    classes, count = _cut(cells, guarantee, overall, schemes, loss, parts)
    return classes[into], count


def _cut(
    cells: Cells,
    guarantee: Guarantee,
    overall: Sequence[Overall],
    schemes: Sequence[Scheme],
    loss: str,
    parts: np.ndarray,
) -> tuple[np.ndarray, int]:
    from privnb.table._kanon._methods._mondrian_kernel import cut_some

    table = _table(cells, schemes, loss, np.argsort(parts, kind="stable"))
    demands, scratch = _demands(table, guarantee, overall, loss), _scratch(table)
    ends, parted = np.zeros(len(cells), dtype=np.int64), np.full(len(cells), len(cells) + 1)
    sizes, done = np.bincount(parts), 0
    ends[np.cumsum(sizes) - sizes] = np.cumsum(sizes)
    with Progress("Forming classes", total=len(cells)) as progress:
        while done < len(cells):
            reached = cut_some(table, demands, scratch, ends, parted, done, _CELLS_PER_SLICE)
            progress.advance(reached - done)
            done = reached
    classes, starts = np.empty(len(cells), dtype=np.intp), np.flatnonzero(ends)
    while True:
        classes[table.order] = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(cells)))
        if cells.person is None or not cells.sensitive or len(starts) == 1:
            return classes, len(starts)
        # The kernel judges sensitive values by row, which is quick. By person, a few classes fail.
        failing = guarantee.judge(cells, classes, len(starts), overall)[1]
        if not failing.any():
            return classes, len(starts)
        starts = starts[_undo_cuts(failing, parted[starts])]
