"""The ratings of an invented film service."""

import numpy as np
import pandas as pd

from privnb._checks import check_count, check_seed

_FIRST_DAY = np.datetime64("2021-01-01")
_DAYS = 4 * 365
_TASTES = 3


def ratings(users: int = 2_000, items: int = 1_000, *, seed: int | None = 0) -> pd.DataFrame:
    """Generate the film ratings of invented users.

    Nobody here exists. A few films are rated by most users and most films by few; a typical user
    rates about 25, over part of four years. That sparseness is what Narayanan and Shmatikov
    (2008), "Robust de-anonymization of large sparse datasets", used against the Netflix Prize data.

    Parameters
    ----------
    users, items, seed
        How many users, how many films, and a seed to get the same again.

    Returns
    -------
    DataFrame
        One row for each rating: ``user``, ``item``, ``rating`` (1-5) and ``date``.

    Examples
    --------
    >>> table = ratings(200, 500, seed=1)
    >>> list(table.columns), table["user"].nunique()
    (['user', 'item', 'rating', 'date'], 200)
    """
    users, items = check_count(users, "users"), check_count(items, "items")
    rng = check_seed(seed)
    tries = np.ceil(rng.lognormal(np.log(28), 0.6, users)).astype(np.int64)
    popularity = 1 / (np.arange(items) + 3)
    chosen = rng.choice(items, tries.sum(), p=popularity / popularity.sum())
    user, item = np.divmod(np.unique(np.repeat(np.arange(users), tries) * items + chosen), items)

    taste, style = rng.normal(0, 0.7, (users, _TASTES)), rng.normal(0, 0.7, (items, _TASTES))
    liking = rng.normal(3.5, 0.5, items)[item] + (taste[user] * style[item]).sum(axis=1)
    stars = np.clip(np.rint(liking + rng.normal(0, 0.5, len(user))), 1, 5)

    joined = rng.uniform(0, 0.8 * _DAYS, users)[user]
    day = joined + rng.random(len(user)) * (_DAYS - joined)
    titles = np.array([f"film {number + 1:0{len(str(items))}}" for number in range(items)])
    return pd.DataFrame(
        {
            "user": user + 1,
            "item": titles[item],
            "rating": stars.astype(np.int64),
            "date": (_FIRST_DAY + day.astype("m8[D]")).astype("M8[us]"),
        }
    ).sort_values(["user", "date"], ignore_index=True)
