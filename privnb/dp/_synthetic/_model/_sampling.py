"""Deal rows from the model, evenly, so that drawing adds little error of its own."""

from collections.abc import Sequence

import numpy as np

from privnb._reporting._progress import Progress
from privnb.dp._synthetic._model._fitting import MarkovField
from privnb.dp._synthetic._model._one_way import OneWayMarginal
from privnb.dp._synthetic._model._views import project_cells

_BLOCK = 2**16  # rows at a time, so that sorting stays in the processor's cache
_GOLDEN = (5**0.5 - 1) / 2


def _stable_order(codes: np.ndarray) -> np.ndarray:
    """Sort in linear time: numpy uses a radix sort on short integers."""
    return np.argsort(codes.astype(np.min_scalar_type(codes.max(initial=0))), kind="stable")


class _Dealer:
    """Deals rows one choice after another, by a low-discrepancy sequence.

    The rows are kept sorted by what they have been dealt, latest first. So like rows are
    neighbours, and every run of them gets nearly its exact share of each outcome.
    """

    def __init__(self, rows: int, rng: np.random.Generator) -> None:
        self._rng, self._order = rng, rng.permutation(rows)
        self._sequence = np.arange(rows) * _GOLDEN % 1

    def deal(
        self, given: np.ndarray, cases: np.ndarray, chances: np.ndarray, outcomes: np.ndarray
    ) -> np.ndarray:
        """Give each row one of the ``outcomes`` listed for its case, whose chances add up to 1."""
        listed = _stable_order(cases)
        last = np.bincount(cases).cumsum() - 1
        order = self._order[_stable_order(given[self._order])]
        case, spots = given[order], self._sequence + self._rng.random()
        spots += case - (spots >= 1)
        found = chances[listed].cumsum().searchsorted(spots, side="right")
        found = found.clip(np.append(0, last + 1)[case], last[case])  # in case of rounding
        dealt = np.empty(len(order), dtype=np.intp)
        dealt[order] = sorted_outcomes = outcomes[listed][found]
        self._order = order[_stable_order(sorted_outcomes)]
        return dealt


def _deal_groups(
    model: MarkovField, conditionals: Sequence[np.ndarray], rows: int, dealer: _Dealer
) -> list[np.ndarray]:
    """Undo the elimination: each clique, last first, refines one column given its separator."""
    views, tree = model.views, model.tree
    cells = [np.zeros(rows, dtype=np.intp)] * len(views)
    levels = [0] * len(views)
    steps = zip(tree.cliques, tree.separators, conditionals, strict=True)
    for clique, cases, chances in reversed(list(steps)):
        given = np.zeros(rows, dtype=np.intp)
        for column, level in clique.separator:
            given *= views[column].sizes[level]
            given += views[column].cells(levels[column], level)[cells[column]]
        column = clique.column
        levels[column] = dict(clique.scope)[column]
        outcomes = project_cells(clique.scope, ((column, levels[column]),), views)
        cells[column] = dealer.deal(given, cases, chances, outcomes)
    return cells


def sample_groups(model: MarkovField, rows: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Draw each column's group for new rows."""
    return _deal_groups(model, model.conditionals(), rows, _Dealer(rows, rng))


def _bin_chances(
    marginal: OneWayMarginal, stand_ins: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """List each group's bins with their chances; ``stand_ins`` where none of them may be shown."""
    options = [
        np.flatnonzero((marginal.groups == group) & marginal.shown)
        for group in range(marginal.size)
    ]
    options = [each if len(each) else stand_ins for each in options]
    groups = np.arange(marginal.size).repeat([len(each) for each in options])
    bins = np.concatenate(options)
    weights = marginal.counts[bins] + 1e-9
    return groups, weights / np.bincount(groups, weights)[groups], bins


def sample_bins(
    model: MarkovField,
    one_way: Sequence[OneWayMarginal],
    stand_ins: Sequence[np.ndarray],
    rows: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Draw a bin for each column and new row: a group from the model, then one of its bins."""
    conditionals = model.conditionals()
    within = [_bin_chances(*each) for each in zip(one_way, stand_ins, strict=True)]
    bins = np.empty((len(one_way), rows), dtype=np.int32)
    with Progress("Drawing rows", total=rows) as progress:
        for start in range(0, rows, _BLOCK):
            size = min(_BLOCK, rows - start)
            dealer = _Dealer(size, rng)
            for column, groups in enumerate(_deal_groups(model, conditionals, size, dealer)):
                bins[column, start : start + size] = dealer.deal(groups, *within[column])
            progress.advance(size)
    return bins
