"""Find where a column's numbers lie, by zooming in on noisy counts over public bins."""

from fractions import Fraction

import numpy as np

from privnb.dp._core._bounds import MAGNITUDES, count_magnitudes
from privnb.dp._synthetic._axes import ColumnAxis, Step, steps_in
from privnb.dp._synthetic._intervals import Intervals
from privnb.dp._synthetic._privacy_filter import PrivacyFilter

ZOOMS = 3
_RESOLUTION = 64
# Counts, in standard deviations of the noise, that are surely and probably not of empty bins.
_SURE, _LIKELY = 3.5, 1.5


def _cut(low: float, high: float, parts: int, step: Step) -> np.ndarray:
    edges = np.linspace(low, high, parts + 1)
    edges = np.unique(edges if step is None else np.rint(edges))
    return edges if len(edges) > 1 else np.array([low, high])


def find_step(
    points: np.ndarray, axis: ColumnAxis, accountant: PrivacyFilter, rho: Fraction
) -> tuple[Step, float, float]:
    """Find the finest spacing that many values need.

    Also returns about how many values are zero, which fits any spacing, and how many are not.
    """
    coarsest = np.full(len(points), len(axis.steps) - 1)
    for position in reversed(range(len(axis.steps) - 1)):
        coarsest[axis.fits(points, axis.steps[position])] = position
    coarsest[points == 0] = len(axis.steps)
    counts = accountant.measure(np.bincount(coarsest, minlength=len(axis.steps) + 1), rho)
    noisy, zeros, sigma = counts[:-1], counts[-1], accountant.sigma(rho)
    # One false alarm among the finer spacings would spoil every value, so they need more proof.
    common = np.flatnonzero(
        (noisy > 1.5 * _SURE * sigma) | (noisy >= max(noisy.max(), 2.5 * sigma))
    )
    step = axis.steps[common[-1] if common.size else -1]
    if Fraction(1000) in axis.steps and not (noisy > 1.5 * _SURE * sigma).any():
        step = step and min(step, Fraction(1))  # and so would rounding to thousands
    return step, zeros * (zeros > _SURE * sigma), float(noisy[common].sum())


def _find_occupied(noisy: np.ndarray, sigma: float, sure: float = _SURE) -> np.ndarray:
    """Which bins lie in a run of likely ones that holds a sure one."""
    likely = noisy > _LIKELY * sigma
    runs = np.cumsum(~likely)
    return likely & np.isin(runs, runs[noisy > sure * sigma])


