"""Measure a regression on the real rows in rounds, and tilt a pool of synthetic rows after each.

The first rounds measure second moments, which settle how the terms go together. The last measure
the score at the pool's coefficients: it has far fewer entries, so far less noise, and it is exact
for a logistic regression too. Each round is scaled by the pool as the one before left it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pandas as pd

from privnb._reporting._notices import count_of
from privnb._reporting._progress import Progress
from privnb.dp._synthetic._generator import RowGenerator
from privnb.dp._synthetic._preserve._design import plan_design
from privnb.dp._synthetic._preserve._moments import (
    RowStatistic,
    clip_statistic,
    fit_statistic,
    measure_sum,
)
from privnb.dp._synthetic._preserve._pool import (
    LEAST_POOL,
    MOST_POOL,
    PoolReader,
    RowPool,
    TiltedGenerator,
    TiltRound,
)
from privnb.dp._synthetic._preserve._terms import EvaluatedRows, PreservedFormula
from privnb.dp._synthetic._preserve._tilting import (
    MarginalBins,
    PoolWeights,
    effective_share,
)
from privnb.dp._synthetic._privacy_filter import PrivacyFilter

_COUNT_SHARE = Fraction(1, 100)  # of rho, to tell whether there are rows enough
_USABLE_SHARE = Fraction(1, 30)  # of what is set aside, to count the regression's rows
_MOST_MOMENT_TERMS = 24
_BLOCK = 2**16
# Of the pool, in effective rows. The coefficients may take more of it than the other moments.
_LEAST_SCORE_SHARE, _LEAST_MOMENT_SHARE = 0.03, 0.1
_LEAST_STRENGTH = 7  # rows over noise, for a term; below it, the model alone does as well
_USUAL_GAP = 0.1  # between the model and the table, as a correlation
_SURE = 4  # standard deviations of the noise
_NOTABLE_SHIFT = 1.5  # standard errors
_NOTABLE_SCATTER = 0.12  # of the mean size of a residual

_TOO_FEW = (
    "preserve was not applied, as noise would swamp the regression on so few people. Raise eps, "
    "select fewer columns or use fewer terms."
)
_NO_ROWS = (
    "preserve was not applied: too few rows have a value for every term, or the outcome came back "
    "with one value. Give the formula's columns in domain=, or raise eps."
)
_LOOSE = (
    "preserve kept the regression only loosely: expect its coefficients to be off by about {} "
    "standard errors, or more. Raise eps, use fewer terms or give ranges in domain=."
)
_SCATTERED = (
    "The rows fit the regression in preserve less closely than the real ones do, so its "
    "coefficients may be well off. Raise eps, use fewer terms or select fewer columns."
)
_EXTREME = (
    "Some real rows lie so far from the regression in preserve that they may decide its "
    "coefficients, and the new rows do not copy them. Check the table for outliers."
)


def set_aside(
    preserved: PreservedFormula, rows: int, accountant: PrivacyFilter, shares: int
) -> Fraction:
    """The rho for the regression, by a noisy count of the ``rows``: none if it would only do harm.

    The model of the rows divides its own rho into ``shares``. Where each buys little, values are on
    the edge of being lost, so less is taken.
    """
    noisy = accountant.measure(np.array([rows]), accountant.left * _COUNT_SHARE).item()
    strength = max(noisy, 1) / accountant.sigma(accountant.left)
    percent = round(np.interp(math.log(strength / shares**0.5), np.log([15, 100]), [15, 35]))
    if strength * (percent / 100 / len(preserved.formula.terms)) ** 0.5 < _LEAST_STRENGTH:
        return Fraction(0)
    return accountant.left * Fraction(percent, 100)


def _plan_rounds(terms: int, noise: float) -> list[tuple[bool, int]]:
    """For each round, whether it measures the score, and its parts of rho.

    ``noise`` is about what all of rho would leave on the mean of a second moment.
    """
    if terms > _MOST_MOMENT_TERMS or noise > 0.03:
        return [(True, 1), (True, 2)]
    if noise > 0.002:
        return [(False, 3), (True, 3), (True, 5)]
    return [(False, 2), (False, 2), (True, 2), (True, 4)]


def _penalty(
    vectors: np.ndarray, weights: np.ndarray, mean: np.ndarray, noise: float, score: bool
) -> float:
    """The noise's variance over that of the pool's own error, as the gap between them suggests.

    So a measurement that is little but noise moves the pool little (empirical Bayes).
    """
    gap = vectors @ weights - mean
    spread = np.einsum("ij,ij->j", vectors, vectors) @ weights + 1e-9
    by_chance = (len(gap) + (2 * len(gap)) ** 0.5) * noise**2
    # What an earlier round leaves is about this one's noise, and too small for the gap to show.
    least = min((1.5 if score else 0.2) * noise**2, _USUAL_GAP**2)
    return max(noise**2 / max((gap @ gap - by_chance) / spread, least), 1e-3)


def _shortfalls(
    score: RowStatistic,
    vectors: np.ndarray,
    weights: np.ndarray,
    mean: np.ndarray,
    noise: float,
    rows: float,
) -> list[str]:
    """Say how loosely the tilted pool keeps the regression, by the last noisy ``mean``."""
    size, reached = score.slopes.size, vectors @ weights
    # The real score is as far off as the noise, or as the gap that tilting left if that is more.
    error = max(np.mean((reached - mean)[:size] ** 2), noise**2)
    shift = (rows * error / max(np.mean(vectors[:size] ** 2 @ weights), 1e-3)) ** 0.5
    if shift >= _NOTABLE_SHIFT:
        return [_LOOSE.format(round(shift))]
    # A pool that scatters too widely has large standard errors, which hide a shift.
    made, real = (score.centre[size:, 0] + each[size:] for each in (reached, mean))
    wider = made - real > np.maximum(2 * noise, _NOTABLE_SCATTER * made)
    return [_SCATTERED] if wider.any() else []


@dataclass(frozen=True, repr=False)
class _RealRows:
    """The real rows, in ``blocks``, and a noisy ``count`` of those that the regression can use."""

    blocks: Sequence[EvaluatedRows]
    count: float
    accountant: PrivacyFilter


def _run_rounds(
    reader: PoolReader, pool: RowPool, real: _RealRows
) -> tuple[list[TiltRound], PoolWeights, list[str]]:
    """Spend what is left. The notices say where the pool falls short."""
    # The shapes of the formula's numbers are being measured anew, so they are held more loosely.
    loose = [
        each.spec.name in reader.preserved.specs and len(each.edges) > 2 for each in reader.bins
    ]
    weights = PoolWeights.start(
        pool.log_weights, pool.matrices.places, pool.codes, pool.sizes, [False, *loose]
    )
    accountant, rounds = real.accountant, []
    terms = np.linalg.matrix_rank(pool.matrices.x) + len(pool.matrices.y)
    plan = _plan_rounds(terms, terms * accountant.sigma(accountant.left) / real.count)
    part = accountant.left / sum(parts for _, parts in plan)
    with Progress("Matching the regression", total=len(plan)) as progress:
        for at, (score, parts) in enumerate(plan, 1):
            usable, sigma = weights.of_usable(), accountant.sigma(part * parts)
            statistic = fit_statistic(pool.matrices, usable, score)
            statistic, vectors = clip_statistic(
                statistic, statistic.of(pool.matrices), usable, real.count, sigma
            )
            matrices = map(reader.design.matrices, real.blocks)
            # Beyond this, one row alone moves a coefficient by about half a standard error.
            far = max(4 * statistic.radius, real.count**0.5 / 2) if at == len(plan) else math.inf
            total, extremes = measure_sum(statistic, matrices, accountant, part * parts, far)
            mean, noise = total / real.count, statistic.radius * sigma / real.count
            gaps = vectors - mean[:, None].astype(np.float32)
            penalty = _penalty(vectors, usable, mean, noise, score)
            least = _LEAST_SCORE_SHARE if score else _LEAST_MOMENT_SHARE
            slopes, weights = weights.tilted(gaps, penalty, least)
            rounds.append(TiltRound(statistic, mean, slopes))
            progress.advance()
    notices = _shortfalls(statistic, vectors, weights.of_usable(), mean, noise, real.count)
    if extremes > max(_SURE * sigma, 0.5):
        notices.append(_EXTREME)
    return rounds, weights, notices


@np.errstate(all="ignore")
def tilt_generator(
    generator: RowGenerator,
    preserved: PreservedFormula,
    kept: pd.DataFrame,
    accountant: PrivacyFilter,
    rng: np.random.Generator,
) -> tuple[RowGenerator | TiltedGenerator, list[str]]:
    """Spend the rest of rho on the ``kept`` rows. Return what to draw from, and any notices."""
    if not accountant.left:
        return generator, [_TOO_FEW]
    frame = generator.draw(int(np.clip(20 * generator.noisy_rows, LEAST_POOL, MOST_POOL)), rng)
    design = plan_design(preserved.formula, preserved.evaluate(frame))
    if design is None:
        return generator, [_NO_ROWS]

    blocks = [preserved.evaluate(kept.iloc[at : at + _BLOCK]) for at in range(0, len(kept), _BLOCK)]
    counts = np.zeros(2, dtype=np.int64)  # no row is in both
    for each in blocks:
        counts += np.array([len(design.matrices(each).places), each.undefined.sum()])
    rho = accountant.left * _USABLE_SHARE
    (count, undefined), sigma = accountant.measure(counts, rho), accountant.sigma(rho)
    if count < max(2 * sigma, 1):
        return generator, [_NO_ROWS]

    bins = [
        MarginalBins.of(domain.spec, frame.iloc[:, at])
        for at, domain in enumerate(generator.domains)
    ]
    reader = PoolReader(preserved, design, bins, shuns_undefined=undefined < _SURE * sigma)
    pool = reader.read(frame)
    rounds, weights, notices = _run_rounds(reader, pool, _RealRows(blocks, count, accountant))
    score, logs = fit_statistic(pool.matrices, weights.of_usable(), score=True), weights.logs()
    if design.left_out:
        notices.append(
            f"preserve has too many coefficients, so the {count_of(design.left_out, 'rarest one')} "
            "may be off. Use fewer terms, or merge categories."
        )
    tilted = TiltedGenerator(
        generator, reader, rounds, weights.offsets, logs.max(), score, effective_share(logs)
    )
    return tilted, notices
