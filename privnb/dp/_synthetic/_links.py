"""The second step of MST: choose a tree of related pairs of columns, and measure those.

A tree lets each column follow only one other. So where the table is large enough to pay for it,
some columns get a second parent: the one whose link with them the tree explains worst.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from privnb._reporting._progress import Progress
from privnb.dp._synthetic._fitting import fitted, projected
from privnb.dp._synthetic._margins import Margin
from privnb.dp._synthetic._purse import Purse

Pair = tuple[int, int]

_ROWS_PER_NOISE = 300  # below this, the tree needs the whole budget
_MOST_PARENT_CELLS = 5_000
_MOST_FAMILY_CELLS = 200_000


@dataclass
class Links:
    """Noisy tables of pairs of columns, and each column's ``parents``, which come before it."""

    margins: Sequence[Margin]
    sigma: float = 1.0
    tables: dict[Pair, np.ndarray] = field(default_factory=dict)
    parents: dict[int, list[int]] = field(default_factory=dict)

    def counts(self) -> list[np.ndarray]:
        """Each column's counts by group, from every measurement that covers it."""
        precision = [1 / margin.by_group(margin.variance) for margin in self.margins]
        sums = [m.by_group(m.noisy) * each for m, each in zip(self.margins, precision, strict=True)]
        for pair, table in self.tables.items():
            for column, across in zip(pair, (1, 0), strict=True):
                weight = 1 / (self.sigma**2 * table.shape[across])
                precision[column] += weight
                sums[column] += weight * table.sum(axis=across)
        total = self.margins[0].counts.sum()
        return [projected(a / b, total, 1 / b) for a, b in zip(sums, precision, strict=True)]

    def consistent(self) -> dict[Pair, np.ndarray]:
        """The tables, both ways round, made to agree with ``counts``."""
        counts, tables = self.counts(), {}
        for (first, second), noisy in self.tables.items():
            tables[first, second] = fitted(noisy, counts[first], counts[second], self.sigma)
            tables[second, first] = tables[first, second].T
        return tables

    def follow_tree(self) -> None:
        """Give each column its parent, breadth first from the best connected."""
        neighbours: dict[int, list[int]] = {column: [] for column in range(len(self.margins))}
        for first, second in self.tables:
            neighbours[first].append(second)
            neighbours[second].append(first)
        for root in sorted(neighbours, key=lambda column: -len(neighbours[column])):
            if root in self.parents:
                continue
            self.parents[root], reached = [], [root]
            for parent in reached:
                children = [each for each in neighbours[parent] if each not in self.parents]
                self.parents |= {child: [parent] for child in children}
                reached += children


class _Survey:
    """Holds the rows, and lets out only what the purse has paid for."""

    def __init__(self, links: Links, cells: Sequence[np.ndarray], purse: Purse, steps: int) -> None:
        self._links, self._purse = links, purse
        self._groups = [
            margin.groups.astype(np.int32)[each]
            for margin, each in zip(links.margins, cells, strict=True)
        ]
        self._choosing = purse.left / steps / 4 if steps > 1 else Fraction(0)
        self._measuring = purse.left / steps - self._choosing
        links.sigma = purse.sigma(self._measuring)
        self._scores: dict[Pair, int] = {}

    def _table(self, pair: Pair) -> np.ndarray:
        height, width = (self._links.margins[column].size + 1 for column in pair)
        cells = self._groups[pair[0]] * width + self._groups[pair[1]]
        return np.bincount(cells, minlength=height * width).reshape(height, width)[:-1, :-1]

    def score(self, pair: Pair, expected: np.ndarray) -> None:
        """Note how far a pair is from what the model expects, less the noise of measuring it.

        ``expected`` comes from noisy counts alone, so a row moves the score by at most 1.
        """
        noise = round(np.minimum(expected, 0.4 * self._links.sigma).sum())
        misfit = np.abs(self._table(pair) - np.rint(expected).astype(np.int64)).sum()
        self._scores[pair] = int(misfit) - noise

    def measure_one_of(self, pairs: Sequence[Pair]) -> Pair:
        pair = pairs[0]
        if len(pairs) > 1:
            scores = np.array([self._scores[each] for each in pairs], dtype=np.int64)
            pair = pairs[self._purse.choose(scores, self._choosing)]
        self._links.tables[pair] = self._purse.measure(self._table(pair), self._measuring)
        return pair


def _span(links: Links, survey: _Survey, columns: Sequence[int]) -> None:
    counts, pairs = links.counts(), list(itertools.combinations(columns, 2))
    component = np.arange(len(counts))
    with Progress("Comparing columns", total=len(pairs)) as progress:
        for first, second in pairs:
            unrelated = np.outer(counts[first], counts[second] / counts[second].sum())
            survey.score((first, second), unrelated)
            progress.advance()
    while pairs:
        first, second = survey.measure_one_of(pairs)
        component[component == component[first]] = component[second]
        pairs = [pair for pair in pairs if component[pair[0]] != component[pair[1]]]


def _implied(tables: dict[Pair, np.ndarray], start: int, rows: np.ndarray) -> dict[int, np.ndarray]:
    """The table of ``start`` against each column of its tree, if the tree held every link."""
    implied, reached = {start: np.diag(rows)}, [start]
    for near in reached:
        for far in [far for first, far in tables if first == near and far not in implied]:
            step = tables[near, far]
            implied[far] = implied[near] @ (step / np.maximum(step.sum(axis=1), 1e-100)[:, None])
            reached.append(far)
    return implied


def _add_second_parents(links: Links, survey: _Survey, most: int) -> None:
    counts, tables, order, pairs = links.counts(), links.consistent(), list(links.parents), []
    with Progress("Comparing columns", total=len(order)) as progress:
        for position, other in enumerate(order):
            implied = _implied(tables, other, counts[other])
            for child in order[position + 1 :]:
                if child not in implied or other in links.parents[child]:
                    continue
                cells = len(counts[other]) * len(counts[links.parents[child][0]])
                if cells <= min(_MOST_PARENT_CELLS, _MOST_FAMILY_CELLS // len(counts[child])):
                    survey.score((other, child), implied[child])
                    pairs.append((other, child))
            progress.advance()
    for _ in range(most):
        if pairs:
            other, child = survey.measure_one_of(pairs)
            links.parents[child].append(other)
            pairs = [pair for pair in pairs if pair[1] != child]


def measure_links(margins: Sequence[Margin], cells: Sequence[np.ndarray], purse: Purse) -> Links:
    """Spend what is left on pairs of columns."""
    links = Links(margins)
    columns = [column for column, margin in enumerate(margins) if margin.linkable]
    edges = len(columns) - 1
    if edges < 1:
        links.follow_tree()
        return links
    large = margins[0].counts.sum() > _ROWS_PER_NOISE * purse.sigma(purse.left / edges)
    extra = min(edges - 1, (3 * edges + 3) // 4) if large else 0
    survey = _Survey(links, cells, purse, steps=edges + extra)
    _span(links, survey, columns)
    links.follow_tree()
    if extra:
        _add_second_parents(links, survey, extra)
    return links
