"""The sums that tie a table's cells together, with the unpublished cells that they pass through.

A margin is the set of dimensions that a cell is not a total over. Each margin is laid out in full.
"""

import itertools
import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from privnb.errors import InputError

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MOST_COMBINATIONS = 2_000_000
MOST_JOINT_CELLS = 10_000

Margin = frozenset[int]


@dataclass(frozen=True)
class TableEquations:
    """``matrix @ cells == 0``: each row takes a total from the sum of its parts."""

    matrix: "csr_array"
    codes: np.ndarray  # each cell's category in each dimension, or -1 for a total
    cell_of: np.ndarray  # for each printed entry
    omitted: np.ndarray  # which cells are inner cells of a table that does not list them
    total_of: np.ndarray  # for each equation
    complete: bool  # False if the joint cells beneath several tables were too many


def _largest(margins: set[Margin]) -> set[Margin]:
    return {one for one in margins if not any(one < other for other in margins)}


def _cyclic_core(tables: set[Margin]) -> Margin:
    """The dimensions left by Graham's reduction.

    Tables that chain together without a cycle have a joint table whenever their shared margins
    agree, so only these dimensions' joint cells can tell the reader more.
    """
    while True:
        shared = {d for one, other in itertools.combinations(tables, 2) for d in one & other}
        smaller = _largest({table & shared for table in tables})
        if smaller == tables:
            return frozenset(shared)
        tables = smaller


def _with_overlaps(margins: set[Margin]) -> set[Margin]:
    while more := {a & b for a, b in itertools.combinations(margins, 2)} - margins:
        margins = margins | more
    return margins


def _shape(margin: Margin, sizes: list[int]) -> list[int]:
    return [size if d in margin else 1 for d, size in enumerate(sizes)]


def _is_affordable(joint: Margin, sizes: list[int], zeros: np.ndarray) -> bool:
    if math.prod(_shape(joint, sizes)) > MOST_COMBINATIONS // 4:
        return False
    possible = np.ones(_shape(joint, sizes), bool)
    for codes in zeros:
        if joint.issuperset(np.flatnonzero(codes >= 0)):
            possible[tuple(code if code >= 0 else slice(None) for code in codes)] = False
    return bool(possible.sum() <= MOST_JOINT_CELLS)


def table_equations(codes: np.ndarray, sizes: list[int], is_zero: np.ndarray) -> TableEquations:
    """Relate the printed entries, which have a row of ``codes`` each, with -1 for a total."""
    from scipy.sparse import csr_array

    kinds, kind_of = np.unique(codes >= 0, axis=0, return_inverse=True)
    printed = [frozenset(np.flatnonzero(kind).tolist()) for kind in kinds]
    tables = _largest(set(printed))
    joint = _cyclic_core(tables)
    complete = not joint or _is_affordable(joint, sizes, codes[is_zero])
    margins = _with_overlaps({*printed, joint} if joint and complete else set(printed))
    ordered = sorted(margins, key=lambda margin: (-len(margin), sorted(margin)))
    counts = [math.prod(_shape(margin, sizes)) for margin in ordered]
    if sum(counts) > MOST_COMBINATIONS:
        raise InputError(
            f"The table's categories make {sum(counts):,} combinations, and the attack takes "
            f"{MOST_COMBINATIONS:,}. Check that `by` names no column of amounts or ids, or attack "
            "one part at a time. To protect rows of data, use `df.priv.crosstab(by)`."
        )
    start = dict(zip(ordered, itertools.accumulate([0, *counts]), strict=False))

    def offsets(margin: Margin, cells: np.ndarray) -> np.ndarray:
        return np.ravel_multi_index(tuple(cells.T), _shape(margin, sizes), mode="clip")

    laid_out = {}
    for margin in ordered:
        laid_out[margin] = np.indices(_shape(margin, sizes), np.int32).reshape(len(sizes), -1).T
        laid_out[margin][:, [d not in margin for d in range(len(sizes))]] = -1
    cell_of = np.empty(len(codes), int)
    for kind, margin in enumerate(printed):
        entries = kind_of.ravel() == kind
        cell_of[entries] = start[margin] + offsets(margin, codes[entries])
    omitted = np.repeat([margin in tables for margin in ordered], counts)
    omitted[cell_of] = False

    none = np.empty(0, int)
    rows, columns, total_of = [none], [none], [none]
    for fine in ordered:
        below = _largest({margin for margin in ordered if margin < fine})
        for coarse in sorted(below, key=ordered.index):
            rows.append(sum(map(len, total_of)) + offsets(coarse, laid_out[fine]))
            columns.append(start[fine] + np.arange(len(laid_out[fine])))
            total_of.append(start[coarse] + np.arange(len(laid_out[coarse])))
    totals = np.concatenate(total_of)
    signs = np.repeat([1.0, -1.0], [sum(map(len, rows)), len(totals)])
    places = np.concatenate([*rows, np.arange(len(totals))]), np.concatenate([*columns, totals])
    matrix = csr_array((signs, places), shape=(len(totals), sum(counts)))
    every_cell = np.concatenate(list(laid_out.values()))
    return TableEquations(matrix, every_cell, cell_of, omitted, totals, complete)


def with_overlaps(equations: TableEquations, lines: np.ndarray) -> TableEquations:
    """Let the parts of the marked ``lines`` exceed their total, as a person may be in several.

    No one part exceeds it. The new unknowns are each line's excess, then each part's shortfall.
    """
    from scipy.sparse import block_array, csr_array, eye_array

    matrix = equations.matrix
    line, part = (matrix > 0).nonzero()
    totals, part = equations.total_of[line[lines[line]]], part[lines[line]]
    cell = eye_array(matrix.shape[1], format="csr")
    excess = eye_array(len(lines), format="csr")[:, np.flatnonzero(lines)]
    blocks = [[matrix, -excess, None], [cell[part] - cell[totals], None, eye_array(len(part))]]
    more = (0, lines.sum() + len(part))
    return replace(
        equations,
        matrix=csr_array(block_array(blocks)),
        codes=np.pad(equations.codes, (more, (0, 0)), constant_values=-1),
        omitted=np.pad(equations.omitted, more),
        total_of=np.append(equations.total_of, totals),
    )


def without_overlaps(loose: TableEquations, strict: TableEquations) -> TableEquations:
    """The ``strict`` equations, which sums still obey, over the unknowns of the ``loose``."""
    more = (0, len(loose.codes) - len(strict.codes))
    return replace(
        loose,
        matrix=loose.matrix[: len(strict.total_of)],
        omitted=np.pad(strict.omitted, more, constant_values=True),
        total_of=strict.total_of,
    )
