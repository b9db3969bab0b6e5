"""The first step of MST: measure the one-way marginals, and merge the bins that are too small."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from privnb.dp._synthetic._domains import ColumnDomain
from privnb.dp._synthetic._fitting import project_to_simplex
from privnb.dp._synthetic._privacy_filter import PrivacyFilter

_MOST_LABEL_GROUPS = 500
_MOST_RANGE_GROUPS = 50
_SURE = 4  # standard deviations of the noise
_MOST_ROWS = 2**32  # keeps the scores far inside int64


@dataclass(frozen=True)
class OneWayMarginal:
    """A column's noisy counts by bin, and the groups of bins that stand for it in pairs.

    ``shown`` says which bins may appear in the result. A bin that seems to hold nobody, and is
    neither a label nor an interval, is in group ``size``, which is not measured.
    """

    noisy: np.ndarray
    variance: np.ndarray
    counts: np.ndarray
    shown: np.ndarray
    groups: np.ndarray
    size: int

    def by_group(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.groups, values, self.size + 1)[: self.size]

    @property
    def pairable(self) -> bool:
        """Whether it has a label or an interval, and more than one group."""
        return self.size > 1 and bool(self.shown[:-2].any())

    @property
    def lost(self) -> float:
        """The share of rows whose value cannot appear."""
        return float(self.counts[~self.shown].sum() / self.counts.sum())


def _merge_small_bins(domain: ColumnDomain, counts: np.ndarray, sigma: float) -> np.ndarray:
    """Merge the bins that are too small to show a dependence through noise of ``sigma``."""
    order = domain.order()
    if order is None:
        alone = counts >= max(3 * sigma, counts.sum() / _MOST_LABEL_GROUPS)
        return np.where(alone, np.cumsum(alone) - 1, alone.sum())
    least = max(3 * sigma, counts.sum() / _MOST_LABEL_GROUPS)
    if domain.intervals:
        least = max((8 * sigma * counts.sum()) ** 0.5 / 2, counts.sum() / _MOST_RANGE_GROUPS)
    groups, group, held = np.zeros(len(counts), dtype=int), 0, 0.0
    for position in order:
        if held >= least or (held >= least / 3 and counts[position] >= least):
            group, held = group + 1, 0.0
        groups[position] = group
        held += counts[position]
    return groups


def _estimate_marginal(
    domain: ColumnDomain, noisy: np.ndarray, sigma: float, total: float, coarse: float
) -> OneWayMarginal:
    variance, noisy = np.full(len(noisy), sigma**2), noisy.copy()
    if domain.hints is not None:
        hints, precision = domain.hints
        variance[:-1] = 1 / (sigma**-2 + precision)
        noisy[:-1] = (noisy[:-1] / sigma**2 + hints * precision) * variance[:-1]
    # Noise alone must not put missing values in a column that has none.
    live = noisy > _SURE * np.sqrt(variance)
    live[: domain.missing] = True
    live[domain.missing] |= domain.spec.listed is not None
    live[domain.missing] &= domain.spec.may_be_missing
    shown = np.append(live[:-1], False)
    live[domain.outside] = (live[domain.outside] and not domain.intervals) or not shown.any()
    counts = np.zeros(len(noisy))
    counts[live] = project_to_simplex(noisy[live], total, variance[live])

    groups = _merge_small_bins(domain, counts[:-2], coarse)
    after = groups.max(initial=-1) + 1
    hidden = after + int(shown[domain.missing])
    size = hidden + int(live[domain.outside])
    groups = np.where(live, np.append(groups, [after, hidden]), size)
    return OneWayMarginal(noisy, variance, counts, shown, groups, size)


def measure_one_way(
    domains: Sequence[ColumnDomain], bins: Sequence[np.ndarray], accountant: PrivacyFilter
) -> tuple[list[OneWayMarginal], float]:
    """Measure each column's marginal, and the noisy number of rows."""
    pairable = sum(domain.missing > 0 for domain in domains)
    rho = accountant.left / len(domains) / (4 if pairable > 1 else 1)
    answers = [
        accountant.measure(np.bincount(column, minlength=domain.outside + 1), rho)
        for domain, column in zip(domains, bins, strict=True)
    ]
    sums, sizes = np.array([(answer.sum(), len(answer)) for answer in answers]).T
    rows = float(np.clip(np.average(sums, weights=1 / sizes), 0, _MOST_ROWS))
    sigma = accountant.sigma(rho)
    one_way = [
        _estimate_marginal(domain, answer, sigma, max(rows, 1), coarse=sigma * 0.7)
        for domain, answer in zip(domains, answers, strict=True)
    ]
    return one_way, rows