def _bridge_gaps(ranges: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Return the kept rows of (low, high, count), and one for each gap narrow beside them.

    Such a gap is a thin stretch of one cluster of values. A wide one parts two clusters.
    """
    rows = []
    positions = np.flatnonzero(kept)
    for before, after in zip(positions, [*positions[1:], None], strict=True):
        rows.append(ranges[before])
        if after is not None:
            low, high = ranges[before, 1], ranges[after, 0]
            if 0 < high - low <= 4 * max(low - ranges[before, 0], ranges[after, 1] - high):
                rows.append([low, high, max(ranges[before + 1 : after, 2].sum(), 0)])
    return np.array(rows)


def _best_run(sigmas: np.ndarray, doubt: np.ndarray) -> tuple[np.ndarray, float]:
    """Which neighbouring counts, in ``sigmas``, together stand furthest out, less their doubt."""
    best, run, places = -np.inf, np.zeros(len(sigmas), dtype=bool), np.arange(len(sigmas))
    for width in range(1, min(6, len(sigmas)) + 1):
        proof = np.convolve(sigmas * width**0.5 - doubt, np.ones(width) / width, "valid")
        if proof.max() > best:
            best, first = proof.max(), proof.argmax()
            run = (first <= places) & (places < first + width)
    return run, best


def _fullest_run(ranges: np.ndarray, sigma: float, common: np.ndarray) -> tuple[np.ndarray, float]:
    """Which neighbouring ranges together stand furthest out of the noise, and by how many sigmas.

    In a small table no range may stand out alone. Everyday magnitudes need less proof, and those
    beside the ``common`` values less still.
    """
    lows, _, counts = ranges.T
    doubt = (lows < 0) + 1.0 * (abs(lows) > 2**24) + 1.0 * ((abs(lows) < 2**-8) & (lows != 0))
    exotic = (abs(lows) > 2**36) | ((abs(lows) < 2**-16) & (lows != 0))
    doubt = doubt.clip(max=1.5)
    if len(common):
        doubt[(lows >= min(common.min(), 0)) & (lows <= 8 * max(common.max(), 1))] = -1.2
    return _best_run(counts / sigma, doubt + exotic)


def _second_run(ranges: np.ndarray, run: np.ndarray, step: Step, sigma: float) -> np.ndarray:
    """Look with less doubt where the fullest ``run`` suggests more values.

    That is beyond a crowd of zeros or ones, or else at like magnitudes on the other side of zero.
    """
    lows, highs, counts = ranges.T
    low, high = lows[run].min(), highs[run].max()
    if step and low >= 0 and high <= 4:
        likely, bar = (lows >= high) & (highs <= 2**16), _SURE - 0.3
    else:
        sizes, largest = np.maximum(abs(lows), abs(highs)), max(-low, high)
        likely = ((lows < 0) != (low < 0)) & (sizes <= 4 * largest) & (sizes >= largest / 16)
        bar = _SURE
    found = np.zeros(len(ranges), dtype=bool)
    if likely.any():
        found[likely], proof = _best_run(counts[likely] / sigma, np.zeros(likely.sum()))
        found &= proof > bar
    return found


def _holds_most(
    steps: np.ndarray, ranges: np.ndarray, accountant: PrivacyFilter, rho: Fraction
) -> bool:
    """Count afresh whether most values lie near the ranges, which noise alone may have raised."""
    low, high = ranges[0, 0], ranges[-1, 1]
    near = (steps >= min(low / 2, 2 * low)) & (steps <= max(high / 2, 2 * high))
    far_off, within = accountant.measure(np.bincount(near, minlength=2), rho)
    return bool(within > max(far_off, accountant.sigma(rho)))


def _powers_of_two(noisy: np.ndarray, step: Step) -> np.ndarray:
    """Lay counts of magnitudes out as rows of (low, high, count), from least to greatest."""
    outer = np.append(-MAGNITUDES, MAGNITUDES)
    ranges = np.column_stack([np.sort([outer, outer / 2], axis=0).T, noisy])[outer.argsort()]
    if step is not None:
        ranges[:, :2] = np.trunc(ranges[:, :2])
    return ranges[ranges[:, 0] < ranges[:, 1]]


def _drop_outliers(ranges: np.ndarray, sigma: float) -> np.ndarray:
    """Drop the doubtful bins that reach far beyond the sure ones: a few such rows spoil a mean."""
    sure = ranges[ranges[:, 2] > _SURE * sigma]
    if sure[:, 2].sum() < ranges[:, 2].sum() / 2 or not len(sure):
        return ranges
    low, high = sure[0, 0], sure[-1, 1]
    margin = 3 * (high - low)
    kept = np.ones(len(ranges), dtype=bool)
    for far in (ranges[:, 0] < low - margin, ranges[:, 1] > high + margin):
        if ranges[far, 2].sum() < 0.7 * _SURE * sigma * far.sum() ** 0.5:  # doubtful even together
            kept &= ~far
    return ranges[kept]


def _merge_thin_ends(ranges: np.ndarray, sigma: float) -> np.ndarray:
    """Widen each end interval until its count means something, since it shapes the tail."""
    for _ in range(2):
        ranges = ranges[::-1, [1, 0, 2]] * [-1, -1, 1]  # mirrored, so that each end comes last once
        least = min(2.5 * sigma, ranges[:, 2].sum() / 8)
        while len(ranges) > 2 and ranges[-1, 2] < least and ranges[-2, 1] == ranges[-1, 0]:
            ranges[-2, 1:] = ranges[-1, 1], ranges[-2:, 2].sum()
            ranges = ranges[:-1]
    return ranges


def _keep_parts(
    counts: np.ndarray, parents: np.ndarray, noisy: np.ndarray, sigma: float
) -> np.ndarray:
    """Which parts, with ``noisy`` counts, to keep of the bins that had ``counts``."""
    kept = _find_occupied(noisy, sigma)
    sums, sizes = np.bincount(parents, noisy), np.bincount(parents)
    confirmed = (sums > sigma * np.sqrt(sizes)) & (counts > sigma)
    for parent in np.flatnonzero((counts > _SURE * sigma) | confirmed):
        parts = np.flatnonzero(parents == parent)
        if not kept[parts].any():
            # The values are spread thinly: keep the run of parts that best explains them.
            gains = np.append(
                0, (noisy[parts] - min(sigma, counts[parent] / len(parts) / 2)).cumsum()
            )
            runs = np.triu(gains - gains[:, None], 1) - 1e300 * np.tri(len(gains))
            first, last = np.unravel_index(runs.argmax(), runs.shape)
            kept[parts[first:last]] = True
    if len(kept) > 1:  # an end counts all that lies beyond it
        kept[[0, -1]] |= (noisy[[0, -1]] > 2 * sigma) & kept[[1, -2]]
    return kept


def _add_flanks(ranges: np.ndarray, powers: np.ndarray, least: float) -> np.ndarray:
    """Add the next of the ``powers`` of two beyond each end that reaches it with ``least`` rows.

    It will count all that lies beyond, so it shows a tail too thin for any one range to show.
    """
    below = (powers[:, 1] == ranges[0, 0]) & (ranges[0, 2] > least)
    above = (powers[:, 0] == ranges[-1, 1]) & (ranges[-1, 2] > least)
    return np.concatenate([powers[below] * [1, 1, 0], ranges, powers[above] * [1, 1, 0]])


def zoom_in(
    points: np.ndarray,
    ranges: np.ndarray,
    step: Step,
    accountant: PrivacyFilter,
    rho: Fraction,
    zooms: int = ZOOMS,
    powers: np.ndarray | None = None,
) -> tuple[Intervals, np.ndarray]:
    """Cut rows of (low, high, count) into intervals, and return those with their noisy counts.

    It spends ``rho`` on each of up to ``zooms`` rounds that cut the fuller bins and drop the parts
    found empty. So years, latitudes and dates, which lie in a small part of their order of
    magnitude, get bins as fine as ages do. With ``powers`` of two, the ends may also move out.
    """
    sigma = accountant.sigma(rho)
    for zoom in range(zooms):
        wider = ranges if powers is None else _add_flanks(ranges, powers, 3 * sigma if zoom else 0)
        counts = np.maximum(wider[:, 2], 0)
        total = counts.sum()
        wanted = np.ceil(counts / max(_SURE * sigma, total / _RESOLUTION)).clip(1).astype(int)
        crowded = counts > 0.7 * total
        wanted[crowded] = wanted[crowded].clip(min=6 if zoom else 4)
        cuts = [_cut(row[0], row[1], parts, step) for row, parts in zip(wider, wanted, strict=True)]
        sizes = np.array([len(edges) - 1 for edges in cuts])
        full = crowded | (counts > max(total / 12, 12 * sigma))
        if zoom and len(wider) == len(ranges) and not ((sizes > 1) & full).any():
            break
        parents = np.repeat(np.arange(len(cuts)), sizes)
        lows = np.concatenate([edges[:-1] for edges in cuts])
        highs = np.concatenate([edges[1:] for edges in cuts])
        nearest = Intervals(lows, highs, step).nearest(points)
        noisy = accountant.measure(np.bincount(nearest, minlength=len(lows)), rho)
        kept = _keep_parts(counts, parents, noisy, sigma)
        flank = (highs <= ranges[0, 0]) | (lows >= ranges[-1, 1])
        kept &= ~flank | (noisy > 2.2 * sigma)  # a false one doubles the range
        if kept.any():
            ranges = _bridge_gaps(np.column_stack([lows, highs, noisy]), kept)
    ranges = _merge_thin_ends(_drop_outliers(ranges, sigma), sigma)
    return Intervals(ranges[:, 0], ranges[:, 1], step), ranges[:, 2]


def find_intervals(
    points: np.ndarray, common: np.ndarray, step: Step, accountant: PrivacyFilter, rho: Fraction
) -> tuple[Intervals, np.ndarray] | None:
    """Find intervals around the clusters of values, with noisy counts; None if none shows.

    It spends ``2 rho`` on orders of magnitude, and up to ``ZOOMS`` times ``rho`` on zooming in.
    Where the magnitudes are in doubt, a second count of them takes the place of two zooms, and
    if doubt remains, a check takes the place of the third.
    """
    steps = steps_in(points, step)
    # Magnitudes leave out zero and close each range at its top. Whole steps are moved up to suit.
    counts, answers = count_magnitudes(steps + (steps >= 0) * bool(step)), []
    for zooms in (ZOOMS, ZOOMS - 2):  # noqa: B007
        answers.append(accountant.measure(counts, 2 * rho))
        ranges = _powers_of_two(np.mean(answers, axis=0), step)
        sigma = accountant.sigma(2 * rho * len(answers))
        run, proof = _fullest_run(ranges, sigma, steps_in(common, step))
        if proof > _SURE + 1.5:
            break
    if proof < _SURE + 0.2:
        return None
    run |= _second_run(ranges, run, step, sigma)
    # Among so many empty ranges, one would often pass for sure at the usual bar.
    kept = _find_occupied(np.where(run, np.inf, ranges[:, 2]), sigma, sure=_SURE + 1)
    occupied = _bridge_gaps(ranges, kept)
    if proof < _SURE + 1:
        if not _holds_most(steps, occupied, accountant, rho):
            return None
        zooms = 0
    return zoom_in(points, occupied, step, accountant, rho, zooms, powers=ranges)
