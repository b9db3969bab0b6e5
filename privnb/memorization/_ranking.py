"""From scores to exposure in bits. A lower score means a likelier text, and ties count against."""

import math

import numpy as np

_MOST_SKEW = 0.99  # a skew-normal cannot be much more skewed


def _at_most(scores: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.sort(others), scores, side="right")


def exact_bits(scores: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """Exposure, when ``scores`` and ``rest`` are together those of every possible text.

    >>> exact_bits(np.array([1.0, 5.0]), rest=np.array([2.0, 5.0]))
    array([2., 0.])
    """
    every = np.concatenate([scores, rest])
    return np.log2(len(every) / _at_most(scores, every))


def sampled_bits(
    scores: np.ndarray, sample: np.ndarray, size: int, confidence: float
) -> dict[str, np.ndarray]:
    """Exposure from a ``sample`` of the other texts, with a Clopper-Pearson interval."""
    from scipy.special import betaincinv

    drawn, ahead, tail = len(sample), _at_most(scores, sample), (1 - confidence) / 2
    least = np.where(ahead > 0, betaincinv(ahead.clip(1), drawn - ahead + 1, tail), 0)
    most = np.where(ahead < drawn, betaincinv(ahead + 1, (drawn - ahead).clip(1), 1 - tail), 1)
    known, unknown = _at_most(scores, scores), float(size - len(scores))
    low, high = (np.log2(float(size) / (known + share * unknown)) for share in (most, least))
    estimate = np.log2((drawn + 1) / (ahead + 1))
    return {
        "exposure": estimate,
        "low": np.minimum(low, estimate),
        "high": np.maximum(high, estimate),
        "at_least": ahead == 0,
    }


def extrapolated_bits(scores: np.ndarray, sample: np.ndarray, most: float) -> np.ndarray:
    """Exposure under the skew-normal that has the sample's first three moments; NaN if none has."""
    from scipy import stats

    with np.errstate(all="ignore"):
        mean, spread = sample.mean(), sample.std()
        skew = np.clip((((sample - mean) / spread) ** 3).mean(), -_MOST_SKEW, _MOST_SKEW)
        if not np.isfinite(skew):
            return np.full(len(scores), np.nan)
        shift = np.cbrt(2 * skew / (4 - math.pi))  # from the location to the mean, in spreads
        stretch = math.hypot(1, shift)
        slant = shift / stretch * math.sqrt(math.pi / 2)
        standard = ((scores - mean) / spread + shift) / stretch
        tail = stats.skewnorm.cdf(standard, slant / math.sqrt(1 - slant**2))
        return np.minimum(-np.log2(tail), most)
