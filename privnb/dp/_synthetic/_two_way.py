"""The second step of MST: choose a spanning tree of related columns, and measure its marginals.

A tree lets each column follow only one other. So where the table is large enough to pay for it,
some columns get a second parent: the one whose dependence with them the tree explains worst.
"""

import itertools
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from privnb._reporting._progress import Progress
from privnb.dp._synthetic._fitting import fit_two_way_marginal, project_to_simplex
from privnb.dp._synthetic._one_way import OneWayMarginal
from privnb.dp._synthetic._privacy_filter import PrivacyFilter

Pair = tuple[int, int]

_ROWS_PER_NOISE = 300  # below this, the tree needs the whole budget
_MOST_PARENT_COUNTS = 5_000
_MOST_FAMILY_COUNTS = 200_000


@dataclass
class TwoWayMarginals:
    """Noisy tables of pairs of columns, and each column's ``parents``, which come before it."""

    one_way: Sequence[OneWayMarginal]
    sigma: float = 1.0
    tables: dict[Pair, np.ndarray] = field(default_factory=dict)
    parents: dict[int, list[int]] = field(default_factory=dict)

    def counts(self) -> list[np.ndarray]:
        """Each column's counts by group, from every measurement that covers it."""
        precision = [1 / marginal.by_group(marginal.variance) for marginal in self.one_way]
        sums = [m.by_group(m.noisy) * each for m, each in zip(self.one_way, precision, strict=True)]
        for pair, table in self.tables.items():
            for column, across in zip(pair, (1, 0), strict=True):
                weight = 1 / (self.sigma**2 * table.shape[across])
                precision[column] += weight
                sums[column] += weight * table.sum(axis=across)
        total = self.one_way[0].counts.sum()
        return [
            project_to_simplex(a / b, total, 1 / b) for a, b in zip(sums, precision, strict=True)
        ]

    def consistent_tables(self) -> dict[Pair, np.ndarray]:
        """The tables, both ways round, made to agree with ``counts``."""
        counts, tables = self.counts(), {}
        for (first, second), noisy in self.tables.items():
            table = fit_two_way_marginal(noisy, counts[first], counts[second], self.sigma)
            tables[first, second], tables[second, first] = table, table.T
        return tables

    def orient_tree(self) -> None:
        """Give each column its parent, breadth first from the best connected."""
        degrees = Counter(column for pair in self.tables for column in pair)
        for root in sorted(range(len(self.one_way)), key=lambda column: -degrees[column]):
            if root not in self.parents:
                self.parents[root] = []
                self.parents |= {far: [near] for near, far in _tree_edges(self.tables, root)}


def _tree_edges(pairs: Collection[Pair], root: int) -> Iterator[Pair]:
    """Walk a tree breadth first. networkx takes longer to load than a small table to synthesise."""
    reached = [root]
    for near in reached:
        for far in [sum(pair) - near for pair in pairs if near in pair]:
            if far not in reached:
                reached.append(far)
                yield near, far


def _implied_marginals(
    tables: dict[Pair, np.ndarray], start: int, rows: np.ndarray
) -> dict[int, np.ndarray]:
    """Return the table of ``start`` against each column of its tree, as the tree predicts it."""
    implied = {start: np.diag(rows)}
    for near, far in _tree_edges(tables, start):
        step = tables[near, far]
        implied[far] = implied[near] @ (step / np.maximum(step.sum(axis=1), 1e-100)[:, None])
    return implied


