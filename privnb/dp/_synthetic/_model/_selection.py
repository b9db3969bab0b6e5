"""Select the marginal that the model gets most wrong, measure it, refit, and go round again.

This follows AIM (McKenna, Mullins, Sheldon and Miklau 2022). The real rows reach the model only
through the privacy filter. Which candidates there are, how many rounds and how much work: all of
that is decided from noisy counts.
"""

import itertools
import math
from collections.abc import Collection, Sequence
from fractions import Fraction

import numpy as np

from privnb._reporting._progress import Progress
from privnb.dp._synthetic._model._fitting import MarkovField
from privnb.dp._synthetic._model._junction_tree import count_cells
from privnb.dp._synthetic._model._one_way import OneWayMarginal
from privnb.dp._synthetic._model._sampling import sample_groups
from privnb.dp._synthetic._model._scores import MarginalScorer, scope_of
from privnb.dp._synthetic._model._views import CodedRows, Scope, size_of
from privnb.dp._synthetic._privacy_filter import PrivacyFilter

_MOST_ROUNDS = 400
_MOST_CELLS, _CELLS_PER_COLUMN = 120_000, 500  # in the junction tree
_MOST_TRIPLES = 200  # scored at a time
_MOST_CANDIDATES = 20_000  # in one draw
_MOST_SCORED = 60_000  # pairs of columns, over all refits
_ROUNDS_PER_COLUMN = 2.5  # those that a table can afford beyond this come first, and are for pairs
_VIEWS_HANDICAP = 1.5  # 1 would give every set of columns the same odds
_LEAST_SIGNAL = 50  # rows for each sigma of a round's noise


def _plan_rounds(columns: int, signal: float) -> tuple[int, Fraction]:
    """How many rounds there are, and what part of each is spent on selecting.

    ``signal`` is the number of rows over the noise of one measurement that took all the budget.
    """
    affordable = (signal / _LEAST_SIGNAL) ** 2
    each = np.interp(math.log10(affordable / columns), [2.5, 3.5], [_ROUNDS_PER_COLUMN, 7])
    rounds = math.ceil(min(affordable, each * columns, columns * (columns - 1), _MOST_ROUNDS))
    return rounds, Fraction(round(np.interp(affordable / rounds, [1, 10], [30, 12])), 100)


