"""Who is really who, and how well a ranking finds them."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_count
from privnb._data._people import person_ids
from privnb._reporting._notices import count_of
from privnb.errors import InputError
from privnb.trajectory._linkage._ranking import Ranking

Matches = pd.Series | pd.DataFrame | Mapping[Any, Any]
KEEP_THE_IDS = (
    "To measure a defence, make its release again with keep_ids=True, as in perturb(traces, eps, "
    "keep_ids=True); or use rotate_ids(..., return_owners=True) and pass owners=."
)


def _people_of(ids: pd.Series | pd.Index) -> pd.Index:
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
        ~pd.DataFrame({side: _people_of(table[side]) for side in table}).duplicated().values
    ]


def _check_owners(owners: Any) -> pd.Series:
    if not isinstance(owners, pd.Series | Mapping):
        raise InputError(
            "owners must be a Series or a dict from each released id to the id it replaced, as "
            "rotate_ids(..., return_owners=True) gives."
        )
    owners = pd.Series(owners)
    if _people_of(owners.index.to_flat_index()).has_duplicates:
        raise InputError("owners lists a released id more than once. Give each id one owner.")
    return owners


def _through_owners(matches: pd.DataFrame, owners: Any) -> pd.DataFrame:
    """Replace each true candidate by all the released ids that they own."""
    pieces = as_matches(_check_owners(owners), "owners").set_axis(["piece", "candidate"], axis=1)
    left, right = (
        each.assign(candidate=_people_of(each["candidate"])) for each in (matches, pieces)
    )
    joined = left.merge(right.dropna(subset="candidate"), how="left", on="candidate")
    return joined[["user", "piece"]].set_axis(["user", "candidate"], axis=1)


def positions(ids: pd.Index, wanted: pd.Series | pd.Index) -> np.ndarray:
    """Where each wanted id is, or -1. Any spelling of an id finds it."""
    return np.asarray(_people_of(ids).get_indexer(_people_of(wanted)))


def find_owners(before: pd.Index, after: pd.Index, owners: Any) -> np.ndarray:
    """Return, for each released id, the position of the id that it replaced, or -1."""
    if owners is None:
        return positions(before, after)
    owners = _check_owners(owners)
    return np.append(positions(before, owners), -1)[positions(owners.index, after)]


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


@dataclass(frozen=True, eq=False, repr=False)
class Guesses:
    """An attack's ranking for the ``known`` ids, of whom it was told the answer for ``taught``."""

    known: pd.Index
    ranking: Ranking
    top: int
    taught: np.ndarray
    user_column: Hashable

    def hit_precision(
        self, truth: Any, k: int, owners: Any = None, *, ids_checked: bool = False
    ) -> tuple[float, list[str]]:
        """Return the hit-precision at ``k``, and any doubts about it."""
        k = check_count(k, "k")
        if k > self.top:
            raise InputError(
                f"k={k} needs {k} candidates for each user, but top={self.top} kept fewer. Use "
                f"k={self.top}, or link again with top={k}."
            )
        answers = pd.Series(self.known, self.known) if truth is None else truth
        matches = as_matches(answers, "truth", self.user_column)
        if owners is not None:
            matches = _through_owners(matches, owners)
        user = positions(self.known, matches["user"])
        code = positions(self.ranking.seating.ids, matches["candidate"])
        present = (user >= 0) & (code >= 0)
        if not present.any() and not ids_checked:
            pair = "No user has the same id" if truth is None else "No pair of truth is"
            raise InputError(
                f"{pair} in known and in the release, so every attack would seem to fail. "
                f"{KEEP_THE_IDS} For other ids, pass a truth from known users to released ones."
            )
        notices = []
        if taught := len(np.intersect1d(user, self.taught)):
            notices.append(
                f"truth includes {count_of(taught, 'user')} from pairs, whom the attack learnt "
                "from. Measure on the others."
            )
        code = code[present]
        credit = sum(
            expected_credit(*self.ranking.standing(int(each), code[rows], self.top), k)
            for each, rows in pd.Series(code).groupby(user[present]).indices.items()
        )
        return credit / _people_of(matches["user"]).nunique(dropna=False), notices

    def leads(self) -> np.ndarray:
        """Return how far each user's first candidate is ahead of their second."""
        scores = self.ranking.best.scores
        first = scores[:, 0]
        second = scores[:, 1] if scores.shape[1] > 1 else np.full(len(first), -np.inf)
        return np.subtract(first, second, out=np.zeros(len(first)), where=first > second)
