"""Measure the one-way marginals, and merge the bins that are too small."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from privnb.dp._synthetic._domains import ColumnDomain
from privnb.dp._synthetic._model._fitting import project_to_simplex
from privnb.dp._synthetic._model._views import Views
from privnb.dp._synthetic._privacy_filter import PrivacyFilter

_MOST_LABEL_GROUPS = 500
_MOST_RANGE_GROUPS = 40
_SURE, _LIKELY = 4, 2.8  # standard deviations of the noise
_CLEAR, _MOST_MISPLACED = 15, 0.2  # past these, means are often out by half a standard deviation
_MOST_ROWS = 2**32  # keeps the scores far inside int64


@dataclass(frozen=True)
class OneWayMarginal:
    """A column's noisy counts by bin, and the groups of bins that stand for it in the model.

    ``shown`` says which bins may appear in the result. A bin that seems to hold nobody, and is
    neither a label nor an interval, is counted with the largest group.
    """

    variance: np.ndarray
    counts: np.ndarray
    shown: np.ndarray
    groups: np.ndarray
    views: Views

    @property
    def size(self) -> int:
        return self.views.sizes[-1]

    def by_group(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.groups, values, self.size)

    def group_sigmas(self) -> np.ndarray:
        return np.sqrt(self.by_group(self.variance))

    @property
    def pairable(self) -> bool:
        """Whether it has a label or an interval, and more than one group."""
        return self.size > 1 and bool(self.shown[:-2].any())

    @property
    def swamped(self) -> bool:
        """Whether noise is large beside the rows with a value, in one bin or in all together."""
        sigmas, rows = np.sqrt(self.variance[:-2]), self.counts[:-2].sum()
        misplaced = 0.4 * sigmas.sum()  # the rows that it is expected to move
        return bool(sigmas.max(initial=0) > rows / _CLEAR or misplaced > _MOST_MISPLACED * rows)

    @property
    def lost(self) -> float:
        """The share of rows whose value cannot appear."""
        return float(self.counts[~self.shown].sum() / self.counts.sum())


def _merge_small_bins(domain: ColumnDomain, counts: np.ndarray, sigma: float) -> np.ndarray:
    """Merge the bins that are too small to show a dependence through noise of ``sigma``."""
    order = domain.order()
    if order is None:
        alone = counts >= max(3 * sigma, counts.sum() / _MOST_LABEL_GROUPS)
        return np.where(alone, np.argsort(np.argsort(-counts)), alone.sum())  # commonest first
    least = max(3 * sigma, counts.sum() / _MOST_LABEL_GROUPS)
    if domain.intervals:
        least = max(3 * sigma, counts.sum() / _MOST_RANGE_GROUPS)
    groups, group, held = np.zeros(len(counts), dtype=int), 0, 0.0
    for position in order:
        if held >= least or (held >= least / 3 and counts[position] >= least):
            group, held = group + 1, 0.0
        groups[position] = group
        held += counts[position]
    return groups


def _estimate_marginal(
    domain: ColumnDomain,
    noisy: np.ndarray,
    sigma: float,
    total: float,
    total_sigma: float,
    coarse: float,
) -> OneWayMarginal:
    variance, noisy = np.full(len(noisy), sigma**2), noisy.copy()
    if domain.hints is not None:
        hints, precision = domain.hints
        variance[:-1] = 1 / (sigma**-2 + precision)
        noisy[:-1] = (noisy[:-1] / sigma**2 + hints * precision) * variance[:-1]
        # Rows that the bins do not account for are outside them.
        weights = 1 / np.array([sigma**2, total_sigma**2 + variance[:-1].sum()])
        noisy[-1] = np.average([noisy[-1], total - noisy[:-1].sum()], weights=weights)
        variance[-1] = 1 / weights.sum()
    # Noise alone must not put missing values in a column that has none.
    live = noisy > _SURE * np.sqrt(variance)
    if domain.spec.searched:
        live[-1] = noisy[-1] > _LIKELY * np.sqrt(variance[-1])
    live[: domain.missing] = True
    live[domain.missing] |= domain.spec.listed is not None
    live[domain.missing] &= domain.spec.may_be_missing
    shown = np.append(live[:-1], False)
    live[domain.outside] = (live[domain.outside] and not domain.intervals) or not shown.any()
    counts = np.zeros(len(noisy))
    counts[live] = project_to_simplex(noisy[live], total, variance[live])

    groups = _merge_small_bins(domain, counts[:-2], 0.7 * min(sigma, coarse))
    after = groups.max(initial=-1) + 1
    hidden = after + int(shown[domain.missing])
    size = hidden + int(live[domain.outside])
    groups = np.append(groups, [after, hidden])
    totals = np.bincount(groups[live], counts[live], size)
    groups[~live] = totals.argmax()
    views = Views(totals, apart=size - after)
    return OneWayMarginal(variance * live, counts, shown, groups, views)


def measure_one_way(
    domains: Sequence[ColumnDomain],
    bins: Sequence[np.ndarray],
    accountant: PrivacyFilter,
    part: Fraction,
    counted: tuple[float, float],
) -> tuple[list[OneWayMarginal], float]:
    """Spend ``part`` of what is left on each column's marginal, and estimate the number of rows.

    ``counted`` is an earlier noisy count of them, and its sigma.
    """
    pairable = sum(domain.missing > 0 for domain in domains)
    rho = accountant.left / len(domains) * (part if pairable > 1 else 1)
    answers = [
        accountant.measure(np.bincount(column, minlength=domain.outside + 1), rho)
        for domain, column in zip(domains, bins, strict=True)
    ]
    sigma = accountant.sigma(rho)
    sums, sigmas = np.array([counted, *((a.sum(), sigma * len(a) ** 0.5) for a in answers)]).T
    rows = float(np.clip(np.average(sums, weights=sigmas**-2), 0, _MOST_ROWS))
    rows_sigma = (sigmas**-2).sum() ** -0.5
    # About the noise on a pair's counts, if there is anything left to measure one with.
    coarse = accountant.sigma(accountant.left / len(domains) / 3) if accountant.left else sigma
    one_way = [
        _estimate_marginal(domain, answer, sigma, max(rows, 1), rows_sigma, coarse)
        for domain, answer in zip(domains, answers, strict=True)
    ]
    return one_way, rows
