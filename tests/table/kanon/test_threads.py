"""A seed gives the same release on any number of threads."""

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

pytestmark = pytest.mark.filterwarnings("ignore::privnb.errors.PrivnbWarning")


@pytest.mark.parametrize("options", [{"method": "mdav"}, {"output": "typed"}], ids=str)
def test_a_seed_gives_the_same_release_on_any_number_of_threads(options):
    # BLAS divides a sum of over 10,000 terms among threads, and whole numbers make many ties.
    df = pd.DataFrame({"pay": np.random.default_rng(0).integers(10**6, size=12_000)})
    releases = []
    for threads in (1, 3):
        with threadpool_limits(threads):
            releases.append(df.priv.kanon(3, ["pay"], seed=0, **options))
    pd.testing.assert_frame_equal(*releases, check_exact=True)
