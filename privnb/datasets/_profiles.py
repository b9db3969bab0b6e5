"""Generated privacy settings for the users of a social network."""

import numpy as np
import pandas as pd

from privnb._checks import check_count, check_seed

# How reluctant people are to show each attribute, in standard deviations of openness.
_RELUCTANCE = {
    "address": 1.2,
    "birthday": -0.4,
    "career": -0.6,
    "email": 0.3,
    "hometown": -0.8,
    "interests": -0.7,
    "phone": 1.0,
    "politics": 0.6,
    "relationship": 0.0,
    "religion": 0.5,
    "residence": -0.5,
}
_KINDS = {-1.1: 0.3, 0.0: 0.5, 1.3: 0.2}  # guarded, ordinary and open users: mean and share


def profiles(n: int = 1000, *, seed: int | None = None) -> pd.DataFrame:
    """Generate the privacy settings of ``n`` invented users, for ``privnb.preference``.

    Some users are more open than others, and what they say that they care about follows their
    settings only loosely. The rates are made up and describe no real network.

    Parameters
    ----------
    n, seed
        How many users, and a seed to get the same again.

    Returns
    -------
    DataFrame
        One row for each ``user`` (a number from 0) and each of eleven values of ``attribute``,
        with ``extraction`` (1-3), ``accessibility`` (1-4) and ``preference`` (1-3).

    Examples
    --------
    >>> settings = profiles(100, seed=1)
    >>> settings.shape, list(settings.columns)
    ((1100, 5), ['user', 'attribute', 'extraction', 'accessibility', 'preference'])
    """
    n, rng = check_count(n, "n"), check_seed(seed)
    reluctance = np.array(list(_RELUCTANCE.values()))
    openness = rng.choice(list(_KINDS), n, p=list(_KINDS.values())) + rng.normal(0, 0.45, n)

    def codes(trait: np.ndarray, cuts: list[float]) -> np.ndarray:
        leaning = trait[:, None] - reluctance + rng.normal(0, 0.8, (n, len(reluctance)))
        return np.digitize(leaning.ravel(), cuts) + 1

    names = pd.Series(list(_RELUCTANCE)).array
    return pd.DataFrame(
        {
            "user": np.arange(n).repeat(len(names)),
            "attribute": names.take(np.tile(np.arange(len(names)), n)),
            "extraction": codes(0.6 * openness + rng.normal(0, 0.6, n), [-1.2, -0.3]),
            "accessibility": codes(openness, [-1.0, -0.4, 0.7]),
            "preference": codes(0.5 * openness + rng.normal(0, 0.7, n), [-0.5, 0.6]),
        },
        copy=False,
    )
