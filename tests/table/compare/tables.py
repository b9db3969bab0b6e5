"""A generated wage survey for the tests of `compare`."""

import io

import numpy as np
import pandas as pd


def survey(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.integers(18, 70, rows),
            "hours": rng.normal(38, 8, rows).round(2),
            "region": rng.choice(["east", "north", "south", "west"], rows),
            "grade": rng.integers(1, 4, rows),
            "w": rng.lognormal(5, 0.7, rows),
        }
    )
    signal = 0.04 * (table["age"] - 44) + 0.6 * (table["region"] == "south")
    table["wage"] = np.exp(3 + 0.4 * signal + rng.normal(0, 0.4, rows))
    table["union"] = (1.5 * signal + rng.logistic(size=rows) > 0.5).astype(int)
    return table


def shuffled(table):
    return table.sample(frac=1, random_state=1, ignore_index=True)


def through_csv(table):
    return pd.read_csv(io.StringIO(table.to_csv(index=False)))
