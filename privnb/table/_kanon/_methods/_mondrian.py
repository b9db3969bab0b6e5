"""Local recoding: cut the keys into classes, always by the cut that loses least.

After LeFevre, DeWitt and Ramakrishnan (2006), "Mondrian multidimensional k-anonymity", which cuts
at the median of the widest column. Here every cut is priced by its loss over all the columns.
"""

from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from privnb._data._codes import group, group_representatives
from privnb._reporting._progress import Progress
from privnb.table._core._diversity import Overall
from privnb.table._core._guarantee import ROUNDING, Guarantee
from privnb.table._core._keys import KeyCounts
from privnb.table._hierarchy._automatic import free_scheme
from privnb.table._hierarchy._rare_values._bins import RangeBins
from privnb.table._hierarchy._rare_values._pools import CategoryPools
from privnb.table._hierarchy._tree import Tree
from privnb.table._kanon._costs import Costs
from privnb.table._kanon._method import LocalSteps, Method, RecodingProblem
from privnb.table._kanon._methods._peeling import peel
from privnb.table._kanon._recoding import Recoding, Scheme, label_classes

if TYPE_CHECKING:
    from privnb.table._kanon._methods._mondrian_kernel import Demands, PackedKeys, Scratch

_KEYS_PER_SLICE = 200_000
_FAR = 3.0  # where missing lies, so that a range which includes it costs the full price


def _concatenate(arrays: Sequence[np.ndarray], dtype: type) -> np.ndarray:
    return np.concatenate([np.empty(0, dtype), *arrays], dtype=dtype)


def _pack(keys: KeyCounts, schemes: Sequence[Scheme], loss: str, order: np.ndarray) -> "PackedKeys":
    from privnb.table._kanon._methods._mondrian_kernel import PackedKeys

    pairs = list(zip(keys.qi, schemes, strict=True))
    ranges = [(column, bins) for column, bins in pairs if isinstance(bins, RangeBins)]
    sets = [(column, pools) for column, pools in pairs if isinstance(pools, CategoryPools)]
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
    codes = np.stack(columns, axis=1, dtype=np.int32)
    in_order = [True] * len(ranges) + [False] * len(bound)
    return PackedKeys(
        codes=codes,
        rows=keys.rows.astype(np.int64),
        ranks=codes[order],
        order=order,
        offsets=np.cumsum([0, *map(len, widths)]),
        first_tree=len(ranges),
        first_set=len(ranges) + len(bound),
        first_count=len(keys.qi),
        first_sensitive=len(columns) - len(keys.sensitive),
        in_order=np.array(in_order + [column.domain.kind == "ordered" for column, _ in sets]),
        widths=np.concatenate(widths).astype(np.int64),
        spans=np.array([each.sum() for each in widths], np.int64),
        lows=_concatenate([lows for lows, _ in ends], np.float64),
        highs=_concatenate([highs for _, highs in ends], np.float64),
        ancestors=np.ascontiguousarray(np.hstack([np.empty((depth, 0), np.int32), *ancestors])),
        prices=np.ascontiguousarray(np.hstack([np.empty((depth, 0)), *prices])),
    )


def _demands(
    table: "PackedKeys", guarantee: Guarantee, overall: Sequence[Overall], loss: str
) -> "Demands":
    from privnb.table._kanon._methods._mondrian_kernel import Demands

    width, l = table.codes.shape[1], guarantee.l or 1
    least = np.zeros(width, dtype=np.int64)
    least[table.first_count :] = guarantee.k
    least[table.first_sensitive :] = l
    sizes = np.diff(table.offsets[table.first_sensitive :])
    overall = overall[: len(sizes)]  # by row
    shares = [np.pad(o.shares, (0, n - len(o.shares))) for o, n in zip(overall, sizes, strict=True)]
    cumulative = _concatenate([np.cumsum(each) for each in shares], np.float64)
    return Demands(
        k=guarantee.k,
        least=least,
        entropy=l * (1 - ROUNDING) if guarantee.diversity == "entropy" else 0.0,
        l=l,
        c=(guarantee.c or 0.0) * (1 - ROUNDING),
        t=2.0 if guarantee.t is None else guarantee.t + ROUNDING,
        ordered=np.array([False] * table.first_sensitive + [whole.ordered for whole in overall]),
        shares=_concatenate(shares, np.float64),
        cumulative=cumulative,
        area=np.append(0.0, np.cumsum(cumulative)),
        thrifty=loss == "discernibility",
    )


