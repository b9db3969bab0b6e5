"""Attacks on a synthetic table: is it nearer to the people who made it than to others like them?"""

from collections.abc import Sequence

import numpy as np

from privnb._data._codes import group
from privnb._reporting._membership import Membership, strongest_attack
from privnb._reporting._progress import Progress
from privnb.dp._synthetic._audit._coding import HOLDOUT, REAL, SYNTHETIC, ComparedColumn

_FEWEST_ASKED, _MOST_ASKED = 500, 2_000
_COMPARISONS = 2 * 10**9  # of cells; past this, fewer rows are asked about
_BLOCK = 2**17
_NEIGHBOURS = 5

_TableRows = tuple[int, np.ndarray]  # a table, and positions in it


def copied_rows(columns: Sequence[ComparedColumn]) -> list[np.ndarray]:
    """For the rows of each table, whether the synthetic table holds one that is the same."""
    lengths = [len(codes) for codes in columns[0].exact]
    records, _ = group(np.concatenate(column.exact) for column in columns)
    tables = np.split(records, np.cumsum(lengths)[:-1])
    return [np.isin(table, tables[SYNTHETIC]) for table in tables]


def _coordinates(columns: Sequence[ComparedColumn], rows: _TableRows) -> list[np.ndarray]:
    table, positions = rows
    # A missing number lies so far out that it is a whole unit from any other.
    return [
        np.nan_to_num(column.ranks[table][positions], nan=9.0)
        if column.ranks
        else column.exact[table][positions].astype(np.int32)
        for column in columns
    ]


def _nearest(
    columns: Sequence[ComparedColumn], asked: _TableRows, among: _TableRows, count: int
) -> np.ndarray:
    """Each asked row's ``count`` least distances, in order.

    A label adds 1 if it differs. A number adds the gap in rank, which is at most 1.
    """
    queries, pool = _coordinates(columns, asked), _coordinates(columns, among)
    count, step = min(count, len(among[1])), max(_BLOCK // len(among[1]), 1)
    least = []
    with Progress("Finding nearest rows", total=len(asked[1])) as progress:
        for start in range(0, len(asked[1]), step):
            block = [query[start : start + step, None] for query in queries]
            labels = np.zeros((len(block[0]), len(among[1])), dtype=np.uint16)
            gaps = np.zeros(labels.shape, dtype=np.float32)
            for query, others in zip(block, pool, strict=True):
                if others.dtype.kind == "f":
                    gaps += np.minimum(np.abs(query - others), 1)
                else:
                    labels += query != others
            least.append(np.sort(np.partition(gaps + labels, count - 1)[:, :count]))
            progress.advance(step)
    return np.concatenate(least)


def _sample(
    columns: Sequence[ComparedColumn], table: int, most: int, rng: np.random.Generator
) -> _TableRows:
    return table, rng.permutation(len(columns[0].exact[table]))[:most]


def _affordable_rows(columns: Sequence[ComparedColumn], pool: int) -> int:
    return int(np.clip(_COMPARISONS // (2 * pool * len(columns)), _FEWEST_ASKED, _MOST_ASKED))


def nearer_share(columns: Sequence[ComparedColumn], rng: np.random.Generator) -> float:
    """The share of synthetic rows nearer to a member than to any of as many outsiders."""
    size = min(len(columns[0].exact[table]) for table in (REAL, HOLDOUT))
    asked = _sample(columns, SYNTHETIC, _affordable_rows(columns, size), rng)
    member, outsider = (
        _nearest(columns, asked, _sample(columns, table, size, rng), 1) for table in (REAL, HOLDOUT)
    )
    return float(np.mean(member < outsider) + np.mean(member == outsider) / 2)


def infer_membership(columns: Sequence[ComparedColumn], rng: np.random.Generator) -> Membership:
    """Take someone for a member if a synthetic row is near them, or much nearer than the next."""
    pool = SYNTHETIC, np.arange(len(columns[0].exact[SYNTHETIC]))
    most = _affordable_rows(columns, len(pool[1]))
    scores = []
    for table in (REAL, HOLDOUT):
        distances = _nearest(columns, _sample(columns, table, most, rng), pool, _NEIGHBOURS)
        nearest, furthest = distances[:, 0], distances[:, -1]
        scores.append((-nearest, -(nearest + 1e-6) / (furthest + 1e-6)))
    return strongest_attack(list(zip(*scores, strict=True)))[1]
