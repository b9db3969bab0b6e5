"""The older privacy score that the preference-based one is compared with."""

from typing import Any

import numpy as np
import pandas as pd

from privnb._reporting._notices import warn
from privnb.preference._checks import in_memory
from privnb.preference._irt._graded import convergence_notices, fit_graded
from privnb.preference._irt._patterns import count_patterns
from privnb.preference._settings._levels import SHAPE, levels_of
from privnb.preference._settings._reading import ReadOptions, read_settings

_LEAST_SLOPE = 0.05


def liu_terzi(settings: Any, *, cells: str | None = None) -> pd.Series:
    """Give each user the Liu-Terzi privacy score, a baseline to compare ranks with.

    An attribute counts as shared if everyone can see it. A 2PL model gives each user's chance of
    sharing each attribute, and the score adds those chances up, weighted by how rarely the
    attribute is shared. The weight is the normal CDF of the difficulty; the paper takes the
    difficulty itself, which can be negative. Attributes that all or none share add nothing.

    Parameters
    ----------
    settings, cells
        As for ``fit``, without Dask. Extraction and preference are ignored.

    Returns
    -------
    Series
        The score by user. It has its own scale, and is above 0 even for one who shares nothing.

    Examples
    --------
    >>> shown = pd.DataFrame({"phone": [1, 0, 0], "email": [1, 1, 0]}, index=["ann", "bob", "cy"])
    >>> liu_terzi(shown, cells="flags").rank().to_dict()
    {'ann': 3.0, 'bob': 2.0, 'cy': 1.0}

    References
    ----------
    Liu and Terzi (2010), "A framework for computing the privacy scores of users in online social
    networks".
    """
    from scipy.special import expit, ndtr

    settings = in_memory(settings, "liu_terzi")
    population = read_settings(settings, ReadOptions(cells=cells, quantities=["accessibility"]))
    shared = levels_of(population.block.states, axis=1) == SHAPE[1] - 1
    patterns, places = count_patterns(shared.astype(np.int8))
    fit = fit_graded(patterns, least_slope=_LEAST_SLOPE)
    warn(*population.layout.notices, *convergence_notices(fit))

    varied = fit.slopes > 0
    slopes, difficulties = fit.slopes[varied], fit.difficulties()[varied, 0]
    scores = expit(slopes * (fit.abilities[:, None] - difficulties)) @ ndtr(difficulties)
    return pd.Series(scores[places], index=population.block.users, name="liu_terzi")
