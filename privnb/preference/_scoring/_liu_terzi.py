"""The older privacy score that the preference-based one is compared with."""

from typing import Any

import numpy as np
import pandas as pd

from privnb._reporting._notices import warn
from privnb.preference._irt._graded import fit_graded, normal_cdf, unfinished
from privnb.preference._irt._patterns import Patterns, distinct_rows
from privnb.preference._scoring._levels import SHAPE, levels_of
from privnb.preference._scoring._settings import Request, read_settings, refuse_partitioned

_LEAST_SLOPE = 0.05


def liu_terzi(settings: Any, *, cells: str | None = None) -> pd.Series:
    """The Liu-Terzi privacy score of each user, a baseline to compare ranks with.

    An attribute counts as shared if everyone can see it. A 2PL model gives each user's chance of
    sharing each attribute, and the score adds those chances up, weighted by how rarely the
    attribute is shared. The weight is the normal CDF of the difficulty; the paper takes the
    difficulty itself, which can be negative. Attributes that all or none share add nothing.

    The score ignores extraction and preference, is above 0 even for a user who shares nothing,
    and has its own scale. ``settings`` and ``cells`` are as for ``fit``, without Dask.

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
    refuse_partitioned(settings, "liu_terzi")
    population = read_settings(settings, Request(cells=cells, quantities=["accessibility"]))
    shared = levels_of(population.block.states, axis=1) == SHAPE[1] - 1
    rows, places = distinct_rows(shared.astype(np.int8))
    fit = fit_graded(Patterns(rows, np.bincount(places)), least_slope=_LEAST_SLOPE)
    warn(*population.layout.notices, *unfinished(fit))

    varied = fit.slopes > 0
    slopes, difficulties = fit.slopes[varied], fit.difficulties()[varied, 0]
    chances = (1 + np.tanh(slopes * (fit.abilities[:, None] - difficulties) / 2)) / 2
    scores = chances @ normal_cdf(difficulties)
    return pd.Series(scores[places], index=population.block.users, name="liu_terzi")