def _scratch(table: "PackedKeys") -> "Scratch":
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
        buffer=np.empty(widest, np.int64),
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
    keys: KeyCounts,
    guarantee: Guarantee,
    overall: Sequence[Overall],
    schemes: Sequence[Scheme],
    loss: str,
    parts: np.ndarray | None = None,
) -> tuple[np.ndarray, int]:
    """Cut the keys into equivalence classes, and give each key's class and their number.

    Cutting starts from the whole table, or from ``parts``. Each must meet the guarantee.
    """
    from privnb.table._kanon._methods._mondrian_kernel import cut_some

    parts = np.zeros(len(keys), dtype=np.intp) if parts is None else parts
    into: np.ndarray | slice = slice(None)
    if any(not isinstance(s, Tree) and s.of_code.max() + 1 < len(s.of_code) for s in schemes):
        # Keys that no label could tell apart are searched as one.
        shown = (
            column.codes if isinstance(scheme, Tree) else scheme.of_code[column.codes]
            for column, scheme in zip(keys.qi, schemes, strict=True)
        )
        keys, into = keys.merge_equal(chain([parts], shown))
        parts = parts[group_representatives(into, len(keys))]
    table = _pack(keys, schemes, loss, np.argsort(parts, kind="stable"))
    demands, scratch = _demands(table, guarantee, overall, loss), _scratch(table)
    ends, parted = np.zeros(len(keys), dtype=np.int64), np.full(len(keys), len(keys) + 1)
    sizes, done = np.bincount(parts), 0
    ends[np.cumsum(sizes) - sizes] = np.cumsum(sizes)
    with Progress("Forming classes", total=len(keys)) as progress:
        while done < len(keys):
            reached = cut_some(table, demands, scratch, ends, parted, done, _KEYS_PER_SLICE)
            progress.advance(reached - done)
            done = reached
    classes, starts = np.empty(len(keys), dtype=np.intp), np.flatnonzero(ends)
    while True:
        classes[table.order] = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(keys)))
        if keys.person is None or not keys.sensitive or len(starts) == 1:
            return classes[into], len(starts)
        # The kernel judges sensitive values by row, which is quick. By person, a few classes fail.
        failing = guarantee.failures(keys, classes, len(starts), overall)[1]
        if not failing.any():
            return classes[into], len(starts)
        starts = starts[_undo_cuts(failing, parted[starts])]


def _cut_and_label(
    problem: RecodingProblem, schemes: Sequence[Scheme], parts: np.ndarray | None
) -> Recoding:
    keys, guarantee, overall = problem.keys, problem.guarantee, problem.overall
    classes, count = mondrian(keys, guarantee, overall, schemes, problem.loss, parts)
    while True:
        recoding = label_classes(keys, classes, count, schemes, problem.loss)
        if keys.person is None or not keys.sensitive:
            return recoding
        # Classes with the same labels are one, which may fail by person though each passed.
        classes, count = recoding.as_read()
        failing = guarantee.failures(keys, classes, count, overall)[1]
        if count == 1 or not failing.any():
            return recoding
        failing[1] |= failing[0]
        classes, count = group([np.cumsum(~failing | (np.arange(count) == 0))[classes]])


def _schemes(problem: RecodingProblem) -> list[Scheme]:
    pairs = zip(problem.given_trees, problem.holders, strict=True)
    return [tree or free_scheme(holders) for tree, holders in pairs]


def _divide(problem: RecodingProblem, parts: np.ndarray) -> np.ndarray:
    keys, schemes = problem.keys, _schemes(problem)
    return mondrian(keys, problem.guarantee, problem.overall, schemes, problem.loss, parts)[0]


def _label(problem: RecodingProblem, classes: np.ndarray) -> Recoding:
    return label_classes(problem.keys, classes, classes.max() + 1, _schemes(problem), problem.loss)


def _recode(problem: RecodingProblem) -> Recoding:
    """Cut the whole table. Where peeling classes off first tends to lose less, try that too."""
    schemes = _schemes(problem)
    if not any(problem.given_trees) and problem.loss != "discernibility":
        return _cut_and_label(problem, schemes, None)
    both = (_cut_and_label(problem, schemes, parts) for parts in (None, peel(problem)))
    return min(both, key=lambda recoding: Costs(problem.keys, recoding, problem.loss).loss)


METHOD = Method(
    "mondrian",
    _recode,
    "local recoding with a greedy variant of Mondrian (LeFevre et al. 2006)",
    in_blocks=True,
    local=LocalSteps(_divide, _label),
)
