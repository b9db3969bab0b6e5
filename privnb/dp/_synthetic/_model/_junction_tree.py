"""Exact inference in a Markov random field, by variable elimination. It sees no data.

A column is summed out a view at a time, finest first. So a clique holds each column only as finely
as it must, and coarse links cost few cells however many loops they close.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from privnb.dp._synthetic._model._views import Scope, Views, project_cells, size_of

_LEAST_LOG = -600.0  # keeps every cell above zero


@dataclass(frozen=True)
class Clique:
    """One step: add up the ``inputs`` over ``scope``, then sum ``column`` down to ``separator``.

    Inputs are numbered: first the factors, then the messages of the cliques in order.
    """

    column: int
    scope: Scope
    separator: Scope
    inputs: list[int]


def eliminate(factors: Iterable[Scope], views: Sequence[Views]) -> list[Clique]:
    """Order the steps greedily, the smallest clique first."""
    tables = [dict(scope) for scope in factors]
    holding: dict[int, set[int]] = {}
    for number, table in enumerate(tables):
        for column in table:
            holding.setdefault(column, set()).add(number)

    def next_scope(column: int) -> Scope:
        finest = max(tables[number][column] for number in holding[column])
        levels: dict[int, int] = {}
        for number in holding[column]:
            if tables[number][column] == finest:
                for other, level in tables[number].items():
                    levels[other] = max(level, levels.get(other, 0))
        return tuple(sorted(levels.items()))

    scopes = {column: next_scope(column) for column in holding}
    sizes = {column: size_of(scope, views) for column, scope in scopes.items()}
    cliques = []
    while sizes:
        column = min(sizes, key=sizes.__getitem__)
        levels = dict(scopes[column])
        inputs = [
            number
            for number in holding[column]
            if all(level <= levels.get(other, 0) for other, level in tables[number].items())
        ]
        for other in levels:
            holding[other].difference_update(inputs)
        levels[column] = max((tables[number][column] for number in holding[column]), default=0)
        if not levels[column]:
            del levels[column], sizes[column]
        cliques.append(Clique(column, scopes[column], tuple(levels.items()), inputs))
        tables.append(levels)
        for other in levels:
            holding[other].add(len(tables) - 1)
            scopes[other] = next_scope(other)
            sizes[other] = size_of(scopes[other], views)
    return cliques


def count_cells(factors: Iterable[Scope], views: Sequence[Views]) -> int:
    """The size of the junction tree, which sets the time that fitting takes."""
    return sum(size_of(clique.scope, views) for clique in eliminate(factors, views))


class JunctionTree:
    """A distribution whose logarithm is a sum of ``factors``: flat tables, laid end to end."""

    def __init__(self, factors: Sequence[Scope], views: Sequence[Views]) -> None:
        from scipy.sparse import csr_array

        self.cliques = eliminate(factors, views)
        self.separators = [project_cells(c.scope, c.separator, views) for c in self.cliques]
        starts = np.cumsum([0, *(size_of(scope, views) for scope in factors)])
        self._ends = np.cumsum([len(cells) for cells in self.separators])
        self._children: list[list[tuple[int, np.ndarray]]] = []
        entries, widths = [], []
        for clique, cells in zip(self.cliques, self.separators, strict=True):
            own = [
                starts[number] + project_cells(clique.scope, factors[number], views)
                for number in clique.inputs
                if number < len(factors)
            ]
            entries.append(np.array(own, dtype=np.int32).T.ravel())
            widths.append(np.full(len(cells), len(own)))
            below = [number - len(factors) for number in clique.inputs if number >= len(factors)]
            self._children.append(
                [
                    (at, project_cells(clique.scope, self.cliques[at].separator, views))
                    for at in below
                ]
            )
        indices, rows = np.concatenate(entries), np.append(0, np.concatenate(widths).cumsum())
        shape = self._ends[-1], starts[-1]
        self._spread = csr_array((np.ones(len(indices)), indices, rows), shape=shape)
        self._collect = self._spread.T

    def _pass_up(self, theta: np.ndarray) -> tuple[float, list[np.ndarray], list[np.ndarray]]:
        """Return log Z, each clique's weights, and their sums by its separator."""
        logs = self._spread @ theta
        log_z, start, tables = 0.0, 0, []
        sums: list[np.ndarray] = []
        for clique, end, children, separator in zip(
            self.cliques, self._ends, self._children, self.separators, strict=True
        ):
            table, start = logs[start:end], end
            for child, cells in children:
                table += np.log(sums[child])[cells]
            largest = table.max()
            table -= largest
            tables.append(np.exp(np.maximum(table, _LEAST_LOG, out=table), out=table))
            sums.append(np.bincount(separator, table))
            log_z += largest + (0 if clique.separator else np.log(sums[-1][0]))
        return log_z, tables, sums

    def conditionals(self, theta: np.ndarray) -> list[np.ndarray]:
        """For each clique, the chance of each cell given its separator."""
        _, tables, sums = self._pass_up(theta)
        return [t / s[cells] for t, s, cells in zip(tables, sums, self.separators, strict=True)]

    def marginals(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        """Return log Z and its gradient: the chance of each cell of each factor."""
        log_z, tables, sums = self._pass_up(theta)
        above: dict[int, np.ndarray] = {}
        for at in reversed(range(len(tables))):
            tables[at] *= (above.get(at, 1.0) / sums[at])[self.separators[at]]
            for child, cells in self._children[at]:
                above[child] = np.bincount(cells, tables[at])
        return log_z, self._collect @ np.concatenate(tables)
