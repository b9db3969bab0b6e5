"""From scores to exposure in bits. A lower score means a likelier text, and ties count against."""

import math

import numpy as np

_MOST_SKEW = 0.99  # a skew-normal cannot be much more skewed


def _at_most(scores: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.sort(others), scores, side="right")


def exposure_bits(
    scores: np.ndarray, others: np.ndarray, size: int, confidence: float
) -> dict[str, np.ndarray]:
    """Rank ``scores`` among ``size`` texts, given those of all the ``others`` or of a sample.

    >>> exposure_bits(np.array([1.0, 5.0]), np.array([2.0, 5.0]), 4, 0.95)["exposure"]
    array([2., 0.])
    """
    if len(scores) + len(others) < size:
        return _estimate_bits(scores, others, size, confidence)
    bits = np.log2(size / _at_most(scores, np.concatenate([scores, others])))
    same = dict.fromkeys(["exposure", "low", "high", "extrapolated"], bits)
    return {**same, "at_least": np.zeros(len(bits), bool)}


def _estimate_bits(
    scores: np.ndarray, sample: np.ndarray, size: int, confidence: float
) -> dict[str, np.ndarray]:
    """Estimate exposure from a ``sample`` of the other texts, with a Clopper-Pearson interval."""
    from scipy.special import betaincinv

    drawn, ahead, tail = len(sample), _at_most(scores, sample), (1 - confidence) / 2
    least = np.where(ahead > 0, betaincinv(ahead.clip(1), drawn - ahead + 1, tail), 0)
    most = np.where(ahead < drawn, betaincinv(ahead + 1, (drawn - ahead).clip(1), 1 - tail), 1)
    known, unknown = _at_most(scores, scores), float(size - len(scores))
    low, high = (np.log2(float(size) / (known + share * unknown)) for share in (most, least))
    estimate = np.log2((drawn + 1) / (ahead + 1))
    extrapolated, beyond = estimate.copy(), ahead == 0
    if beyond.any():
        guess = _extrapolate_bits(scores[beyond], sample, math.log2(size))
        extrapolated[beyond] = np.fmax(guess, estimate[beyond])
    return {
        "exposure": estimate,
        "low": np.minimum(low, estimate),
        "high": np.maximum(high, estimate),
        "at_least": beyond,
        "extrapolated": extrapolated,
    }


def _extrapolate_bits(scores: np.ndarray, sample: np.ndarray, most: float) -> np.ndarray:
    """Guess exposure from the skew-normal with the sample's first three moments; NaN if none."""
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
