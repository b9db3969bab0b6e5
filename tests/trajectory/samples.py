import functools

import numpy as np
import pandas as pd
import pytest

from privnb.trajectory import coarsen, kanon, perturb, rotate_ids

PUBLISHED = ["me", "pois", "nflx", "msq", "hist", "wyci", "hmm", "sm", "tm", "gm", "gm-b"]
METHODS = [*PUBLISHED, "auto"]
START = pd.Timestamp("2024-03-01")
DEFENCES = {
    "coarsen": functools.partial(coarsen, slot="1D", cell=5000),
    "perturb": functools.partial(perturb, eps=1),
    "kanon": functools.partial(kanon, k=2),
    "rotate_ids": rotate_ids,
}

quiet = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")


def frame(rows):
    """From rows of user, hours since the start, latitude and longitude."""
    table = pd.DataFrame(rows, columns=["user", "time", "lat", "lon"])
    return table.assign(time=START + pd.to_timedelta(table["time"], unit="h"))


def scattered(seed, users=8, records=70, hours=40, lon=10.0, degrees=0.03):
    """Few users in a small space, so that they often meet and hold several cells in a slot."""
    rng = np.random.default_rng(seed)
    columns = [
        rng.integers(users, size=records),
        rng.uniform(0, hours, records),
        rng.uniform(45, 45 + degrees, records),
        (rng.uniform(-degrees, degrees, records) + lon + 180) % 360 - 180,
    ]
    return frame(list(zip(*columns, strict=True)))


def scores_of(links):
    return links.candidates.set_index(["user", "candidate"])["score"].to_dict()
