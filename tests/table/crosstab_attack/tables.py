"""Small published tables, and what a reader can tell of them by trying every possibility."""

import itertools

import numpy as np
import pandas as pd

NAMES = ["a", "b", "c", "d"]


def long_table(counts, tables=None):
    """Every margin of the tables, each given by its axes, and the inner cells under each row."""
    axes = range(counts.ndim)
    inner = np.array(list(np.ndindex(counts.shape)))
    keys = [
        key
        for key in itertools.product(*([*range(size), -1] for size in counts.shape))
        if any(all(key[d] < 0 or d in table for d in axes) for table in tables or [axes])
    ]
    under = np.array([((inner == key) | (np.array(key) < 0)).all(axis=1) for key in keys])
    labels = [["Total" if k < 0 else f"{NAMES[d]}{k}" for d, k in enumerate(key)] for key in keys]
    frame = pd.DataFrame(labels, columns=NAMES[: counts.ndim])
    return frame.assign(count=(under @ counts.ravel()).astype(float)), under


def possible_tables(under, least, most):
    """All tables of whole numbers whose rows are within the bounds, one to a row."""
    tables = np.zeros((1, len(under)), np.int16)
    for place, column in enumerate(under.T):
        steps = np.arange(most[column].min() + 1, dtype=np.int16)[:, None] * column
        tables = (tables[:, None] + steps).reshape(-1, len(under))
        finished = ~under[:, place + 1 :].any(axis=1)
        tables = tables[((tables <= most) & (~finished | (tables >= least))).all(axis=1)]
    return tables


def bounds_of(attack):
    return attack.intervals[["low", "high"]].to_numpy().tolist()
