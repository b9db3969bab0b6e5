"""Who is really who, and how well a ranking finds them."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from privnb._data._people import person_ids
from privnb.errors import InputError

Matches = pd.Series | pd.DataFrame | Mapping[Any, Any]
KEEP_THE_IDS = (
    "To measure a defence, make its release again with keep_ids=True, as in perturb(traces, eps, "
    "keep_ids=True); or use rotate_ids(..., return_owners=True) and pass owners=."
)


def people_of(ids: pd.Series | pd.Index) -> pd.Index:
    """Ids as text that every spelling of one shares."""
    return pd.Index(person_ids(pd.Series(ids)), dtype=object)


def as_matches(matches: Any, name: str, user: Hashable = "user") -> pd.DataFrame:
    """Distinct rows of ``user`` and ``candidate``. A user may have several candidates."""
    if isinstance(matches, pd.DataFrame):
        left = user if user in matches.columns else "user"
        if any(list(matches.columns).count(each) != 1 for each in (left, "candidate")):
            raise InputError(f"As a DataFrame, {name} needs the columns 'user' and 'candidate'.")
        users, candidates = matches[left], matches["candidate"]
    elif isinstance(matches, pd.Series):
        users, candidates = matches.index.to_flat_index(), matches
    elif isinstance(matches, Mapping):
        users, candidates = list(matches), list(matches.values())
    else:
        raise InputError(
            f"{name} must be a Series indexed by known user, a dict, or a pandas DataFrame of "
            f"'user' and 'candidate', not a {type(matches).__name__}."
        )
    if not len(users):
        raise InputError(f"{name} is empty. Give at least one user and their id in the release.")
    table = pd.DataFrame({"user": list(users), "candidate": list(candidates)}, dtype=object)
    several = table["candidate"].map(lambda each: isinstance(each, list | set)).any()
    try:
        table = (table.explode("candidate") if several else table).drop_duplicates()
    except TypeError:
        raise InputError(f"{name} must hold ids such as numbers or text.") from None
    return table[
        ~pd.DataFrame({side: people_of(table[side]) for side in table}).duplicated().values
    ]


def check_owners(owners: Any) -> pd.Series:
    if not isinstance(owners, pd.Series | Mapping):
        raise InputError(
            "owners must be a Series or a dict from each released id to the id it replaced, as "
            "rotate_ids(..., return_owners=True) gives."
        )
    owners = pd.Series(owners)
    if people_of(owners.index.to_flat_index()).has_duplicates:
        raise InputError("owners lists a released id more than once. Give each id one owner.")
    return owners


def through_owners(matches: pd.DataFrame, owners: Any) -> pd.DataFrame:
    """Replace each true candidate by all the released ids that they own."""
    pieces = as_matches(check_owners(owners), "owners").set_axis(["piece", "candidate"], axis=1)
    left, right = (
        each.assign(candidate=people_of(each["candidate"])) for each in (matches, pieces)
    )
    joined = left.merge(right.dropna(subset="candidate"), how="left", on="candidate")
    return joined[["user", "piece"]].set_axis(["user", "candidate"], axis=1)


def positions(ids: pd.Index, wanted: pd.Series | pd.Index) -> np.ndarray:
    """Where each wanted id is, or -1. Any spelling of an id finds it."""
    return np.asarray(people_of(ids).get_indexer(people_of(wanted)))


def expected_credit(above: int, tied: int, true: int, k: int) -> float:
    """What a user earns, on average over every order of a tie that holds ``true`` right answers.

    Rank x earns ``(k - x + 1) / k``, down to 0, and the best-placed right answer counts.

    >>> round(expected_credit(above=0, tied=20, true=1, k=10), 3)
    0.275
    """
    credit, still_unfound = 0.0, 1.0
    for place in range(min(tied - true + 1, k - above) if true else 0):
        here = still_unfound * true / (tied - place)
        credit += here * (k - above - place) / k
        still_unfound -= here
    return credit
