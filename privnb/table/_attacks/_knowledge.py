"""What a casual acquaintance might know of someone's ratings."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_column, check_count, check_seed
from privnb._data._codes import column_of, encode
from privnb.errors import InputError
from privnb.table._attacks._matching import check_table

_MOST_DAYS = 36_500


def sample_knowledge(
    ratings: Any,
    facts: int = 8,
    *,
    days: int = 14,
    wrong: int = 0,
    targets: int = 500,
    user: Hashable = "user",
    item: Hashable = "item",
    date: Hashable | None = "date",
    seed: int | None = None,
) -> pd.DataFrame:
    """Simulate an attacker's knowledge, as the ``known`` of `sparse_attack`.

    Narayanan and Shmatikov (2008), "Robust de-anonymization of large sparse datasets", used eight
    facts, two wrong, and 14 days.

    Parameters
    ----------
    ratings : one row for each user and item, as a DataFrame or a `Release`.
    facts, targets : keep ``facts`` random rows, or all that they have, of ``targets`` random users.
    days : each date moves by up to this many days.
    wrong : in this many of a target's rows, the item is replaced by that of a random row.
    user, item, date : the columns. Pass None for a date that the table lacks.
    seed : repeats the sample.

    Returns
    -------
    DataFrame : the known rows. They hold raw data, and are not a release.

    Examples
    --------
    >>> from privnb.datasets import ratings
    >>> sample_knowledge(ratings(100), facts=3, targets=10, seed=1).shape
    (30, 4)
    """
    ratings = check_table(ratings, "ratings")
    user, item = check_column(ratings, user, "user"), check_column(ratings, item, "item")
    facts, targets = check_count(facts, "facts"), check_count(targets, "targets")
    days, wrong = check_count(days, "days", least=0), check_count(wrong, "wrong", least=0)
    if wrong > facts:
        raise InputError(f"wrong={wrong} is more than facts={facts}. Use wrong={facts} or less.")
    if days > _MOST_DAYS:
        raise InputError(f"days must be at most {_MOST_DAYS:,}. To know no dates, drop the column.")
    date = None if date is None else check_column(ratings, date, "date")
    rng = check_seed(seed)

    users, domain = encode(column_of(ratings, user))
    chosen = rng.permutation(np.flatnonzero((rng.permutation(domain.size) < targets)[users]))
    chosen = chosen[np.argsort(users[chosen], kind="stable")]
    turn = np.arange(len(chosen)) - np.searchsorted(users[chosen], users[chosen])
    chosen, turn = chosen[turn < facts], turn[turn < facts]

    known = ratings.iloc[chosen].reset_index(drop=True)
    recalled = np.where(turn < wrong, rng.integers(len(ratings), size=len(chosen)), chosen)
    names = list(ratings.columns)
    known.isetitem(names.index(item), column_of(ratings, item).array.take(recalled))
    if date is not None and days:
        error = rng.integers(-days, days, len(known), endpoint=True)
        known.isetitem(names.index(date), _shift_dates(column_of(known, date), error))
    return known


def _shift_dates(dates: pd.Series, days: np.ndarray) -> Any:
    if dates.dtype.kind == "O":
        dates = dates.astype(object).infer_objects()
    if dates.dtype.kind in "iuf":
        return dates.to_numpy(dtype=float, na_value=np.nan) + days
    try:
        texts = dates.astype(object).map(str, na_action="ignore")
        moments = pd.to_datetime(texts, format="ISO8601", utc=True)
        return moments.dt.tz_localize(None) + days.astype("m8[D]")
    except (ValueError, TypeError, OverflowError):
        raise InputError(
            f"Column {dates.name!r} must hold raw dates or day numbers. Pass the original "
            "table, convert the column with pd.to_datetime, or pass date=None."
        ) from None
