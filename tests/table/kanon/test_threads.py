"""A seed gives the same release on any number of threads."""

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

from privnb.table._kanon._methods import _mdav


@pytest.mark.filterwarnings("ignore::privnb.errors.PrivnbWarning")
def test_a_seed_gives_the_same_release_on_any_number_of_threads(monkeypatch):
    # BLAS divides a sum of over 10,000 terms among threads. The last digit decides a tie in few
    # tables only, so the points that MDAV groups are compared as well.
    df = pd.DataFrame({"pay": np.random.default_rng(0).integers(10**6, size=12_000)})
    releases, points, z_scores = [], [], _mdav._z_scores

    def noted(keys):
        points.append(z_scores(keys))
        return points[-1]

    monkeypatch.setattr(_mdav, "_z_scores", noted)
    for threads in (1, 3):
        with threadpool_limits(threads):
            releases.append(df.priv.kanon(3, ["pay"], method="mdav", seed=0))
    np.testing.assert_array_equal(*points)
    pd.testing.assert_frame_equal(*releases, check_exact=True)
