"""Unchanged columns that give a person away across their rows, though each row is in a crowd.

A value that someone keeps from row to row, such as a height or a chronic illness, is in every class
that they fall in. Whoever knows several of their rows looks for the value that those classes share.
This is the attack of Ganta, Kasiviswanathan and Smith (2008), "Composition attacks and auxiliary
information in data privacy", within one release.
"""

import functools
from collections.abc import Hashable

import numpy as np
import pandas as pd

from privnb._data._codes import classes_of, column_of, distinct_counts, positions_by_group
from privnb._data._people import NOBODY
from privnb._data._secrets import encode_secret
from privnb._reporting._notices import count_of, list_names
from privnb.errors import InputError
from privnb.table._core._guarantee import Guarantee
from privnb.table._core._roles import ColumnRoles

_FEWEST_REPEATS = 10  # rows after a person's first: fewer may agree by luck
_MOST_CHANGES = 0.1  # as a share of those between rows of different people
_MOST_ATTACKED = 5_000  # people


def _is_kept_by_people(values: np.ndarray, people: np.ndarray) -> bool:
    """Whether a person's rows agree far more than chance would have them."""
    _, first, owner = np.unique(people, return_index=True, return_inverse=True)
    if (repeats := len(people) - len(first)) < _FEWEST_REPEATS:
        return False
    by_chance = 1 - ((np.bincount(values[first]) / len(first)) ** 2).sum()
    return bool((values != values[first][owner]).sum() < _MOST_CHANGES * by_chance * repeats)


def _count_revealed(
    values: np.ndarray, people: np.ndarray, classes: np.ndarray, targets: np.ndarray
) -> tuple[int, int]:
    """How many of the targets have classes that share one value, and how many were attacked.

    Those whom a single class gives away are left out, as an audit counts them.
    """
    if not targets.any():
        return 0, 0
    people, classes = (np.unique(each, return_inverse=True)[1] for each in (people, classes))
    rows_of_person, rows_of_class = positions_by_group(people), positions_by_group(classes)
    attacked = np.unique(people[targets])
    attacked = attacked[:: len(attacked) // _MOST_ATTACKED + 1]

    @functools.cache
    def values_in(crowd: int) -> set[int]:
        return set(values[rows_of_class[crowd]].tolist())

    revealed = 0
    for person in attacked:
        options = sorted(map(values_in, set(classes[rows_of_person[person]].tolist())), key=len)
        revealed += len(options[0]) > 1 and len(set.intersection(*options)) == 1
    return revealed, len(attacked)


def _refusal(name: Hashable, risk: str) -> InputError:
    return InputError(
        f"Released as it is, {risk}. Move the column to qi=, or list there only columns that are "
        f"the same in all of a person's rows. To accept the risk, add keep={[name]!r}."
    )


def check_intersections(
    data: pd.DataFrame,
    roles: ColumnRoles,
    people: np.ndarray,
    guarantee: Guarantee,
    *,
    is_sample: bool = False,
) -> list[str]:
    """Refuse such a column of the released ``data``, where it would undo the guarantee.

    A rare value joins a person's rows, which undoes k. A common secret undoes only l and t, so
    without them it gets a notice, as a kept column does. A sample of the people has too little of
    each class for the attack, which is then taken to work on anyone in several classes.
    """
    notices, classes = [], None
    for name in (*roles.sensitive, *roles.passed):
        values, domain = encode_secret(column_of(data, name))
        known = (people != NOBODY) & (values < len(domain.values))
        values, owners = values[known], people[known]
        if not _is_kept_by_people(values, owners):
            continue
        classes = classes_of(data, roles.qi)[0] if classes is None else classes
        spread = (distinct_counts(owners, 0, classes[known]) > 1)[owners]
        rare = distinct_counts(values, 0, owners)[values] < guarantee.k
        is_secret = name in roles.sensitive
        promised = rare | (is_secret and guarantee.reads_values)
        for targets, undoes in ((promised, True), (~promised & is_secret, False)):
            risk = f"{list_names([name])} is the same in all of a person's rows, so whoever knows "
            if is_sample:
                revealed = int((targets & spread).sum())
                risk += "several of them may work it out"
            else:
                revealed, tried = _count_revealed(values, owners, classes[known], targets & spread)
                risk += (
                    f"several of them can work it out, for {revealed:,} of "
                    f"{count_of(tried, 'person', 'people')} tried"
                )
            if revealed and undoes and name not in roles.keep:
                raise _refusal(name, risk)
            if revealed:
                notices.append(f"Kept as it is, {risk}.")
                break
    return notices
