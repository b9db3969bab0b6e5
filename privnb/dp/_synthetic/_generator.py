"""Measure a table with part of the budget, and return a generator of new rows."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pandas as pd

from privnb._reporting._notices import list_names
from privnb._reporting._progress import Progress
from privnb.dp._synthetic._columns import ColumnSpec
from privnb.dp._synthetic._domains import ColumnDomain, DomainFinder, shares_needed
from privnb.dp._synthetic._model._fitting import MarkovField
from privnb.dp._synthetic._model._one_way import OneWayMarginal, measure_one_way
from privnb.dp._synthetic._model._sampling import sample_bins
from privnb.dp._synthetic._model._selection import fit_model
from privnb.dp._synthetic._people import BoundedSample

_MODEL_SHARES = 5  # of rho for each column, beside those that its domain needs
_NOTABLE_LOSS = 0.05
# How rho is divided, by the logarithm of the rows over the noise of an equal part for each column.
# A small table can show no links, so nearly all goes on finding values and counting them.
_SIGNALS = (1.3, 2, 3, 4)
_PERCENT_FOR_DOMAINS = (95, 70, 35, 25)  # at most
_PERCENT_FOR_COLUMNS = (80, 35, 15, 12)  # of what is then left
_SMALL_SIGNAL = 2
_COUNTING = Fraction(1, 50)  # of rho, for the count of rows that those depend on
_LEAST_SHARES = 4  # for each column, so that one search among given domains does not take it all


def count_shares(specs: Sequence[ColumnSpec]) -> int:
    """Into about how many equal parts `fit_generator` divides its rho."""
    return sum(_MODEL_SHARES + shares_needed(spec) for spec in specs)


def _comes_back_missing(domain: ColumnDomain, marginal: OneWayMarginal) -> bool:
    """Whether rare values become missing. Common ones stand in for at most a fifth of a column."""
    rare, common = marginal.counts[domain.outside], marginal.counts[: domain.missing].sum()
    return not domain.missing or (domain.spec.searched and rare > common / 4)


def _tail_is_hidden(domain: ColumnDomain, marginal: OneWayMarginal) -> bool:
    """Whether the column is skewed, and the rows that noise could hide at its top sway its mean."""
    if not (intervals := domain.intervals) or intervals.lows[0] < 0 or len(intervals) < 3:
        return False
    counts = marginal.counts[len(domain.labels) : domain.missing]
    total, top = counts @ (intervals.lows + intervals.highs) / 2, intervals.highs[-1]
    hidden = top * marginal.variance[domain.missing - 1] ** 0.5
    return domain.spec.searched and top * counts.sum() > 4 * total and hidden > total / 10


def _notices(domains: Sequence[ColumnDomain], one_way: Sequence[OneWayMarginal]) -> list[str]:
    blanked: list[Hashable] = []
    thinned: list[Hashable] = []
    unlisted: list[Hashable] = []
    swamped: list[Hashable] = []
    skewed: list[Hashable] = []
    for domain, marginal in zip(domains, one_way, strict=True):
        if _comes_back_missing(domain, marginal):
            blanked.append(domain.spec.name)
        elif marginal.lost > _NOTABLE_LOSS:
            (unlisted if domain.spec.listed else thinned).append(domain.spec.name)
        if marginal.swamped and domain.spec.name not in blanked:
            swamped.append(domain.spec.name)
        elif _tail_is_hidden(domain, marginal):
            skewed.append(domain.spec.name)
    wordings = {
        "Noise swamps {}: with so few people, shares, means and ranges can be far from the real "
        "ones. Select fewer columns, give ranges or values in domain=, or raise eps.": swamped,
        "Noise hides the largest values of {}, so a mean or total may be well off, most often too "
        "low. Raise eps or select fewer columns.": skewed,
        "{} came back all or partly missing: many values are shared by too few people, as in free "
        "text or a small table. Give their values in domain=, select fewer columns or raise "
        "eps.": blanked,
        "In {}, over 5% of rows hold values too rare to show, and common ones took their place. "
        "List the values in domain= to keep them.": thinned,
        "In {}, over 5% of rows hold values that domain does not list, and listed ones took their "
        "place. A range is a tuple; a list names every value, with None for missing.": unlisted,
    }
    return [
        wording.format(list_names(names, most=len(names)))
        for wording, names in wordings.items()
        if names
    ]


@dataclass(frozen=True, repr=False)
class RowGenerator:
    """A fitted model. It holds nothing but what is public or noisy, so drawing from it is free.

    ``noisy_rows`` estimates how many rows were measured: those kept under the limit on each person.
    """

    noisy_rows: float
    domains: Sequence[ColumnDomain]
    notices: Sequence[str]
    _names: pd.Index
    _one_way: Sequence[OneWayMarginal]
    _model: MarkovField

    def draw(self, rows: int, rng: np.random.Generator) -> pd.DataFrame:
        """Make ``rows`` new rows, in random order, with the table's names and types."""
        stand_ins = [
            np.array([each.missing] if _comes_back_missing(each, counts) else range(each.missing))
            for each, counts in zip(self.domains, self._one_way, strict=True)
        ]
        drawn = sample_bins(self._model, self._one_way, stand_ins, rows, rng)
        columns = [each.values(bins, rng) for each, bins in zip(self.domains, drawn, strict=True)]
        return pd.concat(columns, axis=1).set_axis(self._names, axis=1)


def fit_generator(
    df: pd.DataFrame,
    specs: Sequence[ColumnSpec],
    sample: BoundedSample,
    rho: Fraction,
    delta: Fraction,
    focus: Collection[Hashable] = (),
) -> RowGenerator:
    """Spend ``rho`` of the sample's accountant on its kept rows, and ``delta`` on thresholds.

    ``focus`` names the columns whose joint marginals matter most.
    """
    accountant = sample.accountant.split_off(rho)
    rows = max(accountant.measure(np.array([len(df.index[sample.kept])]), rho * _COUNTING)[0], 1)
    signal = np.log10(rows / accountant.sigma(rho / len(specs)))
    for_domains, for_columns = (
        Fraction(round(np.interp(signal, _SIGNALS, percents)), 100)
        for percents in (_PERCENT_FOR_DOMAINS, _PERCENT_FOR_COLUMNS)
    )
    small = signal < _SMALL_SIGNAL
    shares = sum(max(shares_needed(spec, small), _LEAST_SHARES) for spec in specs)
    delta_each = delta / max(sum(spec.searched for spec in specs), 1)
    finder = DomainFinder(
        accountant, sample.contributors, rho * for_domains / shares, delta_each, rows, small
    )
    positions = {name: position for position, name in enumerate(df.columns)}
    places = [positions[spec.name] for spec in specs]
    with Progress("Reading columns", total=len(specs)) as progress:
        found = []
        for spec, place in zip(specs, places, strict=True):
            found.append(finder.discretize(spec, df.iloc[sample.kept, place]))
            progress.advance()
    domains, bins = zip(*found, strict=True)
    counted = rows, accountant.sigma(rho * _COUNTING)
    one_way, noisy_rows = measure_one_way(domains, bins, accountant, for_columns, counted)
    focused = [column for column, spec in enumerate(specs) if spec.name in focus]
    model = fit_model(one_way, bins, accountant, focused)
    notices = _notices(domains, one_way)
    shaped = [domain.shaped(each.counts) for domain, each in zip(domains, one_way, strict=True)]
    return RowGenerator(noisy_rows, shaped, notices, df.columns[places], one_way, model)
