"""Generated tables, and ways to cut them into partitions."""

from itertools import pairwise

import numpy as np
import pandas as pd

QI = ["age", "job", "born", "score"]


def table(rows, fine=False, seed=0):
    """With `fine`, nearly every row is unique."""
    rng = np.random.default_rng(seed)
    age = rng.integers(20, 90 if fine else 26, rows)
    return pd.DataFrame(
        {
            "email": [f"p{row}@example.invalid" for row in range(rows)],
            "who": rng.integers(rows // 2, size=rows),
            "age": age,
            "job": pd.Series(rng.choice(["cook", "vet", "nurse", None], rows), dtype="string"),
            "born": pd.to_datetime(rng.integers(9000 if fine else 3, size=rows), unit="D"),
            "score": np.where(rng.random(rows) < 0.05, np.nan, rng.integers(-1, 2, rows) * 0.5),
            "illness": pd.Categorical(rng.choice([*"abc"], rows), [*"cba", "UNUSED"]),
            "pay": age // 10 + rng.integers(4, size=rows),
            "weight": rng.integers(1, 9, rows),
        }
    )


def cut(frame, *places):
    """Partitions that end at `places`; a repeated place gives an empty one."""
    import dask
    import dask.dataframe as dd

    parts = [frame.iloc[start:end] for start, end in pairwise([0, *places, len(frame)])]
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed(list(map(dask.delayed, parts)), meta=frame.iloc[:0])


def counts(frame):
    """The rows as a multiset, whatever their order and types."""
    return frame.astype(object).map(str, na_action="ignore").fillna("").value_counts().to_dict()