class _Selector:
    """Holds the rows, and lets out only what the privacy filter has paid for."""

    def __init__(
        self,
        model: MarkovField,
        real: CodedRows,
        accountant: PrivacyFilter,
        columns: Sequence[int],
        focus: Collection[int],
    ) -> None:
        self._model, self._real, self._accountant = model, real, accountant
        self._columns, self._focus = columns, list(focus)
        self._scorer, self._rng = MarginalScorer(real, model.views), np.random.default_rng()
        self._most_cells = _MOST_CELLS + _CELLS_PER_COLUMN * len(columns)
        self._too_large: dict[Scope, int] = {}  # with the cells that the tree would have had
        signal = model.rows / accountant.sigma(accountant.left)
        self._trial_rows = int(np.clip(min(12 * model.rows, 20 * signal), 4_000, 20_000))
        self._planned, self._selecting = _plan_rounds(len(columns), signal)
        self.rounds = self._planned  # those that are left

    @property
    def _progress(self) -> float:
        return 1 - self.rounds / self._planned

    @property
    def _room(self) -> float:
        """The cells that the tree may have by now. The first rounds must leave some to the last."""
        return self._most_cells * (0.4 + 0.6 * self._progress)

    def _cells_with(self, scope: Scope) -> int:
        return count_cells([*self._model.factors, scope], self._model.views)

    def _triples(self) -> list[tuple[int, ...]]:
        """All triples or, if they are many, some that join two measured pairs or extend one."""
        if self.rounds > _ROUNDS_PER_COLUMN * len(self._columns):
            return []
        if math.comb(len(self._columns), 3) <= _MOST_TRIPLES:
            return list(itertools.combinations(self._columns, 3))
        factors = self._model.factors
        pairs = {pair for scope in factors for pair in itertools.combinations(dict(scope), 2)}
        joined = {tuple(sorted({*a, *b})) for a, b in itertools.combinations(pairs, 2)}
        extended = {tuple(sorted({*pair, third})) for pair in pairs for third in self._columns}
        triples: list[tuple[int, ...]] = []
        for kind in (joined, extended - joined):
            found = [each for each in kind if len(each) == 3]
            triples += [found[at] for at in self._rng.permutation(len(found))[:_MOST_TRIPLES]]
        return triples[:_MOST_TRIPLES]

    def _refines_too_large(self, candidates: np.ndarray) -> np.ndarray:
        """Which candidates are at least as fine as one that there is still no room for."""
        found, first = np.zeros(len(candidates), dtype=bool), candidates["columns"][:, 0].copy()
        for scope, cells in self._too_large.items():
            if cells > self._room:
                columns, levels = np.array([*scope, (-1, 0)][:3]).T
                near = np.flatnonzero(first == columns[0])
                some = candidates[near]
                found[near] |= ((some["columns"] == columns) & (some["levels"] >= levels)).all(1)
        return found

    def score(self, drawn: CodedRows) -> tuple[np.ndarray, np.ndarray]:
        """The candidates, which are public, and their scores, which a row moves by at most 1."""
        rows, accountant = self._model.rows, self._accountant
        weight, rho = rows / self._trial_rows, accountant.left / self.rounds
        sets = *itertools.combinations(self._columns, 2), *self._triples()
        scored = [self._scorer.misfits(columns, drawn, weight) for columns in sets]
        candidates, misfits = (np.concatenate(each) for each in zip(*scored, strict=True))
        cells, triple = candidates["cells"], candidates["columns"][:, 2] >= 0
        # The error that measuring would leave: part of its noise outlasts the fit, and
        # chance in the real and the drawn rows is not worth a large table.
        noise = 0.4 * accountant.sigma(rho * (1 - self._selecting))
        penalty = 0.8 * cells * np.sqrt(noise**2 + rows / np.maximum(cells, 200) * (1 + weight))
        useful = (penalty < rows) | (candidates["levels"].max(axis=1) == 1)
        # Triples are many, so one would often be drawn by luck unless each started further back.
        odds = max((triple & useful).sum() / (~triple & useful).sum(), 1)
        # So would a set of columns with many views, ahead of a flag's one or two.
        owner = np.arange(len(sets)).repeat([len(each) for each, _ in scored])
        views = np.bincount(owner, useful).clip(min=1)[owner]
        handicap = triple * math.log(odds) + _VIEWS_HANDICAP * np.log(views)
        penalty += handicap * accountant.sigma(rho * self._selecting)
        scores = misfits - np.rint(penalty).astype(np.int64)
        if self._focus:
            aside = ~np.isin(candidates["columns"], [*self._focus, -1]).all(axis=1)
            scores = np.where(aside, np.minimum(scores, scores // 2), scores)
        useful &= ~self._refines_too_large(candidates)
        return candidates[useful], scores[useful]

    def _neighbours(self, scope: Scope, change: int) -> list[Scope]:
        """The scope with one view finer, the coarsest first; or with one coarser, the finest."""
        views, levels = self._model.views, dict(scope)
        return [
            tuple((levels | {at: levels[at] + change}).items())
            for at in sorted(levels, key=lambda at: change * views[at].sizes[levels[at]])
            if 1 <= levels[at] + change <= views[at].finest
        ]

    def _coarsen(self, scope: Scope) -> Scope | None:
        """Take coarser views than were selected, until the junction tree can hold them."""
        while (cells := self._cells_with(scope)) > self._room:
            self._too_large[scope] = cells
            if not (coarser := self._neighbours(scope, -1)):
                return None
            scope = coarser[0]
        return scope

    def _refine(self, scope: Scope, sigma: float) -> Scope:
        """Take finer views of a pair, while the noise is slight and there is room to spare.

        Coarse views flatten a slope, by too little in each cell for a score to notice.
        """
        most = min(256, self._model.rows / sigma / 15) if len(scope) == 2 else 0
        finer = [scope]
        while options := self._neighbours(finer[-1], 1):
            if size_of(options[0], self._model.views) > most:
                break
            finer.append(options[0])
        if len(finer) == 1:
            return scope
        spare = max(
            self._most_cells * (0.05 + 0.95 * self._progress**3),
            min(self._cells_with(scope) + self._most_cells / self._planned, self._room),
        )
        # Sizing a tree takes long in a wide table, so only every other step is tried.
        return next((each for each in finer[:0:-2] if self._cells_with(each) <= spare), scope)

    def measure_some(self, rounds: int) -> None:
        """Spend up to ``rounds`` rounds on one scoring of the model."""
        model, accountant = self._model, self._accountant
        drawn = CodedRows(sample_groups(model, self._trial_rows, self._rng), model.views)
        candidates, scores = self.score(drawn)
        columns = candidates["columns"].T.astype(np.intp)
        component = np.append(np.arange(len(model.views)), -1)
        offered = np.arange(len(candidates))
        for _ in range(rounds):
            if not len(offered):
                return
            rho, some = accountant.left / self.rounds, offered
            if len(some) > _MOST_CANDIDATES:
                some = self._rng.choice(offered, _MOST_CANDIDATES, replace=False)
            chosen = scope_of(
                candidates[some[accountant.choose(scores[some], rho * self._selecting)]]
            )
            self.rounds -= 1
            if scope := self._coarsen(chosen):
                rho -= rho * self._selecting
                scope = self._refine(scope, accountant.sigma(rho))
                noisy = accountant.measure(self._real.count(scope), rho)
                expected = drawn.count(scope) * (model.rows / self._trial_rows)
                model.add_marginal(scope, noisy, accountant.sigma(rho), expected)
            # The scores of columns that are now linked are out of date.
            linked = component[list(dict(chosen))]
            component[np.isin(component, linked)] = linked[0]
            a, b, c = component[columns[:, offered]]
            offered = offered[(a != b) & (a != c) & (b != c)]


def fit_model(
    one_way: Sequence[OneWayMarginal],
    bins: Sequence[np.ndarray],
    accountant: PrivacyFilter,
    focus: Collection[int] = (),
) -> MarkovField:
    """Spend what is left on pairs and triples. Those within ``focus`` count double."""
    model = MarkovField([each.views for each in one_way], one_way[0].counts.sum())
    for column, each in enumerate(one_way):
        model.add_column(column, each.by_group(each.counts), each.group_sigmas())
    columns = [column for column, each in enumerate(one_way) if each.pairable]
    if len(columns) < 2 or not accountant.left:
        return model
    groups = [each.groups.astype(np.int16)[at] for each, at in zip(one_way, bins, strict=True)]
    selector = _Selector(model, CodedRows(groups, model.views), accountant, columns, focus)
    refits = min(max(12, len(columns) // 2), max(4, _MOST_SCORED // math.comb(len(columns), 2)))
    batch = math.ceil(selector.rounds / refits)
    with Progress("Measuring links between columns", total=selector.rounds) as progress:
        while before := selector.rounds:
            selector.measure_some(min(batch, before))
            if selector.rounds == before:  # no candidate fits
                break
            model.fit(steps=12)
            progress.advance(before - selector.rounds)
    model.fit(steps=100)
    return model