class _PairSelector:
    """Holds the rows, and lets out only what the privacy filter has paid for."""

    def __init__(
        self,
        two_way: TwoWayMarginals,
        bins: Sequence[np.ndarray],
        accountant: PrivacyFilter,
        steps: int,
    ) -> None:
        self._two_way, self._accountant = two_way, accountant
        self._groups = [
            marginal.groups.astype(np.int32)[each]
            for marginal, each in zip(two_way.one_way, bins, strict=True)
        ]
        self._choosing = accountant.left / steps / 4 if steps > 1 else Fraction(0)
        self._measuring = accountant.left / steps - self._choosing
        two_way.sigma = accountant.sigma(self._measuring)
        self._scores: dict[Pair, int] = {}

    def _table(self, pair: Pair) -> np.ndarray:
        height, width = (self._two_way.one_way[column].size + 1 for column in pair)
        codes = self._groups[pair[0]] * width + self._groups[pair[1]]
        return np.bincount(codes, minlength=height * width).reshape(height, width)[:-1, :-1]

    def _score(self, pair: Pair, expected: np.ndarray) -> None:
        """Note how far a pair is from what the model expects, less the noise of measuring it.

        ``expected`` comes from noisy counts alone, so a row moves the score by at most 1.
        """
        noise = round(np.minimum(expected, 0.4 * self._two_way.sigma).sum())
        misfit = np.abs(self._table(pair) - np.rint(expected).astype(np.int64)).sum()
        self._scores[pair] = int(misfit) - noise

    def _measure_one_of(self, pairs: Sequence[Pair]) -> Pair:
        pair = pairs[0]
        if len(pairs) > 1:
            scores = np.array([self._scores[each] for each in pairs], dtype=np.int64)
            pair = pairs[self._accountant.choose(scores, self._choosing)]
        self._two_way.tables[pair] = self._accountant.measure(self._table(pair), self._measuring)
        return pair

    def add_spanning_tree(self, columns: Sequence[int]) -> None:
        """Run Kruskal's algorithm, by hand since the exponential mechanism picks each edge."""
        counts, pairs = self._two_way.counts(), list(itertools.combinations(columns, 2))
        component = np.arange(len(counts))
        with Progress("Comparing columns", total=len(pairs)) as progress:
            for first, second in pairs:
                unrelated = np.outer(counts[first], counts[second] / counts[second].sum())
                self._score((first, second), unrelated)
                progress.advance()
        while pairs:
            first, second = self._measure_one_of(pairs)
            component[component == component[first]] = component[second]
            pairs = [pair for pair in pairs if component[pair[0]] != component[pair[1]]]

    def add_second_parents(self, most: int) -> None:
        counts, tables = self._two_way.counts(), self._two_way.consistent_tables()
        parents, pairs = self._two_way.parents, []
        order = list(parents)
        with Progress("Comparing columns", total=len(order)) as progress:
            for position, other in enumerate(order):
                implied = _implied_marginals(tables, other, counts[other])
                for child in order[position + 1 :]:
                    if child not in implied or other in parents[child]:
                        continue
                    size = len(counts[other]) * len(counts[parents[child][0]])
                    if size <= min(_MOST_PARENT_COUNTS, _MOST_FAMILY_COUNTS // len(counts[child])):
                        self._score((other, child), implied[child])
                        pairs.append((other, child))
                progress.advance()
        for _ in range(most):
            if pairs:
                other, child = self._measure_one_of(pairs)
                parents[child].append(other)
                pairs = [pair for pair in pairs if pair[1] != child]


def measure_two_way(
    one_way: Sequence[OneWayMarginal], bins: Sequence[np.ndarray], accountant: PrivacyFilter
) -> TwoWayMarginals:
    """Spend what is left on pairs of columns."""
    two_way = TwoWayMarginals(one_way)
    columns = [column for column, marginal in enumerate(one_way) if marginal.pairable]
    edges = len(columns) - 1
    if edges < 1:
        two_way.orient_tree()
        return two_way
    large = one_way[0].counts.sum() > _ROWS_PER_NOISE * accountant.sigma(accountant.left / edges)
    extra = min(edges - 1, (3 * edges + 3) // 4) if large else 0
    selector = _PairSelector(two_way, bins, accountant, steps=edges + extra)
    selector.add_spanning_tree(columns)
    two_way.orient_tree()
    if extra:
        selector.add_second_parents(extra)
    return two_way
