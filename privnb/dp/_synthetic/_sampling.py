"""Draw rows from the noisy tables, evenly, so that drawing adds little error of its own."""

import numpy as np

from privnb.dp._synthetic._fitting import joined
from privnb.dp._synthetic._links import Links
from privnb.dp._synthetic._margins import Margin


def _dealt(weights: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """``size`` positions in random order, each as near its share as whole numbers allow."""
    running = np.cumsum(weights if weights.sum() > 0 else np.ones(len(weights)))
    counts = np.diff(
        np.minimum(np.floor(running / running[-1] * size + rng.random()), size), prepend=0
    )
    return rng.permutation(np.repeat(np.arange(len(weights)), counts.astype(np.int64)))


def _rows_by_code(codes: np.ndarray, size: int) -> list[np.ndarray]:
    """The positions of the rows with each code from 0 to ``size - 1``, in linear time."""
    order = np.argsort(codes.astype(np.int16), kind="stable")
    return np.split(order, np.cumsum(np.bincount(codes, minlength=size))[:-1])


def sample_groups(links: Links, rows: int, rng: np.random.Generator) -> list[np.ndarray]:
    """For each column, the group of each new row."""
    counts, tables = links.counts(), links.consistent()
    drawn: dict[int, np.ndarray] = {}
    for column, parents in links.parents.items():
        if not parents:
            drawn[column] = _dealt(counts[column], rows, rng)
            continue
        table, given = tables[parents[0], column], drawn[parents[0]]
        if len(parents) == 2:
            first, second = parents
            family = joined(tables[first, second], table, tables[second, column])
            family += 1e-9 * table[:, None]  # for a pair of parents that the fit left empty
            table = family.reshape(-1, table.shape[1])
            given = given * family.shape[1] + drawn[second]
        drawn[column] = np.empty(rows, dtype=np.int64)
        for weights, members in zip(table, _rows_by_code(given, len(table)), strict=True):
            if len(members):
                drawn[column][members] = _dealt(weights, len(members), rng)
    return [drawn[column] for column in range(len(drawn))]


def sample_cells(
    margin: Margin, groups: np.ndarray, stand_ins: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """A cell of each row's group. Where that cannot be shown, one of the ``stand_ins``."""
    cells = np.empty(len(groups), dtype=np.int64)
    for group, rows in enumerate(_rows_by_code(groups, margin.size)):
        options = np.flatnonzero((margin.groups == group) & margin.shown)
        options = options if len(options) else stand_ins
        cells[rows] = options[_dealt(margin.counts[options], len(rows), rng)]
    return cells
