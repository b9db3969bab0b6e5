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
from privnb.dp._synthetic._one_way import OneWayMarginal, measure_one_way
from privnb.dp._synthetic._people import BoundedSample
from privnb.dp._synthetic._sampling import sample_bins
from privnb.dp._synthetic._two_way import TwoWayMarginals, measure_two_way

_MODEL_SHARES = 5  # of rho for each column, beside those that its domain needs
_NOTABLE_LOSS = 0.05


def count_shares(specs: Sequence[ColumnSpec]) -> int:
    """Into about how many equal parts `fit_generator` divides its rho."""
    return sum(_MODEL_SHARES + shares_needed(spec) for spec in specs)


def _comes_back_missing(domain: ColumnDomain, marginal: OneWayMarginal) -> bool:
    """Whether rare values become missing. Common ones stand in only for a minority."""
    rare, common = marginal.counts[domain.outside], marginal.counts[: domain.missing].sum()
    return not domain.missing or (domain.spec.searched and rare > common)


def _notices(domains: Sequence[ColumnDomain], one_way: Sequence[OneWayMarginal]) -> list[str]:
    blanked: list[Hashable] = []
    thinned: list[Hashable] = []
    unlisted: list[Hashable] = []
    for domain, marginal in zip(domains, one_way, strict=True):
        if _comes_back_missing(domain, marginal):
            blanked.append(domain.spec.name)
        elif marginal.lost > _NOTABLE_LOSS:
            (unlisted if domain.spec.listed else thinned).append(domain.spec.name)
    wordings = {
        "{} came back all or mostly missing: few values are shared by enough people, as in free "
        "text or a small table. Give their values in domain=, select fewer columns or raise "
        "eps.": blanked,
        "In {}, over 5% of rows hold values too rare to show, and common ones took their place. "
        "List the values in domain= to keep them.": thinned,
        "In {}, over 5% of rows hold values that domain does not list, and listed ones took their "
        "place. A range is a tuple; a list names every value, with None for missing.": unlisted,
    }
    return [wording.format(list_names(names)) for wording, names in wordings.items() if names]


@dataclass(frozen=True, repr=False)
class RowGenerator:
    """A fitted model. It holds nothing but what is public or noisy, so drawing from it is free.

    ``noisy_rows`` estimates how many rows were measured: those kept under the limit on each person.
    """

    noisy_rows: float
    domains: Sequence[ColumnDomain]
    notices: Sequence[str]
    _names: pd.Index
    _two_way: TwoWayMarginals

    def draw(self, rows: int, rng: np.random.Generator) -> pd.DataFrame:
        """Make ``rows`` new rows, in random order, with the table's names and types."""
        stand_ins = [
            np.array([each.missing] if _comes_back_missing(each, counts) else range(each.missing))
            for each, counts in zip(self.domains, self._two_way.one_way, strict=True)
        ]
        drawn = sample_bins(self._two_way, stand_ins, rows, rng)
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
    delta_each = delta / max(sum(spec.searched for spec in specs), 1)
    finder = DomainFinder(accountant, sample.contributors, rho / count_shares(specs), delta_each)
    positions = {name: position for position, name in enumerate(df.columns)}
    places = [positions[spec.name] for spec in specs]
    with Progress("Reading columns", total=len(specs)) as progress:
        found = []
        for spec, place in zip(specs, places, strict=True):
            found.append(finder.discretize(spec, df.iloc[sample.kept, place]))
            progress.advance()
    domains, bins = zip(*found, strict=True)
    one_way, noisy_rows = measure_one_way(domains, bins, accountant)
    two_way = measure_two_way(one_way, bins, accountant)
    notices = _notices(domains, one_way)
    return RowGenerator(noisy_rows, domains, notices, df.columns[places], two_way)
