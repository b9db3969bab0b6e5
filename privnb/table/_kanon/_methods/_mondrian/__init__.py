"""Local recoding: cut the keys into classes, always by the cut that loses least.

After LeFevre, DeWitt and Ramakrishnan (2006), "Mondrian multidimensional k-anonymity", which cuts
at the median of the widest column. Here every cut is priced by its loss over all the columns.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from privnb._data._codes import group, group_representatives
from privnb._threads import by_column
from privnb.table._core._diversity import Overall
from privnb.table._core._guarantee import Guarantee
from privnb.table._core._keys import KeyCounts
from privnb.table._hierarchy._automatic import free_scheme
from privnb.table._hierarchy._tree import Tree
from privnb.table._kanon._costs import Costs
from privnb.table._kanon._method import LocalSteps, Method, RecodingProblem
from privnb.table._kanon._methods._mondrian._peeling import peel
from privnb.table._kanon._recoding import Recoding, Scheme, label_classes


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
    from privnb.table._kanon._methods._mondrian._parts import cut_parts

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
    order, starts, parted = cut_parts(keys, guarantee, overall, schemes, loss, parts)
    classes = np.empty(len(keys), dtype=np.intp)
    while True:
        classes[order] = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(keys)))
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
    return by_column(lambda pair: pair[0] or free_scheme(pair[1]), pairs, len(problem.keys))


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
